"""Creatures with every default, bipeds and followers, on seeds that nothing was tuned on."""

import argparse
import json
import tempfile
from pathlib import Path
from statistics import median
from typing import Any

from _earlier import RELEASED, ROOT, python, tree_of

import bitbeast

PARTS = ("speed", "biped", "follow", "earlier")
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", default=PARTS, help=", ".join(PARTS))
parser.add_argument("--seeds", type=int, nargs="+", default=[51, 52, 53, 54, 55])
parser.add_argument("--keep", type=Path, help="a folder for the runs")
given, times = parser.parse_args(), list[float]()


def command(task: str, seed: int, out: Path) -> list[object]:
    return ["-m", "bitbeast", "evolve", task, "--jobs", 1, "--json", "--seed", seed, "--out", out]


def evolve(task: str, seed: int) -> tuple[dict[str, Any], float]:
    """The run's summary, and the processor's seconds."""
    out = (given.keep or Path(scratch)) / f"{Path(task).stem}-{seed}"
    printed, seconds = python(ROOT, *command(task, seed, out))
    return json.loads(printed or ""), seconds


def figures(named: dict[str, float], *keys: str) -> str:
    return ", ".join(f"{key} {named[key]:.2f}" for key in keys or named)


def speed() -> None:
    scores = []
    for seed in given.seeds:
        run, seconds = evolve("creature", seed)
        kept = run["score"] / (max(run["engines"].values()) or 1)
        print(
            f"seed {seed}: {figures(run['engines'])}; {kept:.0%} kept; {seconds:.0f} s", flush=True
        )
        scores.append(run["score"])
        times.append(seconds)
    print(f"median: {median(scores):.2f} m/s")


def biped() -> None:
    for seed in given.seeds:
        run, seconds = evolve(f"{ROOT}/examples/biped.toml", seed)
        gait = figures(run["descriptors"], "travel", "clear", "alternation", "upright")
        print(f"biped, seed {seed}: {gait}; {seconds:.0f} s", flush=True)


def follow() -> None:
    for seed in given.seeds:
        run, seconds = evolve("follow", seed)
        blind = bitbeast.evaluate(run["run"], sensors=False, jobs=1)
        shares = (f"{each['descriptors']['reached']:.0%}" for each in (run, blind))
        outcome = "reaches {} of lights, and {} with its sensors off".format(*shares)
        print(
            f"follow, seed {seed}: {run['score']:.2f} m/s; {outcome}; {seconds:.0f} s", flush=True
        )


def earlier() -> None:
    with tree_of(RELEASED) as tree:
        _, seconds = python(tree, *command("creature", given.seeds[0], Path(scratch) / "earlier"))
    print(f"the default run of {RELEASED} takes {seconds:.0f} s")
    if times:
        print(f"our median run takes {median(times) / seconds:.2f} of that")


with tempfile.TemporaryDirectory() as scratch:
    for part in (speed, biped, follow, earlier):
        if part.__name__ in given.parts:
            part()
