"""check, evolve, distil, resume, show, archive and evaluate."""

from pathlib import Path
from typing import Annotated, Any

import typer

import bitbeast
from bitbeast.cli import options as o
from bitbeast.cli.output import describe_run, describe_score, report, watching

app = typer.Typer()


def _describe_check(result: dict[str, Any]) -> dict[str, Any]:
    def ends(listed: list[dict[str, Any]]) -> str:
        lines = ("{name}: {low:g} to {high:g} {unit}".format(**end).strip() for end in listed)
        return f"\n{'':9}".join(lines) or "none"

    keys, orders = result["experiment"], result.get("orders", [])
    ordered = [each["name"] for each in orders]
    sensors = [each for each in result["sensors"] or () if each["name"] not in ordered]
    return {
        "task": "{task} on {engine}, with a tick of {tick:g} s".format(**keys),
        "sensors": "evolve with the body" if result["sensors"] is None else ends(sensors),
        **({"orders": ends(orders)} if orders else {}),
        "motors": "evolve with the body" if result["motors"] is None else ends(result["motors"]),
        "network": "{topology}, of {model} neurons at {bits} bits".format(**keys),
        "genes": f"{result['genes']:,}",
        "search": "{search}, {generations:,} generations of {population:,}".format(**keys),
    } | ({"mass": f"{result['mass']:.4g} kg"} if "mass" in result else {})


@o.command(app)
def check(source: o.Task, experiment: o.Experiment) -> None:
    """Say what evolve would run, or why it would refuse, without running it.

    Example: bitbeast check examples/robots/crawler.toml
    """
    report(bitbeast.check(source, **experiment.keys(bitbeast.check)), _describe_check)


@o.command(app)
def evolve(
    source: o.Task,
    out: Annotated[Path, o.text("A new folder for the run.", "RUN")],
    experiment: o.Experiment,
    pick: o.Pick,
    backend: o.Backend,
    workers: o.Workers,
    origin: Annotated[
        Path | None,
        o.text("Start from this champion, or saga from its population.", "RUN", "--from"),
    ] = None,
    minutes: o.Minutes = None,
    ticks: o.Ticks = None,
) -> None:
    """Evolve a controller. Options override the file.

    Example: bitbeast evolve pole --bits 4 --backend fpga --port virtual --out runs/pole
    """
    keys = (
        experiment.keys(bitbeast.evolve)
        | backend.given()
        | workers.given()
        | o.given(minutes=minutes, ticks=ticks)
    )
    if origin is None and pick.given():
        raise bitbeast.InputError("--generation and --cell pick from a run; add --from RUN")
    ancestor = pick.specimen(origin) if origin else None
    with watching(out) as progress:
        result = bitbeast.evolve(source, out, progress=progress, ancestor=ancestor, **keys)
    report(result, describe_run)


@o.command(app)
def distil(
    teacher: Annotated[str, typer.Argument(help="FILE.onnx, FILE.py:NAME, a run or a controller.")],
    task: Annotated[str, o.text(o.TASKS, "TASK|FILE.toml")],
    out: Annotated[Path, o.text("A new folder for the run.", "RUN")],
    backend: o.Backend,
    workers: o.Workers,
    bits: Annotated[
        str | None, o.text("The student's width, if not the least found.", "BITS")
    ] = None,
    neurons: Annotated[int | None, o.number("Its hidden neurons, if not the fewest found.")] = None,
    keep: Annotated[
        float | None, o.text("Of the teacher's gain; 0.95 by default.", "SHARE")
    ] = None,
    generations: Annotated[int | None, o.number("Of evolution after the fit.")] = None,
    seed: Annotated[int | None, o.number("The result depends on nothing else.")] = None,
    assignments: o.Assignments = None,
    minutes: o.Minutes = None,
) -> None:
    """Make a tiny integer controller of a trained policy.

    Example: bitbeast distil examples/swing_up.py:act --task gym:Pendulum-v1 --out runs/student
    """
    keys = o.assigned(assignments, bitbeast.distil) | backend.given() | workers.given()
    keys |= o.given(bits=bits, neurons=neurons, keep=keep, generations=generations, seed=seed)
    with watching(out) as progress:
        result = bitbeast.distil(
            teacher, task, out, progress=progress, **keys | o.given(minutes=minutes)
        )
    report(result, describe_run)


@o.command(app)
def resume(
    run: o.RunFolder,
    backend: o.Backend,
    workers: o.Workers,
    generations: Annotated[int | None, o.number("Go on to this many in all.")] = None,
    minutes: o.Minutes = None,
    ticks: o.Ticks = None,
) -> None:
    """Finish a run that was stopped, or extend one.

    Example: bitbeast resume runs/pole --generations 100
    """
    setup = backend.given() | workers.given() | o.given(minutes=minutes, ticks=ticks)
    with watching(run, resuming=True) as progress:
        result = bitbeast.resume(run, generations=generations, progress=progress, **setup)
    report(result, describe_run)


@o.command(app)
def show(run: o.RunFolder) -> None:
    """Show a run, even one that is still going.

    Example: bitbeast show runs/pole --json
    """
    report(bitbeast.show(run), describe_run)


@o.command(app)
def archive(run: o.RunFolder) -> None:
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
    report({"cells": cells}, lambda _: lines)


def _switch(name: str, value: str) -> bool:
    if value.lower() not in ("on", "off"):
        raise bitbeast.InputError(f"--{name} is on or off, not {value!r}")
    return value.lower() == "on"


@o.command(app)
def evaluate(
    source: o.AnySource,
    pick: o.Pick,
    backend: o.Backend,
    workers: o.Workers,
    task: Annotated[
        str | None, o.text("Score the controller in this task.", "TASK|FILE.toml")
    ] = None,
    engine: o.Engine = None,
    bits: Annotated[str | None, o.text("Round its genes to this width.", "BITS")] = None,
    substeps: Annotated[int | None, o.number("Physics steps in a tick.")] = None,
    motors: Annotated[str, o.text("on or off.", "on|off")] = "on",
    sensors: Annotated[str, o.text("off makes them stand still.", "on|off")] = "on",
    episodes: Annotated[int | None, o.number("Unseen episodes to play.")] = None,
    assignments: o.Assignments = None,
) -> None:
    """Score a champion again under other conditions, or any controller in a task.

    Example: bitbeast evaluate runs/pole --engine analytic --sensors off
    """
    chosen = o.given(task=task, engine=engine, substeps=substeps, episodes=episodes)
    chosen |= {"motors": _switch("motors", motors), "sensors": _switch("sensors", sensors)}
    chosen |= (
        backend.given()
        | workers.given()
        | {"changes": o.assigned(assignments) | o.given(bits=bits)}
    )
    report(bitbeast.evaluate(pick.source(source), **chosen), describe_score)
