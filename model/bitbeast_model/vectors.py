"""Test vectors for an export: readings, and the commands that the golden model gives for them."""

from typing import NamedTuple

import numpy as np

from .unrolled import Unrolled


class Vector(NamedTuple):
    readings: list[int]
    commands: list[int]


def vectors(unrolled: Unrolled, ticks: int) -> list[Vector]:
    """From a reset. Readings drift, hold and jump, near the middle and the ends by turns."""
    controller, golden, rng = unrolled.controller, unrolled.golden(), np.random.default_rng(0)
    top, sensors, found = controller.network.model.signal.top, controller.sensors, []
    fulls, signals = np.array([sensor.full(top) for sensor in sensors]), rng.random(len(sensors))
    for tick in range(ticks):
        spread = (0.3, 0.03, 1.5)[tick // 25 % 3]
        jumps = rng.random(len(sensors)) < 0.3
        signals = np.where(jumps, 0.5 + spread * rng.standard_normal(len(sensors)), signals)
        readings = np.round(np.clip(signals, 0, 1) * fulls).astype(int).tolist()
        levels = [sensor.level(each, top) for sensor, each in zip(sensors, readings, strict=True)]
        steps = zip(controller.motors, controller.steps(golden.step(levels)), strict=True)
        found.append(Vector(readings, [int(motor.command(step, top)) for motor, step in steps]))
    return found
