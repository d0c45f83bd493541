"""Ticks a second over a USB link: the pole against the link's limits, creatures against physics."""

import tempfile
import time
from typing import Any
from unittest.mock import patch

from _creatures import five_part_jobs
from _timed_link import timed_link

import bitbeast
from bitbeast.backends import Setup
from bitbeast.evaluation.evaluator import Evaluator
from bitbeast.evaluation.rollout import play
from bitbeast_boards import DEFAULT_BOARD, find_board
from bitbeast_model.core import MAX_SLOTS

VIRTUAL: dict[str, Any] = {"backend": "fpga", "port": "virtual"}
BOARD, ROUND_TRIPS = find_board(DEFAULT_BOARD), (0.002, 0.016)
POLE_STEP_BITS = 30


def pole(population: int) -> None:
    batches: list[list[int]] = []

    def counting(task: Any, jobs: Any, *others: Any) -> Any:
        played = play(task, jobs, *others)
        if jobs[0].genome is not None:  # the baselines' ticks never cross the link
            batches.append([result.ticks for results in played for result in results])
        return played

    with (
        tempfile.TemporaryDirectory() as folder,
        patch("bitbeast.evaluation.evaluator.play", counting),
        timed_link(BOARD, ROUND_TRIPS) as timelines,
    ):
        size: dict[str, Any] = {"population": population, "generations": 10}
        bitbeast.evolve("pole", folder, engine="analytic", **VIRTUAL | size)
    ticks = sum(map(sum, batches))
    # An episode takes a round trip a tick, and a generation waits for its longest.
    allowed = ticks / sum(max(MAX_SLOTS * max(batch), sum(batch)) for batch in batches)
    print(f"pole, {population} x 10: its longest episodes allow {allowed:.2f} of the slots' limit")
    for each in timelines:
        rate = ticks / each.host
        limit = min(each.baud / POLE_STEP_BITS, MAX_SLOTS / each.round_trip)
        print(
            f"  {each.round_trip * 1000:g} ms round trip: {rate:,.0f} ticks a second, "
            f"{rate / limit:.2f} of the limit of {limit:,.0f}; "
            f"the host works for {each.working / each.host:.0%} of the time"
        )


def creatures() -> None:
    task, jobs = five_part_jobs("tanh", "pybullet", 10)
    play(task, jobs[:1])  # compiles
    started = time.process_time()
    ticks = sum(result.ticks for (result,) in play(task, jobs))
    two_cores = 2 * ticks / (time.process_time() - started)
    # The traffic is the same on MuJoCo, which is over sooner. The workers' physics is not timed.
    task, jobs = five_part_jobs("tanh", "mujoco", 96, seconds=10)
    for workers in (2, 4):
        setup = Setup.parse(VIRTUAL | {"jobs": workers})
        with timed_link(BOARD, ROUND_TRIPS) as timelines, Evaluator(task, setup) as evaluator:
            evaluator.run(jobs)
        held = min(len(jobs), workers * task.at_once)
        print(f"five-part creatures, {held} at once in {workers} workers")
        for each in timelines:
            rate = evaluator.ticks / each.host
            print(
                f"  {each.round_trip * 1000:g} ms round trip: {rate:,.0f} ticks a second, "
                f"{rate / two_cores:.2f} times PyBullet's {two_cores:,.0f} on two cores"
            )


if __name__ == "__main__":
    pole(50)
    pole(500)
    creatures()
