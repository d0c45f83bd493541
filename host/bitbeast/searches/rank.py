"""The genetic algorithm with rank selection: a parent's chance falls linearly with its rank."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from pydantic import Field

from bitbeast.searches import ga


class Settings(ga.Settings):
    elite: float = Field(0.05, gt=0, lt=1)


class Rank(ga.GeneticAlgorithm):
    name = "rank"
    settings: Settings
    Settings: ClassVar[type[ga.Settings]] = Settings

    @property
    def breeders(self) -> int:
        return self.experiment.population

    def parents(self, rng: np.random.Generator, count: int) -> Sequence[int]:
        shares = np.arange(self.breeders, 0, -1)
        return rng.choice(self.breeders, count, p=shares / shares.sum()).tolist()
