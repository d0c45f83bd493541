"""What commands print: results to standard output, and progress to standard error."""

import json
import os
import shlex
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any, TextIO

import bitbeast
from bitbeast.files import check_new, write_new
from bitbeast.formatting import figure
from bitbeast.runs.history import how_to_finish
from bitbeast.searches import FAULTY
from bitbeast_tools import plugins

_SECONDS_A_LINE = 10
"""Between lines of progress, where there is no terminal to draw a bar on."""


class _Results:
    """Standard output, which nothing else can reach once it is guarded."""

    _guarded: TextIO | None = None

    as_json = False

    def open(self, as_json: bool) -> None:
        """From now on, what users' code prints, from Python or C, goes to standard error."""
        self.as_json, encoding = as_json, sys.stdout.encoding
        if sys.stdout is sys.__stdout__ and not self._guarded:
            self._guarded = os.fdopen(os.dup(1), "w", encoding=encoding)
            os.dup2(2, 1)

    def write(self, text: str) -> int:
        return (self._guarded or sys.stdout).write(text)

    def writelines(self, pieces: Iterable[str]) -> None:
        (self._guarded or sys.stdout).writelines(pieces)
        self.flush()

    def flush(self) -> None:
        (self._guarded or sys.stdout).flush()

    def discard(self) -> None:
        """So that text which a full disk refused is not tried again at exit."""
        with suppress(OSError):
            self.flush()
        os.dup2(os.open(os.devnull, os.O_WRONLY), (self._guarded or sys.stdout).fileno())


results = _Results()


def say(text: object) -> None:
    print(text, file=results, flush=True)


def report(result: Mapping[str, Any], describe: Callable[..., dict[str, Any]]) -> None:
    if results.as_json:
        say(json.dumps(result))
        return
    lines = describe(result)
    for label, value in lines.items():
        say(f"{label:<{max(map(len, lines))}}  {value}")
    for repair in result.get("repairs", ()):
        say(f"repaired: {repair}")
    for warning in result.get("warnings", ()):
        say(f"warning: {warning}")


def write(out: Path, contents: Callable[[], bytes | str]) -> None:
    """Make one new file, and say so. A name that is taken is refused before any work."""
    check_new(out)
    write_new({out: data.encode() if isinstance(data := contents(), str) else data})
    report({"files": [str(out)]}, lambda _: {"wrote": out})


def tabulated(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    lines = [headings, *([figure(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def describe_score(result: dict[str, Any]) -> dict[str, Any]:
    measured = "in the one episode that there is, which it evolved on"
    if result["interval"]:
        measured = "on unseen episodes (95%: {} to {})".format(*map(figure, result["interval"]))
    lines = {"score": " ".join(filter(None, [figure(result["score"]), result["unit"], measured]))}
    lines |= {f"  {name}": figure(score) for name, score in result["baselines"].items()}
    lines |= {name.replace("_", " "): figure(each) for name, each in result["variations"].items()}
    if len(result["engines"]) > 1:
        lines |= {f"on {name}": figure(each) for name, each in result["engines"].items()}
    for key, style in (("descriptors", ".3f"), ("faults", "d")):
        if result[key]:
            lines[key] = ", ".join(f"{name} {value:{style}}" for name, value in result[key].items())
    return lines


_ENDINGS = {
    None: "",
    "enough": "; it ended once its fitness was enough",
    "stalled": "; it ended once its fitness had stopped rising",
}


def describe_run(result: dict[str, Any]) -> dict[str, Any]:
    settings = result["experiment"]
    width = "floating point" if settings["bits"] == "float" else f"{settings['bits']}-bit"
    lines = {
        "run": f"{result['run']}: {settings['task']} on {settings['engine']}, "
        f"{width} {settings['model']} neurons, seed {settings['seed']}",
        "generations": f"{result['generations']} of {settings['generations']}"
        + _ENDINGS[result["ending"]],
        "work": "{evaluations:,} evaluations, {ticks:,} ticks, {seconds:.1f} s".format(**result),
    }
    tried = "{bits} bits, {weights:,} weights: {score:.4g}, or {kept:.1%} of the teacher's gain"
    for n, each in enumerate(result["tried"], 1):
        lines[f"fit {n}"] = tried.format(**each) + " (chosen)" * each["chosen"]
    if result["generations"]:
        episodes = "one episode" if (count := settings["episodes"]) == 1 else f"{count} episodes"
        training = f"{figure(result['training'])} in {episodes} of the last generation, partly luck"
        lines["digest"] = result["digest"]
        lines["training"] = "faulty" if result["training"] == FAULTY else training
    if result["score"] is None:
        advice = how_to_finish(result["run"], result["generations"])
        return lines | {"score": f"no champion yet; {advice}"}
    return lines | describe_score(result) | ({"LUTs": result["luts"]} if result["luts"] else {})


def _command(*words: object) -> str:
    files = [word for file in plugins.loaded() for word in ("--plugin", file)]
    return shlex.join(map(str, ["bitbeast", *words, *files]))


def _after_ctrl_c(folder: Path, resume: Sequence[str]) -> str:
    advice = f"Stopped. Go on with: {_command(*resume, folder)}"
    if resume == ("resume",) and (done := bitbeast.show(folder)["generations"]):
        finish = _command(*resume, folder, "--generations", done)
        advice += f"\nOr pick and score a champion from what it has, with: {finish}"
    return advice


@contextmanager
def watching(
    folder: Path, *, study: bool = False, resuming: bool = False
) -> Iterator[Callable[[int, int, float | None], None]]:
    """A progress bar for the run or study in `folder`, and how to go on if that stops."""
    from rich import progress
    from rich.console import Console

    work, resume = ("Runs", ("study", "resume")) if study else ("Evolving", ("resume",))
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
            rest = f", {timedelta(seconds=left)} left" if left and done < wanted else ""
            print(f"{doing} ({done}/{wanted}{rest})", file=sys.stderr)

    try:
        yield update
    except KeyboardInterrupt:
        if begun:
            print(_after_ctrl_c(folder, resume), file=sys.stderr)
        raise
    except Exception as error:
        if begun and not resuming:
            again = _command(*resume, folder)
            error.add_note(f"The work so far is kept. Once that is mended, go on with: {again}")
        raise
    finally:
        if console.is_terminal:
            bar.stop()
