"""How a controller is wired to a robot, with each calibration as a straight line."""

from collections.abc import Sequence
from typing import NamedTuple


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
    """`kind` is switch, position, speed or analog. `value` is from a count to the sensor's unit."""

    kind: str
    pins: Sequence[str]
    value: Line
    channel: int = 0


class Output(NamedTuple):
    """`kind` is servo, bridge or direction. `drive` gives a pulse's seconds, or a signed duty."""

    kind: str
    pins: Sequence[str]
    drive: Line


class Hookup(NamedTuple):
    """A pin is the name of a port. `spi` has the converter's cs, sclk, mosi and miso, if any."""

    inputs: Sequence[Input]
    outputs: Sequence[Output]
    arm: str
    spi: Sequence[str] = ()

    def directions(self) -> dict[str, str]:
        """Each pin, as "i" or "o"."""
        read = [self.arm, *(pin for each in self.inputs for pin in each.pins), *self.spi[3:]]
        driven = [*(pin for each in self.outputs for pin in each.pins), *self.spi[:3]]
        return dict.fromkeys(read, "i") | dict.fromkeys(driven, "o")
