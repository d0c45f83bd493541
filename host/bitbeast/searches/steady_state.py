"""Steady-state selection: a child of any member replaces one, at random, that it has beaten."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from bitbeast.genomes.encoding import Genome
from bitbeast.searches.base import Evaluated
from bitbeast.searches.population import PopulationSearch
from bitbeast_model.documents import Document


class Settings(Document):
    brood: int = Field(10, ge=1)
    """The children that are evaluated together. With 1 the search has its textbook form."""


class SteadyState(PopulationSearch):
    name = "steady-state"
    settings: Settings
    Settings = Settings

    def prepare(self) -> None:
        super().prepare()
        self._lots: list[float] = []

    def ask(self, rng: np.random.Generator, most: int) -> list[Genome]:
        if not self.ranked:
            return self.founders(rng, most)
        parents = rng.integers(len(self.ranked), size=min(most, self.settings.brood))
        self._lots = rng.random(len(parents)).tolist()
        return [self.encoding.mutate(self.ranked[parent].genome, rng) for parent in parents]

    def tell(self, evaluated: Sequence[Evaluated]) -> None:
        members = list(self.ranked or evaluated)
        for child, lot in zip(evaluated, self._lots, strict=False):
            if beaten := [at for at, each in enumerate(members) if each.fitness < child.fitness]:
                members[beaten[int(lot * len(beaten))]] = child
        self.keep(members, len(members))
