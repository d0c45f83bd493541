"""Networks that grow: draws, mutates and decodes SAGA's genotypes."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from typing import Any

import numpy as np

from bitbeast.experiment import Experiment
from bitbeast.genomes import genotype as g
from bitbeast.genomes.encoding import BrainEncoding
from bitbeast.genomes.genes import Run
from bitbeast.genomes.genotype import HIDDEN, INPUT, MAX_LINKS, OUTPUT, Genotype, Link, Unit
from bitbeast.genomes.networks import evolving
from bitbeast.genomes.topologies import check_keys
from bitbeast_model.core import LANES
from bitbeast_model.levels import Count, Field
from bitbeast_model.network import Network, Wiring, reaching
from bitbeast_tools.errors import InputError

MAX_UNITS = 127
_FIRST_LINKS = 3
_RESHAPING = 0.5
"""The chance that a child gains or loses a link or a hidden unit."""
_REAL_BITS = 12
"""Of a gene in floating point."""


class _Traits:
    """Genes side by side in one word, each in Gray code, so that a neighbour is one bit away."""

    def __init__(self, runs: list[Run]) -> None:
        self._genes = [(run, self._levels(run)) for run in runs]
        self.bits = sum((levels - 1).bit_length() for _, levels in self._genes)
        self.codes = lru_cache(maxsize=4096)(self._codes)

    @staticmethod
    def _levels(run: Run) -> int:
        if run.fixed is not None:
            return 1
        low, high = run.field.limits
        return 1 << _REAL_BITS if run.field.continuous else (high - low) // run.field.stride + 1

    def _codes(self, word: int) -> list[float]:
        codes = []
        for run, levels in self._genes:
            bits = (levels - 1).bit_length()
            word, gray, level = word >> bits, word & (1 << bits) - 1, 0
            while gray:
                level, gray = level ^ gray, gray >> 1
            (low, high), level = run.field.limits, level * levels >> bits
            step = (
                (high - low) / (levels - 1) if run.field.continuous and bits else run.field.stride
            )
            codes.append(min(low + level * step, high) if run.fixed is None else run.fixed)
        return codes

    def middle(self) -> int:
        word = 0
        for _, levels in reversed(self._genes):
            bits = (levels - 1).bit_length()
            word = word << bits | (level := 1 << bits >> 1) ^ level >> 1
        return word

    def draw(self, rng: np.random.Generator) -> int:
        return int.from_bytes(rng.bytes(self.bits // 8 + 1)) & (1 << self.bits) - 1


class GrownEncoding(BrainEncoding):
    """`neurons` is the most hidden units. Units that cannot reach an output are not built."""

    def __init__(self, experiment: Experiment, inputs: int, outputs: int) -> None:
        check_keys(experiment)
        self._model = model = experiment.neuron_model()
        self._inputs, self._outputs, self._most = inputs, outputs, experiment.neurons
        if model.has_table or not model.links:
            raise InputError(
                f"a grown network needs neurons that sum their links, not {model.name}"
            )
        if (units := inputs + outputs + self._most) > MAX_UNITS:
            raise InputError(f"a grown network has up to {MAX_UNITS} units, not {units}")
        self._schedule, self._size_bits = experiment.schedule(), (units - 1).bit_length()
        weight, *parameters = evolving(experiment)
        kind = Field(Count(0, (len(model.links) - 1) * model.chooses_kinds), None)
        self._of_link, self._of_unit = _Traits([Run(kind, 1), weight]), _Traits(parameters)
        # A sensor must be able to drive its unit to the top, which a weight of 1 cannot.
        self._from_sensor = [[0, model.weight_field.limits[1]]] * (1 + model.unit_weights)

    def _link(self, rng: np.random.Generator) -> Link:
        jump, size = rng.integers((len(g.JUMPS), 1 << self._size_bits)).tolist()
        return Link(jump, size, self._of_link.draw(rng))

    def _unit(self, marker: str, links: int, rng: np.random.Generator) -> Unit:
        """A sensor's unit starts with middling parameters, so that its sensor gets through."""
        traits = self._of_unit.middle() if marker == INPUT else self._of_unit.draw(rng)
        return Unit(marker, traits, tuple(self._link(rng) for _ in range(links)))

    def draw(self, rng: np.random.Generator) -> Genotype:
        markers = [INPUT] * self._inputs + [HIDDEN] * rng.integers(2) + [OUTPUT] * self._outputs
        return tuple(self._unit(each, int(rng.integers(_FIRST_LINKS + 1)), rng) for each in markers)

    def _flip(self, genotype: Genotype, rng: np.random.Generator) -> Genotype:
        own, a_link = self._of_unit.bits, 2 + self._size_bits + self._of_link.bits
        sizes = [own + a_link * len(unit.links) for unit in genotype]
        if not sum(sizes):
            return self._reshape(genotype, rng)
        bit = int(rng.integers(sum(sizes)))
        at = bisect_right(list(accumulate(sizes)), bit)
        unit, bit = genotype[at], bit - sum(sizes[:at])
        if bit < own:
            unit = unit._replace(traits=unit.traits ^ 1 << bit)
        else:
            which, bit = divmod(bit - own, a_link)
            fields, starts = list(unit.links[which]), (0, 2, 2 + self._size_bits)
            field = sum(bit >= start for start in starts) - 1
            fields[field] ^= 1 << bit - starts[field]
            links = (*unit.links[:which], Link(*fields), *unit.links[which + 1 :])
            unit = unit._replace(links=links)
        return (*genotype[:at], unit, *genotype[at + 1 :])

    def _reshape(self, genotype: Genotype, rng: np.random.Generator) -> Genotype:
        """Gain or lose a link, or more rarely a hidden unit."""
        first, last = self._inputs, len(genotype) - self._outputs
        order: list[int | Unit] = list(range(len(genotype)))
        lot, at = rng.random(), int(rng.integers(len(genotype)))
        if lot < 0.2 and last - first < self._most:
            order.insert(new := int(rng.integers(first, last + 1)), self._unit(HIDDEN, 1, rng))
            genotype = g.rearranged(genotype, order)
            links = (*genotype[at].links, self._link(rng).aimed(at, new, len(genotype)))
        elif lot < 0.3 and last > first:
            del order[rng.integers(first, last)]
            return g.rearranged(genotype, order)
        elif lot < 0.6 and (links := genotype[at].links):
            gone = rng.integers(len(links))
            links = links[:gone] + links[gone + 1 :]
        else:
            links = (*genotype[at].links, self._link(rng))
        return (
            *genotype[:at],
            genotype[at]._replace(links=links[-MAX_LINKS:]),
            *genotype[at + 1 :],
        )

    def vary(self, genome: Genotype, rng: np.random.Generator) -> Genotype:
        """It flips one bit on average."""
        for _ in range(rng.poisson(1)):
            genome = self._flip(genome, rng)
        return self._reshape(genome, rng) if rng.random() < _RESHAPING else genome

    def mutate(self, genome: Genotype, rng: np.random.Generator) -> Genotype:
        while (child := self.vary(genome, rng)) == genome:
            pass
        return child

    def cross(self, mother: Genotype, father: Genotype, rng: np.random.Generator) -> Genotype:
        return g.cross(mother, father, self._most, rng)

    def _decode(self, genotype: Genotype) -> tuple[list[int], list[list[tuple[int, Any]]]]:
        """The units that are built, and for every unit the source, kind and weight of its links."""
        units = len(genotype)
        into: list[list[tuple[int, Any]]] = [[] for _ in genotype]
        for sensor in range(self._inputs):
            into[sensor] += [(units + sensor, codes) for codes in self._from_sensor]
        for own, unit in enumerate(genotype):
            for link in unit.links:
                into[link.target(own, units)].append((own, self._of_link.codes(link.traits)))
        feeds = [[source for source, _ in links] for links in into]
        return reaching(feeds, range(units - self._outputs, units)), into

    def grow(self, genome: Genotype) -> Network:
        built, into = self._decode(genome)
        signals = [*built, *range(len(genome), len(genome) + self._inputs)]
        number = {signal: index for index, signal in enumerate(signals)}
        feeds = [[number[source] for source, _ in into[unit]] for unit in built]
        wiring = Wiring(self._inputs, feeds, range(len(built) - self._outputs, len(built)))
        links = np.array([codes for unit in built for _, codes in into[unit]]).reshape(-1, 2)
        parameters = np.array([self._of_unit.codes(genome[unit].traits) for unit in built])
        return Network(self._model, wiring, links[:, 1], parameters, self._schedule, links[:, 0])

    def names(self, genome: Genotype) -> tuple[str, ...]:
        markers = [unit.marker for unit in genome]
        return tuple(
            f"{markers[n]}{n - markers.index(markers[n])}" for n in self._decode(genome)[0]
        )

    def largest(self) -> Network:
        """With room for the rows that a core rounds each neuron's links up to."""
        units, model = self._inputs + self._most + self._outputs, self._model
        fan_in = MAX_LINKS + len(self._from_sensor) + max(LANES) - 1
        wiring = Wiring(self._inputs, [[0] * fan_in] * units, range(self._outputs))
        weights = np.full(units * fan_in, model.weight_field.limits[1])
        parameters = np.array([self._of_unit.codes(0)] * units)
        return Network(model, wiring, weights, parameters, self._schedule)

    def to_json(self, genome: Genotype) -> Any:
        units = [[marker, traits, list(map(list, links))] for marker, traits, links in genome]
        return {"units": units}

    def _read(self, data: Any) -> Genotype:
        genotype = tuple(
            Unit(marker, traits, tuple(Link(*link) for link in links))
            for marker, traits, links in data["units"]
        )
        for value, bits in self._words(genotype):
            if type(value) is not int or not 0 <= value < 1 << bits:
                raise ValueError(f"a gene is {value!r}, which is no word of {bits} bits")
        return genotype

    def _words(self, genotype: Genotype) -> Iterator[tuple[int, int]]:
        for unit in genotype:
            yield unit.traits, self._of_unit.bits
            for link in unit.links:
                yield from zip(link, (2, self._size_bits, self._of_link.bits), strict=True)

    def from_json(self, data: Any) -> Genotype:
        genotype = self._read(data)
        hidden = len(genotype) - self._inputs - self._outputs
        markers = [INPUT] * self._inputs + [HIDDEN] * hidden + [OUTPUT] * self._outputs
        if [unit.marker for unit in genotype] != markers or not g.legal(genotype, self._most):
            raise ValueError(
                f"it is no network of {self._inputs} inputs and {self._outputs} outputs"
            )
        return genotype

    def adopt(self, data: Any) -> Genotype:
        """Sensors that the ancestor lacked get units with no links, so it behaves as it did."""
        genotype = self._read(data)
        had = sum(unit.marker == INPUT for unit in genotype)
        if had < self._inputs:
            new = [Unit(INPUT, self._of_unit.middle())] * (self._inputs - had)
            genotype = g.rearranged(genotype, [*range(had), *new, *range(had, len(genotype))])
        return self.from_json(self.to_json(genotype))
