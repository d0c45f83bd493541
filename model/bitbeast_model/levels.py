"""How a quantity is declared, and the integers that stand for it at a given width."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from .tracing import Span


def exact(number: float | Fraction) -> Fraction:
    """The fraction that a constant was written as: 0.1 is a tenth."""
    return Fraction(str(number))


@dataclass(frozen=True)
class Range:
    """A quantity from `low` to `high`, held as 2^bits evenly spaced levels, both ends included.

    An `optional` parameter may be left out, and then has the middle of its range, which no level
    has. It reaches the integer update in half steps: 2k for level k, and the odd middle if absent.
    """

    low: float
    high: float
    optional: bool = False
    bits: int | None = None
    """A width of its own, whatever the model's."""
    middle: bool = False
    """From 2 bits up it has one level fewer, so that its middle is a level."""


@dataclass(frozen=True)
class Count:
    """A whole number from `low` to `high` at every width, such as a number of ticks."""

    low: int
    high: int


@dataclass(frozen=True)
class Choice:
    """One of several names. A model sees its position."""

    names: tuple[str, ...]


Declaration = Range | Count | Choice


@dataclass(frozen=True)
class Scale:
    """The meaning of an integer `n`: `origin + n * step`."""

    origin: Fraction
    step: Fraction

    def value(self, n: Any) -> Any:
        return float(self.origin) + n * float(self.step)


@dataclass(frozen=True)
class Field:
    """A declaration at one width. `bits` is None in floating point, where a `Range` is held as is.

    What is held, in a network or in a slot, is called a code: a level, a count, a position or a
    float.
    """

    declared: Declaration
    bits: int | None

    @cached_property
    def optional(self) -> bool:
        return isinstance(self.declared, Range) and self.declared.optional

    @cached_property
    def continuous(self) -> bool:
        return self.bits is None and isinstance(self.declared, Range)

    @cached_property
    def limits(self) -> tuple[Any, Any]:
        """The least and the greatest code."""
        if isinstance(self.declared, Choice):
            return 0, len(self.declared.names) - 1
        if isinstance(self.declared, Count):
            return self.declared.low, self.declared.high
        if self.bits is None:
            return float(self.declared.low), float(self.declared.high)
        top = (1 << (self.declared.bits or self.bits)) - 1
        return 0, max(1, top - self.declared.middle) * self.stride

    @cached_property
    def stride(self) -> int:
        """The distance between the codes of neighbouring levels."""
        return 2 if self.optional and self.bits else 1

    @property
    def span(self) -> Span | None:
        return None if self.continuous else self.limits

    @cached_property
    def top(self) -> int:
        return int(self.limits[1])

    @property
    def width(self) -> int:
        """Bits of memory for a code."""
        return self.top.bit_length()

    @cached_property
    def absent(self) -> float:
        """The code of an optional parameter that is left out."""
        return sum(self.limits) / 2 if self.continuous else self.top // 2

    @cached_property
    def scale(self) -> Scale:
        if self.continuous or not isinstance(self.declared, Range):
            return Scale(Fraction(0), Fraction(1))
        low, high = exact(self.declared.low), exact(self.declared.high)
        return Scale(low, (high - low) / self.top)

    @property
    def normalised(self) -> Scale:
        """The scale on which its codes run from 0 to 1."""
        return Scale(Fraction(0), Fraction(1, self.top))

    @property
    def values(self) -> list[Fraction]:
        """What each code from 0 up stands for, to build tables from."""
        return [self.scale.origin + code * self.scale.step for code in range(self.top + 1)]

    @cached_property
    def zero(self) -> Any:
        """The code that stands for exactly 0, in the middle of a range; or else None."""
        middle = isinstance(self.declared, Range) and self.declared.middle
        return self.code(0) if middle and (self.continuous or self.top > 1) else None

    def value(self, code: Any) -> Any:
        """What a code, or an array of them, stands for."""
        return self.scale.value(code)

    def code(self, value: float) -> Any:
        """The code nearest to `value`, clamped to the range. A half rounds up."""
        if not self.continuous:
            steps = (exact(value) - self.scale.origin) / (self.scale.step * self.stride)
            value = math.floor(steps + Fraction(1, 2)) * self.stride
        return min(max(value, self.limits[0]), self.limits[1])

    def levels(self, signals: np.ndarray) -> np.ndarray:
        """Signals from 0 to 1 as a controller receives them: the nearest level, or as they are."""
        return signals if self.continuous else (signals * self.top + 0.5).astype(np.int32)

    def draw(self, rng: np.random.Generator, size: int | tuple[int, ...]) -> np.ndarray:
        """Codes drawn uniformly from the levels."""
        low, high = self.limits
        if self.continuous:
            return rng.uniform(low, high, size)
        return rng.integers(low, high // self.stride, size, endpoint=True) * self.stride
