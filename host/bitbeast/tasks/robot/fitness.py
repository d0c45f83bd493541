"""What a robot did in an episode, and the measures of it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bitbeast.physics.model import rotation_of
from bitbeast.physics.recording import Recording

SETTLING = 0.5
"""Seconds. `speed` leaves them out, so that a first lunge earns nothing."""
FORWARD = {"x": (1, 0, 0), "-x": (-1, 0, 0), "y": (0, 1, 0), "-y": (0, -1, 0)}
_FASTEST = 100.0
"""Metres a second. A base that goes faster has blown up."""
_SMOOTHING, _OBEYING, _REACHING = 0.25, 0.8, 1.0
"""Seconds: over which speeds are measured, and that a new order or a target may take."""
_TOLERANCE = 0.15
"""Of the range of an order. An error of so much earns half."""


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
    planned: Mapping[str, np.ndarray]
    """The orders of the whole episode, even if it ended early."""
    orderer: Any

    @property
    def orders(self) -> Mapping[str, np.ndarray]:
        return {name: row[: len(self.tilt)] for name, row in self.planned.items()}

    @cached_property
    def velocity(self) -> np.ndarray:
        """Its speed along its heading and its rate of turning, over the last quarter second."""
        ahead = rotation_of(self.rotation).apply(self.forward)
        heading = np.unwrap(np.arctan2(ahead[:, 1], ahead[:, 0]))
        steps = np.diff(self.position, axis=0, prepend=self.position[:1])
        along = np.cumsum(steps[:, 0] * np.cos(heading) + steps[:, 1] * np.sin(heading))
        span, covered = max(1, round(_SMOOTHING / self.tick)), np.column_stack([along, heading])
        return (covered - covered[np.maximum(np.arange(len(covered)) - span, 0)]) / (
            span * self.tick
        )

    @cached_property
    def errors(self) -> np.ndarray:
        """Of its speed and its turning, at each planned tick. Once toppled, it stands still."""
        wanted = np.column_stack(list(self.planned.values()))
        return wanted - np.pad(self.velocity, ((0, len(wanted) - len(self.tilt)), (0, 0)))

    @cached_property
    def tip(self) -> np.ndarray:
        """In the base's own frame, as the target is."""
        link, point = self.orderer.link, self.orderer.point
        world = rotation_of(self.rotations[:, link]).apply(point) + self.positions[:, link]
        base = rotation_of(self.rotations[:, 0]).inv().apply(world - self.positions[:, 0])
        return self.model.links[0].centre.apply(base)

    def fault(self, stops: bool) -> str | None:
        finite = np.isfinite(self.positions).all() and np.isfinite(self.joints).all()
        if not finite or abs(np.diff(self.position, axis=0)).max() > _FASTEST * self.tick:
            return "blow-up"
        ends = zip(self.model.joints, self.joints.min(axis=0), self.joints.max(axis=0), strict=True)
        for joint, least, most in ends if stops else ():
            if joint.stops and not joint.follows:
                (low, high), give = joint.stops, 0.05 if joint.slides else 0.5
                if least < low - give or most > high + give:
                    return "past a stop"
        return None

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


def _obedience(record: RobotMotion) -> np.ndarray:
    """From 0 to 1, for each tick that it lasted."""
    ranges = np.column_stack([record.orderer.ranges, (0, 0)])
    scales = _TOLERANCE * np.maximum(np.ptp(ranges, axis=1), (0.05, 0.5))
    return (1 / (1 + (record.errors[1 : len(record.tilt)] / scales) ** 2)).mean(axis=1)


def steer(record: RobotMotion) -> float:
    return float(_obedience(record).sum() * record.tick / record.seconds)


def balance(record: RobotMotion) -> float:
    """Seconds upright. Each counts for less as it leans, and as it disobeys, or else strays."""
    if "speed" in record.planned:
        return float((np.cos(record.tilt[1:]) * _obedience(record)).sum() * record.tick)
    strayed = np.hypot(*(record.position[1:] - record.position[0]).T[:2])
    return float((np.cos(record.tilt[1:]) / (1 + strayed**2)).sum() * record.tick)


def _distance(record: RobotMotion) -> float:
    """If it topples, its tip stays where it was."""
    target = np.column_stack(list(record.planned.values()))
    tip = np.pad(record.tip, ((0, len(target) - len(record.tilt)), (0, 0)), "edge")
    first = round(min(_REACHING, record.seconds / 2) / record.tick)
    return float(np.linalg.norm(tip - target, axis=1)[first:].mean())


def reach(record: RobotMotion) -> float:
    return -_distance(record)


def pose(record: RobotMotion) -> float:
    """From 0 to 1: how near the joints stay to their wanted angles, as shares of their travel."""
    misses = [
        abs(record.angles[name][1:] - at) / travel for name, (at, travel) in record.pose.items()
    ]
    return float(
        np.clip(1 - 2 * np.mean(misses, axis=0), 0, 1).sum() * record.tick / record.seconds
    )


def describe(record: RobotMotion) -> dict[str, float]:
    described = {"travel": advance(record), "tilt": float(record.tilt.mean())}
    described["upright"] = float(not record.toppled)
    if "speed" in record.planned:
        since = record.orderer.since(np.arange(len(record.errors)) * record.tick)
        counted = record.errors[since >= min(_OBEYING, record.seconds / 2) - 1e-9]
        described |= zip(
            ("speed_error", "turn_error"), np.sqrt((counted**2).mean(axis=0)).tolist(), strict=True
        )
    elif record.planned:
        described["distance"] = _distance(record)
    return described


BUILT_IN = {each.__name__: each for each in (speed, steer, balance, reach, pose)}
MEANINGS = {
    "speed": ("the robot's forward speed", "m/s"),
    "steer": ("how closely the robot follows its orders of speed and turning, from 0 to 1", ""),
    "balance": ("the time upright, which counts for less as the robot leans or strays", "s"),
    "reach": ("minus the mean distance from the robot's tip to its target, so 0 is perfect", "m"),
    "pose": ("how near the joints stay to their wanted angles, from 0 to 1", ""),
}
"""Of each one's score, with its unit."""
