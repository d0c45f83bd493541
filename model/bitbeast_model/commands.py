"""Builds the commands of the protocol, and packs levels into bytes."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from io import BytesIO
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from .allocation import Place
from .core import Core
from .generator import check_seed
from .image import Ends, Image
from .network import TIMINGS
from .protocol import DEFINITION, MAX_COMMANDS, MAX_RESULTS, SEED, STRETCH, Opcode

_LOAD_SIZE = 2 + STRETCH.size
_STEP_OPCODES = bytes(Opcode.STEP | slot for slot in range(256))


class Command(NamedTuple):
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


@cache
def _packing(bits: int, levels: int) -> np.ndarray:
    """The matrix that turns a row of levels into the bytes that hold them."""
    byte, place = np.divmod(np.arange(levels), 8 // bits)
    return (byte[:, None] == np.arange(-(-levels // (8 // bits)))) << (place * bits)[:, None]


@cache
def _unpacking(bits: int) -> np.ndarray:
    """The levels in each byte."""
    return np.arange(256)[:, None] >> np.arange(8 // bits) * bits & (1 << bits) - 1


class Steps:
    """A STEP for each of some networks. It knows where each level goes, in any slots."""

    def __init__(self, bits: int, ends: Sequence[Ends]) -> None:
        self._packing = _packing(bits, max(each.inputs for each in ends))
        self._unpacking, a_byte = _unpacking(bits), 8 // bits
        sizes = [1 - (-each.inputs // a_byte) for each in ends]
        answers = [-(-len(set(each.motors)) // a_byte) for each in ends]
        self._sent = np.arange(max(sizes)) < np.array(sizes)[:, None]
        self._frames = list(batches(map(Command, map(bytes, sizes), answers)))
        self._motors = np.full((len(ends), max(len(each.motors) for each in ends)), -1)
        for row, each, at in zip(self._motors, ends, accumulate([0, *answers]), strict=False):
            row[: len(each.motors)] = [at * a_byte + place for place in each.motors]

    def commands(self, slots: Sequence[int], inputs: np.ndarray) -> list[Command]:
        """Joined as by `batches`. `inputs` has a row for each slot, and may have spare columns."""
        rows = np.empty(self._sent.shape, np.uint8)
        rows[:, 0] = memoryview(bytes(slots).translate(_STEP_OPCODES))
        rows[:, 1:] = inputs[:, : len(self._packing)] @ self._packing
        read = BytesIO(rows[self._sent].tobytes()).read
        return [Command(read(len(frame.data)), frame.results) for frame in self._frames]

    def motors(self, results: bytes) -> np.ndarray:
        """From their answer: a row of motor levels for each slot, padded with zeros."""
        levels = self._unpacking.take(np.frombuffer(results + b"\0", np.uint8), axis=0)
        return levels.take(self._motors)


_planned = lru_cache(maxsize=256)(Steps)


def steps(core: Core, images: Iterable[Image]) -> Steps:
    return _planned(core.bits, tuple([image.ends for image in images]))


def batches(commands: Iterable[Command]) -> Iterator[Command]:
    """Join commands, in order, into as few frames as hold them and their results."""
    data, results = b"", 0
    for command in commands:
        if len(data) + len(command.data) > MAX_COMMANDS or results + command.results > MAX_RESULTS:
            yield Command(data, results)
            data, results = b"", 0
        data, results = data + command.data, results + command.results
    if data:
        yield Command(data, results)
