"""Reads commands, refuses the faulty ones, and hands the others on."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from bitbeast_model.core import Core, Word
from bitbeast_model.network import MAX_ITERATIONS, TIMINGS
from bitbeast_model.protocol import DEFINITION, SEED, STRETCH, Opcode, Status

from .layouts import BEAT, load_port, operation
from .memories import layout
from .sequencer import SYNC, Job, Sequencer
from .slot_table import SlotTable


class Interpreter(wiring.Component):
    """After a faulty command it skips the rest of the frame, and `status` names the fault.

    `closed` and `idle` come from the datapath. A step may begin while the one before drains, if
    that one is synchronous and in another slot. Every other command waits for an empty pipeline.
    """

    def __init__(self, core: Core) -> None:
        self._core = core
        self._table, self._sequencer = SlotTable(core), Sequencer(core)
        self._operands = Signal(8 * max(DEFINITION.size, core.row_size, core.record.size))
        super().__init__(
            {
                "commands": In(stream.Signature(BEAT)),
                "status": Out(8),
                "operations": Out(stream.Signature(operation(core))),
                "load": Out(load_port(core)),
                "closed": In(1),
                "idle": In(1),
            }
        )

    def _operand(self, word: Word) -> Any:
        """Bytes enter from the top, so the latest word lies there."""
        return layout(word)(self._operands[-8 * word.size :][: word.bits])

    def _propose(self, m: Module) -> Any:
        """Offer DEFINE's operands to the slot table. Returns whether they are possible."""
        given, proposal = self._operand(DEFINITION), self._table.proposal
        capacity = self._core.capacity
        signals = given.neurons + given.inputs
        m.d.comb += [proposal[key].eq(given[key]) for key in DEFINITION.widths if key != "inputs"]
        m.d.comb += proposal.signals.eq(signals)
        possible = Signal()
        m.d.sync += possible.eq(
            (given.first_row + given.rows <= capacity.rows)
            & (given.first_neuron + given.neurons <= capacity.neurons)
            & (signals <= capacity.signals)
            & (given.timing < len(TIMINGS))
            & (given.iterations + given.jitter <= MAX_ITERATIONS)
            & Mux(given.neurons == 0, given.rows == 0, given.iterations != 0)
        )
        return possible

    def elaborate(self, platform: object) -> Module:
        m, core, commands = Module(), self._core, self.commands
        m.submodules.table = table = self._table
        m.submodules.sequencer = sequencer = self._sequencer
        wiring.connect(m, sequencer.operations, wiring.flipped(self.operations))
        byte, end, entry = commands.payload.byte, commands.payload.end, table.entry
        slot = Signal(8)
        opcode = Signal(3)
        stepping = Signal()
        wanted = Signal(range(len(self._operands) // 8 + 1))
        offset = Signal(range(max(core.capacity.rows, core.capacity.signals) + 1))
        stop = Signal(17)
        stretch, seed = self._operand(STRETCH), self._operand(SEED).seed
        loading_rows, resetting = opcode == Opcode.LOAD_ROWS, opcode == Opcode.RESET
        word_size = Mux(loading_rows, core.row_size, core.record.size)
        possible = self._propose(m)

        size, synapses = 8 * core.synapse.size, self._operands[-8 * core.row_size :]
        cells = (synapses[at : at + core.synapse.bits] for at in range(0, len(synapses), size))
        m.d.comb += [
            table.slot.eq(slot),
            table.new_generator.eq(sequencer.generator),
            sequencer.slot.eq(entry),
            sequencer.seed.eq(Mux(resetting, seed, table.generator)),
            sequencer.offset.eq(offset),
            sequencer.stop.eq(stop),
            sequencer.idle.eq(self.idle),
            sequencer.commands.valid.eq(commands.valid),
            sequencer.commands.payload.eq(commands.payload),
            self.load.row_address.eq(entry.first_row + offset),
            self.load.row_data.eq(Cat(cells)),
            self.load.record_address.eq(entry.first_neuron + offset),
            self.load.record_data.eq(self._operand(core.record)),
        ]

        draining = Signal(2)
        may_follow = Signal()
        previous = Signal.like(slot)
        m.d.sync += draining.eq(draining + (sequencer.done & ~sequencer.truncated) - self.closed)
        quiet = (draining == 0) & self.idle
        follows = stepping & may_follow & (draining < 2) & (slot != previous)

        def fail(status: Status) -> None:
            m.d.sync += self.status.eq(status)
            m.next = "SKIP"

        def take_byte() -> Any:
            m.d.comb += commands.ready.eq(~end)
            with m.If(commands.valid & end):
                fail(Status.TRUNCATED)
            return commands.valid & ~end

        def take_operands(then: str) -> None:
            with m.If(take_byte()):
                m.d.sync += [
                    self._operands.eq(Cat(self._operands[8:], byte)),
                    wanted.eq(wanted - 1),
                ]
                with m.If(wanted == 1):
                    m.next = then

        def run(job: Any) -> None:
            m.d.comb += sequencer.job.eq(job)
            overlapping = stepping & (entry.timing == SYNC) & (not core.model.has_table)
            m.d.sync += [previous.eq(slot), may_follow.eq(overlapping)]
            m.next = "RUN"

        with m.FSM():
            with m.State("OPCODE"):
                with m.If(commands.valid & end):
                    m.next = "SKIP"
                with m.Elif(commands.valid & table.ready):
                    m.d.comb += commands.ready.eq(1)
                    m.d.sync += [stepping.eq(byte[7]), opcode.eq(Mux(byte[7], 0, byte))]
                    with m.If(byte[7]):
                        m.d.sync += slot.eq(byte[:7])
                        m.next = "LOOK_UP"
                    with m.Elif(byte == Opcode.CLEAR):
                        m.next = "CLEAR"
                    with m.Elif((byte >= Opcode.DEFINE) & (byte <= Opcode.READ)):
                        m.next = "SLOT"
                    with m.Else():
                        fail(Status.UNKNOWN_COMMAND)

            with m.State("SLOT"):
                sizes = Mux(resetting, SEED.size, STRETCH.size)
                with m.If(take_byte()):
                    m.d.sync += slot.eq(byte)
                    m.d.sync += wanted.eq(Mux(opcode == Opcode.DEFINE, DEFINITION.size, sizes))
                    m.next = "OPERANDS"

            with m.State("OPERANDS"):
                take_operands("LOOK_UP")

            with m.State("LOOK_UP"):
                m.d.sync += [offset.eq(stretch.offset), stop.eq(stretch.offset + stretch.count)]
                with m.If(slot >= core.capacity.slots):
                    fail(Status.NO_SUCH_SLOT)
                with m.Elif(quiet | follows):
                    m.next = "CHECK"

            with m.State("CHECK"):
                needs_reset = stepping | (opcode == Opcode.READ)
                with m.If(opcode == Opcode.DEFINE):
                    m.d.comb += table.define.eq(possible)
                    m.next = "TABLE"
                    with m.If(~possible):
                        fail(Status.OUT_OF_RANGE)
                with m.Elif((entry.neurons == 0) | (needs_reset & (table.generator == 0))):
                    fail(Status.SLOT_NOT_READY)
                with m.Elif(stepping):
                    run(Job.STEP)
                with m.Elif(resetting & (seed != 0)):
                    run(Job.RESET)
                with m.Elif(
                    resetting
                    | (stretch.count == 0)
                    | (stop > Mux(loading_rows, entry.rows, entry.neurons))
                ):
                    fail(Status.OUT_OF_RANGE)
                with m.Elif(opcode == Opcode.READ):
                    run(Job.READ)
                with m.Else():
                    m.d.sync += wanted.eq(word_size)
                    m.next = "WORD"

            with m.State("WORD"):
                take_operands("WRITE")

            with m.State("WRITE"):
                m.d.comb += [self.load.row.eq(loading_rows), self.load.record.eq(~loading_rows)]
                m.d.sync += [offset.eq(offset + 1), wanted.eq(word_size)]
                m.next = "WORD"
                with m.If(offset + 1 == stop):
                    m.next = "OPCODE"

            with m.State("RUN"):
                m.d.comb += commands.ready.eq(sequencer.commands.ready)
                m.d.comb += table.store.eq(sequencer.done)
                with m.If(sequencer.truncated):
                    fail(Status.TRUNCATED)
                with m.Elif(sequencer.done):
                    m.next = "OPCODE"

            with m.State("CLEAR"):
                with m.If(quiet):
                    m.d.comb += table.clear.eq(1)
                    m.next = "TABLE"

            with m.State("TABLE"):
                with m.If(table.ready & table.overlap):
                    fail(Status.OVERLAP)
                with m.Elif(table.ready):
                    m.next = "OPCODE"

            with m.State("SKIP"):
                m.d.comb += commands.ready.eq(quiet)
                with m.If(quiet & commands.valid & end):
                    m.d.sync += self.status.eq(Status.OK)
                    m.next = "OPCODE"
        return m
