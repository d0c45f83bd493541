"""Which episodes serve what, and the honest score of a genome."""

from collections import Counter
from collections.abc import Iterable, Sequence
from math import fsum
from statistics import fmean, stdev
from typing import TypedDict

import numpy as np

from bitbeast.evaluation.evaluator import Evaluator, worse
from bitbeast.evaluation.silicon import priced, synthesised_luts
from bitbeast.evaluation.student_t import t_quantile
from bitbeast.experiment import Experiment
from bitbeast.genomes.encoding import Genome
from bitbeast.searches import FAULTY
from bitbeast.searches.base import Evaluated, below
from bitbeast.tasks.base import Job, Played, Result, Task, columns
from bitbeast_model import Sensor
from bitbeast_model.generator import derive_seed

_NEARLY_ALWAYS = 0.9


def episode_seeds(
    experiment: Experiment, purpose: str, count: int, generation: int = 0
) -> list[int]:
    seeds = [derive_seed(experiment.seed, purpose, generation, index) for index in range(count)]
    if (among := experiment.surroundings) == 1:
        return seeds
    turn = generation * count
    return [(seed // among // 2 + 1) * among + (turn + n) % among for n, seed in enumerate(seeds)]


def _charged(task: Task, genome: Genome, fitness: float) -> float:
    """For its silicon, and for the links that can reach a motor."""
    fitness = priced(task, genome, fitness)
    if not task.experiment.link_cost:
        return fitness
    wiring = task.encoding.grow(genome).pruned().wiring
    return fitness - task.experiment.link_cost * int(wiring.fan_in[wiring.live].sum())


def _seen(results: Sequence[Result]) -> list[tuple[int, np.ndarray]]:
    return [(r.ticks, r.seen[1:]) for r in results if r.seen is not None and not r.fault]


def judged(task: Task, genomes: Sequence[Genome], played: Played) -> list[Evaluated]:
    """What each genome's episodes come to."""
    experiment, evaluated, nothing = task.experiment, [], dict[str, float]()
    wage, worst, charges = experiment.tick_cost, experiment.combine == "worst", experiment.prunes
    for n, (scores, described, faults, _, ticks, _) in enumerate(columns(played)):
        paid = [s - wage * t for s, t in zip(scores, ticks, strict=True)] if wage else scores
        fitness, descriptors = min(paid) if worst else fsum(paid) / len(paid), nothing
        if any(faults):
            fitness = FAULTY
        elif charges or any(described):
            fitness, descriptors = _charged(task, genomes[n], fitness), descriptors_of(played[n])
        seen = _seen(played[n]) if task.learns_scaling else ()
        evaluated.append(
            Evaluated(genomes[n], fitness, descriptors, scores, sum(ticks) / len(ticks), seen)
        )
    return evaluated


def descriptors_of(results: Sequence[Result]) -> dict[str, float]:
    sound = [result.descriptors for result in results if result.descriptors]
    return {name: fmean(each[name] for each in sound) for name in sound[0]} if sound else {}


def _scores(played: Sequence[Sequence[Result]]) -> list[list[float]]:
    """A faulty episode counts for less than any sound one, of its own policy or another."""
    least = below(result.score for results in played for result in results if not result.fault)
    return [[least if each.fault else each.score for each in results] for results in played]


def _samples(experiment: Experiment, scores: Sequence[float]) -> Sequence[float]:
    """Their mean is what a fitness of fresh episodes is expected to be."""
    size = experiment.episodes if experiment.combine == "worst" else 1
    return [min(scores[at : at + size]) for at in range(0, max(1, len(scores) - size + 1), size)]


def _margin(samples: Sequence[float], confidence: float) -> float:
    if len(samples) < 2:
        return 0.0
    return t_quantile(len(samples) - 1, confidence) * stdev(samples) / len(samples) ** 0.5


def pick(task: Task, evaluator: Evaluator, candidates: Sequence[Genome]) -> int:
    """Which candidate does best on the validation episodes. Of equals, the first.

    With a budget of LUTs it is the best that synthesis fits into that, or else the smallest.
    """
    if len(candidates) == 1:
        return 0
    experiment = task.experiment
    seeds = episode_seeds(experiment, "validation", experiment.validation_episodes)
    played = evaluator.run([Job(genome, seeds, task.scoring) for genome in candidates])
    merits = [
        (
            _charged(task, genome, fmean(_samples(experiment, scores))),
            -sum(bool(result.fault) for result in results),
        )
        for genome, results, scores in zip(candidates, played, _scores(played), strict=True)
    ]
    if not experiment.luts:
        return merits.index(max(merits))
    sizes = {}
    for best in sorted(range(len(merits)), key=merits.__getitem__, reverse=True):
        sizes[best] = synthesised_luts(task, candidates[best])
        if sizes[best] <= experiment.luts:
            return best
    return min(sizes, key=sizes.__getitem__)


def reaches(task: Task, evaluator: Evaluator, genome: Genome, enough: float, number: int) -> bool:
    """Whether fresh episodes show, with 95% confidence, that its fitness is `enough`."""
    experiment, results = task.experiment, list[Result]()
    count = max(experiment.validation_episodes, experiment.test_episodes) if task.seeded else 1
    seeds = episode_seeds(experiment, "confirmation", count, number)
    for upto in (
        count // 20 + 1,
        count // 4 + 1,
        count // 2 + 1,
        count,
    ):  # a few are enough to turn most away
        if fresh := seeds[len(results) : upto]:
            results += evaluator.run([Job(genome, fresh, task.scoring)])[0]
        apart = judged(task, [genome] * len(results), [[each] for each in results])
        samples = _samples(experiment, [each.fitness for each in apart])
        if fmean(samples) < enough:
            return False
    return fmean(samples) - _margin(samples, 0.95) >= enough


class Score(TypedDict):
    """The mean over the test episodes, its 95% confidence interval, and the baselines' means.

    There is no interval where the task has only one episode.
    """

    score: float
    unit: str
    interval: list[float] | None
    baselines: dict[str, float]
    variations: dict[str, float]
    descriptors: dict[str, float]
    faults: dict[str, int]
    warnings: list[str]
    engines: dict[str, float]
    """The score on each engine that it was measured on."""
    scores: list[float]
    """Of each episode, as are the `seeds`."""
    seeds: list[int]
    episodes: int
    engine: str
    substeps: int
    motors: bool
    sensors: bool


def _warnings(sensors: Sequence[Sensor], results: Sequence[Result]) -> Iterable[str]:
    for warning, count in Counter(each.warning for each in results if each.warning).items():
        yield f"{count} of {len(results)} episodes {warning}"
    if all(each.fault for each in results):
        yield "every episode was faulty, so the score is only a mark below every sound episode"
    if watched := [(each.seen[0], each.ticks) for each in results if each.seen is not None]:
        outside, ticks = zip(*watched, strict=True)
        shares = np.sum(outside, axis=0) / max(1, sum(ticks))
        for sensor, share in zip(sensors, shares, strict=True):
            if share >= _NEARLY_ALWAYS:
                yield (
                    f"the sensor {sensor.name!r} was outside its range, {sensor.low:g} to "
                    f"{sensor.high:g}, in {share:.0%} of ticks, where it tells a controller nothing"
                )


def baselines(task: Task, evaluator: Evaluator, like: Job) -> Played:
    """Each one's results in the episodes of a job."""
    jobs = (Job(None, like.seeds, like.physics, policy=each) for each in task.baselines().values())
    return evaluator.run(list(jobs))


def score(task: Task, evaluator: Evaluator, job: Job) -> Score:
    """Of the job's genome or policy. Nothing may have been chosen on the job's seeds."""
    seeds, physics = job.seeds, job.physics
    job = job._replace(seeds=seeds if task.seeded else seeds[:1], watched=not task.trusted)
    by_engine = evaluator.run_by_engine([job])
    (own,) = worse(task, by_engine.values())
    apart = [results for (results,) in by_engine.values()]
    scores, *others = _scores([own, *apart, *baselines(task, evaluator, job)])
    mean, margin, means = fmean(scores), _margin(scores, 0.975), list(map(fmean, others))
    variations = {
        name: fmean(_scores(evaluator.run([job._replace(seeds=seeds, physics=varied)]))[0])
        for name, varied in task.variations(physics).items()
    }
    varies = task.seeded and not all(map(own[0].repeats, own)) and not all(r.fault for r in own)
    sensors = getattr(job.policy or task.policy(job.genome), "sensors", ())
    return Score(
        score=mean,
        unit=task.score_unit,
        interval=[mean - margin, mean + margin] if varies else None,
        baselines=dict(zip(task.baselines(), means[len(apart) :], strict=True)),
        engines=dict(zip(by_engine, means, strict=False)),
        variations=variations,
        descriptors=descriptors_of(own),
        faults=dict(Counter(result.fault for result in own if result.fault)),
        warnings=list(_warnings(sensors, own)),
        scores=scores,
        seeds=list(job.seeds),
        episodes=len(scores),
        engine=physics.engine,
        substeps=physics.substeps,
        motors=physics.motors,
        sensors=physics.sensors,
    )
