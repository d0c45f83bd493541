"""What a study found, in words."""

from typing import Any

import numpy as np

from bitbeast.studies.analysis import Analysis
from bitbeast.studies.equivalence import ALPHA, mean_and_interval
from bitbeast.studies.table import Table
from bitbeast.views.reports.verdict import Scale, compared

_MEASURES = {
    "score": "the score",
    "training": "the fitness in training",
    "evaluations": "the number of evaluations",
    "luts": "the number of LUTs",
    "seconds": "the time taken",
}


def _listed(names: list[str], last: str) -> str:
    return f" {last} ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def conclusion(analysis: Analysis | None, measure: str, unit: str, obstacle: str | None) -> str:
    """An effect counts if it stays significant under Holm's correction."""
    if not analysis:
        return f"There is no conclusion yet: {obstacle}."
    table, what = analysis.table, _MEASURES[measure := measure.lower()]
    strongest = sorted(analysis.effects, key=lambda each: -each.partial_eta_squared)
    found = [each.effect for each in strongest if each.adjusted_p < ALPHA]
    main = [name for name in found if name in table.factors]
    idle = [name for name in table.factors if name not in main]
    pairs = [name.replace(" : ", " with ") for name in found if name not in table.factors]
    said = []
    if main:
        means = {
            level: float(np.mean([row[measure] for row in table.rows if row[main[0]] == level]))
            for level in table.factors[main[0]]
        }
        unit = {"score": unit, "training": unit, "seconds": "s"}.get(measure, "")
        scale = Scale.of(means.values(), unit, False)
        low, *_, high = sorted(means, key=means.__getitem__)
        said.append(
            f"{what.replace('the', 'The', 1)} depends {'most ' * (len(main) > 1)}on {main[0]}: its "
            f"mean is {scale(means[high])} with {high}, and {scale(means[low])} with {low}."
        )
        said += [f"It also depends on {_listed(main[1:], 'and')}."] if main[1:] else []
    if idle:
        said.append(
            f"These {len(table.rows):,} runs show no clear effect "
            f"of {_listed(idle, 'or')} on {what}."
        )
    if pairs:
        said.append(f"Factors interact: {_listed(pairs, 'and')}.")
    return " ".join(said)


def beside_baselines(table: Table, unit: str, built_in: bool) -> dict[str, Any] | None:
    """The mean `score` of all the runs, and its `comparisons` with the baselines that all have."""
    if not len(scores := table.values("score")):
        return None
    names = dict.fromkeys(key for row in table.rows for key in row if key.startswith("baseline_"))
    theirs = {name.removeprefix("baseline_"): table.values(name) for name in names}
    baselines = {name: float(own.mean()) for name, own in theirs.items() if len(own) == len(scores)}
    mean, interval = float(scores.mean()), mean_and_interval(scores)[1]
    scale = Scale.of([mean, *baselines.values()], unit, built_in)
    return {"score": scale(mean), "comparisons": compared(mean, interval, baselines, scale)}
