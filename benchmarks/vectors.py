"""Whole runs on the analytic engine, for each instruction set, against the released commit.

Times are the processor's, on one core, once everything has been compiled and imported.
"""

import argparse
import os
import tempfile

from _earlier import RELEASED, ROOT, python, tree_of

from bitbeast_tools.vectors import instruction_sets

TIMED = """
import os, sys, time, bitbeast
source, folder, keys, brief = sys.argv[1], sys.argv[2], eval(sys.argv[3]), eval(sys.argv[4])
call = bitbeast.study if source.endswith(".toml") else bitbeast.evolve
call(source, folder + "/warm", jobs=1, **keys | brief)
before = sum(os.times()[:4])
call(source, folder + "/timed", jobs=1, **keys)
print(sum(os.times()[:4]) - before)
"""
WORK = {
    "pole": ("pole", {"engine": "analytic", "population": 1000}, {"generations": 1}),
    "rover": ("enclose", {"engine": "analytic"}, {"generations": 1}),
    "study": (ROOT / "examples/studies/thesis-pole.toml", {}, {"dry_run": True}),
}
"""What to run, its keys, and those of a brief run that compiles it."""

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", default=list(WORK))
parser.add_argument("--sets", nargs="+", default=list(instruction_sets()))
given = parser.parse_args()

with tree_of() as released:
    for name in given.names:
        (source, *keys), seconds = WORK[name], {}
        for label in (RELEASED, *given.sets):
            os.environ["BITBEAST_VECTORS"] = label
            with tempfile.TemporaryDirectory() as folder:
                tree = released if label == RELEASED else ROOT
                seconds[label] = float(python(tree, "-c", TIMED, source, folder, *keys)[0] or 0)
            gain = seconds[RELEASED] / seconds[label]
            print(f"{name}, {label}: {seconds[label]:.2f} s, {gain:.1f} times", flush=True)
