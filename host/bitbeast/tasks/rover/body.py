"""The Sussex robot's measurements, and its body: a cylinder on two wheels and a castor."""

import math
from collections.abc import Iterator, Sequence

from bitbeast.physics.model import Actuator, Joint, Link, Pose, RobotModel, Shape, turn

RADIUS, HEIGHT = 0.2, 0.2  # m
TRACK, AXLE, WHEEL = 0.32, 0.04, 0.03
"""Metres between the wheels, from the centre forward to their axle, and of their radius."""
SPEED = 0.4  # m/s, of a wheel's rim
WHISKER = 0.45  # m, from the centre to a tip
WHISKERS = {"front_left": 40, "front_right": -40, "back_left": 140, "back_right": -140}
"""Degrees anticlockwise from straight ahead."""
WALL, WALL_HEIGHT = 0.05, 0.4
"""Half of a wall's thickness, and its height."""
GOAL = 0.5  # m, from the lamp to the centre of a robot that has reached it
MAX_EYES = 8

_MASS, _WHEEL_MASS, _TORQUE = 3.0, 0.1, 1.0  # kg, kg, N m
_CLEARANCE, _CASTOR = 0.02, 0.14  # m, under the body, and behind its centre
_BUMPER = 0.03  # m high. It is all that touches walls, so they cannot tip the robot
CENTRE = _CLEARANCE + _BUMPER / 2


def _solids(x0: float, y0: float, x1: float, y1: float, radius: float) -> Iterator[Shape]:
    for x, y in dict.fromkeys([(x0, y0), (x1, y1)]):
        yield Shape("cylinder", (radius, WALL_HEIGHT), Pose((x, y, WALL_HEIGHT / 2)))
    if length := math.hypot(x1 - x0, y1 - y0):
        middle = ((x0 + x1) / 2, (y0 + y1) / 2, WALL_HEIGHT / 2)
        heading = math.atan2(y1 - y0, x1 - x0)
        yield Shape("box", (length / 2, radius, WALL_HEIGHT / 2), Pose(middle, turn(2, heading)))


def rover(obstacles: Sequence[Sequence[float]]) -> RobotModel:
    """Its wheels are spheres, which roll more truly than cylinders."""

    def ball(name: str, x: float, y: float, driven: bool) -> Link:
        pose, joints = Pose((x, y, WHEEL - CENTRE)), (Joint(name, (0, 1, 0)),) * driven
        return Link(
            name, 0, pose, joints, _WHEEL_MASS, shapes=(Shape("sphere", (WHEEL,)),), friction=driven
        )

    base = Link(
        "body", -1, mass=_MASS, shapes=(Shape("cylinder", (RADIUS, _BUMPER)),), friction=0.3
    )
    wheels = ball("left", AXLE, TRACK / 2, True), ball("right", AXLE, -TRACK / 2, True)
    return RobotModel(
        (base, *wheels, ball("castor", -_CASTOR, 0, False)),
        (Actuator(0, "velocity", _TORQUE), Actuator(1, "velocity", _TORQUE)),
        obstacles=tuple(solid for each in obstacles for solid in _solids(*each)),
        obstacle_friction=0.5,
    )
