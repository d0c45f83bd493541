"""Whether a width does as well as floating point, by two one-sided tests."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import stats

from bitbeast_tools.errors import InputError

from .table import Table

FEWEST_SEEDS, ALPHA = 5, 0.05
AS_GOOD = ("equivalent", "no worse")


def parse_margin(text: str) -> tuple[float, bool]:
    """Its size, and whether that is a share of floating point's score."""
    try:
        size = float(text.strip().removesuffix("%"))
    except ValueError:
        size = math.nan
    if not 0 < size < math.inf:
        raise InputError(f"a margin is a score above 0, or a share such as 10%, not {text!r}")
    return (size / 100, True) if text.strip().endswith("%") else (size, False)


def mean_and_interval(values: np.ndarray) -> tuple[float | None, list[float] | None]:
    """Student's 95% interval."""
    if len(values) < 2:
        return float(values[0]) if len(values) else None, None
    half = stats.t.ppf(1 - ALPHA / 2, len(values) - 1) * values.std(ddof=1) / len(values) ** 0.5
    return float(values.mean()), [float(values.mean() - half), float(values.mean() + half)]


def difference(ours: np.ndarray, theirs: np.ndarray, tail: float = ALPHA) -> list[float]:
    """Welch's interval for the difference of the means, with `tail` left out at each end."""
    spreads, gap = (
        [each.var(ddof=1) / len(each) for each in (ours, theirs)],
        ours.mean() - theirs.mean(),
    )
    if not sum(spreads):
        return [float(gap)] * 2
    freedom = sum(spreads) ** 2 / (
        spreads[0] ** 2 / (len(ours) - 1) + spreads[1] ** 2 / (len(theirs) - 1)
    )
    half = stats.t.ppf(1 - tail, freedom) * math.sqrt(sum(spreads))
    return [float(gap - half), float(gap + half)]


def verdict(ours: np.ndarray, theirs: np.ndarray, margin: float) -> str:
    """`no worse` passes the test from below, and may be better by more than the margin."""
    if min(len(ours), len(theirs)) < FEWEST_SEEDS:
        return "undecided"
    low, high = difference(ours, theirs)
    if low >= -margin:
        return "equivalent" if high <= margin else "no worse"
    return "worse" if high < -margin else "undecided"


def compare_widths(
    table: Table, widths: Sequence[str], margin: str, measure: str = "score"
) -> dict[str, Any]:
    """`widths` are levels of the factor `bits`, which also has `float`."""
    size, relative = parse_margin(margin)
    real = table.values(measure, bits="float")
    allowed = size * abs(float(real.mean())) if relative and len(real) else size
    rows: list[dict[str, Any]] = []
    for bits in [*sorted(widths, key=int), "float"]:
        scores = table.values(measure, bits=bits)
        row: dict[str, Any] = {"bits": bits if bits == "float" else int(bits), "seeds": len(scores)}
        row["score"], row["interval"] = mean_and_interval(scores)
        row["luts"], row["luts_interval"] = mean_and_interval(table.values("luts", bits=bits))
        compared = bits != "float" and min(len(scores), len(real)) > 1
        row["difference"] = difference(scores, real) if compared else None
        rows.append(row | {"verdict": None if bits == "float" else verdict(scores, real, allowed)})
    narrowest: Any = next((row["bits"] for row in rows if row["verdict"] in AS_GOOD), None)
    unsure = [
        r["bits"] for r in rows if r["verdict"] == "undecided" and r["bits"] < (narrowest or 9)
    ]
    listed = ", ".join(map(str, unsure))
    if narrowest:
        said = f"{narrowest}-bit neurons do as well as floating point, within {allowed:.3g}."
        said += f" There are too few seeds to tell for {listed}." * bool(unsure)
    elif unsure:
        said = f"There are too few seeds to tell whether {listed} bits come within "
        said += f"{allowed:.3g} of floating point."
    else:
        said = f"Every width falls more than {allowed:.3g} short of floating point."
    return {"narrowest_bits": narrowest, "margin": allowed, "conclusion": said, "widths": rows}
