"""Measures of a creature's motion: those to select on, and those to tell creatures apart by."""

import math

import numpy as np

from bitbeast.tasks.creature.body import MAX_PARTS, MIN_PARTS, RADIUS
from bitbeast.tasks.creature.motion import Motion


def speed(motion: Motion) -> float:
    """Of the hindmost part along x, from where the centre settled, so a fall earns nothing."""
    return max(0.0, motion.positions[-1, :, 0].min() - motion.centre[0, 0]) / motion.seconds


def distance(motion: Motion) -> float:
    """The centre's mean distance from its start, in any direction."""
    return float(np.hypot(*(motion.centre - motion.centre[0]).T[:2]).mean())


def height(motion: Motion) -> float:
    return float(motion.centre[:, 2].mean())


def movement(motion: Motion) -> float:
    """The mean speed of the parts, wherever it takes them."""
    paths = np.linalg.norm(np.diff(motion.positions, axis=0), axis=2).sum(axis=0)
    return float(paths.mean() / motion.seconds)


def walking(motion: Motion) -> float:
    """Movement leads the way until there is distance to select on."""
    return distance(motion) + movement(motion)


BUILT_IN = {each.__name__: each for each in (speed, distance, height, movement, walking)}

_NEAR = 0.1
"""Metres from the ground. A dragged part chatters, and its sensor is off half the time."""
DESCRIPTORS = {
    "contacts": (0.0, 4.0),
    "height": (0.5, 6.5),
    "airborne": (0.0, 1.0),
    "parts": (MIN_PARTS, MAX_PARTS + 1.0),
    "travel": (0.0, 10.0),
}
"""The range of each, for an archive. Values beyond it go in its outermost cells."""


def describe(motion: Motion) -> dict[str, float]:
    touching = (motion.ends[..., 2].min(axis=2) < RADIUS + _NEAR).sum(axis=1)
    return {
        "contacts": float(touching.mean()),
        "height": height(motion),
        "airborne": float((touching == 0).mean()),
        "parts": len(motion.body),
        "travel": math.dist(motion.centre[-1, :2], motion.centre[0, :2]) / motion.seconds,
    }
