"""Where a camera stands in each frame of a scene. Reports, films and the window share it."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from bitbeast.physics.model import rotation_of
from bitbeast.physics.scene import Scene, box

FIELD_OF_VIEW = 40
"""Degrees, from top to bottom."""
_DIRECTIONS = np.vstack([box(1, 1, 1), np.eye(3), -np.eye(3)])
_SMOOTHING, _SWING = 1.0, 1.5
"""Seconds over which a camera evens out the body's motion, and a jump of the beacon."""
_ASIDE = 18
"""Degrees by which it stands off the line to the beacon, which the body would hide."""


class Framing(NamedTuple):
    """By frame: the point to look at, the camera's distance from it, and its yaw in degrees.

    At a yaw of 0 it looks along y, and `pitch` degrees down. The body is within `reach` of `focus`.
    """

    focus: np.ndarray
    distances: np.ndarray
    yaws: np.ndarray
    pitch: float
    reach: float

    @property
    def tile(self) -> float:
        """Of the ground's pattern: a round number of metres."""
        sizes = [digit * 10.0**power for power in range(-3, 4) for digit in (1, 2, 5)]
        return min(sizes, key=lambda size: abs(np.log(size * 2 / self.reach)))


def _smoothed(values: np.ndarray, frames: float) -> np.ndarray:
    """Motion is carried on beyond each end, or the camera would fall behind there."""
    extra = int(4 * frames) + 1
    widths = [(extra, extra), *[(0, 0)] * (values.ndim - 1)]
    padded = np.pad(values, widths, "reflect", reflect_type="odd")
    return gaussian_filter1d(padded, frames, axis=0)[extra:-extra]


def _bounds(scene: Scene) -> tuple[np.ndarray, np.ndarray]:
    """In each frame, two corners of the box round what must be seen whole."""
    scenery, lows, highs = scene.scenery, [], []
    body = [each for each in scenery.shapes if each.part not in (None, scenery.beacon)]
    for shape in body if scenery.follows and body else scenery.shapes:
        points = shape.points[(shape.points @ _DIRECTIONS.T).argmax(axis=0)]
        placed = np.broadcast_to(points, (len(scene.poses), *points.shape))
        if shape.part is not None:
            turns = rotation_of(scene.poses[:, shape.part, 3:]).as_matrix()
            placed = points @ turns.transpose(0, 2, 1) + scene.poses[:, shape.part, None, :3]
        lows.append(placed.min(axis=1))
        highs.append(placed.max(axis=1))
    return np.min(lows, axis=0), np.max(highs, axis=0)


def _toward_beacon(scene: Scene, plain: Framing) -> Framing:
    """It looks past the body at the beacon. While it swings round to a new one, it draws back."""
    scenery, pitch = scene.scenery, np.radians(20)
    x, y, z = (scene.poses[:, scenery.beacon, :3] - plain.focus).T
    radius = max(abs(each.points).max() for each in scenery.shapes if each.part == scenery.beacon)
    swing = _SWING / scenery.interval
    bearings = gaussian_filter1d(np.unwrap(np.arctan2(y, x)), swing, mode="nearest")
    yaws = bearings + np.radians(_ASIDE - 90)
    across, ahead = x * np.cos(yaws) + y * np.sin(yaws), y * np.cos(yaws) - x * np.sin(yaws)
    up, deep = ahead * np.sin(pitch) + z * np.cos(pitch), ahead * np.cos(pitch) - z * np.sin(pitch)
    slope = np.tan(np.radians(FIELD_OF_VIEW / 2))
    needed = np.maximum((np.maximum(abs(across), abs(up)) + radius) / slope - deep, plain.distances)
    # Every value that the blur takes in is then at least what its middle frame needs.
    held = maximum_filter1d(needed, 2 * int(swing + 1) + 1, mode="nearest")
    distances = gaussian_filter1d(held, swing / 2, mode="nearest", radius=int(swing + 1))
    return plain._replace(distances=distances, yaws=np.degrees(yaws), pitch=np.degrees(pitch))


def framing(scene: Scene, wide: bool = True) -> Framing:
    """For a `wide` picture, or else for one that is about square."""
    scenery, (low, high) = scene.scenery, _bounds(scene)
    focus = _smoothed((low + high) / 2, _SMOOTHING / scenery.interval)
    if not scenery.follows:
        focus[:] = (low.min(axis=0) + high.max(axis=0)) / 2
    focus[:, 2] = ((low + high) / 2)[:, 2].mean()
    reach = float(np.linalg.norm(np.maximum(high - focus, focus - low), axis=1).max())
    flat = not scenery.follows and high[:, 2].max() < reach / 3
    yaw, pitch = (0, 58) if flat else (15, 24)
    tall = np.maximum(high - focus, focus - low)[:, 2].max()
    distance, each = max(reach * (2.4 if wide else 2.7), 3.4 * tall), np.ones(len(focus))
    plain = Framing(focus, each * distance, each * yaw, pitch, reach)
    return plain if scenery.beacon is None else _toward_beacon(scene, plain)
