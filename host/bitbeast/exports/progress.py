"""A run's progress, with a row for each generation, for a spreadsheet or for TensorBoard."""

import csv
import io
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean, median

from bitbeast.runs.history import History
from bitbeast.searches import FAULTY
from bitbeast_tools.errors import InputError
from bitbeast_tools.extras import extra

Row = dict[str, float | None]
_SPREAD: dict[str, Callable[[list[float]], float]] = {
    "best": max,
    "median": median,
    "mean": fmean,
    "worst": min,
}
_GROUPS = {
    "work": ("evaluations", "ticks", "seconds"),
    "fitness": ("training", *_SPREAD, "faulty"),
    "champion": ("score", "score_low", "score_high"),
}
EVENTS = "events.out.tfevents.bitbeast"
"""TensorBoard reads the files that have `tfevents` in their names."""


def _rows(history: History) -> list[Row]:
    rows, work, seconds = list[Row](), Counter[str](), 0.0
    for number, each in enumerate(history.generations, 1):
        sound, champion = [f for f in each.fitness if f != FAULTY], history.champions.get(number)
        work["evaluations"] += len(each.fitness)
        work["ticks"] += each.ticks + (champion.ticks if champion else 0)
        seconds += each.seconds + (champion.seconds if champion else 0)
        row: Row = {"generation": number, **work, "seconds": round(seconds, 3)}
        row["training"] = None if each.training == FAULTY else each.training
        row |= {name: measure(sound) if sound else None for name, measure in _SPREAD.items()}
        row["faulty"] = len(each.fitness) - len(sound)
        low, high = (champion and champion.interval) or (None, None)
        score = champion.score if champion else None
        rows.append(row | {"score": score, "score_low": low, "score_high": high})
    return rows


def progress(run: str | Path) -> list[Row]:
    """A row for each generation of a run so far. docs/reports.md says what the keys mean.

    Example:
        [row["best"] for row in bitbeast.progress("runs/pole")]
    """
    if not (rows := _rows(History.open(run))):
        raise InputError(f"the run in {run} has not finished a generation yet")
    return rows


def as_csv(rows: Sequence[Row]) -> str:
    """It holds only numbers under headings of ours, so nothing in it can be a formula."""
    writer = csv.DictWriter(text := io.StringIO(), rows[0], lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def as_events(rows: Sequence[Row]) -> bytes:
    """A step is a generation. The clock is the run's own, so it starts in 1970."""
    with tempfile.TemporaryDirectory() as folder:
        with extra("tensorboardX", "tensorboard").SummaryWriter(folder, max_queue=1000) as writer:
            for row in rows:
                for group, names in _GROUPS.items():
                    for name in (name for name in names if row[name] is not None):
                        when = row["generation"], row["seconds"]
                        writer.add_scalar(f"{group}/{name}", row[name], *when)
        return next(Path(folder).iterdir()).read_bytes()
