"""The commands on runs, as Python calls. Each returns what `--json` prints."""

import math
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Unpack

from bitbeast.backends import BackendName, Options, Setup
from bitbeast.catalog import TaskSource, find_task, make_search, make_task, read_settings, resolve
from bitbeast.evaluation.evaluator import Evaluator
from bitbeast.evaluation.scoring import Score, episode_seeds, score
from bitbeast.experiment import MAX_EPISODES, MAX_GENERATIONS, MAX_SUBSTEPS
from bitbeast.policies.controller import LoadedPolicy
from bitbeast.runs import store
from bitbeast.runs.evolution import Evolution, Progress, unwatched
from bitbeast.runs.history import Summary
from bitbeast.runs.run import Run, first_records, plan_records
from bitbeast.runs.specimen import Source, Specimen, controller_of
from bitbeast.runs.vetting import UNREPEATABLE, count_genes, repeats, vet
from bitbeast.tasks.base import Job, Task
from bitbeast_model import Controller
from bitbeast_model.documents import lower_keys
from bitbeast_tools.cache import cache_root
from bitbeast_tools.errors import InputError

if TYPE_CHECKING:
    from bitbeast.tasks.gym.making import Given


def check(source: TaskSource, **keys: Any) -> dict[str, Any]:
    """Say what `evolve` would run with the same arguments, after only a few trial episodes.

    Returns the `sensors`, `motors`, `genes`, `warnings` and whole `experiment`, and whether the
    task `repeats`. A robot adds its `orders`, `joints`, `mass` and `repairs`.

    Example:
        bitbeast.check("pole", neurons=2)["genes"]
    """
    given, setup = Setup.split(read_settings(source) | lower_keys(keys))
    warnings = vet(task := make_task(resolve(given)))
    task.versions()
    with setup.open(task.model) as backend:
        backend.check(task.encoding.largest())
    repeatable = repeats(task)
    return (
        task.facts()
        | task.notes()
        | {
            "genes": count_genes(task),
            "repeats": repeatable,
            "warnings": warnings + [UNREPEATABLE] * (not repeatable),
            "experiment": task.experiment.model_dump(exclude={"files"}),
        }
    )


def evolve(
    source: TaskSource,
    out: str | Path,
    *,
    progress: Progress = unwatched,
    ancestor: Source | None = None,
    model: str | None = None,
    bits: int | Literal["float"] | None = None,
    generations: int | None = None,
    seed: int | None = None,
    backend: BackendName | None = None,
    jobs: int | None = None,
    minutes: float | None = None,
    **keys: Any,
) -> Summary:
    """Evolve a controller, pick a champion and score it. Returns what `show` would.

    Args:
        source: A task's name, a TOML file, a Gymnasium environment, or a function that makes one.
        out: A new folder for the run.
        progress: Is told the generations done, those wanted, and the latest best fitness.
        ancestor: The run starts from its genome, and its settings are the defaults.
        model, bits, generations, seed: Experiment keys, like other `keys`. They override the file.
        backend, jobs, minutes: How the work is carried out, as are `ticks`, `port` and `scheduler`.

    Example:
        bitbeast.evolve("pole", "runs/pole", engine="analytic", generations=5)["score"]
    """
    named: dict[str, Any] = {"model": model, "bits": bits, "generations": generations, "seed": seed}
    named |= {"backend": backend, "jobs": jobs, "minutes": minutes}
    keys |= {key: value for key, value in named.items() if value is not None}
    given, setup = Setup.split(read_settings(source) | lower_keys(keys))
    ancestor = Specimen.of(ancestor) if ancestor else None
    task = make_task(resolve((ancestor.inheritance(given) if ancestor else {}) | given))
    findings = {"warnings": vet(task)}
    ancestors = ancestor.transplant(task, make_search(task).takes_kin) if ancestor else []
    return begin(task, Path(out), setup, ancestors, findings, progress)


def begin(
    task: Task,
    folder: Path,
    setup: Setup,
    ancestors: Sequence[Any],
    findings: Mapping[str, Any],
    progress: Progress,
) -> Summary:
    """Make a run, from those stored genomes, and take it to its end."""
    records = {**plan_records(folder, task.experiment, setup), **first_records(task, ancestors)}
    records["findings", 0] = {**findings, **task.notes()}
    store.check_vacant(folder)
    cache_root()  # to refuse an unusable cache before the folder exists
    with Evaluator(task, setup) as evaluator:
        store.create(folder, records)
        with store.Store(folder, write=True) as opened:
            run = Run(folder, opened.read())
            Evolution(run, evaluator, opened.write).finish(progress, setup)
    return run.summary()


def resume(
    folder: str | Path,
    *,
    generations: int | None = None,
    task: "Given | None" = None,
    progress: Progress = unwatched,
    **options: Unpack[Options],
) -> Summary:
    """Finish the run in `folder`, or extend it. Returns what `show` would.

    Args:
        generations: How many it has in all. A finished run goes on for `minutes` or `ticks`.
        task: Its environment, if `evolve` was given that in another process.
        options: It keeps its backend unless these name another.

    Example:
        bitbeast.resume("runs/pole", generations=10)
    """
    from bitbeast.tasks.gym.making import offered

    with store.Store(Path(folder), write=True) as opened, ExitStack() as stack:
        run = Run(opened.folder, opened.read())
        stack.enter_context(offered(task, run.settings["task"].partition(":")[2]))
        limited = options.get("minutes") or options.get("ticks")
        if generations is None and limited and run.champion and run.over:
            generations = MAX_GENERATIONS
        if generations is not None:
            if generations < len(run.generations):
                raise InputError(
                    f"the run has {len(run.generations)} generations already; --generations is "
                    f"the total, and cannot be {generations}"
                )
            run.settings["generations"] = generations
        experiment, kept = run.task.experiment, run.setup()
        same_backend = str(options.get("backend", kept["backend"])).lower() == kept["backend"]
        setup = Setup.parse((kept if same_backend else {}) | options)
        if run.champion and run.over:
            return run.summary()
        for engine in run.task.libraries():
            if (needed := run.versions.get(engine)) != run.task.versions()[engine]:
                raise InputError(
                    f"the run began on {engine} {needed}, and another version would change its "
                    f"results; install that one with `pip install {engine}=={needed}`"
                )
        with Evaluator(run.task, setup) as evaluator:
            evolution = Evolution(run, evaluator, opened.write)
            opened.write(plan_records(run.folder, experiment, setup))
            run.settings = experiment.model_dump()
            evolution.finish(progress, setup)
    return run.summary()


def load(source: Source) -> LoadedPolicy:
    """The controller of a run, a champion's file or a controller's file, for a loop of your own.

    Returns a policy with `reset()` and `predict(observation)`, in its task's own units and spaces.

    Example:
        bitbeast.load("runs/pole").predict([0.0, 0.0, 0.05, 0.0])
    """
    return LoadedPolicy(controller_of(source))


def _task_for(controller: Controller, source: Source, given: dict[str, Any]) -> Task:
    """It takes the controller's width and tick, and a champion's test episodes."""
    model, keys = controller.network.model, find_task(given.get("task")).Settings
    lent = {"bits": model.bits or "float"} | (
        {} if "tick" in keys.OF_ARGUMENT else {"tick": model.tick}
    )
    lent |= keys.lent_by(controller)
    if Specimen.is_in(source):
        lent |= {
            k: v for k, v in Specimen.of(source).settings.items() if k in ("seed", "test_episodes")
        }
    return make_task(resolve(lent | Setup.split(given)[0]))


def evaluate(
    source: Source,
    *,
    task: "TaskSource | None" = None,
    engine: str | None = None,
    substeps: int | None = None,
    motors: bool = True,
    sensors: bool = True,
    episodes: int | None = None,
    changes: Mapping[str, Any] | None = None,
    **options: Unpack[Options],
) -> Score:
    """Score a champion again, or any controller in a task. By default it repeats a run's `score`.

    Args:
        source: A run, a champion's file, a `Specimen`, or with `task` a controller's file.
        task: As `evolve` takes it. The controller's sensors and motors are found in it by name.
        engine, substeps, episodes: In place of those of the experiment.
        motors, sensors: False switches the motors off, or makes the sensors stand still.
        changes: To the experiment's keys, such as other arenas.

    Example:
        bitbeast.evaluate("runs/pole", sensors=False, episodes=10)["score"]
    """
    if task is None:
        original = Specimen.of(source)
        specimen = original.changed(changes or {})
        within, genome, policy = specimen.task, specimen.genome, None
        warnings = list(original.warnings)
    else:
        controller = controller_of(source)
        within = _task_for(controller, source, read_settings(task) | lower_keys(changes or {}))
        genome, policy, warnings = None, within.connect(controller), within.vet()
        if (tick := controller.network.model.tick) != within.model.tick:
            warnings.append(f"the controller's tick is {tick:g} s, and the task's is not")
    if not {motors, sensors} <= {True, False}:
        raise InputError("motors and sensors are each True or False")
    substeps = within.scoring.substeps if substeps is None else substeps
    episodes = within.experiment.test_episodes if episodes is None else episodes
    if not 1 <= substeps <= MAX_SUBSTEPS * 4 or not 2 <= episodes <= MAX_EPISODES:
        raise InputError(
            f"substeps must be 1 to {MAX_SUBSTEPS * 4:,}, and episodes 2 to {MAX_EPISODES:,}"
        )
    physics = replace(
        within.physics(engine or within.scoring.engine, substeps), motors=motors, sensors=sensors
    )
    job = Job(genome, episode_seeds(within.experiment, "test", episodes), physics, policy=policy)
    with Evaluator(
        within, Setup.parse(options), (policy or within.policy(genome)).network
    ) as evaluator:
        scored = score(within, evaluator, job)
    run = original.run if task is None and not changes else None
    if not (repeats(within, genome) and (not run or run.findings["repeats"])):
        warnings.append(UNREPEATABLE)
    elif run and run.champion and not (within.trusted or warnings):
        alike = physics == within.scoring and episodes == within.experiment.test_episodes
        if alike and not math.isclose(scored["score"], run.champion.score):
            warnings.append(f"the run scored {run.champion.score:g}, so its task has changed")
    scored["warnings"] += warnings
    return scored
