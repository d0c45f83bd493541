"""The C kernel, compiled for this machine."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from bitbeast_model.definition import NeuronModel
from bitbeast_model.generator import check_seed
from bitbeast_model.network import TIMINGS, Network, Schedule
from bitbeast_tools.binding import Library
from bitbeast_tools.cache import packaged

from .kernel import kernel_sources


def schedule_fields(schedule: Schedule) -> dict[str, Any]:
    return vars(schedule) | {"timing": TIMINGS.index(schedule.timing)}


def slot_fields(network: Network) -> dict[str, Any]:
    """The fields of a `bb_slot` of kernel.h for `network`, with new arrays for its state."""
    model, wiring = network.model, network.wiring
    fields = {
        "ends": wiring.ends,
        "sources": wiring.sources,
        "kinds": network.kinds,
        "weights": network.synapse_weights,
        "parameters": network.parameters,
        "outputs": wiring.outputs,
        "state": np.zeros((wiring.neurons, len(model.variables)), model.dtype),
        "signals": np.zeros((wiring.neurons + wiring.inputs, len(model.emits)), model.dtype),
        "neurons": wiring.neurons,
        "inputs": wiring.inputs,
        "motors": len(wiring.outputs),
        **schedule_fields(network.schedule),
    }
    if model.has_table:
        fields |= {"table_starts": network.table_starts, "tables": network.tables}
    return fields


class Slot:
    """A network and its state."""

    def __init__(self, network: Network) -> None:
        fields = slot_fields(network)
        self.state, self.inputs, self.motors = fields["state"], fields["inputs"], fields["motors"]
        self.struct = kernel(network.model).library.new("bb_slot", **fields)


class Kernel:
    """Resets and steps slots of one neuron model."""

    def __init__(self, model: NeuronModel) -> None:
        sources = kernel_sources(model) | packaged(__package__, "batch.c")
        self.library = Library(sources, "batch.c", what=f"the kernel for {model}")
        self._dtype = model.dtype

    def reset(self, slot: Slot, seed: int) -> None:
        self.library.c.bb_reset_slot(slot.struct, check_seed(seed))

    def step(self, slots: Sequence[Slot], inputs: np.ndarray) -> np.ndarray:
        """A row of motor levels for each row of input levels. Short rows are padded."""
        levels, pointer = np.ascontiguousarray(inputs, self._dtype), self.library.ffi.from_buffer
        if len(levels) != len(slots) or levels.shape[1] < max(slot.inputs for slot in slots):
            raise ValueError(f"inputs of the shape {levels.shape} do not cover these slots")
        motors = np.zeros((len(slots), max(slot.motors for slot in slots)), self._dtype)
        self.library.c.bb_step_slots(
            [slot.struct for slot in slots],
            len(slots),
            pointer("bb_code[]", levels),
            levels.shape[1],
            pointer("bb_code[]", motors),
            motors.shape[1],
        )
        return motors

    def record(self, slot: Slot, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The state and the motor levels after each tick, for a row of input levels a tick."""
        levels = np.ascontiguousarray(inputs[:, : slot.inputs], self._dtype)
        if levels.shape[1] < slot.inputs:
            raise ValueError(f"inputs of the shape {levels.shape} do not cover this slot")
        states = np.empty((len(levels), *slot.state.shape), self._dtype)
        motors = np.empty((len(levels), slot.motors), self._dtype)
        arrays = (self.library.ffi.from_buffer("bb_code[]", a) for a in (levels, states, motors))
        self.library.c.bb_record(slot.struct, len(levels), *arrays)
        return states, motors


@cache
def kernel(model: NeuronModel) -> Kernel:
    """The kernel for `model`, compiled on first use."""
    return Kernel(model)
