"""The options that several commands share. A command takes each group as one argument."""

import gc
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

import bitbeast
from bitbeast.cli.output import results


def text(help: str, metavar: str = "NAME", *names: str) -> Any:
    return Option(*names, help=help, metavar=metavar, show_default=False)


def number(help: str) -> Any:
    return text(help, "N")


def given(**options: Any) -> dict[str, Any]:
    """Those that the user gave."""
    return {name: value for name, value in options.items() if value not in (None, [])}


RunFolder = Annotated[Path, Argument(metavar="RUN", help="A folder made by evolve.")]
Source = Annotated[Path, Argument(metavar="RUN", help="A run's folder, or a champion's file.")]
AnySource = Annotated[Path, Argument(metavar="RUN|CONTROLLER.json")]
TASKS = (
    "pole, double-pole, creature, follow, wander, enclose, seek, gym:ID, urdf:PATH or mjcf:PATH."
)
Task = Annotated[str, Argument(metavar="TASK|FILE.toml", help=TASKS)]
Assignments = Annotated[list[str] | None, text("Any experiment key.", "KEY=VALUE", "--set")]
Kind = Annotated[str, text("fpga for the neuron array, or mcu for the soft core.")]
Board = Annotated[str | None, text("The kind of board, such as icebreaker.")]
Engine = Annotated[str | None, text("pybullet, mujoco, analytic, or both for the worse of two.")]
Baud = Annotated[int | None, number("The port's rate, if not 2,000,000.")]
Lanes = Annotated[int | None, number("Synapses read in each clock.")]
Minutes = Annotated[float | None, text("End with the generation that passes this.", "M")]
Ticks = Annotated[int | None, number("End with the generation that passes so many ticks.")]
Measure = Annotated[str, text("score, training, evaluations, luts or seconds.")]
Log = Annotated[bool, Option("--log", help="Analyse its logarithm.")]


class Group:
    def given(self) -> dict[str, Any]:
        return given(**vars(self))


@dataclass
class Backend(Group):
    backend: Annotated[
        str | None, text("What computes the controller: native, golden, fpga or mcu.")
    ] = None
    port: Annotated[
        list[str] | None, text("auto, virtual, or a device. Repeat it for more.", "PORT")
    ] = None
    board: Board = None
    baud: Baud = None


@dataclass
class Workers(Group):
    jobs: Annotated[int | None, number("Worker processes; by default, as many as help.")] = None
    scheduler: Annotated[str | None, text("Share the work over this Dask cluster.", "ADDRESS")] = (
        None
    )
    wait: Annotated[
        float | None, text("For a cluster with no workers; 30 by default.", "SECONDS")
    ] = None


@dataclass
class Neurons(Group):
    model: Annotated[str | None, text("The neuron model, such as tanh, sigmoid or beer.")] = None
    bits: Annotated[str | None, text("1 to 8, or float.", "BITS")] = None
    weight_bits: Annotated[int | None, number("Bits of weights and parameters, if not --bits.")] = (
        None
    )
    state_bits: Annotated[int | None, number("Bits of state, up to 16, if not --bits.")] = None
    tick: Annotated[float | None, text("Seconds a tick.", "SECONDS")] = None

    def make(self, **changes: Any) -> Any:
        """The neuron model that they describe."""
        own = replace(self, **changes).given()
        bits = own.pop("bits", "4").strip().lower()
        return bitbeast.neuron_model(
            own.pop("model", "tanh"), int(bits) if bits.isdecimal() else bits, **own
        )


@dataclass
class Experiment(Neurons):
    neurons: Annotated[int | None, number("Neurons in a network.")] = None
    topology: Annotated[
        str | None, text("full, ring, torus, torus3d, random, layered, shortcut or grown.")
    ] = None
    timing: Annotated[str | None, text("sync, async or ordered.")] = None
    population: Annotated[int | None, number("Evaluations in a generation.")] = None
    generations: Annotated[int | None, number("Generations in all.")] = None
    episodes: Annotated[int | None, number("Episodes in an evaluation.")] = None
    seed: Annotated[int | None, number("The result depends on nothing else.")] = None
    search: Annotated[str | None, text("Such as ga, cma-es, saga, map-elites or random.")] = None
    engine: Engine = None
    assignments: Assignments = None

    def keys(self, call: Callable[..., Any]) -> dict[str, Any]:
        return assigned(self.assignments, call) | replace(self, assignments=None).given()


@dataclass
class Pick(Group):
    generation: Annotated[int | None, number("Take this generation's best, not the champion.")] = (
        None
    )
    cell: Annotated[str | None, text("Take this cell of the archive, such as 2,5.", "N,N")] = None

    def place(self) -> list[int] | None:
        """The numbers of the cell."""
        cell = self.cell.replace(" ", "").split(",") if self.cell else None
        if cell and not all(part.isdecimal() for part in cell):
            raise bitbeast.InputError(f"--cell takes whole numbers, such as 2,5, not {self.cell!r}")
        return list(map(int, cell)) if cell else None

    def specimen(self, source: Path) -> Any:
        return bitbeast.Specimen.open(source, self.generation, self.place())

    def source(self, source: Path) -> Any:
        """Like `specimen`, but with nothing picked, `source` may also be a controller's file."""
        return self.specimen(source) if self.given() else source


@dataclass
class _Everywhere(Group):
    plugins: Annotated[
        list[Path] | None, text("Run this file, to add what it defines.", "FILE.py", "--plugin")
    ] = None
    as_json: Annotated[bool, Option("--json", help="Print one JSON object and nothing else.")] = (
        False
    )


def command(
    app: Typer, name: str | None = None, **help: Any
) -> Callable[[Callable[..., None]], Any]:
    """Add a command, with the options of each `Group` it takes, and `--plugin` and `--json`."""

    def add(function: Callable[..., None]) -> Any:
        own = signature(function).parameters
        groups = {
            n: p.annotation
            for n, p in own.items()
            if isinstance(p.annotation, type) and issubclass(p.annotation, Group)
        }
        listed: list[Parameter] = []
        for key, parameter in own.items():
            listed += signature(groups[key]).parameters.values() if key in groups else [parameter]
        listed += signature(_Everywhere).parameters.values()
        shown = [each.replace(kind=Parameter.KEYWORD_ONLY) for each in listed]

        @wraps(function)
        def run(plugins: list[Path] | None, as_json: bool, **values: Any) -> None:
            # What is imported so far will last, so never search it for garbage, even at exit.
            # This comes before users' code, whose open files must still be finalised.
            gc.freeze()
            gc.enable()
            results.open(as_json)
            for file in plugins or ():
                bitbeast.load_plugin(file)
            made = {
                n: kind(**{k: values.pop(k) for k in signature(kind).parameters})
                for n, kind in groups.items()
            }
            function(**made, **values)

        run.__signature__ = signature(function).replace(parameters=shown)  # type: ignore[attr-defined]
        run.__annotations__ = {each.name: each.annotation for each in shown}
        return app.command(name or function.__name__.replace("_", "-"), **help)(run)

    return add


def _assignment(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise bitbeast.InputError(f"--set takes KEY=VALUE, not {text!r}")
    try:
        return key, tomllib.loads(f"value = {value}")["value"]
    except (tomllib.TOMLDecodeError, RecursionError):
        word = value.strip()  # which needs no quotes
        return key, {"true": True, "false": False}.get(word.lower(), word)


def assigned(
    assignments: list[str] | None, call: Callable[..., Any] | None = None
) -> dict[str, Any]:
    """The keys of `--set`. If they will be keywords of `call`, none may be its own parameter."""
    settings = dict(map(_assignment, assignments or ()))
    own = signature(call).parameters.values() if call else ()
    for key in settings.keys() & {"ancestor", *(p.name for p in own if p.default is not None)}:
        raise bitbeast.InputError(f"unknown key {key!r}")
    return settings
