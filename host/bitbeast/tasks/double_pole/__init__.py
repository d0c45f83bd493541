"""The double-pole benchmark of Gomez, Schmidhuber and Miikkulainen (JMLR 9, 2008).

The score is the steps for which both poles stay up, and 100,000 solve it.
"""

import math
from collections.abc import Mapping, Set
from dataclasses import replace
from typing import Any

from pydantic import Field

from bitbeast.experiment import MAX_EPISODES, MAX_GENERATIONS, MAX_SUBSTEPS
from bitbeast.physics.model import STRAIGHT, turn
from bitbeast.physics.scene import COLOURS, Camera, Hinge, Hull, Scenery, box, capsule
from bitbeast.tasks.analytic import AnalyticSettings, AnalyticTask
from bitbeast.tasks.base import Physics, Trial
from bitbeast.tasks.compiled import Plant, PlantCode
from bitbeast.tasks.control import ControlSettings
from bitbeast_model import Motor, Sensor
from bitbeast_model.documents import Bits, Caseless

RAIL, FALLEN, FORCE, HALVES = 2.4, math.radians(36), 10.0, (0.5, 0.05)
READINGS = [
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


CODE = PlantCode(
    __name__,
    RAIL=RAIL,
    FALLEN=FALLEN,
    LONG_HALF=HALVES[0],
    SHORT_HALF=HALVES[1],
    FORCE=FORCE,
    READINGS=len(READINGS),
    COMMANDS=1,
)


class DoublePolePlant(Plant):
    def scenery(self) -> Scenery:
        shapes = [
            Hull(box(0.2, 0.12, 0.06), COLOURS[0], 0),
            Hull(box(RAIL, 0.02, 0.02) + (0, 0, 0.12)),
        ]
        for part, (half, side) in enumerate(zip(HALVES, (0.06, -0.06), strict=True), 1):
            shapes.append(Hull(capsule(0.02, 2 * half) + (0, side, half), COLOURS[part], part))
        hinge = Hinge(0, (0, 0, 0.06), (0, 0.25, 0))
        return Scenery(shapes, self.state.tick, [hinge], follows=False)

    def show(self, camera: Camera) -> None:
        x, *angles = list(self.state.state)[::2]
        camera.frame([(x, 0, 0.2, *STRAIGHT), *((x, 0, 0.26, *turn(1, a)) for a in angles)])


class DoublePoleSettings(ControlSettings, AnalyticSettings):
    search: Caseless[str] = "cma-es"
    bits: Bits = 8
    bias: bool = False
    substeps: int = Field(2, ge=1, le=MAX_SUBSTEPS)
    generations: int = Field(2000, ge=1, le=MAX_GENERATIONS)
    episodes: int = Field(1, ge=1, le=MAX_EPISODES)
    candidates: int = Field(2, ge=1, le=1000)
    validation_episodes: int = Field(1, ge=1, le=MAX_EPISODES)
    test_episodes: int = Field(20, ge=2, le=MAX_EPISODES)

    velocities: bool = True
    """Whether the controller senses the velocities of the cart and the poles."""
    steps: int = Field(100_000, ge=1, le=10_000_000)
    """The most ticks of an episode."""

    @classmethod
    def from_version_1(cls, stored: dict[str, Any]) -> dict[str, Any]:
        blind = stored.get("velocities") is False and not {"topology", "neurons"} & stored.keys()
        three = {"topology": "full", "neurons": 3, "timing": "ordered"} if blind else {}
        return {"test_episodes": 2} | three | super().from_version_1(stored)

    def implied(self, given: Set[str]) -> dict[str, Any]:
        """One neuron is enough with velocities. Without them a network must remember."""
        implied = super().implied(given) | {"enough": float(self.steps)}
        implied |= {"sigma": 0.1} if self.search == "cma-es" else {}
        if {"topology", "neurons"} & given:
            return implied
        flat: dict[str, Any] = {"layers": 0} if self.topology == "layered" else {}
        return (flat if self.velocities else {"topology": "full", "neurons": 2}) | implied


class DoublePole(AnalyticTask):
    code, straight = CODE, True
    name = "double-pole"
    Settings = DoublePoleSettings
    experiment: DoublePoleSettings
    readings, motors = READINGS, (Motor("force", -FORCE, FORCE, "N"),)
    score_meaning, score_unit = "the time for which both poles stay up", "steps"
    local, seeded = True, False

    def __init__(self, experiment: DoublePoleSettings) -> None:
        self.sensors = READINGS[:: 1 if experiment.velocities else 2]
        super().__init__(experiment)

    @property
    def scoring(self) -> Physics:
        """The benchmark fixes its own step."""
        return self.training

    def variations(self, physics: Physics) -> Mapping[str, Physics]:
        return {"varied_starts": replace(physics, varied=True)}

    def plant(self, trial: Trial) -> Plant:
        sizes = {"substeps": trial.physics.substeps, "longest": self.experiment.steps}
        conditions = {"tick": self.model.tick, "friction": 1, "varied": trial.physics.varied}
        return DoublePolePlant(self.library, len(READINGS), 1, **conditions, **sizes)
