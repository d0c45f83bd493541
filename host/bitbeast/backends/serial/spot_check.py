"""Runs a few of a board's networks on the host as well, to catch a board that computes wrongly."""

from collections.abc import Callable, Sequence

import numpy as np

from bitbeast.backends.base import Slot
from bitbeast.backends.native import NativeBackend
from bitbeast_model.definition import NeuronModel
from bitbeast_model.network import Network

_AT_ONCE = 4


class SpotCheck:
    """It follows a few networks at a time from load to end, and takes the slots by turns."""

    def __init__(self, model: NeuronModel) -> None:
        self._native, self._shadows = NativeBackend(model), dict[int, Slot]()
        self._seen, self._passed_over = set[int](), 0

    def load(self, number: int, network: Network, seed: int) -> None:
        if len(self._shadows) == _AT_ONCE:
            return
        self._passed_over += 1
        if not self._shadows and self._passed_over > len(self._seen):  # all in use have had a turn
            self._seen.clear()
        if number not in self._seen:
            self._seen.add(number)
            self._shadows[number], self._passed_over = self._native.load(network, seed), 0

    def free(self, number: int) -> None:
        self._shadows.pop(number, None)

    def step(self, numbers: Sequence[int], inputs: np.ndarray) -> Callable[[np.ndarray], bool]:
        """Returns a test of the board's motor levels."""
        rows = [row for row, number in enumerate(numbers) if number in self._shadows]
        if not rows:
            return lambda motors: True
        wanted = self._native.step([self._shadows[numbers[row]] for row in rows], inputs[rows])
        return lambda motors: np.array_equal(motors[rows, : wanted.shape[1]], wanted)
