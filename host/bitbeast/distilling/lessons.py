"""What the teacher would do in the states that a student reaches."""

from dataclasses import dataclass, field, replace
from itertools import compress, count
from random import Random
from typing import Any, Self

import numpy as np

from bitbeast.evaluation.rollout import play
from bitbeast.evaluation.scoring import episode_seeds
from bitbeast.genomes.fitted import usable
from bitbeast.policies.base import Policy
from bitbeast.tasks.base import Job
from bitbeast.tasks.control import ControlTask
from bitbeast_model import Motor

_KEPT, _LONGEST = 400_000, 2000
"""The latest states that are remembered, and the most that one episode adds."""
_STRAYS = 30
"""Of an episode's states far from the first lessons. A robot on its back has little to teach."""


@dataclass(eq=False)
class _Watched(Policy):
    """The teacher acts for a share `helped` of ticks. `notes` has readings and its commands."""

    teacher: Policy
    student: Policy
    helped: float
    notes: list[tuple[Any, Any]] = field(default_factory=list)

    def fresh(self) -> Self:
        return replace(self, teacher=self.teacher.fresh(), student=self.student.fresh())

    def reset(self, seed: int = 0) -> None:
        self._lot = Random(seed).random
        self.teacher.reset(seed)
        self.student.reset(seed)

    def predict(self, observation: Any) -> Any:
        self.notes.append((list(observation), taught := self.teacher.predict(observation)))
        return taught if self._lot() < self.helped else self.student.predict(observation)


def _outputs(motor: Motor, commands: np.ndarray) -> np.ndarray:
    """The signals, from -1 to 1, that ask for these commands."""
    signals = (2 * commands[:, None] - motor.low - motor.high) / (motor.high - motor.low)
    if motor.kind == "difference":
        return signals * (1, -1)
    if len(motor.outputs) > 1:
        return np.where(commands[:, None] - motor.low == np.arange(len(motor.outputs)), 1.0, -1.0)
    return np.clip(signals, -1, 1)


class Lessons:
    """A row of `readings`, and one of `wanted` outputs, for each state."""

    def __init__(self, task: ControlTask, teacher: Policy) -> None:
        self._task, self._teacher, self._rounds = task, teacher, count()
        self._known: tuple[np.ndarray, np.ndarray] | None = None
        """The middle of each reading in the first lessons, and how far from that is far."""
        self.readings = np.empty((0, len(task.sensors)))
        self.wanted = np.empty((0, sum(len(motor.outputs) for motor in task.motors)))

    def _episode(self, student: Policy, helped: float) -> list[tuple[Any, Any]]:
        task, watched = self._task, _Watched(self._teacher, student, helped)
        seeds = episode_seeds(task.experiment, "lesson", 1, next(self._rounds))
        physics = task.physics(task.engines_of(task.training)[0])
        play(task, [Job(None, seeds, physics, policy=watched)])
        notes = watched.notes[:: -(-len(watched.notes) // _LONGEST) or 1]
        if self._known is None or not notes:
            return notes
        middle, reach = self._known
        far = (abs(np.array([seen for seen, _ in notes]) - middle) > reach).any(axis=1)
        return list(compress(notes, ~far | (far.cumsum() <= _STRAYS)))

    def add(self, student: Policy, states: int, helped: float = 0) -> float:
        """Whole episodes, until they have so many states. Returns the states of one, on average."""
        notes, episodes = list[tuple[Any, Any]](), 0
        while max(len(notes), episodes) < states:
            notes += self._episode(student, helped)
            episodes += 1
        readings, commands = (np.array(each, float) for each in zip(*notes, strict=True))
        if self._known is None:
            low, high = np.quantile(readings, (0.001, 0.999), axis=0)
            self._known = (low + high) / 2, usable(high - low, high)
        wanted = np.hstack(list(map(_outputs, self._task.motors, commands.T)))
        self.readings = np.vstack([self.readings, readings[:, self._task.sources]])[-_KEPT:]
        self.wanted = np.vstack([self.wanted, wanted])[-_KEPT:]
        return len(notes) / episodes
