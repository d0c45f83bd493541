"""Writes a champion in a form that needs no bitbeast. docs/exports.md describes each."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pygments.lexers.hdl import SystemVerilogLexer, VerilogLexer
from pygments.token import Name

from bitbeast_model.controller import Controller
from bitbeast_model.unrolled import Unrolled, unroll
from bitbeast_tools.errors import InputError, unknown

from ..files import write_new
from ..specimen import Source, Specimen, controller_of, replay_seed
from ..task import slot_seed

MAX_TICKS = 100_000
_TAKEN = ("top", "whole", "bench", "stdint", "stdio", "stdlib", "bool", "wreal")
"""By the files that measure an export, by C's headers, and by Icarus."""
Files = dict[str, str]


@dataclass(frozen=True)
class Order:
    """What to export. `ticks` is the length of the test vectors."""

    source: Source
    name: str = "controller"
    seed: int = 0
    ticks: int = 500

    @cached_property
    def controller(self) -> Controller:
        return controller_of(self.source)

    def unrolled(self, *, tabulate: bool) -> Unrolled:
        return unroll(self.controller, slot_seed(replay_seed(self.seed)), tabulate=tabulate)


Writer = Callable[[Order], tuple[Files, dict[str, Any]]]
"""Gives the files, and what was measured of them."""


def _json(order: Order) -> tuple[Files, dict[str, Any]]:
    return {f"{order.name}.json": order.controller.to_text()}, {}


def _champion(order: Order) -> tuple[Files, dict[str, Any]]:
    name = "champion" if order.name == Order.name else order.name
    return {f"{name}.json": Specimen.of(order.source).to_text()}, {}


def _writers() -> dict[str, Writer]:
    from . import bodies, c, verilog

    ours = {"verilog": verilog.write, "c": c.write, "json": _json, "champion": _champion}
    return ours | {"urdf": bodies.urdf, "mjcf": bodies.mjcf}


def _is_reserved(name: str) -> bool:
    kinds = (next(each().get_tokens(name))[0] for each in (VerilogLexer, SystemVerilogLexer))
    return name in _TAKEN or any(kind is not Name for kind in kinds)


def export(source: Source, format: str, out: str | Path, **options: Any) -> dict[str, Any]:
    """Write a champion or a controller's file into the folder `out`, and over nothing.

    The options are the `name` of the module or functions, the `seed` of the first state
    and noise, and the `ticks` of its test vectors.
    """
    order, writers = Order(source, **options), _writers()
    if format.lower() not in writers:
        raise InputError(unknown("format", format, writers))
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", order.name) or _is_reserved(order.name):
        raise InputError(
            f"the name {order.name!r} will not do: take up to 40 of a-z, 0-9 and _, beginning with "
            "a letter, and no word that C or Verilog has a use for"
        )
    if not 1 <= order.ticks <= MAX_TICKS:
        raise InputError(f"ticks must be 1 to {MAX_TICKS:,}, not {order.ticks}")
    files, measured = writers[format.lower()](order)
    write_new(paths := {Path(out, name): text.encode() for name, text in files.items()})
    return {"files": list(map(str, paths)), **measured}
