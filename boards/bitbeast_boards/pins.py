"""Pin files: which wire each sensor and motor is on, and its calibration."""

import json
import re
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import Field

from bitbeast_hdl.hookup import Hookup, Input, Line, Output
from bitbeast_model import Controller, Motor, Sensor
from bitbeast_model.documents import Document, check_version, lower_keys, parse_toml, read_text
from bitbeast_tools.errors import InputError, unknown

from .board import BUTTON, Board

VERSION = 1
SHORTEST_PULSE, LONGEST_PULSE = 500, 2500  # µs

T = TypeVar("T")
Pair = Annotated[list[T], Field(min_length=2, max_length=2)]
Number = Annotated[float, Field(ge=-1e9, le=1e9)]


class _Switch(Document):
    pin: str
    values: Pair[Number] | None = None


class _Encoder(Document):
    pins: Pair[str]
    per_count: Number
    zero: Number = 0.0


class _Analog(Document):
    channel: int = Field(ge=0, le=7)
    counts: Pair[Number] = [0, 1023]
    values: Pair[Number] | None = None


class _Servo(Document):
    pin: str
    microseconds: Pair[Number]
    values: Pair[Number]


class _Bridge(Document):
    pins: Pair[str]
    full: Number | None = None


class _Converter(Document):
    cs: str
    clk: str
    din: str
    dout: str


class _File(Document):
    version: int = VERSION
    arm: str = BUTTON
    mcp3008: _Converter | None = None
    sensors: dict[str, dict[str, Any]] = {}
    motors: dict[str, dict[str, Any]] = {}


_SENSORS: dict[str, type[Document]] = {
    "switch": _Switch,
    "encoder": _Encoder,
    "encoder-speed": _Encoder,
    "analog": _Analog,
}
_MOTORS: dict[str, type[Document]] = {
    "servo": _Servo,
    "bridge": _Bridge,
    "bridge-direction": _Bridge,
}


def _line(xs: list[float], ys: list[float], what: str) -> Line:
    if abs(xs[0] - xs[1]) < 1e-9 or abs(ys[0] - ys[1]) < 1e-9:
        raise InputError(f"the two points of {what} must differ")
    return Line.through(xs, ys)


class _Reader:
    def __init__(self, board: Board, tick: float) -> None:
        self._board, self._pins, self._tick = board, board.header_pins(), tick
        self._users = board.own_pins()
        self._encoders: dict[tuple[str, ...], list[str]] = {}

    def claim(self, given: str, user: str) -> str:
        """Returns the name of its port."""
        name = re.sub(r"[\s:_]+", ".", given.strip().lower())
        if name not in self._pins:
            problem = unknown("pin", given, self._pins)
            raise InputError(
                f"the {self._board.name} has no pin {given!r}: {problem.partition('; ')[2]}"
            )
        if self._pins[name] in self._users:
            raise InputError(
                f"the pin {name} is used twice: for {self._users[self._pins[name]]}, and for {user}"
            )
        self._users[self._pins[name]] = user
        return self._board.port_of(name)

    def sensor(self, sensor: Sensor, kind: str, entry: Any) -> Input:
        user = f"the sensor {sensor.name!r}"
        if kind.startswith("encoder"):
            if not 1e-9 < abs(entry.per_count) < 1e9:
                raise InputError("per_count cannot be 0, or anywhere near it")
            # One encoder may give both an angle and a speed.
            wires, speed = tuple(map(str.lower, entry.pins)), kind == "encoder-speed"
            pins = self._encoders.pop((f"{not speed}", *wires), None)
            if pins is None:
                pins = self._encoders[f"{speed}", *wires] = [
                    self.claim(p, user) for p in entry.pins
                ]
            line = Line(entry.per_count / (self._tick if speed else 1), entry.zero)
            return Input("speed" if speed else "position", pins, line)
        values = entry.values or [sensor.low, sensor.high]
        if kind == "switch":
            wired = Input(kind, [self.claim(entry.pin, user)], _line([0, 1], values, "values"))
        else:
            wired = Input(
                kind, [], _line(entry.counts, values, "counts and of values"), entry.channel
            )
        least, most = sorted([wired.value(0), wired.value(1 if kind == "switch" else 1023)])
        if most <= sensor.low or least >= sensor.high:
            raise InputError(
                f"its values run from {least:g} to {most:g}, and never enter its range of "
                f"{sensor.low:g} to {sensor.high:g} {sensor.unit}".strip()
            )
        return wired

    def motor(self, motor: Motor, kind: str, entry: Any) -> Output:
        user = f"the motor {motor.name!r}"
        if kind != "servo":
            full = max(-motor.low, motor.high) if entry.full is None else entry.full
            pins = [self.claim(pin, user) for pin in entry.pins]
            return Output(
                kind.removeprefix("bridge-"), pins, _line([0, full], [0, 1], "0 and full")
            )
        line = _line(entry.values, entry.microseconds, "microseconds and of values")
        for end in (motor.low, motor.high):
            if not SHORTEST_PULSE <= round(line(end)) <= LONGEST_PULSE:
                raise InputError(
                    f"it asks for {end:g}, a pulse of {line(end):.0f} µs, and servos take "
                    f"{SHORTEST_PULSE} to {LONGEST_PULSE:,}"
                )
        return Output(kind, [self.claim(entry.pin, user)], line.then(Line(1e-6, 0)))


def _wired(
    what: str, ends: Any, tables: dict[str, Any], kinds: dict[str, type[Document]], wire: Any
) -> list[Any]:
    """Each sensor or motor, by its table."""
    given, names = lower_keys(tables), lower_keys({end.name: end for end in ends})
    for name in given.keys() - names.keys():
        raise InputError(unknown(what, name, [end.name for end in ends]))
    found = []
    for name, end in names.items():
        if name not in given:
            raise InputError(
                f"the {what} {end.name!r} is not mapped; "
                f"add a table [{what}s.{json.dumps(end.name)}]"
            )
        try:
            entry = lower_keys(given[name])
            if (kind := str(entry.pop("kind", "")).strip().lower().replace("_", "-")) not in kinds:
                raise InputError(unknown("kind", kind, kinds))
            found.append(wire(end, kind, kinds[kind].parse(entry)))
        except InputError as error:
            raise InputError(f"the {what} {end.name!r}: {error}") from None
    return found


def read_pins(path: Path, controller: Controller, board: Board) -> Hookup:
    data, reader = parse_toml(read_text(path), path), _Reader(board, controller.network.model.tick)
    try:
        check_version(data, "pin file", VERSION)
        file = _File.parse(data)
        on_board = file.arm.strip().lower() == BUTTON
        if on_board and not board.has_button:
            raise InputError(f"the {board.name} has no button; give arm a pin")
        arm = BUTTON if on_board else reader.claim(file.arm, "arming")
        spi = [reader.claim(pin, f"the MCP3008's {key}") for key, pin in file.mcp3008 or ()]
        inputs = _wired("sensor", controller.sensors, file.sensors, _SENSORS, reader.sensor)
        outputs = _wired("motor", controller.motors, file.motors, _MOTORS, reader.motor)
        analog = any(each.kind == "analog" for each in inputs)
        if analog and not spi:
            raise InputError("an analog sensor needs a table [mcp3008], with cs, clk, din and dout")
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return Hookup(inputs, outputs, arm, spi * analog)
