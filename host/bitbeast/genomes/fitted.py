"""A network together with genes for its fittings, such as sensor gains or eyes."""

from typing import Any, NamedTuple

import numpy as np

from bitbeast.genomes.encoding import BrainEncoding, Genome
from bitbeast.genomes.genes import Genes, Run
from bitbeast.genomes.spaces import Cube, Joined, Space
from bitbeast_model.network import Network


def usable(reach: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """A sensor that has never moved gets a reach of 1."""
    return np.where(reach > 1e-30 + 1e-12 * np.abs(centre), reach, 1.0)


class Fitted(NamedTuple):
    brain: Genome
    fittings: np.ndarray
    windows: np.ndarray | None = None
    """A centre and a reach for each sensor, which were learnt from its readings."""


class FittedEncoding(BrainEncoding):
    def __init__(self, brains: BrainEncoding, genes: Genes, windowed: int = 0) -> None:
        """`windowed` is the number of sensors, if their scaling is learnt."""
        self._brains, self._genes, self._windowed = brains, genes, windowed

    def draw(self, rng: np.random.Generator) -> Fitted:
        return Fitted(self._brains.draw(rng), self._genes.draw(rng))

    def vary(self, genome: Fitted, rng: np.random.Generator) -> Fitted:
        brain, places = self._brains.vary(genome.brain, rng), self._genes.pick(rng)
        if brain is genome.brain and not places:
            return genome
        return Fitted(brain, self._genes.change(genome.fittings, places, rng), genome.windows)

    def mutate(self, genome: Fitted, rng: np.random.Generator) -> Fitted:
        if (child := self.vary(genome, rng)) is not genome:
            return child
        return genome._replace(brain=self._brains.mutate(genome.brain, rng))

    def cross(self, mother: Fitted, father: Fitted, rng: np.random.Generator) -> Fitted:
        cut = rng.integers(len(mother.fittings) + 1)
        fittings = np.concatenate([mother.fittings[:cut], father.fittings[cut:]])
        return Fitted(self._brains.cross(mother.brain, father.brain, rng), fittings, mother.windows)

    def grow(self, genome: Fitted) -> Network:
        return self._brains.grow(genome.brain)

    def names(self, genome: Fitted) -> tuple[str, ...]:
        return self._brains.names(genome.brain)

    def largest(self) -> Network:
        return self._brains.largest()

    def layout(self) -> list[Run] | None:
        return (runs := self._brains.layout()) and runs + self._genes.runs

    def space(self) -> Space | None:
        own = self._brains.space()
        return Joined(own, Cube(self._genes.runs)) if own and self._genes.runs else own

    def windowed(self, genome: Fitted, windows: np.ndarray | None) -> Fitted:
        return genome._replace(windows=windows) if self._windowed else genome

    def windows(self, genome: Fitted) -> np.ndarray | None:
        return genome.windows

    def to_row(self, genome: Fitted) -> np.ndarray:
        return np.concatenate([self._brains.to_row(genome.brain), genome.fittings])

    def from_row(self, row: np.ndarray) -> Fitted:
        cut = len(row) - len(self._genes.free)
        return Fitted(self._brains.from_row(row[:cut]), row[cut:].astype(int))

    def to_json(self, genome: Fitted) -> Any:
        learnt = {} if genome.windows is None else {"windows": genome.windows.tolist()}
        return self._brains.to_json(genome.brain) | {"fittings": genome.fittings.tolist()} | learnt

    def _with(self, brain: Genome, data: Any) -> Fitted:
        windows = np.array(data["windows"], float) if "windows" in data else None
        if windows is not None and (
            windows.shape != (2, self._windowed) or not (windows[1] > 0).all()
        ):
            raise ValueError("its sensors' scaling was learnt, and holds only for those sensors")
        return Fitted(brain, self._genes.check(data["fittings"]), windows)

    def from_json(self, data: Any) -> Fitted:
        return self._with(self._brains.from_json(data), data)

    def adopt(self, data: Any) -> Fitted:
        return self._with(self._brains.adopt(data), data)
