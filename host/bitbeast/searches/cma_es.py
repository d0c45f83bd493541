"""CMA-ES, from the cmaes library, over genes rounded to levels. It restarts when it stalls."""

from collections.abc import Iterable, Sequence
from statistics import median
from typing import Any

import numpy as np
from cmaes import CMA
from pydantic import Field
from threadpoolctl import ThreadpoolController

from bitbeast_model.documents import Document
from bitbeast_tools.errors import InputError

from ..genomes.encoding import Genome
from ..genomes.genes import Cube
from ..search import Evaluated, Search

MAX_GENES = 1000
_STATE = ("_mean", "_sigma", "_C", "_p_sigma", "_pc", "_g")
"""All that the library's optimiser learns. It offers no way to store itself but pickle."""
_ONE_THREAD = ThreadpoolController().wrap(limits=1)
"""How a matrix product rounds depends on the number of threads."""


class Settings(Document):
    sigma: float = Field(0.2, gt=0, le=10)
    patience: int = Field(10, ge=1)


class CmaEs(Search):
    """A generation is one of its iterations, so the genomes it ranks play the same episodes."""

    name = "cma-es"
    Settings = Settings

    def prepare(self) -> None:
        if (layout := self.encoding.layout()) is None:
            raise InputError(
                "cma-es needs a fixed row of genes, which creatures and random or grown networks "
                "lack; give another --topology, or --search ga"
            )
        self._cube = Cube(layout)
        if self._cube.dimensions > MAX_GENES or self.experiment.population < 4:
            raise InputError(
                f"cma-es takes a population of 4 or more, and up to {MAX_GENES:,} genes; this has "
                f"{self.experiment.population} and {self._cube.dimensions:,}. Give "
                "fewer neurons, layers = 0, or --search ga"
            )
        self._learnt: dict[str, Any] = {}
        self._merits: list[float] = []
        """Of each generation since the latest start."""
        self._starts = 0

    def _stalled(self) -> bool:
        """Whether the latest stretch did no better than the one before it.

        Stretches lengthen as a start goes on, so that slow and noisy progress is not cut short.
        """
        stretch = max(self.experiment.patience, len(self._merits) // 3)
        if len(self._merits) < 2 * stretch:
            return False
        return median(self._merits[-stretch:]) <= median(self._merits[-2 * stretch : -stretch])

    @_ONE_THREAD
    def ask(self, rng: np.random.Generator, most: int) -> list[Genome]:
        mean = np.full(self._cube.dimensions, 0.5)
        if not self._learnt or self._stalled():
            self._learnt, self._merits, self._starts = {}, [], self._starts + 1
            if self.ancestors:
                mean = self._cube.point(self.encoding.to_row(self.ancestors[0]))
        seed = int(rng.integers(1 << 32))
        self._optimiser = CMA(
            mean,
            self.experiment.sigma,
            seed=seed,
            population_size=most,
            cov=np.diag(self._cube.daring**2),
        )
        for name, value in self._learnt.items():
            setattr(self._optimiser, name, np.array(value, order="C")[()])
        self._points = [self._optimiser.ask() for _ in range(most)]
        if self.ancestors and not self._learnt:
            self._points[0] = mean + 1e-9
        return [self.encoding.from_row(self._cube.codes(point)) for point in self._points]

    @_ONE_THREAD
    def tell(self, evaluated: Sequence[Evaluated]) -> None:
        fitness = [each.fitness for each in evaluated]
        self._optimiser.tell([(x, -f) for x, f in zip(self._points, fitness, strict=True)])
        self._learnt = {name: getattr(self._optimiser, name) for name in _STATE}
        self._merits.append(_merit(fitness))
        self._best = max(evaluated, key=lambda each: each.fitness)

    def promising(self, fitness: Sequence[Sequence[float]]) -> Iterable[int]:
        """By turns: where the population did best over a stretch, and where one genome did."""
        merits = np.array([_merit(each) for each in fitness])
        steady = [merits[max(0, at - 4) : at + 1].mean() for at in range(len(merits))]
        orders = (
            np.argsort(each, kind="stable")[::-1] + 1 for each in (list(map(max, fitness)), steady)
        )
        return np.column_stack(list(orders)).ravel().tolist()

    def best(self) -> Evaluated:
        return self._best

    def state(self) -> Any:
        return {
            "learnt": {name: np.asarray(value).tolist() for name, value in self._learnt.items()},
            "merits": self._merits,
            "starts": self._starts,
            "best": [self.encoding.to_json(self._best.genome), self._best.fitness],
        }

    def restore(self, state: Any) -> None:
        self._learnt = {name: state["learnt"][name] for name in _STATE}
        self._merits, self._starts = list(state["merits"]), int(state["starts"])
        self._best = Evaluated(self.encoding.from_json(state["best"][0]), state["best"][1])


def _merit(fitness: Sequence[float]) -> float:
    """The upper quartile, which luck moves less than the best."""
    return sorted(fitness)[len(fitness) * 3 // 4]


SEARCH = CmaEs
