"""A network together with genes for its fittings, such as sensor gains or eyes."""

from typing import Any, NamedTuple

import numpy as np

from bitbeast.genomes.encoding import BrainEncoding, Genome
from bitbeast.genomes.genes import Genes, Run
from bitbeast_model.network import Network


class Fitted(NamedTuple):
    brain: Genome
    fittings: np.ndarray


class FittedEncoding(BrainEncoding):
    def __init__(self, brains: BrainEncoding, genes: Genes) -> None:
        self._brains, self._genes = brains, genes

    def draw(self, rng: np.random.Generator) -> Fitted:
        return Fitted(self._brains.draw(rng), self._genes.draw(rng))

    def vary(self, genome: Fitted, rng: np.random.Generator) -> Fitted:
        brain, places = self._brains.vary(genome.brain, rng), self._genes.pick(rng)
        if brain is genome.brain and not places:
            return genome
        return Fitted(brain, self._genes.change(genome.fittings, places, rng))

    def mutate(self, genome: Fitted, rng: np.random.Generator) -> Fitted:
        if (child := self.vary(genome, rng)) is not genome:
            return child
        return Fitted(self._brains.mutate(genome.brain, rng), genome.fittings)

    def cross(self, mother: Fitted, father: Fitted, rng: np.random.Generator) -> Fitted:
        cut = rng.integers(len(mother.fittings) + 1)
        fittings = np.concatenate([mother.fittings[:cut], father.fittings[cut:]])
        return Fitted(self._brains.cross(mother.brain, father.brain, rng), fittings)

    def grow(self, genome: Fitted) -> Network:
        return self._brains.grow(genome.brain)

    def names(self, genome: Fitted) -> tuple[str, ...]:
        return self._brains.names(genome.brain)

    def largest(self) -> Network:
        return self._brains.largest()

    def layout(self) -> list[Run] | None:
        return (runs := self._brains.layout()) and runs + self._genes.runs

    def to_row(self, genome: Fitted) -> np.ndarray:
        return np.concatenate([self._brains.to_row(genome.brain), genome.fittings])

    def from_row(self, row: np.ndarray) -> Fitted:
        cut = len(row) - len(self._genes.free)
        return Fitted(self._brains.from_row(row[:cut]), row[cut:].astype(int))

    def to_json(self, genome: Fitted) -> Any:
        return self._brains.to_json(genome.brain) | {"fittings": genome.fittings.tolist()}

    def from_json(self, data: Any) -> Fitted:
        return Fitted(self._brains.from_json(data), self._genes.check(data["fittings"]))

    def adopt(self, data: Any) -> Fitted:
        return Fitted(self._brains.adopt(data), self._genes.check(data["fittings"]))
