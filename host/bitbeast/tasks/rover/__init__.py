"""The Sussex robot's tasks: `wander`, `enclose` and `seek`. See docs/rovers.md."""

import math
import re
from collections.abc import Mapping, Set
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Literal

from pydantic import Field

from bitbeast.experiment import MAX_EPISODES, MAX_GENERATIONS, MAX_POPULATION
from bitbeast.genomes.encoding import Genome
from bitbeast.policies.base import Constant, Policy
from bitbeast.policies.controller import Controller, ControllerPolicy
from bitbeast.tasks.analytic import AnalyticSettings, AnalyticTask
from bitbeast.tasks.base import Trial
from bitbeast.tasks.control import Ends
from bitbeast.tasks.fittings import TOP
from bitbeast.tasks.rover.arena import is_shipped, parse_arena, read_arena
from bitbeast.tasks.rover.body import MAX_EYES, SPEED, WHISKERS
from bitbeast.tasks.rover.plant import CODE, RoverPlant, rooms
from bitbeast_model import Motor, Sensor
from bitbeast_model.documents import Caseless, Listed
from bitbeast_tools.errors import InputError

_TOUCH = [*(f"whisker_{name}" for name in WHISKERS), "bumper_front", "bumper_back"]
_NARROWEST, _WIDEST = math.radians(20), math.radians(240)


class RoverSettings(AnalyticSettings):
    model: Caseless[str] = "veto"
    tick: float = 0.2
    topology: Caseless[str] = "grown"
    start: Caseless[Literal["random", "rest"]] = "rest"
    mutation_rate: float = Field(0.03, ge=0, le=1)
    search: Caseless[str] = "saga"
    population: int = Field(40, ge=2, le=MAX_POPULATION)
    generations: int = Field(100, ge=1, le=MAX_GENERATIONS)
    episodes: int = Field(3, ge=1, le=MAX_EPISODES)
    candidates: int = Field(16, ge=1, le=1000)
    validation_episodes: int = Field(32, ge=1, le=MAX_EPISODES)
    test_episodes: int = Field(100, ge=2, le=MAX_EPISODES)

    arenas: Listed[str] = Field(["office"], min_length=1, max_length=100)
    """The names or files of up to 100 arenas. Episodes take them in turn."""
    seconds: float = Field(30.0, gt=0, le=3600)
    """The length of an episode in seconds."""
    noise: float = Field(0.1, ge=0, le=0.5)
    """Each wheel's speed is off by up to this share at each tick. It also scales the jolt of a
    collision, and the noise of the eyes."""
    random_starts: bool = True
    """Whether an episode starts anywhere. If not, it starts at the arena's `start`."""
    eyes: int = Field(0, ge=0, le=MAX_EYES)
    """The most photoreceptors that the rover may evolve."""
    blind: bool = False
    """Whether every eye reads 0."""

    @classmethod
    def from_version_1(cls, stored: dict[str, Any]) -> dict[str, Any]:
        paper = {"generations": 50, "combine": "worst", "episodes": 4}
        paper |= {"candidates": 10, "validation_episodes": 20}
        settles = str(stored.get("model", "veto")).lower() == "veto" and "iterations" not in stored
        paper |= {"iterations": 90, "jitter": 20} if settles else {}
        return paper | super().from_version_1(stored)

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
        """A signal takes a few iterations to pass from a sensor's unit to a motor's."""
        settles = "veto" in re.split("[+@]", self.model) and "iterations" not in given
        return super().implied(given) | ({"iterations": 5, "jitter": 2} if settles else {})


class Rover(AnalyticTask):
    """Each eye has three genes: whether it is there, its direction, and its acceptance angle."""

    code, engines = CODE, ("pybullet", "analytic")
    Settings: ClassVar[type[RoverSettings]] = RoverSettings
    experiment: RoverSettings
    descriptors = {"bumping": (0.0, 1.0), "eyes": (0.0, MAX_EYES + 1.0)}
    at_once = 24  # a PyBullet client takes 30 MB
    motors = [Motor(side, -SPEED, SPEED, "m/s", "difference") for side in ("left", "right")]

    def __init__(self, experiment: RoverSettings) -> None:
        eyes = range(experiment.eyes)
        self.sensors = list(map(Sensor, [*_TOUCH, *(f"eye{eye}" for eye in eyes)]))
        spread = [round(TOP * (eye + 0.5) / len(eyes)) for eye in eyes]
        self.own_fittings = [code for direction in spread for code in (TOP, direction, TOP // 2)]
        super().__init__(experiment)
        if missing := set(experiment.arenas) - set(experiment.files):
            raise InputError(f"the experiment has no copy of the arena {min(missing)}")
        self.arenas = [parse_arena(experiment.files[name], name) for name in experiment.arenas]
        self._rooms = rooms(self.library, self.arenas)
        plant = self.plant(Trial(None, 0, self.training))
        for index, name in enumerate(experiment.arenas):
            if not plant.c.plant_place(plant.state, 100_003 * len(self.arenas) + index, 5000):
                raise InputError(
                    f"the arena {name} has too little free space: a random start or lamp needs "
                    "0.45 m round it, and seek needs them a third of the arena, and 1 m, apart"
                )

    def baselines(self) -> Mapping[str, Policy]:
        return {**super().baselines(), "straight": Constant([SPEED] * 2)}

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

    def connect(self, controller: Controller) -> ControllerPolicy:
        if self.experiment.eyes:
            raise InputError(
                "a rover's eyes are placed by its genome, so its controller cannot act or teach in "
                "another run; to score it, evaluate the champion with no --task, and use --set"
            )
        return super().connect(controller)

    def plant(self, trial: Trial) -> RoverPlant:
        experiment, sees = self.experiment, not self.experiment.blind
        return RoverPlant(
            self.library,
            trial.physics.engine,
            rooms=self._rooms,
            eyes=[(way, sees * width / 2) for way, width in self.eyes(trial.genome)],
            tick=experiment.tick,
            noise=experiment.noise,
            room_count=len(self.arenas),
            eye_count=experiment.eyes,
            task=getattr(self.library.c, self.name.upper()),
            anywhere=experiment.random_starts,
            substeps=trial.physics.substeps,
            longest=experiment.ticks_in(experiment.seconds),
        )


class WanderSettings(RoverSettings):
    generations: int = Field(200, ge=1, le=MAX_GENERATIONS)
    random_starts: bool = False

    def implied(self, given: Set[str]) -> dict[str, Any]:
        """With one start, a population can settle for good on a path that leads nowhere."""
        return super().implied(given) | ({"patience": 20} if self.search == "saga" else {})


class Wander(Rover):
    """It gets as far as it can from where it always starts. The score is in metres."""

    name, Settings = "wander", WanderSettings
    score_meaning, score_unit = "the farthest that the rover gets from its start", "m"


class Enclose(Rover):
    """It covers ground. The score is the area of its path's convex hull, in m²."""

    name = "enclose"
    score_meaning, score_unit = "the area that the rover's path encloses, as a convex hull", "m²"


class SeekSettings(RoverSettings):
    arenas: Listed[str] = Field(["hall"], min_length=1, max_length=100)
    eyes: int = Field(4, ge=0, le=MAX_EYES)
    episodes: int = Field(8, ge=1, le=MAX_EPISODES)
    validation_episodes: int = Field(64, ge=1, le=MAX_EPISODES)


class Seek(Rover):
    """It drives to a lamp, which only its evolved eyes can find."""

    name, Settings = "seek", SeekSettings
    score_meaning = (
        "from 1 to 2 if the rover reaches the lamp, and higher the sooner it does; "
        "otherwise it is below 1, and higher the nearer it came"
    )
    descriptors = {**Rover.descriptors, "reached": (0.0, 1.0)}
