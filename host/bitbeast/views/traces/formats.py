"""Writes a trace for a spreadsheet or for a waveform viewer."""

import csv
from typing import Any, TextIO

from vcd import VCDWriter

from bitbeast.views.traces import Trace
from bitbeast_tools.names import identifiers


def write_csv(trace: Trace, file: Any) -> None:
    """Every heading starts with a word of ours, so no name can become a formula."""
    columns, writer = trace.columns(), csv.writer(file, lineterminator="\n")
    writer.writerow(["tick", *map(".".join, columns)])
    series = [column.tolist() for column in columns.values()]
    writer.writerows(zip(trace.ticks, *series, strict=True))


def write_vcd(trace: Trace, file: TextIO) -> None:
    model, columns = trace.controller.network.model, trace.columns()
    microseconds, names = (
        round(model.tick * 1e6),
        dict.fromkeys(p for path in columns for p in path),
    )
    safe = dict(zip(names, identifiers(names), strict=True))
    writer = VCDWriter(file, timescale="1 us", date="", comment=str(model))
    variables = []
    for path in columns:
        field = model.variables[path[-1]] if path[0] == "neuron" else model.signal
        *scope, name = (safe[part] for part in path)
        kind, size = ("real", 64) if field.continuous else ("wire", field.width)
        variables.append((writer.register_var(scope, name, kind, size), field.continuous))
    for tick, *values in zip(
        trace.ticks, *(each.tolist() for each in columns.values()), strict=True
    ):
        for (variable, real), value in zip(variables, values, strict=True):
            writer.change(variable, tick * microseconds, value if real else int(value))
    writer.close((trace.ticks[-1] + 1) * microseconds)


WRITERS = {".csv": write_csv, ".vcd": write_vcd}
