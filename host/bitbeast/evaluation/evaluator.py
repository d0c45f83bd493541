"""Runs jobs on the backend and the workers that the user chose."""

import traceback
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Self

from bitbeast_tools.errors import BitbeastError

from ..backends import Setup
from ..genomes.encoding import Genome
from ..task import Job, Result, Task
from .crew import ClusterCrew, Crew, LocalCrew, cores
from .player import play
from .pool import CRASH, Pool, Work, play_share
from .process import Recipe
from .stage import LocalStage

_LONGEST_SHARE = 25
"""Episodes. A job with more is cut up, so that several workers can take it."""
_WAITING_WORKERS = 8
"""Where each holds one episode, and mostly waits for a board."""
_TOO_MANY_CRASHES = 10
"""If this many genomes all crash, the engine is broken and they are not to blame."""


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
            self._pool: Pool | None = None
            self._crew: Crew | None = None
            kind = "native" if setup.serial else setup.backend
            recipe = Recipe.of(Work, task.experiment.model_dump(), kind, versions=task.versions())
            if setup.scheduler:
                self._crew = resources.enter_context(
                    ClusterCrew(recipe, setup.scheduler, setup.wait)
                )
            elif (size := setup.jobs or self._worthwhile(setup)) > 1 or task.fragile:
                if setup.serial:
                    self._pool = resources.enter_context(closing(Pool(task, recipe, size)))
                else:
                    self._crew = resources.enter_context(LocalCrew(recipe, size))
            self._resources = resources.pop_all()

    def _worthwhile(self, setup: Setup) -> int:
        """A port keeps a core busy."""
        if setup.backend == "native" and self._task.quick:
            return 1
        if setup.serial and self._task.at_once == 1:
            return min(_WAITING_WORKERS, self._task.experiment.population)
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
        if self._crew:
            results = self._shared(self._crew, jobs)
        elif self._pool and isinstance(jobs[0].genome, str):
            results = self._pool.play(jobs)
        else:
            try:
                results = play(
                    self._task, self._pool or LocalStage(self._task), self._backends, jobs
                )
            except BitbeastError:
                raise
            except Exception as error:
                raise BitbeastError(f"an episode failed:\n{traceback.format_exc()}") from error
        episodes = [result for own in results for result in own]
        if len(jobs) >= _TOO_MANY_CRASHES and all(r.fault == CRASH.fault for r in episodes):
            raise BitbeastError(f"every episode crashes its worker, on {jobs[0].physics.engine}")
        self.ticks += sum(result.ticks for result in episodes)
        return results

    def _shared(self, crew: Crew, jobs: Sequence[Job]) -> list[list[Result]]:
        """Shares get smaller toward the end, so that the workers finish together."""
        most = 1 if self._task.fragile else _LONGEST_SHARE
        pieces = [
            (index, job._replace(seeds=job.seeds[at : at + most]))
            for index, job in enumerate(jobs)
            for at in range(0, len(job.seeds), most)
        ]
        shares, at = {}, 0
        while at < len(pieces):
            size = 1 if self._task.fragile else -(-(len(pieces) - at) // (crew.size() + 1))
            shares[at] = [job for _, job in pieces[at : at + size]]
            at += size
        played = dict(crew.each(play_share, shares.items()))
        results: list[list[Result]] = [[] for _ in jobs]
        in_order = (own for at in shares for own in played[at])
        for (index, _), own in zip(pieces, in_order, strict=True):
            results[index] += own
        return results

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()
