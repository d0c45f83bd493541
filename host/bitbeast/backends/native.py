"""The C kernel as a backend."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bitbeast.backends.base import Backend, Pending
from bitbeast_firmware.native import Slot, kernel
from bitbeast_model.definition import NeuronModel
from bitbeast_model.network import Network


class NativeBackend(Backend):
    def __init__(self, model: NeuronModel) -> None:
        self._model = model

    def load(self, network: Network, seed: int) -> Slot:
        if network.model is not self._model:
            raise ValueError(f"this backend runs {self._model}, not {network.model}")
        slot = Slot(network)
        kernel(self._model).reset(slot, seed)
        return slot

    def begin_step(self, slots: Sequence[Slot], inputs: np.ndarray) -> Pending:
        motors = kernel(self._model).step(slots, inputs)
        return lambda: motors

    def record(self, slot: Slot, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        states, motors = kernel(self._model).record(slot, inputs)
        return states.astype(np.result_type(states, int)), motors  # as wide as `state` gives

    def state(self, slot: Slot) -> list[list[Any]]:
        return slot.state.tolist()
