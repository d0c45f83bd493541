"""What a search is. It sees genomes and fitnesses, and nothing of physics or backends."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle, islice
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np

from bitbeast.experiment import Experiment
from bitbeast.genomes.encoding import Encoding, Genome
from bitbeast_model.documents import Document
from bitbeast_tools.errors import InputError

T = TypeVar("T")


def below(sound: Iterable[float]) -> float:
    """What a fault counts for in a mean: 0, or twice the worst of `sound` if that is lower."""
    return 2 * min([0.0, *sound])


class Evaluated(NamedTuple):
    """A higher fitness is better. A genome with a faulty episode has no descriptors."""

    genome: Genome
    fitness: float
    descriptors: Mapping[str, float] = {}
    scores: Sequence[float] = ()
    """Of its episodes, as are the mean `ticks`."""
    ticks: float = 0
    seen: Sequence[tuple[int, np.ndarray]] = ()
    """For each episode its ticks, and its sensors' means and variances, if scaling is learnt."""


def generation_rng(experiment: Experiment, number: int) -> np.random.Generator:
    """What a search is given to `ask` with in that generation."""
    return np.random.default_rng([experiment.seed, number])


def by_turns(*measures: tuple[Sequence[float], int]) -> list[int]:
    """Generations, best first, by each measure in turn. It is averaged over that many of them."""
    orders = []
    for values, stretch in measures:
        steady = [np.mean(values[max(0, end - stretch) : end]) for end in range(1, len(values) + 1)]
        orders.append(np.argsort(steady, kind="stable")[::-1] + 1)
    return np.column_stack(orders).ravel().tolist()


class Search(ABC):
    """`catalog.py` lists the built-in ones, and a plugin offers its own as `SEARCH`.

    A generation is as many rounds of `ask` and `tell` as make `population` evaluations.
    """

    name: ClassVar[str]
    Settings: ClassVar[type[Document]] = Document
    """The keys that it adds to an experiment, whose values are in `settings`."""
    settings: Document
    implies: ClassVar[Mapping[str, Any]] = {}
    """Defaults that it changes."""
    takes_kin: ClassVar[bool] = False
    """Whether it starts from the whole population of an ancestor's run."""

    def __init__(
        self,
        experiment: Experiment,
        encoding: Encoding,
        descriptors: Mapping[str, tuple[float, float]],
        ancestors: Sequence[Genome],
    ) -> None:
        self.experiment, self.settings, self.encoding = experiment, experiment, encoding
        self.descriptors, self.ancestors = descriptors, ancestors
        self.prepare()

    @abstractmethod
    def prepare(self) -> None:
        """Check its settings, and begin with nothing evaluated."""

    def needs_row(self, found: T | None) -> T:
        """What an encoding gives only if a genome is one row of genes."""
        if found is None:
            raise InputError(
                f"{self.name} needs a fixed row of genes, which creatures and random or grown "
                "networks lack; give another --topology, or --search ga"
            )
        return found

    def founders(self, rng: np.random.Generator, count: int) -> list[Genome]:
        """The first generation: the ancestors and their children, or else genomes at random."""
        if not self.ancestors:
            return [self.encoding.draw(rng) for _ in range(count)]
        parents = islice(cycle(self.ancestors), max(0, count - len(self.ancestors)))
        return [*self.ancestors[:count], *(self.encoding.mutate(each, rng) for each in parents)]

    def members(self) -> list[Genome]:
        """What it would breed from, the fittest first."""
        return [self.best().genome]

    def promising(self, fitness: Sequence[Sequence[float]]) -> Iterable[int]:
        """From each generation's fitnesses, those whose bests to pick a champion among."""
        return range(len(fitness), 0, -1)

    def draws(self, count: int) -> Sequence[int]:
        """Which set of episodes each of the genomes that it last asked for is to play."""
        return [0] * count

    def ceiling(self) -> float | None:
        """A fitness that `best` has, and that nothing seems able to pass."""
        return None

    def finished(self) -> bool:
        """Whether progress has ended."""
        return False

    def bar(self) -> float | None:
        """The fitness below which a genome of the coming generation is unlikely to be kept."""
        return None

    def cells(self) -> dict[tuple[int, ...], Evaluated]:
        """Its archive, if it keeps one."""
        return {}

    @abstractmethod
    def ask(self, rng: np.random.Generator, most: int) -> list[Genome]:
        """From 1 to `most` genomes. All chance must come from `rng`."""

    @abstractmethod
    def tell(self, evaluated: Sequence[Evaluated]) -> None:
        """What came of the genomes that it last asked for, in their order."""

    @abstractmethod
    def best(self) -> Evaluated:
        """The fittest that it holds now."""

    @abstractmethod
    def state(self) -> Any:
        """All that it needs to go on after a generation, as JSON."""

    @abstractmethod
    def restore(self, state: Any, history: Sequence[Sequence[float]]) -> None:
        """Take up `state` again. `history` has the fitnesses of every generation so far."""
