"""Runs jobs on the backend and the workers that the user chose."""

from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import chain
from typing import Self

from bitbeast.backends import Setup
from bitbeast.evaluation.executors import Executor, cores, open_executor
from bitbeast.evaluation.process import WorkerSpec
from bitbeast.evaluation.remote import CRASH, EpisodeServer, RemoteEnvironment, play_in
from bitbeast.evaluation.rollout import play
from bitbeast.searches.base import below
from bitbeast.tasks.base import Job, Played, Result, Task, ticks_of
from bitbeast_model import Network
from bitbeast_tools.errors import BitbeastError

_LONGEST_SHARE = 25
"""Episodes. A job with more is cut up, so that several workers can take it."""
_WAITING_WORKERS = 8
"""Where each holds one episode, and mostly waits for a board."""
_TOO_MANY_CRASHES = 10
"""If this many genomes all crash, the engine is broken and they are not to blame."""


def _worse_mean(apart: Sequence[list[Result]]) -> list[Result]:
    least = below(each.score for results in apart for each in results if not each.fault)
    return min(apart, key=lambda results: sum(least if r.fault else r.score for r in results))


def _worse_each(apart: Sequence[list[Result]]) -> list[Result]:
    return [min(each, key=lambda r: (not r.fault, r.score)) for each in zip(*apart, strict=True)]


def worse(task: Task, by_engine: Collection[Played]) -> Played:
    """Each job's results that count."""
    if len(by_engine) == 1:
        return next(iter(by_engine))
    return list(
        map(_worse_each if task.worse_by_episode else _worse_mean, zip(*by_engine, strict=True))
    )


def on_each_engine(
    task: Task, jobs: Sequence[Job], run: Callable[[Sequence[Job]], Played]
) -> dict[str, Played]:
    """What `run` makes of the jobs, on each engine that their physics stands for."""
    if len(engines := task.engines_of(jobs[0].physics)) == 1:
        return {engines[0]: run(jobs)}
    return {
        engine: run([job._replace(physics=physics) for job in jobs])
        for engine in engines
        for physics in [replace(jobs[0].physics, engine=engine)]
    }


class Evaluator:
    """`ticks` counts the ticks of every episode so far."""

    def __init__(self, task: Task, setup: Setup, only: Network | None = None) -> None:
        """The backend must hold the network `only`, or else every one that can evolve."""
        self._task, self.ticks, largest = task, 0, only or task.encoding.largest()
        self._remote: RemoteEnvironment | None = None
        self._executor: Executor | None = None
        with ExitStack() as resources:
            ports = range(len(setup.port) or 1)
            backends = [resources.enter_context(setup.open(largest.model, n)) for n in ports]
            for backend in backends:
                backend.check(largest)
            self._backends = [] if setup.backend == "native" else backends
            size = setup.jobs or self._worthwhile(setup)
            if setup.scheduler or size > 1 or task.fragile:
                of_task = (
                    task.experiment.model_dump(),
                    setup.backend == "golden",
                    task.preparation(),
                )
                spec = WorkerSpec.of(EpisodeServer, *of_task, versions=task.versions())
                if setup.serial:
                    self._remote = resources.enter_context(
                        closing(RemoteEnvironment(task, spec, size))
                    )
                else:
                    self._executor = resources.enter_context(open_executor(spec, setup, size))
            self._resources = resources.pop_all()

    def _worthwhile(self, setup: Setup) -> int:
        """A port keeps a core busy."""
        if self._task.local and (setup.backend != "golden" or not self._task.trusted):
            return 1
        if setup.serial and self._task.at_once == 1:
            return min(_WAITING_WORKERS, self._task.experiment.population)
        return max(1, min(cores() - setup.serial, self._task.experiment.population))

    def run(self, jobs: Sequence[Job]) -> Played:
        """Each job's results. The jobs are all controllers or all baselines, under one physics."""
        return worse(self._task, self.run_by_engine(jobs).values()) if jobs else []

    def run_by_engine(self, jobs: Sequence[Job]) -> dict[str, Played]:
        return on_each_engine(self._task, jobs, self._run)

    def _run(self, jobs: Sequence[Job]) -> Played:
        if self._executor:
            results = self._shared(self._executor, jobs)
        else:
            results = play(self._task, jobs, self._backends, self._remote)
        episodes = chain.from_iterable(results)
        if len(jobs) >= _TOO_MANY_CRASHES and all(r.fault == CRASH.fault for r in episodes):
            raise BitbeastError(f"every episode crashes its worker, on {jobs[0].physics.engine}")
        self.ticks += ticks_of(results)
        return results

    def _shared(self, executor: Executor, jobs: Sequence[Job]) -> Played:
        """Shares get smaller toward the end, so that the workers finish together."""
        most = 1 if self._task.fragile else _LONGEST_SHARE
        pieces = [
            (index, job._replace(seeds=job.seeds[at : at + most]))
            for index, job in enumerate(jobs)
            for at in range(0, len(job.seeds), most)
        ]
        shares, at = {}, 0
        while at < len(pieces):
            size = 1 if self._task.fragile else -(-(len(pieces) - at) // (executor.size() + 1))
            shares[at] = [job for _, job in pieces[at : at + size]]
            at += size
        played = dict(executor.each(play_in, shares.items()))
        results: list[list[Result]] = [[] for _ in jobs]
        in_order = (own for at in shares for own in played[at])
        for (index, _), own in zip(pieces, in_order, strict=True):
            results[index] += own
        return results

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()
