"""Scales for many controllers in one call, while a backend steps their networks."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from bitbeast.policies.controller import ControllerPolicy


class Bank:
    """Policies of one neuron model, each of which has been reset."""

    def __init__(self, policies: Sequence[ControllerPolicy]) -> None:
        library, dtype = policies[0].library, policies[0].network.model.dtype
        self._policies, self._c, self._ffi, self._dtype = policies, library.c, library.ffi, dtype
        states = [each.compiled()[1] for each in policies]
        self._all = self._ffi.new("controller *[]", states), len(states)
        self._readings = [each.readings for each in policies]
        self._motors = [len(each.motors) for each in policies]
        self._inputs, self._widest = max([len(p.sensors) for p in policies]), max(self._readings)
        self._commands = np.zeros((len(states), max(self._motors)))
        self._out = self._ffi.from_buffer("double[]", self._commands), max(self._motors)
        self._ragged = min(self._motors) < max(self._motors)

    def sense(self, readings: Sequence[Any]) -> np.ndarray:
        """A row of input levels for each row of readings, padded with zeros."""
        levels, sound = np.zeros((len(readings), self._inputs), self._dtype), 0
        with suppress(TypeError, ValueError):
            readings = [own if type(own) is list else list(own) for own in readings]
            if list(map(len, readings)) == self._readings:
                table = self._ffi.new(f"double[][{max(self._widest, 1)}]", readings)
                out = self._ffi.from_buffer("bb_code[]", levels)
                sound = self._c.bank_sense(*self._all, table, self._widest, out, self._inputs)
        for policy, own in zip(self._policies[sound:], readings[sound:], strict=True):
            policy.predict(own)  # which says what is wrong with them
        assert sound == len(readings)
        return levels

    def act(self, levels: np.ndarray) -> list[list[float]]:
        """The commands for each row of output levels, which may have spare columns."""
        given = self._ffi.from_buffer("bb_code[]", np.ascontiguousarray(levels, self._dtype))
        self._c.bank_act(*self._all, given, levels.shape[1], *self._out)
        rows = self._commands.tolist()
        return [r[:n] for r, n in zip(rows, self._motors, strict=True)] if self._ragged else rows
