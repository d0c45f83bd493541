"""Puts a scene's shapes into PyBullet, which only draws them."""

from typing import Any

import numpy as np

from bitbeast.physics.model import STRAIGHT
from bitbeast.physics.pybullet import pybullet
from bitbeast.physics.scene import Hull, Scenery, box, cylinder, tile_size

_SHADOW, _GROUND = "#8c918f", ("#ededE6", "#ccd1cc")


class Drawing:
    """A patch of chequered ground goes along with the camera, two tiles at a time.

    `view` is the camera's distance, yaw and pitch.
    """

    def __init__(self, client: int, scenery: Scenery, reach: float) -> None:
        self._client, self._tile = client, 2 * tile_size(reach)
        flat = max(shape.points[:, 2].max() for shape in scenery.shapes) < reach / 4
        self.view = (2.3 * reach, 15, -28) if scenery.follows or not flat else (2.2 * reach, 0, -58)
        bodies = [(shape.part, self._add(shape)) for shape in scenery.shapes]
        self._moving = [(part, body) for part, body in bodies if part is not None]
        # The renderer's own shadows miss the ground, so discs lie under each shape's longest axis.
        self._shadows = []
        for points, _, part in scenery.shapes:
            low, high = points.min(axis=0), points.max(axis=0)
            if part is not None and (radius := (high - low).min() / 2) > 0:
                along = np.where(
                    np.arange(3) == (high - low).argmax(), (high - low) / 2 - radius, 0
                )
                disc = Hull(cylinder(radius, reach / 500), _SHADOW)
                for share in np.linspace(-1, 1, 2 + min(24, int(2.4 * along.max() / radius))):
                    self._shadows.append((part, (low + high) / 2 + share * along, self._add(disc)))
        count, half = int(3.5 * reach / self._tile) + 2, self._tile / 2
        self._tiles = {
            (x, y): self._add(
                Hull(box(half, half, half / 20) - (0, 0, half / 20), _GROUND[(x + y) % 2])
            )
            for x in range(-count, count + 1)
            for y in range(-count, count + 1)
        }
        self._corner: tuple[float, ...] = ()

    def _add(self, shape: Hull) -> int:
        points, faces = shape.triangles()
        corners = points[faces]
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-30
        look = pybullet.createVisualShape(
            pybullet.GEOM_MESH,
            vertices=corners.reshape(-1, 3).tolist(),
            indices=list(range(faces.size)),
            normals=normals.repeat(3, axis=0).tolist(),
            rgbaColor=[*(byte / 255 for byte in bytes.fromhex(shape.colour[1:])), 1],
            physicsClientId=self._client,
        )
        return pybullet.createMultiBody(baseVisualShapeIndex=look, physicsClientId=self._client)

    def _place(self, body: int, position: Any, rotation: Any = STRAIGHT) -> None:
        pybullet.resetBasePositionAndOrientation(body, position, rotation, self._client)

    def arrange(self, poses: np.ndarray, focus: np.ndarray) -> None:
        for part, body in self._moving:
            self._place(body, poses[part, :3], poses[part, 3:])
        for part, at, body in self._shadows:
            self._place(
                body, (*(poses[part, :3] + pybullet.rotateVector(poses[part, 3:], at))[:2], 0)
            )
        if (corner := tuple(np.round(focus[:2] / (2 * self._tile)) * 2)) != self._corner:
            self._corner = corner
            for tile, body in self._tiles.items():
                self._place(body, (*np.add(corner, tile) * self._tile, 0))
