import os
import shutil
import sqlite3
from contextlib import closing

import pytest

import bitbeast
from bitbeast import InputError
from bitbeast_boards import find_board
from bitbeast_sim.virtual_board import VirtualBoard
from helpers import SMALL, cli

QUICK = SMALL | {"engine": "analytic"}


@pytest.fixture
def run(tmp_path):
    bitbeast.evolve("pole", tmp_path / "run", **QUICK)
    return tmp_path / "run"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"populaton": 5}, "unknown key 'populaton'; did you mean 'population'"),
        ({"bits": 0}, "bits: must be 1 to 8"),
        ({"bits": 9}, "bits: must be 1 to 8"),
        ({"population": "many"}, "population should be a valid integer"),
        ({"model": "tahn"}, "did you mean 'tanh'"),
        ({"task": "poll"}, "did you mean 'pole'"),
        ({"target": "far"}, "^target should be a valid number, or 'random', not 'far'$"),
        ({"task": "urdf:r2d2.urdf", "motors": {"Axle": "x"}}, r"^motors\.Axle should be 'auto', "),
        ({"task": "wander", "arenas": []}, "^arenas should have at least 1 item, not"),
        ({"population": 100_000, "neurons": 500}, "a generation can have 50,000,000 genes"),
        ({"population": 100_000, "episodes": 9000}, "can have 2,000,000 episodes"),
        ({"task": "gym:Pendulum-v1", "tick": 0.01}, "steps by 0.05 s, which tick = 0.01 cannot"),
        ({"timing": "never"}, "unknown timing"),
        ({"engine": "ode"}, "pybullet or analytic"),
        ({"bits": "float", "backend": "fpga", "port": "virtual"}, "host only"),
        ({"port": "virtual"}, "add --backend fpga"),
        ({"backend": "fpga"}, "found no board"),
        ({"backend": "fpga", "port": "virtual", "neurons": 300}, "too large for the core"),
    ],
)
def test_a_bad_setting_is_refused_before_any_work(tmp_path, monkeypatch, settings, message):
    monkeypatch.setattr("serial.tools.list_ports.comports", list)
    with pytest.raises(InputError, match=message):
        bitbeast.evolve("pole", tmp_path / "run", **settings)
    assert not (tmp_path / "run").exists()


def test_the_command_line_gives_one_message_and_status_2(tmp_path):
    done = cli("evolve", "pole", "--bits", 9, "--out", tmp_path / "run", "--json")
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr == "error: bits: must be 1 to 8, or float, not '9'\n"


def test_a_board_with_another_core_gives_the_line_that_fixes_it(tmp_path):
    board, model = find_board("icebreaker"), bitbeast.neuron_model("tanh", 4)
    wanted = (
        "holds a core for tanh at 4 bits.*make flash BOARD=icebreaker MODEL=beer BITS=2 TICK=0.01"
    )
    with VirtualBoard(board, board.core(model)) as virtual, pytest.raises(InputError, match=wanted):
        setup = {"backend": "fpga", "port": virtual.port}
        bitbeast.evolve("pole", tmp_path / "run", model="beer", bits=2, tick=0.01, **setup)
    assert not (tmp_path / "run").exists()


def test_a_port_where_nothing_answers(tmp_path):
    ends = os.openpty()
    with pytest.raises(InputError, match=r"no bitbeast core answers.*make flash"):
        bitbeast.evolve("pole", tmp_path / "run", backend="fpga", port=os.ttyname(ends[1]))
    for end in ends:
        os.close(end)


def test_nothing_is_overwritten(run):
    before = (run / "run.sqlite").read_bytes()
    with pytest.raises(InputError, match="already holds a run"):
        bitbeast.evolve("pole", run, **QUICK)
    with pytest.raises(InputError, match="not an empty folder"):
        bitbeast.evolve("pole", run.parent, **QUICK)
    with pytest.raises(InputError, match="2 generations already"):
        bitbeast.resume(run, generations=1)
    assert (run / "run.sqlite").read_bytes() == before


def sql(statement):
    def change(file):
        with closing(sqlite3.connect(file)) as database, database:
            database.execute(statement)

    return change


def rewrite(change):
    return lambda file: file.write_bytes(change(file.read_bytes()))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (rewrite(lambda data: data[: len(data) // 2]), "damaged"),
        (rewrite(lambda data: b""), "damaged"),
        (rewrite(lambda data: b"junk" * 999), "damaged"),
        (rewrite(lambda data: data.replace(b'"seed":0', b'"seed":1')), "fails its checksum"),
        (sql("DELETE FROM records WHERE kind = 'generation' AND number = 1"), "missing"),
        (sql("PRAGMA user_version = 99"), "format version 99"),
    ],
)
def test_a_damaged_run_is_refused_and_left_as_it_is(run, damage, message):
    damage(file := run / "run.sqlite")
    before = file.read_bytes()
    for command in (bitbeast.show, bitbeast.resume, bitbeast.evaluate, bitbeast.trace):
        with pytest.raises(InputError, match=message):
            command(run)
    assert file.read_bytes() == before


def test_a_run_from_elsewhere_does_not_choose_a_port(tmp_path, monkeypatch):
    monkeypatch.setattr("serial.tools.list_ports.comports", list)
    board, model = find_board("icebreaker"), bitbeast.neuron_model("tanh", 4)
    with VirtualBoard(board, board.core(model)) as virtual:
        bitbeast.evolve("pole", tmp_path / "a", backend="fpga", port=virtual.port, jobs=1, **QUICK)
        with pytest.raises(InputError, match="found no board"):
            bitbeast.resume(shutil.copytree(tmp_path / "a", tmp_path / "b"), generations=3)
