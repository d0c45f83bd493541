"""Does a study's runs, in a worker. It writes nothing: the driver stores what it returns."""

import time
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from bitbeast.backends import Setup
from bitbeast.catalog import make_task, restore
from bitbeast.evaluation.evaluator import Evaluator
from bitbeast.evaluation.process import Worker, WorkerDied
from bitbeast.evaluation.rollout import play
from bitbeast.evaluation.scoring import episode_seeds
from bitbeast.runs.evolution import Evolution, unwatched
from bitbeast.runs.run import Run, first_records, plan_records
from bitbeast.runs.specimen import Specimen
from bitbeast.tasks.base import Job
from bitbeast_tools.errors import BitbeastError

_ATTEMPTS, _PILOT_GENOMES = 3, 8


class StudyRunner:
    def __init__(self, synthesise: bool) -> None:
        self._synthesise = synthesise

    def run_one(self, settings: dict[str, Any], earlier: dict[str, Any]) -> dict[str, Any]:
        """If an `earlier` attempt got as far as a score, only its synthesis is tried again."""
        try:
            result = earlier if "score" in earlier else self._evolve(settings)
        except BitbeastError as error:
            return {"failure": str(error)}
        except Exception:
            return {"failure": traceback.format_exc()}
        result.pop("failure", None)
        if self._synthesise and result["experiment"]["bits"] != "float":
            from bitbeast.exports.verilog import luts

            try:
                whole = result["experiment"] | {"files": settings["files"]}
                result["luts"] = luts(Specimen(whole, result["genome"]))
            except (BitbeastError, OSError) as error:
                result["failure"] = f"it was evolved and scored, but not synthesised: {error}"
        return result

    def _evolve(self, settings: dict[str, Any]) -> dict[str, Any]:
        experiment, setup = restore(settings), Setup.parse({"jobs": 1})
        records = {
            **plan_records(Path(), experiment, setup),
            **first_records(make_task(experiment)),
        }
        run = Run(Path(), records)
        with Evaluator(run.task, setup) as evaluator:
            Evolution(run, evaluator).finish(unwatched)
        kept = "training", "score", "baselines", "evaluations", "ticks", "seconds", "digest"
        summary = dict(run.summary())
        champion = {"genome": run.stored_genome(), "provenance": run.provenance.model_dump()}
        return {key: summary[key] for key in (*kept, "experiment", "warnings")} | champion

    def pilot(self, settings: dict[str, Any]) -> float:
        """The seconds that a run would take, if its genomes stayed as quick as random ones."""
        with suppress(Exception):  # the run itself will be listed as failed
            task, rng = make_task(experiment := restore(settings)), np.random.default_rng(0)
            seeds = episode_seeds(
                experiment, "training", 1 if experiment.race else experiment.episodes
            )
            genome = task.encoding.draw(rng)
            play(task, [Job(genome, seeds[:1], task.training)])  # so that compiling is not timed
            started = time.perf_counter()
            for _ in range(_PILOT_GENOMES):
                genome = task.encoding.mutate(genome, rng)  # only for the time that it takes
                play(task, [Job(task.encoding.draw(rng), seeds, task.training)])
            scored = (
                experiment.candidates * experiment.validation_episodes + experiment.test_episodes
            )
            finer = task.scoring.substeps / task.training.substeps / len(seeds)
            evaluations = experiment.population * experiment.generations + scored * finer
            return (time.perf_counter() - started) / _PILOT_GENOMES * evaluations
        return 0.0


def run_one(worker: Worker, arguments: tuple[dict[str, Any], dict[str, Any]]) -> dict[str, Any]:
    for _ in range(_ATTEMPTS):
        with suppress(WorkerDied):
            return worker.call("run_one", *arguments)
    return arguments[1] | {"failure": f"it killed its worker {_ATTEMPTS} times"}


def pilot(worker: Worker, settings: dict[str, Any]) -> float:
    with suppress(WorkerDied):
        return worker.call("pilot", settings)
    return 0.0
