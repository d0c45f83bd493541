"""What a score means, and how it stands beside its baselines, in words."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from bitbeast.tasks.base import Task
from bitbeast.views.reports.privacy import without_folders

_BASELINES = {
    "none": "doing nothing",
    "still": "standing still",
    "straight": "driving straight ahead",
    "lqr": "a linear-quadratic regulator",
    "lqr_quantised": "that regulator on as few bits",
    "teacher": "its teacher",
}
_FINEST = 4
"""Decimals of a built-in task's score. Beyond them is only an engine's rounding."""


class Scale(NamedTuple):
    """Writes scores that stand side by side, with the same decimals and with no exponent."""

    decimals: int
    unit: str

    @classmethod
    def of(cls, scores: Iterable[float], unit: str, built_in: bool) -> "Scale":
        """The largest has three significant digits."""
        largest = max(map(abs, scores), default=0) or 1
        decimals = max(0, 2 - math.floor(math.log10(largest)))
        return cls(min(decimals, _FINEST) if built_in else decimals, unit)

    def bare(self, score: float) -> str:
        return f"{score:z,.{self.decimals}f}"

    def __call__(self, score: float) -> str:
        return f"{self.bare(score)} {self.unit}".strip()


class Comparison(NamedTuple):
    """`standing` is ahead, level or behind."""

    standing: str
    sentence: str


def meaning(task: Task) -> str:
    fitness = getattr(task.experiment, "fitness", None)
    source = f"the function {fitness}" if fitness else f"the task {task.experiment.task}"
    what = task.score_meaning or f"what {without_folders(source)} returns for an episode"
    unit = f"Its unit is {task.score_unit}" if task.score_unit else "It has no unit"
    if not (task.score_unit or task.score_meaning):
        unit = "No unit is given for it"
    return f"The score is {what}. {unit}, and higher is better."


def baseline_name(name: str) -> str:
    return _BASELINES.get(name, f"the baseline {name}")


def compared(
    score: float, interval: Sequence[float] | None, baselines: Mapping[str, float], scale: Scale
) -> list[Comparison]:
    """It beats a baseline only if the whole of its interval does."""
    (low, high), found = interval or (score, score), []
    for name, theirs in baselines.items():
        if scale(theirs) == scale(score):
            standing, verb = "level", "It is level with"
        elif low <= theirs <= high:
            standing, verb = "level", "It cannot be told apart from"
        else:
            standing, verb = ("ahead", "It beats") if theirs < low else ("behind", "It trails")
        sentence = f"{verb} {baseline_name(name)}, which scores {scale(theirs)}."
        found.append(Comparison(standing, sentence))
    return found
