"""What a backend is: slots that hold networks, and are stepped in batches."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from bitbeast_model.network import Network
from bitbeast_tools.errors import BitbeastError

Slot = Any
Pending = Callable[[], np.ndarray]
"""Waits for a step, and returns a row of motor levels for each slot, padded with zeros."""


class SlotsLost(BitbeastError):
    """The board was reset. It is ready again, with every slot free."""


class Backend(ABC):
    groups = 1
    """Steps that it can have under way at once."""
    slots = 1 << 30

    @abstractmethod
    def load(self, network: Network, seed: int) -> Slot | None:
        """A slot that holds `network`, just reset with `seed`; or None until another is freed."""

    @abstractmethod
    def begin_step(self, slots: Sequence[Slot], inputs: np.ndarray) -> Pending:
        """`inputs` has a row of levels for each slot, and may have spare columns."""

    @abstractmethod
    def state(self, slot: Slot) -> list[list[Any]]:
        """A row of codes for each neuron, in the order of `model.variables`."""

    def step(self, slots: Sequence[Slot], inputs: np.ndarray) -> np.ndarray:
        return self.begin_step(slots, inputs)()

    def record(self, slot: Slot, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """One slot's states and motor levels, after each of the rows of `inputs` in turn."""
        states, motors = [], []
        for row in inputs:
            motors.append(self.step([slot], row[None])[0])
            states.append(self.state(slot))
        return np.array(states), np.array(motors)

    def check(self, network: Network) -> None:  # noqa: B027
        """Refuse a network that no slot could ever hold."""

    def free(self, slot: Slot) -> None:  # noqa: B027
        pass

    def close(self) -> None:  # noqa: B027
        pass

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def padded(rows: Sequence[Sequence[Any]]) -> np.ndarray:
    """Rows of any lengths as one array, with zeros after the short ones."""
    lengths = set(map(len, rows))
    if len(lengths) > 1:
        rows = [[*row, *[0] * (max(lengths) - len(row))] for row in rows]
    return np.array(rows)
