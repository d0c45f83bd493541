"""Writes a traced program as C statements."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from textwrap import wrap

from bitbeast_model.tracing import Program, Span, Traced, magnitude_bits

_INFIX = {
    "add": "+",
    "sub": "-",
    "mul": "*",
    "div": "/",
    "and": "&",
    "or": "|",
    "xor": "^",
    "lt": "<",
    "le": "<=",
    "eq": "==",
}


def c_type(*spans: Span | None, narrowest: int = 32) -> str:
    """The narrowest type that holds every one of `spans`."""
    if None in spans:
        return "double"
    needed = 1 + magnitude_bits(0, *(end for span in spans for end in span or ()))
    return f"int{next(bits for bits in (8, 16, 32, 64) if bits >= max(needed, narrowest))}_t"


class Dialect:
    """How a program's values and tables are written. This is for a processor with 32 bits."""

    narrowest = 32
    longest_stair_table = 1024
    """A staircase over more values than this is searched, not tabulated."""
    most_stairs_counted = 0
    """With so few thresholds, it compares with each instead."""

    def table(self, name: str, entries: Sequence[float], lines: list[str]) -> Callable[[str], str]:
        """Define a table, perhaps in `lines`. Returns what reads it at an index."""
        lines += table(f"static const {entry_type(entries)} {name}_table[]", entries)
        return lambda index: f"{name}_table[{index}]"


class InLanes(Dialect):
    """Vector instructions compare many values at once, and read a table one value at a time."""

    most_stairs_counted = 15


def statements(
    program: Program,
    inputs: Mapping[str, str],
    outputs: Mapping[str, str],
    dialect: Dialect | None = None,
) -> list[str]:
    """C that runs `program`.

    `inputs` gives the expression for each input, and `outputs` what to put before each result,
    such as `state[0] =`. Every input is read before any output is written.
    """
    names: dict[Traced, str] = {}
    lines, dialect = list[str](), dialect or Dialect()
    for node in program.nodes:
        if node.op == "const":
            names[node] = f"({node.data!r})"
            continue
        name = names[node] = f"v{len(names)}"
        kind, args = c_type(node.span, narrowest=dialect.narrowest), [names[a] for a in node.args]
        if node.op == "input":
            value = inputs[node.data]
        elif node.op == "lookup":
            value = dialect.table(name, node.data, lines)(f"(int{dialect.narrowest}_t){args[0]}")
        elif node.op == "staircase":
            value = _staircase(node, name, args[0], lines, dialect)
        else:
            value = _expression(node, args, dialect.narrowest)
        lines.append(f"const {kind} {name} = ({kind})({value});")
    return lines + [f"{outputs[key]} {names[node]};" for key, node in program.outputs.items()]


def places(array: str, names: Iterable[str], suffix: str = "") -> dict[str, str]:
    """For `statements`: each name has the next element of an array."""
    return {name: f"{array}[{index}]{suffix}" for index, name in enumerate(names)}


def function(name: str, parameters: list[str], body: list[str]) -> str:
    unused = " ".join(f"(void){each.split()[-1].lstrip('*')};" for each in parameters)
    lines = "".join(f"    {line}\n" for line in [unused, *body])
    return f"static inline void {name}({', '.join(parameters)}) {{\n{lines}}}\n"


def _expression(node: Traced, args: list[str], narrowest: int) -> str:
    spans = [node.span, *(arg.span for arg in node.args)]
    spans += [(0, 1 << node.data)] if node.op in ("shl", "shr") else []
    first = f"({c_type(*spans, narrowest=narrowest)}){args[0]}"
    match node.op:
        case "shl":  # shifting a negative number left is undefined
            return f"{first} * {1 << node.data}"
        case "shr":
            return f"{first} >> {node.data}"
        case "min" | "max":
            return f"{first} {'<' if node.op == 'min' else '>'} {args[1]} ? {args[0]} : {args[1]}"
        case "select":
            return f"{args[0]} != 0 ? {args[1]} : {args[2]}"
        case "exp" | "sin" | "floor":
            return f"{node.op}({args[0]})"
    return f"{first} {_INFIX[node.op]} {args[1]}"


def _staircase(node: Traced, name: str, x: str, lines: list[str], dialect: Dialect) -> str:
    if len(node.data) <= dialect.most_stairs_counted:
        return " + ".join(f"({x} >= {threshold})" for threshold in node.data)
    low, high = node.args[0].bounds
    if high - low < dialect.longest_stair_table:
        counts = [bisect_right(node.data, n) for n in range(low, high + 1)]
        return dialect.table(name, counts, lines)(f"{x} - ({low})")
    depth = len(node.data).bit_length()
    read = dialect.table(name, [*node.data, *[high + 1] * ((1 << depth) - len(node.data))], lines)
    lines.append(f"int{dialect.narrowest}_t {name}_at = 0;")
    for stride in (1 << place for place in reversed(range(depth))):
        lines.append(f"{name}_at += ({x} >= {read(f'{name}_at + {stride - 1}')}) * {stride};")
    return f"{name}_at"


def entry_type(entries: Sequence[float]) -> str:
    real = isinstance(entries[0], float)
    return c_type(None if real else (int(min(entries)), int(max(entries))), narrowest=8)


def table(declaration: str, entries: Sequence[float]) -> list[str]:
    rows = wrap(", ".join(map(repr, entries)), 90, initial_indent="    ", subsequent_indent="    ")
    return [f"{declaration} = {{", *rows, "};"]
