"""Runs jobs on the backend and the workers that the user chose."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Self

from bitbeast_tools.errors import BitbeastError

from ..backends import Setup
from ..genomes.encoding import Genome
from ..task import Job, Result, Task
from .player import play
from .pool import CRASH, Pool
from .stage import LocalStage

_LONGEST_SHARE = 25
"""Episodes. A job with more is cut up, so that several workers can take it."""
_TOO_MANY_CRASHES = 10
"""If this many genomes all crash, the engine is broken and they are not to blame."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _worse(*results: Result) -> Result:
    return min(results, key=lambda result: (not result.fault, result.score))


class Evaluator:
    """`ticks` counts the ticks of every episode so far."""

    def __init__(self, task: Task, setup: Setup, only: Genome | None = None) -> None:
        """The backend must hold the genome `only`, or else every one that can evolve."""
        self._task, self._serial, self.ticks = task, setup.serial, 0
        with ExitStack() as resources:
            self._backends = [
                resources.enter_context(setup.open(task.model, index))
                for index in range(len(setup.port) or 1)
            ]
            for backend in self._backends:
                backend.check(task.encoding.largest() if only is None else task.encoding.grow(only))
            self._pool = None
            if (size := setup.jobs or self._worthwhile(setup)) > 1 or task.fragile:
                self._pool = Pool(task, "native" if setup.serial else setup.backend, size)
                resources.callback(self._pool.close)
            self._resources = resources.pop_all()

    def _worthwhile(self, setup: Setup) -> int:
        """A port keeps a core busy."""
        if setup.backend == "native" and self._task.quick:
            return 1
        return max(1, min(cores() - setup.serial, self._task.experiment.population))

    def run(self, jobs: Sequence[Job]) -> list[list[Result]]:
        """Each job's results. The jobs are all genomes or all baselines, under one physics."""
        if not jobs:
            return []
        by_engine = [
            self._run([job._replace(physics=physics) for job in jobs])
            for engine in self._task.engines_of(jobs[0].physics)
            for physics in [replace(jobs[0].physics, engine=engine)]
        ]
        if len(by_engine) == 1:
            return by_engine[0]
        return [list(map(_worse, *results)) for results in zip(*by_engine, strict=True)]

    def _run(self, jobs: Sequence[Job]) -> list[list[Result]]:
        if self._pool and (not self._serial or isinstance(jobs[0].genome, str)):
            results = self._shared(self._pool, jobs)
        else:
            results = play(self._task, self._pool or LocalStage(self._task), self._backends, jobs)
        episodes = [result for own in results for result in own]
        if len(jobs) >= _TOO_MANY_CRASHES and all(result == CRASH for result in episodes):
            raise BitbeastError(f"every episode crashes its worker, on {jobs[0].physics.engine}")
        self.ticks += sum(result.ticks for result in episodes)
        return results

    def _shared(self, pool: Pool, jobs: Sequence[Job]) -> list[list[Result]]:
        most = 1 if self._task.fragile else _LONGEST_SHARE
        pieces = [
            (index, job._replace(seeds=job.seeds[at : at + most]))
            for index, job in enumerate(jobs)
            for at in range(0, len(job.seeds), most)
        ]
        results: list[list[Result]] = [[] for _ in jobs]
        for (index, _), played in zip(pieces, pool.play([job for _, job in pieces]), strict=True):
            results[index] += played
        return results

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()
