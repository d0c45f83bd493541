"""Random search: every genome is drawn afresh. It is the baseline that a search should beat."""

from collections.abc import Iterable, Sequence

import numpy as np

from bitbeast.genomes.encoding import Genome
from bitbeast.searches.base import Evaluated
from bitbeast.searches.population import PopulationSearch


class RandomSearch(PopulationSearch):
    name = "random"

    def bar(self) -> None:
        return None

    def ask(self, rng: np.random.Generator, most: int) -> list[Genome]:
        if not self.ranked:
            return self.founders(rng, most)
        return [self.encoding.draw(rng) for _ in range(most)]

    def tell(self, evaluated: Sequence[Evaluated]) -> None:
        self.keep(evaluated, 1)

    def promising(self, fitness: Sequence[Sequence[float]]) -> Iterable[int]:
        return sorted(range(1, len(fitness) + 1), key=lambda number: -max(fitness[number - 1]))
