"""export."""

from pathlib import Path
from typing import Annotated, Any

import typer

import bitbeast
from bitbeast.cli import options as o
from bitbeast.cli.output import report

app = typer.Typer()


def _describe(result: dict[str, Any]) -> dict[str, Any]:
    lines = {"wrote": ", ".join(result["files"])}
    if "luts" in result:
        cells = "{luts:,} LUTs, {flip_flops:,} flip-flops, {block_rams} block RAMs, {dsps} DSPs"
        lines["iCE40"] = cells.format(**result)
        missing = "not measured: that takes --fmax, and a design that fits a UP5K"
        lines["Fmax"] = f"{result['fmax_mhz']} MHz on a UP5K" if result["fmax_mhz"] else missing
        lines["a tick"] = "{cycles_per_tick:,} clocks, which needs {least_clock_mhz:g} MHz".format(
            **result
        )
    if "avr" in result:
        memory = "{flash_bytes:,} bytes of flash, {ram_bytes:,} of RAM"
        running = " and {stack_bytes:,} of stack; {cycles_per_tick:,} cycles a tick"
        missing = "not measured: that needs avr-gcc, simavr, and a controller that fits"
        lines["Cortex-M0"] = memory.format(**result)
        lines["ATmega328P"] = (
            (memory + running).format(**result["avr"]) if result["avr"] else missing
        )
    return lines


@o.command(app)
def export(
    source: o.AnySource,
    pick: o.Pick,
    out: Annotated[Path, o.text("The folder to write in.", "DIR")],
    format: Annotated[str, o.text("verilog, c, arduino, json, champion, urdf or mjcf.")] = "json",
    name: Annotated[str | None, o.text("Of the files, and the module or functions.")] = None,
    seed: Annotated[int | None, o.number("Picks the first state, and the noise.")] = None,
    ticks: Annotated[int | None, o.number("Of the test vectors; up to 500 by default.")] = None,
    optimise: Annotated[
        str | None, o.text("Verilog for area (the default) or speed.", "area|speed")
    ] = None,
    fmax: Annotated[bool, typer.Option("--fmax", help="Place and route the Verilog too.")] = False,
    pins: Annotated[Path | None, o.text("How an Arduino's robot is wired.", "FILE.toml")] = None,
) -> None:
    """Write a champion as Verilog, C, a sketch or JSON, or its body as URDF or MJCF.

    Example: bitbeast export runs/pole --format verilog --out exported
    """
    options = o.given(name=name, seed=seed, ticks=ticks, optimise=optimise, fmax=fmax, pins=pins)
    report(bitbeast.export(pick.source(source), format, out, **options), _describe)
