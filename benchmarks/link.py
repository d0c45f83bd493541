"""Ticks a second over a USB link: the pole against lock step, creatures against physics."""

import tempfile
import time
from typing import Any

from _creatures import five_part_jobs
from _timed_link import timed_link

import bitbeast
from bitbeast.backends import Setup
from bitbeast.evaluation.evaluator import Evaluator
from bitbeast.evaluation.rollout import play

VIRTUAL: dict[str, Any] = {"backend": "fpga", "port": "virtual"}

for milliseconds in (2, 16):
    with timed_link(milliseconds / 1000) as timeline, tempfile.TemporaryDirectory() as folder:
        result = bitbeast.evolve(
            "pole", folder, engine="analytic", generations=10, jobs=1, **VIRTUAL
        )
    # The baselines' ticks never cross the link.
    baselines = sum(result["baselines"].values()) * result["experiment"]["test_episodes"]
    rate = (result["ticks"] - baselines / result["experiment"]["tick"]) / timeline.host
    print(
        f"pole, 50 x 10, {milliseconds} ms round trip: {rate:,.0f} ticks a second, "
        f"{rate * milliseconds / 1000:.0f} times lock step"
    )

task, jobs = five_part_jobs("tanh", "pybullet", 10)
play(task, jobs[:1])  # compiles
started = time.process_time()
two_cores = (
    2 * sum(result.ticks for (result,) in play(task, jobs)) / (time.process_time() - started)
)
# The traffic is the same on MuJoCo, which is over sooner.
task, jobs = five_part_jobs("tanh", "mujoco", 96, seconds=10)
for milliseconds in (2, 16):
    setup = Setup.parse(VIRTUAL | {"jobs": 2})
    with timed_link(milliseconds / 1000) as timeline, Evaluator(task, setup) as evaluator:
        evaluator.run(jobs)
    rate = evaluator.ticks / timeline.host
    print(
        f"five-part creatures, {milliseconds} ms round trip: {rate:,.0f} ticks a second, "
        f"{rate / two_cores:.2f} times PyBullet on two cores"
    )
