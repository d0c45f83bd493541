"""Makes a program cheaper where it serves many neurons by turns."""

import operator
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from math import gcd
from typing import Any

from bitbeast_model.definition import NeuronModel
from bitbeast_model.operations import Value, lookup, maximum, minimum, select, staircase
from bitbeast_model.tracing import Program, Traced, lift, unlift

_OPERATIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(operator, name) for name in ("add", "sub", "mul", "xor", "lt", "le", "eq")},
    **{"and": operator.and_, "or": operator.or_, "min": minimum, "max": maximum, "select": select},
}
_NARROW = 64
Row = tuple[int, ...]
"""A value that is a constant of each item: each neuron, sensor or motor."""


def again(node: Traced, args: Sequence[Value]) -> Value:
    """The operation of `node` on other operands, which may be numbers."""
    match node.op:
        case "const":
            return node.data
        case "shl" | "shr":
            return args[0] << node.data if node.op == "shl" else args[0] >> node.data
        case "lookup":
            return lookup(node.data, args[0])
        case "staircase":
            return staircase(node.data, args[0])
    result = _OPERATIONS[node.op](*args)
    return result if isinstance(result, Traced) else int(result)


class _Sum:
    """`row` plus each of `terms` times its factor."""

    def __init__(self, row: Row, terms: Mapping[Traced, int] = {}) -> None:
        self.row, self.terms = row, {term: factor for term, factor in terms.items() if factor}

    def plus(self, other: "_Sum", times: int) -> "_Sum":
        terms = self.terms | {t: self.terms.get(t, 0) + times * f for t, f in other.terms.items()}
        return _Sum(tuple(a + times * b for a, b in zip(self.row, other.row, strict=True)), terms)

    @property
    def constant(self) -> int | None:
        return self.row[0] if not self.terms and len(set(self.row)) == 1 else None


def specialise(
    program: Program,
    values: Mapping[str, Any],
    items: int,
    table: Callable[[Row, frozenset[str]], Value],
) -> dict[str, Value]:
    """`program` on `values`, each of which is a value, a `Row`, or a list of both to be added.

    What depends on rows alone is worked out now, as are the constants of each sum. `table` gives
    the value of a row, and is told the inputs that it came from.
    """
    sums: dict[Traced, _Sum] = {}
    origins: dict[Traced, frozenset[str]] = {}
    nothing = _Sum((0,) * items)

    def held(value: Value) -> _Sum:
        node = lift(value)
        return _Sum((node.data,) * items) if node.op == "const" else _Sum(nothing.row, {node: 1})

    @cache
    def built(node: Traced) -> Value:
        own = sums[node]
        common = gcd(*own.terms.values()) or 1
        common &= -common  # a power of two, whose low bits need no adder
        total: Value = 0
        for term, factor in sorted(own.terms.items(), key=lambda each: each[1] < 0):
            size = abs(factor) // common
            part = term << size.bit_length() - 1 if size.bit_count() == 1 else term * size
            total = total + part if factor > 0 else total - part
        whole = table(own.row, origins[node])
        return whole if not own.terms else (total << common.bit_length() - 1) + whole

    for node in program.nodes:
        args = [sums[arg] for arg in node.args]
        origins[node] = frozenset().union(*(origins[arg] for arg in node.args))
        if node.op == "input":
            row, term = nothing.row, values[node.data]
            if isinstance(term, list):
                row, term = term
            elif isinstance(term, tuple):
                row, term = term, 0
            sums[node] = _Sum(row).plus(held(term), 1)
            origins[node] = frozenset([node.data] * (len(set(row)) > 1))
        elif not any(each.terms for each in args):
            sums[node] = _Sum(
                tuple(again(node, [each.row[n] for each in args]) for n in range(items))
            )
        elif node.op in ("add", "sub"):
            sums[node] = args[0].plus(args[1], 1 if node.op == "add" else -1)
        elif node.op == "shl":
            sums[node] = nothing.plus(args[0], 1 << node.data)
        elif node.op == "mul" and (factors := [each.constant for each in args]) != [None, None]:
            sums[node] = nothing.plus(
                args[factors[0] is not None], factors[factors[0] is None] or 0
            )
        else:
            sums[node] = held(again(node, [unlift(built(arg)) for arg in node.args]))
            origins[node] = frozenset()
    return {name: built(node) for name, node in program.outputs.items()}


def tabulated(values: Mapping[str, Value]) -> Mapping[str, Value]:
    """As tables, if they follow from one narrow register alone."""
    program = Program.of(values)
    plain = all(node.op not in ("named", "table", "choose", "narrow") for node in program.nodes)
    inputs = list(program.inputs.values())
    if (
        not plain
        or len(inputs) != 1
        or not 0 <= inputs[0].bounds[0] <= inputs[0].bounds[1] < _NARROW
    ):
        return values

    def at(number: int) -> list[int]:
        known = {inputs[0]: number}
        for node in program.nodes:
            if node not in known:
                known[node] = again(node, [known[arg] for arg in node.args])
        return [known[node] for node in program.outputs.values()]

    least, most = inputs[0].bounds
    columns = zip(*(at(max(least, number)) for number in range(most + 1)), strict=True)
    return {name: lookup(own, inputs[0]) for name, own in zip(values, columns, strict=True)}


@cache
def _lists(model: NeuronModel) -> list[tuple[str, tuple[Any, ...]]]:
    found, waiting = [], list(vars(model).items())
    for name, value in waiting:
        if isinstance(value, list):
            found.append((name.strip("_"), tuple(value)))
        elif type(value).__module__ == "bitbeast_model.fixed_point":
            waiting += [(f"{name}_{key.strip('_')}", each) for key, each in vars(value).items()]
    return found


def title(model: NeuronModel, entries: Sequence[int], otherwise: str) -> str:
    """What the model calls the table that these entries come from."""
    run = tuple(entries)
    for name, whole in (each for member in model.members for each in _lists(member)):
        if run[0] in whole and whole[whole.index(run[0]) :][: len(run)] == run:
            return name if name.isascii() and name.isidentifier() else otherwise
    return otherwise
