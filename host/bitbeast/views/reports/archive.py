"""A MAP-Elites archive as a grid whose squares can be picked."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from bitbeast.runs.run import Run
from bitbeast.runs.specimen import Specimen
from bitbeast.views.reports.repeating import typed
from bitbeast.views.reports.verdict import Scale

_MOST_SHOWN = 100
"""Cells whose creatures a page holds. The fittest come first."""


def number_of(cell: Any) -> str:
    return ",".join(map(str, cell))


def _named(folder: Path) -> str:
    """As the user gave it, unless that tells where it lies. It must not pass for an option."""
    name = folder.resolve().name if folder.is_absolute() or ".." in folder.parts else str(folder)
    return f".{os.sep}{name}" if name.startswith("-") else name


def described(run: Run, cell: dict[str, Any], scale: Scale) -> str:
    """`cell` is one of `Run.archive`."""
    sorted_by = ", ".join(f"{name} {cell[name]:z.2f}" for name in run.settings["descriptors"])
    return f"Its fitness in training was {scale(cell['training'])}, with {sorted_by}."


def archive(run: Run) -> tuple[dict[str, Any], dict[str, Specimen]] | None:
    """The grid, and what is in its fittest cells, by their numbers.

    It lies over the first two descriptors. With more, each square has the best of its cells.
    """
    if "cells" not in run.settings or not (cells := run.archive()):
        return None
    names, size = run.settings["descriptors"][:2], run.settings["cells"]
    cells, squares = sorted(cells, key=lambda each: -each["training"]), dict[Any, Any]()
    best, worst = cells[0]["training"], cells[-1]["training"]
    scale = Scale.of([best, worst], run.task.score_unit, run.task.trusted)
    for each in cells:
        column, row = [*each["cell"], 0][:2]
        number = number_of(each["cell"])
        square = {
            "column": column,
            "row": row,
            "number": number,
            "fitness": scale.bare(each["training"]),
            "share": round((each["training"] - worst) / (best - worst or 1), 2),
            "about": described(run, each, scale),
            "command": typed("report", _named(run.folder), "--cell", number),
        }
        squares.setdefault((column, row), square)
    task, held = run.task, {number_of(at): each.genome for at, each in run.search().cells().items()}
    shown = {
        number: Specimen(
            run.settings, task.encoding.to_json(held[number]), run.provenance, made=task
        )
        for number in [square["number"] for square in squares.values()][:_MOST_SHOWN]
    }
    axes = [
        {"name": name, "ends": np.round(run.task.descriptors[name], 3).tolist()} for name in names
    ]
    grid = {"columns": size, "rows": size if len(names) > 1 else 1, "axes": axes}
    return grid | {"squares": list(squares.values()), "cells": len(cells)}, shown
