"""Makes a tiny integer controller of a trained policy. See docs/tutorials/policy.md."""

from collections.abc import Mapping
from copy import copy
from itertools import pairwise
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from bitbeast.backends import Setup
from bitbeast.catalog import TaskSource, find_task, make_task, read_settings, resolve
from bitbeast.distilling.lessons import Lessons
from bitbeast.distilling.student import Student
from bitbeast.distilling.teachers import Function, teacher_for
from bitbeast.evaluation.evaluator import worse
from bitbeast.evaluation.rollout import play
from bitbeast.evaluation.scoring import episode_seeds
from bitbeast.genomes.encoding import Genome
from bitbeast.policies.base import Policy
from bitbeast.runs import store
from bitbeast.runs.commands import begin
from bitbeast.runs.evolution import Progress, unwatched
from bitbeast.runs.history import Summary
from bitbeast.runs.specimen import Source
from bitbeast.runs.vetting import vet
from bitbeast.searches.es import EvolutionStrategy
from bitbeast.tasks.base import Job
from bitbeast.tasks.control import BodySettings, ControlTask
from bitbeast_model.documents import lower_keys
from bitbeast_tools.errors import InputError
from bitbeast_tools.extras import need
from bitbeast_tools.process import announce

_STUDENT = {"search": "es", "model": "linear", "scaling": "learnt", "gains": False, "bias": True}
_STUDENT |= {"timing": "ordered", "start": "rest", "trims": False, "mirrored": False}
_EVOLUTION: dict[str, Any] = {"population": 33, "episodes": 1, "spread": 0.1, "withheld": 0.0}
_EVOLUTION |= {"candidates": 4, "validation_episodes": 40, "integrator": "stock", "horizon": 0}
_GENERATIONS, _TICKS = (5, 30), 200_000
"""Evolution has about so many ticks, within those limits."""
_SHAPES = [(0, 1), (1, 4), (1, 8), (1, 16), (2, 16), (2, 24)]
"""Hidden layers, and the neurons of each, from the smallest."""
_HELP, _RATES = (0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1, 0, 0, 0), (0.01, 0.004, 0.002)
"""The teacher's share of the ticks in each round; and Adam's step before, after, and last."""
_HELD = (0, 0, 0.36, 0.64, 0.84, 0.96, 1)
"""The share of weights that have been rounded, before each further round and after the last."""
_TRIES, _JUDGED, _HOPELESS = 6, 50, 0.85
"""At rounding; the episodes that judge each; and the share of `keep` below which to go larger."""


class _Attempt(NamedTuple):
    kept: float
    task: ControlTask
    genome: Genome


def _shape(layers: int, neurons: int) -> dict[str, Any]:
    if layers == 1:
        return {"topology": "shortcut", "neurons": neurons, "layers": 1}
    return {"topology": "layered", "neurons": neurons, "layers": layers}


def _score(task: ControlTask, policy: Policy, purpose: str, episodes: int) -> float:
    """In this process, where the teacher is. An episode with a fault counts as it is."""
    seeds = episode_seeds(task.experiment, purpose, episodes if task.seeded else 1)
    scoring = task.scoring
    physics = (task.physics(engine, scoring.substeps) for engine in task.engines_of(scoring))
    (results,) = worse(
        task, [play(task, [Job(None, seeds, each, policy=policy)]) for each in physics]
    )
    return fmean(each.score for each in results)


class _School:
    """Fits students, which share their lessons, and notes what it `tried`."""

    def __init__(self, teacher: Source | Function, given: Mapping[str, Any], keep: float) -> None:
        self._given, self.keep, self.tried = given, keep, list[dict[str, Any]]()
        task = self._task_with(_shape(*_SHAPES[0]))
        self.teacher = teacher_for(teacher, task)
        self._first = Lessons(task, self.teacher)
        ticks = self._first.add(self.teacher, 8000, helped=1)
        generations = int(np.clip(_TICKS / ticks / task.experiment.population, *_GENERATIONS))
        self._given = {"generations": generations, **given}
        self._least, self._most = (
            _score(task, each, "judging", _JUDGED)
            for each in (task.baselines()["none"], self.teacher)
        )
        if self._most <= self._least:
            raise InputError(
                f"the teacher scores {self._most:.4g}, and no controller at all {self._least:.4g}; "
                "check that it takes the task's own readings, with any normalisation inside it"
            )

    def _task_with(self, keys: Mapping[str, Any]) -> ControlTask:
        settings = find_task(self._given.get("task")).Settings
        if not issubclass(settings, BodySettings):
            raise InputError(f"{self._given['task']} evolves its body, so no teacher can drive it")
        known = {*settings.model_fields, *EvolutionStrategy.Settings.model_fields}
        usual, ours = ({k: v for k, v in e.items() if k in known} for e in (_EVOLUTION, _STUDENT))
        task = make_task(resolve(usual | dict(self._given) | ours | dict(keys)))
        assert isinstance(task, ControlTask)
        return task

    def attempt(self, shape: tuple[int, int], bits: Any, largest: bool = False) -> _Attempt:
        """Until its weights are rounded, a student drives with weights of 8 bits."""
        task = self._task_with(keys := _shape(*shape) | {"bits": bits})
        fine = self._task_with(keys | {"weight_bits": 8}) if task.model.bits else task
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
            fits.append((_score(task, task.policy(genome), "judging", _JUDGED), genome))
            score, genome = max(fits, key=lambda fit: fit[0])
            kept = (score - self._least) / (self._most - self._least)
            sure = kept >= (1 + self.keep) / 2  # the best of several flatters, so it needs a margin
            if sure or (kept < _HOPELESS * self.keep and not largest):
                break
        facts = {
            "bits": task.experiment.bits,
            "layers": shape[0],
            "neurons": shape[1] * bool(shape[0]),
        }
        self.tried.append(facts | {"weights": student.weights, "score": score, "kept": kept})
        announce(
            f"Fitted {student.weights:,} weights of {facts['bits']} bits, which keep {kept:.0%}"
        )
        return _Attempt(kept, task, genome)


def _choose(school: _School, shapes: list[tuple[int, int]], bits: Any, keep: float) -> _Attempt:
    """The first shape that is good enough at 4 bits, and narrower if it can be. Or else wider."""
    attempts = {}
    for shape in shapes:
        attempts[shape] = school.attempt(shape, bits or 4, largest=shape == shapes[-1])
        if attempts[shape].kept >= keep:
            break
    best = attempts[shape := max(attempts, key=lambda each: attempts[each].kept)]
    for width in () if bits else (3, 2) if best.kept >= keep else (6, 8):
        other = school.attempt(shape, width)
        if width < 4 and other.kept < keep:
            break
        best = other if width < 4 or other.kept > best.kept else best
        if width > 4 and best.kept >= keep:
            break
    return best


def distil(
    teacher: Source | Function,
    task: TaskSource,
    out: str | Path,
    *,
    keep: float = 0.95,
    progress: Progress = unwatched,
    **keys: Any,
) -> Summary:
    """Fit a small integer network to a teacher, and evolve it on. Returns what `show` would.

    Args:
        teacher: An ONNX file, FILE.py:NAME, a function of the readings, or a run or a controller.
        task: As `evolve` takes it.
        keep: The share of the teacher's gain over the baseline `none` that is enough.
        keys: Experiment keys and options. `bits`, `neurons` and `layers` fix the student's size.

    Example:
        bitbeast.distil("runs/pole", "pole", "runs/student", engine="analytic", neurons=0, bits=4)
    """
    need("autograd", "distil")
    if not 0 < keep <= 1:
        raise InputError(f"keep is a share of the teacher's gain, above 0 and up to 1, not {keep}")
    keys = lower_keys(keys)
    for key in keys.keys() & {*_STUDENT, "topology"}:
        raise InputError(
            f"distil sets {key} itself; a student's size is its bits, neurons and layers"
        )
    bits, neurons, layers = (keys.pop(key, None) for key in ("bits", "neurons", "layers"))
    if neurons == 0 or layers == 0:
        shapes = _SHAPES[:1]
    elif neurons is not None:
        shapes = [(layers or 1, neurons)]
    else:
        shapes = list(dict.fromkeys((layers, n) for _, n in _SHAPES[1:])) if layers else _SHAPES
    settings = {k: v for k, v in read_settings(task).items() if k not in ("weight_bits", "sigma")}
    (given, setup), folder = Setup.split(settings | keys), Path(out)
    store.check_vacant(folder)
    with threadpool_limits(1):  # so that it repeats
        school = _School(teacher, given, keep)
        best = _choose(school, shapes, bits, keep)
    episodes = best.task.experiment.test_episodes
    findings = {"teacher": _score(best.task, school.teacher, "test", episodes), "keep": keep}
    findings |= {"tried": school.tried, "warnings": vet(best.task)}  # type: ignore[dict-item]
    ancestors = [best.task.encoding.to_json(best.genome)]
    return begin(best.task, folder, setup, ancestors, findings, progress)
