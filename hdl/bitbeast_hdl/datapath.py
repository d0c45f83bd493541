"""The neuron array's memories, and the pipeline that runs operations on them."""

from collections.abc import Mapping
from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from bitbeast_model.core import Core
from bitbeast_model.definition import NeuronModel
from bitbeast_model.programs import trace
from bitbeast_model.tracing import ModelError

from .fetch import Fetch
from .lanes import Lanes
from .layouts import BYTES, Action, load_port, operation
from .memories import RowMemory, layout, ram
from .order import Order
from .packer import Packer
from .pipeline import Pipeline, delayed, pipeline

_TABLE_LATENCY = 3


def sense_pipeline(model: NeuronModel) -> Pipeline:
    """From an input's level to its signals. A model that needs more than a clock is refused."""
    if (sense := pipeline(trace(model).sense)).latency > 1:
        raise ModelError(
            f"the {model.name} model's sense() is too long for one clock of the neuron array; "
            "shorten it, or make it one lookup()"
        )
    return sense


class Datapath(wiring.Component):
    """Past `Fetch` nothing stalls, so a neuron's context just travels beside its sums.

    `closed` pulses when a closing operation has had all its effects, and `idle` says that every
    operation has. `load` may be used only when idle.
    """

    def __init__(self, core: Core, rows: type[RowMemory]) -> None:
        self._core, capacity = core, core.capacity
        self._rows = rows(capacity.rows, core.synapse.bits * capacity.lanes)
        self._fetch, self._lanes, self._packer = Fetch(core), Lanes(core), Packer(core.bits)
        self._order = Order(core)
        self.latencies: dict[Any, int] = {}
        """Once elaborated, the clocks from an UPDATE or a START to its write."""
        super().__init__(
            {
                "operations": In(stream.Signature(operation(core))),
                "load": In(load_port(core)),
                "results": Out(BYTES),
                "closed": Out(1),
                "idle": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, core = Module(), self._core
        m.submodules.rows = self._rows
        m.submodules.fetch = fetch = self._fetch
        m.submodules.lanes = self._lanes
        m.submodules.order = order = self._order
        m.submodules.packer = self._packer
        wiring.connect(m, wiring.flipped(self.operations), fetch.operations)
        record, load_record = ram(m, "records", layout(core.record), core.capacity.neurons)
        state, self._store = ram(m, "states", layout(core.state), core.capacity.neurons)
        m.d.comb += [
            record.addr.eq(self.operations.payload.neuron),
            record.en.eq(self.operations.valid & self.operations.ready & ~self.load.record),
            state.addr.eq(record.addr),
            state.en.eq(record.en),
            fetch.record.eq(record.data),
            load_record.en.eq(self.load.record),
            load_record.addr.eq(self.load.record_address),
            load_record.data.eq(self.load.record_data),
            self._rows.address.eq(Mux(self.load.row, self.load.row_address, fetch.row)),
            self._rows.write.eq(self.load.row),
            self._rows.write_data.eq(self.load.row_data),
        ]

        self._publish(m, state.data)
        self._update(m, state.data)
        self._start(m)
        self._answer(m, state.data)
        m.d.comb += [
            order.current.eq(fetch.current),
            self._store.addr.eq(order.neuron),
            fetch.in_flight.eq(order.in_flight),
            self.idle.eq(~fetch.occupied & ~order.in_flight),
        ]
        return m

    def _doing(self, action: Any) -> Any:
        return self._fetch.active & (self._fetch.current.action == action)

    def _parameters(self) -> dict[str, Any]:
        names = self._core.model.parameters
        return {name: self._fetch.record[f"parameter.{name}"] for name in names}

    def _publish(self, m: Module, state: Any) -> None:
        """Write signals in the stage that reads them, so that slots stay in order."""
        model, current, lanes = self._core.model, self._fetch.current, self._lanes
        sensed = sense_pipeline(model).build(m, {"level": current.level})
        sensing = delayed(m, self._doing(Action.SENSE), 1, reset=True)
        m.d.comb += [
            lanes.write.eq(sensing | delayed(m, self._doing(Action.PUBLISH), 1, reset=True)),
            lanes.write_address.eq(delayed(m, current.signal, 1)),
        ]
        for name in model.emits:
            m.d.comb += lanes.write_data[name].eq(
                Mux(sensing, sensed[name], delayed(m, state[name], 1))
            )

    def _update(self, m: Module, state: Any) -> None:
        """Gather, update and write back."""
        model, fetch, lanes = self._core.model, self._fetch, self._lanes
        current, updating = fetch.current, self._doing(Action.UPDATE)
        m.d.comb += [
            lanes.row.eq(self._rows.read_data),
            lanes.valid.eq(delayed(m, updating, 1, reset=True)),
            lanes.last.eq(delayed(m, fetch.last, 1)),
            lanes.used.eq(delayed(m, fetch.used, 1)),
            lanes.signals.eq(delayed(m, current.signals, 1)),
        ]
        whole = updating & fetch.last
        clocks = 1 + lanes.latency if model.links else 1
        gathered = {kind: lanes.totals[kind] for kind in model.links}
        if model.has_table:
            gathered = dict.fromkeys(gathered, self._entry(m, whole, clocks))
            clocks += _TABLE_LATENCY

        own = self._parameters() | {name: state[name] for name in model.variables}
        own["noise"] = current.noise[32 - model.noise_bits :]
        program = trace(model).update
        carried = {name: delayed(m, own[name], clocks) for name in own if name in program.inputs}
        update = pipeline(program)
        updated = update.build(m, carried | gathered)
        clocks += update.latency

        done = self._write_back(m, whole, clocks, updated)
        self.latencies[Action.UPDATE] = clocks
        publish, report, closing = (
            done & delayed(m, flag, clocks)
            for flag in (current.publish, current.report & fetch.record.report, current.closing)
        )
        with m.If(publish):
            m.d.comb += [lanes.write.eq(1), lanes.write_address.eq(self._order.signal)]
            m.d.comb += [lanes.write_data[name].eq(updated[name]) for name in model.emits]
        m.d.comb += [
            self._packer.level.eq(updated[model.motor]),
            self._packer.valid.eq(report),
            self._packer.flush.eq(closing),
        ]

    def _entry(self, m: Module, whole: Any, clocks: int) -> Any:
        """Read a neuron's own table, which borrows the row memory from `Fetch` for a clock."""
        core, fetch = self._core, self._fetch
        place = core.capacity.lanes.bit_length() - 1
        # A core with tables runs one slot at a time, so the slot's bounds are still current.
        first_row, rows = fetch.current.first_row, fetch.current.rows
        cell = delayed(m, delayed(m, fetch.record.table, clocks) + self._lanes.totals.as_value(), 1)
        inside = Signal()
        m.d.comb += inside.eq(cell[place:] < rows)
        m.d.comb += fetch.hold.eq(delayed(m, whole, clocks + 1, reset=True))
        with m.If(fetch.hold):
            m.d.comb += self._rows.address.eq(first_row + cell[place:])
        word = self._rows.read_data.word_select(delayed(m, cell[:place], 1), core.synapse.bits)
        return delayed(m, Mux(delayed(m, inside, 1), word[: core.bits], 0), 1)

    def _start(self, m: Module) -> None:
        current, starting = self._fetch.current, self._doing(Action.START)
        start = pipeline(trace(self._core.model).start)
        drawn = {"noise": current.noise, "random": current.random_start}
        started = start.build(m, self._parameters() | drawn)
        self._write_back(m, starting, start.latency, started)
        self.latencies[Action.START] = start.latency

    def _write_back(self, m: Module, begun: Any, clocks: int, values: Mapping[str, Any]) -> Any:
        current, store = self._fetch.current, self._store
        done = delayed(m, begun, clocks, reset=True)
        leading, closing = delayed(m, current.leading, clocks), delayed(m, current.closing, clocks)
        with m.If(begun):
            m.d.comb += self._order.begun.eq(1)
        with m.If(done):
            m.d.comb += [self._order.done.eq(1), self._order.leading.eq(leading)]
            m.d.comb += [store.en.eq(1), self.closed.eq(closing)]
            m.d.comb += [store.data[name].eq(value) for name, value in values.items()]
        return done

    def _answer(self, m: Module, state: Any) -> None:
        """REPORT and READ, which come only when nothing is in flight."""
        core, fetch, packer = self._core, self._fetch, self._packer
        wiring.connect(m, packer.bytes, wiring.flipped(self.results))
        with m.If(self._doing(Action.REPORT)):
            m.d.comb += [
                packer.level.eq(state[core.model.motor]),
                packer.valid.eq(fetch.record.report),
                packer.flush.eq(fetch.current.closing),
                self.closed.eq(fetch.current.closing),
            ]
        parts = Signal(data.ArrayLayout(8, core.state.size))
        m.d.comb += parts.eq(Cat(state))
        with m.If(self._doing(Action.READ)):
            m.d.comb += [
                self.results.valid.eq(1),
                self.results.payload.eq(parts[fetch.part]),
                self.closed.eq(fetch.current.closing & fetch.last),
            ]
