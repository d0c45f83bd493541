"""Analysis of variance for a study, with a rank test beside it."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy import stats

from bitbeast.studies.design import Term, model_matrix, terms
from bitbeast.studies.study import Study
from bitbeast.studies.table import Table
from bitbeast_tools.errors import InputError, unknown
from bitbeast_tools.extras import extra

MEASURES = ("score", "training", "evaluations", "luts", "seconds")


class Effect(NamedTuple):
    """`adjusted_p` is Holm's, over all of the effects. `rank_p` is Kruskal and Wallis's."""

    effect: str
    df: int
    sum_of_squares: float
    f: float
    p: float
    adjusted_p: float
    partial_eta_squared: float
    omega_squared: float
    rank_p: float | None


class Mean(NamedTuple):
    """Two means differ at the 5% level about where their bars of ±`half_lsd` do not overlap."""

    levels: tuple[str, ...]
    runs: int
    mean: float
    half_lsd: float


@dataclass(frozen=True)
class Analysis:
    """`values` are the measure of each of the table's rows, after any transform."""

    HEADINGS: ClassVar = ("effect", "df", "SS", "F", "p", "Holm's p", "partial η²", "ω²", "rank p")
    """For an `Effect`."""

    table: Table
    measure: str
    values: np.ndarray
    fitted: np.ndarray
    error_df: int
    error_variance: float
    effects: list[Effect]

    def means(self, *factors: str) -> list[Mean]:
        """At each combination of the levels of `factors` that has runs."""
        cells = self.table.cells()[:, [list(self.table.factors).index(name) for name in factors]]
        half = stats.t.ppf(0.975, self.error_df) * np.sqrt(2 * self.error_variance) / 2
        found = []
        for cell in np.unique(cells, axis=0):
            own = self.values[(cells == cell).all(axis=1)]
            labels = tuple(
                self.table.factors[name][at] for name, at in zip(factors, cell, strict=True)
            )
            found.append(Mean(labels, len(own), float(own.mean()), float(half / len(own) ** 0.5)))
        return found

    def summary(self) -> dict[str, Any]:
        return {
            "measure": self.measure,
            "runs": len(self.values),
            "error_df": self.error_df,
            "effects": [effect._asdict() for effect in self.effects],
            "means": {
                name: {
                    m.levels[0]: {"runs": m.runs, "mean": m.mean, "half_lsd": m.half_lsd}
                    for m in self.means(name)
                }
                for name in self.table.factors
            },
        }


def _logged(values: np.ndarray, measure: str) -> tuple[np.ndarray, str]:
    shift = 0.0 if values.min() > 0 else 0.01 * (np.ptp(values) or 1) - values.min()
    return np.log(values + shift), f"log({measure}{f' + {shift:.3g}' * bool(shift)})"


def anova(
    table: Table, measure: str = "score", *, log: bool = False, interactions: bool = True
) -> Analysis:
    """Type II sums of squares: each effect after all of those that do not contain it."""
    if (measure := measure.lower()) not in MEASURES:
        raise InputError(unknown("measure", measure, MEASURES))
    least_squares = extra("statsmodels.regression.linear_model", "study").OLS
    table = table.where(lambda row: row[measure] not in (None, ""))
    if not table.factors:
        raise InputError(f"too few runs have a {measure} for any factor to vary")
    values, cells = table.values(measure), table.cells()
    sizes = [len(levels) for levels in table.factors.values()]
    if log:
        values, measure = _logged(values, measure)

    def fit(effects: Sequence[Term]) -> Any:
        with warnings.catch_warnings(action="ignore"):  # exclusions leave redundant columns
            return least_squares(values, model_matrix(cells, sizes, effects).toarray()).fit()

    whole = fit(every := terms(len(sizes), interactions))
    if whole.df_resid < 1:
        raise InputError(
            f"the {len(values)} runs so far are too few for this model; add replicates"
        )
    if (variance := whole.mse_resid) <= 1e-20 * (1 + np.abs(values).max() ** 2):
        raise InputError(
            f"the {measure} does not vary between runs that are alike, so nothing can be tested"
        )
    rows = []
    for term in every:
        others = [each for each in every if not set(term) <= set(each)]
        without = fit(others)
        within = whole if len(others) == len(every) - 1 else fit([*others, term])
        if df := round(without.df_resid - within.df_resid):
            rows.append((term, df, max(0.0, float(without.ssr - within.ssr))))
    if len(rows) < len(sizes) or any(len(term) > 1 for term, _, _ in rows[: len(sizes)]):
        raise InputError("the runs so far cannot tell the factors' effects apart")
    ratios = [squares / df / variance for _, df, squares in rows]
    chances = [
        stats.f.sf(f, df, whole.df_resid) for f, (_, df, _) in zip(ratios, rows, strict=True)
    ]
    correct = extra("statsmodels.stats.multitest", "study").multipletests
    adjusted = correct(chances, method="holm")[1]
    effects = []
    for (term, df, squares), f, p, holm in zip(rows, ratios, chances, adjusted, strict=True):
        groups = [values[cells[:, term[0]] == level] for level in range(sizes[term[0]])]
        effects.append(
            Effect(
                " : ".join(list(table.factors)[factor] for factor in term),
                df,
                squares,
                float(f),
                float(p),
                float(holm),
                partial_eta_squared=float(squares / (squares + whole.ssr)),
                omega_squared=float(
                    max(0, squares - df * variance) / (whole.centered_tss + variance)
                ),
                rank_p=float(stats.kruskal(*groups).pvalue) if len(term) == 1 else None,
            )
        )
    return Analysis(
        table, measure, values, whole.fittedvalues, round(whole.df_resid), float(variance), effects
    )


def analyse(folder: str | Path, measure: str = "score", *, log: bool = False) -> Analysis:
    """Analyse the `measure`, or its `log`, over the runs that the study in `folder` has finished.

    Example:
        bitbeast.analyse("studies/first", "training").effects
    """
    study = Study.open(folder)
    return anova(study.table(), measure, log=log, interactions=study.plan.interactions)
