"""A study's file: its factors, their levels, and the combinations that it leaves out."""

import json
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from bitbeast.backends import Setup
from bitbeast.catalog import experiment_keys, relocated
from bitbeast_model.documents import Document, check_version, lower_keys, parse_toml, read_text
from bitbeast_model.generator import derive_seed
from bitbeast_tools.errors import InputError, unknown

VERSION = 1
MAX_FACTORS, MAX_LEVELS, MAX_COMBINATIONS, MAX_RUNS = 20, 100, 500_000, 1_000_000
COLUMNS = (
    "run",
    "replicate",
    "seed",
    "training",
    "score",
    "evaluations",
    "ticks",
    "seconds",
    "luts",
    "digest",
    "failure",
)
"""Of a table of results, beside the factors."""

Levels = dict[str, dict[str, Any]]
"""Each level's label, and the keys that it sets."""


def label(value: Any) -> str:
    return value.strip() if isinstance(value, str) else json.dumps(value, default=str)


class _File(Document):
    version: int = VERSION
    replicates: int = Field(1, ge=1, le=MAX_RUNS)
    runs: int | None = Field(None, ge=1, le=20_000)
    interactions: bool = True
    synthesise: bool = False
    factors: dict[str, Any] = Field(min_length=1, max_length=MAX_FACTORS)
    exclude: list[dict[str, Any]] = []


class Plan(Document):
    """`base` has the keys that all runs share. A `margin` makes it a sweep."""

    base: dict[str, Any]
    factors: dict[str, Levels]
    exclude: list[dict[str, list[str]]] = []
    runs: int | None = None
    interactions: bool = True
    synthesise: bool = False
    replicates: int = Field(default=1, ge=1, le=MAX_RUNS)
    margin: str | None = None

    @property
    def sizes(self) -> list[int]:
        return list(map(len, self.factors.values()))

    def labels(self, cell: Sequence[int]) -> dict[str, str]:
        return {
            name: list(self.factors[name])[at] for name, at in zip(self.factors, cell, strict=True)
        }

    def settings(self, cell: Sequence[int], replicate: int = 0) -> dict[str, Any]:
        """Every run has its own seed, so that runs are independent, as the analysis assumes."""
        settings, labels = dict(self.base), self.labels(cell)
        for name, level in labels.items():
            settings |= self.factors[name][level]
        return settings | {
            "seed": derive_seed(
                self.base.get("seed", 0),
                sorted((name, level.lower()) for name, level in labels.items()),
                replicate,
            )
        }

    def pin(self, key: str, cells: Sequence[Sequence[int]], values: Sequence[Any]) -> None:
        """Give each cell its value, in `base` or in the levels of a factor that decides it."""
        if all(value == values[0] for value in values):
            self.base[key] = values[0]
            return
        for column, levels in zip(zip(*cells, strict=True), self.factors.values(), strict=True):
            own = dict(zip(column, values, strict=True))
            if [own[at] for at in column] == list(values):
                for at, keys in enumerate(levels.values()):
                    keys |= {} if own.get(at) is None else {key: own[at]}
                return

    def combinations(self) -> np.ndarray:
        """A row of level numbers for each that is not excluded."""
        if (count := math.prod(self.sizes)) > MAX_COMBINATIONS:
            raise InputError(
                f"the factors have {count:,} combinations, and the limit is {MAX_COMBINATIONS:,}"
            )
        cells = np.indices(self.sizes, np.int8).reshape(len(self.sizes), -1).T
        for rule in self.exclude:
            matches = [
                np.isin(column, [list(levels).index(each) for each in rule[name]])
                for column, (name, levels) in zip(cells.T, self.factors.items(), strict=True)
                if name in rule
            ]
            cells = cells[~np.all(matches, axis=0)]
        for column, (name, levels) in zip(cells.T, self.factors.items(), strict=True):
            for at in set(range(len(levels))) - set(column.tolist()):
                raise InputError(f"the exclusions leave no run with {name} = {list(levels)[at]}")
        return cells


def levels_of(name: str, given: Any) -> Levels:
    """A list of values for the key `name`, or a table of named levels that set several keys."""
    if isinstance(given, list):
        pairs = [(label(value), {name: value}) for value in given]
    elif isinstance(given, dict) and all(isinstance(keys, dict) for keys in given.values()):
        pairs = [(label(level), lower_keys(keys)) for level, keys in given.items()]
    else:
        raise InputError(f"the factor {name!r} needs a list of levels, or a table of tables")
    if not 2 <= len({level.lower() for level, _ in pairs}) == len(pairs) <= MAX_LEVELS:
        raise InputError(
            f"the factor {name!r} needs 2 to {MAX_LEVELS} levels, all different, "
            "with quotes round any name that has a dot"
        )
    return dict(pairs)


def _rule(given: Mapping[str, Any], factors: Mapping[str, Levels]) -> dict[str, list[str]]:
    rule: dict[str, list[str]] = {}
    for name, values in lower_keys(given).items():
        if name not in factors:
            raise InputError(f"an exclusion has an {unknown('factor', name, factors)}")
        known = {level.lower(): level for level in factors[name]}
        for value in map(label, values if isinstance(values, list) else [values]):
            if value.lower() not in known:
                raise InputError(f"an exclusion has an {unknown(f'level of {name}', value, known)}")
            rule.setdefault(name, []).append(known[value.lower()])
    if not rule:
        raise InputError("an exclusion must name a factor")
    return rule


def check_keys(plan: Plan) -> None:
    """Each key is one that an experiment has, and only one factor sets it."""
    if type(seed := plan.base.get("seed", 0)) is not int or seed < 0:
        raise InputError(f"seed is one whole number, not {seed!r}; for more seeds, give replicates")
    owners, known, firsts = dict[str, str](), set[str](), np.eye(len(plan.sizes), dtype=int)
    for first, size in zip(firsts, plan.sizes, strict=True):
        for at in range(size):  # a level that is a task or a search brings keys of its own
            known |= set(experiment_keys(plan.settings((first * at).tolist()))[0].model_fields)
    for name, levels in plan.factors.items():
        if name in COLUMNS:
            raise InputError(
                f"{name!r} cannot be a factor" + "; give replicates" * (name == "seed")
            )
        for keys in levels.values():
            for key in keys:
                if key not in known or key in ("seed", "files"):
                    raise InputError(unknown("factor", key, sorted(known - {"seed", "files"})))
                if owners.setdefault(key, name) != name or key in plan.base:
                    raise InputError(
                        f"the key {key!r} is set twice: by the factor {name!r}, and elsewhere"
                    )
    for key in plan.base.keys() & Setup.model_fields.keys():
        raise InputError(f"a study has no {key!r}; its runs are native, and --jobs is an option")


def read_plan(path: Path, changes: Mapping[str, Any]) -> Plan:
    """Keys that are not a study's own are the experiment's. `changes` override the file."""
    given = parse_toml(read_text(path), path)
    try:
        check_version(given, "study", VERSION)
        changes = lower_keys(changes)
        file = _File.parse({k: v for k, v in (given | changes).items() if k in _File.model_fields})
        factors = {name: levels_of(name, each) for name, each in lower_keys(file.factors).items()}
        base = {key: value for key, value in given.items() if key not in _File.model_fields}
        tables = [base, *(keys for levels in factors.values() for keys in levels.values())]
        tasks = [keys["task"] for keys in tables if "task" in keys]
        for keys in tables:
            keys |= relocated(keys, path.parent, tasks)
        base |= {key: value for key, value in changes.items() if key not in _File.model_fields}
        check_keys(Plan(base=base, factors=factors))
        own = file.model_dump(exclude={"version", "factors", "exclude"})
        plan = Plan(
            base=base, factors=factors, exclude=[_rule(r, factors) for r in file.exclude], **own
        )
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return plan
