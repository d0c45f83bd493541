"""A row of genes, each a code of its own `Field`, and how it mutates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bitbeast.experiment import Experiment
from bitbeast_model.levels import Field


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
        self.free = np.flatnonzero(np.repeat([r.free for r in runs], [r.count for r in runs]))
        """The places of the genes that can change."""

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        parts = [
            run.field.draw(rng, run.count) if run.fixed is None else np.full(run.count, run.fixed)
            for run in self.runs
        ]
        return np.concatenate(parts)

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
        return self.free[rng.random(len(self.free)) < self.rate].tolist()

    def change(self, codes: np.ndarray, places: list[int], rng: np.random.Generator) -> np.ndarray:
        """A copy of `codes` that differs at each of `places`."""
        changed = codes.copy()
        for place in places:
            changed[place] = self._other(self._run_of[place], codes[place].item(), rng)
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


class Cube:
    """The genes that can change, as a point in the unit cube. Each level has an equal slice."""

    def __init__(self, runs: Sequence[Run]) -> None:
        each = [run for run in runs for _ in range(run.count)]
        self._low, high = np.array([run.field.limits for run in each], float).T
        self._stride = np.array([run.field.stride for run in each])
        self._real = np.array([run.field.continuous for run in each])
        self._reach = (high - self._low) / self._stride
        self._rest = np.array([run.fixed or 0 for run in each]) + self._low * (self._reach == 0)
        self._free = np.array([run.fixed is None for run in each]) & (self._reach > 0)
        self.daring = np.array([run.daring for run in each])[self._free]
        self.dimensions = int(self._free.sum())

    def codes(self, point: np.ndarray) -> np.ndarray:
        """A point outside the cube counts as the nearest one inside."""
        shares = np.zeros(len(self._low))
        shares[self._free] = np.clip(point, 0, 1)
        levels = np.minimum(np.floor(shares * (self._reach + 1)), self._reach)
        codes = self._low + np.where(self._real, shares * self._reach, levels) * self._stride
        highest = self._low + self._reach * self._stride
        return np.where(self._free, np.minimum(codes, highest), self._rest)

    def point(self, codes: np.ndarray) -> np.ndarray:
        slices = ~self._real
        shares = ((codes - self._low) / self._stride + 0.5 * slices) / (self._reach + slices)
        return shares[self._free]
