"""A run on a board gives the right result, or stops and can be resumed."""

import os

import pytest

import bitbeast
from bitbeast_boards import find_board
from bitbeast_model import commands
from bitbeast_sim.cable import Cable
from bitbeast_sim.virtual_board import VirtualBoard
from helpers import SMALL, cli

BOARD, MODEL = find_board("icebreaker"), bitbeast.neuron_model("tanh", 4)
QUICK = SMALL | {"engine": "analytic"}


def virtual(backend="fpga", **faults):
    return VirtualBoard(BOARD, BOARD.core(MODEL, soft=backend == "mcu"), Cable(**faults))


def outcome(result):
    return {key: result[key] for key in ("digest", "score", "ticks")}


@pytest.mark.parametrize(
    ("backend", "jobs"), [("fpga", 2), pytest.param("mcu", 1, marks=pytest.mark.accept)]
)
def test_every_fault_at_once_changes_nothing(tmp_path, capsys, backend, jobs):
    faults = {"reset_every": 11_000, "unplug_every": 15_000, "stall_every": 7000, "junk": True}
    settings = QUICK | {"generations": 4}  # enough traffic for each fault
    with virtual(backend, latency_ms=1, damage=0.001, **faults) as board:
        setup = {"backend": backend, "port": board.port, "jobs": jobs}
        got = bitbeast.evolve("pole", tmp_path / "a", **setup, **settings)
    assert outcome(got) == outcome(bitbeast.evolve("pole", tmp_path / "b", **settings))
    kinds = {"dropped", "doubled", "corrupted", "resets", "unplugs", "stalls", "junk"}
    assert set(board.faults) == kinds
    assert "frames were sent again" in capsys.readouterr().err


def test_two_boards_share_a_run_while_one_keeps_resetting(tmp_path):
    settings = QUICK | {"generations": 5}
    with virtual(stall_every=4000) as first, virtual(reset_every=6000) as second:
        setup = {"backend": "fpga", "port": [first.port, second.port], "jobs": 1}
        got = bitbeast.evolve("pole", tmp_path / "a", **setup, **settings)
    assert outcome(got) == outcome(bitbeast.evolve("pole", tmp_path / "b", **settings))
    assert first.faults["stalls"] > 0 and second.faults["resets"] > 0  # so both did work


def test_a_board_that_stays_away_stops_a_run_that_resumes(tmp_path, monkeypatch):
    monkeypatch.setattr("bitbeast.backends.serial.session.RETURN_SECONDS", 0.3)
    with virtual() as board, pytest.raises(bitbeast.BitbeastError, match="has not come back"):

        def unplug(done, *_):
            if done == 1:
                board.close()

        bitbeast.evolve(
            "pole", tmp_path / "a", progress=unplug, backend="fpga", port=board.port, **QUICK
        )
    resumed = bitbeast.resume(tmp_path / "a", backend="native")
    assert outcome(resumed) == outcome(bitbeast.evolve("pole", tmp_path / "b", **QUICK))


def test_a_board_that_resets_before_any_episode_can_end_is_reported(tmp_path, monkeypatch):
    monkeypatch.setattr("bitbeast.evaluation.rollout.MAX_FRUITLESS_RESETS", 2)
    wanted = "before any episode ended; check its cable"
    with virtual(reset_every=3000) as board, pytest.raises(bitbeast.BitbeastError, match=wanted):
        settings = QUICK | {"population": 40, "jobs": 1}
        bitbeast.evolve("pole", tmp_path, backend="fpga", port=board.port, **settings)


@pytest.mark.parametrize(
    ("at", "message"), [(None, "fails its self-test"), (1, "differs from the C")]
)
def test_a_board_that_computes_wrongly_is_stopped(tmp_path, monkeypatch, at, message):
    def go_wrong(done=None, *_):
        if done == at:
            reset = commands.reset
            monkeypatch.setattr(commands, "reset", lambda slot, seed: reset(slot, seed ^ 0xFFFF))

    go_wrong()
    with pytest.raises(bitbeast.BitbeastError, match=message):
        setup = {"backend": "fpga", "port": "virtual", "jobs": 1}
        bitbeast.evolve("pole", tmp_path / "run", progress=go_wrong, **setup, **QUICK)
    assert at is None or bitbeast.show(tmp_path / "run")["generations"] == 1


def test_the_array_is_not_taken_for_the_soft_core(tmp_path):
    wanted = "make flash BOARD=icebreaker MODEL=tanh BITS=4 BACKEND=mcu"
    with virtual() as board, pytest.raises(bitbeast.InputError, match=wanted):
        bitbeast.evolve("pole", tmp_path, backend="mcu", port=board.port)


def remedies(*ports):
    return {each["check"]: each["remedy"] for each in bitbeast.doctor(ports)["findings"]}


def test_the_doctor_gives_a_remedy_for_each_problem(tmp_path, monkeypatch):
    monkeypatch.setattr("serial.tools.list_ports.comports", list)
    monkeypatch.setenv("PATH", "")
    found = remedies()
    assert "iceprog or openFPGALoader" in found["programmer"] and "plug it in" in found["port"]
    assert found["compiler"] is found["synthesis"] is None
    assert remedies("virtual")["core"] is None
    with virtual(latency_ms=16) as board:
        assert "latency timer" in remedies(board.port)["latency"]
        monkeypatch.setattr(os, "access", lambda path, mode: mode == os.F_OK)
        assert 'ATTRS{idVendor}=="0403"' in remedies(board.port)["permissions"]
    done = cli("doctor", "--port", tmp_path / "none")
    assert done.returncode == 1 and "there is no" in done.stdout


def test_a_fault_in_one_high_slot_is_caught(tmp_path, monkeypatch):
    reset = commands.reset
    monkeypatch.setattr(
        commands, "reset", lambda slot, seed: reset(slot, seed ^ 0xFFFF * (slot == 21))
    )
    with pytest.raises(bitbeast.BitbeastError, match="differs from the C"):
        settings = QUICK | {"population": 12, "generations": 30, "seconds": 0.1}
        bitbeast.evolve("pole", tmp_path, backend="fpga", port="virtual", jobs=1, **settings)
