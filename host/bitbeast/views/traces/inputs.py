"""Reads a controller's inputs from a CSV file, with a row for each tick."""

import csv
import io
import math
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from bitbeast_model.controller import Controller
from bitbeast_model.documents import read_text
from bitbeast_tools.errors import InputError

MAX_TICKS, _HEAD = 1_000_000, 20
"""The header is among the first rows."""
_SEPARATORS = ",;\t|"
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)

Row = tuple[int, list[str]]
"""A line's number and its cells."""


def read_inputs(path: Path, controller: Controller, signals: bool = False) -> np.ndarray:
    """Columns are found by the inputs' names. With no header, they are the inputs in order."""
    text, model = read_text(path), controller.network.model
    names = [name.strip().lower() for name in controller.inputs]
    top = None if signals or model.bits is None else model.signal.top
    try:
        if next(islice(re.finditer(r"\S.*", text), MAX_TICKS + _HEAD, None), None):
            raise InputError(f"it has more than the limit of {MAX_TICKS:,} rows")
        separator, header, after = _layout(text, names)
        columns = [
            (name, header.index(its)) for name, its in zip(controller.inputs, names, strict=True)
        ]
        values = [
            [_value(line, row, *column, top) for column in columns]
            for line, row in _ticks(_rows(text, separator), after, len(header))
        ]
        if not 1 <= len(values) <= MAX_TICKS:
            raise InputError(f"it has {len(values):,} rows of inputs, and needs 1 to {MAX_TICKS:,}")
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from None
    return np.array(values, np.int32) if top else model.signal.levels(np.array(values))


def _rows(text: str, separator: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    return ((reader.line_num, [cell.strip() for cell in row]) for row in reader)


def _trimmed(row: list[str]) -> list[str]:
    while row and not row[-1]:
        row.pop()
    return row


def _ticks(rows: Iterator[Row], after: int, width: int) -> Iterator[Row]:
    """A row of empty cells may be a tick whose values are missing, so only the last can go."""
    empty = None
    for line, row in rows:
        if line <= after:
            continue
        if not any(row):  # a blank line has no cells, unless there is just one column
            empty = empty or (line if len(row) > 1 or width == 1 else None)
        elif empty:
            raise InputError(f"line {empty} has no values; give that tick some, or remove the line")
        elif len(row := _trimmed(row)) > width:
            raise InputError(f"line {line} has {len(row)} values for {width} columns")
        else:
            yield line, row


def _layout(text: str, names: list[str]) -> tuple[str, list[str], int]:
    """The separator, the columns' names, and the line after which the values begin."""
    heads = {
        each: list(islice(((n, _trimmed(r)) for n, r in _rows(text, each) if any(r)), _HEAD))
        for each in _SEPARATORS
    }
    order = sorted(heads, key=lambda each: -max((len(row) for _, row in heads[each]), default=0))
    if not names:  # there is nothing to read but the number of ticks
        rows = [(line, row) for line, row in heads[order[0]] if _NUMBER.fullmatch(row[0])]
        width = max((len(row) for _, row in rows), default=1)
        return order[0], [""] * width, rows[0][0] - 1 if rows else text.count("\n") + 1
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


def _value(line: int, row: list[str], name: str, column: int, top: int | None) -> float:
    text = row[column] if column < len(row) else ""
    value = float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else math.nan
    if top is None and not 0 <= value <= 1:
        raise InputError(f"line {line}: {name} must be a signal from 0 to 1, not {text!r:.40}")
    if top is not None and not (0 <= value <= top and value.is_integer()):
        hint = "; for numbers from 0 to 1, add --signals" * (0 < value < 1)
        raise InputError(
            f"line {line}: {name} must be a level from 0 to {top}, not {text!r:.40}{hint}"
        )
    return value
