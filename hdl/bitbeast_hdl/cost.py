"""What a `SerialCore` takes of an FPGA, worked out without synthesis."""

from operator import mul

from amaranth.lib import data

from bitbeast_model.core import Core
from bitbeast_model.framing import MAX_FRAME
from bitbeast_model.programs import trace
from bitbeast_model.protocol import WINDOWS

from .lanes import row_pipeline
from .layouts import definition
from .pipeline import pipeline

_CELLS = (2300, 26, 2.67, 1.2, 0.42)
"""For each of `cell_terms`: a least-squares fit to builds for the iCEBreaker."""
_CELLS_A_FRAME = 40
"""For each frame by which the window exceeds the narrowest."""


def buffers(core: Core, window: int = WINDOWS[0]) -> list[tuple[int, int]]:
    """The depth and width of each block RAM that it needs, besides the rows."""
    capacity, programs = core.capacity, trace(core.model)
    return [
        (capacity.neurons, core.record.bits),
        (capacity.neurons, core.state.bits),
        *[(capacity.signals, core.emitted.bits)] * capacity.lanes,
        (capacity.slots, data.Layout.cast(definition(core)).size),
        (capacity.slots, 32),
        *[(window * MAX_FRAME, 8)] * 2,
        *pipeline(programs.update).tables,
        *pipeline(programs.start).tables,
    ]


def cell_terms(core: Core) -> tuple[int, ...]:
    """What logic cells grow with: a constant, lanes, their LUTs, the neuron's, and registers."""
    lanes, programs, fields = core.capacity.lanes, trace(core.model), core.model.fields
    row = row_pipeline(core.model, lanes)
    neuron = pipeline(programs.update), pipeline(programs.start)
    carried = sum(fields[name].width for name in programs.update.inputs if name in fields)
    return (
        1,
        lanes * bool(core.model.links),
        row.logic,
        sum(each.logic for each in neuron),
        sum(each.registers for each in (row, *neuron)) + carried * (row.latency + 3),
    )


def logic_cells(core: Core, window: int = WINDOWS[0]) -> int:
    """An estimate for an iCE40, good to about 10%."""
    return round(sum(map(mul, _CELLS, cell_terms(core)))) + _CELLS_A_FRAME * (window - WINDOWS[0])
