"""Runs cocotb benches on generated Verilog, under Icarus."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

from amaranth.lib import wiring

from bitbeast_boards import DEFAULT_BOARD, find_board
from bitbeast_hdl.array import NeuronArray
from bitbeast_hdl.netlist import to_verilog
from bitbeast_model.core import Capacity, Core
from bitbeast_model.definition import NeuronModel
from bitbeast_tools import icarus, plugins
from bitbeast_tools.cache import packaged
from bitbeast_tools.extras import extra, need

from .peripherals import Peripherals

# cocotb's own module for this is SystemVerilog, which `-g2005` refuses.
_DUMP = 'module dump; initial begin $dumpfile("top.fst"); $dumpvars(0, top); end endmodule\n'


@dataclass(frozen=True)
class Cell:
    """One bench on one core. `array` fills a small core; `uart` and `mcu` a board's.

    `peripherals` has no core.
    """

    bench: str
    model: NeuronModel
    seed: int = 1
    lanes: int | None = None

    @property
    def name(self) -> str:
        return self.bench if self.bench == "peripherals" else f"{self.bench}-{self.model.label}"


@dataclass(frozen=True)
class Outcome:
    cell: Cell
    tests: int
    failures: list[str]
    folder: Path
    """It holds the Verilog, test.log, and top.fst if waves were asked for."""


def _design(cell: Cell) -> tuple[Core, wiring.Component]:
    if cell.bench == "array":
        small = Capacity(4 if cell.lanes is None else cell.lanes, slots=12, neurons=32, signals=32)
        rows = (2048 if cell.model.has_table else 256) // small.lanes
        core = Core(cell.model, replace(small, rows=rows))
        return core, NeuronArray(core)
    board = find_board(DEFAULT_BOARD)
    core = board.core(cell.model, cell.lanes, soft=cell.bench == "mcu")
    return core, board.design(core, board.least_divisor(core))


def simulate(
    design: wiring.Component,
    module: str,
    folder: Path,
    described: dict[str, Any],
    waves: bool = False,
) -> tuple[int, list[str]]:
    """Returns the number of tests in `module`, and the failures. BITBEAST_CELL has `described`."""
    need("cocotb", "sim")
    icarus.require()
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    sources = {"top.v": to_verilog(design), **getattr(design, "verilog", {})}
    sources |= packaged(__package__, "spram.v") | ({"dump.v": _DUMP} if waves else {})
    for name, text in sources.items():
        (folder / name).write_text(text, encoding="utf-8")
    mismatches, results = folder / "mismatches.txt", folder / "results.xml"
    mismatches.touch()

    runner = extra("cocotb_tools.runner", "sim").get_runner("icarus")
    # The variable overrides the runner's arguments, and `make sim WAVES=1` sets it.
    with patch.dict(os.environ, WAVES=""):
        runner.build(
            sources=[folder / name for name in sources],
            hdl_toplevel="top",
            build_dir=folder,
            # Later standards leave `always @*` outputs at X.
            build_args=["-g2005", *["-s", "dump"] * waves],
            timescale=("1ns", "1ps"),
            log_file=folder / "build.log",
        )
    # SystemExit is how the runner reports a failure under pytest.
    with patch.dict(os.environ, WAVES="1" * waves), suppress(SystemExit):
        runner.test(
            test_module=module,
            hdl_toplevel="top",
            extra_env={"BITBEAST_CELL": json.dumps(described | {"mismatches": str(mismatches)})},
            results_xml=str(results),
            log_file=folder / "test.log",
        )
    get_results = extra("cocotb_tools.check_results", "sim").get_results
    tests, failed = get_results(results) if results.exists() else (0, 0)
    failures = mismatches.read_text(encoding="utf-8").splitlines()
    if failed > len(failures) or not tests:
        failures.append(f"{failed} of {tests} tests failed; see {folder / 'test.log'}")
    return tests, failures


def run_cell(cell: Cell, root: Path, waves: bool = False) -> Outcome:
    folder, described = root.absolute() / cell.name, {}
    if cell.bench == "peripherals":
        design: wiring.Component = Peripherals()
    else:
        core, design = _design(cell)
        described = {
            "model": cell.model.settings(),
            "capacity": asdict(core.capacity),
            "plugins": list(map(str, plugins.loaded())),
            "soft": core.soft,
            "seed": cell.seed,
        }
    module = f"{__package__}.benches.{'uart' if cell.bench == 'mcu' else cell.bench}"
    return Outcome(cell, *simulate(design, module, folder, described, waves), folder)


def run_cells(cells: Iterable[Cell], root: Path, waves: bool = False) -> Iterator[Outcome]:
    """Run the cells on every core of the machine, and give their outcomes in order."""
    pool = ProcessPoolExecutor()
    try:
        for future in [pool.submit(run_cell, cell, root, waves) for cell in cells]:
            yield future.result()
    finally:
        pool.shutdown(cancel_futures=True)
