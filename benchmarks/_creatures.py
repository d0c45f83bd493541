"""The creatures that the benchmarks share."""

from typing import Any

import numpy as np

from bitbeast.catalog import make_task, resolve
from bitbeast.tasks.base import Job
from bitbeast_model.generator import derive_seed


def five_part_jobs(model: str, engine: str, count: int, **settings: Any) -> tuple[Any, list[Job]]:
    task: Any = make_task(
        resolve({"task": "creature", "model": model, "engine": engine, **settings})
    )
    rng, jobs = np.random.default_rng(0), list[Job]()
    while len(jobs) < count:
        if len(task.encoding.develop(genome := task.encoding.draw(rng)).body.links) == 5:
            jobs.append(Job(genome, [derive_seed(len(jobs))], task.training))
    return task, jobs
