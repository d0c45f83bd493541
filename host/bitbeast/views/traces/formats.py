"""A trace as text for a spreadsheet, a waveform viewer or a program, a part at a time."""

import csv
import io
import json
from collections.abc import Iterator
from itertools import chain
from typing import IO, Any

import numpy as np
from vcd import VCDWriter

from bitbeast.views.traces import Trace
from bitbeast_tools.names import identifiers


def as_csv(parts: Iterator[Trace]) -> Iterator[str]:
    """Every heading starts with a word of ours, so no name can become a formula."""
    first, header = next(parts), io.StringIO()
    csv.writer(header, lineterminator="\n").writerow(["tick", *map(".".join, first.columns())])
    yield header.getvalue()
    for part in chain([first], parts):
        series = [part.ticks, *(column.tolist() for column in part.columns().values())]
        row = ",".join(["%s"] * len(series)) + "\n"  # numbers need no quotes
        yield "".join(map(row.__mod__, zip(*series, strict=True)))


def _declared(trace: Trace, writer: VCDWriter) -> list[Any]:
    """A variable for each column."""
    model, paths, variables = trace.controller.network.model, trace.columns(), []
    names = dict.fromkeys(name for path in paths for name in path)
    safe = dict(zip(names, identifiers(names), strict=True))
    for path in paths:
        field = model.variables[path[-1]] if path[0] == "neuron" else model.signal
        *scope, name = (safe[part] for part in path)
        kind, size = ("real", 64) if field.continuous else ("wire", field.width)
        variables.append(writer.register_var(scope, name, kind, size))
    return variables


def _plain(variable: Any, values: np.ndarray) -> Any:
    return values.astype(float if variable.type.value == "real" else int).tolist()


def _changes(variables: list[Any], times: np.ndarray, values: np.ndarray) -> str:
    """`values` has a row for each of `times`, after one for the time before them.

    The writer takes a microsecond for each change, so here each value is formatted only once.
    """
    changed = values[1:] != values[:-1]
    lines = np.empty((len(times), 1 + len(variables)), object)
    lines[:, 0] = [f"#{time}\n" for time in times.tolist()]
    for column, variable in enumerate(variables):
        distinct, which = np.unique(values[1:, column], return_inverse=True)
        texts = [variable.format_value(value) + "\n" for value in _plain(variable, distinct)]
        lines[:, 1 + column] = np.array(texts, object)[which]
    return "".join(lines[np.column_stack([changed.any(axis=1), changed])].tolist())


def as_vcd(parts: Iterator[Trace]) -> Iterator[str]:
    first, header = next(parts), io.StringIO()
    model = first.controller.network.model
    writer = VCDWriter(header, timescale="1 us", date="", comment=str(model))
    variables, microseconds = _declared(first, writer), round(model.tick * 1e6)
    latest = np.array([column[0] for column in first.columns().values()])
    for variable, value in zip(variables, latest, strict=True):
        writer.change(variable, first.ticks[0] * microseconds, _plain(variable, value))
    writer.close()
    yield header.getvalue()
    for part in chain([first], parts):
        values = np.vstack([latest, np.column_stack(list(part.columns().values()))])
        yield _changes(variables, part.numbers * microseconds, values)
        latest = values[-1]
    yield f"#{(part.ticks[-1] + 1) * microseconds}\n"


class JsonSpool:
    """JSON goes by column, and a trace comes by tick, so its parts wait in `file`."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._ticks = file, 0
        self._names: list[str] = []
        self._places: list[int] = []
        """For each part, where its next column starts in the file. A column is one line."""

    def keep(self, part: Trace) -> Trace:
        columns = part.columns()
        self._names, self._ticks = list(map(".".join, columns)), self._ticks + len(part.inputs)
        self._places.append(self._file.tell())
        for column in columns.values():
            self._file.write(f"{json.dumps(column.tolist())[1:-1]}\n".encode())
        return part

    def text(self) -> Iterator[str]:
        """One line, with the number of `ticks` and the `columns`. It can be read only once."""
        yield f'{{"ticks": {self._ticks}, "columns": {{'
        for column, name in enumerate(self._names):
            yield ", " * bool(column) + f"{json.dumps(name)}: ["
            for part, place in enumerate(self._places):
                self._file.seek(place)
                yield ", " * bool(part) + self._file.readline().decode().rstrip()
                self._places[part] = self._file.tell()
            yield "]"
        yield "}}\n"


FORMATS = {".csv": as_csv, ".vcd": as_vcd}
