"""What the robot's tasks share."""

import math
from collections.abc import Set
from ctypes import byref, c_double
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Literal

from pydantic import Field

from bitbeast_model import Motor, Sensor
from bitbeast_model.documents import Caseless, Listed
from bitbeast_tools.errors import InputError

from ..control.compiled import CompiledTask
from ..control.fittings import TOP
from ..control.task import BodySettings, Ends
from ..experiment import MAX_EPISODES, MAX_POPULATION
from ..genomes.encoding import Genome
from ..scene import Camera, Scenery
from ..task import Physics, Result
from . import scenery
from .arena import Arena, is_shipped, parse_arena, read_arena
from .robot import CONSTANTS, MAX_EYES, SPEED, WHISKERS, Plant, Room

_TOUCH = [*(f"whisker_{name}" for name in WHISKERS), "bumper_front", "bumper_back"]
_NARROWEST, _WIDEST = math.radians(20), math.radians(240)


class RoverSettings(BodySettings):
    model: Caseless[str] = "veto"
    tick: float = 0.2
    topology: Caseless[str] = "grown"
    start: Caseless[Literal["random", "rest"]] = "rest"
    mutation_rate: float = Field(0.03, ge=0, le=1)
    search: Caseless[str] = "saga"
    population: int = Field(40, ge=2, le=MAX_POPULATION)
    combine: Caseless[Literal["mean", "worst"]] = "worst"
    episodes: int = Field(4, ge=1, le=MAX_EPISODES)
    validation_episodes: int = Field(20, ge=1, le=MAX_EPISODES)
    test_episodes: int = Field(100, ge=2, le=MAX_EPISODES)

    arenas: Listed[str] = Field(["office"], min_length=1, max_length=100)
    seconds: float = Field(30.0, gt=0, le=3600)
    noise: float = Field(0.1, ge=0, le=0.5)
    random_starts: bool = True
    eyes: int = Field(0, ge=0, le=MAX_EYES)
    blind: bool = False

    @classmethod
    def relocate(cls, given: dict[str, Any], folder: Path) -> dict[str, Any]:
        if not isinstance(names := given.get("arenas"), str | list):
            return {}
        names = [names] if isinstance(names, str) else list(map(str, names))
        return {"arenas": [name if is_shipped(name) else str(folder / name) for name in names]}

    def gather(self) -> dict[str, str]:
        return {name: read_arena(name) for name in self.arenas}

    @property
    def surroundings(self) -> int:
        return len(self.arenas)

    def implied(self, given: Set[str]) -> dict[str, Any]:
        """The paper's units stand for an analogue circuit, which settles between steps."""
        settles = self.model == "veto" and "iterations" not in given
        return super().implied(given) | ({"iterations": 90, "jitter": 20} if settles else {})


def _room(arena: Arena) -> Room:
    numbers = [number for obstacle in arena.obstacles().values() for number in obstacle]
    start = *arena.start[:2], math.radians(arena.start[2])
    goal, count = tuple(arena.goal or (0, 0)), len(numbers) // 5
    obstacles = (c_double * len(numbers))(*numbers)
    return Room(obstacles, tuple(arena.size), start, goal, count, bool(arena.goal))


class Rover(CompiledTask):
    """Each eye has three genes: whether it is there, its direction, and its acceptance angle."""

    engines = ("pybullet", "analytic")
    package = __package__
    constants = CONSTANTS
    aim: ClassVar[int]
    baselines = ("none", "straight")
    descriptors: ClassVar = {"bumping": (0.0, 1.0), "eyes": (0.0, MAX_EYES + 1.0)}
    at_once = 24  # a PyBullet client takes 30 MB
    motors = [Motor(side, -SPEED, SPEED, "m/s", "difference") for side in ("left", "right")]

    def __init__(self, experiment: Any) -> None:
        eyes = range(experiment.eyes)
        self.sensors = list(map(Sensor, [*_TOUCH, *(f"eye{eye}" for eye in eyes)]))
        spread = [round(TOP * (eye + 0.5) / len(eyes)) for eye in eyes]
        self.own_fittings = [code for direction in spread for code in (TOP, direction, TOP // 2)]
        super().__init__(experiment)
        if missing := set(experiment.arenas) - set(experiment.files):
            raise InputError(f"the experiment has no copy of the arena {min(missing)}")
        self.arenas = [parse_arena(experiment.files[name], name) for name in experiment.arenas]
        self._rooms = (Room * len(self.arenas))(*map(_room, self.arenas))
        plant = self.plant("none", self.training)
        for index, name in enumerate(experiment.arenas):
            if not self.c.plant_place(byref(plant), 100_003 * len(self.arenas) + index, 5000):
                raise InputError(
                    f"the arena {name} has too little free space: a random start or lamp needs "
                    "0.45 m round it, and seek needs them a third of the arena, and 1 m, apart"
                )

    def eyes(self, genome: Genome) -> list[tuple[float, float]]:
        """The direction and acceptance angle of each, in radians. One that is absent accepts 0."""
        codes = self.fittings_of(genome)
        return [
            (
                math.pi * (2 * direction / TOP - 1),
                _NARROWEST * (_WIDEST / _NARROWEST) ** (width / TOP) * (there > TOP // 4),
            )
            for there, direction, width in zip(codes[::3], codes[1::3], codes[2::3], strict=True)
        ]

    def ends(self, genome: Genome) -> Ends:
        """An eye's unit says how to mount it."""
        sensors, motors = super().ends(genome)
        eyes = (
            f"light at {math.degrees(direction):.0f} degrees, {math.degrees(width):.0f} wide"
            if width
            else "absent"
            for direction, width in self.eyes(genome)
        )
        described = [replace(sensor, unit=next(eyes)) for sensor in sensors[len(_TOUCH) :]]
        return [*sensors[: len(_TOUCH)], *described], motors

    def plant(self, genome: Genome, physics: Physics) -> Plant:
        experiment = self.experiment
        longest, sees = experiment.ticks_in(experiment.seconds), not experiment.blind
        return Plant(
            rooms=self._rooms,
            path=(c_double * (4 * (longest + 1)))(),
            eyes=tuple(x for way, width in self.eyes(genome) for x in (way, sees * width / 2)),
            tick=experiment.tick,
            noise=experiment.noise,
            room_count=len(self._rooms),
            eye_count=experiment.eyes,
            task=self.aim,
            anywhere=experiment.random_starts,
            substeps=physics.substeps,
            longest=longest,
        )

    def result(self, plant: Plant) -> Result:
        described = {"bumping": plant.bumps / plant.ticks, "eyes": sum(map(bool, plant.eyes[1::2]))}
        return Result(plant.score, plant.ticks, described)

    def scenery(self, plant: Plant) -> Scenery:
        return scenery.scenery(plant)

    def shoot(self, plant: Plant, camera: Camera) -> None:
        scenery.shoot(plant, camera)
