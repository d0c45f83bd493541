"""The MPU-6050, and the integer filter that makes a tilt of what it reads.

The filter is traced, so simulation, gateware and sketches all run this one.
"""

import math
from collections.abc import Mapping, Sequence
from functools import reduce
from operator import and_

from .operations import Value, clamp, saturate, select
from .tracing import Span

SETUP = ((0x6B, 0x01), (0x1A, 0x03), (0x1B, 0x08), (0x1C, 0x08))
"""Registers and values: awake on the gyro's clock, a 44 Hz low pass, ±500 °/s, and ±4 g."""
FIRST_REGISTER, BYTES, TEMPERATURE = 0x3B, 14, (6, 7)
"""A sample is three forces, a temperature and three rates, each with its high byte first."""
COUNTS = -0x8000, 0x7FFF
PER_G, PER_RADIAN_A_SECOND = 8192, 65.5 * 180 / math.pi
PER_UNIT = dict.fromkeys(("roll", "pitch"), float(PER_G)) | dict.fromkeys(
    ("gyro_x", "gyro_y", "gyro_z"), PER_RADIAN_A_SECOND
)
"""The filter's outputs, and their counts for a radian, or for a radian a second."""
CALM_TICKS = 63
"""How long the chip must lie still before its gyro's zero is known."""
_STILL_PLACES = 6  # 64 counts, or about 1 °/s
_QUICK_PLACES, _FIRST_PLACES, _ZERO_PLACES = 3, 4, 9
"""Running means span 2^places ticks: a disarmed tilt, and the gyro's zero early and late."""
_TRUSTED_SECONDS = 1.3
"""For about so long the gyro counts more than the forces, which motion disturbs."""


class TiltFilter:
    """A complementary filter that is stepped once a tick. It takes an angle for its sine."""

    def __init__(self, tick: float) -> None:
        self._places = places = max(_QUICK_PLACES, round(math.log2(_TRUSTED_SECONDS / tick)))
        self._per_rate = round(tick * PER_G / PER_RADIAN_A_SECOND * (128 << places))
        tilt = -2 * PER_G << places, (2 * PER_G << places) - 1
        zero = COUNTS[0] << _ZERO_PLACES - 4, (-COUNTS[0] << _ZERO_PLACES - 4) - 1  # ±31 °/s
        self.state: dict[str, Span] = {"calm": (0, CALM_TICKS), "roll": tilt, "pitch": tilt}
        """Each is 0 at power-up."""
        self.state |= {f"zero_{axis}": zero for axis in "xyz"}

    def settled(self, forces: Sequence[Value]) -> dict[str, Value]:
        """The state once a gyro with no offset has lain still under these forces."""
        tilts = {"roll": forces[1] << self._places, "pitch": -forces[0] << self._places}
        return dict.fromkeys(self.state, 0) | tilts | {"calm": CALM_TICKS}

    def step(
        self,
        old: Mapping[str, Value],
        forces: Sequence[Value],
        rates: Sequence[Value],
        armed: Value,
    ) -> tuple[dict[str, Value], dict[str, Value]]:
        """The next state, and each of `PER_UNIT`. Until it is `armed`, it trusts the forces."""
        known, new, given = old["calm"] == CALM_TICKS, {}, {}
        for axis, rate in zip("xyz", rates, strict=True):
            given[f"gyro_{axis}"] = rate - (old[f"zero_{axis}"] >> _ZERO_PLACES)
        still = reduce(and_, ((each >> _STILL_PLACES) + 1 >> 1 == 0 for each in given.values()))
        for axis in "xyz":
            rate, key = given[f"gyro_{axis}"], f"zero_{axis}"
            later = select(armed, 0, select(still, rate, 0))
            learnt = select(known, later, rate << _ZERO_PLACES - _FIRST_PLACES)
            new[key] = saturate(old[key] + learnt, *self.state[key])
        new["calm"] = select(known | still, clamp(old["calm"] + 1, 0, CALM_TICKS), 0)
        for name, seen, about in (("roll", forces[1], "gyro_x"), ("pitch", -forces[0], "gyro_y")):
            error = seen - (old[name] >> self._places)
            pull = select(armed, error, error << self._places - _QUICK_PLACES)
            turned = given[about] * self._per_rate + 64 >> 7
            new[name] = saturate(old[name] + turned + pull, *self.state[name])
            given[name] = new[name] >> self._places
        return new, given
