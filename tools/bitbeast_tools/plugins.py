"""Runs the Python files that a user names, and finds what they define. Nothing else runs one."""

import math
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from traceback import extract_tb
from types import ModuleType
from typing import Any

from .errors import BitbeastError, InputError, unknown

Fitness = Callable[[Any], float]
_modules: dict[Path, ModuleType] = {}
_texts: dict[Path, bytes] = {}


def run_file(path: str | Path, name: str, what: str) -> tuple[ModuleType, bytes]:
    """Run a file as the module `name`. Its text is returned too, so a run records what ran."""
    if not (file := Path(path).resolve()).is_file() or file.suffix.lower() != ".py":
        raise InputError(f"the {what} {path} is not a Python file")
    module = sys.modules[name] = ModuleType(name)
    module.__file__, text = str(file), file.read_bytes()
    try:
        exec(compile(text, file, "exec"), vars(module))
    except Exception as error:
        lines = [f.lineno for f in extract_tb(error.__traceback__) if f.filename == str(file)]
        place = f", line {lines[-1]}" if lines else ""
        raise InputError(f"the {what} {path}{place}: {type(error).__name__}: {error}") from error
    return module, text


def load_plugin(path: str | Path) -> None:
    """Run a file that defines neuron models, tasks, searches, boards or fitness functions."""
    if (file := Path(path).resolve()) not in _modules:
        _modules[file], _texts[file] = run_file(path, f"bitbeast_plugin_{len(_modules)}", "plugin")


def loaded() -> dict[Path, ModuleType]:
    """The files so far, which a new process must load too."""
    return dict(_modules)


def texts() -> dict[Path, bytes]:
    """The text of each plugin, as it was when it ran."""
    return dict(_texts)


def own(module: ModuleType) -> dict[str, Any]:
    """The classes and functions that a module defines, and does not merely import."""
    items = vars(module).items()
    return {key: item for key, item in items if getattr(item, "__module__", "") == module.__name__}


def defined() -> Iterator[tuple[Path, str, Any]]:
    """Each class and function of each plugin, with its file and its name."""
    for file, module in _modules.items():
        for name, item in own(module).items():
            yield file, name, item


def fitness_function(name: str, built_in: Mapping[str, Fitness]) -> Fitness:
    """One of ours, or else a plugin's function, whose results are checked."""
    if name.lower() in built_in:
        return built_in[name.lower()]
    theirs = {key: item for _, key, item in defined() if callable(item)}
    if name not in theirs:
        problem = unknown("fitness", name, [*built_in, *theirs])
        raise InputError(f"{problem} (a function of your own needs --plugin FILE.py)")

    def checked(motion: Any) -> float:
        if not math.isfinite(value := float(theirs[name](motion))):
            raise BitbeastError(f"the fitness function {name} returned {value}")
        return value

    return checked
