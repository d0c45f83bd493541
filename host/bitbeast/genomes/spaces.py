"""Genomes as points of real numbers, for the searches that keep a distribution."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from bitbeast.genomes.genes import Run
from bitbeast_model.levels import Field
from bitbeast_model.network import Wiring
from bitbeast_model.neurons.linear import GAINS, Linear

_INNER, _OUTER, _AWAKE = 4.5, 0.9, 2.0
"""Steps into and out of hidden neurons, against direct ones; and the size of their first sums."""


class Space(ABC):
    """A point is rounded to a row of codes. A search starts at `origin`."""

    origin: np.ndarray
    genes: int
    """The length of a row."""
    direct, hidden = True, False
    """Whether it can be searched with no hidden neurons, and whether with them."""
    starts_over = False
    """Whether `awakened` forgets the point."""
    shared = 0
    """Genes that only repeat others."""
    scaled = False
    """Whether it begins with the dimensions of `Weights`, which mean the same at every width."""

    @abstractmethod
    def spread(self, hidden: bool) -> np.ndarray:
        """How far to stray along each dimension."""

    @abstractmethod
    def codes(self, point: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def point(self, codes: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def clip(self, point: np.ndarray) -> np.ndarray: ...

    def awakened(self, point: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """With hidden neurons that compute something for others to use."""
        return point

    def is_awake(self, point: np.ndarray) -> bool:
        return False


class Cube(Space):
    """The genes that can change, in the unit cube. Each level has an equal slice."""

    def __init__(self, runs: Sequence[Run]) -> None:
        def each(values: Sequence[object]) -> np.ndarray:
            return np.repeat(np.array(values), [run.count for run in runs])

        self._low, high = (each([float(run.field.limits[end]) for run in runs]) for end in (0, 1))
        self._stride = each([run.field.stride for run in runs])
        self._real = each([run.field.continuous for run in runs])
        self._free = each([run.free for run in runs])
        self._reach = (high - self._low) / self._stride
        self._rest = each([run.fixed or 0 for run in runs]) + self._low * (self._reach == 0)
        self.daring, self.genes = each([run.daring for run in runs])[self._free], len(self._low)
        self.origin = np.full(len(self.daring), 0.5)

    def spread(self, hidden: bool) -> np.ndarray:
        return 0.1 * self.daring

    def codes(self, point: np.ndarray) -> np.ndarray:
        """A point outside the cube counts as the nearest one inside."""
        shares = np.zeros(len(self._low))
        shares[self._free] = self.clip(point)
        levels = np.minimum(np.floor(shares * (self._reach + 1)), self._reach)
        codes = self._low + np.where(self._real, shares * self._reach, levels) * self._stride
        highest = self._low + self._reach * self._stride
        return np.where(self._free, np.minimum(codes, highest), self._rest)

    def point(self, codes: np.ndarray) -> np.ndarray:
        slices = ~self._real
        shares = ((codes - self._low) / self._stride + 0.5 * slices) / (self._reach + slices)
        return shares[self._free]

    def clip(self, point: np.ndarray) -> np.ndarray:
        return np.clip(point, 0, 1)


def owners_of(wiring: Wiring, biases: int = 1) -> np.ndarray:
    """The neuron of each dimension of `Weights`, where a neuron has so many `biases`."""
    return np.concatenate([wiring.targets, np.tile(np.arange(wiring.neurons), biases)])


def unrounded_codes(field: Field, weights: np.ndarray) -> np.ndarray:
    return (weights + field.value(field.limits[1])) / float(field.scale.step)


class Weights(Space):
    """The weights and then the biases of `linear` neurons, at the least scale that holds them.

    `boldness` is how far a step should move an output, on a scale of 1.
    """

    scaled = True

    def __init__(self, model: Linear, wiring: Wiring, biased: bool, boldness: float) -> None:
        self._field, self._neurons = model.weight_field, wiring.neurons
        self._owner = owners_of(wiring, len(model.biases))
        self._most = self._field.value(self._field.limits[1])
        self.origin, self.genes = np.zeros(len(self._owner)), len(self._owner) + wiring.neurons
        linked = np.arange(len(self._owner)) < len(wiring.sources)
        sensed = ~linked
        sensed[linked] = wiring.sources >= wiring.neurons
        self._inner = ~np.isin(self._owner, wiring.outputs)
        self._direct = sensed & ~self._inner
        alike = 2 * self._owner + sensed
        self._unit = (linked | biased) / np.sqrt(np.bincount(alike)[alike])
        self._boldness, shortcut = boldness, bool((self._direct & linked).any())
        self.hidden = not self._direct.all()
        self.direct = shortcut or not self.hidden
        # So few weights are soon searched through, and a best linear controller is then a trap.
        self.starts_over = boldness >= 1 and bool(self._inner.any())

    def spread(self, hidden: bool) -> np.ndarray:
        shares = np.where(self._direct, not (hidden and self.starts_over), hidden * _OUTER)
        return self._boldness * self._unit * np.where(self._inner, hidden * _INNER, shares)

    def codes(self, point: np.ndarray) -> np.ndarray:
        field, largest = self._field, np.zeros(self._neurons)
        np.maximum.at(largest, self._owner, np.abs(point))
        room = self._most + (0 if field.continuous else float(field.scale.step) / 2)
        scales = np.searchsorted(np.multiply(GAINS[:-1], room), largest)
        values = np.clip(point / np.take(GAINS, scales)[self._owner], -self._most, self._most)
        if not field.continuous:
            values = np.rint(unrounded_codes(field, values))
        return np.concatenate([values, scales])

    def point(self, codes: np.ndarray) -> np.ndarray:
        gains = np.take(GAINS, codes[-self._neurons :].astype(int))
        return self._field.value(codes[: -self._neurons]) * gains[self._owner]

    def clip(self, point: np.ndarray) -> np.ndarray:
        return np.clip(point, -GAINS[-1] * self._most, GAINS[-1] * self._most)

    def awakened(self, point: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        drawn = rng.standard_normal(len(point)) * _AWAKE * self._unit
        return np.where(self._inner, drawn, self.origin if self.starts_over else point)

    def is_awake(self, point: np.ndarray) -> bool:
        return bool(point[~self._direct].any())


class Tied(Space):
    """Each dimension of `whole` equals that of its twin, times a sign."""

    def __init__(self, whole: Space, twins: np.ndarray, signs: np.ndarray) -> None:
        places = np.arange(len(twins))
        self._whole = whole
        self._free = np.flatnonzero((twins > places) | ((twins == places) & (signs > 0)))
        self._source = np.searchsorted(self._free, np.minimum(places, twins)) % len(self._free)
        self._signs = np.where(twins < places, signs, (twins > places) | (signs > 0))
        self.origin, self.genes = whole.origin[self._free], whole.genes
        self.shared, self.scaled = len(twins) - len(self._free), whole.scaled

    def spread(self, hidden: bool) -> np.ndarray:
        return self._whole.spread(hidden)[self._free]

    def codes(self, point: np.ndarray) -> np.ndarray:
        return self._whole.codes(point[self._source] * self._signs)

    def point(self, codes: np.ndarray) -> np.ndarray:
        return self._whole.point(codes)[self._free]

    def clip(self, point: np.ndarray) -> np.ndarray:
        return self._whole.clip(point)


class Joined(Space):
    """The genes of a network, and then others."""

    def __init__(self, first: Space, second: Space) -> None:
        self._first, self._second, self._cut = first, second, len(first.origin)
        self.origin = np.concatenate([first.origin, second.origin])
        self.genes, self.shared = first.genes + second.genes, first.shared
        self.scaled = first.scaled
        self.direct, self.hidden, self.starts_over = first.direct, first.hidden, first.starts_over

    def spread(self, hidden: bool) -> np.ndarray:
        return np.concatenate([self._first.spread(hidden), self._second.spread(hidden)])

    def is_awake(self, point: np.ndarray) -> bool:
        return self._first.is_awake(point[: self._cut])

    def codes(self, point: np.ndarray) -> np.ndarray:
        return np.concatenate(
            [self._first.codes(point[: self._cut]), self._second.codes(point[self._cut :])]
        )

    def point(self, codes: np.ndarray) -> np.ndarray:
        cut = self._first.genes
        return np.concatenate([self._first.point(codes[:cut]), self._second.point(codes[cut:])])

    def clip(self, point: np.ndarray) -> np.ndarray:
        return np.concatenate(
            [self._first.clip(point[: self._cut]), self._second.clip(point[self._cut :])]
        )

    def awakened(self, point: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return np.concatenate([self._first.awakened(point[: self._cut], rng), point[self._cut :]])
