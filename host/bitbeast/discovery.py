"""Finds a task or a search by name. Each is one module, imported only when it is asked for."""

import importlib
import pkgutil
from typing import Any

from bitbeast_tools import plugins
from bitbeast_tools.errors import InputError, unknown


def names(package: str) -> list[str]:
    modules = pkgutil.iter_modules(importlib.import_module(package).__path__)
    return sorted(module.name.replace("_", "-") for module in modules)


def find(package: str, what: str, name: object) -> Any:
    """What the module called `name` offers under `what` in capitals, such as its `TASK`.

    A plugin's is found by its own `name`.
    """
    plain, key = _plain(name), what.upper()
    if plain in names(package):
        return getattr(importlib.import_module(f"{package}.{plain.replace('-', '_')}"), key)
    offered = [getattr(each, key) for each in plugins.loaded().values() if hasattr(each, key)]
    theirs = {_plain(each.name): each for each in offered}
    if plain not in theirs:
        problem = unknown(what, name, [*names(package), *theirs])
        raise InputError(f"{problem} (a {what} of your own needs --plugin FILE.py)")
    return theirs[plain]


def _plain(name: object) -> str:
    return str(name).strip().lower().replace("_", "-")
