"""Measures of a creature's motion: those to select on, and those to tell creatures apart by."""

import math
from statistics import fmean

import numpy as np

from bitbeast.tasks.creature.body import MAX_PARTS, MIN_PARTS, NEAR
from bitbeast.tasks.creature.motion import AWAY, PATIENCE, REACHED, Motion

_STRIDING = 0.6
"""The alternation beyond which a biped gains nothing."""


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


def travel(motion: Motion) -> float:
    """The centre's net speed, in any direction."""
    return math.dist(motion.centre[-1, :2], motion.centre[0, :2]) / motion.seconds


def approach(motion: Motion) -> float:
    """The metres by which it came nearer to each light, over the episode's seconds."""
    return sum(AWAY - light.nearest for light in motion.lights) / motion.seconds


def biped(motion: Motion) -> float:
    """Standing on two legs earns up to 1, and stepping up to 1 more. Then travel counts, in m/s."""
    gait = motion.gait
    poise = (gait["clear"] * gait["upright"]) ** 2
    return poise + poise**4 * min(1, gait["alternation"] / _STRIDING) * (1 + travel(motion))


BUILT_IN = {f.__name__: f for f in (speed, distance, height, movement, walking, biped)}

DESCRIPTORS = {
    "contacts": (0.0, 4.0),
    "height": (0.5, 6.5),
    "airborne": (0.0, 1.0),
    "parts": (MIN_PARTS, MAX_PARTS + 1.0),
    "travel": (0.0, 10.0),
}
"""The range of each, for an archive. Values beyond it go in its outermost cells."""


def describe(motion: Motion) -> dict[str, float]:
    touching = (motion.gaps < NEAR).sum(axis=1)
    timely = [each for each in motion.lights if each.since <= max(0, motion.seconds - PATIENCE)]
    reached = {"reached": fmean(each.nearest <= REACHED for each in timely)} if timely else {}
    return reached | {
        "contacts": float(touching.mean()),
        "height": height(motion),
        "airborne": float((touching == 0).mean()),
        "parts": len(motion.body),
        "travel": travel(motion),
    }
