"""Controllers that take their steps side by side, in the lanes of vector instructions."""

from collections.abc import Sequence
from functools import cache
from itertools import chain, groupby
from operator import mul
from typing import Any

import numpy as np

from bitbeast.policies.controller import ControllerPolicy
from bitbeast_firmware.c_source import InLanes
from bitbeast_firmware.kernel import kernel_sources
from bitbeast_firmware.native import schedule_fields
from bitbeast_model import NeuronModel
from bitbeast_model.brood import ABSENT, Brood
from bitbeast_model.links import MAX_FAN_IN
from bitbeast_model.programs import trace
from bitbeast_tools.binding import Library, defines
from bitbeast_tools.cache import packaged
from bitbeast_tools.vectors import InstructionSet

LANES = 32
_LINE = 64
"""Bytes. A vector that straddles two lines of the cache takes twice as long to load."""


@cache
def _narrow(model: NeuronModel) -> tuple[str, int]:
    """The `bb_narrow` of lanes.h, and its links. With 16 bits a vector holds twice as many."""
    if model.bits is None:
        return "double", MAX_FAN_IN
    synapse = trace(model).synapse
    ends = [
        end for node in (*synapse.inputs.values(), *synapse.outputs.values()) for end in node.bounds
    ]
    links = 0x7FFF // max(1, *map(abs, ends or [1]))
    return ("int16_t", links) if links >= 8 else ("bb_total", MAX_FAN_IN)


@cache
def _library(model: NeuronModel, instructions: InstructionSet) -> Library:
    kind, links = _narrow(model)
    sources = defines({"LANES": LANES, "BB_NARROW_LINKS": links}) | kernel_sources(model, InLanes())
    sources["model.h"] += f"typedef {kind} bb_narrow;\n"
    sources |= packaged("bitbeast_firmware", "lanes.h")
    sources |= packaged(__package__, "within.h", "scaling.h", "lanes.c")
    return Library(sources, "lanes.c", what=f"the lanes for {model}", flags=instructions.flags)


def _lanes(ffi: Any, kind: str, rows: int) -> Any:
    """Zeros, with a column for each lane."""
    spare = np.zeros(rows * LANES * ffi.sizeof(kind) + _LINE, np.uint8)
    return ffi.from_buffer(f"{kind}[]", spare[-spare.ctypes.data % _LINE :])


def suits(policy: ControllerPolicy) -> bool:
    plain = all(motor.kind in ("linear", "difference") for motor in policy.motors)
    return plain and not (policy.noise or policy.watched)


def pays(brood: Brood, episodes: int, instructions: InstructionSet) -> bool:
    """Every lane visits every link that any member has, and with `async` does so for each neuron.

    The figures are rough clocks a tick, for the lanes and for one controller after another.
    """
    schedule, neurons = brood.like.schedule, brood.neurons
    together = (len(brood.sources) + 3 * neurons) * neurons ** (schedule.timing == "async")
    together *= max(episodes, LANES) / instructions.width * (1 if brood.like.model.bits else 2)
    return together < 2 * (brood.links + 10 * neurons + 50) * episodes


def compiled_lanes(
    brood: Brood, policies: Sequence[ControllerPolicy], instructions: InstructionSet
) -> tuple[Any, Any, Any]:
    """What tasks/lanes.c calls to load and to predict, and their first argument.

    `policies` give the sensors and motors of each member, or one gives those of all.
    """
    model, inputs, links = brood.like.model, brood.like.wiring.inputs, len(brood.sources)
    library, first = _library(model, instructions), policies[0]
    ffi = library.ffi
    runs = [list(run) for _, run in groupby(policies, lambda p: (p.sensors, p.motors))]
    counts = [len(run) * brood.size // len(policies) for run in runs]
    sensors, motors = zip(*(run[0].ends() for run in runs), strict=True)
    indices = ("ends", "sources", "outputs", "lacking", "kinds")
    members = {
        **{name: np.ascontiguousarray(getattr(brood, name), np.int32) for name in indices},
        **{
            name: np.ascontiguousarray(getattr(brood, name), model.dtype)
            for name in ("weights", "parameters", "tables")
        },
        "table_starts": brood.like.table_starts,
        "neurons": brood.neurons,
        "inputs": inputs,
        "links": links,
        "entries": brood.tables.shape[1],
        "sparse": bool((brood.kinds == ABSENT).any()),
    }
    networks = {
        "brood": members | schedule_fields(brood.like.schedule),
        "kinds": _lanes(ffi, "bb_narrow", links),
        "weights": _lanes(ffi, "bb_narrow", links),
        "signals": _lanes(ffi, "bb_narrow", (brood.neurons + inputs) * len(model.emits)),
        "parameters": _lanes(ffi, "bb_code", brood.neurons * len(model.parameters)),
        "state": _lanes(ffi, "bb_code", brood.neurons * len(model.variables)),
    }
    state = library.new(
        "controllers",
        networks=networks,
        sources=np.array(first.sources, np.int32),
        sensors=ffi.from_buffer("sensor[]", np.repeat(np.array(sensors, float), counts, 0)),
        motors=ffi.new("motor[]", [*chain(*map(mul, motors, counts))]),
        own=_lanes(ffi, "double", 5 * inputs + 2 * len(first.motors)),
        motor_count=len(first.motors),
    )
    return library.c.controllers_load, library.c.controllers_predict, state
