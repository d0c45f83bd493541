"""Most of a short command's time goes on imports, so each imports only what it uses."""

import re
import subprocess
import sys

import pytest

import bitbeast
from helpers import SMALL, cli

GATEWARE = {"amaranth", "bitbeast_hdl", "bitbeast_boards"}
OTHER_TASKS = {"bitbeast.tasks.robot", "bitbeast.tasks.gym", "gymnasium", "mujoco", "pybullet"}
HEAVY = {"scipy", "matplotlib", "rich", *GATEWARE, *OTHER_TASKS}


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        ("show run", {*HEAVY, "numpy", "cffi", "filelock", "bitbeast_model"}),
        ("evaluate run", HEAVY),
        ("export run --format c --out c", HEAVY),
    ],
)
def test_a_command_leaves_alone_the_libraries_that_it_does_not_use(tmp_path, command, unwanted):
    bitbeast.evolve("pole", tmp_path / "run", engine="analytic", **SMALL)
    verbose = [sys.executable, "-v", "-m", "bitbeast", *command.split()]
    done = subprocess.run(verbose, cwd=tmp_path, capture_output=True, text=True, check=True)
    imported = set(re.findall(r"^import '([\w.]+)'", done.stderr, re.M))
    assert "bitbeast.runs.store" in imported
    assert not imported & unwanted


def test_garbage_is_collected_once_a_command_begins(tmp_path):
    (tmp_path / "mine.py").write_text("import gc\nprint('collecting:', gc.isenabled())")
    assert "collecting: True" in cli("show", "no", "--plugin", "mine.py", cwd=tmp_path).stderr


def test_a_file_that_a_plugin_leaves_open_is_still_written(tmp_path):
    (tmp_path / "mine.py").write_text(
        "class Log: ...\nlog = Log()\nlog.me, log.file = log, open('log', 'w')\nlog.file.write('a')"
    )
    cli("show", "nothing", "--plugin", "mine.py", cwd=tmp_path)
    assert (tmp_path / "log").read_text() == "a"
