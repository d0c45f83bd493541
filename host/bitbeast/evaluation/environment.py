"""Episodes that are under way, and take their steps together."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from bitbeast.tasks.base import Job, Result, Simulation, Task, Trial
from bitbeast_tools.errors import BitbeastError

Answer = Sequence[float] | Result
"""An episode's next readings, or its end."""


class Environment(Protocol):
    """A batch of episodes, each under a number of its own."""

    room: int
    """Episodes that it can hold."""

    def reset(self, number: int, trial: Trial, job: Job) -> None:
        """Add an episode, whose first readings come with the next step. `job` is that one alone."""

    def step(self, commands: Mapping[int, Sequence[float] | None]) -> dict[int, Answer]:
        """Run a tick of these episodes. One that has just been reset takes None."""

    def abandon(self, numbers: Iterable[int]) -> None: ...


class LocalEnvironment:
    """In this process."""

    def __init__(self, task: Task) -> None:
        self._task, self.room = task, task.at_once
        self.episodes: dict[int, Simulation] = {}

    def reset(self, number: int, trial: Trial, job: Job | None = None) -> None:
        self.episodes[number] = self._task.simulate(trial)

    def step(self, commands: Mapping[int, Any]) -> dict[int, Answer]:
        episodes, answers = self.episodes, {}
        for number, own in commands.items():
            try:
                answers[number] = episodes[number].send(own)
            except StopIteration as end:
                answers[number] = self._result(end.value)
                del episodes[number]
        return answers

    def _result(self, outcome: Any) -> Result:
        result = outcome if isinstance(outcome, Result) else Result(outcome)
        score = np.asarray(result.score)
        if score.size != 1 or score.dtype.kind not in "biuf" or not math.isfinite(score.item()):
            name = self._task.experiment.task
            raise BitbeastError(f"{name} must return a finite score, not {result.score!r}")
        return result._replace(score=float(score.item()))

    def abandon(self, numbers: Iterable[int]) -> None:
        for number in filter(self.episodes.__contains__, numbers):
            self.episodes.pop(number).close()
