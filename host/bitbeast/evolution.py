"""The loop of a run: ask, evaluate, tell and store, and at the end pick a champion."""

import hashlib
import time
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import numpy as np

from bitbeast_tools.errors import InputError

from .evaluation.evaluator import Evaluator
from .genomes.encoding import Genome
from .run import Champion, Generation, Run
from .scoring import FAULTY, descriptors_of, episode_seeds, fitness_of, pick, score
from .search import Evaluated
from .store import Records, compact
from .task import Job

Progress = Callable[[int, int, float | None], None]
"""Is told the generations that are finished, those wanted, and the latest best fitness."""
Keep = Callable[[Records], None]


def unwatched(done: int, wanted: int, best: float | None) -> None:
    pass


class Evolution:
    """Takes `run` to its end. With no `keep`, nothing is stored."""

    def __init__(self, run: Run, evaluator: Evaluator, keep: Keep | None = None) -> None:
        self._task, self._evaluator, self._keep, self._run = run.task, evaluator, keep, run
        self._experiment = run.task.experiment
        self._search = run.search()
        if run.generations:
            self._check_witness()
        self._clock, self._ticks = time.perf_counter(), evaluator.ticks

    def _seeds(self, generation: int) -> list[int]:
        return episode_seeds(self._experiment, "training", self._experiment.episodes, generation)

    def _check_witness(self) -> None:
        """Repeat one evaluation, so that results of different code are never mixed in a run."""
        run, witness = self._run, self._run.witness
        seeds = self._seeds(len(run.generations))
        (again,) = self._evaluate([run.decode(witness["genome"])], seeds, witness["bar"])
        if again.fitness != witness["fitness"]:
            raise InputError(
                f"a genome that had the fitness {witness['fitness']} in this run now gets "
                f"{again.fitness}, so a plugin, library or processor has changed. Restore it, "
                f"or start a new run with --from {run.folder} --generation {len(run.generations)}"
            )

    def finish(self, progress: Progress) -> None:
        run, generations = self._run, self._run.generations
        while True:
            wanted = len(generations) if run.over else self._experiment.generations
            progress(len(generations), wanted, generations[-1].training if generations else None)
            if run.over:
                break
            generation, witness = self._generation(number := len(generations) + 1)
            generations.append(generation)
            if self._keep:
                state = {"generations": number, "search": self._search.state(), "witness": witness}
                self._keep({("generation", number): vars(generation), ("checkpoint", 0): state})
        if run.champion is None:
            champion = run.champions[len(generations)] = self._champion()
            if self._keep:
                self._keep({("champion", len(generations)): vars(champion)})

    def _spent(self) -> tuple[int, float]:
        """Ticks and seconds since the last call."""
        before = self._ticks, self._clock
        self._ticks, self._clock = self._evaluator.ticks, time.perf_counter()
        return self._ticks - before[0], self._clock - before[1]

    def _generation(self, number: int) -> tuple[Generation, dict[str, Any]]:
        """And its witness: an evaluation that `resume` can repeat."""
        experiment, task = self._experiment, self._task
        rng = np.random.default_rng([experiment.seed, number])
        seeds = self._seeds(number)
        bar, evaluated = self._search.bar() if experiment.race else None, list[Evaluated]()
        while len(evaluated) < experiment.population:
            asked = self._search.ask(rng, experiment.population - len(evaluated))
            self._search.tell(told := self._evaluate(asked, seeds, bar))
            evaluated += told

        stored = [task.encoding.to_json(each.genome) for each in evaluated]
        fitness = [each.fitness for each in evaluated]
        fittest = fitness.index(max(fitness))
        witness = {"genome": stored[fittest], "bar": bar, "fitness": fitness[fittest]}
        before = self._run.generations[-1].digest if number > 1 else ""
        digest = hashlib.sha256(compact([before, stored, fitness]).encode()).hexdigest()
        best, scores = self._search.best(), list(evaluated[fittest].scores)
        genome = task.encoding.to_json(best.genome)
        return Generation(fitness, genome, best.fitness, digest, *self._spent(), scores), witness

    def _evaluate(
        self, genomes: list[Genome], seeds: list[int], bar: float | None
    ) -> list[Evaluated]:
        """With a `bar`, only those that reach it in their first episode play the others."""
        first = seeds if bar is None else seeds[:1]
        played = self._evaluator.run(
            [Job(each, first, self._task.training, bar) for each in genomes]
        )
        if bar is not None and len(seeds) > 1:
            hopeful = [n for n, (one,) in enumerate(played) if not one.fault and one.score >= bar]
            rest = [Job(genomes[n], seeds[1:], self._task.training, bar) for n in hopeful]
            for n, results in zip(hopeful, self._evaluator.run(rest), strict=True):
                played[n] += results
        evaluated = []
        for genome, results in zip(genomes, played, strict=True):
            fitness, scores = fitness_of(self._task, genome, results), [r.score for r in results]
            descriptors = descriptors_of(results) if fitness != FAULTY else {}
            evaluated.append(Evaluated(genome, fitness, descriptors, scores))
        return evaluated

    def _champion(self) -> Champion:
        """The candidates are the distinct bests of the most promising generations."""
        task, evaluator, generations = self._task, self._evaluator, self._run.generations
        born: dict[str, int] = {}
        for number in self._search.promising([each.fitness for each in generations]):
            if len(born) < self._experiment.candidates:
                born.setdefault(compact(generations[number - 1].best), number)
        numbers = list(born.values())
        candidates = [self._run.genome(number) for number in numbers]
        best = pick(task, evaluator, candidates)
        scored = score(
            task, evaluator, candidates[best], task.scoring, task.experiment.test_episodes
        )
        ticks, seconds = self._spent()
        figures = {key: value for key, value in asdict(scored).items() if key != "scores"}
        return Champion(numbers[best], **figures, ticks=ticks, seconds=seconds)
