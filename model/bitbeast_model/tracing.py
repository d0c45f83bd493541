"""Turns a neuron model's plain Python into a graph, from which C and gateware are generated.

Every traced integer carries its range. Widths are derived from the ranges, so nothing overflows.
"""

from __future__ import annotations

import hashlib
import operator
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from bitbeast_tools.errors import InputError

Span = tuple[int, int]
"""The least and the greatest value of an integer."""

_WIDEST = 62


def magnitude_bits(*numbers: int) -> int:
    """Bits that hold each of `numbers` in two's complement, not counting the sign bit."""
    return max((~number if number < 0 else number).bit_length() for number in numbers)


class ModelError(InputError):
    """A neuron model's definition cannot be turned into C or gateware."""


class Traced:
    """An operation and its operands. `span` is None for a floating-point value."""

    __slots__ = ("args", "data", "op", "span")

    def __init__(
        self, op: str, args: tuple[Traced, ...], span: Span | None, data: Any = None
    ) -> None:
        if span and max(-span[0], span[1]).bit_length() > _WIDEST:
            raise ModelError(f"a value spans {span}, beyond {_WIDEST} bits; shift or clamp it")
        self.op, self.args, self.span, self.data = op, args, span, data

    @property
    def bounds(self) -> Span:
        if self.span is None:
            raise ModelError("shifts and bitwise logic need integers, not floating point")
        return self.span

    def __bool__(self) -> bool:
        raise ModelError(
            "`if`, `and`, `or`, `not`, `min` and `max` cannot depend on a neuron's values; "
            "use select(), &, |, minimum() and maximum() from bitbeast_model.operations"
        )

    def __index__(self) -> int:
        raise ModelError("a neuron's value cannot index a list; use lookup(table, index)")

    def __add__(self, other: Any) -> Traced:
        return self if _is(other, 0) else monotonic("add", operator.add, self, other)

    def __sub__(self, other: Any) -> Traced:
        return self if _is(other, 0) else monotonic("sub", operator.sub, self, other)

    def __rsub__(self, other: Any) -> Traced:
        return monotonic("sub", operator.sub, other, self)

    def __neg__(self) -> Traced:
        return 0 - self

    def __mul__(self, other: Any) -> Traced:
        return self if _is(other, 1) else monotonic("mul", operator.mul, self, other)

    def __truediv__(self, other: Any) -> Traced:
        return Traced("div", (self, lift(other)), None)

    def __rtruediv__(self, other: Any) -> Traced:
        return lift(other) / self

    def __floordiv__(self, other: Any) -> Traced:
        raise ModelError("there is no integer division; use >>, wrap() or lookup()")

    __mod__ = __floordiv__

    def __lshift__(self, places: int) -> Traced:
        return self._shift("shl", operator.lshift, places)

    def __rshift__(self, places: int) -> Traced:
        return self._shift("shr", operator.rshift, places)

    def _shift(self, op: str, shift: Callable[[int, int], int], places: int) -> Traced:
        if not isinstance(places, int):
            raise ModelError("a shift must be by a constant; multiply by a lookup() instead")
        low, high = self.bounds
        span = shift(low, places), shift(high, places)
        return _node(op, (self,), span, places) if places else self

    def __and__(self, other: Any) -> Traced:
        masks = [high for low, high in (self.bounds, lift(other).bounds) if low >= 0]
        if masks:
            return _node("and", (self, lift(other)), (0, min(masks)))
        return self._bitwise("and", other)

    def __or__(self, other: Any) -> Traced:
        return self._bitwise("or", other)

    def __xor__(self, other: Any) -> Traced:
        return self._bitwise("xor", other)

    def __invert__(self) -> Traced:
        return -1 - self

    def _bitwise(self, op: str, other: Any) -> Traced:
        ends = (*self.bounds, *lift(other).bounds)
        size = 1 << magnitude_bits(*ends)
        return _node(op, (self, lift(other)), (-size if min(ends) < 0 else 0, size - 1))

    __radd__, __rmul__, __rand__, __ror__, __rxor__ = __add__, __mul__, __and__, __or__, __xor__

    def __lt__(self, other: Any) -> Traced:
        return _compare("lt", operator.lt, self, other)

    def __le__(self, other: Any) -> Traced:
        return _compare("le", operator.le, self, other)

    def __gt__(self, other: Any) -> Traced:
        return _compare("lt", operator.lt, other, self)

    def __ge__(self, other: Any) -> Traced:
        return _compare("le", operator.le, other, self)

    def __eq__(self, other: Any) -> Traced:  # type: ignore[override]
        return Traced("eq", (self, lift(other)), (0, 1))

    def __ne__(self, other: Any) -> Traced:  # type: ignore[override]
        return (self == other) ^ 1

    __hash__ = object.__hash__


def _is(value: Any, number: int) -> bool:
    return isinstance(value, int) and value == number


def lift(value: Any) -> Traced:
    """`value` as a node of the graph."""
    if isinstance(value, Traced):
        return value
    if isinstance(value, float):
        return Traced("const", (), None, float(value))
    return Traced("const", (), (operator.index(value),) * 2, operator.index(value))


def unlift(value: Any) -> Any:
    """A constant node as its number. Any other value is returned as it is."""
    return value.data if isinstance(value, Traced) and value.op == "const" else value


def variable(name: str, span: Span | None) -> Traced:
    """An input of a program."""
    return Traced("input", (), span, name)


def _node(op: str, args: tuple[Traced, ...], span: Span, data: Any = None) -> Traced:
    return lift(span[0]) if span[0] == span[1] else Traced(op, args, span, data)


def monotonic(op: str, function: Callable[[int, int], int], left: Any, right: Any) -> Traced:
    """An operation whose extremes lie at the ends of its operands' ranges."""
    a, b = lift(left), lift(right)
    if a.span is None or b.span is None:
        return Traced(op, (a, b), None)
    corners = [int(function(x, y)) for x in a.span for y in b.span]
    return _node(op, (a, b), (min(corners), max(corners)))


def _compare(op: str, function: Callable[[int, int], bool], left: Any, right: Any) -> Traced:
    result = monotonic(op, function, left, right)
    return result if result.span else Traced(op, result.args, (0, 1))


@dataclass(frozen=True, eq=False)
class Program:
    """A traced function: `nodes` in an order that can be run, each one distinct and needed."""

    nodes: tuple[Traced, ...]
    outputs: Mapping[str, Traced]

    @classmethod
    def of(cls, outputs: Mapping[str, Any]) -> Program:
        distinct: dict[object, Traced] = {}
        merged: dict[Traced, Traced] = {}

        def visit(node: Traced) -> Traced:
            if node not in merged:
                args = tuple(map(visit, node.args))
                key = node.op, tuple(map(id, args)), node.span, node.data
                merged[node] = distinct.setdefault(key, Traced(node.op, args, node.span, node.data))
            return merged[node]

        results = {name: visit(lift(value)) for name, value in outputs.items()}
        return cls(tuple(distinct.values()), results)

    @cached_property
    def inputs(self) -> dict[str, Traced]:
        return {node.data: node for node in self.nodes if node.op == "input"}

    def listing(self) -> list[object]:
        """The program as plain data, equal for equal programs."""
        number = {node: index for index, node in enumerate(self.nodes)}
        steps = [(n.op, [number[arg] for arg in n.args], n.span, n.data) for n in self.nodes]
        return [steps, {name: number[node] for name, node in self.outputs.items()}]


def fingerprint(programs: Iterable[Program], extra: object) -> int:
    """32 bits that change whenever a program, or `extra`, does."""
    text = repr(([program.listing() for program in programs], extra))
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:4], "little")
