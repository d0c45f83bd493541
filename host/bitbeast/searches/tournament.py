"""The genetic algorithm with tournament selection: a parent is the best of a few, drawn blind."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from pydantic import Field

from bitbeast.searches import rank


class Settings(rank.Settings):
    tournament_size: int = Field(4, ge=1, le=1000)
    """A parent is the best of this many genomes, drawn at random."""


class Tournament(rank.Rank):
    name = "tournament"
    settings: Settings
    Settings: ClassVar[type[rank.Settings]] = Settings

    def parents(self, rng: np.random.Generator, count: int) -> Sequence[int]:
        entrants = rng.integers(self.breeders, size=(count, self.settings.tournament_size))
        return entrants.min(axis=1).tolist()
