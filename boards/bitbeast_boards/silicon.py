"""What an exported controller takes of an iCE40, by real synthesis and placement."""

import json
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

from bitbeast_hdl.exports.shell import Shell
from bitbeast_hdl.exports.verilog import verilog
from bitbeast_tools.cache import cached
from bitbeast_tools.errors import BitbeastError
from bitbeast_tools.yowasp import tool_version, yosys, yowasp

from .build import fmax_of
from .catalog import DEFAULT_BOARD, find_board

_FULLEST = 0.92


def _harness(design: Shell, name: str) -> str:
    """Registers on every port, behind three pins, since a package may have fewer than it needs."""
    inputs, outputs = (
        {n: p.bits for n, p in each.items()} for each in (design.inputs, design.outputs)
    )
    wires, sizes = [], []
    for bus, ports in (("given", {"rst": 1} | inputs), ("made", outputs)):
        sizes.append(0)
        for port, width in ports.items():
            wires.append(f".{port}({bus}[{sizes[-1] + width - 1}:{sizes[-1]}])")
            sizes[-1] += width
    return f"""module top (input clk, i, output o);
    reg [{sizes[0] - 1}:0] given;
    reg [{sizes[1] - 1}:0] kept;
    wire [{sizes[1] - 1}:0] made;
    (* keep_hierarchy *) {name} measured (.clk(clk), {", ".join(wires)});
    always @(posedge clk) begin given <= {{given, i}}; kept <= made; end
    assign o = ^kept;
endmodule
"""


def _cells(folder: Path, name: str) -> dict[str, int]:
    module = json.loads((folder / "top.json").read_bytes())["modules"][name]
    kinds = Counter(cell["type"] for cell in module["cells"].values())
    prefixes = {"luts": "SB_LUT4", "flip_flops": "SB_DFF", "block_rams": "SB_RAM", "dsps": "SB_MAC"}
    return {
        key: sum(count for kind, count in kinds.items() if kind.startswith(prefix))
        for key, prefix in prefixes.items()
    }


def measure(design: Shell, name: str = "controller", place: bool = False) -> dict[str, Any]:
    """On the iCEBreaker's UP5K. `fmax_mhz` is None if it is too large for that, or not placed."""
    board = find_board(DEFAULT_BOARD)
    script = f"read_verilog design.v top.v\n{board.synthesis()}\nwrite_json top.json"
    cells, blocks = board.sizes[board.device]
    options = [f"--{board.device}", "--package", "sg48", *board.common_placement()]

    def build(folder: Path) -> None:
        yosys(script, folder)
        used = _cells(folder, name)
        fits = (
            used["luts"] + used["flip_flops"] / 2 < _FULLEST * cells
            and used["block_rams"] <= blocks
        )
        if place and fits:
            with suppress(BitbeastError):  # it may yet prove too large
                yowasp("nextpnr_ice40", options, folder)

    folder = cached(
        "silicon",
        {"design.v": verilog(design, name), "top.v": _harness(design, name)},
        build,
        recipe=(script, place, options, [tool_version(tool) for tool in board.tools]),
        doing="Synthesising and placing the controller (under a minute)" * place,
    )
    report = folder / "report.json"
    fmax = fmax_of(json.loads(report.read_bytes())) if report.exists() else None
    timing = {"cycles_per_tick": design.cycles, "least_clock_mhz": design.least_clock_mhz}
    return _cells(folder, name) | {"fmax_mhz": fmax} | timing
