"""Gymnasium's small environments with every default: the score, and the processor time of a run.

An earlier commit runs each on one seed beside it.
"""

import argparse
import json
import tempfile
from pathlib import Path
from statistics import median

from _earlier import RELEASED, ROOT, python, tree_of

SOLVED = {
    "CartPole-v1": 475,
    "Acrobot-v1": -100,
    "MountainCar-v0": -110,
    "MountainCarContinuous-v0": 90,
    "InvertedPendulum-v5": 950,
    "InvertedDoublePendulum-v5": 9100,
    "Pendulum-v1": -200,
}
GRACE = 12
"""The earlier commit is stopped at so many times our median."""


def run(tree: Path, name: str, seed: int, limit: float | None = None) -> tuple[float | None, float]:
    """The score, unless it passed the `limit`, and the seconds of the whole command."""
    with tempfile.TemporaryDirectory() as folder:
        words = f"-m bitbeast evolve gym:{name} --seed {seed} --jobs 1 --json --out {folder}"
        printed, seconds = python(tree, *words.split(), limit=limit)
    return json.loads(printed)["score"] if printed else None, seconds


parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("names", nargs="*", default=list(SOLVED))
parser.add_argument("--seeds", type=int, default=10)
parser.add_argument("--earlier", default=RELEASED, help="a commit, or nothing")
given = parser.parse_args()

with tree_of(given.earlier or "HEAD") as earlier:
    for name in given.names:
        scores, times = zip(*(run(ROOT, name, seed) for seed in range(given.seeds)), strict=True)
        solved = sum(score >= SOLVED[name] for score in scores)
        print(f"{name}: {solved} of {given.seeds} solved: {[round(each, 1) for each in scores]}")
        print(f"  in {[round(each, 1) for each in times]} s", flush=True)
        if given.earlier:
            score, seconds = run(earlier, name, 0, GRACE * median(times))
            ended = "was stopped" if score is None else f"scored {score:.1f}"
            ratio = median(times) / seconds
            print(f"  {given.earlier} {ended} at {seconds:.0f} s: {ratio:.2f}", flush=True)
