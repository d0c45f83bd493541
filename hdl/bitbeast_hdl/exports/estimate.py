"""The LUTs that a machine takes of an iCE40, without synthesis."""

from collections import Counter
from functools import lru_cache
from operator import mul

from bitbeast_model.tracing import Traced

from .machine import Machine, bits

WEIGHTS = {
    "sums": 1.0,
    "comparisons": 0.5,
    "selects": 0.7,
    "logic": 0.4,
    "choices": 0.75,
    "tables": 1.0,
    "enables": 1.0,
}
"""LUTs for each bit of these: estimates, which benchmarks/silicon.py checks by synthesis."""
_KINDS = {"add": "sums", "sub": "sums", "select": "selects"} | dict.fromkeys(
    ("and", "or", "xor"), "logic"
)
_UNUSED = -1
"""In place of None, whose hash, and so the order of a sum over a set, varies between processes."""


@lru_cache(maxsize=4096)
def _table(entries: tuple[int | None, ...], size: int) -> float:
    """A LUT for each distinct function of four bits, and most of one to choose between two."""
    columns = {
        tuple(_UNUSED if each is None else each >> n & 1 for each in entries) for n in range(size)
    }
    seen, total = set[tuple[int, ...]](), 0.0
    waiting = [
        each + (_UNUSED,) * ((1 << (len(each) - 1).bit_length()) - len(each)) for each in columns
    ]
    while waiting:
        column = waiting.pop()
        if column in seen or len(set(column) - {_UNUSED}) < 2 or len(column) <= 2:
            continue
        seen.add(column)
        halves = column[: len(column) // 2], column[len(column) // 2 :]
        total += 1 if len(column) <= 16 else 0.7 * (set(halves[1]) != {_UNUSED})
        waiting += halves * (len(column) > 16)
    return total


def _zeros(node: Traced) -> int:
    """Low bits that are always 0."""
    return node.data + _zeros(node.args[0]) if node.op == "shl" else 0


def terms(machine: Machine) -> list[float]:
    """How much the machine has of each kind of logic in `WEIGHTS`."""
    counts: dict[str, float] = Counter()  # type: ignore[assignment]
    for node in machine.program.nodes:
        fixed = any(arg.op == "const" for arg in node.args)
        widest = max(map(bits, node.args), default=0)
        if node.op in _KINDS and not (fixed and _KINDS[node.op] == "logic"):
            counts[_KINDS[node.op]] += bits(node) - max(map(_zeros, node.args))
        elif node.op in ("lt", "le", "eq", "min", "max"):
            counts["comparisons"] += widest / (1 + fixed)
            counts["selects"] += bits(node) * (node.op in ("min", "max"))
        elif node.op == "choose":
            counts["choices"] += sum(map(bits, node.args[1:])) - bits(node)
        elif node.op == "table" and not node.data.in_block_ram:
            counts["tables"] += _table(node.data.entries, bits(node))
    registers = machine.registers.values()
    counts["enables"] = len(
        {(each.first is None, *(id(when) for when, _ in each.rules)) for each in registers}
    )
    return [counts[name] for name in WEIGHTS]


def luts(machine: Machine) -> int:
    return round(sum(map(mul, WEIGHTS.values(), terms(machine))))
