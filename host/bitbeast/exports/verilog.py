"""A champion as an Amaranth component, and as Verilog with its cost in silicon."""

import hashlib
import json
from pathlib import Path
from typing import Any

from bitbeast_boards import silicon
from bitbeast_hdl import exported
from bitbeast_hdl.unrolled import UnrolledController
from bitbeast_model.controller import Controller
from bitbeast_model.vectors import vectors
from bitbeast_tools.cache import cache_root

from ..specimen import Source
from . import Files, Order


def component(source: Source, seed: int = 0) -> UnrolledController:
    """The design that `export` writes as Verilog."""
    return UnrolledController(Order(source, seed=seed).unrolled(tabulate=True))


def _note(controller: Controller) -> Path:
    return (
        cache_root() / f"cost-{hashlib.sha256(controller.to_text().encode()).hexdigest()[:20]}.json"
    )


def known_cost(controller: Controller) -> dict[str, Any] | None:
    """What its latest export on this machine measured."""
    return json.loads(note.read_bytes()) if (note := _note(controller)).exists() else None


def luts(source: Source) -> int:
    """By synthesis alone."""
    order = Order(source)
    design = UnrolledController(unrolled := order.unrolled(tabulate=True))
    return silicon.measure(
        exported.verilog(unrolled, design, order.name), design, order.name, False
    )["luts"]


def write(order: Order) -> tuple[Files, dict[str, Any]]:
    name, unrolled = order.name, order.unrolled(tabulate=True)
    text = exported.verilog(unrolled, design := UnrolledController(unrolled), name)
    bench = exported.test_bench(design, name, vectors(unrolled, order.ticks))
    cost = silicon.measure(text, design, name)
    _note(order.controller).write_text(json.dumps(cost), encoding="utf-8")
    return {f"{name}.v": text, f"{name}_tb.v": bench}, cost
