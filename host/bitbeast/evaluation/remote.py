"""Episodes in worker processes. One that crashes costs only the episode that crashed it."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from bitbeast.backends.golden import GoldenBackend
from bitbeast.catalog import make_task, restore
from bitbeast.evaluation.environment import Answer, LocalEnvironment
from bitbeast.evaluation.process import Worker, WorkerDied, WorkerSpec
from bitbeast.evaluation.rollout import play
from bitbeast.tasks.base import Job, Played, Result, Task, Trial

CRASH = Result(0.0, fault="crash")


class EpisodeServer(LocalEnvironment):
    """In a worker: it plays whole jobs, or is a part of the environment of a driver with a port."""

    def __init__(
        self, settings: dict[str, Any], golden: bool, preparation: Callable[[], object] | None
    ) -> None:
        if preparation:
            preparation()
        super().__init__(make_task(restore(settings)))
        self._backends = [GoldenBackend()] * golden

    def play(self, jobs: Sequence[Job]) -> Played:
        return play(self._task, jobs, self._backends)

    def reset_and_step(
        self, trials: dict[int, Trial], commands: dict[int, Any]
    ) -> dict[int, Answer]:
        """It passes over episodes that it does not hold, as when it replaces a worker that died."""
        for number, trial in trials.items():
            self.reset(number, trial)
        return self.step({n: own for n, own in commands.items() if n in self.episodes})


def _alone(worker: Worker, job: Job) -> Result:
    """Replay an episode whose worker died, to find out whether it was to blame."""
    for _ in range(2):
        with suppress(WorkerDied):
            return worker.call("play", [job])[0][0]
    return CRASH


def play_in(worker: Worker, jobs: Sequence[Job]) -> list[list[Result]]:
    try:
        return worker.call("play", jobs)
    except WorkerDied:
        return [[_alone(worker, job._replace(seeds=[seed])) for seed in job.seeds] for job in jobs]


class RemoteEnvironment:
    """Its episodes are spread over workers, while the driver holds their policies."""

    def __init__(self, task: Task, spec: WorkerSpec, size: int) -> None:
        self._most, self._workers = task.at_once, [Worker(spec) for _ in range(size)]
        self._homes: dict[int, Worker] = {}
        self._episodes: dict[int, tuple[Trial, Job]] = {}
        self.room = task.at_once * size

    def reset(self, number: int, trial: Trial, job: Job) -> None:
        self._episodes[number] = trial, job

    def _house(self, batch: Iterable[int]) -> None:
        """Spread a batch evenly, since its workers wait for each other."""
        homes = self._homes
        in_batch, held = Counter(map(homes.get, batch)), Counter(homes.values())
        for number in (each for each in batch if each not in homes):
            homes[number] = min(self._workers, key=lambda w: (held[w] >= self._most, in_batch[w]))
            in_batch[homes[number]] += 1
            held[homes[number]] += 1

    def step(self, commands: Mapping[int, Sequence[float] | None]) -> dict[int, Answer]:
        if None in commands.values():
            self._house(commands)
        shares, answers = dict[Worker, dict[int, Any]](), dict[int, Answer]()
        for number, own in commands.items():
            shares.setdefault(self._homes[number], {})[number] = own
        for worker, share in shares.items():
            trials = {n: self._episodes[n][0] for n, own in share.items() if own is None}
            worker.send("reset_and_step", trials, share)
        for worker, share in shares.items():
            with suppress(WorkerDied):
                answers |= worker.receive()
            # What a dead worker held is lost. Every backend agrees, so the native one stands in.
            answers |= {n: _alone(worker, self._episodes[n][1]) for n in share if n not in answers}
        self._forget([number for number, answer in answers.items() if type(answer) is Result])
        return answers

    def abandon(self, numbers: Iterable[int]) -> None:
        for worker in self._workers:
            with suppress(WorkerDied):
                worker.call("abandon", [n for n in numbers if self._homes[n] is worker])
        self._forget(numbers)

    def _forget(self, numbers: Iterable[int]) -> None:
        for number in numbers:
            del self._homes[number], self._episodes[number]

    def close(self) -> None:
        for worker in self._workers:
            worker.close()
