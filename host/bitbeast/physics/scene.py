"""An episode as something to look at: shapes above the ground, which lies at z = 0, or pictures."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np

from bitbeast.physics.model import RobotModel, Shape, rotation_of

COLOURS = ("#e65433", "#3380d9", "#fabf33", "#4db373", "#9966cc")
_MORE = (
    "#1fb8c4 #ee7fb4 #8a5a33 #a3c23a #24408e #f28e1c #8f1d4b #146b55 "
    "#b9a7f0 #55595e #d9b98c #c4259e #8fd0f5 #6e7318 #9fe3c1"
)
"""With `COLOURS`, one for each part of the largest creature."""
GREY, LAMP = "#9aa3ab", "#ffe14d"
_EARTH = ("#e0d5bd", "#d3c7ab", "#e9e1cd", "#c9bda2")
"""Slabs that overlap would merge into one shape if they had one colour."""
_SIDES = 12


def colour_of(part: int) -> str:
    """What stands for a part of a body, in a scene and beside its signals."""
    palette = (*COLOURS, *_MORE.split())
    return palette[part % len(palette)]


class Mesh(NamedTuple):
    """A surface of triangles, each three numbers of `points`. Otherwise it is like a `Hull`."""

    points: np.ndarray
    faces: np.ndarray
    colour: str = GREY
    part: int | None = None

    def triangles(self) -> tuple[np.ndarray, np.ndarray]:
        return self.points, self.faces


class Hull(NamedTuple):
    """The convex hull of `points`. It moves with the pose numbered `part`, if it has one."""

    points: np.ndarray
    colour: str = GREY
    part: int | None = None

    def triangles(self) -> tuple[np.ndarray, np.ndarray]:
        """The hull's corners, and its faces, which run anticlockwise from outside."""
        from scipy.spatial import ConvexHull

        hull = ConvexHull(self.points, qhull_options="QJ")
        a, b, c = hull.points[hull.simplices].transpose(1, 0, 2)
        inward = (np.cross(b - a, c - a) * hull.equations[:, :3]).sum(axis=1) < 0
        faces = np.where(inward[:, None], hull.simplices[:, ::-1], hull.simplices)
        used, renumbered = np.unique(faces, return_inverse=True)
        return self.points[used], renumbered.reshape(-1, 3)


class Hinge(NamedTuple):
    """A joint's axis, in the frame of `part`. `direction` is as long as it should be drawn."""

    part: int
    origin: Sequence[float]
    direction: Sequence[float]


class Track(NamedTuple):
    """What was `ordered` of one quantity in each frame, and what was `done`."""

    name: str
    unit: str
    ordered: np.ndarray
    done: np.ndarray


class Scenery(NamedTuple):
    """Frames are `interval` seconds apart. With no `shapes`, each of them is a picture."""

    shapes: Sequence[Hull | Mesh]
    interval: float
    hinges: Sequence[Hinge] = ()
    follows: bool = True
    """Whether a camera stays with the moving parts."""
    names: Mapping[str, int] = {}
    """The part of each link and joint. A signal that is named after one belongs to that part."""
    beacon: int | None = None
    """A part that is no piece of the body but its goal, which a camera keeps in view."""
    trail: bool = False
    """Whether the path of part 0 is drawn on the ground."""
    steered: bool = False
    """Whether it heeds `Camera.steering`."""
    tracks: Callable[[], Sequence[Track]] = tuple
    """Those of the episode so far."""
    terrain: Sequence[Hull] = ()
    """Those of `shapes` that make the ground rough. Shadows and the trail lie on top of them."""


class Scene(NamedTuple):
    """`poses` is by frame, part and 7 numbers. `contacts` has each frame's points of touch.

    Or else it has `pictures`, of every so many frames as its `stride`.
    """

    scenery: Scenery
    poses: np.ndarray
    contacts: list[list[Sequence[float]]]
    pictures: Sequence[np.ndarray] = ()
    stride: int = 1


class Camera(ABC):
    """A task tells it what there is, and then at every tick where that is or how it looks."""

    @abstractmethod
    def begin(self, scenery: Scenery) -> None: ...

    def frame(self, poses: Any, contacts: Sequence[Sequence[float]] = ()) -> None:
        raise TypeError(f"{type(self).__name__} shows only pictures")

    def picture(self, draw: Callable[[], np.ndarray]) -> None:
        """In place of `frame`. Drawing is slow, so a camera asks only for those that it shows."""
        raise TypeError(f"{type(self).__name__} shows only shapes")

    def steering(self) -> tuple[int, int] | None:
        """Whoever watches may order a speed and a turn, each -1 for the lowest, 0 or 1."""
        return None


class Cut(BaseException):
    """A camera has seen enough. It is no `Exception`, so that a task lets it pass."""


class Recorder(Camera):
    """As a context manager, it ends the episode after `seconds`.

    Pictures are `width` pixels wide and `apart` seconds apart, or farther if it has the `most`.
    """

    def __init__(
        self,
        seconds: float = math.inf,
        *,
        width: int = 480,
        apart: float = 0.04,
        most: float = math.inf,
    ) -> None:
        self._seconds, self._width, self._apart, self._most = seconds, width, apart, most
        self._scenery: Scenery | None = None
        self._poses, self._pictures = list[np.ndarray](), list[np.ndarray]()
        self._contacts: list[list[Sequence[float]]] = []

    def begin(self, scenery: Scenery) -> None:
        self._scenery, self._stride = scenery, max(1, round(self._apart / scenery.interval))

    def frame(self, poses: Any, contacts: Sequence[Sequence[float]] = ()) -> None:
        assert self._scenery
        array = np.array(poses, float).reshape(-1, 7)
        blown_up = not (np.abs(array) < 1e5).all()
        if blown_up or len(self._poses) * self._scenery.interval > self._seconds:
            raise Cut
        self._poses.append(array)
        self._contacts.append(list(contacts))

    def picture(self, draw: Callable[[], np.ndarray]) -> None:
        from PIL import Image

        self.frame(())
        if (len(self._poses) - 1) % self._stride:
            return
        image = Image.fromarray(draw()).convert("RGB")
        height = max(2, round(self._width * image.height / image.width / 2) * 2)  # as MP4 needs
        self._pictures.append(np.asarray(image.resize((self._width, height), Image.Resampling.BOX)))
        if len(self._pictures) > self._most:
            self._pictures, self._stride = self._pictures[::2], 2 * self._stride

    def scene(self) -> Scene | None:
        if not (self._scenery and self._poses):
            return None
        stride = self._stride if self._pictures else 1
        return Scene(self._scenery, np.array(self._poses), self._contacts, self._pictures, stride)

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> bool:
        return kind is Cut


def box(x: float, y: float, z: float) -> np.ndarray:
    """From its half extents."""
    return np.array([(i * x, j * y, k * z) for i in (-1, 1) for j in (-1, 1) for k in (-1, 1)])


def _ring(radius: float, height: float) -> np.ndarray:
    angles = np.arange(_SIDES) * 2 * np.pi / _SIDES
    return np.column_stack([radius * np.cos(angles), radius * np.sin(angles), [height] * _SIDES])


def cylinder(radius: float, length: float) -> np.ndarray:
    """Along z, about the origin, as a capsule is too."""
    return np.vstack([_ring(radius, -length / 2), _ring(radius, length / 2)])


def capsule(radius: float, length: float = 0.0) -> np.ndarray:
    rises = np.radians([0, 35, 70])
    cap = np.vstack([_ring(radius * np.cos(a), length / 2 + radius * np.sin(a)) for a in rises])
    return np.unique(np.vstack([cap, cap * (1, 1, -1)]), axis=0)


def outline(shape: Shape) -> np.ndarray:
    """Points whose hull is near to the shape, in the frame that it lies in."""
    if shape.kind == "hull":
        return shape.pose.apply(np.reshape(shape.size, (-1, 3)))
    draw: Any = {"box": box, "cylinder": cylinder}.get(shape.kind, capsule)
    return shape.pose.apply(draw(*shape.size))


def scenery_of(
    model: RobotModel, tick: float, axis_length: float, looks: Mapping[str, Sequence[Mesh]] = {}
) -> Scenery:
    """Each link is a part. It has its `looks`, which lie in its frame, or else its solid shapes.

    What has no colour of its own takes its part's.
    """
    terrain = list(map(Hull, map(outline, model.obstacles), cycle(_EARTH)))
    shapes: list[Hull | Mesh] = [*terrain]
    hinges, names = [], dict[str, int]()
    for part, link in enumerate(model.links):
        frame, colour = link.centre.inverse(), colour_of(part)
        if link.name in looks:
            for points, faces, own, _ in looks[link.name]:
                shapes.append(Mesh(frame.apply(points), faces, own or colour, part))
        else:
            shapes += [Hull(outline(each), colour, part) for each in link.shapes]
        names |= dict.fromkeys([link.name, *(joint.name for joint in link.joints)], part)
        for joint in link.joints:
            along = rotation_of(frame.rotation).apply(joint.axis) * axis_length
            hinges.append(Hinge(part, frame.position, along.tolist()))
    return Scenery(shapes, tick, hinges, follows=not model.anchored, names=names, terrain=terrain)
