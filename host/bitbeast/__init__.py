"""Evolve robot controllers whose neurons are small integers, and run them on an FPGA.

Most commands are a call of the same name, and docs/python.md lists them. `load` gives a policy to
use in a loop of your own. `Run` and `Study` open what is stored, `Specimen` is one genome with its
task, and `Controller` is one network. `ControlTask` and `PopulationSearch` are the bases of a task
and a search of your own. Bad input raises `InputError`, a kind of `BitbeastError`.
"""

import lazy_loader

# The names are in __init__.pyi. Each is imported on first use, so that importing is quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
