"""Episodes whose plants move by their own C, with one call for a tick of them all."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

import numpy as np

from bitbeast.evaluation.environment import Answer, LocalEnvironment
from bitbeast.tasks.base import Job, Trial
from bitbeast.tasks.compiled import CompiledTask, Plant
from bitbeast_tools.binding import Library
from bitbeast_tools.cache import packaged


@cache
def _library() -> Library:
    return Library(packaged(__package__, "plants.c"), "plants.c", what="the batch of plants")


class PlantEnvironment(LocalEnvironment):
    """For the engine `analytic`, with no camera. Its plants all have the same sizes."""

    def __init__(self, task: CompiledTask) -> None:
        super().__init__(task)
        self._make, self._c, self._ffi = task.plant, _library().c, _library().ffi
        self._plants, self._members = dict[int, Plant](), dict[int, Any]()
        self._firsts, self._sizes = dict[int, Answer](), (0, 0)
        self._ended = self._ffi.new("int32_t[]", self.room)

    def reset(self, number: int, trial: Trial, job: Job | None = None) -> None:
        self._plants[number] = plant = self._make(trial)
        self._sizes, c = (len(plant.commands), len(plant.readings)), plant.c
        types = "acting", "advancing", "observing"
        calls = map(self._ffi.cast, types, (c.plant_act, c.plant_advance, c.plant_observe))
        self._members[number] = self._ffi.new("member *", (*calls, plant.state, plant.readings))
        going = plant.reset(trial.seed)
        self._firsts[number] = list(plant.readings) if going else self._end(number)

    def step(self, commands: Mapping[int, Any]) -> dict[int, Answer]:
        answers = {n: self._firsts.pop(n) for n in list(self._firsts) if n in commands}
        if answers:
            commands = {n: own for n, own in commands.items() if n not in answers}
        if numbers := list(commands):
            given = self._ffi.new(f"double[][{self._sizes[0]}]", list(commands.values()))
            readings = np.empty((len(numbers), self._sizes[1]))
            ended = self._c.plants_step(
                list(map(self._members.get, numbers)),
                len(numbers),
                *self._sizes,
                given,
                self._ffi.from_buffer(readings),
                self._ended,
            )
            answers.update(zip(numbers, readings.tolist(), strict=True))
            for place in self._ended[0:ended]:
                answers[numbers[place]] = self._end(numbers[place])
        return answers

    def _end(self, number: int) -> Answer:
        result = self._result(self._plants[number].result())
        self.abandon([number])
        return result

    def abandon(self, numbers: Iterable[int]) -> None:
        for number in filter(self._plants.__contains__, numbers):
            self._plants.pop(number).close()
            del self._members[number]
