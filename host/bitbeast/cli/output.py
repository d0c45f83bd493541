"""What commands print: results to standard output, and progress to standard error."""

import json
import shlex
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from rich import progress
from rich.console import Console

from bitbeast_tools import plugins

from ..figures import figure

_SECONDS_A_LINE = 10
"""Between lines of progress, where there is no terminal to draw a bar on."""


def report(result: dict[str, Any], as_json: bool, describe: Callable[..., dict[str, Any]]) -> None:
    if as_json:
        print(json.dumps(result))
        return
    lines = describe(result)
    for label, value in lines.items():
        print(f"{label:<{max(map(len, lines))}}  {value}")


def tabulated(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    lines = [headings, *([figure(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def describe_score(result: dict[str, Any]) -> dict[str, Any]:
    low, high = result["interval"]
    lines = {
        "score": f"{figure(result['score'])} on unseen episodes "
        f"(95%: {figure(low)} to {figure(high)})"
    }
    lines |= {f"  {name}": figure(score) for name, score in result["baselines"].items()}
    for key, style in (("descriptors", ".2f"), ("faults", "d")):
        if result[key]:
            lines[key] = ", ".join(f"{name} {value:{style}}" for name, value in result[key].items())
    return lines


def describe_run(result: dict[str, Any]) -> dict[str, Any]:
    settings = result["experiment"]
    width = "floating point" if settings["bits"] == "float" else f"{settings['bits']}-bit"
    lines = {
        "run": f"{result['run']}: {settings['task']} on {settings['engine']}, "
        f"{width} {settings['model']} neurons, seed {settings['seed']}",
        "generations": f"{result['generations']} of {settings['generations']}",
        "work": "{evaluations:,} evaluations, {ticks:,} ticks, {seconds:.1f} s".format(**result),
    }
    if result["generations"]:
        lines |= {"digest": result["digest"], "training": figure(result["training"])}
    if result["score"] is None:
        return lines | {"score": f"none yet; finish with `bitbeast resume {result['run']}`"}
    return lines | describe_score(result)


@contextmanager
def watching(
    again: str, work: str = "Evolving"
) -> Iterator[Callable[[int, int, float | None], None]]:
    """A progress bar, and the command to go on with if it is interrupted."""
    console = Console(stderr=True)
    bar = progress.Progress(
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        speed_estimate_period=600,
    )
    said_at, begun = -float("inf"), False

    def update(done: int, wanted: int, best: float | None) -> None:
        nonlocal said_at, begun
        doing = "Scoring the champion" if done == wanted and best is not None else work
        doing += "" if best is None else f"; best fitness {figure(best)}"
        if not begun:
            begun = True
            bar.add_task(doing, total=wanted, completed=done)
            if console.is_terminal:
                bar.start()
        bar.update(bar.task_ids[0], completed=done, description=doing)
        if not console.is_terminal and (
            done == wanted or time.monotonic() > said_at + _SECONDS_A_LINE
        ):
            said_at, left = time.monotonic(), bar.tasks[0].time_remaining
            rest = f", {timedelta(seconds=left)} left" if left else ""
            print(f"{doing} ({done}/{wanted}{rest})", file=sys.stderr)

    try:
        yield update
    except BaseException:
        if begun:
            files = [word for file in plugins.loaded() for word in ("--plugin", str(file))]
            print(f"Stopped. Go on with: {again} {shlex.join(files)}".strip(), file=sys.stderr)
        raise
    finally:
        if console.is_terminal:
            bar.stop()
