"""Fits a network of `linear` neurons by gradients, with its rounding in the loop.

The loss is that of the rounded readings and signals, and its gradient passes straight through each
rounding. Weights are rounded a few at a time and then held, so that the others make up for them.
"""

from copy import copy
from functools import cache
from itertools import groupby
from typing import Any, Self

import numpy as np

from bitbeast.distilling.lessons import Lessons
from bitbeast.genomes.encoding import Genome
from bitbeast.genomes.fitted import usable
from bitbeast.genomes.spaces import owners_of, unrounded_codes
from bitbeast.tasks.control import ControlTask
from bitbeast_model.neurons.linear import GAINS
from bitbeast_tools.errors import InputError
from bitbeast_tools.extras import extra

_BATCH, _DEVIATIONS = 256, 2.7
"""States a step; and the reach of a sensor's levels at first, which is then fitted too."""
_SLOWER = 0.03
"""Than weights, that sensors change. Otherwise they saturate, as a quick way to a larger gain."""
_KNEE = 0.1
"""A larger error counts by its size, not its square, so that hopeless states do not take over."""
_OUTLYING = 3.0
"""A neuron's weights are kept within about so many times their root mean square."""


@cache
def _level() -> Any:
    """Clamps signals, and rounds them to `half` levels on either side of 0, if that is not None."""
    extend = extra("autograd.extend", "distil")

    @extend.primitive
    def level(x: np.ndarray, half: float | None, leaks: bool) -> np.ndarray:
        x = x.clip(-1, 1)
        return np.rint((x + 1) * half) / half - 1 if half else x

    extend.defvjp(level, lambda _, x, half, leaks: lambda g: g if leaks else g * (abs(x) < 1))
    return level


class Student:
    """Its numbers are a point of its task's space, and a shift and a stretch for each sensor."""

    def __init__(self, task: ControlTask, lessons: Lessons) -> None:
        self._task, self._lessons = task, lessons
        self._rng = rng = np.random.default_rng(task.experiment.seed)
        if not (space := task.encoding.space()) or not space.scaled:
            raise InputError("a student needs `linear` neurons whose weights and biases evolve")
        wiring = task.encoding.largest().wiring
        self._layers = [(len(list(run)), feed) for feed, run in groupby(wiring.feeds)]
        self._neurons, self.weights = wiring.neurons, len(wiring.sources)
        self._owners = owners = owners_of(wiring)
        self._others, inner = space.origin[len(owners) :], owners < wiring.outputs[0]
        spreads = np.append(wiring.fan_in[wiring.targets] ** -0.5, np.full(wiring.neurons, 0.4))
        point = rng.normal(0, spreads) * np.where(inner, 1, 0.1)
        self._numbers = np.append(point, np.zeros(2 * wiring.inputs)).astype(np.float32)
        self._free = np.ones(len(self._numbers), bool)
        self._moments = np.zeros((2, len(self._numbers)))
        self._steps, self._gains = 0, None
        self._centre = lessons.readings.mean(axis=0)
        self._reach = usable(_DEVIATIONS * lessons.readings.std(axis=0), self._centre)

    def twin(self) -> Self:
        """It goes on from here by itself."""
        other = copy(self)
        other._numbers, other._free = self._numbers.copy(), self._free.copy()
        other._moments = self._moments.copy()
        return other

    @property
    def _point(self) -> np.ndarray:
        return self._numbers[: len(self._owners)]

    def _windows(self) -> np.ndarray:
        shift, stretch = _SLOWER * self._numbers[len(self._owners) :].reshape(2, -1).astype(float)
        return np.array([self._centre + self._reach * shift, self._reach * np.exp(stretch)])

    def genome(self, task: ControlTask) -> Genome:
        """Of its own task, or of one with wider weights."""
        encoding, point = task.encoding, np.append(self._point, self._others)
        codes = encoding.space().codes(point)  # type: ignore[union-attr]
        return encoding.windowed(encoding.from_row(codes), self._windows())

    def _loss(self, parts: list[Any], sensed: np.ndarray, wanted: np.ndarray) -> Any:
        """`parts` are each layer's weights and biases, and changes to the sensors, which are 0."""
        traced, level, model = extra("autograd.numpy", "distil"), _level(), self._task.model
        half, (*layers, shift, stretch) = model.bits and model.signal.top / 2, parts
        blocks, first = {self._neurons: level((sensed - shift) * (1 - stretch), half, False)}, 0
        for n, (size, feed) in enumerate(self._layers):
            read = [blocks[at] for at in sorted(blocks) if at in feed]
            signals = read[0] if len(read) == 1 else traced.concatenate(read, axis=1)
            total = traced.dot(signals, layers[n]) + layers[len(self._layers) + n]
            last = n == len(self._layers) - 1
            blocks[first], first = level(total, None if last else half, last), first + size
        errors = blocks[first - size] - wanted
        return traced.sum(traced.sqrt(errors * errors + _KNEE**2))

    def _parts(self, numbers: np.ndarray) -> list[np.ndarray]:
        """Views of it."""
        sizes = [size for size, _ in self._layers]
        counts = [size * len(feed) for size, feed in self._layers] + sizes + [len(self._centre)]
        parts = np.split(numbers, np.cumsum(counts))
        matrices = [part.reshape(size, -1).T for part, size in zip(parts, sizes, strict=False)]
        return matrices + parts[len(sizes) :]

    def learn(self, steps: int, rate: float, held: tuple[float, float] | None = None) -> None:
        """Steps of Adam, which end gently. The share of weights that are `held` rises meanwhile."""
        lessons, gradient = self._lessons, extra("autograd", "distil").grad(self._loss)
        slope, (mean, square) = np.zeros(len(self._numbers)), self._moments
        parts, slopes = self._parts(self._numbers)[:-2], self._parts(slope)
        parts += [np.zeros(len(self._centre), np.float32)] * 2
        wanted = lessons.wanted.astype(np.float32)
        for step in range(steps):
            if held and step % 20 == 0:
                self._hold(np.interp(step, (0, steps), held))
            centre, reach = self._task.shaped(self._windows())
            rows = self._rng.integers(len(wanted), size=_BATCH)
            sensed = ((lessons.readings[rows] - centre) / reach).astype(np.float32)
            for own, found in zip(slopes, gradient(parts, sensed, wanted[rows]), strict=True):
                own[:] = found
            self._steps += 1
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope * slope - square)
            size = rate * min(1, 2.02 - 2 * step / steps) * self._free
            descent = mean / (np.sqrt(square / (1 - 0.99**self._steps)) + 1e-8)
            self._numbers -= size * descent
        if held:
            self._hold(held[1])

    def _hold(self, share: float) -> None:
        """Of each neuron's weights, those nearest to a level go first, and its bias goes last."""
        field, owners, point = self._task.model.weight_field, self._owners, self._point
        if field.continuous:
            return
        counts, most = np.bincount(owners), field.value(field.limits[1])
        starts = np.cumsum(counts) - counts
        if self._gains is None:
            largest = np.maximum.reduceat(abs(point[np.argsort(owners)]), starts)
            usual = np.sqrt(np.bincount(owners, point**2) / counts)
            needed = np.minimum(_OUTLYING * usual, 1.2 * largest).clip(GAINS[0], GAINS[-1])
            self._gains = np.exp2(np.rint(np.log2(needed)))[owners]
        point[:] = point.clip(-most * self._gains, most * self._gains)
        codes, free = unrounded_codes(field, point / self._gains), self._free[: len(point)]
        is_bias = np.arange(len(point)) >= self.weights
        gaps = abs(codes - np.rint(codes)) + free + 0.3 * free * is_bias
        order = np.lexsort((gaps, owners))
        ranks = np.arange(len(point)) - starts[owners[order]]
        free[order[ranks < share * counts[owners[order]]]] = False
        point[~free] = (field.value(np.rint(codes)) * self._gains)[~free]
