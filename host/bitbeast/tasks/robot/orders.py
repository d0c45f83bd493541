"""What a robot is told to do. Orders are inputs of its controller, after its sensors."""

from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np

from bitbeast.tasks.robot.anatomy import tip_point
from bitbeast.tasks.robot.skeleton import Skeleton
from bitbeast_model import Sensor

HOLD = 2.0
"""Seconds between orders to steer, and between the points that a target passes."""
_STILL, _ONE_STILL = 0.15, 0.1
"""The share of orders that are zero, and of those with no speed, or with no turn."""
_ROAMS, _KNOTS = 0.6, 8
"""Of its motors' ranges, that a target needs; and the points worked out on each leg of its path."""


class Orders(Protocol):
    sensors: list[Sensor]
    ranges: np.ndarray
    """The lowest and the highest value of each order. Its sensor may be wider."""
    descriptors: dict[str, tuple[float, float]]
    """The range of each error that they are judged by."""

    def draw(self, rng: np.random.Generator, times: np.ndarray) -> np.ndarray:
        """A row for each of those seconds."""


def _stretch(times: np.ndarray) -> np.ndarray:
    return (times / HOLD + 1e-9).astype(int)


class Steering:
    def __init__(self, speeds: Sequence[float], turns: Sequence[float]) -> None:
        self.ranges = np.array([speeds, turns])
        forward, about = (float(each) or 1.0 for each in abs(self.ranges).max(axis=1))
        self.sensors = [
            Sensor("speed", -forward, forward, "m/s"),
            Sensor("turn", -about, about, "rad/s"),
        ]
        self.descriptors = {"speed_error": (0.0, forward), "turn_error": (0.0, about)}

    def utmost(self, ways: Sequence[int]) -> np.ndarray:
        """A speed and a turn: for 1 the highest, for -1 the lowest, and for 0 none."""
        low, high = self.ranges.T
        return np.where(np.greater(ways, 0), high.clip(min=0), low.clip(max=0)) * np.abs(ways)

    def since(self, times: np.ndarray) -> np.ndarray:
        """Seconds since the latest order."""
        return times - HOLD * _stretch(times)

    def draw(self, rng: np.random.Generator, times: np.ndarray) -> np.ndarray:
        count = _stretch(times)[-1] + 1
        orders = rng.uniform(self.ranges[:, 0], self.ranges[:, 1], (count, 2))
        given = (rng.random((count, 1)) > _STILL) & (rng.random((count, 2)) > _ONE_STILL)
        return (orders * given + 0)[_stretch(times)]


class Reaching:
    """The target is where the tip would be if the joints wandered, so it is always within reach."""

    def __init__(
        self,
        bones: Skeleton,
        link: int,
        ranges: Mapping[str, tuple[float, float]],
        first: Mapping[str, float],
    ) -> None:
        self._bones, self.link, self.point = bones, link, tip_point(bones, link)
        self._joints, self._first, ends = list(ranges), first, np.array(list(ranges.values()))
        self._middle, self._half = ends.mean(axis=1), _ROAMS * np.ptp(ends, axis=1) / 2
        drawn = np.random.default_rng(0).uniform(-1, 1, (200, len(ranges)))
        tips = self.tips(np.vstack([drawn, np.sign(drawn)]))
        self.examples = drawn, tips[: len(drawn)]
        """Some poses, as `tips` takes them, and where the tip is in them."""
        margin = 1e-3 + np.ptp(tips, axis=0).max() / 50
        low, high = (tips.min(axis=0) - margin).round(3), (tips.max(axis=0) + margin).round(3)
        box = zip("xyz", low.tolist(), high.tolist(), strict=True)
        self.sensors = [Sensor(f"target_{axis}", least, most, "m") for axis, least, most in box]
        self.ranges = np.column_stack([low, high])
        self.descriptors = {"distance": (0.0, float((high - low).max()))}

    def angles(self, shares: np.ndarray) -> dict[str, np.ndarray]:
        return dict(zip(self._joints, (self._middle + shares * self._half).T, strict=True))

    def tips(self, shares: np.ndarray) -> np.ndarray:
        """In the base's own frame. A row has each joint's share, from -1 to 1, of its roaming."""
        poses = (
            dict(zip(self._joints, row, strict=True)) for row in self._middle + shares * self._half
        )
        tips = [
            self._bones.place({**self._first, **pose}).at(self.link, self.point) for pose in poses
        ]
        return self._bones.standing.inv().apply(tips)

    def draw(self, rng: np.random.Generator, times: np.ndarray) -> np.ndarray:
        legs = _stretch(times)[-1] + 1
        stops = rng.uniform(-1, 1, (legs + 1, len(self._joints)))
        knots = np.arange(legs * _KNOTS + 1) / _KNOTS
        tips = self.tips(np.transpose([np.interp(knots, range(legs + 1), own) for own in stops.T]))
        return np.transpose([np.interp(times / HOLD, knots, own) for own in tips.T])
