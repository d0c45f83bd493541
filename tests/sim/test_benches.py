import os
import re
import shutil

import pytest

from bitbeast_hdl.uart import Transmitter
from bitbeast_model import built_in_models, neuron_model
from bitbeast_sim.matrix import Cell, run_cell, simulate
from helpers import COMPOUNDS, ROOT, cli

SAMPLE = [
    ("array", name, (1, 8, 4, 3, 2)[index % 5], (4, 2, 1, 8)[index % 4])
    for index, name in enumerate(built_in_models())
]
BRIEF_BENCH = """
import cocotb
from cocotb.triggers import Timer

@cocotb.test()
async def the_line_rests_high(dut):
    await Timer(5, "ns")
    assert dut.tx.value == 1
"""


@pytest.mark.parametrize(
    ("bench", "name", "bits", "lanes"),
    [
        *SAMPLE,
        ("uart", "tanh", 4, None),
        ("mcu", "tanh", 4, None),
        pytest.param("array", COMPOUNDS[1], 3, 2, marks=pytest.mark.accept),
    ],
)
def test_a_sample_of_the_benches(tmp_path, bench, name, bits, lanes):
    outcome = run_cell(Cell(bench, neuron_model(name, bits), lanes=lanes), tmp_path)
    assert outcome.tests >= 2
    assert outcome.failures == []


@pytest.mark.parametrize(
    ("file", "sound", "broken"),
    [
        ("lowering.py", "(x >= lookup", "(x > lookup"),
        ("pipeline.py", '"min": lambda a, b: Mux(a < b, a, b)', '"min": lambda a, b: a'),
        pytest.param(
            "fetch.py",
            "current.first_row + row",
            "current.first_row | row",
            marks=pytest.mark.accept,
        ),
    ],
    ids=["rounding", "saturation", "addressing"],
)
def test_broken_gateware_fails_and_says_where(tmp_path, file, sound, broken):
    copy = shutil.copytree(ROOT / "hdl/bitbeast_hdl", tmp_path / "bitbeast_hdl") / file
    assert sound in copy.read_text()
    copy.write_text(copy.read_text().replace(sound, broken))
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = cli("sim", "--model", "beer", "--bits", 4, "--out", tmp_path / "sim", env=environment)
    assert done.returncode == 1
    wanted = r"tick \d+, .* neuron \d+ .* is \d+ in the core and \d+ in the golden model; seed 1"
    assert re.search(wanted, done.stderr)


@pytest.mark.parametrize("variable", [{}, {"WAVES": "1"}], ids=["option", "as make runs it"])
def test_waves_are_kept_when_asked_for(tmp_path, monkeypatch, variable):
    for name, value in variable.items():
        monkeypatch.setenv(name, value)
    (tmp_path / "brief.py").write_text(BRIEF_BENCH)
    monkeypatch.syspath_prepend(tmp_path)
    assert simulate(Transmitter(4), "brief", tmp_path / "kept", {}, waves=True) == (1, [])
    assert (tmp_path / "kept/top.fst").stat().st_size > 330  # more than its header
    assert simulate(Transmitter(4), "brief", tmp_path / "plain", {}) == (1, [])
    assert list((tmp_path / "plain").glob("*.fst")) == []
