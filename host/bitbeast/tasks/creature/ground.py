"""Rough ground: half-buried logs that lie across a creature's way."""

import math
from functools import cache

import numpy as np

from bitbeast.physics.model import Pose, RobotModel, Shape, turn

STARTS = (-30.0, 0.0)
"""The x at which an episode starts, so that each meets other ridges."""
_FIRST, _LAST, _LENGTH = -70.0, 300.0, 400.0  # m
_GAPS = (3.0, 9.0)  # m


@cache
def ridges(height: float) -> tuple[Shape, ...]:
    """Each is from half of that height to the whole."""
    rng, x, logs = np.random.default_rng(0), _FIRST, list[Shape]()
    while height and x < _LAST:
        size = (height * rng.uniform(0.5, 1), _LENGTH)
        logs.append(Shape("capsule", size, Pose((x, 0, 0), turn(0, math.pi / 2))))
        x += rng.uniform(*_GAPS)
    return tuple(logs)


def highest(body: RobotModel) -> float:
    return max(each.size[0] for each in body.obstacles)
