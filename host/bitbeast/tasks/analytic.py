"""A compiled task with a given body and equations of its own. Its episodes run side by side."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, ClassVar, Literal

import numpy as np

from bitbeast.policies.controller import ControllerPolicy, slot_seed
from bitbeast.policies.lanes import LANES, compiled_lanes, pays, suits
from bitbeast.tasks.base import Job, Played, Result, Scores, Trial
from bitbeast.tasks.compiled import CompiledTask, Plant, PlantCode
from bitbeast.tasks.control import BodySettings, ControlTask
from bitbeast_model.brood import Brood
from bitbeast_model.documents import Caseless
from bitbeast_tools.binding import Library
from bitbeast_tools.vectors import InstructionSet, instruction_set

_FEWEST = 24
"""Episodes. Fewer are over before the lanes are set up."""
_MOST_CODES, _MOST_PLANTS = 1 << 20, 512
"""Weights and table entries in one brood, and plants at once, so that memory stays flat."""


class AnalyticSettings(BodySettings):
    trigonometry: Caseless[Literal["own", "system"]] = "own"
    """The sine and cosine of the `analytic` engine: bitbeast's `own`, or the C library's with
    `system`, which is slower and may differ between machines."""

    @classmethod
    def from_version_1(cls, stored: dict[str, Any]) -> dict[str, Any]:
        return {"trigonometry": "system"} | super().from_version_1(stored)


class AnalyticTask(CompiledTask, ControlTask):
    code: ClassVar[PlantCode]
    straight: ClassVar[bool] = False
    """Whether its plant is, as lanes.c says. That is the same for every genome, and only scores."""
    experiment: AnalyticSettings

    @property
    def library(self) -> Library:
        return self.code.library(self.experiment.trigonometry)

    def play_compiled(self, jobs: Sequence[Job]) -> Played | None:
        instructions, first = instruction_set(), jobs[0]
        alike = len({len(job.seeds) for job in jobs}) == 1 and (not first.policy or len(jobs) == 1)
        enough = len(jobs) * len(first.seeds) >= _FEWEST and instructions.width > 1
        if not (first.physics.engine == "analytic" and alike and enough):
            return super().play_compiled(jobs)
        if not (isinstance(policy := self.prepare(first)[0], ControllerPolicy) and suits(policy)):
            return super().play_compiled(jobs)
        most = 1 + _MOST_CODES // (1 + policy.network.weights.size + policy.network.tables.size)
        if self.experiment.topology == "grown":  # so unlike, that a large brood is mostly gaps
            most = -(-LANES // len(first.seeds))
        shares = [
            self._play_brood(jobs[at : at + most], policy, instructions)
            for at in range(0, len(jobs), most)
        ]
        return shares[0] if len(shares) == 1 else list(chain.from_iterable(shares))

    def _play_brood(
        self, jobs: Sequence[Job], like: ControllerPolicy, instructions: InstructionSet
    ) -> Played:
        policies: list[Any] = [like]
        if jobs[0].policy or not (brood := self.encoding.brood([job.genome for job in jobs])):
            policies = [self.prepare(job)[0] for job in jobs]
            brood = Brood.of([each.network for each in policies])
        seeds = np.array([job.seeds for job in jobs], np.uint32)
        if not pays(brood, seeds.size, instructions):
            return super().play_compiled(jobs) or []
        lanes = _Lanes(
            self, jobs, seeds, compiled_lanes(brood, policies, instructions), instructions
        )
        if self.straight:
            return lanes.scores()
        results = [
            result
            for at in range(0, seeds.size, _MOST_PLANTS)
            for result in lanes.results(range(seeds.size)[at : at + _MOST_PLANTS])
        ]
        return [results[at : at + seeds.shape[1]] for at in range(0, seeds.size, seeds.shape[1])]


class _Lanes:
    """The episodes of some jobs, numbered job after job, as lanes.c plays them."""

    def __init__(
        self,
        task: AnalyticTask,
        jobs: Sequence[Job],
        seeds: np.ndarray,
        controllers: tuple[Any, Any, Any],
        instructions: InstructionSet,
    ) -> None:
        self._task = task
        self._jobs = jobs
        self._controllers = controllers
        self._each = seeds.shape[1]
        self._library = task.code.library(task.experiment.trigonometry, (instructions, LANES))
        distinct, places = np.unique(seeds.ravel(), return_inverse=True)
        slot_seeds = np.array(list(map(slot_seed, distinct.tolist())), np.uint32)[places]
        self._columns = {
            "members": np.arange(seeds.size, dtype=np.int32) // self._each,
            "seeds": seeds.ravel().view(np.int32),
            "slot_seeds": slot_seeds.view(np.int32),
            "ticks": np.zeros(seeds.size, np.int32),
            "scores": np.zeros(seeds.size),
        }

    def _plant(self, episode: int) -> Plant:
        job = self._jobs[episode // self._each]
        return self._task.plant(Trial(job.genome, 0, job.physics))

    def _play(self, episodes: range, plants: Sequence[Plant]) -> None:
        library, (load, predict, state) = self._library, self._controllers
        given = library.new(
            "episodes",
            plants=library.ffi.new("void *[]", [each.state for each in plants]),
            count=len(episodes),
            **{name: column[episodes.start :] for name, column in self._columns.items()},
        )
        cast = library.ffi.cast
        library.c.plant_play_lanes(given, cast("loading", load), cast("predicting", predict), state)

    def _alone(self, episode: int) -> Result:
        """One that the lanes have left."""
        job = self._jobs[episode // self._each]
        (result,) = (
            self._task.play_alone(job._replace(seeds=[job.seeds[episode % self._each]])) or []
        )
        return result

    def scores(self) -> Scores:
        scores, ticks = self._columns["scores"], self._columns["ticks"]
        self._play(range(len(ticks)), [self._plant(0)])
        for left in np.flatnonzero(ticks == 0).tolist():
            result = self._alone(left)
            scores[left], ticks[left] = result.score, result.ticks
        return Scores(scores.reshape(-1, self._each), ticks.reshape(-1, self._each))

    def results(self, episodes: range) -> list[Result]:
        self._play(episodes, plants := list(map(self._plant, episodes)))
        ended = zip(episodes, plants, self._columns["ticks"][episodes].tolist(), strict=True)
        return [Result(*p.result()[:4], t) if t else self._alone(n) for n, p, t in ended]
