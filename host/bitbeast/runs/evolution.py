"""The loop of a run: ask, evaluate, tell and store, and at the end pick a champion."""

import gc
import hashlib
import json
import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from statistics import fmean
from typing import Any

import numpy as np
from pydantic_core import to_json

from bitbeast.backends import Setup
from bitbeast.catalog import SEARCHES
from bitbeast.evaluation.evaluator import Evaluator
from bitbeast.evaluation.scoring import (
    baselines,
    episode_seeds,
    judged,
    pick,
    reaches,
    score,
)
from bitbeast.evaluation.silicon import synthesised_luts
from bitbeast.genomes.encoding import Genome
from bitbeast.runs.history import Champion, Generation
from bitbeast.runs.provenance import Provenance
from bitbeast.runs.run import Run
from bitbeast.runs.store import Records, compact
from bitbeast.runs.vetting import UNREPEATABLE, repeats
from bitbeast.searches.base import Evaluated, Search, generation_rng
from bitbeast.tasks.base import Job
from bitbeast_tools.errors import BitbeastError, InputError
from bitbeast_tools.process import announce

Progress = Callable[[int, int, float | None], None]
"""Is told the generations that are finished, those wanted, and the latest best fitness."""
Keep = Callable[[Records], None]


def unwatched(done: int, wanted: int, best: float | None) -> None:
    pass


@contextmanager
def _collecting_seldom() -> Iterator[None]:
    """Our own generations make many small objects and few cycles. Python would keep searching."""
    usual = gc.get_threshold()
    gc.set_threshold(usual[0] and max(usual[0], 50_000))
    try:
        yield
    finally:
        gc.set_threshold(*usual)


class Evolution:
    """Takes `run` to its end. With no `keep`, nothing is stored."""

    def __init__(self, run: Run, evaluator: Evaluator, keep: Keep | None = None) -> None:
        self._task, self._evaluator, self._keep, self._run = run.task, evaluator, keep, run
        self._experiment = run.task.experiment
        self._search = run.search()
        self._earliest: tuple[int, dict[str, Any]] | None = None
        """A generation's number and its witness."""
        self._examine()
        self._clock, self._ticks = time.perf_counter(), evaluator.ticks

    def _seeds(self, generation: int, draws: Sequence[int]) -> list[list[int]]:
        """Of each of those sets of episodes."""
        size = self._experiment.episodes
        seeds = episode_seeds(self._experiment, "training", size * (max(draws) + 1), generation)
        sets = [seeds[at : at + size] for at in range(0, len(seeds), size)]
        return [sets[draw] for draw in draws]

    def _examine(self) -> None:
        """Find out whether the task repeats, and is still the one that the run began with."""
        run, task = self._run, self._task
        changed, present = run.provenance.changed(task), Provenance.of(task)
        fittest = run.decode(run.witness["genome"]) if run.generations else None
        found, repeatable = [], run.findings["repeats"] and repeats(task, fittest)
        if run.generations and (why := self._difference(repeatable, changed, present)):
            unknown = "a library or the processor" if task.trusted else "the task, or what it uses,"
            cause = " or ".join(changed) or unknown
            raise InputError(
                f"{cause} has changed: {why}. Restore it, or start a new run with "
                f"--from {run.folder} --generation {len(run.generations)}"
            )
        if changed and run.generations:
            found.append(
                f"{' and '.join(changed)} changed after generation {len(run.generations)}, "
                "though the evaluations that were repeated came out the same"
            )
        run.provenance = present
        self._note(found, repeatable)

    def _note(self, found: list[str], repeatable: bool) -> None:
        run, found = self._run, found + [UNREPEATABLE] * (not repeatable)
        for warning in found:
            announce(f"warning: {warning}")
        warnings = list(dict.fromkeys([*run.findings["warnings"], *found]))
        run.findings |= {"repeats": repeatable, "warnings": warnings}
        if self._keep:
            provenance = run.provenance.model_dump()
            self._keep({("findings", 0): run.findings, ("provenance", 0): provenance})

    def _again(self, number: int, witness: dict[str, Any]) -> float:
        """The fitness that a generation's witness gets now."""
        genome = self._run.decode(witness["genome"])
        seeds = self._seeds(number, [witness.get("draw", 0)])
        return self._evaluate([genome], seeds, witness["bar"])[0].fitness

    def _reexamine(self) -> None:
        """A user's task may drift, or show its chance only to a good controller."""
        if self._task.trusted or not self._run.findings["repeats"]:
            return
        drifted = self._earliest and self._again(*self._earliest) != self._earliest[1]["fitness"]
        if drifted or not repeats(self._task, self._search.best().genome):
            self._note([], repeatable=False)

    def _foreseen(self, number: int) -> list[Any]:
        """What a plugin's search would ask for first, had the run been resumed here."""
        if number not in (2, 4) or self._search.name in SEARCHES:
            return []
        copy, history = self._run.search(afresh=True), [g.fitness for g in self._run.generations]
        copy.restore(json.loads(compact(self._search.state())), history)
        rng = generation_rng(self._experiment, number)
        asked = self._ask(copy, rng, self._experiment.population)
        return list(map(self._task.encoding.to_json, asked))

    def _ask(self, search: Search, rng: np.random.Generator, most: int) -> list[Genome]:
        if not 1 <= len(asked := list(search.ask(rng, most))) <= most:
            raise BitbeastError(f"{search.name} must ask for 1 to {most} genomes, not {len(asked)}")
        return asked

    def _difference(self, repeatable: bool, changed: list[str], present: Provenance) -> str | None:
        """Repeat stored work, so that results of different code are never mixed in a run.

        The fittest genome may not feel a change to users' code, so the first generation, which is
        the most varied, and the baselines are repeated too.
        """
        run, witness, task = self._run, self._run.witness, self._task
        if not repeatable:
            return (
                "the task does not repeat, so nothing shows that it is alike" if changed else None
            )
        if (again := self._again(len(run.generations), witness)) != witness["fitness"]:
            return f"a genome that had the fitness {witness['fitness']} now gets {again}"
        if not (present.sources or run.provenance.sources):
            return None
        if self._generation(run.search(afresh=True), 1)[0].digest != run.generations[0].digest:
            return "the first generation now gets other fitnesses"
        for champion in [*run.champions.values()][-1:]:
            seeds = episode_seeds(task.experiment, "test", task.experiment.test_episodes)
            played = baselines(task, self._evaluator, Job(None, seeds, task.scoring))
            for name, results in zip(task.baselines(), played, strict=True):
                sound = not any(each.fault for each in results)
                now = fmean(each.score for each in results)
                if sound and not math.isclose(now, champion.baselines.get(name, now)):
                    return f"the baseline {name} scored {champion.baselines[name]}, and now {now}"
        return None

    def finish(self, progress: Progress, setup: Setup | None = None) -> None:
        run, generations = self._run, self._run.generations
        deadline = time.monotonic() + 60 * ((setup and setup.minutes) or math.inf)
        last_tick = self._ticks + ((setup and setup.ticks) or math.inf)
        while True:
            wanted = len(generations) if run.over else run.settings["generations"]
            best = max(generations[-1].training, *generations[-1].fitness) if generations else None
            progress(len(generations), wanted, best)
            if run.over:
                break
            with _collecting_seldom() if self._task.trusted else nullcontext():
                generation, witness = self._generation(self._search, number := len(generations) + 1)
            self._earliest = self._earliest or (number, witness)
            enough, (ticks, seconds) = self._enough(number), self._spent()
            ending: dict[str, Any] = {"enough": enough, "stalled": self._search.finished()}
            generations.append(replace(generation, ticks=ticks, seconds=seconds, **ending))
            records: dict[tuple[str, int], Any] = {("generation", number): vars(generations[-1])}
            if (time.monotonic() > deadline or self._ticks >= last_tick) and not run.over:
                run.settings["generations"] = number
                records["experiment", 0] = run.settings
            if self._keep:
                state = {"generations": number, "search": self._search.state(), "witness": witness}
                self._keep(records | {("checkpoint", 0): state})
        if run.champion is None:
            champion = run.champions[len(generations)] = self._champion()
            self._reexamine()
            if self._keep:
                self._keep({("champion", len(generations)): vars(champion)})

    def _spent(self) -> tuple[int, float]:
        """Ticks and seconds since the last call."""
        before = self._ticks, self._clock
        self._ticks, self._clock = self._evaluator.ticks, time.perf_counter()
        return self._ticks - before[0], self._clock - before[1]

    def _enough(self, number: int) -> bool:
        best, enough = self._search.best(), self._experiment.enough
        enough = self._search.ceiling() if enough is None else enough
        if enough is None or best.fitness < enough:
            return False
        return reaches(self._task, self._evaluator, best.genome, enough, number)

    def _generation(self, search: Search, number: int) -> tuple[Generation, dict[str, Any]]:
        """And its witness: an evaluation that `resume` can repeat."""
        experiment, task = self._experiment, self._task
        rng, foreseen = generation_rng(experiment, number), self._foreseen(number)
        bar, evaluated = search.bar() if experiment.race else None, list[Evaluated]()
        draws: list[int] = []
        while len(evaluated) < experiment.population:
            asked = self._ask(search, rng, experiment.population - len(evaluated))
            draws += search.draws(len(asked))
            seeds = self._seeds(number, draws[len(evaluated) :])
            search.tell(told := self._evaluate(asked, seeds, bar))
            evaluated += told

        stored = [task.encoding.to_json(each.genome) for each in evaluated]
        if stored[: len(foreseen)] != foreseen:
            raise BitbeastError(
                f"the search {search.name} would not resume exactly: its state() leaves out "
                "something that ask uses, or it draws chance from elsewhere than rng"
            )
        fitness = [each.fitness for each in evaluated]
        fittest = fitness.index(max(fitness))
        witness = {
            "genome": stored[fittest],
            "bar": bar,
            "fitness": fitness[fittest],
            "draw": draws[fittest],
        }
        before = self._run.generations[-1].digest if number > 1 else ""
        # Pydantic is several times quicker, but writes some real numbers otherwise than runs hold.
        genes = to_json(stored) if task.model.bits else compact(stored).encode()
        whole = b'["%b",%b,%b]' % (before.encode(), genes, compact(fitness).encode())
        digest = hashlib.sha256(whole).hexdigest()
        best, scores = search.best(), list(evaluated[fittest].scores)
        genome = task.encoding.to_json(best.genome)
        return Generation(fitness, genome, best.fitness, digest, 0, 0, scores), witness

    def _evaluate(
        self, genomes: list[Genome], seeds: list[list[int]], bar: float | None
    ) -> list[Evaluated]:
        """With a `bar`, only those that reach it in their first episode play the others."""
        task, racing = self._task, bar is not None and self._experiment.episodes > 1
        jobs = [
            Job(genome, own[:1] if racing else own, task.training, bar, None, task.learns_scaling)
            for genome, own in zip(genomes, seeds, strict=True)
        ]
        played = self._evaluator.run(jobs)
        if racing and bar is not None:
            played = list(played)
            hopeful = [n for n, (one,) in enumerate(played) if not one.fault and one.score >= bar]
            rest = [jobs[n]._replace(seeds=seeds[n][1:]) for n in hopeful]
            for n, results in zip(hopeful, self._evaluator.run(rest), strict=True):
                played[n] += results
        return judged(task, genomes, played)

    def _champion(self) -> Champion:
        """The candidates are the distinct bests of the most promising generations."""
        task, evaluator, generations = self._task, self._evaluator, self._run.generations
        born: dict[str, int] = {}
        promising = self._search.promising([each.fitness for each in generations])
        for number in [len(generations)] if generations[-1].enough else promising:
            if len(born) < self._experiment.candidates:
                born.setdefault(compact(generations[number - 1].best), number)
        numbers = list(born.values())
        candidates = [self._run.genome(number) for number in numbers]
        best = pick(task, evaluator, candidates)
        seeds = episode_seeds(self._experiment, "test", self._experiment.test_episodes)
        scored = score(task, evaluator, Job(candidates[best], seeds, task.scoring))
        ticks, seconds = self._spent()
        figures: dict[str, Any] = {
            k: v for k, v in scored.items() if k in Champion.__dataclass_fields__
        }
        if (budget := self._experiment.luts) or self._experiment.lut_cost:
            figures["luts"] = luts = synthesised_luts(task, candidates[best])
            if luts > (budget or luts):
                remedy = "give fewer bits or neurons, or more generations"
                figures["warnings"].append(
                    f"the champion takes {luts} LUTs, not {budget}; {remedy}"
                )
        kept = task.controller(candidates[best]).to_json() if self._keep else None
        return Champion(numbers[best], **figures, ticks=ticks, seconds=seconds, controller=kept)
