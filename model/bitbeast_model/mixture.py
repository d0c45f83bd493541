"""Several neuron models as one, whose `type` parameter says which of them a neuron is."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from types import SimpleNamespace

import numpy as np

from bitbeast_tools.errors import InputError

from .definition import SIGNAL, AtLinks, Neuron, NeuronModel
from .fixed_point import Rescale, gate
from .levels import Choice, Declaration, Field, Range, Scale
from .operations import Value, choose, wrap
from .tracing import ModelError, Traced, variable

MAX_MEMBERS = 8
_OWN_NAMES = ("type", "output", "drive")
_TABLES = ("parameters", "state", "signals")


@cache
def recoding(source: Field, target: Field) -> Callable[[Value], Value]:
    """From a code of `source` to the nearest of `target` that lies as far up its range."""
    (low, high), (least, most) = source.limits, target.limits
    if _alike(source, target):
        return lambda code: code
    if target.continuous:
        return lambda code: least + (code - low) * ((most - least) / (high - low))
    # A range with a level at its middle has one level fewer, and needs no multiplier.
    # One adder is also all that a core has time for, as it senses an input.
    if (low, least, most) == (0, 0, high - 1) and not high & high + 1:
        half = source.width - 1
        return lambda code: wrap(code, half) + gate(code >> half, most // 2)
    if (low, least, most) == (0, 0, high + 1):
        return lambda code: code + (2 * code >= high)
    step = (target.scale.step * most) / max(1, high - low)
    return Rescale(Scale(target.scale.origin - low * step, step), target)


def _alike(one: Field, other: Field) -> bool:
    return (one.span, one.limits) == (other.span, other.limits)


def _outgoing(model: NeuronModel) -> str:
    """The signal that neurons of other types take as a level."""
    return "output" if "output" in model.signals else model.motor


class Mixture(NeuronModel):
    """Its members have one set of widths and one tick. docs/neurons.md gives the rules.

    Every neuron holds every signal that any member's links read. Those of other types are what
    their `sense` makes of its `output`. So a link needs to know only its target's type, which
    its kind says.
    """

    def __init__(self, members: Sequence[NeuronModel]) -> None:
        self._members, types = tuple(members), tuple(member.name for member in members)
        self.name = "+".join(types)
        for member in members:
            if member.has_table:
                raise InputError(
                    f"{member.name} neurons cannot be mixed, since their links address a table "
                    f"of their own; leave {member.name} out of {self.name!r}"
                )
        levels = {member.signals[member.motor] for member in members}
        level = Field(levels.pop() if len(levels) == 1 else SIGNAL, members[0].bits)
        self.motor = "output" if all(m.motor == _outgoing(m) for m in members) else "drive"
        self._names = [self._names_for(member, level) for member in members]
        """For each member, what the mixture calls each of its fields and kinds of link."""
        self._check_names()
        self.parameters = {"type": Choice(types), **self._merged("parameters")}
        self.state = self._merged("state")
        self.signals = dict.fromkeys(("output", self.motor), level.declared)
        self.signals |= {k: d for k, d in self._merged("signals").items() if k not in _OWN_NAMES}
        self._kinds = {
            names[kind]: (member, kind) for member, names in self._named() for kind in member.links
        }
        self.links = {
            names[kind]: replace(gather, signal=names[gather.signal])
            for member, names in self._named()
            for kind, gather in member.links.items()
        }
        linked = [member for member in members if member.links]
        weights = {member.weight for member in linked} or {None}
        self.weight = weights.pop() if len(weights) == 1 else Range(-1, 1)
        self.unit_weights = bool(linked) and all(member.unit_weights for member in linked)
        self.noise_bits = max(member.noise_bits for member in members)
        super().__init__(members[0].widths, members[0].tick)
        self.has_equations = all(member.has_equations for member in members)
        self.derives_kinds = bool(linked)
        self.chooses_kinds = any(member.chooses_kinds for member in members)

    def _named(self) -> list[tuple[NeuronModel, dict[str, str]]]:
        return list(zip(self._members, self._names, strict=True))

    def _names_for(self, member: NeuronModel, level: Field) -> dict[str, str]:
        """A neuron has one type for life, so members share what they declare alike."""
        names = {name: f"{member.name}_{name}" for name in (*member.fields, *member.links)}
        for name in member.fields:
            meanings = {
                (table, declared[name])
                for other in self._members
                for table in _TABLES
                if name in (declared := getattr(other, table))
            }
            if len(meanings) == 1 and name not in (*_OWN_NAMES, *member.emits):
                names[name] = name
        if member.motor not in member.emits and _alike(member.signal, level):
            names[member.motor] = self.motor
        out, given = _outgoing(member), variable("level", member.signal.span)
        if _alike(member.variables[out], level) and member.sense(given).get(out, given) is given:
            names[out] = "output"
        return names

    def _check_names(self) -> None:
        """A name that has been given a member's prefix must be nothing else's."""
        pairs = [pair for names in self._names for pair in names.items()]
        uses = Counter(ours for _, ours in pairs)
        for theirs, ours in pairs:
            if ours not in (theirs, *_OWN_NAMES) and uses[ours] > 1:
                raise ModelError(f"two members of {self.name!r} need the name {ours!r}; rename one")

    def _merged(self, table: str) -> dict[str, Declaration]:
        return {
            names[name]: declared
            for member, names in self._named()
            for name, declared in getattr(member, table).items()
        }

    @property
    def members(self) -> tuple[NeuronModel, ...]:
        return self._members

    def unused(self, member: int) -> set[str]:
        return set(self.parameters) - {"type", *self._names[member].values()}

    def link_kinds(self, chosen: np.ndarray, source: AtLinks, target: AtLinks) -> np.ndarray:
        """A link keeps its place among a member's kinds. One that its target ignores has kind 0."""
        places = np.array([list(member.links).index(kind) for member, kind in self._kinds.values()])
        kinds, first, sending, taking = np.zeros_like(chosen), 0, source("type"), target("type")
        for index, (member, names) in enumerate(self._named()):
            if count := len(member.links):
                own = member.link_kinds(
                    places[chosen] % count,
                    _renamed(source, names, sending == index),  # another type is like an input
                    _renamed(target, names, taking == index),
                )
                kinds, first = np.where(taking == index, first + own, kinds), first + count
        return kinds.astype(np.int32)

    def term(self, kind: str, weight: Value, signal: Value) -> Value:
        member, own = self._kinds[kind]
        code = recoding(self.weight_field, member.weight_field)(weight) if member.weight else 0
        return member.term(own, code, signal)

    def sense(self, level: Value) -> dict[str, Value]:
        return {
            names[name]: signal
            for member, names in self._named()
            for name, signal in member.sense(recoding(self.signal, member.signal)(level)).items()
        }

    def update(self, n: Neuron) -> dict[str, Value]:
        def step(member: NeuronModel, own: dict[str, Value]) -> dict[str, Value]:
            noise = n.noise >> self.noise_bits - member.noise_bits
            return member.step(SimpleNamespace(**own, noise=noise))

        return self._by_type(n, step)

    equations = update

    def start(self, n: Neuron) -> dict[str, Value]:
        return self._by_type(
            n,
            lambda member, own: member.start(
                SimpleNamespace(**own, noise=n.noise, random=n.random)
            ),
        )

    def _by_type(
        self, n: Neuron, method: Callable[[NeuronModel, dict[str, Value]], dict[str, Value]]
    ) -> dict[str, Value]:
        """Every variable, from what `method` makes of the neuron as its own member sees it."""

        def outcome(member: NeuronModel, names: Mapping[str, str]) -> dict[str, Value]:
            own = method(member, {k: vars(n)[ours] for k, ours in names.items() if ours in vars(n)})
            levels = {
                ours: recoding(member.variables[theirs], self.signal)(own[theirs])
                for ours, theirs in (("output", _outgoing(member)), (self.motor, member.motor))
            }
            given = {names[name]: value for name, value in own.items()}
            return self._idle | self.sense(levels["output"]) | levels | given

        if not isinstance(n.type, Traced):
            return outcome(self._members[n.type], self._names[n.type])
        outcomes = [outcome(*each) for each in self._named()]
        return {name: choose(n.type, [each[name] for each in outcomes]) for name in self.variables}

    @cached_property
    def _idle(self) -> dict[str, Value]:
        """What a variable holds in a neuron whose type has no use for it."""
        return {name: field.code(0) for name, field in self.variables.items()}


def _renamed(codes: AtLinks, names: Mapping[str, str], where: np.ndarray) -> AtLinks:
    return lambda name: codes(names[name]) * where
