"""Pin files: which wire each sensor and motor is on, and its calibration."""

import json
import re
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import numpy as np
from pydantic import Field

from bitbeast_model import Controller, Motor, Sensor, imu
from bitbeast_model.documents import Document, check_version, lower_keys, parse_toml, read_text
from bitbeast_model.hookup import NO_ORDER, PULSES, SPANS, Hookup, Imu, Input, Line, Output
from bitbeast_model.protocol import BAUDS
from bitbeast_tools.errors import InputError, about, unknown

from .board import BUTTON
from .pin_names import Pins

VERSION = 1
_REGULATED = {"N m": "torque", "N": "force", "rad/s": "speed", "m/s": "speed"}
_REGULATED |= dict.fromkeys(("rad", "m"), "position")
"""What a duty cannot give, by a motor's unit."""
SHORTEST_PULSE, LONGEST_PULSE, _LEAST_A_RADIAN = 500, 2500, 40  # µs

T = TypeVar("T")
Pair = Annotated[list[T], Field(min_length=2, max_length=2)]
Number = Annotated[float, Field(ge=-1e9, le=1e9)]
Pin = str | int


class _Switch(Document):
    pin: Pin
    values: Pair[Number] | None = None


class _Encoder(Document):
    pins: Pair[Pin]
    per_count: Number
    zero: Number = 0.0


class _Analog(Document):
    channel: int | None = Field(None, ge=0, le=7)
    pin: Pin | None = None
    counts: Pair[Number] = [0, 1023]
    values: Pair[Number] | None = None


class _Inertial(Document):
    gives: str | None = None
    zero: Number = 0.0


class _Serial(Document):
    limits: Pair[Number] | None = None


class _Receiver(_Serial):
    pin: Pin
    microseconds: Pair[Annotated[float, Field(ge=PULSES[0], le=PULSES[1])]] = [1000, 2000]


class _Servo(Document):
    pin: Pin
    microseconds: Pair[Number]
    values: Pair[Number]


class _Bridge(Document):
    pins: Pair[Pin]
    full: Number | None = None
    regulated: bool = False


class _Converter(Document):
    cs: Pin
    clk: Pin
    din: Pin
    dout: Pin


class _Mpu6050(Document):
    scl: Pin | None = None
    sda: Pin | None = None
    address: Literal[0x68, 0x69] = 0x68
    axes: list[str] = Field(["x", "y", "z"], min_length=3, max_length=3)


class _File(Document):
    version: int = VERSION
    arm: Pin = BUTTON
    led: Pin | None = None
    baud: int | None = Field(None, ge=BAUDS[0], le=BAUDS[1])
    shared_pins: bool = False
    mcp3008: _Converter | None = None
    mpu6050: _Mpu6050 | None = None
    sensors: dict[str, dict[str, Any]] = {}
    motors: dict[str, dict[str, Any]] = {}


_SENSORS: dict[str, type[Document]] = {
    "switch": _Switch,
    "encoder": _Encoder,
    "encoder-speed": _Encoder,
    "analog": _Analog,
    "imu": _Inertial,
    "rc": _Receiver,
    "serial": _Serial,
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


def _axes(given: list[str]) -> list[tuple[int, int]]:
    found = [re.fullmatch(r"([+-]?)([xyz])", each.strip().lower()) for each in given]
    axes = [("xyz".index(each[2]), -1 if each[1] == "-" else 1) for each in found if each]
    if len(axes) < 3 or np.linalg.det([sign * np.eye(3)[axis] for axis, sign in axes]) < 0.5:
        raise InputError(
            f"no way of mounting the MPU-6050 gives the axes {given!r:.60}; name the chip's axis, "
            "such as -y, that lies along each of the robot's x, y and z"
        )
    return axes


class _Reader:
    def __init__(self, pins: Pins, tick: float) -> None:
        self._pins, self.claim, self._tick, self._orders = pins, pins.claim, tick, 0
        self._encoders: dict[tuple[str, ...], list[str]] = {}

    def imu(self, entry: _Mpu6050) -> Imu:
        named = {key: pin for key, pin in entry if key in ("scl", "sda") and pin is not None}
        if self._pins.built_in and named:
            raise InputError("an Arduino has its MPU-6050 on SCL and SDA; leave out scl and sda")
        if not self._pins.built_in and len(named) < 2:
            raise InputError("an IMU needs a table [mpu6050], with scl and sda")
        pins = [self.claim(pin, f"the MPU-6050's {key}") for key, pin in named.items()]
        return Imu(pins, entry.address, _axes(entry.axes))

    def _inertial(self, sensor: Sensor, entry: _Inertial) -> Input:
        if (name := (entry.gives or sensor.name).strip().lower()) not in imu.PER_UNIT:
            raise InputError(
                f"an IMU has no {name!r}; let `gives` be one of {', '.join(imu.PER_UNIT)}"
            )
        if not sensor.low < -entry.zero < sensor.high or abs(entry.zero) > 0.5:
            raise InputError(f"its zero of {entry.zero:g} is too large; give radians, not degrees")
        line = Line(1 / imu.PER_UNIT[name], -entry.zero)
        return Input("imu", [], line, list(imu.PER_UNIT).index(name))

    def _order(self, sensor: Sensor, entry: Any, user: str) -> Input:
        """The middle of a stick or of a byte asks for the middle of the sensor's range."""
        ends, limits = [sensor.low, sensor.high], entry.limits
        if limits and not limits[0] <= sum(ends) / 2 <= limits[1]:
            raise InputError(f"limits must be [low, high], on either side of {sum(ends) / 2:g}")
        if not isinstance(entry, _Receiver):
            self._orders += 1
            return Input(
                "byte", [], Line.through([0, 2 * NO_ORDER], ends), self._orders - 1, limits
            )
        middle = round(sum(entry.microseconds) / 2)
        line = _line([middle, entry.microseconds[1]], [sum(ends) / 2, ends[1]], "microseconds")
        return Input("pulse", [self.claim(entry.pin, user)], line, middle, limits)

    def _analog(self, entry: _Analog, values: list[float], user: str) -> Input:
        line = _line(entry.counts, values, "counts and of values")
        if self._pins.built_in and entry.pin is not None and entry.channel is None:
            return Input("analog", [self.claim(entry.pin, user)], line)
        if not self._pins.built_in and entry.channel is not None and entry.pin is None:
            return Input("analog", [], line, entry.channel)
        raise InputError("give a `pin` on an Arduino, or on an FPGA the `channel` of an MCP3008")

    def sensor(self, sensor: Sensor, kind: str, entry: Any) -> Input:
        user = f"the sensor {sensor.name!r}"
        if kind == "imu":
            return self._inertial(sensor, entry)
        if kind in ("rc", "serial"):
            return self._order(sensor, entry, user)
        if kind.startswith("encoder"):
            if not 1e-9 < abs(entry.per_count) < 1e9:
                raise InputError("per_count cannot be 0, or anywhere near it")
            # One encoder may give both an angle and a speed.
            wires, speed = tuple(str(pin).lower() for pin in entry.pins), kind == "encoder-speed"
            pins = self._encoders.pop((f"{not speed}", *wires), None)
            if pins is None:
                pins = self._encoders[f"{speed}", *wires] = [
                    self.claim(p, user) for p in entry.pins
                ]
            line = Line(entry.per_count / (self._tick if speed else 1), entry.zero)
            if abs(line.slope) > sensor.high - sensor.low:
                raise InputError(
                    f"one count is {line.slope:g} {sensor.unit}, which is more than its range; "
                    "per_count is the angle or the length of one count"
                )
            return Input("speed" if speed else "position", pins, line)
        values = entry.values or [sensor.low, sensor.high]
        if kind == "switch":
            wired = Input(kind, [self.claim(entry.pin, user)], _line([0, 1], values, "values"))
        else:
            wired = self._analog(entry, values, user)
        least, most = sorted(wired.value(end) for end in SPANS[kind])
        if most <= sensor.low or least >= sensor.high:
            raise InputError(
                f"its values run from {least:g} to {most:g}, and never enter its range of "
                f"{sensor.low:g} to {sensor.high:g} {sensor.unit}".strip()
            )
        return wired

    def motor(self, motor: Motor, kind: str, entry: Any) -> Output:
        user = f"the motor {motor.name!r}"
        if kind != "servo":
            if motor.unit in _REGULATED and not entry.regulated:
                raise InputError(
                    f"it asks for a {_REGULATED[motor.unit]}, and a bare bridge sets a voltage: "
                    + "wire it to a servo, or " * (motor.unit in ("rad", "m"))
                    + 'evolve with motors = "voltage", or give `regulated = true` if your driver '
                    f"holds the {_REGULATED[motor.unit]} that a duty stands for"
                )
            full = max(-motor.low, motor.high) if entry.full is None else entry.full
            pins = [self.claim(pin, user) for pin in entry.pins]
            return Output(
                kind.removeprefix("bridge-"), pins, _line([0, full], [0, 1], "0 and full")
            )
        line = _line(entry.values, entry.microseconds, "microseconds and of values")
        if motor.unit == "rad" and abs(line.slope) < _LEAST_A_RADIAN:
            raise InputError(f"its values {entry.values} look like degrees; give radians")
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
    for name in given:
        if name not in names:
            raise InputError(unknown(what, name, [end.name for end in ends]))
    found = []
    for name, end in names.items():
        if name not in given:
            raise InputError(
                f"the {what} {end.name!r} is not mapped; "
                f"add a table [{what}s.{json.dumps(end.name)}]"
            )
        with about(f"the {what} {end.name!r}"):
            entry = lower_keys(given[name])
            if (kind := str(entry.pop("kind", "")).strip().lower().replace("_", "-")) not in kinds:
                raise InputError(unknown("kind", kind, kinds))
            found.append(wire(end, kind, kinds[kind].parse(entry)))
    return found


def read_pins(path: Path, controller: Controller, pins: Pins) -> Hookup:
    data, reader = parse_toml(read_text(path), path), _Reader(pins, controller.network.model.tick)
    with about(path):
        check_version(data, "pin file", VERSION)
        file = _File.parse(data)
        pins.sharing, on_board = file.shared_pins, str(file.arm).strip().lower() == BUTTON
        arm = pins.button() if on_board else pins.claim(file.arm, "arming")
        led = None if file.led is None else pins.claim(file.led, "the LED")
        if file.mcp3008 and pins.built_in:
            raise InputError("an Arduino needs no [mcp3008]; give each analog sensor a `pin`")
        spi = [pins.claim(pin, f"the MCP3008's {key}") for key, pin in file.mcp3008 or ()]
        inputs = _wired("sensor", controller.sensors, file.sensors, _SENSORS, reader.sensor)
        outputs = _wired("motor", controller.motors, file.motors, _MOTORS, reader.motor)
        kinds = {each.kind for each in inputs}
        if "analog" in kinds and not (spi or pins.built_in):
            raise InputError("an analog sensor needs a table [mcp3008], with cs, clk, din and dout")
        inertial = reader.imu(file.mpu6050 or _Mpu6050.parse({})) if "imu" in kinds else None
    spi = spi if "analog" in kinds else []
    return Hookup(inputs, outputs, arm, file.baud or pins.baud, spi, inertial, led)
