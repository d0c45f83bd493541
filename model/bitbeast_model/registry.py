"""Finds neuron models by name: those in `bitbeast_model.neurons`, and those in users' plugins."""

import copyreg
import importlib
import pkgutil
import re
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from bitbeast_tools import plugins
from bitbeast_tools.errors import InputError, unknown

from . import neurons
from .definition import DEFAULT_TICK, NeuronModel, Widths
from .delayed import MAX_DELAY, Delayed
from .mixture import MAX_MEMBERS, Mixture
from .programs import trace
from .tracing import ModelError

_NAME = re.compile(r"[a-z][a-z0-9_]{0,15}")


def _defined_in(module: ModuleType) -> dict[str, type[NeuronModel]]:
    classes = (item for item in plugins.own(module).values() if isinstance(item, type))
    return {
        cls.name: cls for cls in classes if issubclass(cls, NeuronModel) and "name" in vars(cls)
    }


@cache
def _built_in() -> dict[str, type[NeuronModel]]:
    found: dict[str, type[NeuronModel]] = {}
    for entry in pkgutil.iter_modules(neurons.__path__):
        found |= _defined_in(importlib.import_module(f"{neurons.__name__}.{entry.name}"))
    return found


def _known() -> dict[str, type[NeuronModel]]:
    known = dict(_built_in())
    for file, module in plugins.loaded().items():
        for name, cls in _defined_in(module).items():
            if not _NAME.fullmatch(name):
                raise ModelError(f"{file}: name a model with 1 to 16 of a-z, 0-9 and _: {name!r}")
            if known.setdefault(name, cls) is not cls:
                raise ModelError(f"{file}: there is already a neuron model named {name!r}")
    return known


def built_in_models() -> list[str]:
    return sorted(_built_in())


def plugins_of(model: NeuronModel) -> list[Path]:
    """The files that define `model` or its members. A built-in one has none."""
    classes = [type(member) for member in model.members]
    found = (file for file, _, item in plugins.defined() if any(item is cls for cls in classes))
    return list(dict.fromkeys(found))


def neuron_model(
    name: str,
    bits: int | str | None = 4,
    *,
    weight_bits: int | None = None,
    state_bits: int | None = None,
    tick: float = DEFAULT_TICK,
) -> NeuronModel:
    """The model called `name`, at `bits` (1 to 8, or "float"). Equal calls give one object.

    A name such as `sigmoid+sine` mixes models, and one such as `sigmoid@3` adds delays.
    """
    return _make(*_parse(name), Widths.of(bits, weight_bits, state_bits), tick)


def _parse(name: str) -> tuple[tuple[str, ...], int]:
    """The members, and the longest delay."""
    mixed, at, delay = name.lower().partition("@")
    members, known = tuple(mixed.split("+")), _known()
    if at and delay not in map(str, range(1, MAX_DELAY + 1)):
        raise InputError(
            f"the model {name!r} must end with its longest delay, @1 to @{MAX_DELAY}, "
            "as in sigmoid+sine@3"
        )
    if len(members) > MAX_MEMBERS:
        raise InputError(f"a mixture has up to {MAX_MEMBERS} members, not {len(members)}: {name!r}")
    for member in members:
        if name and not member:
            raise InputError(f"the model {name!r} lacks a name; write it as in sigmoid+sine@3")
        if member not in known:
            problem = unknown("neuron model", member, sorted(known))
            raise InputError(f"{problem} (a model of your own needs --plugin FILE.py)")
        if members.count(member) > 1:
            raise InputError(f"the model {name!r} names {member} more than once")
    return members, int(delay or 0)


@cache
def _make(members: tuple[str, ...], delay: int, widths: Widths, tick: float) -> NeuronModel:
    model: NeuronModel
    if delay:
        model = Delayed(_make(members, 0, widths, tick), delay)
    elif len(members) > 1:
        model = Mixture([_make((name,), 0, widths, tick) for name in members])
    else:
        model = _known()[members[0]](widths, tick)
    trace(model)  # refuses a faulty definition, on every backend alike
    copyreg.pickle(type(model), lambda sent: (_receive, (list(plugins.loaded()), sent.settings())))
    return model


def _receive(files: list[Path], settings: dict[str, Any]) -> NeuronModel:
    """Make the model again in a worker process."""
    for file in files:
        plugins.load_plugin(file)
    return neuron_model(**settings)
