"""The one loop that joins policies to an environment. tasks/rollout.h is its twin in C."""

import traceback
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from bitbeast.backends.base import Backend, Slot, SlotsLost
from bitbeast.evaluation.environment import Environment, LocalEnvironment
from bitbeast.evaluation.plants import PlantEnvironment
from bitbeast.physics.scene import Camera
from bitbeast.policies.bank import Bank
from bitbeast.policies.base import Policy
from bitbeast.policies.controller import ControllerPolicy, slot_seed
from bitbeast.tasks.base import Job, Played, Result, Task, Trial
from bitbeast.tasks.compiled import CompiledTask
from bitbeast_tools.errors import BitbeastError

MAX_FRUITLESS_RESETS = 20
_SMALLEST_BATCH = 20
"""Beyond the two that overlap, a smaller one costs the host more than its short frames save."""


class Episode(NamedTuple):
    trial: Trial
    policy: Policy
    job: Job


class _Batch:
    """Up to `size` episodes that step together, under policies that act by themselves."""

    backend: Backend | None = None

    def __init__(self, size: int) -> None:
        self.size, self.clock = size, 0
        self.policies: dict[int, Any] = {}
        self.commands: Callable[[], dict[int, Any]] = dict
        """Waits for the commands of the tick that is under way."""

    def admit(self, number: int, episode: Episode) -> bool:
        self.policies[number] = policy = episode.policy.fresh()
        policy.reset(episode.trial.seed)
        return True

    def release(self, number: int) -> Policy:
        return self.policies.pop(number)

    def forget(self) -> list[int]:
        """Returns the episodes that it held."""
        held, self.policies, self.commands = list(self.policies), {}, dict
        return held

    def predict(self, readings: dict[int, Any]) -> None:
        self.commands = {n: policy.predict(readings[n]) for n, policy in self.policies.items()}.copy


class _BackendBatch(_Batch):
    """Their networks are in a backend. While their step is on the wire, others do physics."""

    backend: Backend

    def __init__(self, size: int, backend: Backend) -> None:
        super().__init__(size)
        self.backend, self._slots = backend, dict[int, Slot]()
        self._bank: Bank | None = None

    def admit(self, number: int, episode: Episode) -> bool:
        assert isinstance(episode.policy, ControllerPolicy)
        if (
            slot := self.backend.load(episode.policy.network, slot_seed(episode.trial.seed))
        ) is None:
            return False
        self._slots[number], self._bank = slot, None
        return super().admit(number, episode)

    def release(self, number: int) -> Policy:
        self.backend.free(self._slots.pop(number))
        self._bank = None
        return super().release(number)

    def forget(self) -> list[int]:
        self._slots.clear()
        return super().forget()

    def predict(self, readings: dict[int, Any]) -> None:
        policies, self.commands = self.policies, dict
        if policies:
            bank = self._bank = self._bank or Bank(list(policies.values()))
            levels = bank.sense(list(map(readings.get, policies)))
            pending = self.backend.begin_step(list(self._slots.values()), levels)
            self.commands = lambda: dict(zip(policies, bank.act(pending()), strict=True))


def _batches(size: int, backends: Sequence[Backend]) -> list[_Batch]:
    if not backends:
        return [_Batch(size)]
    batches = list[_Batch]()
    for backend in backends:
        share = min(-(-size // len(backends)), backend.slots)
        count = min(backend.groups, max(2, share // _SMALLEST_BATCH))
        batches += [_BackendBatch(-(-share // count), backend) for _ in range(count)]
    return batches


def rollout(
    environment: Environment, episodes: Sequence[Episode], backends: Sequence[Backend], most: int
) -> list[Result]:
    """Play `episodes`, up to `most` at once. The place of one that ends is taken at once."""
    room = min(most, environment.room, len(episodes))
    batches, waiting = _batches(room, backends), deque(range(len(episodes)))
    began, results, fruitless_resets = dict[int, int](), dict[int, Result](), 0

    def admitted(batch: _Batch) -> dict[int, None]:
        fresh = dict[int, None]()
        while waiting and len(began) < room and len(batch.policies) < batch.size:
            if not batch.admit(number := waiting[0], episode := episodes[number]):
                break
            environment.reset(waiting.popleft(), episode.trial, episode.job)
            fresh[number], began[number] = None, batch.clock
        return fresh

    try:
        while waiting or began:
            for batch in batches:
                try:
                    commands = batch.commands()
                    batch.clock += 1
                    readings: dict[int, Any] = {}
                    # An episode takes the place of one that ends, and joins this very step.
                    while commands := commands | admitted(batch):
                        answers, commands = environment.step(commands), {}
                        readings |= answers
                        for number in [n for n, own in answers.items() if type(own) is Result]:
                            ticks = batch.clock - began.pop(number)
                            result = _closed(readings[number], ticks, batch.release(number).seen())
                            results[number], fruitless_resets = result, 0
                    batch.predict(readings)
                except SlotsLost as reset:  # that backend's episodes begin again from their seeds
                    if (fruitless_resets := fruitless_resets + 1) > MAX_FRUITLESS_RESETS:
                        raise BitbeastError(
                            f"{reset} {MAX_FRUITLESS_RESETS} times before any episode ended; "
                            "check its cable and its power"
                        ) from None
                    lost = [n for b in batches if b.backend is batch.backend for n in b.forget()]
                    environment.abandon(lost)
                    waiting.extendleft(lost)
                    began = {number: at for number, at in began.items() if number not in lost}
    except BaseException:
        if isinstance(environment, LocalEnvironment):  # so that they give back what they borrowed
            environment.abandon(began)
        raise
    return [results[number] for number in range(len(episodes))]


def _closed(result: Result, ticks: int, seen: Any) -> Result:
    """An episode that was replayed elsewhere, after its worker died, comes with its own ticks."""
    return (
        result
        if result.ticks or result.fault == "crash"
        else result._replace(ticks=ticks, seen=seen)
    )


def _episodes(task: Task, jobs: Sequence[Job], camera: Camera | None) -> Iterator[Episode]:
    for job in jobs:
        policy, physics = task.prepare(job)
        for seed in job.seeds:
            trial = Trial(job.genome, seed, physics, job.bar, camera)
            yield Episode(trial, policy, job._replace(seeds=[seed]))


def play(
    task: Task,
    jobs: Sequence[Job],
    backends: Sequence[Backend] = (),
    environment: Environment | None = None,
    camera: Camera | None = None,
) -> Played:
    """Each job's results. The jobs are all controllers or all baselines, under one physics.

    With no `backends`, or no network to give them, policies act by themselves.
    """
    try:
        if backends and not isinstance(task.prepare(jobs[0])[0], ControllerPolicy):
            backends, environment = (), environment if task.fragile else None
        if not (backends or camera or environment) and (compiled := task.play_compiled(jobs)):
            return compiled
        episodes = list(_episodes(task, jobs, camera))
        most = len(episodes) if backends or environment else task.side_by_side
        quick = backends and not camera and jobs[0].physics.engine == "analytic"
        if quick and isinstance(task, CompiledTask):
            environment = environment or PlantEnvironment(task)
        results = iter(rollout(environment or LocalEnvironment(task), episodes, backends, most))
    except BitbeastError:
        raise
    except Exception as error:
        raise BitbeastError(f"an episode failed:\n{traceback.format_exc()}") from error
    return [list(islice(results, len(job.seeds))) for job in jobs]
