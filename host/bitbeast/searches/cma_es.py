"""CMA-ES, from the cmaes library, over genes rounded to levels. It restarts when it stalls."""

from collections.abc import Iterable, Sequence
from functools import cache
from statistics import median
from typing import Any

import numpy as np
from pydantic import Field
from threadpoolctl import ThreadpoolController

from bitbeast.genomes.encoding import Genome
from bitbeast.genomes.spaces import Cube
from bitbeast.searches.base import Evaluated, Search, by_turns, generation_rng
from bitbeast_model.documents import Document
from bitbeast_tools.errors import InputError
from bitbeast_tools.process import announce

MAX_GENES = 1000


@cache
def _threads() -> Any:
    """How a matrix product rounds depends on their number."""
    return ThreadpoolController()


class Settings(Document):
    sigma: float = Field(0.2, gt=0, le=10)
    """The first spread of the samples, as a share of each gene's range."""
    patience: int = Field(10, ge=1)
    """The generations without progress after which the search starts again."""


class CmaEs(Search):
    """A generation is one of its iterations, so the genomes it ranks play the same episodes."""

    name = "cma-es"
    settings: Settings
    Settings = Settings

    def prepare(self) -> None:
        self._cube = Cube(self.needs_row(self.encoding.layout()))
        if len(self._cube.origin) > MAX_GENES or self.experiment.population < 4:
            raise InputError(
                f"cma-es takes a population of 4 or more, and up to {MAX_GENES:,} genes; this has "
                f"{self.experiment.population} and {len(self._cube.origin):,}. Give "
                "fewer neurons, layers = 0, or --search es"
            )
        self._optimiser: Any = None
        self._unplayed: Sequence[Sequence[float]] = ()
        self._merits: list[float] = []
        """Of each generation since the latest start."""
        self._starts = 0

    def _stalled(self) -> bool:
        """Whether the latest stretch did no better than the one before it.

        Stretches lengthen as a start goes on, so that slow and noisy progress is not cut short.
        """
        stretch = max(self.settings.patience, len(self._merits) // 3)
        if len(self._merits) < 2 * stretch:
            return False
        return median(self._merits[-stretch:]) <= median(self._merits[-2 * stretch : -stretch])

    def _sample(self, rng: np.random.Generator, origin: Sequence[Genome]) -> list[Genome]:
        """If it has no optimiser, it starts one at the first of `origin`, or else in the middle."""
        from cmaes import CMA

        seed, count, first = int(rng.integers(1 << 32)), self.experiment.population, []
        with _threads().limit(limits=1):
            if self._optimiser:
                self._optimiser.reseed_rng(seed)
            else:
                first = [self._cube.point(self.encoding.to_row(each)) for each in origin[:1]]
                mean = (first[0] if first else self._cube.origin).copy()
                shape = {"population_size": count, "cov": np.diag(self._cube.daring**2)}
                self._optimiser = CMA(mean, self.settings.sigma, seed=seed, **shape)
            self._points = [self._optimiser.ask() for _ in range(count)]
        self._points[: len(first)] = [each + 1e-9 for each in first]
        windows = self.encoding.windows(self.ancestors[0]) if self.ancestors else None
        rows = map(self._cube.codes, self._points)
        return [self.encoding.windowed(self.encoding.from_row(row), windows) for row in rows]

    def _learn(self, fitness: Sequence[float]) -> None:
        with _threads().limit(limits=1):
            self._optimiser.tell([(x, -f) for x, f in zip(self._points, fitness, strict=True)])

    def _replay(self) -> bool:
        """The library stores itself only by pickle, so it is told its latest start over again.

        Returns whether that came out the same, which it may not on another processor.
        """
        history, self._unplayed = self._unplayed, ()
        for number in range(len(history) - len(self._merits) + 1, len(history) + 1):
            asked = self._sample(generation_rng(self.experiment, number), self.ancestors)
            self._learn(history[number - 1])
        row = self.encoding.to_row
        return np.array_equal(row(asked[int(np.argmax(history[-1]))]), row(self._best.genome))

    def ask(self, rng: np.random.Generator, most: int) -> list[Genome]:
        origin, stalled = self.ancestors, self._stalled()
        if self._unplayed and not stalled and not self._replay():
            announce(
                "warning: cma-es does not repeat here, so it starts again from its latest best"
            )
            origin, stalled = [self._best.genome], True
        if stalled or not self._optimiser:
            self._optimiser, self._merits, self._unplayed = None, [], ()
            self._starts += 1
        return self._sample(rng, origin)

    def tell(self, evaluated: Sequence[Evaluated]) -> None:
        self._learn(fitness := [each.fitness for each in evaluated])
        self._merits.append(_merit(fitness))
        self._best = max(evaluated, key=lambda each: each.fitness)

    def promising(self, fitness: Sequence[Sequence[float]]) -> Iterable[int]:
        """By turns: where the population did best over a stretch, and where one genome did."""
        return by_turns((list(map(max, fitness)), 1), (list(map(_merit, fitness)), 5))

    def best(self) -> Evaluated:
        return self._best

    def state(self) -> Any:
        return {
            "merits": self._merits,
            "starts": self._starts,
            "best": [self.encoding.to_json(self._best.genome), self._best.fitness],
        }

    def restore(self, state: Any, history: Sequence[Sequence[float]]) -> None:
        self._unplayed = history
        self._merits, self._starts = list(state["merits"]), int(state["starts"])
        self._best = Evaluated(self.encoding.from_json(state["best"][0]), state["best"][1])


def _merit(fitness: Sequence[float]) -> float:
    """The upper quartile, which luck moves less than the best."""
    return sorted(fitness)[len(fitness) * 3 // 4]
