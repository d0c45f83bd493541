"""MAP-Elites: keeps the best genome for each kind of behaviour, and breeds from them all."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from bitbeast.genomes.encoding import Genome
from bitbeast.searches import FAULTY
from bitbeast.searches.base import Evaluated, Search, below
from bitbeast_model.documents import Caseless, Document
from bitbeast_tools.errors import InputError, unknown
from bitbeast_tools.extras import extra


class Settings(Document):
    descriptors: Annotated[list[Caseless[str]], Field(min_length=1, max_length=4)] = [
        "contacts",
        "height",
    ]
    """The task's descriptors that are the axes of the archive, one to four of them."""
    cells: int = Field(8, ge=1, le=32)
    """The cells of the archive along each descriptor."""
    retest: float = Field(0.1, ge=0, lt=1)
    """The share of a generation that is spent on evaluating the archive's best again."""


class MapElites(Search):
    """pyribs holds numbers, so its solutions are keys to the genomes."""

    name = "map-elites"
    settings: Settings
    Settings = Settings

    def prepare(self) -> None:
        self._names = self.settings.descriptors
        for name in self._names:
            if name not in self.descriptors:
                problem = unknown("descriptor", name, self.descriptors)
                raise InputError(f"map-elites cannot sort {self.experiment.task}: {problem}")
        self._archive = extra("ribs.archives", "qd").GridArchive(
            solution_dim=1,
            dims=[self.settings.cells] * len(self._names),
            ranges=[self.descriptors[name] for name in self._names],
        )
        self._cells: dict[tuple[int, ...], Evaluated] = {}
        self._latest: Sequence[Evaluated] = ()

    def _fill(self, candidates: Sequence[Evaluated]) -> None:
        """Keep the best of `candidates` in each cell."""
        archive, sound = self._archive, [each for each in candidates if each.descriptors]
        archive.clear()
        for key, each in enumerate(sound):
            archive.add_single(
                [key], each.fitness, [each.descriptors[name] for name in self._names]
            )
        held = archive.data(["index", "solution"])
        cells = archive.int_to_grid_index(held["index"]).tolist()
        keys = held["solution"][:, 0].astype(int)
        self._cells = {
            tuple(cell): sound[key] for cell, key in sorted(zip(cells, keys, strict=True))
        }

    def ask(self, rng: np.random.Generator, most: int) -> list[Genome]:
        if not self._cells:
            return self.founders(rng, most)
        elites = self._elites()
        again = [each.genome for each in elites[: int(self.settings.retest * most)]]
        parents = rng.integers(len(elites), size=most - len(again))
        return again + [self.encoding.mutate(elites[parent].genome, rng) for parent in parents]

    def tell(self, evaluated: Sequence[Evaluated]) -> None:
        """An elite that is evaluated again keeps its cell, and its fitness moves half way."""
        held = {id(each.genome): each for each in self._cells.values()}
        faulty = below(each.fitness for each in (*held.values(), *evaluated) if each.descriptors)
        for each in evaluated:
            if old := held.get(id(each.genome)):
                again = faulty if each.fitness == FAULTY else each.fitness
                each = old._replace(fitness=(old.fitness + again) / 2)
            held[id(each.genome)] = each
        self._fill(list(held.values()))
        self._latest = evaluated

    def cells(self) -> dict[tuple[int, ...], Evaluated]:
        return self._cells

    def _elites(self) -> list[Evaluated]:
        return sorted(self._cells.values(), key=lambda each: -each.fitness)

    def members(self) -> list[Genome]:
        return [each.genome for each in self._elites()]

    def best(self) -> Evaluated:
        return (self._elites() or self._latest)[0]

    def state(self) -> Any:
        return [[self.encoding.to_json(each.genome), *each[1:3]] for each in self._cells.values()]

    def restore(self, state: Any, history: Sequence[Sequence[float]]) -> None:
        self._fill([Evaluated(self.encoding.from_json(data), *rest) for data, *rest in state])
