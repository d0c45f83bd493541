"""SAGA's genotype: a sequence of marked units, each followed by the links that leave it.

A link names its target by a jump: forward or back from its own unit, or from the start or the end
of the genotype. Jumps wrap round, so every link of every genotype has a target.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

INPUT, HIDDEN, OUTPUT = "input", "hidden", "output"
FORWARD, BACK, FROM_START, FROM_END = JUMPS = range(4)
MAX_LINKS = 8
"""That leave one unit."""


class Link(NamedTuple):
    """`traits` holds the bits of its kind and its weight."""

    jump: int
    size: int
    traits: int

    def target(self, own: int, units: int) -> int:
        size = self.size
        return (own + size, own - size, size, -1 - size)[self.jump] % units

    def aimed(self, own: int, target: int, units: int) -> "Link":
        size = (target - own, own - target, target, -1 - target)[self.jump]
        return Link(self.jump, size % units, self.traits)


class Unit(NamedTuple):
    """`traits` holds the bits of its parameters."""

    marker: str
    traits: int
    links: tuple[Link, ...] = ()


Genotype = tuple[Unit, ...]
"""The input units, then the hidden ones, then the output units."""


def rearranged(genotype: Genotype, order: Sequence[int | Unit]) -> Genotype:
    """The units numbered in `order`, among new ones. A link keeps its target, or goes with it."""
    places = {old: new for new, old in enumerate(order) if isinstance(old, int)}

    def moved(old: int) -> Unit:
        marker, traits, links = genotype[old]
        kept = [
            link.aimed(places[old], places[target], len(order))
            for link in links
            if (target := link.target(old, len(genotype))) in places
        ]
        return Unit(marker, traits, tuple(kept))

    return tuple(moved(each) if isinstance(each, int) else each for each in order)


_Token = tuple[str, int] | Link
"""A unit's marker and traits, or a link."""


def _tokens(genotype: Genotype) -> list[_Token]:
    tokens: list[_Token] = []
    for unit in genotype:
        tokens += unit[:2], *unit.links
    return tokens


def _genotype(tokens: Sequence[Any]) -> Genotype:
    starts = [at for at, token in enumerate(tokens) if type(token) is not Link]
    spans = pairwise([*starts, len(tokens)])
    return tuple([Unit(*tokens[at], tuple(tokens[at + 1 : end])) for at, end in spans])  # type: ignore[call-arg]


def _likeness(piece: Sequence[_Token], other: Sequence[_Token]) -> list[int]:
    """The longest common subsequence of `piece` and each prefix of `other`, by bit vectors."""
    places: dict[_Token, int] = {}
    for place, token in enumerate(other):
        places[token] = places.get(token, 0) | 1 << place
    row = -1
    for token in piece:
        matched = row & places.get(token, 0)
        row = (row + matched) | (row - matched)
    return list(accumulate([~row >> place & 1 for place in range(len(other))], initial=0))


def _regions(tokens: Sequence[_Token]) -> list[int]:
    """For each cut, the input and output units before it."""
    return list(accumulate([token[0] in (INPUT, OUTPUT) for token in tokens], initial=0))


def legal(genotype: Genotype, most_hidden: int) -> bool:
    hidden = sum(unit.marker == HIDDEN for unit in genotype)
    return hidden <= most_hidden and all(len(unit.links) <= MAX_LINKS for unit in genotype)


def cross(
    mother: Genotype, father: Genotype, most_hidden: int, rng: np.random.Generator
) -> Genotype:
    """The mother up to a random cut, and the father from the cut that best matches it.

    That is where the parts on both sides have most in common. The child is at most one unit or link
    longer than its longer parent, or shorter than its shorter one.
    """
    hers, his = _tokens(mother), _tokens(father)
    cut = int(rng.integers(1, len(hers)))
    before, after = _likeness(hers[:cut], his), _likeness(hers[cut:][::-1], his[::-1])[::-1]
    region, (least, most) = _regions(hers)[cut], sorted((len(hers), len(his)))
    cuts = [
        at
        for at, its in enumerate(_regions(his))
        if its == region and least - 1 <= cut + len(his) - at <= most + 1
    ]
    lots = dict(zip(cuts, rng.random(len(cuts)).tolist(), strict=True))
    for at in sorted(cuts, key=lambda at: -(before[at] + after[at] + lots[at])):
        if legal(child := _genotype(hers[:cut] + his[at:]), most_hidden):
            return child
    return mother
