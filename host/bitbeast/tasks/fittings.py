"""Genes for a controller's two ends: sensors' gains and offsets, and motors' ranges and ties."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bitbeast.genomes.genes import Run
from bitbeast_model.levels import Count, Field
from bitbeast_model.scaling import Motor, Sensor

TOP = 64
"""The genes have this many steps whatever the neurons' width, and so a code for their middle."""
GENE = Run(Field(Count(0, TOP), None), 1, daring=0.3)
PLAIN_GAIN, PLAIN_TRIM = [TOP // 2, TOP // 2], [TOP // 2, TOP]
"""The codes that change nothing."""
PRECEDENCE, PLAIN_PRECEDENCE = Run(Field(Count(0, 4095), None), 1), [2048]
"""For each output of a choice. Narrow outputs often tie, and a fixed order favours the first."""


_LOOSEST = 32
"""A raw range of so many reaches still leaves 256 readings of 12 bits among the levels."""


def can_tie(motor: Motor) -> bool:
    return motor.kind == "choice" and len(motor.outputs) > 1


def ranked(motor: Motor, codes: Iterator[int]) -> Motor:
    """A choice takes a code for each output, and the higher code wins a tie."""
    if not can_tie(motor):
        return motor
    own = [-next(codes) for _ in motor.outputs]
    return replace(motor, ties=tuple(sorted(range(len(own)), key=own.__getitem__)))


def amplified(sensor: Sensor, codes: Sequence[int], bits: int, top: int | None) -> Sensor:
    """The gain runs from 1/2 to 8, and the offset over half of the signal's range.

    Both change least about their middle codes. Otherwise a search starts among saturated sensors.
    """
    up, aside = (2 * code / TOP - 1 for code in codes)
    gain, offset = 2 ** (up * up * (3 if up > 0 else -1)), aside * abs(aside) / 4
    return sensor.amplified(gain, offset, bits, top)


def windowed(
    sensor: Sensor, centre: float, reach: float, bounded: bool, bits: int, top: int | None
) -> Sensor:
    """Its levels run over `reach` on either side of `centre`.

    Raw readings keep their range, unless that would blunt them, or is too small and not `bounded`.
    """
    low, high = sensor.low, sensor.high
    if bounded:
        centre, reach = min(max(centre, low), high), min(reach, high - low)
    if high - low > _LOOSEST * reach or not (
        bounded or (low <= centre - reach and centre + reach <= high)
    ):
        unit = 10.0 ** math.floor(math.log10(reach))
        ends = (
            math.floor((centre - 2 * reach) / unit) * unit,
            math.ceil((centre + 2 * reach) / unit) * unit,
        )
        low, high = (max(low, ends[0]), min(high, ends[1])) if bounded else ends
    gain = (high - low) / (2 * reach)
    offset = ((low + high) / 2 - centre) / (2 * reach)
    return replace(sensor, low=low, high=high).amplified(gain, offset, bits, top)


def trimmed(motor: Motor, codes: Sequence[int]) -> Motor:
    """A linear motor keeps to a part of its range: a centre, and a reach on either side."""
    if motor.kind != "linear":
        return motor
    span = motor.high - motor.low
    centre, reach = motor.low + span * codes[0] / TOP, span / 2 ** (6 - 5 * codes[1] / TOP)
    return replace(motor, low=max(motor.low, centre - reach), high=min(motor.high, centre + reach))
