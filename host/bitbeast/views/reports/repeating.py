"""The commands that repeat a run or a study. Whatever users have named is quoted."""

import json
import shlex
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from bitbeast.catalog import resolve
from bitbeast.experiment import Experiment
from bitbeast.studies.plan import Levels, label
from bitbeast.studies.study import Study
from bitbeast.views.reports.privacy import without_folders
from bitbeast_tools import plugins
from bitbeast_tools.errors import InputError


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        pairs = (f"{_toml(str(k))} = {_toml(v)}" for k, v in value.items() if v is not None)
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    return repr(value) if isinstance(value, float) else json.dumps(value, ensure_ascii=False)


def _lines(table: Mapping[str, Any]) -> list[str]:
    return [
        f"{key if key.isascii() and key.isidentifier() else _toml(key)} = {_toml(value)}"
        for key, value in table.items()
        if value is not None
    ]


def _task_and_keys(settings: Mapping[str, Any]) -> list[str]:
    public = without_folders({key: value for key, value in settings.items() if value is not None})
    words = [public.pop("task")]
    for key, value in public.items():
        plain = (
            isinstance(value, str)
            and value.replace("-", "").isalpha()
            and value not in ("true", "false", "inf", "nan")
        )
        words += "--set", f"{key}={value if plain else _toml(value)}"
    return words


def typed(*words: object) -> str:
    """A command of ours, with the plugins that are loaded."""
    files = [word for file in plugins.loaded() for word in ("--plugin", file.name)]
    return shlex.join(map(str, ["bitbeast", *words, *files]))


def run_command(experiment: Experiment, descends: bool = False) -> str:
    """With only the keys that differ from what the others imply."""
    whole = experiment.model_dump()
    given = {key: value for key, value in whole.items() if value is not None}

    def leave_out(keys: list[str]) -> None:
        """All at once, or else by halves, since most can go and a robot is slow to resolve."""
        fewer = {key: value for key, value in given.items() if key not in keys}
        with suppress(InputError):
            if resolve(fewer).model_dump() == whole:
                for key in keys:
                    del given[key]
                return
        if len(keys) > 1:
            leave_out(keys[: len(keys) // 2])
            leave_out(keys[len(keys) // 2 :])

    for _ in range(2):  # one may free another
        leave_out([key for key in given if key not in ("task", "files", "fitness")])
    leave_out([key for key in given if key == "fitness"])  # last, as it says more than its effects
    del given["files"]
    heir = ["--from", "ANCESTOR"] * descends
    return typed("evolve", *_task_and_keys(given), *heir, "--out", "runs/again")


def distil_command(findings: Mapping[str, Any]) -> str:
    """From what a student's run found."""
    teacher, keys = findings["distilled"]["teacher"], findings["distilled"]["keys"]
    words = without_folders(teacher), "--task", *_task_and_keys(keys), "--keep", findings["keep"]
    return typed("distil", *words, "--out", "runs/again")


def _factor(name: str, levels: Levels) -> Any:
    """A list of values, if it could have been given as one."""
    plain = all(list(keys) == [name] and label(keys[name]) == own for own, keys in levels.items())
    return [keys[name] for keys in levels.values()] if plain else levels


def study_command(study: Study) -> dict[str, str]:
    """The `command`, and for a study the text of the `file` that it names."""
    plan, out = study.pinned_plan(), ("--out", "studies/again")
    if plan.margin:
        first, *_ = widths = [level for level in plan.factors["bits"] if level != "float"]
        others = {key: value for key, value in plan.factors["bits"][first].items() if key != "bits"}
        options = [
            "--widths",
            ",".join(widths),
            "--seeds",
            plan.replicates,
            "--margin",
            plan.margin,
        ]
        options += ["--no-luts"] * (not plan.synthesise)
        return {"command": typed("sweep", *_task_and_keys(plan.base | others), *options, *out)}
    own = plan.model_dump(include={"runs", "interactions", "synthesise"}, exclude_defaults=True)
    lines = _lines(without_folders(plan.base) | {"replicates": plan.replicates} | own)
    factors = {name: _factor(name, levels) for name, levels in plan.factors.items()}
    lines += "", "[factors]", *_lines(without_folders(factors))
    for rule in plan.exclude:
        lines += "", "[[exclude]]", *_lines(without_folders(rule))
    return {"command": typed("study", "run", "again.toml", *out), "file": "\n".join(lines) + "\n"}
