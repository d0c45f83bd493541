"""Builds the commands of the protocol, and packs levels into bytes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from .allocation import Place
from .core import Core
from .generator import check_seed
from .image import Image
from .network import TIMINGS
from .protocol import DEFINITION, MAX_COMMANDS, MAX_RESULTS, SEED, STRETCH, Opcode

_LOAD_SIZE = 2 + STRETCH.size


@dataclass(frozen=True)
class Command:
    data: bytes
    results: int = 0
    """Bytes that it adds to the reply."""


def clear() -> Command:
    return Command(bytes([Opcode.CLEAR]))


def free(slot: int) -> Command:
    return Command(bytes([Opcode.DEFINE, slot]) + bytes(DEFINITION.size))


def define(place: Place, image: Image) -> Command:
    schedule = image.network.schedule
    values = vars(schedule) | {
        "first_row": place.rows.start,
        "rows": len(image.rows),
        "first_neuron": place.neurons.start,
        "neurons": len(image.records),
        "inputs": image.network.wiring.inputs,
        "timing": TIMINGS.index(schedule.timing),
    }
    return Command(bytes([Opcode.DEFINE, place.slot]) + DEFINITION.pack(values))


def load(place: Place, image: Image) -> list[Command]:
    """Define a slot and fill it."""
    return [
        define(place, image),
        *_load(Opcode.LOAD_ROWS, place.slot, image.rows),
        *_load(Opcode.LOAD_RECORDS, place.slot, image.records),
    ]


def _load(opcode: Opcode, slot: int, words: Sequence[bytes]) -> Iterator[Command]:
    most = (MAX_COMMANDS - _LOAD_SIZE) // len(words[0]) if words else 1
    for offset in range(0, len(words), most):
        chunk = words[offset : offset + most]
        stretch = STRETCH.pack({"offset": offset, "count": len(chunk)})
        yield Command(bytes([opcode, slot]) + stretch + b"".join(chunk))


def reset(slot: int, seed: int) -> Command:
    return Command(bytes([Opcode.RESET, slot]) + SEED.pack({"seed": check_seed(seed)}))


def read(core: Core, slot: int, neurons: int) -> list[Command]:
    most, commands = MAX_RESULTS // core.state.size, []
    for offset in range(0, neurons, most):
        count = min(most, neurons - offset)
        stretch = STRETCH.pack({"offset": offset, "count": count})
        commands.append(Command(bytes([Opcode.READ, slot]) + stretch, count * core.state.size))
    return commands


def states(core: Core, results: bytes) -> list[list[int]]:
    """The answer to `read`, as a row of codes for each neuron."""
    size = core.state.size
    words = (results[at : at + size] for at in range(0, len(results), size))
    return [list(core.state.unpack(word).values()) for word in words]


def packed_size(core: Core, levels: int) -> int:
    return -(-levels // core.levels_a_byte)


def steps(
    core: Core, slots: Sequence[int], images: Sequence[Image], inputs: np.ndarray
) -> list[Command]:
    """A STEP for each slot. `inputs` has a row of levels for each, and may have spare columns."""
    each = core.levels_a_byte
    padded = np.zeros((len(slots), packed_size(core, inputs.shape[1]), each), np.uint8)
    padded.reshape(len(slots), -1)[:, : inputs.shape[1]] = inputs
    packed = (padded << np.arange(each, dtype=np.uint8) * core.bits).sum(axis=2, dtype=np.uint8)
    rows = np.column_stack([Opcode.STEP | np.array(slots), packed]).astype(np.uint8)
    return [
        Command(
            row.tobytes()[: 1 + packed_size(core, image.network.wiring.inputs)],
            packed_size(core, image.reports),
        )
        for row, image in zip(rows, images, strict=True)
    ]


def motors(core: Core, images: Sequence[Image], results: bytes) -> np.ndarray:
    """The answer to `steps`: a row of motor levels for each slot, padded with zeros."""
    shifts = np.arange(core.levels_a_byte) * core.bits
    levels = (np.frombuffer(results, np.uint8)[:, None] >> shifts & (1 << core.bits) - 1).ravel()
    rows = np.zeros((len(images), max(len(image.motors) for image in images)), np.int32)
    at = 0
    for row, image in zip(rows, images, strict=True):
        row[: len(image.motors)] = levels[at + image.motors]
        at += packed_size(core, image.reports) * core.levels_a_byte
    return rows


def batches(commands: Sequence[Command]) -> Iterator[Command]:
    """Join commands, in order, into as few frames as hold them and their results."""
    data, results = b"", 0
    for command in commands:
        if len(data) + len(command.data) > MAX_COMMANDS or results + command.results > MAX_RESULTS:
            yield Command(data, results)
            data, results = b"", 0
        data, results = data + command.data, results + command.results
    if data:
        yield Command(data, results)
