"""Breaks a program's slow operations into adders and look-ups, which a pipeline can cut between.

Multipliers are built from LUTs: nextpnr does not time paths through an iCE40 DSP block.
"""

from collections.abc import Sequence

from bitbeast_model.operations import Value, lookup, select, sum_tree
from bitbeast_model.tracing import Program, Span, Traced, magnitude_bits

_CHAIN = 4
"""Conditional additions in a row. An add-or-keep takes one LUT a bit, and a tree of adders two."""


def width(span: Span) -> int:
    """Bits that hold every value of `span`, a sign bit included if it needs one."""
    return magnitude_bits(*span) + (span[0] < 0)


def lower(program: Program) -> Program:
    """The same function with no `mul` or `staircase`."""
    lowered: dict[Traced, Traced] = {}
    for node in program.nodes:
        args = tuple(lowered[arg] for arg in node.args)
        if node.op == "mul":
            # The sum's own range is looser than the product's, which "narrow" restores.
            lowered[node] = Traced("narrow", (_product(*args),), node.span)
        elif node.op == "staircase":
            lowered[node] = Traced("narrow", (_search(node.data, args[0]),), node.span)
        else:
            lowered[node] = Traced(node.op, args, node.span, node.data)
    return Program.of({name: lowered[node] for name, node in program.outputs.items()})


def _product(a: Traced, b: Traced) -> Traced:
    if a.op == "const" or (b.op != "const" and width(a.bounds) < width(b.bounds)):
        a, b = b, a
    if b.op == "const":
        return _times_constant(a, b.data)
    bits, signed = width(b.bounds), b.bounds[0] < 0
    chains = []
    for first in range(0, bits, _CHAIN):
        total: Value = 0
        for place in range(first, min(first + _CHAIN, bits)):
            shifted = a << place - first
            changed = total - shifted if signed and place == bits - 1 else total + shifted
            total = select((b >> place) & 1, changed, total)
        chains.append(total << first)
    return sum_tree(chains)


def _times_constant(a: Traced, factor: int) -> Traced:
    """With digits of -1, 0 and 1, which need the fewest adders."""
    terms: dict[int, list[Traced]] = {1: [], -1: []}
    for place in range(factor.bit_length() + 1):
        if factor & 1:
            digit = 2 - (factor & 3)
            terms[digit].append(a << place)
            factor -= digit
        factor >>= 1
    return sum_tree(terms[1]) - sum_tree(terms[-1])


def _search(thresholds: Sequence[int], x: Traced) -> Traced:
    """A binary search, which finds one bit of the count at each step."""
    depth = len(thresholds).bit_length()
    padded = [*thresholds, *[x.bounds[1] + 1] * ((1 << depth) - len(thresholds))]
    found: Value = 0
    for place in reversed(range(depth)):
        middles = padded[(1 << place) - 1 :: 2 << place]
        found = (found << 1) | (x >= lookup(middles, found))
    return found
