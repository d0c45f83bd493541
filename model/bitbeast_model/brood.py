"""Networks of one model, schedule and size of input and output, laid over one wiring."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import Self

import numpy as np

from .network import Network, Wiring, link_kinds

ABSENT = -1
"""The kind of a link that a network lacks."""


class Brood:
    """One wiring with every link that any member has, so that all can take a step together.

    A member with fewer neurons lacks the first ones. `weights` and `kinds` have a row for each
    member, and a column for each link of that wiring.
    """

    def __init__(
        self,
        like: Network,
        wirings: Sequence[Wiring],
        weights: np.ndarray,
        parameters: np.ndarray,
        kinds: np.ndarray,
        tables: np.ndarray,
    ) -> None:
        """`weights` and `kinds` are as memory holds them, member after member."""
        self.like, self.size, self._weights, self._kinds = like, len(wirings), weights, kinds
        self.parameters, self.tables, self.neurons = parameters, tables, parameters.shape[1]
        signals = self.neurons + like.wiring.inputs
        self._shared = wirings.count(wirings[0]) == self.size
        own = wirings[:1] if self._shared else wirings
        lacking = np.array([self.neurons - each.neurons for each in own])
        self.lacking = np.resize(lacking, self.size)
        self.outputs = own[0].outputs + lacking[0]
        self.links = len(weights) / self.size
        """The mean number of links of a member."""
        feeds = list(chain.from_iterable(each.feeds for each in own))
        fan_in = np.fromiter(map(len, feeds), int, len(feeds))
        members, turns = np.nonzero(np.arange(self.neurons) >= lacking[:, None])
        self._members, targets = members.repeat(fan_in), turns.repeat(fan_in)
        sources = np.fromiter(chain.from_iterable(feeds), int) + lacking[self._members]
        if self._shared or like.model.bits is None:  # a sum in floating point must keep its order
            ranks = np.arange(len(sources)) - np.repeat(np.cumsum(fan_in) - fan_in, fan_in)
        else:
            ranks = _repeats((self._members * self.neurons + targets) * signals + sources)
        most = int(ranks.max(initial=0)) + 1
        keys, self._places = np.unique(
            (targets * most + ranks) * signals + sources, return_inverse=True
        )
        self.sources = keys % signals
        self.ends = np.searchsorted(keys // signals // most, np.arange(self.neurons), "right")

    @classmethod
    def of(cls, networks: Sequence[Network]) -> Self:
        """The last neurons of each drive its outputs, in the same order."""
        like, most = networks[0], max(each.wiring.neurons for each in networks)
        parameters = np.zeros((len(networks), most, like.parameters.shape[1]), like.model.dtype)
        for row, each in zip(parameters, networks, strict=True):
            row[most - each.wiring.neurons :] = each.parameters
        return cls(
            like,
            [each.wiring for each in networks],
            np.concatenate([each.synapse_weights for each in networks]),
            parameters,
            np.concatenate([each.kinds for each in networks]),
            np.array([each.tables for each in networks]),
        )

    @classmethod
    def of_rows(
        cls,
        like: Network,
        wirings: Sequence[Wiring],
        weights: np.ndarray,
        parameters: np.ndarray,
        kinds: np.ndarray,
        tables: np.ndarray,
    ) -> Self:
        """Each array has a row for each member, whose neurons have the fan-ins of `like`."""
        kinds = kinds if kinds.size else np.zeros(weights.shape, np.int32)
        if like.model.derives_kinds:
            sources = np.array([each.sources for each in wirings])
            kinds = link_kinds(like.model, like.wiring, sources, parameters, kinds.astype(np.int32))
        if like.model.has_table:
            weights = np.broadcast_to(like.synapse_weights, weights.shape)
        return cls(like, wirings, weights.ravel(), parameters, kinds.ravel(), tables)

    def _spread(self, values: np.ndarray, fill: int) -> np.ndarray:
        if self._shared:
            return values.reshape(self.size, -1)
        rows = np.full((self.size, len(self.sources)), fill, values.dtype)
        rows[self._members, self._places] = values
        return rows

    @cached_property
    def weights(self) -> np.ndarray:
        return self._spread(self._weights, 0)

    @cached_property
    def kinds(self) -> np.ndarray:
        return self._spread(self._kinds, ABSENT)


def _repeats(keys: np.ndarray) -> np.ndarray:
    """For each key, how many equal ones come before it."""
    ordered, counts = keys[order := np.argsort(keys, kind="stable")], np.empty_like(keys)
    counts[order] = np.arange(len(keys)) - np.searchsorted(ordered, ordered)
    return counts
