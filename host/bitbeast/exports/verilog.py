"""A champion as an Amaranth component, and as Verilog with its cost in silicon."""

from typing import Any

from bitbeast.exports import ExportRequest, Files
from bitbeast.exports.costs import remember_cost
from bitbeast.runs.specimen import Source
from bitbeast_boards import silicon
from bitbeast_hdl import exported
from bitbeast_hdl.unrolled import UnrolledController
from bitbeast_model.vectors import vectors


def component(source: Source, seed: int = 0) -> UnrolledController:
    """The Amaranth component that `export` writes as Verilog. `seed` picks its first state.

    Example:
        bitbeast.component("runs/pole").sensor_ports
    """
    return UnrolledController(ExportRequest(source, seed=seed).unrolled(tabulate=True))


def luts(source: Source) -> int:
    """By synthesis alone."""
    request = ExportRequest(source)
    design = UnrolledController(unrolled := request.unrolled(tabulate=True))
    return silicon.measure(
        exported.verilog(unrolled, design, request.name), design, request.name, False
    )["luts"]


def write(request: ExportRequest) -> tuple[Files, dict[str, Any]]:
    name, unrolled = request.name, request.unrolled(tabulate=True)
    text = exported.verilog(unrolled, design := UnrolledController(unrolled), name)
    bench = exported.test_bench(design, name, vectors(unrolled, request.ticks))
    cost = silicon.measure(text, design, name)
    remember_cost(request.controller, cost)
    return {f"{name}.v": text, f"{name}_tb.v": bench}, cost
