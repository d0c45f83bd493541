"""Which episodes serve what, and the honest score of a genome."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

from scipy.special import stdtrit

from bitbeast_model.generator import derive_seed

from .evaluation.evaluator import Evaluator
from .experiment import Experiment
from .genomes.encoding import Genome
from .task import Job, Physics, Result, Task

FAULTY = -1e9
"""The fitness of a genome with a faulty episode."""


def episode_seeds(
    experiment: Experiment, purpose: str, count: int, generation: int = 0
) -> list[int]:
    seeds = [derive_seed(experiment.seed, purpose, generation, index) for index in range(count)]
    if (among := experiment.surroundings) == 1:
        return seeds
    turn = generation * count
    return [(seed // among // 2 + 1) * among + (turn + n) % among for n, seed in enumerate(seeds)]


def _charge(task: Task, genome: Genome) -> float:
    """For the links that can reach a motor."""
    if not task.experiment.link_cost:
        return 0
    wiring = task.encoding.grow(genome).wiring
    return task.experiment.link_cost * int(wiring.fan_in[wiring.live].sum())


def fitness_of(task: Task, genome: Genome, results: Sequence[Result]) -> float:
    if any(result.fault for result in results):
        return FAULTY
    scores = [result.score - task.experiment.tick_cost * result.ticks for result in results]
    combined = min(scores) if task.experiment.combine == "worst" else fmean(scores)
    return combined - _charge(task, genome)


def descriptors_of(results: Sequence[Result]) -> dict[str, float]:
    sound = [result.descriptors for result in results if result.descriptors]
    return {name: fmean(each[name] for each in sound) for name in sound[0]} if sound else {}


def _scores(results: Sequence[Result], rivals: Sequence[Result] = ()) -> list[float]:
    """A faulty episode counts as zero, or as the worst sound one here or among `rivals`."""
    least = min([0.0, *(result.score for result in (*results, *rivals))])
    return [least if result.fault else result.score for result in results]


@dataclass(frozen=True)
class Score:
    """The mean over the test episodes, its 95% confidence interval, and the baselines' means."""

    score: float
    interval: list[float]
    baselines: dict[str, float]
    descriptors: dict[str, float]
    faults: dict[str, int]
    scores: list[float]
    """Of each episode."""


def pick(task: Task, evaluator: Evaluator, candidates: Sequence[Genome]) -> int:
    """Which candidate does best on the validation episodes. Of equals, the first."""
    if len(candidates) == 1:
        return 0
    experiment = task.experiment
    seeds = episode_seeds(experiment, "validation", experiment.validation_episodes)
    played = evaluator.run([Job(genome, seeds, task.scoring) for genome in candidates])
    everyones = [result for results in played for result in results]
    merits = [
        (fmean(_scores(own, everyones)) - _charge(task, genome), -sum(bool(r.fault) for r in own))
        for genome, own in zip(candidates, played, strict=True)
    ]
    return merits.index(max(merits))


def score(
    task: Task, evaluator: Evaluator, genome: Genome, physics: Physics, episodes: int
) -> Score:
    """On episodes that nothing is chosen on."""
    seeds = episode_seeds(task.experiment, "test", episodes)
    (own,) = evaluator.run([Job(genome, seeds, physics)])
    scores, faults = _scores(own), Counter(result.fault for result in own if result.fault)
    mean = fmean(scores)
    margin = float(stdtrit(episodes - 1, 0.975)) * stdev(scores) / episodes**0.5
    names = task.baselines
    played = evaluator.run([Job(name, seeds, physics) for name in names])
    baselines = {name: fmean(_scores(each)) for name, each in zip(names, played, strict=True)}
    interval = [mean - margin, mean + margin]
    return Score(mean, interval, baselines, descriptors_of(own), dict(faults), scores)
