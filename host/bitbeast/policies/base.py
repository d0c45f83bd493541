"""What a policy is."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np


@dataclass(eq=False)
class Policy(ABC):
    """Readings in and commands out, each in its own unit.

    A subclass is a dataclass whose fields say what it is, and which can be sent to a worker.
    """

    @abstractmethod
    def predict(self, observation: Any) -> Any:
        """The commands for this tick."""

    def reset(self, seed: int = 0) -> None:  # noqa: B027
        """Begin an episode. `seed` is that episode's, and picks any first state and noise."""

    def fresh(self) -> Self:
        """The same policy, with a state of its own."""
        return replace(self)

    @property
    def powered(self) -> bool:
        """Whether the motors are on."""
        return True

    def compiled(self) -> tuple[Any, Any] | None:
        """The `predict` and `policy` of tasks/rollout.h, if it is written in C."""
        return None

    def seen(self) -> np.ndarray | None:
        """For each sensor: how many readings were out of range, their mean, and their variance."""
        return None


@dataclass(eq=False)
class Constant(Policy):
    """The same commands at every tick."""

    commands: Sequence[float]

    def predict(self, observation: Any) -> list[float]:
        return list(self.commands)


class Off(Constant):
    """The motors are off. `commands` are for a task that has no other way to say so."""

    powered = False
