"""Gymnasium's spaces as plain data, and the way between their values and a controller's."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from math import prod
from typing import Any, Literal

import numpy as np
from pydantic import Field

from bitbeast_model.documents import Document
from bitbeast_tools.errors import BitbeastError, InputError

Kind = Literal["box", "discrete", "tuple", "dict"]


class Space(Document):
    """A `box` is an array of numbers, and a `discrete` one of `counts` choices from `starts`.

    A `tuple` and a `dict` have `parts`. An action that can take one value is `fixed` at it, by its
    place in the array, and has no motor.
    """

    kind: Kind
    shape: list[int] = []
    dtype: str = Field("float32", pattern=r"^(u?int(8|16|32|64)|float(16|32|64)|bool)$")
    counts: list[int] = []
    starts: list[int] = []
    fixed: list[list[float]] = []
    parts: dict[str, "Space"] = {}
    numbered: bool = False
    """Whether the keys of a `dict` are integers."""

    @cached_property
    def _keyed(self) -> "dict[Any, Space]":
        as_key = int if self.numbered or self.kind == "tuple" else str
        return {as_key(key): part for key, part in self.parts.items()}

    def readings(self, observation: Any) -> list[float]:
        """Numbers stand side by side, and a choice is one-hot."""
        if self.kind in ("tuple", "dict"):
            parts = self._keyed.items()
            return [each for key, part in parts for each in part.readings(observation[key])]
        values = np.ravel(observation).tolist()
        if len(values) != prod(self.shape):
            raise BitbeastError(
                f"an observation has {len(values)} numbers, where its space has {prod(self.shape)}"
            )
        if self.kind == "box":
            return values
        hot = [
            float(value == start + choice)
            for value, start, count in zip(values, self.starts, self.counts, strict=True)
            for choice in range(count)
        ]
        if sum(hot) != len(values):
            raise BitbeastError(f"the observation {observation!r:.60} is not in its discrete space")
        return hot

    def size(self, one_hot: bool) -> int:
        """The sensors that it takes if choices are `one_hot`, or else the motors."""
        if self.kind in ("tuple", "dict"):
            return sum(part.size(one_hot) for part in self.parts.values())
        hot = one_hot and self.kind == "discrete"
        return sum(self.counts) if hot else prod(self.shape) - len(self.fixed)

    def _action(self, commands: Iterator[float]) -> Any:
        if self.kind in ("tuple", "dict"):
            parts = {key: part._action(commands) for key, part in self._keyed.items()}
            return parts if self.kind == "dict" else tuple(parts.values())
        fixed = {place: value for place, value in self.fixed}  # noqa: C416
        values = [fixed[n] if n in fixed else next(commands) for n in range(prod(self.shape))]
        array = np.array(values, self.dtype).reshape(self.shape)
        return array if self.shape else array.item()

    def reader(self) -> Callable[[Any], list[float]]:
        """`readings`, as quickly as this space allows."""
        if self.kind != "box" or len(shape := tuple(self.shape)) != 1:
            return self.readings
        return lambda o: o.tolist() if getattr(o, "shape", None) == shape else self.readings(o)

    def writer(self) -> Callable[[Sequence[float]], Any]:
        """From a value for each motor to an action."""
        dtype = np.dtype(self.dtype)
        if self.parts or self.fixed or len(self.shape) > 1:
            return lambda commands: self._action(iter(commands))
        if self.shape:
            return lambda commands: np.array(commands, dtype)
        return lambda commands: dtype.type(commands[0]).item()


class Spaces(Document):
    observation: Space
    action: Space

    def check(self, sensors: int, motors: int) -> None:
        if (self.observation.size(True), self.action.size(False)) != (sensors, motors):
            raise InputError(f"its spaces do not come to {sensors} sensors and {motors} motors")
