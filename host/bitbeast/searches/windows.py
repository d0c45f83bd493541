"""Learns where each sensor's readings lie."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from bitbeast.genomes.fitted import usable

_DEVIATIONS = 1.5
"""So many fill a sensor's levels on either side of its mean."""
_INHERITED = 1e6
"""The readings that an ancestor's windows count for."""


class Windows:
    """The mean and the variance of every reading so far."""

    def __init__(self, count: float = 0.0, mean: Any = 0.0, variance: Any = 0.0) -> None:
        self._count, self._mean, self._variance = count, np.array(mean), np.array(variance)

    @classmethod
    def like(cls, windows: np.ndarray | None) -> Self:
        if windows is None:
            return cls()
        return cls(_INHERITED, windows[0], (windows[1] / _DEVIATIONS) ** 2)

    def faint(self) -> Self:
        """The same, until any more is learnt."""
        return type(self)(min(self._count, 1.0), self._mean, self._variance)

    def state(self) -> list[Any]:
        return [self._count, self._mean.tolist(), self._variance.tolist()]

    def learn(self, episodes: Iterable[tuple[int, np.ndarray]]) -> None:
        """From each episode's ticks, and its sensors' means and variances."""
        if not (played := [each for each in episodes if each[0]]):
            return
        counts = np.array([self._count, *(ticks for ticks, _ in played)], float)[:, None]
        means = np.array(np.broadcast_arrays(self._mean, *(seen[0] for _, seen in played)))
        variances = np.array(np.broadcast_arrays(self._variance, *(seen[1] for _, seen in played)))
        self._count = float(counts.sum())
        self._mean = (counts * means).sum(axis=0) / self._count
        spreads = variances + (means - self._mean) ** 2
        self._variance = (counts * spreads).sum(axis=0) / self._count

    def current(self) -> np.ndarray | None:
        """A centre and a reach for each sensor."""
        if not self._count:
            return None
        reach = usable(_DEVIATIONS * np.sqrt(np.maximum(self._variance, 0)), self._mean)
        unit = np.ldexp(1.0, np.frexp(reach)[1] - 9)  # so that they are short in JSON
        return np.round([self._mean / unit, reach / unit]) * unit
