"""A controller as a policy. Every sensor and motor is scaled here, whichever backend computes."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial
from typing import Any, Self

import numpy as np

from bitbeast.policies.base import Policy
from bitbeast.policies.spaces import Spaces
from bitbeast_firmware.kernel import kernel_sources
from bitbeast_firmware.native import slot_fields
from bitbeast_model import Controller, Motor, Network, NeuronModel, Sensor
from bitbeast_model.generator import derive_seed
from bitbeast_model.scaling import MOTOR_KINDS
from bitbeast_tools.binding import Library
from bitbeast_tools.cache import packaged
from bitbeast_tools.errors import BitbeastError

__all__ = ["Controller", "ControllerPolicy", "LoadedPolicy", "Motor", "Sensor", "slot_seed"]


@lru_cache(maxsize=4096)
def slot_seed(episode_seed: int) -> int:
    """The seed of the controller's own generator in an episode."""
    return derive_seed("slot", episode_seed)


@cache
def _library(model: NeuronModel) -> Library:
    sources = kernel_sources(model)
    sources |= packaged(__package__, "within.h", "scaling.h", "controller.c", "bank.c")
    return Library(sources, "bank.c", what=f"the controller for {model}")


@dataclass(eq=False)
class ControllerPolicy(Policy):
    """`sources` has the place of each sensor among the `readings` that a task gives.

    `predict` steps the network in the C kernel. For another backend, use a `Bank`.
    """

    network: Network
    sensors: Sequence[Sensor]
    motors: Sequence[Motor]
    sources: Sequence[int]
    readings: int
    noise: float = 0.0
    watched: bool = False
    """Whether it keeps what it has `seen`."""

    def __post_init__(self) -> None:
        self._state: Any = None

    def ends(self) -> tuple[list[tuple[float, ...]], list[tuple[float, ...]]]:
        """Each `sensor` and each `motor` of scaling.h."""
        top = self.network.model.signal.top
        sensors: list[tuple[float, ...]] = [
            ((s.low + s.high) / 2, s.high - s.low, s.full(top), s.gain / unit, s.offset / unit)
            for s in self.sensors
            for unit in [1 << s.shift]
        ]
        return sensors, [
            (MOTOR_KINDS.index(m.kind), len(m.outputs), (m.low + m.high) / 2, (m.high - m.low) / 2)
            for m in self.motors
        ]

    def _build(self) -> None:
        library, (sensors, motors) = _library(self.network.model), self.ends()
        self._c, self._ffi, new = library.c, library.ffi, library.ffi.new
        places = [place for motor in self.motors for place in motor.precedence]
        self._readings = new("double[]", self.readings)
        self._commands = new("double[]", len(motors))
        self._predict = self._c.controller_predict
        self._unpacked = partial(self._ffi.unpack, self._commands, len(motors))
        self._state = library.new(
            "controller",
            slot=slot_fields(self.network),
            sources=new("int32_t[]", list(self.sources)),
            sensors=new("sensor[]", sensors),
            motors=new("motor[]", motors),
            precedence=new("int32_t[]", places),
            levels=new("bb_code[]", len(sensors) + len(places)),
            seen=new("tally[]", len(sensors)) if self.watched else library.ffi.NULL,
            noise=self.noise,
            motor_count=len(motors),
        )

    def reset(self, seed: int = 0) -> None:
        if self._state is None:
            self._build()
        self._c.controller_reset(self._state, seed & 0xFFFF_FFFF, slot_seed(seed))

    def _take(self, readings: Any) -> Any:
        try:
            self._readings[0 : self.readings] = readings
        except (TypeError, ValueError):
            raise BitbeastError(
                f"a tick needs a row of {self.readings} readings, not {readings!r:.80}"
            ) from None
        return self._readings

    def unsound(self, number: int, readings: Any) -> BitbeastError:
        """What it means when the C returns `number`."""
        value = readings[self.sources[number - 1]]
        return BitbeastError(f"the sensor {self.sensors[number - 1].name!r} read {value}")

    def predict(self, observation: Any) -> Any:
        if number := self._predict(self._state, self._take(observation), self._commands):
            raise self.unsound(number, self._readings)
        return self._unpacked()

    @property
    def library(self) -> Library:
        return _library(self.network.model)

    def compiled(self) -> tuple[Any, Any]:
        return self._c.controller_predict, self._state

    def seen(self) -> np.ndarray | None:
        if not self.watched:
            return None
        tallies = np.frombuffer(self._ffi.buffer(self._state.seen, 40 * len(self.sensors)))
        count, outside, first, total, squares = tallies.reshape(-1, 5).T
        shift = total / np.maximum(count, 1)
        return np.array([outside, first + shift, squares / np.maximum(count, 1) - shift**2])

    def numbed(self, spared: Container[str]) -> Self:
        """Its other sensors stand still: at 0, or in the middle of a range that has no 0."""
        model, sensors = self.network.model, []
        for each in self.sensors:
            value = 0 if each.low <= 0 <= each.high else (each.low + each.high) / 2
            top = model.signal.top
            if model.bits:
                level = each.level(each.reading(value, top), top)
            else:
                level = (value - each.low) / (each.high - each.low) * each.gain + each.offset
            still = replace(each, gain=0, offset=level, shift=0)
            sensors.append(each if each.name in spared else still)
        return replace(self, sensors=sensors)


@dataclass(eq=False)
class LoadedPolicy(Policy):
    """A controller by itself, which takes its task's observations and gives its actions."""

    controller: Controller

    def __post_init__(self) -> None:
        own, count = self.controller, len(self.controller.sensors)
        self._inner = ControllerPolicy(own.network, own.sensors, own.motors, range(count), count)
        self._read: Any = lambda readings: readings
        self._write: Any = np.array
        self._shape: tuple[int, ...] | None = (count,)
        if own.spaces:
            spaces = Spaces.parse(own.spaces)
            spaces.check(count, len(own.motors))
            self._read, self._write = spaces.observation.reader(), spaces.action.writer()
            flat = spaces.observation.kind == "box" and spaces.observation.shape == [count]
            self._shape = self._shape if flat else None
        self.reset()
        self._row = np.empty(count)
        self._row_in_c = _library(own.network.model).ffi.from_buffer("double[]", self._row)

    def reset(self, seed: int | None = 0) -> None:
        """The seed decides a random start, `async` timing and noisy neurons."""
        self._inner.reset(int(seed or 0))

    def predict(self, observation: Any) -> Any:
        """A Gymnasium action; or for any other task, an array of each motor's command."""
        plain = type(observation) is np.ndarray and observation.dtype.kind == "f"
        if plain and observation.shape == self._shape:  # it need not become Python's floats
            self._row[:] = observation
            return self._write(self._inner.predict(self._row_in_c))
        return self._write(self._inner.predict(self._read(observation)))
