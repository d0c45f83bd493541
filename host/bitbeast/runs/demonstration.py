"""One episode of a teacher, kept as its commands, since a run cannot hold the teacher itself."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

from bitbeast.evaluation.rollout import play
from bitbeast.physics.scene import Cut
from bitbeast.policies.base import Policy
from bitbeast.runs.specimen import replay_job
from bitbeast.tasks.base import Task

_MOST_TICKS = 1500


@dataclass(eq=False)
class _Noted(Policy):
    policy: Policy
    commands: list[list[float]]

    def fresh(self) -> Self:
        return replace(self, policy=self.policy.fresh())

    def reset(self, seed: int = 0) -> None:
        self.policy.reset(seed)

    def predict(self, observation: Any) -> list[float]:
        if len(self.commands) == _MOST_TICKS:
            raise Cut
        self.commands.append(list(map(float, self.policy.predict(observation))))
        return self.commands[-1]


@dataclass(eq=False)
class Repetition(Policy):
    """It gives those `commands` again, and then cuts the episode."""

    commands: Sequence[Sequence[float]]

    def reset(self, seed: int = 0) -> None:
        self._left = iter(self.commands)

    def predict(self, observation: Any) -> list[float]:
        if (commands := next(self._left, None)) is None:
            raise Cut
        return list(commands)


def demonstrate(task: Task, teacher: Policy) -> dict[str, Any]:
    """Its `commands` in the episode that a report shows, and its `score` if that was not cut."""
    noted, score = _Noted(teacher, []), None
    with suppress(Cut):
        score = play(task, [replay_job(task, 0, None, noted)])[0][0].score
    return {"commands": noted.commands, "score": score}
