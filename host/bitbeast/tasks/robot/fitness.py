"""What a robot did in an episode, and the measures of it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from bitbeast.physics.recording import Recording

SETTLING = 0.5
"""Seconds. `speed` leaves them out, so that a first lunge earns nothing."""


@dataclass(frozen=True)
class RobotMotion(Recording):
    """A sample for each tick, and one for the start. For a built-in fitness it has only the base.

    `rotation` is the base's from standing, and `tilt` the angle from upright.
    """

    forward: np.ndarray
    pose: Mapping[str, tuple[float, float]]
    """For each joint that has a wanted angle: that, and its travel."""
    rotation: np.ndarray
    tilt: np.ndarray
    commands: Mapping[str, np.ndarray]
    toppled: bool

    @property
    def tick(self) -> float:
        return self.interval

    @property
    def position(self) -> np.ndarray:
        """Of the base's centre."""
        return self.positions[:, 0]

    @property
    def angles(self) -> Mapping[str, np.ndarray]:
        return {
            joint.name: row for joint, row in zip(self.model.joints, self.joints.T, strict=True)
        }


def advance(record: RobotMotion) -> float:
    """In metres. One that topples is counted to a second before it did."""
    last = len(record.position) - 1 - round(1 / record.tick) * record.toppled
    first = round(min(SETTLING, record.seconds / 2) / record.tick)
    return (
        float((record.position[last] - record.position[first]) @ record.forward)
        if last > first
        else 0.0
    )


def speed(record: RobotMotion) -> float:
    return advance(record) / (record.seconds - min(SETTLING, record.seconds / 2))


def balance(record: RobotMotion) -> float:
    """Seconds upright. Each counts for less as it leans, and as it strays from its start."""
    strayed = np.hypot(*(record.position[1:] - record.position[0]).T[:2])
    return float((np.cos(record.tilt[1:]) / (1 + strayed**2)).sum() * record.tick)


def pose(record: RobotMotion) -> float:
    """From 0 to 1: how near the joints stay to their wanted angles, as shares of their travel."""
    misses = [
        abs(record.angles[name][1:] - at) / travel for name, (at, travel) in record.pose.items()
    ]
    return float(
        np.clip(1 - 2 * np.mean(misses, axis=0), 0, 1).sum() * record.tick / record.seconds
    )


BUILT_IN = {each.__name__: each for each in (speed, balance, pose)}
