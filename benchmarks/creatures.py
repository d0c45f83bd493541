"""Default creature runs on five seeds: the speed on each engine, and the processor's time."""

import argparse
import json
import tempfile
from statistics import median

from _earlier import RELEASED, ROOT, python, tree_of

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seeds", type=int, nargs="+", default=[11, 12, 13, 14, 15])
parser.add_argument("--earlier", default=RELEASED, help="a commit to time one seed of, or nothing")
given, scores, times = parser.parse_args(), [], []
COMMAND = "-m bitbeast evolve creature --jobs 1 --json --seed {} --out {}"

for seed in given.seeds:
    with tempfile.TemporaryDirectory() as folder:
        printed, seconds = python(ROOT, *COMMAND.format(seed, folder).split())
    engines = json.loads(printed or "")["engines"]
    least, most = sorted(engines.values())
    scores.append(least)
    times.append(seconds)
    print(f"seed {seed}: {engines}, {least / (most or 1):.0%} kept, in {seconds:.0f} s", flush=True)
print(f"median: {median(scores):.2f} m/s")
if given.earlier:
    with tree_of(given.earlier) as tree, tempfile.TemporaryDirectory() as folder:
        _, seconds = python(tree, *COMMAND.format(given.seeds[0], folder).split())
    print(f"{given.earlier} takes {seconds:.0f} s; ours take {median(times) / seconds:.2f} of that")
