"""Runs a study to its end. It is the only process that writes one."""

import math
from collections.abc import Mapping
from pathlib import Path
from statistics import fmean
from typing import Any, Unpack

import numpy as np

from bitbeast.backends import Options, Setup
from bitbeast.evaluation.executors import Executor, cores, open_executor
from bitbeast.evaluation.process import WorkerSpec
from bitbeast.runs import store
from bitbeast.runs.evolution import Progress, unwatched
from bitbeast.runs.provenance import plugin_digests
from bitbeast.studies.plan import Plan, read_plan
from bitbeast.studies.runner import StudyRunner, pilot, run_one
from bitbeast.studies.study import WHAT, Study, first_records, is_study
from bitbeast_tools.errors import InputError
from bitbeast_tools.process import announce

_PILOTS, _SYNTHESIS_SECONDS = 6, 6


def _executor(study: Study, setup: Setup) -> Executor:
    if setup.backend != "native" or setup.port or setup.board:
        raise InputError("a study's runs are native, since every backend gives the same results")
    if setup.minutes or setup.ticks:
        raise InputError("a study's runs must be alike, so give generations, and no other limit")
    spec = WorkerSpec.of(StudyRunner, study.plan.synthesise, versions=study.versions)
    return open_executor(spec, setup, setup.jobs or cores())


def _estimate(study: Study, executor: Executor, left: int, a_run: float | None) -> float:
    """Says and returns the seconds to go, from finished runs or else from a few random genomes."""
    caveat = ""
    if a_run is None:
        caveat = ", or more if episodes lengthen as controllers improve"
        sample = np.random.default_rng(0).permutation(study.cells)[:_PILOTS] + 1
        pilots = executor.each(pilot, ((None, study.settings(int(number))) for number in sample))
        a_run = fmean(seconds for _, seconds in pilots)
    workers = min(executor.size(), left)
    seconds = (a_run + _SYNTHESIS_SECONDS * study.plan.synthesise) * left / workers
    time = f"{seconds / 3600:.1f} hours" if seconds > 5400 else f"{seconds / 60:.1f} minutes"
    time = f"{math.ceil(seconds)} s" if seconds < 60 else time
    announce(f"{left:,} of {study.runs:,} runs to do. {workers} at a time: about {time}{caveat}")
    return seconds


def _check_plugins(opened: store.Store, study: Study, executor: Executor) -> None:
    """If one has changed, its quickest run is repeated, so that unlike results are never mixed."""
    for name in study.plugins.keys() - plugin_digests().keys():
        if name.endswith(".py"):
            raise InputError(f"the study was begun with --plugin {name}; give that again")
    if (present := plugin_digests() | study.outside_digests()) == study.plugins:
        return
    finished = (
        (r["seconds"], n, r["digest"], r["score"])
        for (_, n), r in opened.each("run")
        if "score" in r
    )
    if quickest := min(finished, default=None):
        announce(f"A file has changed. Repeating run {quickest[1]}, to see whether that matters")
        ((_, again),) = executor.each(run_one, [(None, (study.settings(quickest[1]), {}))])
        if (again.get("digest"), again.get("score")) != quickest[2:]:
            raise InputError(
                f"with its files as they are now, run {quickest[1]} comes out differently; "
                "restore them, or begin another study"
            )
    opened.write({("plugins", 0): present})


def _finish(opened: store.Store, study: Study, executor: Executor, progress: Progress) -> None:
    """Runs that failed are tried again."""
    done, seconds, failed = np.zeros(study.runs + 1, bool), 0.0, {}
    for (_, number), result in opened.each("run"):
        if "failure" in result:
            failed[number] = result
        else:
            done[number], seconds = True, seconds + result["seconds"]
    if (finished := int(done.sum())) == study.runs:
        return
    _check_plugins(opened, study, executor)
    _estimate(study, executor, study.runs - finished, seconds / finished if finished else None)
    progress(finished, study.runs, None)
    numbers = (number for number in range(1, study.runs + 1) if not done[number])
    waiting = ((n, (study.settings(n), failed.get(n, {}))) for n in numbers)
    for count, (number, result) in enumerate(executor.each(run_one, waiting), finished + 1):
        opened.write({("run", number): result})
        progress(count, study.runs, None)


def _go_on(
    folder: Path, changes: Mapping[str, Any], progress: Progress, setup: Setup
) -> dict[str, Any]:
    with store.Store(folder, what=WHAT, write=True) as opened:
        study = Study.within(opened)
        study.plan = Plan.parse(study.plan.model_dump() | dict(changes))
        if (last := max((number for (_, number), _ in opened.each("run")), default=0)) > study.runs:
            begun = -(-last // study.cells)
            raise InputError(f"the study has begun {begun} replicates, so it cannot have fewer")
        with _executor(study, setup) as executor:
            opened.write({("plan", 0): study.plan.model_dump()})
            _finish(opened, study, executor, progress)
    return study.summary()


def resume_study(
    folder: str | Path,
    *,
    replicates: int | None = None,
    progress: Progress = unwatched,
    **options: Unpack[Options],
) -> dict[str, Any]:
    """Finish the study in `folder`, or take it to `replicates` in all. Returns its summary.

    Example:
        bitbeast.resume_study("studies/first", replicates=3)["digest"]
    """
    changes = {} if replicates is None else {"replicates": replicates}
    return _go_on(Path(folder), changes, progress, Setup.parse(options))


def carry_out(
    plan: Plan, folder: Path, progress: Progress, dry_run: bool, setup: Setup
) -> dict[str, Any]:
    """Begin the study in `folder`, or go on with it if it is there already."""
    if is_study(folder) and not dry_run:
        if not (stored := Study.open(folder)).follows(plan):
            raise InputError(
                f"{folder} holds another study, or one whose arenas or robots were different; only "
                "its replicates can change. Give another --out"
            )
        changes = {
            "replicates": max(plan.replicates, stored.plan.replicates),
            "margin": plan.margin,
        }
        return _go_on(folder, changes, progress, setup)
    if not dry_run:
        store.check_vacant(folder, WHAT)
    study = Study(folder, records := first_records(plan))
    runs = study.runs
    with _executor(study, setup) as executor:
        if dry_run:
            return {"runs": runs, "estimated_seconds": _estimate(study, executor, runs, None)}
        store.create(folder, records, WHAT)
        with store.Store(folder, what=WHAT, write=True) as opened:
            _finish(opened, study, executor, progress)
    return study.summary()


def study(
    file: str | Path,
    out: str | Path,
    *,
    progress: Progress = unwatched,
    dry_run: bool = False,
    **keys: Any,
) -> dict[str, Any]:
    """Run the study in a TOML file into the folder `out`, or go on with it. Returns its summary.

    Args:
        dry_run: Only check the study, and return its `runs` and `estimated_seconds`.
        keys: They override the file, or are `jobs`, `scheduler` and `wait`.

    Example:
        bitbeast.study("examples/studies/first.toml", "studies/first", generations=2)["finished"]
    """
    settings, setup = Setup.split(keys)
    return carry_out(read_plan(Path(file), settings), Path(out), progress, dry_run, setup)
