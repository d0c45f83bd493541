"""The golden model as a backend."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bitbeast.backends.base import Backend, Pending, padded
from bitbeast_model.golden import Golden
from bitbeast_model.network import Network


class GoldenBackend(Backend):
    def load(self, network: Network, seed: int) -> Golden:
        return Golden(network, seed)

    def begin_step(self, slots: Sequence[Golden], inputs: np.ndarray) -> Pending:
        rows = zip(slots, inputs.tolist(), strict=True)
        motors = padded([slot.step(row[: slot.network.wiring.inputs]) for slot, row in rows])
        return lambda: motors

    def state(self, slot: Golden) -> list[list[Any]]:
        return slot.codes()
