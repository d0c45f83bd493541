"""report, watch, render and paths."""

from pathlib import Path
from typing import Annotated

import typer

import bitbeast

from ..files import check_new, write_new
from . import options as o
from .output import report

app = typer.Typer()


@app.command("report")
def write_report(
    source: Annotated[Path, typer.Argument(metavar="RUN|STUDY", help="Or a champion's file.")],
    out: Annotated[Path | None, o.text("A new .html file; RUN.html by default.", "FILE")] = None,
    measure: o.Measure = "score",
    log: o.Log = False,
    plugins: o.Plugins = None,
    as_json: o.Json = False,
) -> None:
    """Write one page that shows a run, a study or a sweep, even while it is going.

    Example: bitbeast report examples/champions/sine.json --out sine.html
    """
    check_new(out := out or Path(f"{source.resolve().name.removesuffix('.json')}.html"))
    write_new({out: bitbeast.report(source, measure=measure, log=log).encode()})
    report({"files": [str(out)]}, as_json, lambda _: {"wrote": out})


@app.command()
def watch(
    source: o.Source,
    episodes: Annotated[int | None, o.number("By default, until the window is closed.")] = None,
    seed: Annotated[int, o.number("Picks the first episode.")] = 0,
    generation: o.Generation = None,
    cell: o.Cell = None,
    backend: o.Backend = None,
    port: o.Port = None,
    board: o.Board = None,
    plugins: o.Plugins = None,
    as_json: o.Json = False,
) -> None:
    """Play a champion in PyBullet's window, on any backend.

    Example: bitbeast watch examples/champions/sine.json --backend fpga --port virtual
    """
    result = bitbeast.watch(
        o.specimen(source, locals()), episodes=episodes, seed=seed, **o.setup(locals())
    )
    report(result, as_json, lambda _: {"episodes": len(result["scores"])})


@app.command()
def render(
    source: o.Source,
    out: Annotated[
        Path | None, o.text("A new .gif or .mp4 file; RUN.gif by default.", "FILE")
    ] = None,
    seconds: Annotated[float, o.text("Of the episode, at most.", "SECONDS")] = 10,
    width: Annotated[int, o.number("In pixels.")] = 480,
    seed: Annotated[int, o.number("Picks the episode.")] = 0,
    generation: o.Generation = None,
    cell: o.Cell = None,
    plugins: o.Plugins = None,
    as_json: o.Json = False,
) -> None:
    """Film an episode of a champion. It needs no display.

    Example: bitbeast render examples/champions/sine.json --out sine.gif
    """
    specimen, out = (
        o.specimen(source, locals()),
        out or Path(f"{source.resolve().name.removesuffix('.json')}.gif"),
    )
    check_new(out)
    write_new({out: bitbeast.render(specimen, out.suffix, seconds=seconds, width=width, seed=seed)})
    report({"files": [str(out)]}, as_json, lambda _: {"wrote": out})


@app.command()
def paths(
    source: o.Source,
    out: Annotated[Path, o.text("A new .png, .svg or .pdf file.", "FILE")],
    episodes: Annotated[int, o.number("A panel for each.")] = 4,
    seed: Annotated[int, o.number("Picks the episodes.")] = 0,
    assignments: o.Assignments = None,
    generation: o.Generation = None,
    cell: o.Cell = None,
    plugins: o.Plugins = None,
    as_json: o.Json = False,
) -> None:
    """Draw a rover's paths over its arena.

    Example: bitbeast paths runs/enclose --out paths.png
    """
    specimen = o.specimen(source, locals()).changed(o.assigned(assignments))
    check_new(out)
    write_new({out: bitbeast.paths(specimen, out.suffix, episodes=episodes, seed=seed)})
    report({"files": [str(out)]}, as_json, lambda _: {"wrote": out})
