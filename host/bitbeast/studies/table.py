"""A study's results, with a row for each run."""

import csv
import io
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bitbeast.studies.plan import COLUMNS
from bitbeast_model.documents import read_text


def _as_text(value: Any) -> Any:
    """A spreadsheet would run text that begins like a formula."""
    if not isinstance(value, str) or not value.startswith(("=", "+", "-", "@", "\t", "\r")):
        return value
    return value if value[1:].replace(".", "", 1).isdecimal() else f"'{value}"


class Table(NamedTuple):
    """`factors` has each one's levels. A run that failed has a `failure`, and no measures."""

    factors: dict[str, list[str]]
    rows: list[dict[str, Any]]

    def to_csv(self) -> str:
        names = list(
            dict.fromkeys(
                [*COLUMNS[:3], *self.factors, *COLUMNS, *(k for row in self.rows for k in row)]
            )
        )
        writer = csv.writer(text := io.StringIO(), lineterminator="\n")
        writer.writerow(map(_as_text, names))
        writer.writerows([_as_text(row.get(name)) for name in names] for row in self.rows)
        return text.getvalue()

    @classmethod
    def read(cls, path: str | Path) -> "Table":
        """What `to_csv` wrote."""
        reader = csv.DictReader(io.StringIO(read_text(Path(path))))
        rows, names = list(reader), list(reader.fieldnames or ())
        factors = names[3 : names.index(COLUMNS[3])]
        return cls({name: list(dict.fromkeys(row[name] for row in rows)) for name in factors}, rows)

    def where(self, keep: Callable[[dict[str, Any]], object]) -> "Table":
        """Without the levels that no row then has, or the factors that have only one."""
        rows = list(filter(keep, self.rows))
        left = {
            name: [level for level in levels if any(row[name] == level for row in rows)]
            for name, levels in self.factors.items()
        }
        return Table({name: levels for name, levels in left.items() if len(levels) > 1}, rows)

    def values(self, measure: str, **levels: str) -> np.ndarray:
        """Of the runs that have it, at those levels."""
        rows = (row for row in self.rows if all(row[name] == at for name, at in levels.items()))
        return np.array([float(row[measure]) for row in rows if row.get(measure) not in (None, "")])

    def cells(self) -> np.ndarray:
        numbers = [
            [levels.index(row[name]) for name, levels in self.factors.items()] for row in self.rows
        ]
        return np.array(numbers).reshape(len(self.rows), -1)
