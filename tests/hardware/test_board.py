"""Tests of a board, whichever core it holds: `make test-board PORT=...`, or else virtual ones."""

import random
from contextlib import ExitStack, closing, contextmanager

import pytest

import bitbeast
from bitbeast.backends.serial.connect import the_only
from bitbeast.backends.serial.line import Line
from bitbeast.backends.serial.link import Link
from bitbeast_boards import find_board, usb
from bitbeast_model import commands
from bitbeast_model.core import Core
from bitbeast_model.protocol import Status
from bitbeast_sim.cable import Cable
from bitbeast_sim.exercise import Exercise, perform
from bitbeast_sim.faulty import refusals
from bitbeast_sim.virtual_board import VirtualBoard
from helpers import SMALL


def pytest_generate_tests(metafunc):
    named = metafunc.config.getoption("--port")
    ports = ["fpga", "mcu"] if named in (None, "virtual") else [named]
    metafunc.parametrize("port", ports, indirect=True, scope="module")


@pytest.fixture(scope="module")
def port(request):
    if plugin := request.config.getoption("--model-plugin"):
        bitbeast.load_plugin(plugin)
    with ExitStack() as stack:
        if request.param in ("fpga", "mcu"):
            board, model = find_board("icebreaker"), bitbeast.neuron_model("tanh", 4)
            core = board.core(model, soft=request.param == "mcu")
            yield stack.enter_context(VirtualBoard(board, core, Cable(uart=True))).port
        elif request.param == "auto":
            yield the_only(usb.look_for(request.config.getoption("--board")))
        else:
            yield request.param


@contextmanager
def greeted(port):
    with closing(Line(port)) as line:
        identity = (link := Link(line)).greet()
        yield link, Core(identity.neuron_model(), identity.capacity, identity.soft)


def test_full_memories_follow_the_golden_model(port):
    with greeted(port) as (link, core):
        exercise = Exercise(core, 2)
        perform(exercise.run(networks=6, rounds=2, fill=True), link.exchange)
    assert exercise.ticks > 20


def test_faulty_commands_are_refused_and_harm_nothing(port):
    with greeted(port) as (link, core):
        perform(refusals(core, 3), link.exchange)
        assert link.exchange(commands.clear().data).status == Status.OK


def test_junk_and_repeated_frames_never_step_a_network_twice(port):
    rng = random.Random(4)
    with greeted(port) as (link, core):

        def exchange(data):
            link.line.write(rng.randbytes(rng.randrange(40)))
            ticket = link.submit(data)
            link.line.write(ticket.frame)
            return link.collect(ticket)

        exercise = Exercise(core, 4)
        perform(exercise.run(networks=3, rounds=8), exchange)
    assert exercise.ticks >= 24


def test_a_run_gives_the_native_digest(port, tmp_path):
    with greeted(port) as (_, core):
        settings = SMALL | core.model.settings() | {"model": core.model.name, "jobs": 1}
    del settings["name"]
    setup = {"backend": "mcu" if core.soft else "fpga", "port": port}
    on_board = bitbeast.evolve("pole", tmp_path / "a", **setup, **settings)
    assert on_board["digest"] == bitbeast.evolve("pole", tmp_path / "b", **settings)["digest"]


def test_the_doctor_finds_a_sound_core(port):
    (finding,) = (each for each in bitbeast.doctor([port])["findings"] if each["check"] == "core")
    assert finding["remedy"] is None and "passes its self-test" in finding["found"]
