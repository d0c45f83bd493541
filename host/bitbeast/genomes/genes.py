"""A row of genes, each a code of its own `Field`, and how it mutates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bitbeast.experiment import Experiment
from bitbeast_model.levels import Field


_FEW = 48
"""Genes, among which Python finds those that mutate sooner than NumPy does."""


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
        self._sigma = experiment.mutation_sigma if experiment.mutation == "gaussian" else None
        self._run_of = [run for run in runs for _ in range(run.count)]
        self.free = np.flatnonzero([run.free for run in self._run_of])
        """The places of the genes that can change."""
        self._places = self.free.tolist()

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
        places, rate = self._places, self.rate
        if len(places) <= _FEW:
            return [at for at, lot in zip(places, rng.random(len(places)).tolist()) if lot < rate]  # noqa: B905
        return self.free[rng.random(len(places)) < rate].tolist()

    def change(self, codes: np.ndarray, places: list[int], rng: np.random.Generator) -> np.ndarray:
        """A copy of `codes` that differs at each of `places`."""
        changed = codes.copy()
        for place in places:
            changed[place] = self._other(self._run_of[place], codes.item(place), rng)
        return changed

    def _other(self, run: Run, code: float, rng: np.random.Generator) -> float:
        field, sigma = run.field, self._sigma if run.ordered else None
        low, high = field.limits
        if sigma is None and field.continuous:
            return rng.uniform(low, high)
        if sigma is None:
            other = low + int(rng.random() * ((high - low) // field.stride)) * field.stride
            return other + field.stride * (other >= code)
        step = rng.standard_normal() * sigma * (high - low)
        if not field.continuous:
            levels = max(1, round(abs(step) / field.stride))
            step = levels * field.stride * (1 if step > 0 else -1)
        if code == (high if step > 0 else low):
            step = -step
        return min(max(code + step, low), high)
