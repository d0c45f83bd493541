"""The options that several commands share."""

import tomllib
from collections.abc import Callable
from inspect import signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import bitbeast

from .output import results


def _load(files: list[Path] | None) -> list[Path] | None:
    results.guard()
    for file in files or ():
        bitbeast.load_plugin(file)
    return files


def text(help: str, metavar: str = "NAME") -> Any:
    return Option(help=help, metavar=metavar, show_default=False)


def number(help: str) -> Any:
    return text(help, "N")


RunFolder = Annotated[Path, Argument(metavar="RUN", help="A folder made by evolve.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object and nothing else.")]
Plugins = Annotated[
    list[Path] | None,
    Option(
        "--plugin", metavar="FILE.py", callback=_load, help="Run this file, to add what it defines."
    ),
]
Backend = Annotated[str | None, text("What computes the controller: native, golden, fpga or mcu.")]
Port = Annotated[list[str] | None, text("auto, virtual, or a device. Repeat it for more.", "PORT")]
Kind = Annotated[str, text("fpga for the neuron array, or mcu for the soft core.")]
Board = Annotated[str | None, text("The kind of board, such as icebreaker.")]
Jobs = Annotated[int | None, number("Worker processes; by default, as many as help.")]
Generation = Annotated[int | None, number("Take this generation's best, not the champion.")]
Cell = Annotated[str | None, text("Take this cell of the archive, such as 2,5.", "N,N")]
Source = Annotated[Path, Argument(metavar="RUN", help="A run's folder, or a champion's file.")]
Engine = Annotated[str | None, text("pybullet, mujoco, analytic, or both for the worse of two.")]
Model = Annotated[str | None, text("The neuron model, such as tanh, sigmoid or beer.")]
Bits = Annotated[str | None, text("1 to 8, or float.", "BITS")]
WeightBits = Annotated[int | None, number("Bits of weights and parameters, if not --bits.")]
StateBits = Annotated[int | None, number("Bits of state, up to 16, if not --bits.")]
Tick = Annotated[float | None, text("Seconds a tick; 0.02 by default.", "SECONDS")]
Lanes = Annotated[int | None, number("Synapses read in each clock.")]
Neurons = Annotated[int | None, number("Neurons in a network.")]
Population = Annotated[int | None, number("Evaluations in a generation.")]
Generations = Annotated[int | None, number("Generations in all.")]
Seed = Annotated[int | None, number("The result depends on nothing else.")]
Search = Annotated[
    str | None, text("ga, cma-es, saga, random, tournament, rank, steady-state or map-elites.")
]
Scheduler = Annotated[str | None, text("Share the work over this Dask cluster.", "ADDRESS")]
Wait = Annotated[float | None, text("For a cluster with no workers; 30 by default.", "SECONDS")]
Minutes = Annotated[float | None, text("End with the generation that passes this.", "M")]
Measure = Annotated[str, text("score, training, evaluations, luts or seconds.")]
Log = Annotated[bool, Option("--log", help="Analyse its logarithm.")]
Task = Annotated[
    str,
    Argument(
        metavar="TASK|FILE.toml",
        help="pole, double-pole, creature, wander, enclose, seek, gym:ID or urdf:PATH.",
    ),
]
Assignments = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Any experiment key.")
]


def _assignment(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise bitbeast.InputError(f"--set takes KEY=VALUE, not {text!r}")
    try:
        return key, tomllib.loads(f"value = {value}")["value"]
    except (tomllib.TOMLDecodeError, RecursionError):
        return key, value.strip()  # a word needs no quotes


def assigned(
    assignments: list[str] | None, call: Callable[..., Any] | None = None
) -> dict[str, Any]:
    """If they are to be the keywords of `call`, none may be one of its own parameters."""
    settings = dict(map(_assignment, assignments or ()))
    for key in settings.keys() & (signature(call).parameters if call else ()):
        raise bitbeast.InputError(f"unknown key {key!r}")
    return settings


def given(values: dict[str, Any], *names: str) -> dict[str, Any]:
    """Those of the named options that the user gave."""
    return {name: values[name] for name in names if values.get(name) is not None}


def setup(values: dict[str, Any]) -> dict[str, Any]:
    port = {"port": values.get("port") or None}
    return given(values | port, "backend", "port", "board", "jobs", "scheduler", "wait", "minutes")


def model(values: dict[str, Any]) -> Any:
    """The neuron model that a command's options describe."""
    bits = (values["bits"] or "4").strip().lower()
    return bitbeast.neuron_model(
        values["model"] or "tanh",
        int(bits) if bits.isdecimal() else bits,
        **given(values, "weight_bits", "state_bits", "tick"),
    )


def specimen(source: Path, values: dict[str, Any]) -> Any:
    """The genome that a command's options pick."""
    cell = values["cell"] and values["cell"].replace(" ", "").split(",")
    if cell and not all(part.isdecimal() for part in cell):
        raise bitbeast.InputError(
            f"--cell takes whole numbers, such as 2,5, not {values['cell']!r}"
        )
    return bitbeast.Specimen.open(source, values["generation"], cell and list(map(int, cell)))


def picked(source: Path, values: dict[str, Any]) -> Any:
    """The same, where `source` may also be a controller's file."""
    return specimen(source, values) if given(values, "generation", "cell") else source
