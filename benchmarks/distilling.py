"""Students of SAC's policies, of a swing-up law, and of our own floating-point champions.

SAC's are trained first, which takes over half an hour, and are kept in --teachers.
"""

import argparse
import tempfile
import time
from pathlib import Path
from typing import Any

from _earlier import ROOT
from _teachers import GOALS, trained

import bitbeast

TEACHERS: dict[str, tuple[str, str | None, dict[str, Any]]] = {
    "cheetah": (
        "gym:HalfCheetah-v5",
        None,
        {"bits": 6, "neurons": 20, "layers": 2, "reading_bits": 10},
    ),
    "hopper": ("gym:Hopper-v5", None, {}),
    "pendulum": ("gym:Pendulum-v1", f"{ROOT}/examples/swing_up.py:act", {"keep": 0.99}),
    "pole": ("pole", None, {"engine": "analytic"}),
    "acrobot": ("gym:Acrobot-v1", None, {}),
    "mountain-car": ("gym:MountainCar-v0", None, {}),
}
"""A task, its teacher unless that is to be trained, and keys."""

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", default=list(TEACHERS))
parser.add_argument("--seeds", type=int, nargs="+", default=[6, 7, 8])
parser.add_argument("--teachers", type=Path, default=Path("runs/teachers"))
given = parser.parse_args()

for name in given.names:
    for seed in given.seeds:
        task, teacher, keys = TEACHERS[name]
        with tempfile.TemporaryDirectory() as folder:
            keys, training = keys | {"seed": seed, "jobs": 1}, ""
            widths: dict[str, Any] = {"bits": 4}
            if (environment := task.removeprefix("gym:")) in GOALS:
                file, facts = trained(environment, given.teachers)
                teacher, training = str(file), "; the teacher's {weights:,} took {seconds:.0f} s"
                training = training.format(**facts)
            teacher = teacher or bitbeast.evolve(task, f"{folder}/t", bits="float", **keys)["run"]
            began = time.process_time()
            result = bitbeast.distil(teacher, task, f"{folder}/s", **widths | keys)
            seconds = time.process_time() - began
            cost = bitbeast.export(result["run"], "verilog", f"{folder}/v", ticks=1)
        score = result["score"] or 0.0
        none, best = map(result["baselines"].get, ("none", "teacher"))
        (weights,) = (each["weights"] for each in result["tried"] if each["chosen"])
        assert none is not None and best is not None
        print(
            f"{name} {seed}: {score:.4g} for the teacher's {best:.4g} ({score / best:.1%}), or "
            f"{(score - none) / (best - none):.1%} of its gain; {cost['luts']} LUTs and "
            f"{cost['block_rams']} block RAMs; {weights:,} weights in {seconds:.0f} s{training}",
            flush=True,
        )
