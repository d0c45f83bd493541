"""report, progress, watch, render and paths."""

from pathlib import Path
from typing import Annotated

import typer

import bitbeast
from bitbeast.cli import options as o
from bitbeast.cli.output import report, write
from bitbeast_tools.errors import unknown

app = typer.Typer()
Seed = Annotated[int, o.number("Picks the first episode.")]


def _named_after(source: Path, suffix: str) -> Path:
    return Path(source.resolve().name.removesuffix(".json") + suffix)


@o.command(app, "report")
def write_report(
    source: Annotated[Path, typer.Argument(metavar="RUN|STUDY", help="Or a champion's file.")],
    pick: o.Pick,
    out: Annotated[Path | None, o.text("A new .html file; RUN.html by default.", "FILE")] = None,
    measure: o.Measure = "score",
    log: o.Log = False,
) -> None:
    """Write one page that shows a run, a study or a sweep, even while it is going.

    Example: bitbeast report examples/champions/sine.json --out sine.html
    """
    generation, cell = pick.generation, pick.place()
    which = ["cell", *cell] if cell else [] if generation is None else ["generation", generation]
    write(
        out or _named_after(source, "".join(f"-{word}" for word in which) + ".html"),
        lambda: bitbeast.report(source, generation=generation, cell=cell, measure=measure, log=log),
    )


@o.command(app)
def progress(
    run: o.RunFolder,
    out: Annotated[
        Path | None, o.text("A new file, RUN.csv by default; or TensorBoard's folder.", "PATH")
    ] = None,
    kind: Annotated[str, o.text("csv or tensorboard.", "NAME", "--format")] = "csv",
) -> None:
    """Write a run's fitness and work at each generation, even while it is going.

    Example: bitbeast progress runs/pole --out pole.csv
    """
    from bitbeast.exports.progress import EVENTS, as_csv, as_events

    if kind.lower() == "csv":
        write(out or _named_after(run, ".csv"), lambda: as_csv(bitbeast.progress(run)))
    elif kind.lower() == "tensorboard":
        folder = out or "tensorboard" / _named_after(run, "")
        write(folder / EVENTS, lambda: as_events(bitbeast.progress(run)))
    else:
        raise bitbeast.InputError(unknown("format", kind, ("csv", "tensorboard")))


@o.command(app)
def watch(
    source: o.Source,
    pick: o.Pick,
    backend: o.Backend,
    episodes: Annotated[int | None, o.number("By default, until the window is closed.")] = None,
    seed: Seed = 0,
) -> None:
    """Play a champion in a window, on any backend. The arrow keys steer a steered robot.

    Example: bitbeast watch examples/champions/sine.json --backend fpga --port virtual
    """
    result = bitbeast.watch(pick.specimen(source), episodes=episodes, seed=seed, **backend.given())
    report(result, lambda _: {"episodes": len(result["scores"])})


@o.command(app)
def render(
    source: o.Source,
    pick: o.Pick,
    out: Annotated[
        Path | None, o.text("A new .gif or .mp4 file; RUN.gif by default.", "FILE")
    ] = None,
    seconds: Annotated[float, o.text("Of the episode, at most.", "SECONDS")] = 10,
    width: Annotated[int, o.number("In pixels.")] = 480,
    seed: Seed = 0,
) -> None:
    """Film an episode of a champion. It needs no display.

    Example: bitbeast render examples/champions/sine.json --out sine.gif
    """
    specimen, file = pick.specimen(source), out or _named_after(source, ".gif")
    write(
        file,
        lambda: bitbeast.render(specimen, file.suffix, seconds=seconds, width=width, seed=seed),
    )


@o.command(app)
def paths(
    source: o.Source,
    pick: o.Pick,
    out: Annotated[Path, o.text("A new .png, .svg or .pdf file.", "FILE")],
    episodes: Annotated[int, o.number("A panel for each.")] = 4,
    seed: Seed = 0,
    assignments: o.Assignments = None,
) -> None:
    """Draw a rover's paths over its arena.

    Example: bitbeast paths runs/enclose --out paths.png
    """
    specimen = pick.specimen(source).changed(o.assigned(assignments))
    write(out, lambda: bitbeast.paths(specimen, out.suffix, episodes=episodes, seed=seed))
