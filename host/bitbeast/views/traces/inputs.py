"""Reads a controller's inputs from a CSV file, with a row for each tick."""

import csv
import math
import re
import sys
from collections.abc import Iterator
from copy import copy
from functools import cache
from itertools import islice, tee
from pathlib import Path

import numpy as np

from bitbeast_model.controller import Controller
from bitbeast_model.documents import open_text
from bitbeast_tools.errors import InputError

MAX_TICKS, _HEAD = 1_000_000, 20
"""The header is among the first rows."""
_MOST_CELLS = 4000
"""That are held as text at once."""
_SEPARATORS = ",;\t|"
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)

Row = tuple[int, list[str]]
"""A line's number and its cells."""


def read_inputs(
    path: Path, controller: Controller, signals: bool, size: int
) -> Iterator[np.ndarray]:
    """Levels, up to `size` ticks at a time.

    Columns are found by the inputs' names. With no header, they are the inputs in order.
    """
    model, names = controller.network.model, [name.strip().lower() for name in controller.inputs]
    top = None if signals or model.bits is None else model.signal.top
    with open_text(path) as file:
        try:
            (lines,) = tee(file, 1)  # a copy of it reads ahead
            separator, header, after = _layout(lines, names)
            columns = list(zip(controller.inputs, map(header.index, names), strict=True))
            ticks, count = _ticks(_rows(lines, separator), after, len(header)), 0
            while rows := list(islice(ticks, min(size, _MOST_CELLS // len(header) + 1))):
                if (count := count + len(rows)) > MAX_TICKS:
                    raise InputError(f"it has more than the limit of {MAX_TICKS:,} rows")
                values = _values(rows, columns, top)
                yield values.astype(np.int32) if top else model.signal.levels(values)
            if not count:
                raise InputError(f"it has 0 rows of inputs, and needs 1 to {MAX_TICKS:,}")
        except (InputError, csv.Error) as error:
            raise InputError(f"{path}: {error}") from None


def _rows(lines: Iterator[str], separator: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return ((reader.line_num, row) for row in reader)


def _trimmed(row: list[str]) -> list[str]:
    row = [cell.strip() for cell in row]
    while row and not row[-1]:
        row.pop()
    return row


def _ticks(rows: Iterator[Row], after: int, width: int) -> Iterator[Row]:
    """A row of empty cells may be a tick whose values are missing, so only the last can go."""
    empty = None
    for line, row in rows:
        if line <= after:
            continue
        if not "".join(row).strip():  # a blank line has no cells, unless there is just one column
            empty = empty or (line if len(row) > 1 or width == 1 else None)
        elif empty:
            raise InputError(f"line {empty} has no values; give that tick some, or remove the line")
        elif len(row) == width:
            yield line, row
        elif len(row := _trimmed(row)) > width:
            raise InputError(f"line {line} has {len(row)} values for {width} columns")
        else:
            yield line, row + [""] * (width - len(row))


def _layout(lines: Iterator[str], names: list[str]) -> tuple[str, list[str], int]:
    """The separator, the columns' names, and the line after which the values begin."""
    heads = {}
    for each in _SEPARATORS:
        trimmed = ((line, _trimmed(row)) for line, row in _rows(copy(lines), each))
        heads[each] = list(islice(((line, row) for line, row in trimmed if row), _HEAD))
    order = sorted(heads, key=lambda each: -max((len(row) for _, row in heads[each]), default=0))
    if not names:  # there is nothing to read but the number of ticks
        rows = [(line, row) for line, row in heads[order[0]] if _NUMBER.fullmatch(row[0])]
        width = max((len(row) for _, row in rows), default=1)
        return order[0], [""] * width, rows[0][0] - 1 if rows else sys.maxsize
    closest: list[str] = []
    for separator in order:
        for line, row in heads[separator]:
            header = [cell.lower() for cell in row]
            header = [cell if cell in names else cell.removeprefix("input.") for cell in header]
            if (found := [name for name in names if name in header]) == names:
                for name in (name for name in names if header.count(name) > 1):
                    raise InputError(f"there are two columns named {name!r}")
                return separator, header, line
            closest = max(closest, found, key=len)
    for separator in order:
        line, first = heads[separator][0] if heads[separator] else (0, [])
        ambiguous = len(first) == 1 and "," in first[0]  # one decimal, or two columns
        if len(first) == len(names) and all(map(_NUMBER.fullmatch, first)) and not ambiguous:
            return separator, names, 0 if len(names) > 1 else line - 1
    missing = ", ".join(name for name in names if name not in closest)
    raise InputError(
        f"found no column for {missing}. Name the inputs in a header, or give just their "
        f"{len(names)} columns of numbers"
    )


def _number(cell: str) -> float:
    try:
        return math.nan if "_" in cell else float(cell.replace(",", "."))
    except ValueError:
        return math.nan


def _values(rows: list[Row], columns: list[tuple[str, int]], top: int | None) -> np.ndarray:
    """Levels up to `top`, or with none signals. `columns` has each input's name and place."""
    cells = [row[place] for _, row in rows for _, place in columns]
    read = cache(_number) if top else _number  # there are few levels, and many signals
    values = np.fromiter(map(read, cells), float).reshape(len(rows), len(columns))
    sound = (values >= 0) & (values <= (top or 1)) & ((top is None) | (values == values.round()))
    for tick, column in np.argwhere(~sound):
        (line, row), (name, place) = rows[tick], columns[column]
        wanted = f"a level from 0 to {top}" if top else "a signal from 0 to 1"
        hint = "; for numbers from 0 to 1, add --signals" if 0 < values[tick, column] < 1 else ""
        raise InputError(
            f"line {line}: {name} must be {wanted}, not {row[place].strip()!r:.40}{hint}"
        )
    return values
