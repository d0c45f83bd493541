"""What the searches that keep a ranked population share."""

from collections.abc import Sequence
from typing import Any

from .genomes.encoding import Genome
from .search import Evaluated, Search


class PopulationSearch(Search):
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
        return self.ranked[0]

    def state(self) -> Any:
        return [[self.encoding.to_json(member.genome), member.fitness] for member in self.ranked]

    def restore(self, state: Any) -> None:
        self.ranked = [
            Evaluated(self.encoding.from_json(data), float(told)) for data, told in state
        ]
