"""A neuron model whose signals take an evolved number of updates to reach its links."""

from dataclasses import replace

import numpy as np

from bitbeast_tools.errors import InputError

from .definition import AtLinks, Neuron, NeuronModel
from .levels import Count
from .operations import Value, choose

MAX_DELAY = 8


class Delayed(NeuronModel):
    """`model`, with a `delay` of 0 to `most` updates. Motors and inputs are not delayed.

    Links read `NAME_sent` in place of the signal `NAME`. The shift register is `NAME` itself and
    then `NAME_ago1`, `NAME_ago2` and so on.
    """

    def __init__(self, model: NeuronModel, most: int) -> None:
        self._model, self.name = model, f"{model.name}@{most}"
        if not model.links:
            raise InputError(f"{model.name} neurons have no links to delay; leave out @{most}")
        self._sent = {name: f"{name}_sent" for name in model.emits}
        self._older = {name: [f"{name}_ago{k}" for k in range(1, most)] for name in model.emits}
        added = {
            copy: model.signals[name]
            for name in model.emits
            for copy in (*self._older[name], self._sent[name])
        }
        if taken := sorted({"delay", *added} & {*model.fields, *model.links}):
            raise InputError(f"{model.name} cannot be delayed, since it has its own {taken[0]!r}")
        self.parameters = {**model.parameters, "delay": Count(0, most)}
        self.state, self.signals = model.state, {**model.signals, **added}
        self.links = {k: replace(g, signal=self._sent[g.signal]) for k, g in model.links.items()}
        self.weight, self.unit_weights = model.weight, model.unit_weights
        self.motor, self.noise_bits = model.motor, model.noise_bits
        self.kind_parameter = model.kind_parameter
        super().__init__(model.widths, model.tick)
        self.has_equations = model.has_equations
        self.chooses_kinds, self.derives_kinds = model.chooses_kinds, model.derives_kinds

    @property
    def members(self) -> tuple[NeuronModel, ...]:
        return self._model.members

    def unused(self, member: int) -> set[str]:
        return self._model.unused(member)

    def link_kinds(self, chosen: np.ndarray, source: AtLinks, target: AtLinks) -> np.ndarray:
        return self._model.link_kinds(chosen, source, target)

    def term(self, kind: str, weight: Value, signal: Value) -> Value:
        return self._model.term(kind, weight, signal)

    def sense(self, level: Value) -> dict[str, Value]:
        return {self._sent[name]: signal for name, signal in self._model.sense(level).items()}

    def update(self, n: Neuron) -> dict[str, Value]:
        new = dict(self._model.step(n))
        for name, older in self._older.items():
            past = [getattr(n, each) for each in (name, *older)]
            new[self._sent[name]] = choose(n.delay, [new[name], *past])
            new.update(zip(older, past, strict=False))
        return new

    equations = update

    def start(self, n: Neuron) -> dict[str, Value]:
        """As if the neuron had always given its first signals."""
        first = self._model.start(n)
        return first | {
            copy: first[name]
            for name, older in self._older.items()
            for copy in (*older, self._sent[name])
        }
