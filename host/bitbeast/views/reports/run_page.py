"""What a run's page shows."""

import json
import shlex
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from bitbeast.catalog import resolve
from bitbeast.experiment import Experiment
from bitbeast.exports.costs import known_cost
from bitbeast.runs.run import Run
from bitbeast.runs.specimen import Source, Specimen, is_run
from bitbeast.views.reports import charts
from bitbeast.views.reports.privacy import without_folders
from bitbeast.views.reports.replay import replay
from bitbeast_tools import plugins
from bitbeast_tools.errors import InputError
from bitbeast_tools.process import tracked

_EARLIER = 5
"""Generations whose bests are shown beside the champion."""


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(k)} = {_toml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    return json.dumps(value, ensure_ascii=False)


def command(experiment: Experiment, descends: bool = False) -> str:
    """With only the keys that differ from what the others imply."""
    whole = experiment.model_dump()
    given = {key: value for key, value in whole.items() if value is not None}

    def leave_out(keys: list[str]) -> None:
        """All at once, or else by halves, since most can go and a robot is slow to resolve."""
        fewer = {key: value for key, value in given.items() if key not in keys}
        with suppress(InputError):
            if resolve(fewer).model_dump() == whole:
                for key in keys:
                    del given[key]
                return
        if len(keys) > 1:
            leave_out(keys[: len(keys) // 2])
            leave_out(keys[len(keys) // 2 :])

    for _ in range(2):  # one may free another
        leave_out([key for key in given if key not in ("task", "files")])
    del given["files"]
    public = without_folders(given)
    words = ["bitbeast", "evolve", public.pop("task")]
    for key, value in public.items():
        plain = (
            isinstance(value, str)
            and value.replace("-", "").isalpha()
            and value not in ("true", "false", "inf", "nan")
        )
        words += "--set", f"{key}={value if plain else _toml(value)}"
    for file in plugins.loaded():
        words += "--plugin", file.name
    return shlex.join([*words, *["--from", "ANCESTOR"] * descends, "--out", "runs/again"])


def _shown(run: Run) -> dict[str, Specimen]:
    """The champion first. Early generations change most, so more of them are shown."""
    count, shown = len(run.generations), {}
    if run.champion:
        shown[f"Champion, of generation {run.champion.born}"] = Specimen.from_run(run)
    numbers = np.geomspace(count, 1, _EARLIER).round().astype(int).tolist() if count else []
    return shown | {f"Best of generation {n}": Specimen.from_run(run, n) for n in numbers}


def contents(source: Source) -> dict[str, Any]:
    run = Run.open(source) if not isinstance(source, Specimen) and is_run(Path(source)) else None
    shown = _shown(run) if run else {"Champion": Specimen.of(source)}
    experiment = run.task.experiment if run else shown["Champion"].task.experiment
    replays = [
        replay(each) | {"title": title} for title, each in tracked(list(shown.items()), "Replaying")
    ]
    first = next(iter(shown.values()), None)
    return {
        "name": without_folders(experiment.task)
        if isinstance(source, Specimen)
        else Path(source).resolve().name,
        "experiment": without_folders(experiment.model_dump(exclude={"files"})),
        "run": run and without_folders(run.summary()),
        "cost": first and known_cost(first.controller()),
        "command": command(experiment, bool(run and run.descends)),
        "data": {
            "replays": replays,
            "fitness": charts.fitness(run) if run and run.generations else None,
            "archive": charts.archive(run) if run else None,
        },
        "plotly": (files("plotly") / "package_data/plotly.min.js").read_text(encoding="utf-8"),
    }
