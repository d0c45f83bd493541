"""The link's two rates and its window, through the UART of the real gateware."""

from contextlib import closing, contextmanager

import pytest

import bitbeast
from bitbeast.backends.serial.line import Line, Unplugged
from bitbeast.backends.serial.link import Link, Stranger
from bitbeast_boards import find_board
from bitbeast_model import commands
from bitbeast_model.protocol import BAUD, BREAK, MAX_COMMANDS, Status
from bitbeast_sim.cable import Cable
from bitbeast_sim.exercise import Exercise, perform
from bitbeast_sim.virtual_board import VirtualBoard

BOARD, FAST = find_board("icebreaker"), 6_000_000
CORE = BOARD.core(bitbeast.neuron_model("tanh", 4))


@contextmanager
def greeted(**faults):
    with (
        VirtualBoard(BOARD, CORE, Cable(uart=True, **faults)) as board,
        closing(Line(board.port)) as line,
    ):
        (link := Link(line)).greet()
        yield link


def patiently(link, data):
    """A simulator that is slow to answer then costs the fast rate no strike."""
    return link.collect(link.submit(data, extra_seconds=9))


def exercise(exchange):
    perform(Exercise(CORE, 1).run(networks=2, rounds=4), exchange)


def test_each_board_has_the_rate_that_both_its_chip_and_its_clock_can_make():
    rates = [find_board(name).fast_baud() for name in ("icebreaker", "hx8k", "ulx3s", "tangnano9k")]
    assert rates == [FAST, FAST, 0, 0]


def test_the_window_takes_only_what_a_core_leaves_free():
    models = [("beer", 4), ("tanh", 4), ("ekeberg", 8)]
    assert [BOARD.window(BOARD.core(bitbeast.neuron_model(*m))) for m in models] == [8, 4, 2]


def test_a_host_moves_up_and_the_next_host_finds_the_core_there():
    with greeted() as link:
        exercise(lambda data: patiently(link, data))
        assert link.line.baud == FAST
        link.line.close()
        with closing(Line(link.line.name)) as line:
            Link(line).greet()
            assert line.baud == FAST


def test_a_whole_window_is_kept_while_the_core_is_busy_and_is_answered_again():
    with greeted() as link:
        link.line.write, write = (held := bytearray()).extend, link.line.write
        # Each CLEAR takes longer than its byte, so the later frames must wait in the core.
        frames = [commands.clear().data * MAX_COMMANDS, b"", b"\x7f", commands.free(0).data]
        tickets = [link.submit(frame, extra_seconds=9) for frame in frames]
        link.line.write = lambda repeat: None
        write(held)
        replies = [link.collect(ticket) for ticket in tickets]
        assert [each.status for each in replies] == [0, 0, Status.UNKNOWN_COMMAND, 0]
        for ticket in tickets:
            ticket.reply = None
        link._in_flight.extend(tickets)
        write(held)
        assert [link.collect(ticket) for ticket in tickets] == replies


def test_a_line_that_fails_the_pattern_stays_at_the_first_rate():
    with greeted(fast_damage=0.05) as link:
        assert link.line.baud == BAUD
        exercise(link.exchange)


def test_a_driver_that_refuses_the_fast_rate_is_left_at_the_first(monkeypatch):
    def refuse(line, baud):
        if baud == FAST:
            raise Unplugged

    monkeypatch.setattr(Line, "set_baud", refuse)
    with greeted() as link:
        exercise(link.exchange)


@pytest.mark.parametrize("lost", ["the core's rate", "every fast reply"])
def test_errors_at_the_fast_rate_bring_both_ends_down_with_no_step_lost_or_repeated(lost):
    with greeted() as link:
        line, read = link.line, link.line.read

        def exchange(data):
            if link.frames < 8:
                return patiently(link, data)
            if link.frames == 8:
                assert line.baud == FAST
                if lost == "every fast reply":
                    line.read = lambda: read() * (not line.fast)
                else:  # as noise would bring the core down
                    line.set_baud(BAUD)
                    line.write(BREAK)
                    patiently(link, b"")
                    line.set_baud(FAST)
            return link.exchange(data)

        exercise(exchange)
        assert line.baud == BAUD


def test_a_core_that_resets_is_heard_at_the_first_rate_and_moves_up_again():
    with greeted(reset_every=3000) as link:
        with pytest.raises(Stranger):
            for _ in range(20):
                link.exchange(bytes(200))
        assert link.line.baud == BAUD
        link.greet()
        assert link.line.baud == FAST and patiently(link, b"").status == Status.OK


def test_a_core_of_another_version_gets_the_line_that_replaces_it(tmp_path, monkeypatch):
    monkeypatch.setattr("bitbeast.backends.serial.link.VERSION", 3)
    wanted = "another version .* `make flash BOARD=icebreaker MODEL=tanh BITS=4`"
    with pytest.raises(bitbeast.InputError, match=wanted):
        bitbeast.evolve("pole", tmp_path, backend="fpga", port="virtual")
