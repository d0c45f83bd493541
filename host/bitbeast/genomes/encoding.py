"""What a search and a run may do with a genome."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from bitbeast.genomes.genes import Run
from bitbeast.genomes.spaces import Cube, Space
from bitbeast_model.brood import Brood
from bitbeast_model.network import Network

Genome = Any
"""Immutable, and known only to its encoding and its task."""


class Encoding(ABC):
    @abstractmethod
    def draw(self, rng: np.random.Generator) -> Genome: ...

    @abstractmethod
    def mutate(self, genome: Genome, rng: np.random.Generator) -> Genome:
        """A child that differs from `genome`."""

    @abstractmethod
    def grow(self, genome: Genome) -> Network: ...

    def brood(self, genomes: Sequence[Genome]) -> Brood | None:
        """All grown at once, if that is quicker, and a genome says nothing of sensors or motors."""
        return None

    @abstractmethod
    def largest(self) -> Network:
        """A network that takes at least as much of a core as any that can evolve."""

    @abstractmethod
    def to_json(self, genome: Genome) -> Any: ...

    @abstractmethod
    def from_json(self, data: Any) -> Genome: ...

    def adopt(self, data: Any) -> Genome:
        """A genome that another experiment stored."""
        return self.from_json(data)

    def cross(self, mother: Genome, father: Genome, rng: np.random.Generator) -> Genome:
        raise NotImplementedError

    def layout(self) -> list[Run] | None:
        """The genes of every genome, if a genome is no more than one row of them."""
        return None

    def space(self) -> Space | None:
        """The same row as real numbers."""
        return Cube(layout) if (layout := self.layout()) else None

    def windowed(self, genome: Genome, windows: np.ndarray | None) -> Genome:
        """With this centre and reach for each sensor, if its sensors' scaling is learnt."""
        return genome

    def windows(self, genome: Genome) -> np.ndarray | None:
        return None

    def to_row(self, genome: Genome) -> np.ndarray:
        raise NotImplementedError

    def from_row(self, row: np.ndarray) -> Genome:
        raise NotImplementedError


class BrainEncoding(Encoding):
    """Its genomes are networks for given numbers of inputs and outputs."""

    @abstractmethod
    def vary(self, genome: Genome, rng: np.random.Generator) -> Genome:
        """Mutate by chance. If nothing changes, this is `genome` itself."""

    def names(self, genome: Genome) -> tuple[str, ...]:
        """Of its neurons. They keep their order in a file whose keys have been sorted."""
        count = self.grow(genome).wiring.neurons
        return tuple(f"n{index:0{len(str(count - 1))}}" for index in range(count))
