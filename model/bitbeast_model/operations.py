"""What a neuron model may use besides `+ - * << >> & | ^` and comparisons.

Each operation computes when it is given numbers, and records itself when given traced values.
`exp`, `sin`, `floor` and `/` are for floating-point equations only.
"""

import math
from bisect import bisect_right
from collections.abc import Callable, Sequence
from typing import Any

from .tracing import ModelError, Traced, lift, monotonic, unlift

Value = Any
"""An integer, a float, or a traced stand-in for either."""


def select(condition: Value, if_true: Value, if_false: Value) -> Value:
    if not isinstance(condition := unlift(condition), Traced):
        return if_true if condition else if_false
    a, b = lift(if_true), lift(if_false)
    span = a.span and b.span and (min(a.span[0], b.span[0]), max(a.span[1], b.span[1]))
    return Traced("select", (condition, a, b), span)


def choose(index: Value, values: Sequence[Value]) -> Value:
    """`values[index]`, where the values too may be traced."""
    if not isinstance(index, Traced):
        return values[index]
    chosen = values[-1]
    for place, value in reversed(list(enumerate(values[:-1]))):
        chosen = chosen if value is chosen else select(index == place, value, chosen)
    return chosen


def minimum(a: Value, b: Value) -> Value:
    return _extreme("min", min, a, b)


def maximum(a: Value, b: Value) -> Value:
    return _extreme("max", max, a, b)


def _extreme(op: str, pick: Callable[[Any, Any], Any], a: Value, b: Value) -> Value:
    if not isinstance(a, Traced) and not isinstance(b, Traced):
        return pick(a, b)
    a, b = lift(a), lift(b)
    if a.span and b.span:
        for one, other in ((a, b), (b, a)):
            if all(pick(x, y) == x for x in one.span for y in other.span):
                return one
    return monotonic(op, pick, a, b)


def clamp(x: Value, low: Value, high: Value) -> Value:
    return minimum(maximum(x, low), high)


def wrap(x: Value, bits: int) -> Value:
    """`x` modulo 2^bits."""
    return x & ((1 << bits) - 1)


def saturate(x: Value, low: int, high: int) -> Value:
    """`clamp`, with no comparator where the range is that of a signed or unsigned word."""
    size, places = high - low + 1, (high - low).bit_length()
    if not isinstance(x, Traced) or size & size - 1 or low not in (0, -size // 2):
        return clamp(x, low, high)
    if low <= x.bounds[0] and x.bounds[1] <= high:
        return x
    beyond = (x >> places - 1) + 1 >> 1 if low else x >> places
    negative = x >> max(map(abs, x.bounds)).bit_length() & 1
    kept = (wrap(x, places) ^ -low) + low
    return select(beyond == 0, kept, select(negative, low, high))


def sum_tree(terms: Sequence[Value]) -> Value:
    """Their sum, in as few adders' time as can be."""
    if len(terms) < 2:
        return terms[0] if terms else 0
    half = len(terms) // 2
    return sum_tree(terms[:half]) + sum_tree(terms[half:])


def lookup(table: Sequence[float], index: Value) -> Value:
    """`table[index]`, for a table of constants."""
    if not isinstance(index := unlift(index), Traced):
        return table[int(index)]
    if index.span:
        low, high = index.span
        if low < 0 or high >= len(table):
            raise ModelError(
                f"an index of {low} to {high} can miss a table of {len(table)} entries; clamp it"
            )
        table = table[: high + 1]
    if min(table) == max(table):
        return table[0]
    if any(isinstance(entry, float) for entry in table):
        return Traced("lookup", (index,), None, tuple(map(float, table)))
    entries = tuple(map(int, table))
    return Traced("lookup", (index,), (min(entries), max(entries)), entries)


def staircase(thresholds: Sequence[int], x: Value) -> Value:
    """How many of the ascending `thresholds` `x` has reached."""
    if not isinstance(x, Traced):
        return bisect_right(thresholds, x)
    passed, reachable = (bisect_right(thresholds, end) for end in x.bounds)
    steps = tuple(map(int, thresholds[passed:reachable]))
    if not steps:
        return passed
    within = clamp(x, steps[0] - 1, steps[-1])
    return passed + Traced("staircase", (within,), (0, len(steps)), steps)


def _real(op: str, function: Callable[[float], float], x: Value) -> Value:
    return Traced(op, (x,), None) if isinstance(x, Traced) else float(function(x))


def exp(x: Value) -> Value:
    return _real("exp", math.exp, minimum(x, 700.0))  # a double overflows near 709


def sin(x: Value) -> Value:
    return _real("sin", math.sin, x)


def floor(x: Value) -> Value:
    return _real("floor", math.floor, x)


def logistic(x: Value) -> Value:
    return 1 / (1 + exp(-x))
