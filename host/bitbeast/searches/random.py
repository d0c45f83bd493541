"""Random search: every genome is drawn afresh. It is the baseline that a search should beat."""

from collections.abc import Iterable, Sequence

import numpy as np

from bitbeast_model.documents import Document

from ..genomes.encoding import Genome
from ..population import PopulationSearch
from ..search import Evaluated


class Settings(Document):
    pass


class RandomSearch(PopulationSearch):
    name = "random"
    Settings = Settings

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


SEARCH = RandomSearch
