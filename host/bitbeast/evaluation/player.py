"""Plays jobs in this process."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice

import numpy as np

from bitbeast_model.levels import to_levels, to_signals
from bitbeast_model.network import Network

from ..backends.backend import Backend
from ..backends.native import NativeBackend
from ..task import Job, Policy, Result, Task, slot_seed
from .lockstep import Lockstep
from .stage import Stage


def play(
    task: Task, stage: Stage, backends: Sequence[Backend], jobs: Sequence[Job]
) -> list[list[Result]]:
    """Each job's results. The jobs are all genomes or all baselines, under one physics."""
    if isinstance(jobs[0].genome, str) or isinstance(backends[0], NativeBackend):
        return list(map(task.play_natively, jobs))
    trials = [trial for job in jobs for trial in job.trials()]
    results = iter(Lockstep(task, stage, backends, trials).run())
    return [list(islice(results, len(job.seeds))) for job in jobs]


@contextmanager
def policy_of(backend: Backend, network: Network, episode_seed: int) -> Iterator[Policy]:
    """One network by itself in a backend."""
    slots, bits = [backend.load(network, slot_seed(episode_seed))], network.model.bits

    def policy(sensors: Sequence[float]) -> list[float]:
        levels = backend.step(slots, to_levels(np.array([sensors]), bits))
        return to_signals(levels, bits)[0].tolist()

    yield policy
    backend.free(slots[0])
