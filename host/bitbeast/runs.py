"""The commands on runs, as Python calls. Each returns what `--json` prints."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from bitbeast_model.documents import lower_keys
from bitbeast_tools.cache import cache_root
from bitbeast_tools.errors import InputError

from . import store
from .backends import Setup
from .evaluation.evaluator import Evaluator
from .evolution import Evolution, Progress, unwatched
from .experiment import MAX_EPISODES, MAX_SUBSTEPS, read_settings, resolve
from .run import Run, first_records, plan_records
from .scoring import score
from .search import make_search
from .specimen import Specimen
from .task import make_task
from .vetting import UNREPEATABLE, count_genes, repeats, vet


def check(source: str | Path, **settings: Any) -> dict[str, Any]:
    """What `evolve` would run with the same arguments. It plays only a few trial episodes."""
    given = read_settings(source) | lower_keys(settings)
    Setup.parse({key: given.pop(key) for key in Setup.model_fields if key in given})
    warnings = vet(task := make_task(resolve(given)))
    task.versions()
    repeatable = repeats(task)
    return task.facts() | {
        "genes": count_genes(task),
        "repeats": repeatable,
        "warnings": warnings + [UNREPEATABLE] * (not repeatable),
        "experiment": task.experiment.model_dump(exclude={"files"}),
    }


def evolve(
    source: str | Path,
    out: str | Path,
    *,
    progress: Progress = unwatched,
    ancestor: Specimen | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Evolve a task, or the experiment in a TOML file, into the new folder `out`.

    `settings` are experiment keys, and options such as `backend`. They override the file.
    With an `ancestor` the run starts from its genome, and its settings are the defaults.
    """
    given, folder = read_settings(source) | lower_keys(settings), Path(out)
    setup = Setup.parse({key: given.pop(key) for key in Setup.model_fields if key in given})
    inherited = ancestor.inheritance(given) if ancestor else {}
    task = make_task(experiment := resolve(inherited | given))
    findings = {("findings", 0): {"warnings": vet(task)}}
    takes_kin = make_search(experiment, task.encoding, task.descriptors).takes_kin
    empty = {**first_records(task, ancestor.transplant(task, takes_kin) if ancestor else [])}
    empty |= findings
    store.check_vacant(folder)
    cache_root()  # to refuse an unusable cache before the folder exists
    with Evaluator(task, setup) as evaluator:
        store.create(folder, {**plan_records(folder, experiment, setup), **empty})
        with store.Store(folder, write=True) as opened:
            run = Run(folder, opened.read())
            Evolution(run, evaluator, opened.write).finish(progress, setup.minutes)
    return run.summary()


def resume(
    folder: str | Path,
    *,
    generations: int | None = None,
    progress: Progress = unwatched,
    **setup: Any,
) -> dict[str, Any]:
    """Finish a run, or take it on to `generations` in all. It keeps its backend unless told."""
    with store.Store(Path(folder), write=True) as opened:
        run = Run(opened.folder, opened.read())
        if generations is not None:
            if generations < len(run.generations):
                raise InputError(
                    f"the run has {len(run.generations)} generations already; --generations is "
                    f"the total, and cannot be {generations}"
                )
            run.settings["generations"] = generations
        experiment, kept = run.task.experiment, run.setup()
        same_backend = str(setup.get("backend", kept["backend"])).lower() == kept["backend"]
        chosen = Setup.parse((kept if same_backend else {}) | setup)
        if run.champion and run.over:
            return run.summary()
        for engine in run.task.libraries():
            if (needed := run.versions.get(engine)) != run.task.versions()[engine]:
                raise InputError(
                    f"the run began on {engine} {needed}, and another version would change its "
                    f"results; install that one with `pip install {engine}=={needed}`"
                )
        with Evaluator(run.task, chosen) as evaluator:
            evolution = Evolution(run, evaluator, opened.write)
            opened.write(plan_records(run.folder, experiment, chosen))
            run.settings = experiment.model_dump()
            evolution.finish(progress, chosen.minutes)
    return run.summary()


def show(folder: str | Path) -> dict[str, Any]:
    """What a run has come to so far. It may still be going."""
    return Run.open(folder).summary()


def evaluate(
    source: str | Path | Specimen,
    *,
    engine: str | None = None,
    substeps: int | None = None,
    motors: bool = True,
    episodes: int | None = None,
    changes: Mapping[str, Any] | None = None,
    **setup: Any,
) -> dict[str, Any]:
    """Score a champion again. `changes` are to its experiment, such as other arenas.

    With no other arguments, this repeats its `score`.
    """
    original = Specimen.of(source)
    specimen, edited = original.changed(changes or {}), original.provenance.changed(original.task)
    task, genome = specimen.task, specimen.genome
    substeps = task.scoring.substeps if substeps is None else substeps
    episodes = task.experiment.test_episodes if episodes is None else episodes
    if not 1 <= substeps <= MAX_SUBSTEPS * 4 or not 2 <= episodes <= MAX_EPISODES:
        raise InputError(
            f"substeps must be 1 to {MAX_SUBSTEPS * 4:,}, and episodes 2 to {MAX_EPISODES:,}"
        )
    physics = task.physics(engine, substeps, motors)
    with Evaluator(task, Setup.parse(setup), genome) as evaluator:
        scored = score(task, evaluator, genome, physics, episodes)
    scored.warnings.extend(f"{name} has changed since this champion evolved" for name in edited)
    scored.warnings.extend([UNREPEATABLE] * (not repeats(task)))
    conditions = {"engine": physics.engine, "substeps": substeps, "motors": motors}
    return asdict(scored) | conditions | {"episodes": len(scored.scores)}
