"""A champion as an Amaranth component, and as Verilog with its cost in silicon."""

from typing import Any

from bitbeast_boards import silicon
from bitbeast_hdl import exported
from bitbeast_hdl.unrolled import UnrolledController
from bitbeast_model.vectors import vectors

from ..specimen import Source
from . import Files, Order
from .costs import remember_cost


def component(source: Source, seed: int = 0) -> UnrolledController:
    """The design that `export` writes as Verilog."""
    return UnrolledController(Order(source, seed=seed).unrolled(tabulate=True))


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
    remember_cost(order.controller, cost)
    return {f"{name}.v": text, f"{name}_tb.v": bench}, cost
