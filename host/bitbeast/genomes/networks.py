"""Genomes that are networks with a fixed number of neurons, inputs and motors."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from bitbeast.experiment import Experiment
from bitbeast.genomes.encoding import BrainEncoding
from bitbeast.genomes.genes import Genes, Run
from bitbeast.genomes.limbs import Limbs, genes_of
from bitbeast.genomes.spaces import Cube, Joined, Space, Tied, Weights
from bitbeast.genomes.topologies import Feeds, dealt, rewire, scatter, wire
from bitbeast_model.brood import Brood
from bitbeast_model.levels import Choice, Count, Field, Range
from bitbeast_model.network import Network, Wiring, table_sizes
from bitbeast_model.neurons.gait import Gait
from bitbeast_model.neurons.linear import Linear
from bitbeast_tools.errors import InputError


class NetworkGenome(NamedTuple):
    """`genes` holds the weights, each parameter for every neuron, the kinds, and the tables.

    Where links have a cost, a gene for each one follows, which says whether it is there.
    """

    wiring: Wiring
    genes: np.ndarray


def evolving(experiment: Experiment) -> list[Run]:
    """A gene for a link's weight, and then one for each of a neuron's parameters."""
    model = experiment.neuron_model()
    one = model.weight_field.code(1) if experiment.weights == "fixed" else None
    return [
        Run(model.weight_field, 1, fixed=one),
        *(
            Run(
                field,
                1,
                ordered=not isinstance(field.declared, Choice),
                fixed=None if experiment.bias else field.absent if field.optional else field.zero,
            )
            for field in model.parameter_fields.values()
        ),
    ]


class NetworkEncoding(BrainEncoding):
    """The last neurons drive the motors. Only a `random` topology's wiring evolves."""

    def __init__(
        self,
        experiment: Experiment,
        inputs: int,
        motors: int,
        *,
        one_neuron_an_input: bool = False,
        one_tempo: bool = False,
        boldness: float = 1.0,
        limbs: Limbs | None = None,
    ) -> None:
        self._model = model = experiment.neuron_model()
        self._schedule, feeds = experiment.schedule(), wire(experiment, inputs, motors)
        if one_neuron_an_input and experiment.topology == "full" and model.links:
            feeds = [[*range(len(feeds)), *dealt(n, len(feeds), inputs)] for n in range(len(feeds))]
        self._limbs, self._set_kinds = limbs or Limbs(()), None
        self._flat = len(feeds) == motors and experiment.topology == "layered"
        if waved := bool(limbs and self._flat and isinstance(model, Gait)):
            feeds, self._set_kinds = self._limbs.waved(feeds)
        chooses_kinds = model.chooses_kinds and not waved
        self._wiring = wiring = Wiring(inputs, feeds, range(len(feeds) - motors, len(feeds)))
        self._signals, links = wiring.neurons + inputs, len(wiring.sources)
        self._rewires = experiment.topology == "random" and links > 0
        self._parameters = slice(links, links + wiring.neurons * len(model.parameters))
        self._kinds = slice(self._parameters.stop, self._parameters.stop + links * chooses_kinds)
        entries = int(table_sizes(model, wiring).sum())
        self._tables = slice(self._kinds.stop, self._kinds.stop + entries)
        self._prunes = experiment.prunes and links > 0 and not model.has_table
        self._prunes &= model.weight_field.zero is None
        self._experiment, self._boldness = experiment, boldness
        self._gates = self._limbs.gates(wiring) if waved and self._limbs.orders else None
        self._tempo = "frequency" if one_tempo and "frequency" in model.parameters else None
        weight, *parameters = evolving(experiment)
        runs = [replace(weight, count=links)]
        for name, run in zip(model.parameters, parameters, strict=True):
            if waved and name == "rests":
                run = replace(run, fixed=int(bool(self._gates)))
            idle = {"fixed": run.field.limits[0]} if name == self._tempo else {}
            runs += [run, replace(run, count=wiring.neurons - 1, **idle)]
        runs += [
            Run(Field(Count(0, len(model.links) - 1), None), links * chooses_kinds, False),
            Run(model.signal, entries, ordered=False),
            Run(Field(Count(0, 1), None), links * self._prunes),
        ]
        self._genes = Genes(runs, experiment)
        if not len(self._genes.free):
            raise InputError(f"a network of {model} with these settings has nothing to evolve")

    def _wired(self, feeds: Feeds) -> Wiring:
        return Wiring(self._wiring.inputs, feeds, self._wiring.outputs.tolist())

    def draw(self, rng: np.random.Generator) -> NetworkGenome:
        wiring = self._wiring
        if self._rewires:
            wiring = self._wired(scatter(wiring.feeds, self._signals, rng))
        return NetworkGenome(wiring, self._genes.draw(rng).astype(self._model.dtype))

    def vary(self, genome: NetworkGenome, rng: np.random.Generator) -> NetworkGenome:
        wiring, places = genome.wiring, self._genes.pick(rng)
        if self._rewires:
            links = (rng.random(self._parameters.start) < self._genes.rate).nonzero()[0].tolist()
            if links and (feeds := rewire(wiring.feeds, self._signals, links, rng)) != wiring.feeds:
                wiring = wiring.rewired(feeds)
        if not places and wiring is genome.wiring:
            return genome
        return NetworkGenome(wiring, self._genes.change(genome.genes, places, rng))

    def mutate(self, genome: NetworkGenome, rng: np.random.Generator) -> NetworkGenome:
        if (child := self.vary(genome, rng)) is not genome:
            return child
        place = self._genes.free[rng.integers(len(self._genes.free))]
        return NetworkGenome(genome.wiring, self._genes.change(genome.genes, [place], rng))

    def _parts(self, genes: np.ndarray) -> tuple[np.ndarray, ...]:
        """The weights, parameters, kinds and tables of a row of genes, or of each of many rows."""
        parameters = genes[..., self._parameters]
        parameters = parameters.reshape(*genes.shape[:-1], -1, self._wiring.neurons).swapaxes(
            -1, -2
        )
        if self._tempo:
            column, parameters = list(self._model.parameters).index(self._tempo), parameters.copy()
            parameters[..., column] = parameters[..., :1, column]
        weights = genes[..., : self._parameters.start]
        return weights, parameters, genes[..., self._kinds], genes[..., self._tables]

    def brood(self, genomes: Sequence[NetworkGenome]) -> Brood | None:
        if self._prunes or self._set_kinds is not None:
            return None
        wirings, rows = zip(*genomes, strict=True)
        return Brood.of_rows(self.grow(genomes[0]), wirings, *self._parts(np.array(rows)))

    def grow(self, genome: NetworkGenome) -> Network:
        wiring, genes = genome
        weights, parameters, kinds, tables = self._parts(genes)
        if self._prunes:
            kept = genes[self._tables.stop :] > 0
            sources, targets = wiring.sources[kept], wiring.targets[kept]
            wiring = self._wired([sources[targets == n].tolist() for n in range(wiring.neurons)])
            weights, kinds = weights[kept], kinds[kept[: len(kinds)]]
        kinds = kinds if self._set_kinds is None else self._set_kinds
        network = Network(self._model, wiring, weights, parameters, self._schedule, kinds, tables)
        return self._limbs.gated(network, self._gates) if self._gates else network

    def largest(self) -> Network:
        genome = self.draw(np.random.default_rng(0))
        genome.genes[self._tables.stop :] = 1
        return self.grow(genome)

    def layout(self) -> list[Run] | None:
        return None if self._rewires else self._genes.runs

    def space(self) -> Space | None:
        model, experiment = self._model, self._experiment
        if (
            self._rewires
            or not isinstance(model, Linear)
            or self._prunes
            or experiment.weights == "fixed"
        ):
            return super().space()
        space: Space = Weights(model, self._wiring, experiment.bias, self._boldness)
        kinds = np.zeros_like(self._wiring.sources) if self._set_kinds is None else self._set_kinds
        limbs, genes = self._limbs, genes_of(self._wiring, kinds, len(model.biases))
        space.origin = np.array([limbs.guess.get(gene, 0.0) for gene in genes])
        if limbs.mirror and self._flat and (self._set_kinds is not None or len(model.links) == 1):
            space = Tied(space, *limbs.mirror.twins(genes))
        runs, ends = self._genes.runs, np.cumsum([run.count for run in self._genes.runs])
        if not (
            rest := [r for r, end in zip(runs, ends, strict=True) if end > space.genes and r.count]
        ):
            return space
        others = Cube(rest)
        if isinstance(hertz := model.parameters.get("frequency"), Range):
            others.origin[0] = (limbs.frequency - hertz.low) / (hertz.high - hertz.low)
        return Joined(space, others)

    def to_row(self, genome: NetworkGenome) -> np.ndarray:
        return genome.genes

    def from_row(self, row: np.ndarray) -> NetworkGenome:
        return NetworkGenome(self._wiring, row.astype(self._model.dtype))

    def adopt(self, data: Any) -> NetworkGenome:
        """One from an experiment where links were free has them all."""
        whole = self._prunes and len(data["genes"]) == self._tables.stop
        return self.from_json(
            data | {"genes": data["genes"] + [1] * self._parameters.start * whole}
        )

    def to_json(self, genome: NetworkGenome) -> Any:
        wiring = {"feeds": genome.wiring.feeds} if self._rewires else {}
        return {"genes": genome.genes.tolist()} | wiring

    def from_json(self, data: Any) -> NetworkGenome:
        wiring = self._wired(data["feeds"]) if self._rewires else self._wiring
        if wiring.fan_in.tolist() != self._wiring.fan_in.tolist():
            raise ValueError("its wiring has another shape")
        return NetworkGenome(wiring, self._genes.check(data["genes"]).astype(self._model.dtype))
