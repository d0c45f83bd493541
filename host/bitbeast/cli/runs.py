"""check, evolve, resume, show, archive and evaluate."""

from pathlib import Path
from typing import Annotated, Any

import typer

import bitbeast

from . import options as o
from .output import describe_run, describe_score, report, watching

app = typer.Typer()


def _describe_check(result: dict[str, Any]) -> dict[str, Any]:
    def ends(listed: list[dict[str, Any]]) -> str:
        lines = ("{name}: {low:g} to {high:g} {unit}".format(**end).strip() for end in listed)
        return f"\n{'':9}".join(lines) or "none"

    keys = result["experiment"]
    return {
        "task": "{task} on {engine}, with a tick of {tick:g} s".format(**keys),
        "sensors": "evolve with the body" if result["sensors"] is None else ends(result["sensors"]),
        "motors": "evolve with the body" if result["motors"] is None else ends(result["motors"]),
        "network": "{topology}, of {model} neurons at {bits} bits".format(**keys),
        "genes": f"{result['genes']:,}",
        "search": "{search}, {generations:,} generations of {population:,}".format(**keys),
    } | ({"mass": f"{result['mass']:.4g} kg"} if "mass" in result else {})


@app.command()
def check(
    source: o.Task,
    model: o.Model = None,
    bits: o.Bits = None,
    neurons: o.Neurons = None,
    search: o.Search = None,
    engine: o.Engine = None,
    assignments: o.Assignments = None,
    plugins: o.Plugins = None,
    as_json: o.Json = False,
) -> None:
    """Say what evolve would run, or why it would refuse, without running it.

    Example: bitbeast check examples/robots/crawler.toml
    """
    settings = o.given(locals(), "model", "bits", "neurons", "search", "engine")
    settings = o.assigned(assignments, bitbeast.check) | settings
    report(bitbeast.check(source, **settings), as_json, _describe_check)


@app.command()
def evolve(
    source: o.Task,
    out: Annotated[Path, o.text("A new folder for the run.", "RUN")],
    model: o.Model = None,
    bits: o.Bits = None,
    weight_bits: o.WeightBits = None,
    state_bits: o.StateBits = None,
    neurons: o.Neurons = None,
    topology: Annotated[
        str | None, o.text("full, ring, torus, torus3d, random, layered or grown.")
    ] = None,
    timing: Annotated[str | None, o.text("sync, async or ordered.")] = None,
    population: o.Population = None,
    generations: o.Generations = None,
    episodes: Annotated[int | None, o.number("Episodes in an evaluation.")] = None,
    seed: o.Seed = None,
    search: o.Search = None,
    engine: o.Engine = None,
    origin: Annotated[
        Path | None,
        typer.Option(
            "--from", metavar="RUN", help="Start from this champion, or saga from its population."
        ),
    ] = None,
    generation: o.Generation = None,
    cell: o.Cell = None,
    assignments: o.Assignments = None,
    minutes: o.Minutes = None,
    backend: o.Backend = None,
    port: o.Port = None,
    board: o.Board = None,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    wait: o.Wait = None,
    plugins: o.Plugins = None,
    as_json: o.Json = False,
) -> None:
    """Evolve a controller. Options override the file.

    Example: bitbeast evolve pole --bits 4 --backend fpga --port virtual --out runs/pole
    """
    values = dict(locals(), port=port or None)
    keys = set(values) - {
        "source",
        "out",
        "origin",
        "generation",
        "cell",
        "assignments",
        "plugins",
        "as_json",
    }
    settings = o.assigned(assignments, bitbeast.evolve) | o.given(values, *keys)
    if origin is None and o.given(values, "generation", "cell"):
        raise bitbeast.InputError("--generation and --cell pick from a run; add --from RUN")
    ancestor = origin and o.specimen(origin, values)
    with watching(out) as progress:
        result = bitbeast.evolve(source, out, progress=progress, ancestor=ancestor, **settings)
    report(result, as_json, describe_run)


@app.command()
def resume(
    run: o.RunFolder,
    generations: Annotated[int | None, o.number("Go on to this many in all.")] = None,
    minutes: o.Minutes = None,
    backend: o.Backend = None,
    port: o.Port = None,
    board: o.Board = None,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    wait: o.Wait = None,
    plugins: o.Plugins = None,
    as_json: o.Json = False,
) -> None:
    """Finish a run that was stopped, or extend one.

    Example: bitbeast resume runs/pole --generations 100
    """
    setup = o.setup(locals())
    with watching(run, resuming=True) as progress:
        result = bitbeast.resume(run, generations=generations, progress=progress, **setup)
    report(result, as_json, describe_run)


@app.command()
def show(run: o.RunFolder, plugins: o.Plugins = None, as_json: o.Json = False) -> None:
    """Show a run, even one that is still going.

    Example: bitbeast show runs/pole --json
    """
    report(bitbeast.show(run), as_json, describe_run)


@app.command()
def archive(run: o.RunFolder, plugins: o.Plugins = None, as_json: o.Json = False) -> None:
    """List the filled cells of a map-elites run.

    Example: bitbeast archive runs/zoo
    """
    if not (cells := bitbeast.Run.open(run).archive()):
        raise bitbeast.InputError(f"the run in {run} has no archive; --search map-elites keeps one")
    lines = {
        ",".join(map(str, each["cell"])): "  ".join(
            f"{k} {v:.2f}" for k, v in each.items() if k != "cell"
        )
        for each in cells
    }
    report({"cells": cells}, as_json, lambda _: lines)


@app.command()
def evaluate(
    source: o.Source,
    engine: o.Engine = None,
    substeps: Annotated[int | None, o.number("Physics steps in a tick.")] = None,
    motors: Annotated[str, o.text("on or off.", "on|off")] = "on",
    episodes: Annotated[int | None, o.number("Unseen episodes to play.")] = None,
    assignments: o.Assignments = None,
    generation: o.Generation = None,
    cell: o.Cell = None,
    backend: o.Backend = None,
    port: o.Port = None,
    board: o.Board = None,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    wait: o.Wait = None,
    plugins: o.Plugins = None,
    as_json: o.Json = False,
) -> None:
    """Score a run's champion again, on another backend, other physics or other settings.

    Example: bitbeast evaluate runs/pole --engine analytic --substeps 16
    """
    if motors.lower() not in ("on", "off"):
        raise bitbeast.InputError(f"--motors is on or off, not {motors!r}")
    changes = o.given(locals(), "engine", "substeps", "episodes") | o.setup(locals())
    changes["changes"] = o.assigned(assignments)
    report(
        bitbeast.evaluate(o.specimen(source, locals()), motors=motors.lower() == "on", **changes),
        as_json,
        describe_score,
    )
