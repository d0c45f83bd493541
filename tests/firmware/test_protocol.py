"""The firmware, ported to this machine with a trap on undefined behaviour, and the gateware."""

import ctypes
import random
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bitbeast_boards import find_board
from bitbeast_firmware.mcu import firmware, firmware_sources, mcu_core
from bitbeast_model import built_in_models, framing, neuron_model
from bitbeast_model.protocol import DEFINITION, STRETCH, Kind, Opcode, Status
from bitbeast_sim.compiled import Compiled, Conversation, compile_design
from bitbeast_sim.exercise import Exercise, perform
from bitbeast_sim.faulty import refusals
from bitbeast_tools.compiler import c_library
from helpers import COMPOUNDS

PORT = """
#include "link.c"
#include "commands.c"
uint8_t sent[1 << 16];
int count;
uint8_t bb_receive(void) { return 0; }
void bb_transmit(uint8_t byte) { sent[count++] = byte; }
uint32_t bb_clocks(void) { return 0; }
void bb_show_fault(int faulty) { (void)faulty; }
static void scramble(void *array, unsigned size, uint32_t *seed) {
    while (size--) ((uint8_t *)array)[size] = (uint8_t)(bb_draw(seed) >> 9);
}
#define SCRAMBLE(name) scramble(&name, sizeof name, &seed)
void power_up(uint32_t seed) {
    SCRAMBLE(tenants), SCRAMBLE(sources), SCRAMBLE(ends), SCRAMBLE(table_starts), SCRAMBLE(outputs);
    SCRAMBLE(kinds), SCRAMBLE(weights), SCRAMBLE(reports), SCRAMBLE(parameters), SCRAMBLE(states);
    SCRAMBLE(signals), SCRAMBLE(levels), SCRAMBLE(replies), SCRAMBLE(greeted), SCRAMBLE(length);
    bb_begin();
}
int feed(const uint8_t *bytes, int size) {
    for (count = 0; size--;) bb_accept(*bytes++);
    return count;
}
"""
STRICT = "-Wall -Wextra -Werror -Wno-sign-compare -fsanitize=undefined -fsanitize-trap=undefined"


class Ported:
    idle = True

    def __init__(self, core, junk=1):
        sources = firmware_sources(core, 1) | {"main.c": PORT}
        self._c = ctypes.CDLL(
            str(c_library(sources, "main.c", what="a port", flags=STRICT.split()))
        )
        self._c.power_up(junk)

    def run(self, data):
        count = self._c.feed(data, len(data))
        return ctypes.string_at(self._c.sent, count)


CELLS = [(name, (4, 1, 8, 3)[index % 4]) for index, name in enumerate(built_in_models())]


@pytest.mark.parametrize(("name", "bits"), [*CELLS, ("logical", 2), (COMPOUNDS[1], 5)])
def test_the_firmware_follows_the_golden_model_and_survives_any_network(name, bits):
    core = mcu_core(neuron_model(name, bits), ram_bytes=16_000)
    conversation = Conversation(Ported(core))
    perform(Exercise(core, 1).run(networks=5, rounds=10, fill=True), conversation.exchange)
    perform(refusals(core, 1), conversation.exchange)
    # What lies outside a slot must not show in its results, whatever is loaded.
    assert wild_networks(core, junk=2) == wild_networks(core, junk=3)


def wild_networks(core, junk):
    conversation, rng, results = Conversation(Ported(core, junk)), random.Random(1), []
    sizes = dict.fromkeys(DEFINITION.widths, 1) | {"first_row": 100, "first_neuron": 9}
    define = bytes([Opcode.DEFINE, 2]) + DEFINITION.pack(sizes | {"rows": 20, "neurons": 4})
    loads = (Opcode.LOAD_ROWS, 20, core.row_size), (Opcode.LOAD_RECORDS, 4, core.record.size)
    step = bytes([Opcode.RESET, 2, 1, 2, 3, 4, Opcode.STEP | 2, 0x5A, Opcode.READ, 2, 0, 0, 4])
    assert conversation.exchange(define + step).status == Status.OK  # on the junk itself
    for _ in range(300):
        frame = define
        for opcode, count, size in loads:
            frame += bytes([opcode, 2]) + STRETCH.pack({"offset": 0, "count": count})
            frame += bytes(rng.choice([0, 1, 3, rng.randrange(256)]) for _ in range(count * size))
        results.append(conversation.exchange(frame + step))
        assert results[-1].status == Status.OK
    for _ in range(2000):
        noise = (rng.choice([0, 0, 2, 2, 3, 4, 5, 6, 0x82, rng.randrange(256)]) for _ in range(30))
        assert conversation.exchange(bytes(noise)).status <= max(Status)
    return results


@pytest.mark.parametrize("name", built_in_models())
def test_the_firmware_links_within_the_icebreakers_memories(name):
    board = find_board("icebreaker")
    core = board.core(neuron_model(name, 8), soft=True)
    assert 3000 < len(firmware(core, board.clock_hz)) <= 11 * 1024
    assert core.capacity.neurons >= 256


@cache
def decoders():
    board, model = find_board("icebreaker"), neuron_model("tanh", 4)
    divisor = board.least_divisor(core := board.core(model))
    library = compile_design(board.design(core, divisor), str(model))
    return Ported(mcu_core(model)), Compiled(library, divisor)


awkward = st.lists(st.sampled_from([0xC0, 0xDB, 0xDC, 0xDD]) | st.integers(0, 255), max_size=8).map(
    bytes
)


@st.composite
def pieces(draw):
    """Junk, or a HELLO of any length around the limit, perhaps with bytes cut out or put in."""
    if draw(st.integers(0, 4)) == 0:
        return draw(awkward)
    padding = draw(awkward).ljust(draw(st.sampled_from([0, 0, 245, 246, 247, 600])), b"\xdb")
    frame = framing.encode(
        bytes([Kind.HELLO, 7]) + draw(st.binary(min_size=4, max_size=4)) + padding
    )
    if draw(st.booleans()):
        at = draw(st.integers(0, len(frame)))
        return frame[:at] + draw(awkward) + frame[at + draw(st.integers(0, 2)) :]
    return frame


@settings(max_examples=25)
@given(st.lists(pieces(), max_size=6))
def test_all_three_decoders_accept_the_same_frames(line):
    wanted = [body[2:6] for body in framing.Decoder().feed(b"".join(line))]
    for design in decoders():
        design.run(bytes([framing.END]))  # ends whatever the last example left open
        answers = framing.Decoder().feed(b"".join(map(design.run, line)))
        assert [body[2:6] for body in answers] == wanted
