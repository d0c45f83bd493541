"""Sends a core every kind of faulty command, and checks that each is refused and harms nothing."""

from dataclasses import replace

import numpy as np

from bitbeast_model import commands
from bitbeast_model.allocation import Place
from bitbeast_model.core import Core
from bitbeast_model.golden import Golden
from bitbeast_model.image import Image
from bitbeast_model.protocol import DEFINITION, SEED, STRETCH, Opcode, Status
from bitbeast_model.samples import random_network

from .exercise import Mismatch, Script


def _stretch(opcode: Opcode, slot: int, offset: int, count: int, size: int = 0) -> bytes:
    stretch = STRETCH.pack({"offset": offset, "count": count})
    return bytes([opcode, slot]) + stretch + b"\xff" * (count * size)


def _define(slot: int, **given: int) -> bytes:
    values = dict.fromkeys(DEFINITION.widths, 0) | {"neurons": 1, "iterations": 1} | given
    return bytes([Opcode.DEFINE, slot]) + DEFINITION.pack(values)


def _cases(core: Core, victim: Place) -> list[tuple[Status, bytes]]:
    """Slot 0 is the victim. Slot 1 becomes one neuron and one row, just before it."""
    capacity, ok, beyond = core.capacity, Status.OK, Status.OUT_OF_RANGE
    step, reset = bytes([Opcode.STEP | 1]), commands.reset(1, 1).data
    return [
        (Status.UNKNOWN_COMMAND, b"\x00" + commands.clear().data),
        (Status.UNKNOWN_COMMAND, b"\x7f"),
        (Status.TRUNCATED, commands.free(0).data[:-1]),
        (Status.NO_SUCH_SLOT, commands.reset(capacity.slots, 1).data),
        (Status.SLOT_NOT_READY, step),
        (Status.SLOT_NOT_READY, reset),
        (Status.OVERLAP, _define(1, neurons=victim.neurons.start + 1)),
        (Status.OVERLAP if victim.rows else ok, _define(1, rows=victim.rows.start + 1)),
        (beyond, _define(1, first_row=capacity.rows, rows=1)),
        (beyond, _define(1, first_neuron=capacity.neurons)),
        (beyond, _define(1, inputs=capacity.signals)),
        (beyond, _define(1, timing=3)),
        (beyond, _define(1, iterations=0)),
        (beyond, _define(1, jitter=255)),
        (ok, _define(1, rows=1, inputs=1)),
        (Status.SLOT_NOT_READY, step + b"\x00"),
        (beyond, _stretch(Opcode.LOAD_ROWS, 1, 0, 2, core.row_size)),
        (beyond, _stretch(Opcode.LOAD_ROWS, 1, 0xFFFF, 2, core.row_size)),
        (beyond, _stretch(Opcode.LOAD_RECORDS, 1, 1, 1, core.record.size)),
        (beyond, bytes([Opcode.RESET, 1]) + SEED.pack({"seed": 0})),
        (ok, _stretch(Opcode.LOAD_ROWS, 1, 0, 1, core.row_size)),
        (ok, _stretch(Opcode.LOAD_RECORDS, 1, 0, 1, core.record.size)),
        (ok, reset),
        (beyond, _stretch(Opcode.READ, 1, 0, 2)),
        (beyond, _stretch(Opcode.READ, 1, 0, 0)),
        (Status.TRUNCATED, step),
        (ok, step + b"\xff"),  # a record and a row of all ones, which point outside the slot
    ]


def refusals(core: Core, seed: int) -> Script:
    network = random_network(core.model, np.random.default_rng(seed), neurons=3)
    network = replace(network, schedule=replace(network.schedule, random_start=True))
    image, golden = Image.of(network, core), Golden(network, 7)
    victim = Place(0, range(1, 1 + len(image.rows)), range(1, 4))
    for frame in commands.batches(
        [commands.clear(), *commands.load(victim, image), commands.reset(0, 7)]
    ):
        yield frame.data

    for expected, data in _cases(core, victim):
        if (status := (yield data).status) != expected:
            raise Mismatch(f"{core.model}: {data.hex(' ')} got status {status}, not {expected!r}")

    inputs = np.full((1, network.wiring.inputs), core.model.signal.top)
    golden.step(inputs[0].tolist())
    yield commands.steps(core, [image]).commands([0], inputs)[0].data
    reply = yield commands.read(core, 0, 3)[0].data
    if commands.states(core, reply.results) != golden.codes():
        raise Mismatch(f"{core.model}: faulty commands changed another slot; seed {seed}")
