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


def load_plugin(path: str | Path) -> None:
    """Run a file that defines neuron models, tasks, searches, boards or fitness functions."""
    file = Path(path).resolve()
    if file not in _modules:
        if not file.is_file() or file.suffix.lower() != ".py":
            raise InputError(f"the plugin {path} is not a Python file")
        name, text = f"bitbeast_plugin_{len(_modules)}", file.read_bytes()
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(file)
        try:  # from the text that is kept, so that what runs is what a run records
            exec(compile(text, file, "exec"), vars(module))
        except Exception as error:
            lines = [f.lineno for f in extract_tb(error.__traceback__) if f.filename == str(file)]
            place = f", line {lines[-1]}" if lines else ""
            raise InputError(
                f"the plugin {path}{place}: {type(error).__name__}: {error}"
            ) from error
        _modules[file], _texts[file] = module, text


def loaded() -> dict[Path, ModuleType]:
    """The files so far, which a new process must load too."""
    return dict(_modules)


def texts() -> dict[Path, bytes]:
    """Of those files, as they were when they ran."""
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
