"""The tasks and searches by name, and the experiment that a user's settings come to."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from bitbeast.experiment import Experiment
from bitbeast.genomes.encoding import Genome
from bitbeast.searches.base import Search
from bitbeast.tasks.base import Task
from bitbeast_model.documents import Document, lower_keys, parse_toml, read_text
from bitbeast_tools import plugins
from bitbeast_tools.errors import InputError, unknown

if TYPE_CHECKING:
    from bitbeast.tasks.gym.making import Given

TASKS = {
    "pole": "bitbeast.tasks.pole:Pole",
    "double-pole": "bitbeast.tasks.double_pole:DoublePole",
    "creature": "bitbeast.tasks.creature:Creature",
    "follow": "bitbeast.tasks.creature:Follow",
    "wander": "bitbeast.tasks.rover:Wander",
    "enclose": "bitbeast.tasks.rover:Enclose",
    "seek": "bitbeast.tasks.rover:Seek",
    "gym": "bitbeast.tasks.gym:Gym",
    "urdf": "bitbeast.tasks.robot:Robot",
    "mjcf": "bitbeast.tasks.robot:MjcfRobot",
}
"""The class of each, by its `name`. Only one that is asked for is imported."""
SEARCHES = {
    "ga": "bitbeast.searches.ga:GeneticAlgorithm",
    "tournament": "bitbeast.searches.tournament:Tournament",
    "rank": "bitbeast.searches.rank:Rank",
    "steady-state": "bitbeast.searches.steady_state:SteadyState",
    "map-elites": "bitbeast.searches.map_elites:MapElites",
    "saga": "bitbeast.searches.saga:Saga",
    "es": "bitbeast.searches.es:EvolutionStrategy",
    "cma-es": "bitbeast.searches.cma_es:CmaEs",
    "random": "bitbeast.searches.random:RandomSearch",
}
TaskSource: TypeAlias = "str | Path | Given"
"""A task's name, an experiment's TOML file, or a Gymnasium environment or its maker."""
_MOST_ROUNDS = 8


def _find(table: Mapping[str, str], what: str, name: object) -> Any:
    """A plugin offers its own as `TASK` or `SEARCH`."""

    def plain(text: object) -> str:
        return str(text).strip().lower().replace("_", "-")

    if plain(name) in table:
        return resolve_name(table[plain(name)])
    offered = (getattr(each, what.upper(), None) for each in plugins.loaded().values())
    known = {plain(each.name): each for each in offered if each}
    if plain(name) not in known:
        problem = unknown(what, name, [*known, *table])
        raise InputError(f"{problem} (a {what} of your own needs --plugin FILE.py)")
    return known[plain(name)]


def find_task(name: object) -> type[Task]:
    """The class of a task, given as `pole` or as `gym:ID`."""
    head, colon, argument = str(name).strip().partition(":")
    task: type[Task] = _find(TASKS, "task", head)
    if task.argument and not argument.strip():
        raise InputError(f"name this task as {task.name}:{task.argument}")
    if colon and not task.argument:
        raise InputError(f"the task {task.name} takes nothing after a colon")
    return task


def make_task(experiment: Experiment) -> Task:
    return find_task(experiment.task)(experiment)


def make_search(task: Task, ancestors: Sequence[Genome] = ()) -> Search:
    search: type[Search] = _find(SEARCHES, "search", task.experiment.search)
    return search(task.experiment, task.encoding, task.descriptors, ancestors)


@cache
def _combined(of_task: type[Experiment], of_search: type[Document]) -> type[Experiment]:
    bases = (of_task,) if of_search is Document else (of_task, of_search)
    return type("Experiment", bases, {"__module__": __name__})


def experiment_keys(given: Mapping[str, Any]) -> tuple[type[Experiment], dict[str, Any]]:
    """The keys that suit the task and search of `given`, and the values that those two imply."""
    if "task" not in given:
        known = ", ".join(TASKS)
        raise InputError(f"the key 'task' is missing; choose from {known}")
    task = find_task(given["task"])
    named = given.get("search", task.Settings.usual_search(given))
    search, (_, colon, argument) = _find(SEARCHES, "search", named), given["task"].partition(":")
    names = {"task": task.name + colon + argument.strip(), "search": search.name}
    return _combined(task.Settings, search.Settings), {**search.implies, **given, **names}


def resolve(settings: Mapping[str, Any]) -> Experiment:
    """Check settings as a user gives them, and fill in the defaults of their task and search."""
    plain = {k: v.item() if isinstance(v, np.generic) else v for k, v in settings.items()}
    keys, given = experiment_keys(lower_keys(plain))
    if "files" not in given:
        keys, given = experiment_keys(lower_keys(plain) | {"files": keys.parse(given).gather()})
    implied: dict[str, Any] = {}
    for _ in range(_MOST_ROUNDS):  # one default may change what another should be
        tables = {  # one that is given adds to the one that is found
            key: found | given[key]
            for key, found in implied.items()
            if isinstance(found, dict) and isinstance(given.get(key), dict)
        }
        experiment, before = keys.parse(implied | given | tables), implied
        if (implied := experiment.implied(given.keys())) == before:
            break
    return experiment


def restore(settings: Mapping[str, Any]) -> Experiment:
    """A stored experiment. Keys that version 1 left out get the values that they had there."""
    stored = lower_keys(settings)
    named = find_task(stored.get("task")).Settings.from_version_1(stored)
    keys, given = experiment_keys(stored | {k: named[k] for k in ("search",) if k in named})
    if given.keys() >= keys.model_fields.keys():
        return keys.parse(given)
    former = keys.from_version_1(given)
    return keys.parse(keys.parse(former).implied(former.keys()) | former)


def relocated(
    settings: dict[str, Any], folder: Path, tasks: Sequence[object] = ()
) -> dict[str, Any]:
    """A path in a file counts from that file's folder. `tasks` are those that it may be for."""
    moved = dict(settings)
    for task in [settings["task"]] if "task" in settings else tasks:
        moved |= find_task(task).Settings.relocate(settings, folder)
    return moved


def read_settings(source: TaskSource) -> dict[str, Any]:
    """The settings in a TOML file, or else just the task."""
    if not isinstance(source, str | Path):
        from bitbeast.tasks.gym.making import give

        return {"task": f"gym:{give(source)}"}
    if (path := Path(source)).suffix.lower() != ".toml":
        return {"task": str(source)}
    return relocated(parse_toml(read_text(path), path), path.parent)
