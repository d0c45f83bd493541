"""Episodes of creatures and robots: their time over the bare physics, and what two workers gain."""

import time
from typing import Any
from unittest.mock import patch

import numpy as np
from _creatures import five_part_jobs
from _earlier import ROOT

import bitbeast
from bitbeast.backends import Setup
from bitbeast.evaluation.evaluator import Evaluator
from bitbeast.evaluation.rollout import play
from bitbeast.physics import mujoco
from bitbeast.physics.pybullet import pybullet
from bitbeast.tasks.base import Job
from bitbeast_model.generator import derive_seed
from bitbeast_tools.binding import Library

# Times MuJoCo's two step functions from C, where a clock costs least.
TIMER = """
#define _POSIX_C_SOURCE 200809L
#include <time.h>
typedef void (*step)(void *, void *);
static double spent;
static step real[2];
static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec + 1e-9 * t.tv_nsec;
}
void wrap(step one, step two) { real[0] = one, real[1] = two, spent = 0; }
double taken(void) { return spent; }
void first(void *m, void *d) { double t = now(); real[0](m, d); spent += now() - t; }
void second(void *m, void *d) { double t = now(); real[1](m, d); spent += now() - t; }
"""


def seconds(task: Any, jobs: list[Job]) -> float:
    started = time.perf_counter()
    play(task, jobs)
    return time.perf_counter() - started


def stepping_seconds(task: Any, job: Job) -> float:
    """Of the same episode, only the time inside the engine's step."""
    if job.physics.engine == "mujoco":
        timer = Library({"timer.c": TIMER}, "timer.c", what="a timer").c
        timer.wrap(*mujoco.step_functions())
        with patch.object(mujoco, "step_functions", lambda: (timer.first, timer.second)):
            play(task, [job])
        return timer.taken()
    step, times = pybullet.stepSimulation, []

    def timed(client: int) -> None:
        started = time.perf_counter()
        step(client)
        times.append(time.perf_counter() - started)

    with patch.object(pybullet, "stepSimulation", timed):
        play(task, [job])
    return sum(times)


def with_workers(task: Any, jobs: list[Job], workers: int) -> float:
    with Evaluator(task, Setup(jobs=workers)) as evaluator:
        evaluator.run(jobs[:4])  # until every worker has started
        started = time.perf_counter()
        evaluator.run(jobs)
        return time.perf_counter() - started


def overhead(label: str, task: Any, jobs: list[Job]) -> None:
    seconds(task, jobs[:1])  # compiles
    whole, bare = np.sum([(seconds(task, [job]), stepping_seconds(task, job)) for job in jobs], 0)
    rate = f"{len(jobs) / whole:.1f} episodes a second on one core"
    print(f"{label}: {rate}, {whole / bare:.2f} times the bare physics steps", flush=True)


for engine, count in (("pybullet", 50), ("mujoco", 200)):
    for name in ("a1-steer", "palm", "balancer-steer"):
        champion = bitbeast.Specimen.open(ROOT / f"examples/champions/{name}.json")
        physics = champion.task.physics(engine)
        jobs = [Job(champion.genome, [derive_seed(n)], physics) for n in range(count // 5)]
        overhead(f"{engine}, {name}", champion.task, jobs)
    for model in ("sine", "sigmoid"):
        overhead(f"{engine}, {model} creatures", *five_part_jobs(model, engine, count // 4))
    task, jobs = five_part_jobs("sine", engine, count)
    gain = with_workers(task, jobs, 1) / with_workers(task, jobs, 2)
    print(f"{engine}: two workers give {gain:.2f} times one")
