"""A robot as data: links, joints, motors and what stands round it. Any engine can step one."""

import math
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

Vector = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]
"""x, y, z, w."""
ORIGIN, STRAIGHT, GRAVITY = (0.0, 0.0, 0.0), (0.0, 0.0, 0.0, 1.0), 9.8


def turn(axis: int, angle: float) -> Quaternion:
    """About x, y or z."""
    x, y, z = (math.sin(angle / 2) * (axis == each) for each in range(3))
    return x, y, z, math.cos(angle / 2)


def rotation_of(quaternions: Any) -> Any:
    """SciPy's `Rotation`, which is too slow to import for every command."""
    from scipy.spatial.transform import Rotation

    return Rotation.from_quat(quaternions)


def euler(angles: Any, degrees: bool = False) -> Any:
    """The `Rotation` by a roll, a pitch and a yaw."""
    return type(rotation_of(STRAIGHT)).from_euler("xyz", angles, degrees=degrees)


class Pose(NamedTuple):
    position: Vector = ORIGIN
    rotation: Quaternion = STRAIGHT

    def apply(self, points: Any) -> Any:
        """From this frame into the one that it lies in."""
        if self.rotation == STRAIGHT:
            return np.add(points, self.position)
        return rotation_of(self.rotation).apply(points) + self.position

    def then(self, inner: "Pose") -> "Pose":
        """The pose of a frame that has `inner` in this one."""
        rotation = inner.rotation
        if self.rotation != STRAIGHT:
            rotation = tuple(
                (rotation_of(self.rotation) * rotation_of(rotation)).as_quat().tolist()
            )
        return Pose(tuple(self.apply(inner.position).tolist()), rotation)

    @classmethod
    def along(cls, axis: Any, by: float, slides: bool) -> "Pose":
        """Moved along a unit axis, or else turned about it."""
        x, y, z = (float(each * (by if slides else math.sin(by / 2))) for each in axis)
        return cls((x, y, z)) if slides else cls(rotation=(x, y, z, math.cos(by / 2)))

    def inverse(self) -> "Pose":
        back = rotation_of(self.rotation).inv()
        return Pose(tuple((-back.apply(self.position)).tolist()), tuple(back.as_quat().tolist()))


class Shape(NamedTuple):
    """`size` is a box's half extents, a radius and a length along z, or each corner of a hull."""

    kind: Literal["box", "sphere", "cylinder", "capsule", "hull"]
    size: tuple[float, ...]
    pose: Pose = Pose()


class Gearing(NamedTuple):
    """A joint's angle follows that of another."""

    joint: str
    factor: float
    offset: float

    def at(self, angle: float) -> float:
        return self.factor * angle + self.offset


class Loop(NamedTuple):
    """A ball joint between two links, at a point in the frame of each. Only MuJoCo has them."""

    first: str
    second: str
    here: Vector
    there: Vector


class Joint(NamedTuple):
    """A hinge, or else it `slides`, in its link's frame. `stops` are its limits, if it has any."""

    name: str
    axis: Vector
    stops: tuple[float, float] | None = None
    slides: bool = False
    friction: float = 0.0
    damping: float = 0.0
    armature: float = 0.0
    """The inertia of its rotor, without which three hinges in a row would be singular."""
    spring: tuple[float, float] = (0.0, 0.0)
    """A stiffness, and the angle that it pulls toward. Only MuJoCo has springs."""
    follows: Gearing | None = None
    gentler: float | None = None
    """The damping that engines are given, where its motor's top speed stands for the rest."""


class Link(NamedTuple):
    """Its frame has `pose` in its parent's, and then moves by each of its `joints` in turn.

    `centre` is the frame of its principal moments of `inertia`, in which its `shapes` lie. With no
    `inertia`, that is taken from them. The base's parent is -1, the world.
    """

    name: str
    parent: int
    pose: Pose = Pose()
    joints: tuple[Joint, ...] = ()
    mass: float = 0.0
    centre: Pose = Pose()
    inertia: Vector | None = None
    shapes: tuple[Shape, ...] = ()
    friction: float = 1.0


Mode = Literal["position", "velocity", "torque", "governed", "voltage", "servo"]


class Actuator(NamedTuple):
    """A motor on the joint of that number, which keeps within its `effort` and its `speed`.

    In the modes `position` and `servo` it turns at `response` times its error each second. A
    `governed` torque cannot carry its joint past its speed or its stops within a step, as a plain
    one can. The motor must overcome `friction`, which replaces its joint's while it is on.
    """

    joint: int
    mode: Mode
    effort: float = math.inf
    speed: float = math.inf
    response: float = 0.0
    friction: float = 0.0
    dead_band: float = 0.0
    backlash: float = 0.0
    strength: float = 1.0
    """Its real torque, over what `effort` or a command says."""


class RobotModel(NamedTuple):
    """Links are in depth-first order.

    One that is not `anchored` has the ground under it, at z = 0, and `obstacles` round it.
    """

    links: tuple[Link, ...]
    actuators: tuple[Actuator, ...] = ()
    anchored: bool = False
    obstacles: tuple[Shape, ...] = ()
    obstacle_friction: float = 1.0
    """As a share of the ground's. Only PyBullet has it."""
    file: Path | None = None
    """The URDF that it was read from, which PyBullet reads for itself."""
    loops: tuple[Loop, ...] = ()
    apart: frozenset[tuple[int, int]] | None = None
    """If its links collide with each other: the pairs that do not."""
    give: float = 0.0
    """Seconds in which PyBullet's ground yields. With none it gets harder as its step shrinks."""
    like: "RobotModel | None" = None
    """One that differs only in masses, frictions and motors, which an engine builds only once."""

    @property
    def joints(self) -> list[Joint]:
        return [joint for link in self.links for joint in link.joints]
