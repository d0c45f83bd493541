"""Evolve robot controllers whose neurons are small integers, and run them on an FPGA.

Most commands are a call of the same name, and docs/python.md lists them.
`Run` and `Study` open what is stored, `Specimen` is one genome with its task, and `Controller` is
one network. `ControlTask` is the base of a task of your own. Bad input raises `InputError`, a kind
of `BitbeastError`.
"""

import importlib
from typing import Any

# Imported on first use, so that the command line starts at once.
_HOMES = {
    "bitbeast.runs": ("check", "evolve", "resume", "show", "evaluate"),
    "bitbeast.traces": ("trace",),
    "bitbeast.hardware": ("boards", "build", "flash"),
    "bitbeast.diagnosis": ("doctor",),
    "bitbeast.rendering": ("render",),
    "bitbeast.rover.paths": ("paths",),
    "bitbeast.control.task": ("ControlTask", "ControlSettings", "Simulation"),
    "bitbeast.task": ("Trial",),
    "bitbeast.exports": ("export",),
    "bitbeast.exports.verilog": ("component",),
    "bitbeast.studies.driver": ("study", "resume_study"),
    "bitbeast.studies.sweeps": ("sweep",),
    "bitbeast.studies.analysis": ("analyse",),
    "bitbeast.studies.study": ("Study",),
    "bitbeast.reports": ("report",),
    "bitbeast.watching": ("watch",),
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
