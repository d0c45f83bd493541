"""What the searches that keep a ranked population share."""

from collections.abc import Sequence
from typing import Any

from bitbeast.genomes.encoding import Genome
from bitbeast.searches.base import Evaluated, Search
from bitbeast_tools.errors import BitbeastError


class PopulationSearch(Search):
    """A subclass has a `name`, defines `ask`, and in `tell` calls `keep`. Resuming comes with that.

    Example:
        class Climber(PopulationSearch):
            name = "climber"

            def ask(self, rng, most):
                if not self.ranked:
                    return self.founders(rng, most)
                return [self.encoding.mutate(self.best().genome, rng) for _ in range(most)]

            def tell(self, evaluated):
                self.keep(evaluated, 1)
    """

    def prepare(self) -> None:
        self.ranked: list[Evaluated] = []

    def keep(self, members: Sequence[Evaluated], most: int) -> None:
        """Of equals the later goes first, so that a population can drift across a plateau."""
        self.ranked = sorted(members, key=lambda member: member.fitness)[::-1][:most]

    def bar(self) -> float | None:
        return self.ranked[-1].fitness if self.ranked else None

    def members(self) -> list[Genome]:
        return [member.genome for member in self.ranked]

    def best(self) -> Evaluated:
        if not self.ranked:
            raise BitbeastError(f"the search {self.name} holds no genome; its tell must call keep")
        return self.ranked[0]

    def state(self) -> Any:
        return [[self.encoding.to_json(member.genome), member.fitness] for member in self.ranked]

    def restore(self, state: Any, history: Sequence[Sequence[float]]) -> None:
        self.ranked = [
            Evaluated(self.encoding.from_json(data), float(told)) for data, told in state
        ]
