"""Evaluations to solve the double pole at 8 bits. Those of restarts and of failed runs count."""

import tempfile
from statistics import median

import bitbeast

for velocities in (True, False):
    runs = []
    for seed in range(50):
        with tempfile.TemporaryDirectory() as folder:
            runs.append(bitbeast.evolve("double-pole", folder, seed=seed, velocities=velocities))
    solved, spent = sum(run["score"] == 100_000 for run in runs), [r["evaluations"] for r in runs]
    print(
        f"velocities {velocities}: {solved} of 50 solved; {sum(spent) / max(solved, 1):.0f} "
        f"evaluations for each that was, and a median of {median(spent):.0f}",
        flush=True,
    )
