"""Genes for a controller's two ends: each sensor's gain and offset, and each motor's range."""

from collections.abc import Sequence
from dataclasses import replace

from bitbeast_model.levels import Count, Field
from bitbeast_model.scaling import Motor, Sensor

from ..genomes.genes import Run

TOP = 64
"""The genes have this many steps whatever the neurons' width, and so a code for their middle."""
GENE = Run(Field(Count(0, TOP), None), 1)
PLAIN_GAIN, PLAIN_TRIM = [TOP // 4, TOP // 2], [TOP // 2, TOP]
"""The codes that change nothing."""


def amplified(sensor: Sensor, codes: Sequence[int], bits: int, top: int | None) -> Sensor:
    """The gain runs from 1/2 to 8, and the offset over half of the signal's range."""
    gain, offset = 2 ** (4 * codes[0] / TOP - 1), (codes[1] / TOP - 0.5) / 2
    return sensor.amplified(gain, offset, bits, top)


def trimmed(motor: Motor, codes: Sequence[int]) -> Motor:
    """A linear motor keeps to a part of its range: a centre, and a reach on either side."""
    if motor.kind != "linear":
        return motor
    span = motor.high - motor.low
    centre, reach = motor.low + span * codes[0] / TOP, span / 2 ** (6 - 5 * codes[1] / TOP)
    return replace(motor, low=max(motor.low, centre - reach), high=min(motor.high, centre + reach))
