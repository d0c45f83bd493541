"""The cart and pole: its measurements, its plant.c, and its body for an engine."""

import math
from collections.abc import Mapping
from functools import cache
from typing import Any

from bitbeast.physics.engine import Engine, Stepping
from bitbeast.physics.engines import start_engine
from bitbeast.physics.model import GRAVITY, STRAIGHT, Actuator, Joint, Link, Pose, RobotModel, turn
from bitbeast.physics.scene import COLOURS, LAMP, Camera, Hinge, Hull, Scenery, box, capsule
from bitbeast.tasks.base import Physics
from bitbeast.tasks.compiled import Plant, PlantCode
from bitbeast_model import Sensor
from bitbeast_tools.binding import Library

CART_MASS, POLE_MASS = 10.0, 0.5  # kg
HALF_LENGTH, RAIL = 2.5, 5.0  # m; the stops are at plus and minus RAIL
FORCE = 1000.0  # N
READINGS = [
    Sensor(name, -reach, reach, unit)
    for name, reach, unit in (
        ("position", RAIL, "m"),
        ("velocity", 25.0, "m/s"),
        ("angle", math.pi / 4, "rad"),
        ("angular_velocity", 5.0, "rad/s"),
        ("target", RAIL, "m"),
    )
]
_ROD = POLE_MASS * HALF_LENGTH**2 / 3
_HINGE, _CENTRE = Joint("hinge", (0, 1, 0)), Pose((0, 0, HALF_LENGTH))
MODEL = RobotModel(
    (
        Link("rail", -1),
        Link(
            "cart", 0, Pose(), (Joint("slide", (1, 0, 0), (-RAIL, RAIL), slides=True),), CART_MASS
        ),
        Link("pole", 1, Pose(), (_HINGE,), POLE_MASS, _CENTRE, (_ROD, _ROD, _ROD / 1000)),
    ),
    (Actuator(0, "torque"), Actuator(1, "torque")),  # the second is for kicks
    anchored=True,
)


CODE = PlantCode(
    __package__,
    CART_MASS=CART_MASS,
    POLE_MASS=POLE_MASS,
    HALF_LENGTH=HALF_LENGTH,
    RAIL=RAIL,
    FORCE=FORCE,
    GRAVITY=GRAVITY,
    READINGS=len(READINGS),
    COMMANDS=1,
)


@cache
def _engine(name: str, stepping: Stepping) -> Engine:
    """One cart serves every episode. It touches nothing, so its joints are all of its state."""
    return start_engine(name, MODEL, stepping)


class PolePlant(Plant):
    def __init__(self, library: Library, physics: Physics, fields: Mapping[str, Any]) -> None:
        super().__init__(library, len(READINGS), 1, substeps=physics.substeps, **fields)
        self._motion, self._push, self._unpack = self.state.state, self.state.push, self.ffi.unpack
        if physics.engine != "analytic":
            self.engine = _engine(physics.engine, Stepping(fields["tick"], physics.substeps))

    def advance(self) -> None:
        if not (engine := self.engine):
            return super().advance()
        x, v, angle, spin = self._unpack(self._motion, 4)
        engine.set_joints((x, angle), (v, spin))
        engine.advance(self._unpack(self._push, 2))
        (x, angle), (v, spin) = engine.joints()
        self._motion[0:4] = x, v, angle, spin
        return None

    def close(self) -> None:
        pass

    def scenery(self) -> Scenery:
        shapes = [
            Hull(box(0.6, 0.35, 0.25), COLOURS[0], 0),
            Hull(capsule(0.1, 2 * HALF_LENGTH) + (0, 0, HALF_LENGTH), COLOURS[1], 1),
            Hull(box(RAIL, 0.06, 0.06) + (0, 0, 0.7)),
            *[Hull(capsule(0.2) + (self.state.target, 0, 0.2), LAMP)] * self.state.aims,
        ]
        return Scenery(shapes, self.state.tick, [Hinge(1, (0, 0, 0), (0, 0.8, 0))], follows=False)

    def show(self, camera: Camera) -> None:
        x, _, angle, _ = self.state.state
        camera.frame([(x, 0, 1, *STRAIGHT), (x, 0, 1, *turn(1, angle))])
