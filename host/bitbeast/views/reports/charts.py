"""A run's history, as plotly figures."""

from html import escape
from statistics import median
from typing import Any

import numpy as np

from bitbeast.physics.scene import COLOURS, GREY
from bitbeast.runs.run import Run
from bitbeast.searches import FAULTY

_MOST_POINTS = 2000


def fitness(run: Run) -> dict[str, Any]:
    count = len(run.generations)
    numbers = np.unique(np.linspace(1, count, _MOST_POINTS).round().astype(int)).tolist()
    sound = [[each for each in run.generations[n - 1].fitness if each != FAULTY] for n in numbers]
    traces: list[dict[str, Any]] = [
        {
            "x": numbers,
            "y": [measure(own) if own else None for own in sound],
            "name": name,
            "line": {"color": colour},
        }
        for name, measure, colour in (
            ("best in training", max, COLOURS[1]),
            ("median in training", median, "#a9c8ec"),
        )
    ]
    if champion := run.champion:
        margin = champion.interval[1] - champion.score if champion.interval else 0
        bar = {"type": "data", "array": [margin]}
        marker = {"color": COLOURS[0], "size": 11, "symbol": "diamond"}
        point = {"x": [champion.born], "y": [champion.score], "error_y": bar, "marker": marker}
        traces.append(point | {"mode": "markers", "name": "the champion's score"})
        dashes = ("dot", "dash", "dashdot")
        for index, (name, score) in enumerate(champion.baselines.items()):
            line = {"color": GREY, "dash": dashes[index % len(dashes)]}
            traces.append(
                {
                    "x": [1, count],
                    "y": [score] * 2,
                    "mode": "lines",
                    "line": line,
                    "name": f"baseline: {escape(name)}",
                }
            )
    axes = {"xaxis": {"title": {"text": "generation"}}, "yaxis": {"title": {"text": "fitness"}}}
    return {"data": traces, "layout": axes | {"height": 400}}


def archive(run: Run) -> dict[str, Any] | None:
    """Over its first two descriptors. With more, each square has the best of its cells."""
    if "cells" not in run.settings or not (cells := run.archive()):
        return None
    names, size = run.settings["descriptors"][:2], run.settings["cells"]
    grid: list[list[Any]] = [[None] * size for _ in range(size if len(names) > 1 else 1)]
    for each in sorted(cells, key=lambda each: each["training"]):
        column, row = [*each["cell"], 0][:2]
        grid[row][column] = each["training"]
    trace: dict[str, Any] = {
        "type": "heatmap",
        "z": grid,
        "colorscale": "Viridis",
        "hoverongaps": False,
    }
    layout: dict[str, Any] = {"height": 420, "yaxis": {"visible": False}}
    for axis, name in zip("xy", names, strict=False):
        trace[axis] = np.linspace(*run.task.descriptors[name], size + 1).tolist()
        layout[f"{axis}axis"] = {"title": {"text": escape(name)}}
    return {"data": [trace | {"colorbar": {"title": {"text": "fitness"}}}], "layout": layout}
