"""A network with names for its parts, and its JSON form. docs/controllers.md describes the form."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pydantic

from bitbeast_tools.errors import InputError, unknown

from .definition import DEFAULT_TICK, NeuronModel
from .documents import Bits, Caseless, Document, check_version, lower_keys, read_json
from .levels import Choice, Field
from .network import Network, Schedule, Wiring, table_sizes
from .registry import neuron_model
from .scaling import MAX_READING_BITS, Motor, Sensor

FORMAT, VERSION = "bitbeast-controller", 1


class _Link(Document):
    source: str = pydantic.Field(alias="from")
    to: str
    weight: float | None = None
    kind: Caseless[str] | None = None


class _Quantity(Document):
    low: float
    high: float
    unit: str = ""


class _Sensor(_Quantity):
    bits: int | None = pydantic.Field(None, ge=1, le=MAX_READING_BITS)
    gain: int | float = pydantic.Field(1, ge=-(1 << 24), le=1 << 24)
    offset: int | float = pydantic.Field(0, ge=-(1 << 40), le=1 << 40)
    shift: int = pydantic.Field(0, ge=0, le=30)


class _Motor(_Quantity):
    kind: Caseless[str] = "linear"
    ties: list[int] = []
    places: int | None = pydantic.Field(None, ge=-12, le=16)


class _File(Document):
    format: Caseless[Literal["bitbeast-controller"]]
    version: int
    model: str
    bits: Bits
    weight_bits: int | None = None
    state_bits: int | None = None
    tick: float = DEFAULT_TICK
    timing: Caseless[str] = "sync"
    iterations: int = 1
    jitter: int = 0
    start: Caseless[Literal["random", "rest"]] = "rest"
    inputs: list[str] = []
    neurons: dict[str, dict[str, Any]]
    links: list[_Link] = []
    outputs: dict[str, str]
    sensors: dict[str, _Sensor] = {}
    motors: dict[str, _Motor] = {}
    spaces: dict[str, Any] | None = None


@dataclass(frozen=True)
class Controller:
    """There is a sensor for each input. The motors take the network's outputs in turn."""

    network: Network
    sensors: tuple[Sensor, ...]
    neurons: tuple[str, ...]
    motors: tuple[Motor, ...]
    spaces: dict[str, Any] | None = None
    """The form of its task's observations and actions, if they are more than rows of numbers."""
    bare: tuple[Sensor | Motor, ...] = ()
    """The sensors and motors that its file has no entry for, and that are written without one."""

    @property
    def inputs(self) -> tuple[str, ...]:
        return tuple(sensor.name for sensor in self.sensors)

    @property
    def outputs(self) -> tuple[str, ...]:
        return tuple(name for motor in self.motors for name in motor.outputs)

    def steps(self, levels: Sequence[Any]) -> list[Any]:
        """Each motor's step, from the levels of the outputs."""
        top, rest = self.network.model.signal.top, iter(levels)
        return [motor.step([next(rest) for _ in motor.outputs], top) for motor in self.motors]

    @classmethod
    def read(cls, path: str | Path) -> Controller:
        return read_json(Path(path), cls.from_json)

    def to_text(self) -> str:
        return json.dumps(self.to_json(), indent=1) + "\n"

    @classmethod
    def from_json(cls, data: Any) -> Controller:
        check_version(data, "controller", VERSION)
        file = _File.parse(data)
        model = neuron_model(
            file.model,
            file.bits,
            weight_bits=file.weight_bits,
            state_bits=file.state_bits,
            tick=file.tick,
        )
        names = [*file.neurons, *file.inputs]
        for name, count in Counter(name.strip().lower() for name in names).items():
            if count > 1 or not name:
                raise InputError(f"each neuron and input needs a name of its own, unlike {name!r}")
        signals = {name.strip().lower(): index for index, name in enumerate(names)}

        def find(name: str, among: int, what: str) -> int:
            if (index := signals.get(name.strip().lower(), among)) >= among:
                raise InputError(unknown(what, name, names[:among]))
            return index

        links: list[list[_Link]] = [[] for _ in file.neurons]
        for link in file.links:
            links[find(link.to, len(links), "neuron")].append(link)
        sensors = [Sensor(name) for name in file.inputs]
        for name, sensor in file.sensors.items():
            if (at := signals.get(name.strip().lower(), -1) - len(links)) < 0:
                raise InputError(unknown("input", name, file.inputs))
            if model.bits and (sensor.gain % 1 or sensor.offset % 1):
                raise InputError(f"the gain and offset of {name!r} must be whole numbers")
            sensors[at] = replace(sensors[at], **sensor.model_dump())
        motors = _motors(file)
        wiring = Wiring(
            len(file.inputs),
            [[find(link.source, len(names), "source") for link in own] for own in links],
            [find(name, len(links), "neuron") for name in file.outputs.values()],
        )
        in_order = [link for own in links for link in own]
        neurons = [
            _neuron(model, name, lower_keys(given), size)
            for (name, given), size in zip(
                file.neurons.items(), table_sizes(model, wiring), strict=True
            )
        ]
        network = Network(
            model,
            wiring,
            np.array([_weight(model, link) for link in in_order]),
            np.array([parameters for parameters, _ in neurons]),
            Schedule(file.timing, file.iterations, file.jitter, file.start == "random"),
            np.array([_kind(model, link) for link in in_order]),
            np.array([entry for _, table in neurons for entry in table]),
        )
        for link, kind in zip(in_order, network.kinds, strict=True):
            if link.kind not in (None, list(model.links)[kind]):
                raise InputError(f"a neuron of the type of {link.to!r} takes no {link.kind} links")
        entered = {name.strip().lower() for name in file.sensors}
        bare: list[Sensor | Motor] = [s for s in sensors if s.name.strip().lower() not in entered]
        bare += [motor for motor in motors if motor.name not in file.motors]
        return cls(network, tuple(sensors), tuple(file.neurons), motors, file.spaces, tuple(bare))

    def to_json(self) -> dict[str, Any]:
        network, model = self.network, self.network.model
        wiring, schedule, names = network.wiring, network.schedule, self.neurons + self.inputs
        neurons = {}
        tables = np.split(network.tables, network.table_starts[1:])
        for name, codes, table in zip(self.neurons, network.parameters, tables, strict=True):
            unused = model.unused(model.type_of(codes))
            neurons[name] = {
                key: _written(field, code)
                for (key, field), code in zip(model.parameter_fields.items(), codes, strict=True)
                if key not in unused and not (field.optional and code == field.absent)
            } | ({"table": table.tolist()} if model.has_table else {})
        links = [
            {"from": names[source], "to": names[target]}
            | ({"weight": weight.item()} if model.weight else {})
            | ({"kind": list(model.links)[kind]} if model.chooses_kinds else {})
            for source, target, weight, kind in zip(
                wiring.sources, wiring.targets, network.weights, network.kinds, strict=True
            )
        ]
        others = {key: width for key, width in vars(model.widths).items() if width != model.bits}
        return {
            "format": FORMAT,
            "version": VERSION,
            "model": model.name,
            "bits": model.bits or "float",
            **others,
            "tick": model.tick,
            "timing": schedule.timing,
            "iterations": schedule.iterations,
            "jitter": schedule.jitter,
            "start": "random" if schedule.random_start else "rest",
            "inputs": list(self.inputs),
            "neurons": neurons,
            "links": links,
            "outputs": {key: names[n] for key, n in zip(self.outputs, wiring.outputs, strict=True)},
            "sensors": {s.name: _described(s) for s in self.sensors if s not in self.bare},
            "motors": {m.name: _described(m) for m in self.motors if m not in self.bare},
            **({"spaces": self.spaces} if self.spaces else {}),
        }


def _described(end: Sensor | Motor) -> dict[str, Any]:
    return {
        key: list(value) if key == "ties" else value
        for key, value in vars(end).items()
        if key in ("low", "high") or value != getattr(type(end), key, end.name)
    }


def _motors(file: _File) -> tuple[Motor, ...]:
    """In the order of the outputs. An output that no motor takes is a motor from 0 to 1."""
    given = [
        Motor(name, motor.low, motor.high, motor.unit, motor.kind, tuple(motor.ties), motor.places)
        for name, motor in file.motors.items()
    ]
    firsts = {motor.outputs[0].lower(): motor for motor in given}
    names, motors, at = [name.lower() for name in file.outputs], list[Motor](), 0
    while at < len(names):
        motors.append(firsts.get(names[at]) or Motor(list(file.outputs)[at], 0.0, 1.0))
        taken = [name.lower() for name in motors[-1].outputs]
        if names[at : at + len(taken)] != taken:
            motors.pop()
            break
        at += len(taken)
    for motor in given:
        if motor not in motors:
            wanted = ", ".join(motor.outputs)
            raise InputError(f"the motor {motor.name!r} needs these outputs, in a row: {wanted}")
    return tuple(motors)


def _written(field: Field, code: np.generic) -> Any:
    if isinstance(field.declared, Choice):
        return field.declared.names[int(code)]
    return code.item() if field.continuous else int(code) // field.stride


def _code(field: Field, given: Any, what: str) -> float:
    if given is None:
        if field.optional:
            return field.absent
        raise InputError(f"{what} is missing")
    if isinstance(field.declared, Choice):
        if (name := str(given).lower()) not in field.declared.names:
            raise InputError(f"{what}: {unknown('choice', given, field.declared.names)}")
        return field.declared.names.index(name)
    low, high = field.limits
    high = high if field.continuous else high // field.stride
    in_range = type(given) in (int, float) and low <= given <= high
    if not in_range or not (field.continuous or given == int(given)):
        sort = "a number" if field.continuous else "a whole number"
        raise InputError(f"{what} must be {sort} from {low} to {high}, not {given!r:.40}")
    return given * field.stride


def _neuron(
    model: NeuronModel, name: str, given: dict[str, Any], entries: int
) -> tuple[list[float], list[float]]:
    fields, unused = model.parameter_fields, set[str]()
    if len(model.members) > 1:
        member = _code(fields["type"], given.get("type"), f"the type of neuron {name!r}")
        unused = model.unused(int(member))
    keys = [*(key for key in fields if key not in unused), *["table"] * model.has_table]
    for key in given:
        if key not in keys:
            raise InputError(f"neuron {name!r}: {unknown('parameter', key, keys)}")
    table = given.get("table", [])
    if not isinstance(table, list) or len(table) != entries:
        raise InputError(f"neuron {name!r} needs a table of {entries} entries")
    return (
        [
            field.limits[0]
            if key in unused
            else _code(field, given.get(key), f"the {key} of neuron {name!r}")
            for key, field in fields.items()
        ],
        [_code(model.signal, entry, f"each entry of neuron {name!r}") for entry in table],
    )


def _weight(model: NeuronModel, link: _Link) -> float:
    what = f"the weight from {link.source!r} to {link.to!r}"
    if model.unit_weights and link.weight is None:
        return model.weight_field.code(1)
    if model.weight:
        return _code(model.weight_field, link.weight, what)
    if link.weight is not None:
        raise InputError(f"{model.name} links have no weights; remove {what}")
    return 0


def _kind(model: NeuronModel, link: _Link) -> int:
    if link.kind is None:
        return 0
    if not model.chooses_kinds:
        raise InputError(f"{model.name} links take no kind; remove it from the link to {link.to!r}")
    if link.kind not in model.links:
        raise InputError(unknown("kind of link", link.kind, model.links))
    return list(model.links).index(link.kind)
