"""Draws, mutates and stores creatures. Every genome that it makes grows into a valid body."""

from typing import Any

import numpy as np

from bitbeast.genomes.encoding import Encoding
from bitbeast.genomes.genes import Genes
from bitbeast.genomes.networks import NetworkEncoding
from bitbeast.tasks.creature.body import MAX_PARTS, MIN_PARTS, walk
from bitbeast.tasks.creature.genome import (
    LIGHT,
    MAX_EDGES,
    MAX_NODES,
    PORTS,
    TRAITS,
    CreatureGenome,
    Edge,
    Node,
)
from bitbeast.tasks.creature.nerves import Phenotype, develop
from bitbeast.tasks.creature.settings import CreatureSettings
from bitbeast_model.network import Network, Wiring


class CreatureEncoding(Encoding):
    def __init__(self, experiment: CreatureSettings) -> None:
        self._inputs, self._keys = PORTS + len(LIGHT) * experiment.LIT, experiment
        self._networks = NetworkEncoding(experiment, self._inputs, PORTS, one_neuron_an_input=True)
        self._traits = Genes(list(TRAITS.values()), experiment)
        self._rate, self._most_parts = experiment.mutation_rate, experiment.max_parts

    def develop(self, genome: CreatureGenome) -> Phenotype:
        return develop(genome, self._networks, self._keys)

    def grow(self, genome: CreatureGenome) -> Network:
        return self.develop(genome).network

    def _valid(
        self, genome: CreatureGenome, fewest: int = MIN_PARTS, most: int = MAX_PARTS
    ) -> bool:
        most = min(most, self._most_parts)
        fewest = fewest if fewest <= most else MIN_PARTS
        return fewest <= len(walk(genome, self._keys.symmetric)) <= most

    def _edge(self, nodes: int, rng: np.random.Generator) -> Edge:
        return Edge(int(rng.integers(nodes)), rng.random() < 0.5, rng.random() < 0.25)

    def _node(self, nodes: int, rng: np.random.Generator) -> Node:
        edges = tuple(self._edge(nodes, rng) for _ in range(rng.integers(3)))
        return Node(tuple(self._traits.draw(rng).tolist()), edges, self._networks.draw(rng))

    def draw(self, rng: np.random.Generator) -> CreatureGenome:
        while True:
            nodes = int(rng.integers(2, 6))
            genome = tuple(self._node(nodes, rng) for _ in range(nodes))
            if self._valid(genome, *self._keys.first_parts):
                return _reachable(genome)

    def mutate(self, genome: CreatureGenome, rng: np.random.Generator) -> CreatureGenome:
        """It tries until the child is valid, and differs in a way that shows when it is grown."""
        parent, forced = _expressed(self.develop(genome)), False
        while True:
            nodes = [self._vary(node, len(genome), forced, rng) for node in genome]
            child = _reachable(self._reshape(nodes, rng))
            if self._valid(child) and _expressed(self.develop(child)) != parent:
                return child
            forced = self._rate < 0.005  # at which waiting for chance would take too long

    def _vary(self, node: Node, nodes: int, forced: bool, rng: np.random.Generator) -> Node:
        places = self._traits.pick(rng)
        if forced and rng.random() < 1 / nodes:
            places = [int(rng.choice(self._traits.free))]
        traits = self._traits.change(np.array(node.traits), places, rng)
        edges = []
        for edge in node.edges:
            if rng.random() < self._rate:  # change one of its fields, or remove it
                other, field = self._edge(nodes, rng), rng.integers(len(edge) + 1)
                if field == len(edge):
                    continue
                edge = Edge._make((*edge[:field], other[field], *edge[field + 1 :]))
            edges.append(edge)
        if len(edges) < MAX_EDGES and rng.random() < self._rate / 2:
            edges.append(self._edge(nodes, rng))
        return Node(tuple(traits.tolist()), tuple(edges), self._networks.vary(node.network, rng))

    def _reshape(self, nodes: list[Node], rng: np.random.Generator) -> CreatureGenome:
        """Perhaps add a node, as a new one or a copy; and perhaps remove one, the root included."""
        if len(nodes) < MAX_NODES and rng.random() < self._rate:
            host, model = (nodes[at] for at in rng.integers(len(nodes), size=2))
            if len(host.edges) < MAX_EDGES:
                edge = self._edge(1, rng)._replace(target=len(nodes))
                new = model if rng.random() < 0.5 else self._node(1, rng)
                nodes = [n._replace(edges=(*n.edges, edge)) if n is host else n for n in nodes]
                nodes.append(new._replace(edges=()))
        if len(nodes) > 1 and rng.random() < self._rate:
            gone = rng.integers(len(nodes))
            return _keeping(tuple(nodes), [index for index in range(len(nodes)) if index != gone])
        return tuple(nodes)

    def largest(self) -> Network:
        """Every part with every input on a sensor of its own, and three motors."""
        part, count = self._networks.largest(), self._most_parts
        size, own = part.wiring.neurons, self._inputs
        inputs = own * count * bool(part.model.links)
        feeds = [
            [n * size + s if s < size else count * size + n * own + s - size for s in feed]
            for n in range(count)
            for feed in part.wiring.feeds
        ]
        outputs = [(n + 1) * size - 1 - port for n in range(1, count) for port in range(PORTS)]
        weights, parameters, kinds, tables = (
            np.concatenate([each] * count)
            for each in (part.weights, part.parameters, part.kinds, part.tables)
        )
        wiring = Wiring(inputs, feeds, outputs)
        return Network(part.model, wiring, weights, parameters, part.schedule, kinds, tables)

    def to_json(self, genome: CreatureGenome) -> Any:
        return [
            {
                "traits": list(node.traits),
                "edges": [
                    [edge.target, bool(edge.far), bool(edge.terminal)] for edge in node.edges
                ],
                "network": self._networks.to_json(node.network),
            }
            for node in genome
        ]

    def from_json(self, data: Any) -> CreatureGenome:
        genome = tuple(
            Node(
                tuple(self._traits.check(node["traits"]).tolist()),
                tuple(Edge(int(to), bool(far), bool(last)) for to, far, last in node["edges"]),
                self._networks.from_json(node["network"]),
            )
            for node in data
        )
        edges = [edge for node in genome for edge in node.edges]
        sized = 1 <= len(genome) <= MAX_NODES and len(edges) <= MAX_NODES * MAX_EDGES
        linked = all(0 <= edge.target < len(genome) for edge in edges)
        if not (sized and linked and self._valid(genome)):
            raise ValueError(f"it is no body of {MIN_PARTS} to {self._most_parts} parts")
        return genome


def _keeping(genome: CreatureGenome, kept: list[int]) -> CreatureGenome:
    def edges(node: Node) -> tuple[Edge, ...]:
        return tuple(
            e._replace(target=kept.index(e.target)) for e in node.edges if e.target in kept
        )

    return tuple(genome[index]._replace(edges=edges(genome[index])) for index in kept)


def _reachable(genome: CreatureGenome) -> CreatureGenome:
    """Without the nodes that grow no part."""
    return _keeping(genome, sorted({visit.node for visit in walk(genome)}))


def _expressed(phenotype: Phenotype) -> object:
    """The body, and the neurons that can reach a motor."""
    network = phenotype.network
    wiring, live = network.wiring, network.wiring.live
    links = np.isin(wiring.targets, live)
    tables = np.split(network.tables, network.table_starts[1:])
    arrays = [wiring.outputs, network.parameters[live], *(tables[neuron] for neuron in live)]
    arrays += [each[links] for each in (wiring.sources, network.weights, network.kinds)]
    return phenotype.body, phenotype.sensors, phenotype.reach, [each.tobytes() for each in arrays]
