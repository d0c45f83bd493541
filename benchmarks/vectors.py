"""Whole runs on the analytic engine, for each instruction set, against the released commit.

Times are the processor's, on one core: the least of some turns, of which the first compiles.
"""

import argparse
import os
import tempfile
from typing import Any, NamedTuple

from _earlier import RELEASED, ROOT, python, tree_of

from bitbeast_tools.vectors import instruction_sets

TIMED = """
import os, sys, bitbeast
call, source, folder, keys, turns = sys.argv[1:]
times = []
for turn in range(int(turns)):
    before = sum(os.times()[:4])
    getattr(bitbeast, call)(source, f"{folder}/{turn}", jobs=1, **eval(keys))
    times.append(sum(os.times()[:4]) - before)
print(min(times))
"""


class Work(NamedTuple):
    source: str
    keys: dict[str, Any] = {"engine": "analytic"}
    turns: int = 3
    call: str = "evolve"
    released: str = ""
    """The same work's source in the released commit, if that differs."""


WORK = {
    "pole": Work("pole", {"engine": "analytic", "population": 1000}),
    "rover": Work("enclose"),
    "sussex": Work(f"{ROOT}/examples/sussex.toml", released="enclose"),
    "study": Work(f"{ROOT}/examples/studies/thesis-pole.toml", {}, 2, "study"),
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", default=list(WORK))
parser.add_argument("--sets", nargs="+", default=list(instruction_sets()))
parser.add_argument("--turns", type=int, help="1 will do if everything has been compiled")
given = parser.parse_args()

with tree_of() as released:
    for name in given.names:
        work, seconds = WORK[name], {}
        for label in (RELEASED, *given.sets):
            os.environ["BITBEAST_VECTORS"], old = label, label == RELEASED
            tree, source = (released, work.released) if old else (ROOT, "")
            with tempfile.TemporaryDirectory() as folder:
                words = (
                    work.call,
                    source or work.source,
                    folder,
                    work.keys,
                    given.turns or work.turns,
                )
                seconds[label] = float(python(tree, "-c", TIMED, *words)[0] or 0)
            gain = seconds[RELEASED] / seconds[label]
            print(f"{name}, {label}: {seconds[label]:.2f} s, {gain:.1f} times", flush=True)
