"""Species adaptation: selection, homologous crossover and mutation, as networks grow."""

from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any

import numpy as np
from pydantic import Field

from bitbeast.genomes.encoding import BrainEncoding, Genome
from bitbeast.searches import tournament
from bitbeast.searches.base import Evaluated, by_turns
from bitbeast_tools.errors import InputError

_TAIL = 1.8
"""A child mutates k times with a chance that falls as k to this power."""
_GAIN, _STRETCH = 0.03, 5
"""Progress is such a gain in the best fitness, averaged over so many generations."""


class Settings(tournament.Settings):
    elite: float = Field(0.1, gt=0, lt=1)
    tournament_size: int = Field(3, ge=1, le=1000)
    crossover: float = Field(1.0, ge=0, le=1)
    """The chance that a child has two parents."""
    leaps: int = Field(12, ge=1, le=1000)
    """The most mutations of one child. A population that has converged needs a few bold ones."""
    patience: int = Field(0, ge=0)
    """The generations with no gain of 3% after which the search starts again; 0 for never."""

    @classmethod
    def from_version_1(cls, stored: dict[str, Any]) -> dict[str, Any]:
        return {"patience": 0, "leaps": 1, "elite": 0.2, "tournament_size": 2} | stored


class Saga(tournament.Tournament):
    name = "saga"
    settings: Settings
    Settings = Settings
    implies = {"topology": "grown"}
    takes_kin = True
    encoding: BrainEncoding

    def prepare(self) -> None:
        super().prepare()
        if self.experiment.topology != "grown":
            raise InputError(
                f"saga needs topology = grown; for a {self.experiment.topology} network, "
                "give --search ga"
            )
        self._bests: list[float] = []
        """Of each generation since the last start."""

    def _stalled(self) -> bool:
        patience, bests = self.settings.patience, self._bests
        if not patience or len(bests) < patience + _STRETCH:
            return False
        before = fmean(bests[-patience - _STRETCH : -patience])
        return fmean(bests[-_STRETCH:]) <= before + _GAIN * abs(before)

    def _note(self, fitness: Iterable[float]) -> None:
        if self._stalled():
            self._bests.clear()
        self._bests.append(max(fitness))

    def tell(self, evaluated: Sequence[Evaluated]) -> None:
        super().tell(evaluated)
        self._note(each.fitness for each in evaluated)

    def restore(self, state: Any, history: Sequence[Sequence[float]]) -> None:
        super().restore(state, history)
        for fitness in history if self.settings.patience else ():
            self._note(fitness)

    def promising(self, fitness: Sequence[Sequence[float]]) -> Iterable[int]:
        if not self.settings.patience:
            return super().promising(fitness)
        return by_turns((list(map(max, fitness)), _STRETCH))

    def ask(self, rng: np.random.Generator, most: int) -> list[Genome]:
        if not (genomes := self.members()) or self._stalled():
            return self.founders(rng, most)
        children, count = [], most - self.survivors
        for mother, father in zip(self.parents(rng, count), self.parents(rng, count), strict=True):
            child = genomes[mother]
            if rng.random() < self.settings.crossover:
                child = self.encoding.cross(child, genomes[father], rng)
            most_leaps = self.settings.leaps
            for _ in range(min(rng.zipf(_TAIL), most_leaps) if most_leaps > 1 else 1):
                child = self.encoding.vary(child, rng)
            children.append(child)
        return genomes[: self.survivors] + children
