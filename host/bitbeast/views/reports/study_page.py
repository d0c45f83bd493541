"""What the page of a study or a sweep shows."""

import base64
from pathlib import Path
from typing import Any

from bitbeast.studies.analysis import MEASURES, anova
from bitbeast.studies.study import Study
from bitbeast.studies.table import Table
from bitbeast.views import study_plots as plots
from bitbeast.views.plots import picture
from bitbeast.views.reports.privacy import without_folders
from bitbeast_tools.errors import InputError, unknown
from bitbeast_tools.extras import need

_MOST_ROWS = 2000


def _embedded(figure: Any) -> str | None:
    return figure and f"data:image/png;base64,{base64.b64encode(picture(figure)).decode()}"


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
        pictures = {"Score against bits and LUTs": plots.widths(sweep)}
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
    columns = ["run", *plan.factors, "training", "score", *["luts"] * plan.synthesise]
    return {
        "name": study.folder.resolve().name,
        "summary": summary,
        "base": without_folders(plan.base),
        "sweep": sweep,
        "analysis": analysis,
        "obstacle": obstacle,
        "pictures": {title: _embedded(figure) for title, figure in pictures.items() if figure},
        "columns": columns,
        "rows": [[row[key] for key in columns] for row in table.rows[:_MOST_ROWS]],
    }
