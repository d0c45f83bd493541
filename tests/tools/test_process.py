import os
import subprocess
import sys

from bitbeast_tools import process
from helpers import ROOT, wait_for


def test_a_wait_is_announced_and_then_counted(capsys, monkeypatch):
    monkeypatch.setattr(process, "SECONDS_A_LINE", 0.01)
    said = []

    def counted():
        said.append(capsys.readouterr().err)
        return "".join(said).count("s so far") >= 2

    with process.waiting("Baking"), process.waiting("Heating the oven"):
        wait_for(counted)
    assert "Baking\n" in said[0] and "Heating the oven\n" in said[0]


def test_the_makefiles_wrapper_needs_no_library_and_passes_on_a_failure():
    command = [
        sys.executable,
        "-S",
        "-m",
        "bitbeast_tools.process",
        "Failing",
        "sh",
        "-c",
        "exit 7",
    ]
    environment = os.environ | {"PYTHONPATH": str(ROOT / "tools")}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr.splitlines()[0]) == (7, "Failing")
