"""A controller: neurons of one model, any directed graph between them, and how it is timed."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from itertools import chain
from operator import index

import numpy as np

from bitbeast_tools.errors import InputError, unknown

from .definition import NeuronModel
from .links import MAX_FAN_IN

TIMINGS = ("sync", "async", "ordered")
MAX_SIGNALS = 4096
"""Neurons and inputs of one network."""
MAX_LINKS = 1 << 18
MAX_ITERATIONS = 255


def _frozen(values: Iterable[int] | np.ndarray) -> np.ndarray:
    array = np.array(values, dtype=np.int32)
    array.flags.writeable = False
    return array


class Wiring:
    """Which signals feed which neurons.

    Signals are numbered with the neurons first and the inputs after them. Links are numbered by
    neuron: those of neuron `i` end at `ends[i]`, and link `j` reads signal `sources[j]`.
    """

    def __init__(self, inputs: int, feeds: Sequence[Sequence[int]], outputs: Sequence[int]) -> None:
        """`feeds` lists each neuron's sources, and `outputs` the neuron that drives each motor."""
        self.inputs, self.neurons = inputs, len(feeds)
        if not feeds or not len(outputs):
            raise InputError("a network needs at least one neuron and one output")
        sizes = list(map(len, feeds))
        for what, size, most in (
            ("neurons and inputs", self.neurons + inputs, MAX_SIGNALS),
            ("outputs", len(outputs), MAX_SIGNALS),
            ("links into one neuron", max(sizes), MAX_FAN_IN),
            ("links", sum(sizes), MAX_LINKS),
        ):
            if size > most:
                raise InputError(f"a network can have {most:,} {what}, not {size:,}")
        self.feeds = [list(map(index, feed)) for feed in feeds]
        read = set(chain.from_iterable(self.feeds))
        if read and not 0 <= min(read) <= max(read) < self.neurons + inputs:
            raise InputError("a link reads a signal that the network lacks")
        if not 0 <= min(outputs) <= max(outputs) < self.neurons:
            raise InputError("an output reads a neuron that the network lacks")
        self.outputs = _frozen(outputs)

    def rewired(self, feeds: list[list[int]]) -> Wiring:
        """A copy with other sources. Nothing checks that they exist, or that fan-ins are kept."""
        other = object.__new__(Wiring)
        other.inputs, other.neurons, other.outputs = self.inputs, self.neurons, self.outputs
        other.feeds = feeds
        return other

    @cached_property
    def fan_in(self) -> np.ndarray:
        return _frozen(list(map(len, self.feeds)))

    @cached_property
    def ends(self) -> np.ndarray:
        return _frozen(np.cumsum(self.fan_in))

    @cached_property
    def sources(self) -> np.ndarray:
        return _frozen(list(chain.from_iterable(self.feeds)))

    @cached_property
    def starts(self) -> np.ndarray:
        return self.ends - self.fan_in

    @cached_property
    def targets(self) -> np.ndarray:
        """The neuron that each link feeds."""
        return np.repeat(np.arange(self.neurons), self.fan_in)

    @cached_property
    def positions(self) -> np.ndarray:
        """Each link's place among its neuron's links."""
        return (np.arange(len(self.sources)) - self.starts[self.targets]).astype(np.int32)

    @cached_property
    def live(self) -> list[int]:
        """The neurons that can reach a motor."""
        return reaching(self.feeds, self.outputs.tolist())


def reaching(feeds: Sequence[Sequence[int]], outputs: Iterable[int]) -> list[int]:
    """The neurons that can reach one of `outputs`, in order."""
    live, waiting = set[int](), list(outputs)
    while waiting:
        if (signal := waiting.pop()) < len(feeds) and signal not in live:
            live.add(signal)
            waiting += feeds[signal]
    return sorted(live)


@dataclass(frozen=True)
class Schedule:
    """When neurons update.

    A step runs `iterations` iterations and up to `jitter` more, drawn from the slot's generator.
    With `random_start` a reset draws the state from that generator too; without, neurons rest.
    """

    timing: str = "sync"
    iterations: int = 1
    jitter: int = 0
    random_start: bool = True

    def __post_init__(self) -> None:
        if self.timing not in TIMINGS:
            raise InputError(unknown("timing", self.timing, TIMINGS))
        if self.iterations < 1 or not 0 <= self.jitter <= MAX_ITERATIONS - self.iterations:
            raise InputError(f"a step has 1 to {MAX_ITERATIONS} iterations, jitter included")


def table_sizes(model: NeuronModel, wiring: Wiring) -> np.ndarray:
    """The entries of each neuron's own table."""
    if not model.has_table:
        return np.zeros(wiring.neurons, np.int32)
    if (links := int(wiring.fan_in.max())) > len(model.digits):
        raise InputError(
            f"a {model.name} neuron {model.widths} can have {len(model.digits)} links, not "
            f"{links}: its table has an entry for every combination of them. "
            "Use fewer bits, or a sparser topology such as random"
        )
    return (1 << wiring.fan_in * model.variables[model.emits[0]].width).astype(np.int32)


def link_kinds(
    model: NeuronModel,
    like: Wiring,
    sources: np.ndarray,
    parameters: np.ndarray,
    chosen: np.ndarray,
) -> np.ndarray:
    """Each link's kind, if the model `derives_kinds`. Axes for many networks come first."""

    def at(ends: np.ndarray, name: str) -> np.ndarray:
        own = parameters[..., list(model.parameters).index(name)]
        codes = np.concatenate([own, np.zeros((*own.shape[:-1], like.inputs))], -1)
        return np.take_along_axis(codes.astype(np.int32), ends, -1)

    targets = np.broadcast_to(like.targets, sources.shape)
    return model.link_kinds(chosen, partial(at, sources), partial(at, targets))


@dataclass(frozen=True, eq=False)
class Network:
    """A controller, as codes (see `Field`).

    `weights` has one for each link, `parameters` a row for each neuron, and `tables` the neurons'
    own tables end to end. `kinds` holds each link's position in `model.links`; it may be left out
    where the model has one kind or takes it from a link's ends.
    """

    model: NeuronModel
    wiring: Wiring
    weights: np.ndarray
    parameters: np.ndarray
    schedule: Schedule = Schedule()
    kinds: np.ndarray = field(default_factory=lambda: np.empty(0, np.int32))
    tables: np.ndarray = field(default_factory=lambda: np.empty(0, np.int32))

    def __post_init__(self) -> None:
        model, wiring = self.model, self.wiring
        links = len(wiring.sources)
        if links and not model.links:
            raise InputError(f"{model.name} neurons ignore their inputs, so they take no links")
        self._hold("weights", (links,), model.dtype, *model.weight_field.limits)
        shape = wiring.neurons, len(model.parameters)
        self._hold("parameters", shape, model.dtype, *_parameter_limits(model))
        if model.has_table or len(self.tables):
            entries = int(table_sizes(model, wiring).sum())
            self._hold("tables", (entries,), model.dtype, *model.signal.limits)
        if len(self.kinds):
            self._hold("kinds", (links,), np.dtype(np.int32), 0, len(model.links) - 1)
        else:
            object.__setattr__(self, "kinds", np.zeros(links, np.int32))
        if model.derives_kinds:
            kinds = link_kinds(model, wiring, wiring.sources, self.parameters, self.kinds)
            object.__setattr__(self, "kinds", kinds)

    def _hold(
        self, name: str, shape: tuple[int, ...], dtype: np.dtype, low: object, high: object
    ) -> None:
        given = np.asarray(getattr(self, name))
        if given.shape != shape:
            raise InputError(f"this network's {name} need the shape {shape}, not {given.shape}")
        held = given.astype(dtype, order="C")
        if not ((held >= low) & (held <= high) & (held == given)).all():
            raise InputError(f"this network's {name} are not all codes of {self.model}")
        held.flags.writeable = False
        object.__setattr__(self, name, held)

    def pruned(self) -> Network:
        """The same network without its links of no weight, or those that their targets ignore."""
        model, wiring = self.model, self.wiring
        if (zero := model.weight_field.zero) is None and len(model.members) == 1:
            return self
        listens = [bool(model.members[model.type_of(codes)].links) for codes in self.parameters]
        kept = np.array(listens)[wiring.targets] & (self.weights != zero)
        feeds = [
            own[keep].tolist()
            for own, keep in zip(
                *(np.split(a, wiring.ends[:-1]) for a in (wiring.sources, kept)), strict=True
            )
        ]
        wiring = Wiring(wiring.inputs, feeds, wiring.outputs.tolist())
        return replace(self, wiring=wiring, weights=self.weights[kept], kinds=self.kinds[kept])

    @property
    def synapse_weights(self) -> np.ndarray:
        """The weights as memory holds them."""
        return self.wiring.positions if self.model.has_table else self.weights

    @cached_property
    def table_starts(self) -> np.ndarray:
        sizes = table_sizes(self.model, self.wiring)
        return (np.cumsum(sizes) - sizes).astype(np.int32)


@cache
def _parameter_limits(model: NeuronModel) -> np.ndarray:
    return np.array([field.limits for field in model.parameter_fields.values()]).reshape(-1, 2).T
