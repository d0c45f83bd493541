"""The base class of neuron models, and the widths that a model is made for."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from bitbeast_tools.errors import InputError

from .fixed_point import Combination, spread
from .levels import Count, Declaration, Field, Range, Scale, exact
from .links import MAX_TABLE_BITS, Address, AnyOf, Gather, Sum
from .operations import Value, lookup, select, wrap
from .tracing import ModelError

DEFAULT_TICK = 0.02
SIGNAL = Range(0, 1)

Neuron = Any
"""What a model's methods are given: an attribute for each parameter, variable and kind of link."""

AtLinks = Callable[[str], np.ndarray]
"""From a parameter's name to its code at one end of each link. An input's is 0."""


@dataclass(frozen=True)
class Widths:
    """Bits of the signals, the weights and parameters, and the state. None is floating point."""

    bits: int | None
    weight_bits: int | None
    state_bits: int | None

    @classmethod
    def of(
        cls, bits: int | str | None, weight_bits: int | None = None, state_bits: int | None = None
    ) -> Widths:
        """Check widths as a user gives them. Those left out follow `bits`."""
        if bits in (None, "float"):
            if weight_bits is not None or state_bits is not None:
                raise InputError("weight_bits and state_bits have no meaning with bits = float")
            return cls(None, None, None)
        if not isinstance(bits, int) or not 1 <= bits <= 8:
            raise InputError(f"bits must be 1 to 8, or float, not {bits!r}")
        for name, width, most in (("weight_bits", weight_bits, 8), ("state_bits", state_bits, 16)):
            if width is not None and not 1 <= width <= most:
                raise InputError(f"{name} must be 1 to {most}, not {width!r}")
        return cls(bits, weight_bits or bits, state_bits or bits)

    def __str__(self) -> str:
        if self.bits is None:
            return "in floating point"
        others = {"weights": self.weight_bits, "state": self.state_bits}
        text = f"at {self.bits} bit{'s' * (self.bits > 1)}"
        return text + "".join(f", {n}-bit {what}" for what, n in others.items() if n != self.bits)


class NeuronModel:
    """A kind of neuron, at one set of widths and one length of tick.

    A subclass fills in the class-level tables and writes its step twice: `equations` in floating
    point and `update` in integers. Both are plain Python over `bitbeast_model.operations`. Called
    with numbers they are the golden model, and traced they become the C and the gateware.
    """

    name: str
    weight: Range | None = None
    unit_weights: bool = False
    """Its weights are 1, unless an experiment or a controller's file says otherwise."""
    links: Mapping[str, Gather] = {"input": Sum()}
    """The kinds of link. A neuron sees what each one gathered under its name."""
    parameters: Mapping[str, Declaration] = {}
    """What evolves, besides the weights."""
    state: Mapping[str, Declaration] = {}
    """What a neuron remembers and keeps to itself, at `state_bits`."""
    signals: Mapping[str, Declaration] = {"output": SIGNAL}
    """What links and motors can read, at `bits`."""
    motor: str = "output"
    """The signal that drives a motor."""
    noise_bits: int = 0
    """Fresh random bits that each update sees as `noise`, up to 16."""
    kind_parameter: str | None = None
    """A `Choice` of the source neuron that decides a link's kind. Inputs give the first kind."""

    def __init__(self, widths: Widths, tick: float = DEFAULT_TICK) -> None:
        if not 1e-4 <= tick <= 10:
            raise InputError(f"tick must be 0.0001 to 10 seconds, not {tick!r}")
        self.widths, self.bits, self.tick = widths, widths.bits, float(tick)
        self.dtype = np.dtype(np.float64 if self.bits is None else np.int32)
        self.signal = Field(self.signals.get(self.motor, SIGNAL), widths.bits)
        self.weight_field = Field(self.weight or Count(0, 0), widths.weight_bits)
        self.parameter_fields = _fields(self.parameters, widths.weight_bits)
        self.variables = _fields(self.state, widths.state_bits) | _fields(self.signals, widths.bits)
        """State and signals: all that an update writes."""
        self.fields = self.parameter_fields | self.variables
        self.emits = tuple(dict.fromkeys(gather.signal for gather in self.links.values()))
        self.has_table = any(isinstance(gather, Address) for gather in self.links.values())
        self.has_equations = type(self).equations is not NeuronModel.equations
        self.chooses_kinds = len(self.links) > 1 and not self.kind_parameter
        """Whether a genome or a controller's file gives each link its kind."""
        self.derives_kinds = bool(self.kind_parameter)
        """Whether a link's kind depends on the neurons at its ends, through `link_kinds`."""
        self._check_declarations()
        if self.bits is not None:
            self.prepare()

    def equations(self, n: Neuron) -> dict[str, Value]:
        """Every variable's next value, in floating point."""
        raise InputError(f"the {self.name} model has no floating-point form; give 1 to 8 bits")

    def prepare(self) -> None:
        """Work out the constants and tables that `update` needs."""

    def update(self, n: Neuron) -> dict[str, Value]:
        """Every variable's next code, in integers."""
        raise ModelError(f"the {self.name} model has no integer update")

    def start(self, n: Neuron) -> dict[str, Value]:
        """Every variable's first code, from the parameters, 32 bits of `noise` and `random`.

        By default a variable is uniform over its range if `random`, and otherwise nearest to zero.
        """
        return {
            name: select(n.random, spread(wrap(n.noise >> index % 4 * 8, 8), field), field.code(0))
            for index, (name, field) in enumerate(self.variables.items())
        }

    def sense(self, level: Value) -> dict[str, Value]:
        """The signals that links read from an input."""
        return dict.fromkeys(self.emits, level)

    def step(self, n: Neuron) -> dict[str, Value]:
        return self.equations(n) if self.bits is None else self.update(n)

    def link_kinds(self, chosen: np.ndarray, source: AtLinks, target: AtLinks) -> np.ndarray:
        """Each link's position in `links`, from the one `chosen` for it and from its two ends."""
        return source(self.kind_parameter) if self.kind_parameter else chosen

    @property
    def members(self) -> tuple[NeuronModel, ...]:
        """The plain models that it is made of. With several, the first parameter is `type`."""
        return (self,)

    def type_of(self, codes: Sequence[Any] | np.ndarray) -> int:
        """The place in `members` of the neuron that has these parameters."""
        return int(codes[0]) if len(self.members) > 1 else 0

    def unused(self, member: int) -> set[str]:
        """The parameters that mean nothing to a neuron of that type."""
        return set()

    def term(self, kind: str, weight: Value, signal: Value) -> Value:
        """What one link adds to its kind's total. An `Address` link's weight is its position."""
        gather = self.links[kind]
        if isinstance(gather, AnyOf) and gather.centred:
            top = self.variables[gather.signal].top
            return select(2 * signal > top, 1, 2 * signal < top)
        if isinstance(gather, AnyOf):
            return signal > 0
        if isinstance(gather, Address):
            return signal * lookup(self.digits, weight)
        if self.bits is None:
            counted = 2 * signal - 1 if gather.centred else signal
            return weight * counted if self.weight else counted
        weights, signals = self._factors[kind]
        return weights(weight) * signals(signal)

    def scale(self, name: str) -> Scale:
        """The meaning of the integer that `update` sees under `name`."""
        if name in self._factors:
            weights, signals = self._factors[name]
            return Scale(Fraction(0), weights.scale.step * signals.scale.step)
        return self.fields[name].scale

    def rate(self, time_constant: float | Fraction) -> Fraction:
        """The tick as a fraction of a time constant."""
        return exact(self.tick) / exact(time_constant)

    @cached_property
    def digits(self) -> list[int]:
        """The place value of each link of an `Address`."""
        width = self.variables[self.emits[0]].width
        return [1 << width * position for position in range(MAX_TABLE_BITS // width)]

    @cached_property
    def synapse_weight(self) -> Field:
        """The weight as memory holds it."""
        return Field(Count(0, len(self.digits) - 1), None) if self.has_table else self.weight_field

    @cached_property
    def _factors(self) -> dict[str, tuple[Combination, Combination]]:
        # A link with no weight counts once.
        weight = self.weight_field.scale if self.weight else Scale(Fraction(1), Fraction(1))
        return {
            kind: (
                Combination((1, weight)),
                Combination(
                    (1 + gather.centred, self.variables[gather.signal].scale),
                    constant=-gather.centred,
                ),
            )
            for kind, gather in self.links.items()
            if isinstance(gather, Sum)
        }

    def _check_declarations(self) -> None:
        names = [*self.parameters, *self.state, *self.signals, *self.links]
        for name in names:
            reserved = name in ("name", "noise", "random", "table")
            plain = name.isascii() and name.isidentifier() and name.islower()
            if reserved or not plain or names.count(name) > 1:
                raise ModelError(f"the {self.name} model cannot use the name {name!r}")
        for name in (*self.emits, self.motor):
            if name not in self.signals:
                raise ModelError(f"{name!r} is not among the {self.name} model's signals")
        if self.signals[self.motor] not in (SIGNAL, Range(0, 1, middle=True)):
            raise ModelError(f"the {self.name} model's motor signal must be Range(0, 1)")
        if any(field.limits[0] < 0 for field in self.fields.values() if not field.continuous):
            raise ModelError(f"a Count of the {self.name} model starts below 0")
        if self.has_table and len(self.links) > 1:
            raise ModelError(f"the {self.name} model mixes an Address with other links")
        if not 0 <= self.noise_bits <= 16:
            raise ModelError(f"noise_bits must be 0 to 16, not {self.noise_bits}")

    def settings(self) -> dict[str, Any]:
        """The arguments of `neuron_model` that give this model."""
        return {"name": self.name, **vars(self.widths), "tick": self.tick}

    @property
    def label(self) -> str:
        """For naming files."""
        others = {"w": self.widths.weight_bits, "s": self.widths.state_bits}
        parts = [
            self.name,
            str(self.bits),
            *(f"{k}{n}" for k, n in others.items() if n != self.bits),
        ]
        return "-".join(parts + [f"{self.tick * 1000:g}ms"] * (self.tick != DEFAULT_TICK))

    def __str__(self) -> str:
        return describe(self.name, self.widths, self.tick)


def describe(name: str, widths: Widths, tick: float) -> str:
    return f"{name} {widths}" + (f", {tick:g} s tick" if tick != DEFAULT_TICK else "")


def _fields(declared: Mapping[str, Declaration], bits: int | None) -> dict[str, Field]:
    return {name: Field(declaration, bits) for name, declaration in declared.items()}
