"""Whether a width does as well as floating point, by two one-sided tests."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import scipy  # it imports each part on first use

from bitbeast.studies.table import Table
from bitbeast_tools.errors import InputError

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
    half = (
        scipy.special.stdtrit(len(values) - 1, 1 - ALPHA / 2)
        * values.std(ddof=1)
        / len(values) ** 0.5
    )
    return float(values.mean()), [float(values.mean() - half), float(values.mean() + half)]


def difference(ours: np.ndarray, theirs: np.ndarray, tail: float = ALPHA) -> list[float]:
    """Welch's interval for the difference of the means, with `tail` left out at each end."""
    spreads = [each.var(ddof=1) / len(each) for each in (ours, theirs)]
    gap = ours.mean() - theirs.mean()
    if not sum(spreads):
        return [float(gap)] * 2
    freedom = sum(spreads) ** 2 / (
        spreads[0] ** 2 / (len(ours) - 1) + spreads[1] ** 2 / (len(theirs) - 1)
    )
    half = scipy.special.stdtrit(freedom, 1 - tail) * math.sqrt(sum(spreads))
    return [float(gap - half), float(gap + half)]


def seeds_needed(scores: np.ndarray, margin: float) -> int:
    """Where most seeds tie at a ceiling, their spread says nothing of the rare one that fails.

    Then there must be enough to rule out a share of total failures that would use up the margin.
    """
    at_ceiling = len(scores) and np.mean(scores == scores.max()) > 0.5
    if not at_ceiling or not 0 < margin < abs(scores.max()):
        return FEWEST_SEEDS
    return max(FEWEST_SEEDS, math.ceil(math.log(ALPHA) / math.log(1 - margin / abs(scores.max()))))


def verdict(ours: np.ndarray, theirs: np.ndarray, margin: float) -> str:
    """`no worse` passes the test from below, and may be better by more than the margin."""
    if min(len(ours), len(theirs)) < FEWEST_SEEDS:
        return "undecided"
    low, high = difference(ours, theirs)
    if low >= -margin and len(ours) >= seeds_needed(ours, margin):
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
    said = _conclusion(rows[:-1], narrowest, f"{allowed:.3g}" if len(real) else margin)
    if better := ", ".join(bits for bits in widths if _beats(table, measure, bits, len(widths))):
        said += f" Floating point is no ceiling here: {better} bits beat it."
    needed = max(seeds_needed(table.values(measure, bits=bits), allowed) for bits in widths)
    if not narrowest and needed > max(FEWEST_SEEDS, len(real)):
        said += f" Where the seeds tie at a ceiling, it takes {needed} to rule out rare failures."
    idle = table.values("baseline_none", bits="float")
    if narrowest and len(idle) and real.mean() - np.mean(idle) < allowed:
        said += " But floating point does little better than no controller, so evolve for longer."
    return {"narrowest_bits": narrowest, "margin": allowed, "conclusion": said, "widths": rows}


def _beats(table: Table, measure: str, bits: str, tries: int) -> bool:
    """The widths share the 5%, or one of many would often seem better by luck."""
    ours, real = (table.values(measure, bits=level) for level in (bits, "float"))
    enough = min(len(ours), len(real)) >= FEWEST_SEEDS
    return enough and difference(ours, real, ALPHA / tries)[0] > 0


def _conclusion(rows: list[dict[str, Any]], narrowest: int | None, margin: str) -> str:
    def those(keep: Callable[[dict[str, Any]], object]) -> str:
        return ", ".join(str(row["bits"]) for row in rows if keep(row))

    unsure = those(lambda row: row["verdict"] == "undecided" and row["bits"] < (narrowest or 9))
    if not narrowest and unsure:
        question = f"whether {unsure} bits come within {margin} of floating point"
        return f"There are too few seeds to tell {question}."
    if not narrowest:
        return f"Every width falls more than {margin} short of floating point."
    wider = those(lambda row: row["verdict"] == "worse" and row["bits"] > narrowest)
    return (
        f"{narrowest}-bit neurons do as well as floating point, within {margin}."
        + f" There are too few seeds to tell for {unsure} bits." * bool(unsure)
        + f" Yet {wider} bits do worse." * bool(wider)
    )
