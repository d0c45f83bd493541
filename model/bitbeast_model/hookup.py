"""How a controller is wired to a robot, and the integer programs that stand between the two.

The gateware of a board with no host and the Arduino sketch are both made from these.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from . import imu
from .controller import Controller
from .operations import Value, clamp, lookup, saturate, select
from .scaling import Affine, Sensor
from .tracing import Program, Span, variable
from .unrolled import motor_signals

DEBOUNCE_SECONDS = 0.005
SERVO_SECONDS = 0.02
"""From one pulse for a servo to the next."""
RELEASED_SECONDS = 0.02
"""How long the arming button must have been up, so that a stuck one arms nothing."""
COUNT_BITS, ANALOG_BITS = 24, 10
PULSES = 800, 2200
"""The shortest and the longest pulse of an RC receiver, in µs. Any other is noise."""
PULSE_SECONDS, ORDER_SECONDS = 0.1, 0.5
"""How long a receiver's pulse, and a packet of orders, stays in force."""
ORDERS_BEGIN = 255
"""The byte that begins a packet. A smaller byte follows for each order."""
NO_ORDER = 127
"""The order that asks for nothing."""
_DEAD_BAND = 20  # µs, either side of a stick's middle
_DIGITS = 10
"""Significant bits kept of a calibration's slope, which is then right to 0.1%."""
_COUNTS = -(1 << COUNT_BITS - 1), (1 << COUNT_BITS - 1) - 1
SPANS: dict[str, Span] = {
    "switch": (0, 1),
    "analog": (0, (1 << ANALOG_BITS) - 1),
    "position": _COUNTS,
    "speed": _COUNTS,
    "pulse": (0, PULSES[1]),
    "byte": (0, ORDERS_BEGIN - 1),
}
"""The range of each kind of input's count. A pulse counts 0 while none arrives."""


class Line(NamedTuple):
    slope: float
    intercept: float

    @classmethod
    def through(cls, xs: Sequence[float], ys: Sequence[float]) -> "Line":
        slope = (ys[1] - ys[0]) / (xs[1] - xs[0])
        return cls(slope, ys[0] - slope * xs[0])

    def __call__(self, x: float) -> float:
        return self.slope * x + self.intercept

    def then(self, other: "Line") -> "Line":
        return Line(self.slope * other.slope, other(self.intercept))


class Input(NamedTuple):
    """`kind` is `imu` or one of `SPANS`. `value` is from a count to the sensor's unit.

    `channel` is the converter's channel for `analog`, a place in `imu.PER_UNIT` for `imu`, a place
    in the packet for `byte`, and the microseconds of a centred stick for `pulse`.
    """

    kind: str
    pins: Sequence[str]
    value: Line
    channel: int = 0
    limits: Sequence[float] | None = None
    """The least and the greatest value, if those are narrower than the sensor's range."""


class Output(NamedTuple):
    """`kind` is servo, bridge or direction. `drive` gives a pulse's seconds, or a signed duty."""

    kind: str
    pins: Sequence[str]
    drive: Line


class Imu(NamedTuple):
    """`pins` are SCL and SDA. For each of the robot's axes, `axes` has the chip's and a sign."""

    pins: Sequence[str]
    address: int
    axes: Sequence[tuple[int, int]]


def _along(line: Line, x: Value, low: int, high: int) -> Value:
    """`line(x)`, rounded, from `low` to `high`."""
    least, most = x.bounds
    if least == 0 and most < 16:
        return lookup([clamp(math.floor(line(n) + 0.5), low, high) for n in range(most + 1)], x)
    first, last = sorted((end - line.intercept) / line.slope for end in (low, high))
    least, most = clamp(math.floor(first), least, most), clamp(math.ceil(last), least, most)
    if max(map(abs, x.bounds)) > 1 << 17:
        x = clamp(x, least, most)
    # Each digit of the factor costs an adder. The line is exact at its middle.
    shift = max(0, _DIGITS - math.frexp(line.slope)[1])
    factor, middle = round(line.slope * (1 << shift)), (least + most) / 2
    offset = round((line(middle) + 0.5) * (1 << shift) - factor * middle)
    return saturate(Affine(factor, offset, shift)(x), low, high)


def _reading(sensor: Sensor, wired: Input, count: Value, top: int) -> Value:
    line = wired.value.then(Line.through((sensor.low, sensor.high), (0, sensor.full(top))))
    ends = (sensor.reading(end, top) for end in wired.limits or (sensor.low, sensor.high))
    if wired.kind == "pulse":
        near = (count >= wired.channel - _DEAD_BAND) & (count <= wired.channel + _DEAD_BAND)
        count = select(near | (count == 0), wired.channel, count)
    return _along(line, count, *ends)


class Hookup(NamedTuple):
    """A pin is the name of a port. `spi` has the converter's cs, sclk, mosi and miso, if any."""

    inputs: Sequence[Input]
    outputs: Sequence[Output]
    arm: str
    baud: int
    spi: Sequence[str] = ()
    imu: Imu | None = None
    led: str | None = None

    def directions(self) -> dict[str, str]:
        """Each pin, as "i" or "o", or "io" for an open drain."""
        read = [self.arm, *(pin for each in self.inputs for pin in each.pins), *self.spi[3:]]
        driven = [*(pin for each in self.outputs for pin in each.pins), *self.spi[:3]]
        driven += filter(None, [self.led])
        shared = dict.fromkeys(self.imu.pins if self.imu else (), "io")
        return dict.fromkeys(read, "i") | dict.fromkeys(driven, "o") | shared

    @property
    def packet(self) -> int:
        """How many orders come as serial bytes."""
        return sum(each.kind == "byte" for each in self.inputs)

    def memory(self, controller: Controller) -> dict[str, Span]:
        """What `sensing` keeps from tick to tick. Each is 0 at first, and once the IMU is lost."""
        return imu.TiltFilter(controller.network.model.tick).state if self.imu else {}

    def sensing(self, controller: Controller) -> Program:
        """From each `count_I`, the IMU's `sample_I`, `armed` and `memory`, to each `reading_I`.

        It also gives the next `memory`.
        """
        model, results, felt = controller.network.model, dict[str, Value](), list[Value]()
        if self.imu:
            old = {key: variable(key, span) for key, span in self.memory(controller).items()}
            forces, rates = (
                [
                    sign * variable(f"sample_{first + axis}", imu.COUNTS)
                    for axis, sign in self.imu.axes
                ]
                for first in (0, 3)
            )
            armed = variable("armed", (0, 1))
            results, given = imu.TiltFilter(model.tick).step(old, forces, rates, armed)
            felt = [given[name] for name in imu.PER_UNIT]
        for n, (sensor, wired) in enumerate(zip(controller.sensors, self.inputs, strict=True)):
            own = wired.kind in SPANS
            count = variable(f"count_{n}", SPANS[wired.kind]) if own else felt[wired.channel]
            results[f"reading_{n}"] = _reading(sensor, wired, count, model.signal.top)
        return Program.of(results)

    def driving(self, controller: Controller, a_second: int, full_duty: int) -> Program:
        """From the neurons' variables to each `drive_I`: a pulse's length, or a signed duty."""
        model, drives = controller.network.model, {}
        steps = controller.steps(motor_signals(controller.network))
        motors = zip(controller.motors, steps, self.outputs, strict=True)
        for n, (motor, step, wired) in enumerate(motors):
            servo = wired.kind == "servo"
            line = Line.through((0, motor.steps(model.signal.top)), (motor.low, motor.high))
            line = line.then(wired.drive).then(Line(a_second if servo else full_duty, 0))
            ends = (
                (0, round(SERVO_SECONDS * a_second) // 4 - 1) if servo else (-full_duty, full_duty)
            )
            drives[f"drive_{n}"] = _along(line, step, *ends)
        return Program.of(drives)
