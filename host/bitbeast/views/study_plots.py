"""The pictures of a study and of a sweep, as matplotlib figures."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import stats

from bitbeast.physics.scene import COLOURS
from bitbeast.studies.analysis import Analysis
from bitbeast.views.plots import new_figure

_MOST_INTERACTIONS = 4


def _plain(text: str) -> str:
    """matplotlib would take what stands between dollar signs for mathematics."""
    return text.replace("$", r"\$")[-40:]


def _panels(count: int) -> tuple[list[Any], list[Any]]:
    """Each has a figure of its own, so that a page can lay them out to suit its width."""
    figures = [new_figure(3.7, 2.9) for _ in range(count)]
    return figures, [figure.add_subplot() for figure in figures]


def residuals(analysis: Analysis) -> list[Any]:
    figures, (histogram, quantiles, spread) = _panels(3)
    left = analysis.values - analysis.fitted
    histogram.hist(left, "auto", color=COLOURS[1])
    histogram.set(xlabel=f"residual of {analysis.measure}", ylabel="runs")
    (normal, ordered), (slope, intercept, _) = stats.probplot(left)
    quantiles.plot(normal, ordered, ".", normal, slope * normal + intercept, markersize=3)
    quantiles.set(xlabel="normal quantile", ylabel="residual")
    spread.plot(analysis.fitted, left, ".", markersize=3)
    spread.set(xlabel="fitted value", ylabel="residual")
    return figures


def draw_means(panel: Any, analysis: Analysis, across: str, by: str | None = None) -> None:
    """With least-significant-difference bars, and a line for each level of `by`."""
    levels, means = analysis.table.factors[across], analysis.means(across, *filter(None, [by]))
    lines = list(dict.fromkeys(each.levels[1:] for each in means))
    for index, line in enumerate(lines):
        own = [each for each in means if each.levels[1:] == line]
        places = np.array([levels.index(each.levels[0]) for each in own]) + 0.3 * (
            (index + 0.5) / len(lines) - 0.5
        )
        values, bars = [each.mean for each in own], [each.half_lsd for each in own]
        panel.errorbar(
            places,
            values,
            bars,
            fmt="o-" if by else "o",
            capsize=2,
            ms=4,
            lw=1,
            label=_plain("".join(line)),
        )
    crowded = {"rotation": 35, "ha": "right"} if len("".join(levels)) > 24 else {}
    panel.set_xticks(range(len(levels)), map(_plain, levels), **crowded)
    panel.set(xlabel=_plain(across), ylabel=analysis.measure, xlim=(-0.5, len(levels) - 0.5))
    if by:
        panel.legend(
            title=_plain(by),
            fontsize="small",
            frameon=False,
            loc="upper left",
            bbox_to_anchor=(1, 1),
        )


def least_significant_differences(analysis: Analysis) -> list[Any]:
    figures, panels = _panels(len(analysis.table.factors))
    for panel, name in zip(panels, analysis.table.factors, strict=True):
        draw_means(panel, analysis, name)
    lows, highs = zip(*(panel.get_ylim() for panel in panels), strict=True)
    for panel in panels:
        panel.set_ylim(min(lows), max(highs))
    return figures


def interactions(analysis: Analysis) -> list[Any]:
    """The strongest of those that are significant, if there are any."""
    found = [each for each in analysis.effects if each.rank_p is None and each.p < 0.05]
    if not (found := sorted(found, key=lambda each: each.p)[:_MOST_INTERACTIONS]):
        return []
    figures, panels = _panels(len(found))
    for panel, effect in zip(panels, found, strict=True):
        by, across = effect.effect.split(" : ")
        draw_means(panel, analysis, across, by)
    return figures


def _bars(means: Sequence[float], intervals: Sequence[Any]) -> list[float]:
    return [ends[1] - mean if ends else 0 for mean, ends in zip(means, intervals, strict=True)]


def widths(conclusion: dict[str, Any]) -> list[Any]:
    """Score against bits, and against LUTs, with 95% intervals."""
    *rows, real = conclusion["widths"]
    rows = [row for row in rows if row["seeds"]]
    costed = [row for row in rows if row["luts"]]
    figures, panels = _panels(1 + bool(costed))
    for panel, own, key in zip(panels, (rows, costed), ("bits", "luts"), strict=False):
        places, scores = [row[key] for row in own], [row["score"] for row in own]
        across = _bars(places, [row["luts_interval"] for row in own]) if key == "luts" else None
        panel.errorbar(
            places, scores, _bars(scores, [row["interval"] for row in own]), across, "o", capsize=2
        )
        if real["interval"]:
            panel.axhspan(*real["interval"], color=COLOURS[3], alpha=0.2, label="floating point")
            panel.axhline(
                real["score"] - conclusion["margin"],
                color=COLOURS[0],
                ls="--",
                label="its mean, less the margin",
            )
        panel.set(xlabel="bits" if key == "bits" else "iCE40 LUTs", ylabel="score")
    for row in costed:
        panels[1].annotate(f" {row['bits']}", (row["luts"], row["score"]), va="bottom")
    panels[0].set_xticks([row["bits"] for row in rows])
    if real["interval"]:
        handles, labels = panels[0].get_legend_handles_labels()
        place = {"loc": "outside upper center", "ncols": 2, "fontsize": "small"}
        figures[0].legend(handles, labels, frameon=False, **place)
    return figures
