"""The elitist genetic algorithm: the best survive, and mutated copies of them fill the rest."""

from collections.abc import Sequence
from itertools import cycle, islice
from typing import ClassVar

import numpy as np
from pydantic import Field

from bitbeast.genomes.encoding import Genome
from bitbeast.searches.base import Evaluated
from bitbeast.searches.population import PopulationSearch
from bitbeast_model.documents import Document


class Settings(Document):
    elite: float = Field(0.2, gt=0, lt=1)
    """The share of the population that survives into the next generation."""


class GeneticAlgorithm(PopulationSearch):
    """Survivors are evaluated again on each generation's fresh episodes, so luck does not last."""

    name = "ga"
    settings: Settings
    Settings: ClassVar[type[Document]] = Settings

    @property
    def survivors(self) -> int:
        population = self.experiment.population
        return min(max(1, round(self.settings.elite * population)), population - 1)

    @property
    def breeders(self) -> int:
        """How many of the best can be parents."""
        return self.survivors

    def bar(self) -> float | None:
        return self.ranked[self.survivors - 1].fitness if self.ranked else None

    def parents(self, rng: np.random.Generator, count: int) -> Sequence[int]:
        """The rank of each child's parent."""
        return list(islice(cycle(range(self.breeders)), count))

    def ask(self, rng: np.random.Generator, most: int) -> list[Genome]:
        if not self.ranked:
            return self.founders(rng, most)
        genomes = self.members()
        parents = self.parents(rng, most - self.survivors)
        return genomes[: self.survivors] + [self.encoding.mutate(genomes[n], rng) for n in parents]

    def tell(self, evaluated: Sequence[Evaluated]) -> None:
        self.keep(evaluated, self.breeders)
