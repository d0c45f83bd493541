"""What a robot did in an episode, and the measures of it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from bitbeast_tools import plugins

SETTLING = 0.5
"""Seconds. `speed` leaves them out, so that a first lunge earns nothing."""


@dataclass(frozen=True)
class Record:
    """A row for each tick, and one for the start. A robot that topples has fewer.

    `position` is its base's centre, `rotation` its base's quaternion from standing, and `tilt` the
    angle from upright. `angles` has each movable joint, and `commands` each driven one.
    """

    tick: float
    seconds: float
    forward: np.ndarray
    pose: Mapping[str, tuple[float, float]]
    """For each joint that has a wanted angle: that, and its travel."""
    position: np.ndarray
    rotation: np.ndarray
    tilt: np.ndarray
    angles: Mapping[str, np.ndarray]
    commands: Mapping[str, np.ndarray]
    toppled: bool


def advance(record: Record) -> float:
    """In metres. One that topples is counted to a second before it did."""
    last = len(record.position) - 1 - round(1 / record.tick) * record.toppled
    first = round(min(SETTLING, record.seconds / 2) / record.tick)
    return (
        float((record.position[last] - record.position[first]) @ record.forward)
        if last > first
        else 0.0
    )


def speed(record: Record) -> float:
    return advance(record) / (record.seconds - min(SETTLING, record.seconds / 2))


def balance(record: Record) -> float:
    """Seconds upright. Each counts for less as it leans, and as it strays from its start."""
    strayed = np.hypot(*(record.position[1:] - record.position[0]).T[:2])
    return float((np.cos(record.tilt[1:]) / (1 + strayed**2)).sum() * record.tick)


def pose(record: Record) -> float:
    """From 0 to 1: how near the joints stay to their wanted angles, as shares of their travel."""
    misses = [
        abs(record.angles[name][1:] - at) / travel for name, (at, travel) in record.pose.items()
    ]
    return float(
        np.clip(1 - 2 * np.mean(misses, axis=0), 0, 1).sum() * record.tick / record.seconds
    )


BUILT_IN = {each.__name__: each for each in (speed, balance, pose)}


def find_fitness(name: str) -> Callable[[Record], float]:
    return BUILT_IN.get(name.lower()) or plugins.fitness_function(name, BUILT_IN)
