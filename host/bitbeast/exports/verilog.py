"""A champion as an Amaranth component, and as Verilog with its cost in silicon."""

from typing import Any

from bitbeast.exports import ExportRequest, Files
from bitbeast.exports.costs import remember_cost
from bitbeast.runs.specimen import Source
from bitbeast_boards import silicon
from bitbeast_hdl.exports.bench import test_bench
from bitbeast_hdl.exports.component import ControllerComponent
from bitbeast_hdl.exports.forms import design
from bitbeast_hdl.exports.verilog import verilog
from bitbeast_model.vectors import vectors


def component(source: Source, seed: int = 0, optimise: str = "area") -> ControllerComponent:
    """The design that `export` writes as Verilog, in Amaranth. `seed` picks its first state.

    Example:
        bitbeast.component("runs/pole").sensor_ports
    """
    return ControllerComponent(
        design(ExportRequest(source, seed=seed).unrolled(tabulate=True), optimise)
    )


def luts(source: Source) -> int:
    """By synthesis alone."""
    return silicon.measure(design(ExportRequest(source).unrolled(tabulate=True)))["luts"]


def write(request: ExportRequest) -> tuple[Files, dict[str, Any]]:
    name, unrolled = request.name, request.unrolled(tabulate=True)
    text = verilog(machine := design(unrolled, request.optimise), name)
    bench = test_bench(machine, name, vectors(unrolled, request.vectors(machine.cycles)))
    cost = silicon.measure(machine, name, request.fmax)
    remember_cost(request.controller, cost)
    return {f"{name}.v": text, f"{name}_tb.v": bench}, cost
