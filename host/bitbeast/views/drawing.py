"""Puts a scene's shapes into PyBullet, which only draws them."""

from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.spatial import ConvexHull

from bitbeast.physics.model import STRAIGHT
from bitbeast.physics.pybullet import pybullet
from bitbeast.physics.scene import COLOURS, Hull, Mesh, Scenery, cylinder
from bitbeast.views.framing import Framing

_SHADOW, _GROUND = "#8c918f", ("#edede6", "#ccd1cc")
_FACES_A_BODY = 2700
"""PyBullet takes 8,192 corners at once on macOS."""
_MOST_TILES = 30
"""From the middle of the ground to its edge."""
_MOST_DOTS = 400
"""Of a trail. After that, the oldest dot is moved to the front."""


def _chequers(count: int, tile: float, parity: int) -> Mesh:
    span = range(-count, count)
    corners = np.array([(x, y, 0) for x in span for y in span if (x + y) % 2 == parity])
    points = (corners[:, None] + [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]) * tile
    faces = 4 * np.arange(len(corners))[:, None, None] + [(0, 1, 2), (0, 2, 3)]
    return Mesh(points.reshape(-1, 3), faces.reshape(-1, 3), _GROUND[parity])


class _Terrain:
    """The ground, with the convex shapes that rise out of it."""

    def __init__(self, shapes: Sequence[Hull]) -> None:
        self._hulls = [ConvexHull(shape.points) for shape in shapes]

    def under(self, place: np.ndarray) -> tuple[float, float, float]:
        """The highest point of the ground that has the x and y of `place`."""
        (x, y), height = place[:2].tolist(), 0.0
        for hull in self._hulls:
            (left, front, _), (right, back, _) = hull.min_bound, hull.max_bound
            if left <= x <= right and front <= y <= back:
                # Inside the hull, a x + b y + c z + d is at most 0 for every face.
                a, b, c, d = hull.equations.T
                rest, upward = a * x + b * y + d, c > 1e-6
                top = (-rest[upward] / c[upward]).min()
                if (rest + c * top <= 1e-6).all():
                    height = max(height, top)
        return x, y, height


class Drawing:
    """Chequered ground goes along with the camera, two tiles at a time, out to the `horizon`."""

    def __init__(self, client: int, scenery: Scenery, view: Framing) -> None:
        self._client, self._tile, self._reach = client, view.tile, view.reach
        self.horizon = 4 * float(view.distances.max())
        while self.horizon > _MOST_TILES * self._tile:
            self._tile *= 2
        count = int(self.horizon / self._tile) + 2
        self._ground = [b for odd in (0, 1) for b in self._add(_chequers(count, self._tile, odd))]
        self._terrain = _Terrain(scenery.terrain)
        bodies = [(shape.part, body) for shape in scenery.shapes for body in self._add(shape)]
        self._moving = [(part, body) for part, body in bodies if part is not None]
        self._shadows = [each for shape in scenery.shapes for each in self._shade(shape)]
        self._dots, self._trails, self._dotted = deque[int](), scenery.trail, np.full(2, np.inf)

    def _shade(self, shape: Hull | Mesh) -> list[tuple[int, np.ndarray, int]]:
        """The renderer's own shadows miss the ground, so discs lie under a shape's longest axis."""
        low, high = shape.points.min(axis=0), shape.points.max(axis=0)
        if shape.part is None or (radius := (high - low).min() / 2) < self._reach / 200:
            return []
        along = np.where(np.arange(3) == (high - low).argmax(), (high - low) / 2 - radius, 0)
        disc = Hull(cylinder(radius, self._reach / 500), _SHADOW)
        shares = np.linspace(-1, 1, 2 + min(24, int(2.4 * along.max() / radius)))
        return [(shape.part, (low + high) / 2 + at * along, self._add(disc)[0]) for at in shares]

    def _add(self, shape: Hull | Mesh) -> list[int]:
        (points, faces), bodies = shape.triangles(), []
        for first in range(0, len(faces), _FACES_A_BODY):
            corners = points[faces[first : first + _FACES_A_BODY]].astype(float)
            normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
            normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-30
            look = pybullet.createVisualShape(
                pybullet.GEOM_MESH,
                vertices=corners.reshape(-1, 3).tolist(),
                indices=list(range(3 * len(corners))),
                normals=normals.repeat(3, axis=0).tolist(),
                rgbaColor=[*(byte / 255 for byte in bytes.fromhex(shape.colour[1:])), 1],
                specularColor=(0, 0, 0),
                physicsClientId=self._client,
            )
            bodies.append(
                pybullet.createMultiBody(baseVisualShapeIndex=look, physicsClientId=self._client)
            )
        return bodies

    def _place(self, body: int, position: Any, rotation: Any = STRAIGHT) -> None:
        pybullet.resetBasePositionAndOrientation(body, position, rotation, self._client)

    def _mark(self, at: np.ndarray) -> None:
        if np.hypot(*(at - self._dotted)) < self._reach / 30:
            return
        dot = Hull(cylinder(self._reach / 100, self._reach / 200), COLOURS[1])
        body = self._dots.popleft() if len(self._dots) == _MOST_DOTS else self._add(dot)[0]
        self._dots.append(body)
        self._dotted = at
        self._place(body, self._terrain.under(at))

    def arrange(self, poses: np.ndarray, focus: np.ndarray) -> None:
        for part, body in self._moving:
            self._place(body, poses[part, :3], poses[part, 3:])
        for part, at, body in self._shadows:
            above = poses[part, :3] + pybullet.rotateVector(poses[part, 3:], at)
            self._place(body, self._terrain.under(above))
        for body in self._ground:
            self._place(body, (*np.round(focus[:2] / (2 * self._tile)) * 2 * self._tile, 0))
        if self._trails:
            self._mark(poses[0, :2])
