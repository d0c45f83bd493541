"""Genes for a controller's two ends: each sensor's gain and offset, and each motor's range."""

from collections.abc import Sequence
from dataclasses import replace

from bitbeast_model.levels import Count, Field
from bitbeast_model.scaling import Motor, Sensor

from ..genomes.genes import Run

TOP = 64
"""The genes have this many steps whatever the neurons' width, and so a code for their middle."""
GENE = Run(Field(Count(0, TOP), None), 1, daring=0.3)
PLAIN_GAIN, PLAIN_TRIM = [TOP // 2, TOP // 2], [TOP // 2, TOP]
"""The codes that change nothing."""


def amplified(sensor: Sensor, codes: Sequence[int], bits: int, top: int | None) -> Sensor:
    """The gain runs from 1/2 to 8, and the offset over half of the signal's range.

    Both change least about their middle codes. Otherwise a search starts among saturated sensors.
    """
    up, aside = (2 * code / TOP - 1 for code in codes)
    gain, offset = 2 ** (up * up * (3 if up > 0 else -1)), aside * abs(aside) / 4
    return sensor.amplified(gain, offset, bits, top)


def trimmed(motor: Motor, codes: Sequence[int]) -> Motor:
    """A linear motor keeps to a part of its range: a centre, and a reach on either side."""
    if motor.kind != "linear":
        return motor
    span = motor.high - motor.low
    centre, reach = motor.low + span * codes[0] / TOP, span / 2 ** (6 - 5 * codes[1] / TOP)
    return replace(motor, low=max(motor.low, centre - reach), high=min(motor.high, centre + reach))
