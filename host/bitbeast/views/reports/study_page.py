"""What the page of a study or a sweep shows."""

import base64
from contextlib import suppress
from pathlib import Path
from typing import Any

from bitbeast.catalog import make_task, restore
from bitbeast.studies.analysis import MEASURES, anova
from bitbeast.studies.study import Study
from bitbeast.studies.table import Table
from bitbeast.tasks.base import Task
from bitbeast.views import study_plots as plots
from bitbeast.views.plots import picture
from bitbeast.views.reports.conclusion import beside_baselines, conclusion
from bitbeast.views.reports.privacy import without_folders
from bitbeast.views.reports.repeating import study_command
from bitbeast.views.reports.verdict import meaning
from bitbeast_tools.errors import InputError, unknown
from bitbeast_tools.extras import need

_MOST_ROWS = 2000
_UNKNOWN = "A run's score is whatever its own task and fitness measure. Higher is better."


def _embedded(figure: Any) -> str:
    return f"data:image/png;base64,{base64.b64encode(picture(figure, dpi=160)).decode()}"


def _shareable(table: Table) -> Table:
    """Levels that differ only by their folders are numbered, to stay apart."""
    labels = {}
    for factor, levels in table.factors.items():
        short = without_folders(levels)
        if len(set(short)) < len(short):
            short = [f"{label} ({number})" for number, label in enumerate(short, 1)]
        labels[factor] = dict(zip(levels, short, strict=True))
    rows = [row | {name: own[row[name]] for name, own in labels.items()} for row in table.rows]
    return Table({name: list(own.values()) for name, own in labels.items()}, rows)


def _common_task(study: Study) -> Task | None:
    """One that says what every run's score means. A study's page needs none of its plugins."""
    varied = {
        key for levels in study.plan.factors.values() for keys in levels.values() for key in keys
    }
    if not varied & {"task", "fitness", "target"}:
        with suppress(InputError):
            return make_task(restore(study.settings(1)))
    return None


def contents(folder: Path, measure: str, log: bool) -> dict[str, Any]:
    study = Study.open(folder)
    if measure.lower() not in MEASURES:
        raise InputError(unknown("measure", measure, MEASURES))
    table, plan, summary = _shareable(study.table()), study.plan, without_folders(study.summary())
    sweep, analysis, obstacle, pictures = None, None, None, {}
    if plan.margin:
        if log or measure.lower() != "score":
            raise InputError("a sweep's report is of its scores; leave out --measure and --log")
        sweep = summary
        pictures = {"Score against bits" + " and LUTs" * plan.synthesise: plots.widths(sweep)}
    else:
        need("statsmodels", "study")
        try:
            analysis = anova(table, measure, log=log, interactions=plan.interactions)
            pictures = {
                "Means, with LSD bars": plots.least_significant_differences(analysis),
                "The strongest interactions": plots.interactions(analysis),
                "Residuals": plots.residuals(analysis),
            }
        except InputError as error:  # it may still be going
            obstacle = str(error)
    task = _common_task(study)
    unit = task.score_unit if task else ""
    columns = ["run", *plan.factors, "training", "score", *["luts"] * plan.synthesise]
    return {
        "name": study.folder.resolve().name,
        "summary": summary,
        "base": without_folders(plan.base),
        "sweep": sweep,
        "conclusion": sweep["conclusion"]
        if sweep
        else conclusion(analysis, measure, unit, obstacle),
        "meaning": meaning(task) if task else _UNKNOWN,
        "beside": beside_baselines(table, unit, bool(task and task.trusted)),
        "repeat": study_command(study),
        "analysis": analysis,
        "pictures": {title: list(map(_embedded, own)) for title, own in pictures.items() if own},
        "columns": columns,
        "rows": [[row[key] for key in columns] for row in table.rows[:_MOST_ROWS]],
    }
