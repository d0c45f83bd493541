"""No command reaches the memory of a slot that it does not name."""

from itertools import combinations
from pathlib import Path
from typing import Any

from amaranth import Cat

from bitbeast_hdl.layouts import Action
from bitbeast_hdl.pipeline import delayed
from bitbeast_hdl.sequencer import Job
from bitbeast_model.core import Core
from bitbeast_model.protocol import Opcode

from .command_lemmas import command_lemmas, sequencer_lemmas, table_lemmas
from .flight_lemmas import flight_lemmas, order_lemmas
from .harness import Harness, implies
from .prover import prove
from .watch import Watch, apart, fits


def _writes(watch: Watch) -> dict[str, Any]:
    named, rows, records, states = watch.named, watch.rows, watch.records, watch.states
    clearing = ~watch.cleared | (watch.opcode == Opcode.CLEAR)
    due = [flights[0] for flights in watch.flights.values()]
    return {
        "slots never overlap": implies(
            watch.cleared, *(apart(a, b) for a, b in combinations(watch.slots, 2))
        ),
        "slots lie within the core": implies(
            watch.cleared, *(fits(entry, watch.core) for entry in watch.slots)
        ),
        "entries change only when nothing is under way": implies(
            watch.entries.write.en, watch.datapath.idle
        ),
        **{
            f"{name} are written only for their slot": implies(
                ram.write.en & ~clearing, ram.write.addr == named
            )
            for name, ram in (("entries", watch.entries), ("generators", watch.generators))
        },
        "rows are written only for their slot": implies(
            rows.write.en, watch.owns_row(named, rows.write.addr)
        ),
        "records are written only for their slot": implies(
            records.write.en, watch.owns_neuron(named, records.write.addr)
        ),
        "states are written only for their slot": implies(
            states.write.en,
            Cat(flight.valid for flight in due).any(),
            *(implies(f.valid, watch.owns_neuron(f.slot, states.write.addr)) for f in due),
        ),
    }


def _reads(harness: Harness, watch: Watch) -> dict[str, Any]:
    def before(value: Any) -> Any:
        return delayed(harness.m, value, 1)

    lanes = watch.design.part("datapath.lanes")
    generator, row = watch.generators.read, watch.rows.read
    own_row = row.en & watch.owns_row(watch.owner, row.addr)
    sensing = watch.datapath.operations.payload.action == Action.SENSE
    claims = {
        "a job starts from its slot's entry and generator": implies(
            watch.job != Job.NONE,
            watch.table.entry == watch.entry(watch.named),
            before(generator.en & (generator.addr == watch.named)),
        ),
        "synapses count only from their slot's rows": implies(
            lanes.valid & lanes.used.any(), before(own_row)
        ),
    }
    # A SENSE is for an input, which has no record and no state: it uses neither.
    for name, read in (("records", watch.records.read), ("states", watch.states.read)):
        claims[f"{name} are read only for their slot"] = (read.en == watch.issuing) & implies(
            read.en & ~sensing, watch.owns_neuron(watch.named, read.addr)
        )
    if watch.core.model.has_table:
        looking_up = watch.fetch.hold & watch.design.signal("datapath.inside", "comb")
        harness.goals["a table is read"] = looking_up
        claims["tables are read only from their slot's rows"] = implies(
            looking_up,
            own_row,
            *(implies(f.valid, f.slot == watch.owner) for f in watch.flights[Action.UPDATE]),
        )
    return claims


def isolation(core: Core) -> Harness:
    """A `NeuronArray` with any commands at any pace, and anything in its RAMs."""
    harness = Harness()
    watch = Watch(harness, core)
    harness.claims = _writes(watch) | _reads(harness, watch)
    for lemmas in (table_lemmas, command_lemmas, sequencer_lemmas, flight_lemmas, order_lemmas):
        harness.lemmas |= lemmas(watch)
    harness.goals |= {
        "two slots are defined": watch.cleared
        & (watch.slots[0].neurons != 0)
        & (watch.slots[1].neurons != 0),
        "a row is loaded": watch.rows.write.en,
        "a record is loaded": watch.records.write.en,
        "a neuron is updated": watch.flights[Action.UPDATE][0].valid,
    }
    return harness


def prove_isolation(core: Core, folder: Path) -> list[str]:
    """Prove the claims of `isolation` and return their names, or raise `Unproved`."""
    return prove(isolation(core), folder)
