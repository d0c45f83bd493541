import json
from dataclasses import replace
from pathlib import Path

import pytest
from amaranth import Fragment
from amaranth_boards.upduino_v3 import UpduinoV3Platform

import bitbeast
from bitbeast_boards import find_board
from bitbeast_boards.build import build
from bitbeast_boards.top import Top
from bitbeast_model import built_in_models, neuron_model
from helpers import ROOT, cli, cli_json


@pytest.mark.parametrize("name", built_in_models())
def test_the_icebreaker_holds_enough_at_4_bits(name):
    capacity = find_board("iCEBreaker").core(neuron_model(name, 4)).capacity
    assert capacity.lanes == 4 and capacity.slots >= 64 and capacity.signals >= 512
    assert capacity.neurons >= 1024 and capacity.synapses >= 16_000


def test_flash_with_no_board_keeps_the_bitstream_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    done = cli("flash", "--board", "icebreaker", "--port", tmp_path / "none", "--out", tmp_path)
    (bitstream,) = tmp_path.glob("*.bin")
    assert done.returncode == 1
    for part in ("no icebreaker is attached", "iceprog", str(bitstream)):
        assert part in done.stderr

    built = cli_json("build", "--board", "icebreaker", "--bits", 4, "--out", tmp_path)
    assert Path(built["bitstream"]) == bitstream
    assert b"\x7e\xaa\x99\x7e" in bitstream.read_bytes()[:32]  # an iCE40 bitstream's preamble
    assert built["fmax_mhz"] >= built["clock_mhz"] == 24
    assert 0 < built["logic_cells"] <= 5280 and "Max frequency" in Path(built["log"]).read_text()


@pytest.mark.accept
@pytest.mark.parametrize("bits", [1, 4, 8])
@pytest.mark.parametrize("name", built_in_models())
def test_every_model_meets_timing(tmp_path, name, bits):
    assert bitbeast.build(neuron_model(name, bits), out=tmp_path)["fmax_mhz"] >= 24


def test_too_many_lanes_are_refused_before_synthesis_with_what_fits():
    with pytest.raises(bitbeast.InputError, match="--lanes 2 would fit"):
        find_board("icebreaker").core(neuron_model("ekeberg", 8), lanes=4)


def test_a_netlist_that_lost_a_lane_is_refused(tmp_path, monkeypatch):
    board, model = find_board("icebreaker"), neuron_model("tanh", 4)
    built = build(board, board.design(board.core(model)), "a test")
    netlist = json.loads((built.bitstream.parent / "top.json").read_text())
    cells = netlist["modules"]["top"]["cells"]
    (ram,) = (c for name, c in cells.items() if "signals3" in name and c["type"] == "SB_RAM40_4K")
    ram["connections"]["WCLKE"] = ["0"]
    (tmp_path / "top.json").write_text(json.dumps(netlist))
    broken = replace(built, bitstream=tmp_path / "top.bin")
    monkeypatch.setattr("bitbeast.hardware.bitstreams.build_bitstream", lambda *_: broken)
    monkeypatch.setattr(type(board), "design", lambda *_: None)
    with pytest.raises(bitbeast.BitbeastError, match=r"refusing the bitstream.*golden model"):
        bitbeast.build(model, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.accept
@pytest.mark.parametrize(
    ("board", "backend"),
    [
        ("hx8k", "fpga"),
        ("ulx3s", "fpga"),
        ("icebreaker", "mcu"),
        ("ulx3s", "mcu"),
        ("tangnano9k", "fpga"),
    ],
)
def test_each_board_meets_timing_and_passes_its_netlist_check(tmp_path, board, backend):
    built = bitbeast.build(neuron_model("tanh", 4), board, backend=backend, out=tmp_path)
    assert built["fmax_mhz"] >= built["clock_mhz"]


def test_capacity_follows_each_boards_memories_and_a_plugin_adds_a_board():
    listed = cli_json("boards", "--plugin", ROOT / "examples/ulx3s_12f.py")["boards"]
    listed.sort(key=lambda board: board["fpga"]["synapses"])
    assert [board["name"] for board in listed] == [
        "hx8k",
        "tangnano9k",
        "ulx3s-12f",
        "icebreaker",
        "ulx3s",
    ]
    assert [board["name"] for board in listed if not board["mcu"]] == [
        "hx8k",
        "tangnano9k",
        "ulx3s-12f",
    ]
    assert listed[-1]["fpga"]["lanes"] == 8
    with pytest.raises(bitbeast.InputError, match="--backend fpga takes less"):
        bitbeast.build(neuron_model("tanh"), "hx8k", backend="mcu")


def elaborated(board):
    top = Top(board, board.design(board.core(neuron_model("tanh", 1), lanes=1)))
    Fragment.get(top, board.platform())
    return {port.io.metadata[0].name for port in top.ports.values()}


def test_a_ulx3s_holds_its_esp32_off_the_jtag_lines():
    assert {"L2", "F1"} <= elaborated(find_board("ulx3s"))


def test_a_clock_that_cannot_serve_is_refused():
    icebreaker = find_board("icebreaker")
    with pytest.raises(bitbeast.InputError, match="SB_HFOSC is inside its chip"):
        replace(icebreaker, name="upduino", platform=UpduinoV3Platform)
    with pytest.raises(bitbeast.InputError, match="its least is 16 MHz"):
        replace(icebreaker, clock_hz=12_000_000)
