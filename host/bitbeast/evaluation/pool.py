"""Episodes in worker processes. One that crashes costs only the episode that crashed it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from ..backends import Setup
from ..experiment import restore
from ..task import Job, Result, Task, Trial, make_task
from .player import play
from .process import Recipe, Worker, WorkerDied
from .stage import Answer, LocalStage

CRASH = Result(0.0, 0, fault="crash")


class Work(LocalStage):
    """In a worker: a stage for a driver that holds a port, or else a player of whole jobs."""

    def __init__(self, settings: dict[str, Any], backend: str) -> None:
        super().__init__(task := make_task(restore(settings)))
        self._backend = Setup.parse({"backend": backend}).open(task.model)

    def play(self, jobs: Sequence[Job]) -> list[list[Result]]:
        return play(self._task, self, [self._backend], jobs)


def _alone(worker: Worker, trial: Trial) -> Result:
    """Replay an episode whose worker died, to find out whether it was to blame."""
    for _ in range(2):
        with suppress(WorkerDied):
            job = Job(trial.genome, [trial.seed], trial.physics, trial.bar, trial.watched)
            return worker.call("play", [job])[0][0]
    return CRASH


def play_share(worker: Worker, jobs: Sequence[Job]) -> list[list[Result]]:
    try:
        return worker.call("play", jobs)
    except WorkerDied:
        return [[_alone(worker, trial) for trial in job.trials()] for job in jobs]


class Pool:
    """Workers that together are the stage of the driver's backend."""

    def __init__(self, task: Task, recipe: Recipe, size: int) -> None:
        self._task, self._workers = task, [Worker(recipe) for _ in range(size)]
        self._homes: dict[int, Worker] = {}
        self._trials: dict[int, Trial] = {}
        self.room = task.at_once * size

    def play(self, jobs: Sequence[Job]) -> list[list[Result]]:
        """Whole jobs, such as the baselines', in one of the workers."""
        return play_share(self._workers[0], jobs)

    def _house(self, running: Sequence[int], begun: Mapping[int, Trial]) -> None:
        """Spread a group evenly, since its workers wait for each other."""
        homes, most = self._homes, self._task.at_once
        in_group, held = Counter(homes[key] for key in running), Counter(homes.values())
        for key in begun:
            homes[key] = min(self._workers, key=lambda each: (held[each] >= most, in_group[each]))
            in_group[homes[key]] += 1
            held[homes[key]] += 1
        self._trials |= begun

    def advance(
        self, motors: Mapping[int, Sequence[float]], begun: Mapping[int, Trial]
    ) -> dict[int, Answer]:
        homes, answers = self._homes, dict[int, Answer]()
        if begun:
            self._house(list(motors), begun)
        keys = {each: [k for k in (*motors, *begun) if homes[k] is each] for each in self._workers}
        for worker, own in keys.items():
            own_motors = {key: motors[key] for key in own if key in motors}
            worker.send("advance", own_motors, {key: begun[key] for key in own if key in begun})
        for worker, own in keys.items():
            with suppress(WorkerDied):
                answers |= worker.receive()
            # What a dead worker held is lost. Every backend agrees, so the native one stands in.
            answers |= {key: _alone(worker, self._trials[key]) for key in own if key not in answers}
        self._forget([key for key, answer in answers.items() if type(answer) is Result])
        return answers

    def abandon(self, keys: Sequence[int]) -> None:
        for worker in self._workers:
            worker.send("abandon", [key for key in keys if self._homes[key] is worker])
            with suppress(WorkerDied):
                worker.receive()
        self._forget(keys)

    def _forget(self, keys: Sequence[int]) -> None:
        for key in keys:
            del self._homes[key], self._trials[key]

    def close(self) -> None:
        for worker in self._workers:
            worker.close()
