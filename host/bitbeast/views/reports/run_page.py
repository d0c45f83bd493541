"""What the page of a run, or of one genome, shows."""

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from bitbeast.experiment import Experiment
from bitbeast.exports.costs import known_cost
from bitbeast.runs.run import Run
from bitbeast.runs.specimen import Source, Specimen, is_run
from bitbeast.tasks.base import Task
from bitbeast.views.reports import charts
from bitbeast.views.reports.archive import archive, described, number_of
from bitbeast.views.reports.privacy import without_folders
from bitbeast.views.reports.repeating import distil_command, run_command
from bitbeast.views.reports.replay import Replays
from bitbeast.views.reports.verdict import Scale, compared, meaning
from bitbeast_tools.process import tracked

_EARLIER = 5
"""Generations whose bests are shown beside the champion."""
_FIRST_TICKS, _LATER_TICKS, _CELL_TICKS = 3000, 1500, 200
"""The most that is replayed of the page's subject, of an earlier best, and of an archive's cell."""
_ENGINES = {"mujoco": "MuJoCo", "pybullet": "PyBullet"}


def _shown(run: Run) -> dict[str, Specimen]:
    """The champion first. Early generations change most, so more of them are shown."""
    count, shown = len(run.generations), {}
    if run.champion:
        shown[f"Champion, of generation {run.champion.born}"] = Specimen.from_run(run)
    numbers = np.geomspace(count, 1, _EARLIER).round().astype(int).tolist() if count else []
    return shown | {f"Best of generation {n}": Specimen.from_run(run, n) for n in numbers}


def _scale(task: Task, *scores: float) -> Scale:
    return Scale.of(scores, task.score_unit, task.trusted)


def _scored(run: Run) -> dict[str, Any] | None:
    """The champion's standing."""
    if not (champion := run.champion):
        return None
    baselines, interval = run.summary()["baselines"], champion.interval
    scale = _scale(run.task, champion.score, *baselines.values())
    measured = "in the one episode that there is, which it evolved on"
    if interval:
        measured = "on average, in episodes that it was not chosen on (95% interval: {} to {})"
        measured = measured.format(*map(scale.bare, interval))
    engines = champion.engines if len(champion.engines) > 1 else {}
    others = {f"on {_ENGINES.get(name, name)}": score for name, score in engines.items()}
    others |= {f"with {name.replace('_', ' ')}": each for name, each in champion.variations.items()}
    return {
        "score": scale(champion.score),
        "measured": measured + ". The worse engine counts" * bool(engines),
        "comparisons": compared(champion.score, interval, baselines, scale),
        "others": {label: scale(score) for label, score in others.items()},
    }


def _tried(specimen: Specimen) -> dict[str, Any]:
    """The standing of a genome that has no stored score, from the episode that is shown."""
    task, own = specimen.task, specimen.perform(0)
    if own.fault:
        return {"score": "nothing", "measured": f"in an episode with the fault: {own.fault}"}
    theirs = {name: specimen.perform(0, policy=each) for name, each in task.baselines().items()}
    baselines = {name: result.score for name, result in theirs.items() if not result.fault}
    scale = _scale(task, own.score, *baselines.values())
    engine = _ENGINES.get(task.engines_of(task.training)[0])
    return {
        "score": scale(own.score),
        "measured": "in the one episode that is shown below" + f", on {engine}" * bool(engine),
        "comparisons": compared(own.score, None, baselines, scale),
    }


def _picked(run: Run, generation: int | None, cell: Sequence[int] | None) -> tuple[str, str]:
    """Its title, and what the run knows of it."""
    if cell is None:
        return f"Best of generation {generation}", ""
    held = next(each for each in run.archive() if each["cell"] == list(cell))
    return f"Cell {number_of(cell)}", described(run, held, _scale(run.task, held["training"]))


def _outcome(task: Task, replay: dict[str, Any]) -> str:
    if replay.get("fault"):
        return f"This episode had a fault: {replay['fault']}."
    if replay["score"] is None:
        return "This is the start of a longer episode."
    return f"This episode scored {_scale(task, replay['score'])(replay['score'])}."


def _data(task: Task, shown: dict[str, Specimen], run: Run | None) -> dict[str, Any]:
    """What the page's scripts draw."""
    grid, cells = (run and archive(run)) or (None, {})
    wanted: list[tuple[str, str | None, Specimen, int]] = [
        (title, None, each, _LATER_TICKS if at else _FIRST_TICKS)
        for at, (title, each) in enumerate(shown.items())
    ]
    wanted += [(f"Cell {number}", number, cells[number], _CELL_TICKS) for number in sorted(cells)]
    maker, replays, teacher = Replays(), [], None
    for title, cell, specimen, ticks in tracked(wanted, "Replaying"):
        replay = maker.of(specimen, ticks)
        replays.append(replay | {"title": title, "cell": cell, "outcome": _outcome(task, replay)})
    if run and wanted and (kept := run.findings.get("demonstration")):
        teacher = maker.of_teacher(wanted[0][2], kept)
    return {
        "replays": replays,
        "teacher": teacher and teacher | {"outcome": _outcome(task, teacher)},
        "meshes": maker.meshes,
        "fitness": charts.fitness(run) if run and run.generations else None,
        "archive": grid,
    }


def _repeating(experiment: Experiment, run: Run | None) -> dict[str, Any]:
    if run and "distilled" in run.findings:
        return {"command": distil_command(run.findings), "descends": False}
    descends = bool(run and run.descends)
    return {"command": run_command(experiment, descends), "descends": descends}


def contents(source: Source, generation: int | None, cell: Sequence[int] | None) -> dict[str, Any]:
    run = Run.open(source) if not isinstance(source, Specimen) and is_run(Path(source)) else None
    whole, title, note = run, "Champion", ""
    if run and generation is None and cell is None:
        shown, task, standing = _shown(run), run.task, _scored(run)
    else:
        specimen = Specimen.from_run(run, generation, cell) if run else Specimen.of(source)
        title, note = _picked(run, generation, cell) if run else (title, note)
        whole, shown, task, standing = None, {title: specimen}, specimen.task, _tried(specimen)
    first, experiment = next(iter(shown.values()), None), task.experiment
    name = experiment.task if isinstance(source, Specimen) else Path(source).resolve().name
    fits = whole.findings.get("tried", []) if whole else []
    fitted = _scale(task, *(each["score"] for each in fits))
    return {
        "name": without_folders(name),
        "subject": title,
        "note": note,
        "meaning": meaning(task),
        "standing": standing,
        "experiment": without_folders(experiment.model_dump(exclude={"files"})),
        "run": whole and without_folders(whole.summary()),
        "fits": [(f["bits"], f["weights"], fitted(f["score"]), f"{f['kept']:z.0%}") for f in fits],
        "cost": first and known_cost(first.controller()),
        **_repeating(experiment, run),
        "data": _data(task, shown, whole),
        "plotly": (files("plotly") / "package_data/plotly.min.js").read_text(encoding="utf-8"),
    }
