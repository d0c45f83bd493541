"""Lays out a network's links for one adder that takes them by turns."""

from collections import Counter
from collections.abc import Container, Sequence
from itertools import chain
from math import gcd
from typing import NamedTuple

from bitbeast_model.golden import Golden
from bitbeast_model.links import AnyOf
from bitbeast_model.operations import Value

MANY_LINKS = 256
"""With more, their tables fill block RAM, and are worth some logic to keep short."""
_DENSE = 2.5
"""Every neuron visits every source, unless those are so many times the most that one reads."""


class Link(NamedTuple):
    """It adds `weight` times the signal numbered `source`, or times the inverse of its bits."""

    source: int
    weight: int = 0
    inverted: bool = False


def _padded(links: list[Link], size: int, source: int) -> list[Link]:
    return links + [Link(source)] * (size - len(links))


class Gathering:
    """A kind's total is its accumulator times its `units`, plus each neuron's `constants`.

    Each neuron in `turns` has a row of `links`, and every row has the same `slots`. A weight above
    `stride` takes several slots. With a `stride` of 0, any weight takes one. `sources` has the kind
    and the signal that each `Link.source` stands for, and `spans` the range of each accumulator.
    """

    def __init__(
        self,
        golden: Golden,
        turns: Sequence[int],
        live: Container[int],
        stride: int,
        rolling: bool = False,
    ) -> None:
        """If it is `rolling`, the neurons' signals move round by one place after each turn."""
        self.rolling, places = rolling, {neuron: place for place, neuron in enumerate(turns)}
        self._model = model = golden.network.model
        self.stride = stride
        factors = [Counter[tuple[str, int]]() for _ in turns]
        constants = [Counter[str]() for _ in turns]
        for own, constant, neuron in zip(factors, constants, turns, strict=True):
            for source, kind, weight in golden.links[neuron] if neuron in live else ():
                at_0, at_1 = (
                    (0, 1)
                    if self._is_any(kind)
                    else (model.term(kind, weight, code) for code in (0, 1))
                )
                if rolling and source in places:
                    source = turns[places[source] - places[neuron]]
                own[kind, source] += at_1 - at_0
                constant[kind] += at_0
        self.units = {
            kind: gcd(*(f for own in factors for (its, _), f in own.items() if its == kind)) or 1
            for kind in model.links
        }
        kinds = list(model.links)
        used = {key for own in factors for key, factor in own.items() if factor}
        self.sources = sorted(used, key=lambda key: (kinds.index(key[0]), key[1]))
        self.used = [kind for kind in kinds if any(its == kind for its, _ in used)]
        widths = (model.variables[model.links[kind].signal].width for kind in self.used)
        self.full = (1 << max(widths, default=0)) - 1
        """All ones, as wide as the widest signal."""
        pieces = [
            [self._pieces(n, own[key] // self.units[key[0]]) for n, key in enumerate(self.sources)]
            for own in factors
        ]
        self.dense = True
        """Whether a slot stands for a source, even where a neuron has no link from it."""
        self.firsts: tuple[int, ...] = ()
        """If each neuron visits a run of sources, as those of a layer do, where its run begins."""
        self.links = self._lay_out(pieces)
        self.slots = range(len(self.links[0]))
        self.constants, self.spans = {}, {}
        for kind in kinds:
            mine = [
                [link for link in own if link.weight and self.sources[link.source][0] == kind]
                for own in self.links
            ]
            excess = [
                self.units[kind] * self.full * sum(link.weight for link in own if link.inverted)
                for own in mine
            ]
            self.constants[kind] = tuple(
                own[kind] - each for own, each in zip(constants, excess, strict=True)
            )
            self.spans[kind] = 0, self.full * max(sum(link.weight for link in own) for own in mine)

    def _lay_out(self, pieces: list[list[list[Link]]]) -> list[list[Link]]:
        """Pad each neuron's links to one length. `pieces` has them by neuron and then by source."""
        shares = [max(len(own[n]) for own in pieces) for n in range(len(self.sources))]
        widest = max(sum(map(len, own)) for own in pieces)
        read = [[n for n, each in enumerate(own) if each] or [0] for own in pieces]
        band = max(own[-1] + 1 - own[0] for own in read)
        banded = band <= min(_DENSE * widest, len(shares) / 1.5)
        if banded and len(pieces) * widest > MANY_LINKS and max(shares) == 1:
            self.firsts = tuple(min(own[0], len(shares) - band) for own in read)
            return [
                [(own[n] or [Link(n)])[0] for n in range(first, first + band)]
                for own, first in zip(pieces, self.firsts, strict=True)
            ]
        if sum(shares) <= _DENSE * widest:
            return [
                [link for n, size in enumerate(shares) for link in _padded(own[n], size, n)]
                for own in pieces
            ]
        self.dense = False
        return [_padded(list(chain(*own)), widest, 0) for own in pieces]

    def _is_any(self, kind: str) -> bool:
        return isinstance(self._model.links[kind], AnyOf)

    def signal(self, kind: str, code: Value) -> Value:
        """What a link of that kind multiplies."""
        return self._model.term(kind, 0, code) if self._is_any(kind) else code

    def _pieces(self, source: int, factor: int) -> list[Link]:
        size, most = abs(factor), self.stride or abs(factor) or 1
        return [Link(source, min(most, size - done), factor < 0) for done in range(0, size, most)]
