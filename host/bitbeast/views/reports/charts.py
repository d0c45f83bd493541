"""A run's history, as a plotly figure."""

from html import escape
from statistics import median
from typing import Any

import numpy as np

from bitbeast.physics.scene import COLOURS, GREY
from bitbeast.runs.run import Run
from bitbeast.searches import FAULTY
from bitbeast.views.reports.verdict import baseline_name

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
            "mode": "lines+markers" if count < 10 else "lines",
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
        for index, (name, score) in enumerate(run.summary()["baselines"].items()):
            line = {"color": GREY, "dash": dashes[index % len(dashes)]}
            traces.append(
                {
                    "x": [0.5, count + 0.5],
                    "y": [score] * 2,
                    "mode": "lines",
                    "line": line,
                    "name": escape(baseline_name(name)),
                }
            )
    title = "fitness" + f" ({escape(run.task.score_unit)})" * bool(run.task.score_unit)
    whole: dict[str, Any] = {"tickformat": ",d", "range": [0.5, count + 0.5]}
    whole |= {"tick0": 1, "dtick": 1} if count < 10 else {}
    layout = {
        "xaxis": {"title": {"text": "generation"}, **whole},
        "yaxis": {"title": {"text": title}},
    }
    return {"data": traces, "layout": layout | {"height": 400}}
