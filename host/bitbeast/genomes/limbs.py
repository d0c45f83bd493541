"""What a body tells `linear` or `gait` neurons: its orders, its symmetry and a first guess."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bitbeast.genomes.topologies import Feeds
from bitbeast_model.network import Network, Wiring

Gene = tuple[int, int, int]
"""An output, a kind of link, and an input. The input -1 is the bias."""


class Mirror(NamedTuple):
    """Of a body whose left is like its right: each one's twin, and -1 if it runs the other way."""

    inputs: Sequence[tuple[int, int]]
    outputs: Sequence[tuple[int, int]]

    def twins(self, genes: Sequence[Gene]) -> np.ndarray:
        """The place of each one's twin, and its sign. A twin's wave is half a turn later."""
        places = {gene: n for n, gene in enumerate(genes)}
        inputs = [*self.inputs, (-1, 1)]
        twins = []
        for output, kind, source in genes:
            (other, sign), (its, parity) = self.outputs[output], inputs[source]
            twins.append((places[other, kind, its], sign * parity * (-1 if kind else 1)))
        return np.transpose(twins)


class Limbs(NamedTuple):
    """A search starts from the weights of `guess`, and from `frequency`."""

    orders: Sequence[int]
    mirror: Mirror | None = None
    guess: Mapping[Gene, float] = {}
    frequency: float = 2.5

    def waved(self, feeds: Feeds) -> tuple[Feeds, np.ndarray]:
        """A `gait` neuron for each motor, whose waves the orders shape; and each link's kind."""
        orders = [len(feeds) + n for n in self.orders]
        kinds = [0] * len(feeds[0]) + [1] * len(orders) + [2] * len(orders)
        return [feeds[0] + orders * 2] * len(feeds), np.array(kinds * len(feeds), np.int32)

    def gated(self, network: Network, wiring: Wiring) -> Network:
        """With the `wiring` of `gates`, so that it stands still when every order is zero."""

        def extended(row: np.ndarray, value: float) -> np.ndarray:
            extra = np.full((wiring.neurons, len(self.orders)), value, row.dtype)
            return np.hstack([row.reshape(wiring.neurons, -1), extra]).ravel()

        weights = extended(network.weights, network.model.weight_field.limits[1])
        return replace(network, wiring=wiring, weights=weights, kinds=extended(network.kinds, 3))

    def gates(self, wiring: Wiring) -> Wiring:
        orders = [wiring.neurons + n for n in self.orders]
        return Wiring(
            wiring.inputs, [own + orders for own in wiring.feeds], wiring.outputs.tolist()
        )


def genes_of(wiring: Wiring, kinds: np.ndarray, biases: int) -> list[Gene]:
    """In the order of `Weights`. The last hidden neuron is numbered -2, and so on down."""
    first = int(wiring.outputs[0]) + 1
    outputs = [n - first + (n >= first - 1) for n in range(wiring.neurons)]
    sources = np.take([*outputs, *range(wiring.inputs)], wiring.sources).tolist()
    links = zip(np.take(outputs, wiring.targets).tolist(), kinds.tolist(), sources, strict=True)
    return [*links, *((each, kind, -1) for kind in range(biases) for each in outputs)]
