"""Makes a board's bitstream with the YoWASP tools."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from amaranth.back import rtlil
from amaranth.lib import wiring

from bitbeast_hdl import netlist
from bitbeast_tools.cache import cached
from bitbeast_tools.errors import BitbeastError
from bitbeast_tools.process import LOG
from bitbeast_tools.yowasp import tool_version, yosys, yowasp

from .board import Board
from .top import Top


@dataclass(frozen=True)
class Build:
    """The bitstream's folder also holds the netlist, top.json, and the tools' log."""

    bitstream: Path
    logic_cells: int
    clock_mhz: float
    fmax_mhz: float
    ports: dict[str, Any]
    """As in `Top`."""


def fmax_of(report: dict[str, Any]) -> float:
    """The MHz of the slowest clock in nextpnr's report."""
    return round(min(clock["achieved"] for clock in report["fmax"].values()), 2)


def build(board: Board, design: wiring.Component, what: str) -> Build:
    """Build `design`, or find it in the cache. A design that misses timing is an error."""
    top = Top(board, design)
    text = rtlil.convert(top, platform=board.platform(), ports=[], emit_src=False)
    sources, read = netlist.sources(design, text)
    script = f"{read}\n{board.synthesis()}\nwrite_json top.json"

    def run_tools(folder: Path) -> None:
        yosys(script, folder)
        for tool, arguments in board.placement():
            yowasp(tool, arguments, folder)

    folder = cached(
        "bitstream",
        sources | board.constraints({p.io.name: p.io.metadata[0] for p in top.ports.values()}),
        run_tools,
        recipe=(script, board.placement(), [tool_version(tool) for tool in board.tools]),
        doing=f"Synthesising and routing {what} for the {board.name} (a minute or two)",
    )
    report = json.loads((folder / "report.json").read_text(encoding="utf-8"))
    clock_mhz = board.clock_hz / 1e6
    fmax_mhz = fmax_of(report)
    if fmax_mhz < clock_mhz:
        raise BitbeastError(
            f"{what} reaches {fmax_mhz} MHz on the {board.name}, short of its {clock_mhz:g} MHz "
            f"clock; use fewer lanes, neurons or bits. The critical path is in {folder / LOG}"
        )
    cells = report["utilization"][board.cell]["used"]
    return Build(folder / board.bitstream, cells, clock_mhz, fmax_mhz, top.ports)
