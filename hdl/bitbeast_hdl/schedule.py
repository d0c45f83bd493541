"""Gives each operation of a lowered program its pipeline stage.

It finds the fewest stages that meet timing, and then the fewest register bits. Every condition is
a difference between two stages, so a linear program solves it in whole numbers.
"""

from collections.abc import Iterator

import numpy as np

from bitbeast_model.tracing import Program, Traced

from .lowering import width

STAGE_NS = 33
"""Logic allowed in one stage, by the estimates below. They are for the slowest part, an iCE40UP."""
_LUT_NS, _CARRY_NS, _BLOCK_NS = 3.5, 0.3, 5
LARGEST_LUT_TABLE = 2600
"""Bits. A larger table goes into block RAM, whose output comes a stage after its address."""


def in_block_ram(node: Traced) -> bool:
    return node.op == "lookup" and len(node.data) * width(node.bounds) > LARGEST_LUT_TABLE


def nanoseconds(node: Traced) -> float:
    carry = _CARRY_NS * max((width(arg.bounds) for arg in node.args), default=0)
    match node.op:
        case "add" | "sub" | "lt" | "le" | "eq":
            return 2 * _LUT_NS + carry
        case "min" | "max":
            return 3 * _LUT_NS + carry
        case "and" | "or" | "xor":
            return 0 if any(arg.op == "const" for arg in node.args) else _LUT_NS
        case "select":
            return _LUT_NS
        case "table":
            return _LUT_NS * (
                1 if node.data.in_block_ram else max(1, width(node.args[0].bounds) - 3)
            )
        case "choose":
            return _LUT_NS * width(node.args[0].bounds)
        case "lookup" if in_block_ram(node):
            return _BLOCK_NS
        case "lookup":
            return _LUT_NS * max(1, (len(node.data) - 1).bit_length() - 3)
    return 0


def _gaps(nodes: list[Traced]) -> Iterator[tuple[Traced, Traced, int]]:
    """Pairs of nodes, with the stages by which the second must follow the first."""
    # The longest delay to each node, from each earlier one that may share its stage.
    paths: dict[Traced, dict[Traced, float]] = {}
    for node in nodes:
        own = paths[node] = {node: nanoseconds(node)}
        for arg in filter(paths.__contains__, node.args):
            yield arg, node, in_block_ram(node)
            if not in_block_ram(node):
                for start, delay in paths[arg].items():
                    own[start] = max(own.get(start, 0), delay + own[node])
        for start in [start for start in own if own[start] > STAGE_NS and start is not node]:
            del own[start]
            yield start, node, 1


def schedule(program: Program) -> tuple[dict[Traced, int], int]:
    """Each node's stage, constants aside, and the stage whose registers hold the results."""
    from scipy.optimize import linprog
    from scipy.sparse import coo_array

    nodes = [node for node in program.nodes if node.op != "const"]
    gaps = list(_gaps(nodes))
    earliest = dict.fromkeys(nodes, 0)
    for first, second, gap in gaps:
        earliest[second] = max(earliest[second], earliest[first] + gap)
    latency = 1 + max(earliest.values(), default=0)
    if latency == 1:
        return earliest, latency

    # The unknowns: each node's stage, then the last stage that reads it.
    stage = {node: index for index, node in enumerate(nodes)}
    last = {node: index + len(nodes) for node, index in stage.items()}
    rows = [(stage[first], stage[second], gap) for first, second, gap in gaps]
    rows += [
        (stage[node], last[arg], -in_block_ram(node))
        for node in nodes
        for arg in node.args
        if arg in last
    ]
    before, after, least = np.array(rows).T
    equation = np.arange(len(rows))
    differences = coo_array(
        (np.repeat([1, -1], len(rows)), (np.tile(equation, 2), np.concatenate([before, after])))
    )
    results = set(program.outputs.values())
    bounds = [(0, 0 if node.op == "input" else latency - 1) for node in nodes]
    bounds += [(latency * (node in results), latency) for node in nodes]
    differences.resize(len(rows), len(bounds))
    bits = np.array([width(node.bounds) - (node.op == "shl" and node.data) for node in nodes])
    best = linprog(np.concatenate([-bits, bits]), differences, -least, bounds=bounds, integrality=1)
    return {node: round(best.x[index]) for node, index in stage.items()}, latency
