"""Writes the pages beside it: each task's keys, with their defaults and meanings.

A meaning is the string below the key in its class. A default is what `resolve` gives, so one that
follows from other keys is the real one. With --check, it only names the pages that are stale.
"""

import ast
import inspect
import json
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from bitbeast import ControlTask
from bitbeast.catalog import SEARCHES, TASKS, resolve
from bitbeast.experiment import Experiment
from bitbeast_model.documents import Document

HERE = Path(__file__).parent
ROBOTS = HERE.parent.parent / "examples/robots"
NOTICE = "<!-- `make docs` writes this page from the code. -->"
Keys = Mapping[str, Any]


class Own(ControlTask):
    """Stands for a user's task that has no `Settings`."""

    name = "own"


class Page(NamedTuple):
    title: str
    about: str
    cases: Mapping[str, Keys]
    """Experiments whose defaults are set side by side, by their headings."""
    probes: Sequence[Keys] = ()
    """Keys that change other defaults when they are added to the first case."""
    found: Mapping[str, str] = {}
    """The rule of each default that is worked out from the body or the environment."""


WIRINGS = [{"model": "logical"}, {"model": "veto"}, {"topology": "layered"}]
NETWORKS = [*WIRINGS, {"topology": "shortcut"}, {"topology": "grown"}, {"search": "saga"}]
CREATURES = [*WIRINGS, {"engine": "pybullet"}, {"search": "map-elites"}]
ROVERS = [{"model": "tanh"}, {"model": "logical"}, {"topology": "layered"}, {"iterations": 10}]
CONTROL = [{"layers": 2}, {"gains": True}, {"model": "logical"}, {"search": "saga"}]
PALM = f"urdf:{ROBOTS / 'palm.urdf.xacro'}"


def plain(task: str, link: str, probes: Sequence[Keys]) -> Page:
    return Page(f"`{task}`", f"{link} describes this task.", {"": {"task": task}}, probes)


PAGES = {
    "pole": plain("pole", "[The poles](../poles.md#the-pole)", NETWORKS),
    "double-pole": plain(
        "double-pole",
        "[The poles](../poles.md#the-double-pole)",
        [{"velocities": False}, {"steps": 1000}, {"neurons": 4}, {"search": "es"}],
    ),
    "creature": plain(
        "creature",
        "[Creatures](../creatures.md)",
        [{"fitness": "biped"}, {"fitness": "height"}, *CREATURES],
    ),
    "follow": plain("follow", "[Creatures](../creatures.md)", [{"topology": "full"}, *CREATURES]),
    **{
        name: plain(name, "[Rovers](../rovers.md)", ROVERS)
        for name in ("wander", "enclose", "seek")
    },
    "gym": Page(
        "`gym:ID`",
        "[Gymnasium](../plants.md#gymnasium) describes this task, and the rules behind the "
        "defaults that depend on the environment.",
        {
            **{n: {"task": f"gym:{n}"} for n in ("CartPole-v1", "Hopper-v5", "HalfCheetah-v5")},
            "Any, with `cma-es`": {"task": "gym:CartPole-v1", "search": "cma-es"},
        },
        CONTROL,
        {
            "tick": "The environment's `dt`",
            "ranges": "Found by random actions",
            "passable": "The environment's `reward_threshold`",
        },
    ),
    "python": Page(
        "a task in Python",
        "[A task in Python](../plants.md#a-task-in-python) has these unless it changes them.",
        {"With `es`": {"task": "own"}, "With `cma-es`": {"task": "own", "search": "cma-es"}},
        CONTROL,
    ),
    "robot": Page(
        "`urdf:PATH` and `mjcf:PATH`",
        "[Robots](../robots.md) describes these tasks, and how defaults are found from the body. "
        "*h* is the height of the robot's centre of mass, and *g* is gravity.",
        {
            "Legs, `speed`": {"task": PALM},
            "Legs, `steer`": {"task": PALM, "fitness": "steer"},
            "One axle, `steer`": {"task": f"urdf:{ROBOTS / 'balancer.urdf'}", "fitness": "steer"},
            "One axle, `balance`": {
                "task": f"urdf:{ROBOTS / 'balancer.urdf'}",
                "fitness": "balance",
            },
            "An arm, `reach`": {"task": "urdf:kuka_iiwa/model.urdf", "fitness": "reach"},
        },
        [{"model": "sine"}, {"ideal": True}],
        {
            "engine": "The quicker for this robot",
            "fitness": "`speed`, or [the job that other keys imply](../robots.md#jobs)",
            "joints": "Every joint with a motor, except a caster's",
            "locked": "Under orders, the joints that lead to no foot, wheel or tip",
            "motors": "`auto`; `position` for `reach`; `voltage` for a steered robot on one axle",
            "reach": "Found for steered legs; 0.8 for other legs and for an arm",
            "feet": "The last link of each leg",
            "speeds": "Found from the height and the motors",
            "turns": "Found from the height and the motors",
            "tip": "The link beyond the most motors",
            "forward": "`x`, or `y` if the axles lie along x",
            "orientation": "`[0, 0, 0]`, or an MJCF's own",
            "first_pose": "Found from the body",
            "push": "0.2 √(*g h*) on legs, and otherwise half that",
            "rough": "*h* / 100",
        },
    ),
}


@cache
def _described(owner: type) -> dict[str, str]:
    """The strings below a class's own keys."""
    if not issubclass(owner, Document) or not vars(owner).get("__annotations__"):
        return {}
    body = ast.parse(inspect.getsource(owner)).body[0].body
    return {
        key.target.id: " ".join(text.value.value.split())
        for key, text in pairwise(body)
        if isinstance(key, ast.AnnAssign) and isinstance(text, ast.Expr)
    }


def meaning(keys: type[Document], key: str) -> str:
    for owner in keys.__mro__:
        if key in _described(owner):
            return _described(owner)[key]
    raise SystemExit(f"the key {key} has no string below it, to say what it means")


def limits(keys: type[Document], key: str) -> str:
    given = {
        kind: f"{bound:,.0f}" if bound == int(bound) else str(bound)
        for each in keys.model_fields[key].metadata
        for kind in ("ge", "gt", "le", "lt")
        if (bound := getattr(each, kind, None)) is not None and abs(bound) < 1e9
    }
    signs = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}
    if given.keys() == {"ge", "le"}:
        return f"{given['ge']} to {given['le']}"
    return ", ".join(f"{signs[kind]} {bound}" for kind, bound in given.items())


def shown(value: Any) -> str:
    if value is None or value in ([], {}):
        return "none"
    if isinstance(value, float) and value == int(value):
        value = int(value)
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows))


def described(keys: Mapping[str, type[Document]], defaults: Mapping[str, str]) -> str:
    rows = ([f"`{k}`", defaults[k], limits(of, k), meaning(of, k)] for k, of in keys.items())
    return table(["Key", "Default", "Range", "Meaning"], rows)


def consequences(page: Page, base: Keys, usual: Experiment) -> Iterator[list[str]]:
    before = usual.model_dump()
    for probe in page.probes:
        after = resolve({**base, **probe})
        fields = type(after).model_fields
        changed = [
            f"`{key}` = {shown(value)}"
            for key, value in after.model_dump().items()
            if key not in {*probe, *page.found} and value != before.get(key, fields[key].default)
        ]
        if changed:
            yield [f"`{key}` = {shown(value)}" for key, value in probe.items()] + [
                ", ".join(changed)
            ]


def task_page(page: Page) -> Iterator[str]:
    cases = {heading: resolve(given) for heading, given in page.cases.items()}
    keys: dict[str, type[Document]] = {}
    for case in cases.values():
        keys |= {key: type(case) for key in type(case).model_fields if key not in keys}
    keys = {key: keys[key] for key in sorted(keys.keys() - {"task", "files"})}
    values = {
        key: [shown(getattr(case, key)) if hasattr(case, key) else "" for case in cases.values()]
        for key in keys
    }
    varied = {k: row for k, row in values.items() if len(set(row)) > 1 and k not in page.found}
    defaults = {key: row[0] for key, row in values.items()}
    defaults |= dict.fromkeys(varied, "[By case](#defaults-by-case)") | dict(page.found)

    yield f"# Keys of {page.title}\n\n{NOTICE}"
    yield (
        f"{page.about}\n[Experiments](../experiments.md) says how to give a key. Another `search` "
        "brings [its own keys](searches.md).\n`bitbeast check --json` shows every value that your "
        "own experiment would take."
    )
    yield described(keys, defaults)
    if varied:
        yield "## Defaults by case"
        yield "A blank means that the search of that case has no such key."
        yield table(["Key", *cases], ([f"`{key}`", *row] for key, row in varied.items()))
    heading, base = next(iter(page.cases.items()))
    yield "## Defaults that follow from other keys"
    start = f' Each row starts from the case "{heading}".' if heading else ""
    yield f"A key that you give yourself always keeps your value.{start}"
    yield table(["If you give", "These defaults change"], consequences(page, base, cases[heading]))


def searches_page() -> Iterator[str]:
    yield f"# Keys of the searches\n\n{NOTICE}"
    yield (
        "[Experiments](../experiments.md#searches) describes the searches. A task may change these "
        "defaults, and its own page then shows that."
    )
    for name, place in SEARCHES.items():
        keys = resolve_name(place).Settings
        defaults = {key: shown(field.default) for key, field in keys.model_fields.items()}
        yield f"## `{name}`"
        yield described(dict.fromkeys(defaults, keys), defaults) if defaults else "It has no keys."


def main() -> None:
    if missing := TASKS.keys() - PAGES.keys() - {"urdf", "mjcf"}:
        raise SystemExit(f"PAGES has no entry for the task {', '.join(missing)}")
    TASKS["own"] = "__main__:Own"
    parts = {name: task_page(page) for name, page in PAGES.items()} | {"searches": searches_page()}
    texts = {HERE / f"{name}.md": "\n\n".join(each) + "\n" for name, each in parts.items()}
    stale = [f for f, text in texts.items() if not f.exists() or f.read_text("utf-8") != text]
    if stale and "--check" in sys.argv:
        raise SystemExit(f"run `make docs`, to update {', '.join(file.name for file in stale)}")
    for file in stale:
        file.write_text(texts[file], encoding="utf-8")


if __name__ == "__main__":
    main()
