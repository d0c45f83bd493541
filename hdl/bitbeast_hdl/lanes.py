"""Gathers a row of synapses in every clock."""

from functools import cache
from typing import Any

from amaranth import Module, Mux, Shape, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from bitbeast_model.core import Core
from bitbeast_model.definition import NeuronModel
from bitbeast_model.fixed_point import gate
from bitbeast_model.operations import sum_tree
from bitbeast_model.programs import synapse_terms, trace
from bitbeast_model.tracing import Program, variable

from .lowering import width
from .memories import layout, ram
from .pipeline import Pipeline, delayed


@cache
def row_pipeline(model: NeuronModel, count: int) -> Pipeline:
    """From `count` synapses and their signals to a sum for each kind of link."""
    lanes = []
    for lane in range(count):
        terms = synapse_terms(model, f"{lane}.")
        used = variable(f"{lane}.used", (0, 1))
        lanes.append({kind: gate(used, term) for kind, term in terms.items()})
    sums = {kind: sum_tree([terms[kind] for terms in lanes]) for kind in model.links}
    return Pipeline(Program.of(sums))


class Lanes(wiring.Component):
    """Each lane reads its own copy of the slot's signals, which `write` fills.

    `totals` holds a neuron's sums `latency` clocks after its `last` row. A lane counts only if it
    is `used` and its source is among the slot's `signals`, so no slot sees what another left.
    """

    def __init__(self, core: Core) -> None:
        self._core = core
        self._pipeline = row_pipeline(core.model, core.capacity.lanes)
        self.latency = 2 + self._pipeline.latency
        capacity = core.capacity
        spans = {kind: span or (0, 0) for kind, span in trace(core.model).totals.items()}
        totals = {kind: Shape(width(span), span[0] < 0) for kind, span in spans.items()}
        super().__init__(
            {
                "write": In(1),
                "write_address": In(range(capacity.signals)),
                "write_data": In(layout(core.emitted)),
                "row": In(data.ArrayLayout(layout(core.synapse), capacity.lanes)),
                "valid": In(1),
                "last": In(1),
                "used": In(capacity.lanes),
                "signals": In(range(capacity.signals + 1)),
                "totals": Out(data.StructLayout(totals)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, core = Module(), self._core
        if not core.model.links:
            return m
        inputs: dict[str, Any] = {}
        for lane in range(core.capacity.lanes):
            read, write = ram(m, f"signals{lane}", layout(core.emitted), core.capacity.signals)
            synapse = self.row[lane]
            used = self.used[lane] & (synapse.source < self.signals)
            m.d.comb += [
                write.en.eq(self.write),
                write.addr.eq(self.write_address),
                write.data.eq(self.write_data),
                read.addr.eq(synapse.source),
            ]
            inputs[f"{lane}.used"] = delayed(m, used, 1)
            inputs |= {f"{lane}.{key}": delayed(m, synapse[key], 1) for key in ("kind", "weight")}
            inputs |= {f"{lane}.signal.{key}": read.data[key] for key in core.model.emits}

        sums = self._pipeline.build(m, inputs)
        fresh = Signal(init=1)
        last = delayed(m, self.last, self.latency - 1)
        with m.If(delayed(m, self.valid, self.latency - 1, reset=True)):
            m.d.sync += fresh.eq(last)
            for kind, row_sum in sums.items():
                m.d.sync += self.totals[kind].eq(Mux(fresh, 0, self.totals[kind]) + row_sum)
        return m
