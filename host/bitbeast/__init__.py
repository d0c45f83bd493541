"""Evolve robot controllers whose neurons are small integers, and run them on an FPGA.

`evolve`, `resume`, `show`, `evaluate`, `trace`, `render`, `boards`, `build`, `flash` and `doctor`
are the commands. `Run` opens what `evolve` stored, `Specimen` is one genome from it, and
`Controller` is one network. `neuron_model` gives a model, and `load_plugin` adds your own.
Bad input raises `InputError`, a kind of `BitbeastError`.
"""

import importlib
from typing import Any

# Imported on first use, so that the command line starts at once.
_HOMES = {
    "bitbeast.runs": ("evolve", "resume", "show", "evaluate"),
    "bitbeast.traces": ("trace",),
    "bitbeast.hardware": ("boards", "build", "flash"),
    "bitbeast.diagnosis": ("doctor",),
    "bitbeast.rendering": ("render",),
    "bitbeast.rover.paths": ("paths",),
    "bitbeast.control.task": ("ControlTask", "ControlSettings", "Simulation"),
    "bitbeast.task": ("Trial",),
    "bitbeast.run": ("Run",),
    "bitbeast.specimen": ("Specimen",),
    "bitbeast_model": ("Controller", "Sensor", "Motor", "neuron_model", "load_plugin"),
    "bitbeast_tools.errors": ("BitbeastError", "InputError"),
}
__all__ = [name for names in _HOMES.values() for name in names]


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(home), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
