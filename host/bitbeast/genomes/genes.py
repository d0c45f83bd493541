"""A row of genes, each a code of its own `Field`, and how it mutates."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bitbeast.experiment import Experiment
from bitbeast_model.levels import Field

_Law = tuple[Any, Any, int, float]
"""A gene's limits, its stride unless it is continuous, and its sigma unless it is redrawn."""


@dataclass(frozen=True)
class Run:
    """`count` genes of one field, side by side.

    Genes that are not `ordered`, such as a choice or a table entry, always mutate uniformly. Genes
    with a `fixed` code keep it.
    """

    field: Field
    count: int
    ordered: bool = True
    fixed: float | None = None
    daring: float = 1.0
    """How widely a search that keeps a distribution should first vary them."""

    @property
    def free(self) -> bool:
        return self.fixed is None and self.field.limits[0] < self.field.limits[1]


class Genes:
    def __init__(self, runs: Sequence[Run], experiment: Experiment) -> None:
        runs = [run for run in runs if run.count]
        self.runs, self.rate = runs, experiment.mutation_rate
        self._run_of = [run for run in runs for _ in range(run.count)]
        self.free = np.flatnonzero([run.free for run in self._run_of])
        """The places of the genes that can change."""
        self._places, self._laws = self.free.tolist(), list[_Law]()
        for run in runs:
            field, gaussian = run.field, run.ordered and experiment.mutation == "gaussian"
            stride, sigma = field.stride * (not field.continuous), experiment.mutation_sigma
            self._laws += [(*field.limits, stride, sigma * gaussian)] * run.count

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        parts = [
            run.field.draw(rng, run.count) if run.fixed is None else np.full(run.count, run.fixed)
            for run in self.runs
        ]
        return np.concatenate(parts) if parts else np.zeros(0, int)

    def check(self, stored: Sequence[float]) -> np.ndarray:
        """Refuse a row that these genes could not be."""
        if len(stored) != len(self._run_of):
            raise ValueError(f"it has {len(stored)} genes, not {len(self._run_of)}")
        for run, code in zip(self._run_of, stored, strict=True):
            low, high = run.field.limits
            if not low <= code <= high or not (run.field.continuous or code == int(code)):
                raise ValueError(f"a gene is {code!r}, which is no code from {low} to {high}")
        return np.array(stored)

    def pick(self, rng: np.random.Generator) -> list[int]:
        """The places that mutate this time, which may be none."""
        places = self._places
        return [places[n] for n in (rng.random(len(places)) < self.rate).nonzero()[0].tolist()]

    def change(self, codes: np.ndarray, places: list[int], rng: np.random.Generator) -> np.ndarray:
        """A copy of `codes` that differs at each of `places`."""
        changed, laws = codes.copy(), self._laws
        for place in places:
            (low, high, stride, sigma), code = laws[place], codes.item(place)
            if sigma:
                step = rng.standard_normal() * sigma * (high - low)
                if stride:
                    step = (round(step / stride) or (1 if step > 0 else -1)) * stride
                code += -step if code == (high if step > 0 else low) else step
                changed[place] = low if code < low else high if code > high else code
            elif stride:
                other = low + int(rng.random() * ((high - low) // stride)) * stride
                changed[place] = other + stride * (other >= code)
            else:
                changed[place] = rng.uniform(low, high)
        return changed
