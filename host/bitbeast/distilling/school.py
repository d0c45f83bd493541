"""Fits students of given sizes to one teacher, and judges them."""

from collections.abc import Mapping
from copy import copy
from functools import partial
from itertools import pairwise
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from bitbeast.catalog import find_task, make_task, resolve
from bitbeast.distilling.lessons import Lessons
from bitbeast.distilling.student import Student
from bitbeast.distilling.teachers import Function, teacher_for
from bitbeast.evaluation.evaluator import on_each_engine, worse
from bitbeast.evaluation.rollout import play
from bitbeast.evaluation.scoring import episode_seeds
from bitbeast.genomes.encoding import Genome
from bitbeast.policies.base import Policy
from bitbeast.runs.specimen import Source
from bitbeast.searches.es import EvolutionStrategy
from bitbeast.tasks.base import Job
from bitbeast.tasks.control import BodySettings, ControlTask
from bitbeast_tools.errors import InputError
from bitbeast_tools.process import announce

STUDENT = {"search": "es", "model": "linear", "scaling": "learnt", "gains": False, "bias": True}
STUDENT |= {"timing": "ordered", "start": "rest", "trims": False, "mirrored": False}
_EVOLUTION: dict[str, Any] = {"population": 33, "episodes": 1, "spread": 0.1, "withheld": 0.0}
_EVOLUTION |= {"candidates": 4, "validation_episodes": 40, "integrator": "stock", "horizon": 0}
_GENERATIONS, _TICKS = (5, 30), 200_000
"""Evolution has about so many ticks, within those limits."""
SHAPES = [(0, 1), (1, 4), (1, 8), (1, 16), (2, 16), (2, 24)]
"""Hidden layers, and the neurons of each, from the smallest."""
_HELP, _RATES = (0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1, 0, 0, 0), (0.01, 0.004, 0.002)
"""The teacher's share of the ticks in each round; and Adam's step before, after, and last."""
_HELD = (0, 0, 0.36, 0.64, 0.84, 0.96, 1)
"""The share of weights that have been rounded, before each further round and after the last."""
_TRIES, _JUDGED, _HOPELESS = 6, 50, 0.85
"""At rounding; the episodes that judge each; and the share of `keep` below which to give up."""


class Attempt(NamedTuple):
    kept: float
    task: ControlTask
    genome: Genome
    facts: dict[str, Any]
    """Its entry in `School.tried`."""


def student_task(given: Mapping[str, Any], shape: tuple[int, int], bits: Any) -> ControlTask:
    (layers, neurons), settings = shape, find_task(given.get("task")).Settings
    if not issubclass(settings, BodySettings):
        raise InputError(f"{given['task']} evolves its body, so no teacher can drive it")
    known = {*settings.model_fields, *EvolutionStrategy.Settings.model_fields}
    usual, ours = ({k: v for k, v in e.items() if k in known} for e in (_EVOLUTION, STUDENT))
    size = {"neurons": neurons, "layers": layers, "bits": bits}
    size["topology"] = "shortcut" if layers == 1 else "layered"
    task = make_task(resolve(usual | dict(given) | ours | size))
    assert isinstance(task, ControlTask)
    return task


def mean_score(task: ControlTask, policy: Policy, purpose: str, episodes: int) -> float:
    """In this process, where the teacher is. An episode with a fault counts as it is."""
    seeds = episode_seeds(task.experiment, purpose, episodes if task.seeded else 1)
    jobs = [Job(None, seeds, task.scoring, policy=policy)]
    (results,) = worse(task, on_each_engine(task, jobs, partial(play, task)).values())
    return fmean(each.score for each in results)


class School:
    """Fits students, which share their first lessons, and notes what it `tried`."""

    def __init__(self, teacher: Source | Function, given: Mapping[str, Any], keep: float) -> None:
        self._given, self._keep, self.tried = given, keep, list[dict[str, Any]]()
        self.enough = (1 + keep) / 2
        """The best of several tries flatters, so a fit needs a margin."""
        task = student_task(given, SHAPES[0], 4)
        self._judged = min(_JUDGED, 2 * task.experiment.test_episodes)
        self.teacher = teacher_for(teacher, task)
        announce("Watching the teacher")
        self._first = Lessons(task, self.teacher)
        ticks = self._first.add(self.teacher, 8000, helped=1)
        generations = int(np.clip(_TICKS / ticks / task.experiment.population, *_GENERATIONS))
        self._given = {"generations": generations, **given}
        self._least, self._most = (
            mean_score(task, each, "judging", self._judged)
            for each in (task.baselines()["none"], self.teacher)
        )
        if self._most <= self._least:
            raise InputError(
                f"the teacher scores {self._most:.4g}, and no controller at all {self._least:.4g}; "
                "check that it takes the task's own readings, with any normalisation inside it"
            )

    def attempt(self, shape: tuple[int, int], bits: Any, largest: bool = False) -> Attempt:
        """Until its weights are rounded, a student drives with weights of 8 bits."""
        task = student_task(self._given, shape, bits)
        fine = (
            student_task({**self._given, "weight_bits": 8}, shape, bits)
            if task.model.bits
            else task
        )
        unrounded = Student(task, lessons := copy(self._first))
        steps, states = 150 + 3 * unrounded.weights // 2, 1000 + 4 * unrounded.weights
        rounds = list(zip(_HELP, np.geomspace(*_RATES[:2], len(_HELP)), strict=True))
        fits = list[tuple[float, Genome]]()
        for again in range(_TRIES):  # a small loss does not always make a good controller
            for helped, rate in rounds[-5:-2] if again else rounds:
                unrounded.learn(steps, rate)
                lessons.add(fine.policy(unrounded.genome(fine)), states, helped)
            student = unrounded.twin()
            rates = np.geomspace(*_RATES[1:], len(_HELD) - 1)
            for held, rate in zip(pairwise(_HELD), rates, strict=True):
                student.learn(steps, rate, held)
                lessons.add(fine.policy(student.genome(fine)), states // 2)
            genome = student.genome(task)
            fits.append((mean_score(task, task.policy(genome), "judging", self._judged), genome))
            score, genome = max(fits, key=lambda fit: fit[0])
            kept = (score - self._least) / (self._most - self._least)
            announce(
                f"{student.weights:,} weights {task.model.widths}, try {again + 1}: "
                f"the best so far keeps {kept:.1%}, and {self.enough:.1%} would do"
            )
            if kept >= self.enough or (kept < _HOPELESS * self._keep and not largest):
                break
        layers, neurons = shape
        size = {"bits": task.experiment.bits, "layers": layers, "neurons": neurons * bool(layers)}
        facts = {**size, "weights": student.weights, "score": score, "kept": kept, "chosen": False}
        self.tried.append(facts)
        return Attempt(kept, task, genome, facts)
