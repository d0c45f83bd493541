"""Writes a champion in a form that needs no bitbeast. docs/exports.md describes each."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from bitbeast.files import write_new
from bitbeast.policies.controller import slot_seed
from bitbeast.runs.specimen import Source, Specimen, controller_of, replay_seed
from bitbeast_model.controller import Controller
from bitbeast_model.unrolled import Unrolled, unroll
from bitbeast_tools.errors import InputError, unknown

MAX_TICKS = 100_000
_TAKEN = ("top", "whole", "bench", "stdint", "stdio", "stdlib", "bool", "wreal", "arduino", "math")
"""By the files that measure an export, by C's and Arduino's headers, and by Icarus."""
Files = dict[str, str]


@dataclass(frozen=True)
class ExportRequest:
    """What to export."""

    source: Source
    name: str = "controller"
    seed: int = 0
    ticks: int | None = None
    optimise: str = "area"
    fmax: bool = False
    pins: str | Path | None = None

    @cached_property
    def controller(self) -> Controller:
        return controller_of(self.source)

    def vectors(self, clocks: int = 1) -> int:
        """How many ticks to test. If each takes many `clocks`, a simulator has time for fewer."""
        return self.ticks or min(500, max(20, 3_000_000 // clocks))

    def unrolled(self, *, tabulate: bool) -> Unrolled:
        return unroll(self.controller, slot_seed(replay_seed(self.seed)), tabulate=tabulate)


Writer = Callable[[ExportRequest], tuple[Files, dict[str, Any]]]
"""Gives the files, and what was measured of them."""
_WRITERS = {
    "verilog": "bitbeast.exports.verilog:write",
    "c": "bitbeast.exports.c:write",
    "json": "bitbeast.exports:_json",
    "champion": "bitbeast.exports:_champion",
    "arduino": "bitbeast.exports.arduino:write",
    "urdf": "bitbeast.exports.bodies:urdf",
    "mjcf": "bitbeast.exports.bodies:mjcf",
}
"""Only the one that is asked for is imported."""


def _json(request: ExportRequest) -> tuple[Files, dict[str, Any]]:
    return {f"{request.name}.json": request.controller.to_text()}, {}


def _champion(request: ExportRequest) -> tuple[Files, dict[str, Any]]:
    name = "champion" if request.name == ExportRequest.name else request.name
    return {f"{name}.json": Specimen.of(request.source).to_text()}, {}


def _is_reserved(name: str) -> bool:
    from pygments.lexers.hdl import SystemVerilogLexer, VerilogLexer
    from pygments.token import Name

    kinds = (next(each().get_tokens(name))[0] for each in (VerilogLexer, SystemVerilogLexer))
    return name in _TAKEN or any(kind is not Name for kind in kinds)


def check_name(name: str) -> None:
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", name) or _is_reserved(name):
        raise InputError(
            f"the name {name!r} will not do: take up to 40 of a-z, 0-9 and _, beginning with "
            "a letter, and no word that C or Verilog has a use for"
        )


def export(
    source: Source,
    format: str,
    out: str | Path,
    *,
    name: str = ExportRequest.name,
    seed: int = ExportRequest.seed,
    ticks: int | None = None,
    optimise: str = ExportRequest.optimise,
    fmax: bool = False,
    pins: str | Path | None = None,
) -> dict[str, Any]:
    """Write a champion or a controller's file into `out`. Returns the `files`, and their costs.

    Args:
        format: verilog, c, arduino, json, champion, urdf or mjcf.
        name: Of the files, and of the module or functions.
        seed, ticks: Picks the first state and the noise; and the length of the test vectors.
        optimise, fmax: For Verilog: `area` or `speed`; and whether to place and route it.
        pins: For an Arduino sketch: the pin file.

    Example:
        bitbeast.export("runs/pole", "json", "exported")["files"]
    """
    request = ExportRequest(source, name, seed, ticks, optimise, fmax, pins)
    if format.lower() not in _WRITERS:
        raise InputError(unknown("format", format, _WRITERS))
    if pins and format.lower() != "arduino":
        raise InputError("--pins is for --format arduino; for an FPGA, give it to `build`")
    if name != ExportRequest.name:
        check_name(name)
    if ticks is not None and not 1 <= ticks <= MAX_TICKS:
        raise InputError(f"ticks must be 1 to {MAX_TICKS:,}, not {request.ticks}")
    write: Writer = resolve_name(_WRITERS[format.lower()])
    files, measured = write(request)
    write_new(paths := {Path(out, name): text.encode() for name, text in files.items()})
    return {"files": list(map(str, paths)), **measured}
