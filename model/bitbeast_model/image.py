"""A network packed for a core's memory."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bitbeast_tools.errors import InputError

from .core import Core
from .network import Network, Wiring, table_sizes
from .protocol import MAX_COMMANDS, MAX_RESULTS


class Ends(NamedTuple):
    """All that a STEP needs to know of a network."""

    inputs: int
    motors: tuple[int, ...]
    """For each output, its place among the neurons that report."""


@dataclass(frozen=True, eq=False)
class Image:
    """Rows of synapses, and a record for each neuron. Addresses count from the slot's own start.

    A neuron's synapses start on a fresh row and stop at its record's `end`. Tables come last.
    """

    network: Network
    rows: list[bytes]
    records: list[bytes]
    ends: Ends

    @classmethod
    def of(cls, network: Network, core: Core) -> Image:
        wiring, lanes = network.wiring, core.capacity.lanes
        rows = check_fit(wiring, core)
        padded = -(-wiring.fan_in // lanes) * lanes
        starts = np.cumsum(padded) - padded
        widths = core.synapse.widths
        cells = np.zeros(rows * lanes, "<u4")
        cells[starts[wiring.targets] + wiring.positions] = (
            wiring.sources
            | network.kinds << widths["source"]
            | network.synapse_weights << widths["source"] + widths["kind"]
        )
        tables = int(padded.sum())
        cells[tables : tables + len(network.tables)] = network.tables
        wire = cells.view(np.uint8).reshape(-1, 4)[:, : core.synapse.size]

        outputs = np.asarray(wiring.outputs, int).tolist()
        reporting = sorted(set(outputs))
        columns = {
            "end": starts + wiring.fan_in,
            "table": (tables + network.table_starts) * core.model.has_table,
            "wait": _waits(wiring),
            "report": [neuron in reporting for neuron in range(wiring.neurons)],
        } | {
            f"parameter.{name}": column
            for name, column in zip(core.model.parameters, network.parameters.T, strict=True)
        }
        records = [
            core.record.pack({name: column[neuron] for name, column in columns.items()})
            for neuron in range(wiring.neurons)
        ]
        packed = [row.tobytes() for row in wire.reshape(rows, core.row_size)]
        ends = Ends(wiring.inputs, tuple(map(reporting.index, outputs)))
        return cls(network, packed, records, ends)


def check_fit(wiring: Wiring, core: Core) -> int:
    """Refuse a network that is too large for an empty core. Return the rows that it takes."""
    capacity, lanes = core.capacity, core.capacity.lanes
    entries = int(table_sizes(core.model, wiring).sum())
    rows = int((-(-wiring.fan_in // lanes)).sum()) - (-entries // lanes)
    for what, needed, most in (
        ("neurons and inputs in a slot", wiring.neurons + wiring.inputs, capacity.signals),
        ("neurons", wiring.neurons, capacity.neurons),
        ("synapses and table entries", rows * lanes, capacity.synapses),
        ("inputs in a slot", wiring.inputs, (MAX_COMMANDS - 1) * core.levels_a_byte),
        ("outputs in a slot", len(set(wiring.outputs)), MAX_RESULTS * core.levels_a_byte),
    ):
        if needed > most:
            raise InputError(
                f"the network is too large for the core, which holds {most:,} {what}, not "
                f"{needed:,}; use fewer neurons or parts, or --backend native"
            )
    return rows


def _waits(wiring: Wiring) -> np.ndarray:
    """Which neurons, in `ordered` timing, read one that could still be in the pipeline."""
    waits, settled = np.zeros(wiring.neurons, bool), 0
    for neuron, feed in enumerate(wiring.feeds):
        if any(settled <= source < neuron for source in feed):
            waits[neuron], settled = True, neuron
    return waits
