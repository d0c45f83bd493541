from dataclasses import replace

import numpy as np
import pytest

from bitbeast_boards import find_board
from bitbeast_hdl.uart import BYPASS
from bitbeast_model import Network, Wiring, commands, neuron_model
from bitbeast_model.allocation import Place
from bitbeast_model.image import Image
from bitbeast_model.protocol import MAX_RESULTS, Status
from bitbeast_sim.clocks import clocks_a_tick
from bitbeast_sim.compiled import Compiled, Conversation, compile_design
from bitbeast_sim.exercise import Exercise, perform
from bitbeast_sim.faulty import refusals

BOARD, MODEL = find_board("icebreaker"), neuron_model("tanh", 4)
CORE = BOARD.core(MODEL)


def converse(core, divisor):
    return Conversation(Compiled(compile_design(BOARD.design(core, divisor), str(MODEL)), divisor))


@pytest.fixture(params=[BOARD.least_divisor(CORE), BYPASS], ids=["uart", "bypass"])
def conversation(request):
    return converse(CORE, request.param)


def zeros(wiring):
    return Network(MODEL, wiring, np.zeros(len(wiring.sources)), np.zeros((wiring.neurons, 1)))


def test_a_full_board_follows_the_golden_model(conversation):
    exercise = Exercise(CORE, 5)
    perform(exercise.run(networks=4, rounds=2, fill=True), conversation.exchange)
    assert exercise.ticks > 60
    perform(refusals(CORE, 5), conversation.exchange)


def test_four_lanes_sustain_three_synapses_a_clock(conversation):
    network = zeros(Wiring(0, [range(16)] * 16, [15]))
    assert 3 <= 256 / clocks_a_tick(conversation, CORE, network) <= 4


def test_a_reply_that_cannot_fit_is_cut_and_flagged(conversation):
    image = Image.of(zeros(Wiring(0, [[]] * 200, [0])), CORE)
    for command in [*commands.load(Place(0, range(0), range(200)), image), commands.reset(0, 1)]:
        assert conversation.exchange(command.data).status == Status.OK
    reply = conversation.exchange(commands.read(CORE, 0, 200)[0].data * 2)
    assert (reply.status, len(reply.results)) == (Status.REPLY_TOO_LONG, MAX_RESULTS)


@pytest.mark.parametrize("soft", [False, True], ids=["array", "soft core"])
def test_bytes_past_the_uart_get_the_same_replies(soft):
    core = BOARD.core(MODEL, soft=soft)
    through, past = converse(core, BOARD.least_divisor(core)), converse(core, BYPASS)
    assert replace(through.identity, fast_baud=0) == past.identity

    def exchange(data):
        reply = through.exchange(data)
        assert past.exchange(data) == reply
        return reply

    exercise = Exercise(core, 6)
    perform(exercise.run(networks=3, rounds=4), exchange)
    assert exercise.ticks >= 12
