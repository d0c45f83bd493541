"""The double-pole benchmark of Gomez, Schmidhuber and Miikkulainen (JMLR 9, 2008).

The score is the steps for which both poles stay up, and 100,000 solve it.
"""

import ctypes
import math
from collections.abc import Mapping, Set
from dataclasses import replace
from typing import Any

from pydantic import Field

from bitbeast_model import Motor, Sensor
from bitbeast_model.documents import Bits

from ...control.compiled import CompiledTask
from ...control.task import ControlSettings
from ...experiment import MAX_EPISODES, MAX_GENERATIONS, MAX_SUBSTEPS
from ...genomes.encoding import Genome
from ...scene import COLOURS, STRAIGHT, Camera, Hinge, Scenery, Shape, box, capsule, turned
from ...task import Physics

RAIL, FALLEN, FORCE, HALVES = 2.4, math.radians(36), 10.0, (0.5, 0.05)
_VALUES = [
    Sensor(name, -reach, reach, unit)
    for name, reach, unit in (
        ("position", RAIL, "m"),
        ("velocity", 4.0, "m/s"),
        ("long_angle", FALLEN, "rad"),
        ("long_spin", 2.0, "rad/s"),
        ("short_angle", FALLEN, "rad"),
        ("short_spin", 8.0, "rad/s"),
    )
]


class Plant(ctypes.Structure):
    """The `plant` of plant.c."""

    _fields_ = [
        ("state", ctypes.c_double * 6),
        *((name, ctypes.c_double) for name in ("force", "tick", "score")),
        *(
            (name, ctypes.c_int32)
            for name in ("substeps", "friction", "varied", "longest", "ticks")
        ),
    ]


class Settings(ControlSettings):
    FORMER = {**ControlSettings.FORMER, "test_episodes": 2}

    bits: Bits = 8
    bias: bool = False
    substeps: int = Field(2, ge=1, le=MAX_SUBSTEPS)
    generations: int = Field(2000, ge=1, le=MAX_GENERATIONS)
    episodes: int = Field(1, ge=1, le=MAX_EPISODES)
    candidates: int = Field(2, ge=1, le=1000)
    validation_episodes: int = Field(1, ge=1, le=MAX_EPISODES)
    test_episodes: int = Field(20, ge=2, le=MAX_EPISODES)

    velocities: bool = True
    steps: int = Field(100_000, ge=1, le=10_000_000)

    def implied(self, given: Set[str]) -> dict[str, Any]:
        """One neuron is enough with velocities. Without them a network must remember."""
        implied = super().implied(given) | {"enough": float(self.steps)}
        implied |= {"sigma": 0.1} if self.search == "cma-es" else {}
        if {"topology", "neurons"} & given:
            return implied
        flat = {"layers": 0} if self.topology == "layered" else {}
        return (flat if self.velocities else {"topology": "full", "neurons": 3}) | implied


class DoublePole(CompiledTask):
    name = "double-pole"
    Settings = Settings
    package = __name__
    constants = {"RAIL": RAIL, "FALLEN": FALLEN, "FORCE": FORCE}
    constants |= {"LONG_HALF": HALVES[0], "SHORT_HALF": HALVES[1]}
    motors = (Motor("force", -FORCE, FORCE, "N"),)
    quick, seeded = True, False

    def __init__(self, experiment: Any) -> None:
        sources = range(0, len(_VALUES), 1 if experiment.velocities else 2)
        self.sensors = [_VALUES[source] for source in sources]
        super().__init__(experiment)
        self.sources, self.values = sources, len(_VALUES)

    @property
    def scoring(self) -> Physics:
        """The benchmark fixes its own step."""
        return self.training

    def variations(self, physics: Physics) -> Mapping[str, Physics]:
        return {"varied_starts": replace(physics, varied=True)}

    def plant(self, genome: Genome, physics: Physics) -> Plant:
        sizes = {"substeps": physics.substeps, "longest": self.experiment.steps}
        return Plant(tick=self.model.tick, friction=1, varied=physics.varied, **sizes)

    def scenery(self, plant: Plant) -> Scenery:
        shapes = [
            Shape(box(0.2, 0.12, 0.06), COLOURS[0], 0),
            Shape(box(RAIL, 0.02, 0.02) + (0, 0, 0.12)),
        ]
        for part, (half, side) in enumerate(zip(HALVES, (0.06, -0.06), strict=True), 1):
            shapes.append(Shape(capsule(0.02, 2 * half) + (0, side, half), COLOURS[part], part))
        return Scenery(shapes, plant.tick, [Hinge(0, (0, 0, 0.06), (0, 0.25, 0))], follows=False)

    def shoot(self, plant: Plant, camera: Camera) -> None:
        x, *angles = plant.state[::2]
        camera.frame([(x, 0, 0.2, *STRAIGHT), *((x, 0, 0.26, *turned(1, a)) for a in angles)])


TASK = DoublePole
