"""The binding of harness.h."""

import ctypes
from collections.abc import Sequence
from ctypes import c_double, c_int32, c_void_p
from functools import cache

from bitbeast_firmware.kernel import kernel_sources
from bitbeast_model.definition import NeuronModel
from bitbeast_model.scaling import MOTOR_KINDS, Motor, Sensor
from bitbeast_tools.cache import packaged
from bitbeast_tools.compiler import c_library


def rest(motor: Motor) -> float:
    """What a motor that is off is asked for."""
    return min(max(0.0, motor.low), motor.high)


class Harness(ctypes.Structure):
    """`sources` has the place of each sensor among a plant's `count` values."""

    _fields_ = [
        ("arrays", c_void_p * 7),
        *((name, c_int32) for name in ("inputs", "outputs", "motor_count", "powered")),
    ]

    def __init__(
        self,
        model: NeuronModel,
        sensors: Sequence[Sensor],
        motors: Sequence[Motor],
        sources: Sequence[int],
        count: int,
        powered: bool,
    ) -> None:
        of_sensors, of_motors = list[float](), list[float]()
        for source, s in zip(sources, sensors, strict=True):
            of_sensors += source, (s.low + s.high) / 2, s.high - s.low, s.full(model.signal.top)
            of_sensors += s.gain, s.offset, s.shift
        for m in motors:
            of_motors += MOTOR_KINDS.index(m.kind), len(m.outputs), (m.low + m.high) / 2
            of_motors += (m.high - m.low) / 2, rest(m)
        inputs, outputs = len(sensors), int(sum(of_motors[1::5]))
        self.values, self.commands = (c_double * count)(), (c_double * len(motors))()
        self.signals, levels = ((c_double * (inputs + outputs))() for _ in range(2))
        places: list[float] = [place for motor in motors for place in motor.precedence]
        rows = [(c_double * len(each))(*each) for each in (of_sensors, of_motors, places)]
        self._arrays = *rows, self.values, self.commands, self.signals, levels
        addresses = tuple(map(ctypes.addressof, self._arrays))
        super().__init__(addresses, inputs, outputs, len(motors), powered)


def sources(model: NeuronModel) -> dict[str, str]:
    return kernel_sources(model) | packaged(__package__, "harness.h")


@cache
def library(model: NeuronModel) -> ctypes.CDLL:
    files = sources(model) | {"harness.c": '#include "harness.h"\n'}
    return ctypes.CDLL(str(c_library(files, "harness.c", what=f"the scaling for {model}")))
