"""Balance a pole on a cart against ever harder kicks. The score is the seconds that it stays up."""

from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import Field

from bitbeast_model import Motor, Sensor
from bitbeast_model.documents import Caseless
from bitbeast_tools.errors import InputError

from ...control.compiled import CompiledTask
from ...control.task import BodySettings
from ...genomes.encoding import Genome
from ...scene import COLOURS, LAMP, STRAIGHT, Camera, Hinge, Scenery, Shape, box, capsule, turned
from ...task import Physics
from . import lqr, plant
from .plant import FORCE, HALF_LENGTH, RAIL, RANGES, Plant

_STATE = {"position": "m", "velocity": "m/s", "angle": "rad", "angular_velocity": "rad/s"}
_VALUES = [
    Sensor(name, -reach, reach, unit)
    for (name, unit), reach in zip((_STATE | {"target": "m"}).items(), (*RANGES, RAIL), strict=True)
]
_NAMES = ("CART_MASS", "POLE_MASS", "HALF_LENGTH", "RAIL", "FORCE", "GRAVITY", "FARTHEST_TARGET")


class Settings(BodySettings):
    kicks: bool = True
    seconds: float = Field(30.0, gt=0, le=100_000)
    angle_only: bool = False
    target: Annotated[float, Field(ge=-RAIL, le=RAIL)] | Caseless[Literal["random"]] | None = None


class Pole(CompiledTask):
    name = "pole"
    engines = ("pybullet", "analytic")
    Settings = Settings
    package = __name__
    constants = {name: getattr(plant, name) for name in _NAMES}
    motors = (Motor("force", -FORCE, FORCE, "N"),)

    def __init__(self, experiment: Any) -> None:
        if experiment.angle_only and experiment.target is not None:
            raise InputError("a target needs the cart's position, which angle_only takes away")
        sources = [2] if experiment.angle_only else range(4 + (experiment.target == "random"))
        self.sensors = [_VALUES[source] for source in sources]
        super().__init__(experiment)
        self.sources, self.values = sources, len(_VALUES)
        self.baselines = ("none", "lqr", "lqr_quantised")[: 3 if self.model.bits else 2]

    @property
    def quick(self) -> bool:
        return self.training.engine == "analytic"

    @cached_property
    def _first(self) -> Plant:
        target = self.experiment.target
        return Plant(
            gains=lqr.gains(self.model.tick),
            ranges=RANGES,
            tick=self.model.tick,
            target=target if isinstance(target, float) else 0,
            kicks=self.experiment.kicks,
            aims=target is not None,
            roams=target == "random",
            longest=self.experiment.ticks_in(self.experiment.seconds),
        )

    def plant(self, genome: Genome, physics: Physics) -> Plant:
        copy = Plant.from_buffer_copy(self._first)
        copy.substeps = physics.substeps
        return copy

    def scenery(self, plant: Plant) -> Scenery:
        shapes = [
            Shape(box(0.6, 0.35, 0.25), COLOURS[0], 0),
            Shape(capsule(0.1, 2 * HALF_LENGTH) + (0, 0, HALF_LENGTH), COLOURS[1], 1),
            Shape(box(RAIL, 0.06, 0.06) + (0, 0, 0.7)),
            *[Shape(capsule(0.2) + (plant.target, 0, 0.2), LAMP)] * plant.aims,
        ]
        return Scenery(shapes, plant.tick, [Hinge(1, (0, 0, 0), (0, 0.8, 0))], follows=False)

    def shoot(self, plant: Plant, camera: Camera) -> None:
        x, _, angle, _ = plant.state
        camera.frame([(x, 0, 1, *STRAIGHT), (x, 0, 1, *turned(1, angle))])


TASK = Pole
