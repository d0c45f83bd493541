"""A synchronous design as data: registers, and traced expressions that give their next values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

from bitbeast_model.operations import Value
from bitbeast_model.tracing import Program, Span, Traced, lift, unlift, variable

from ..lowering import width
from ..schedule import STAGE_NS, nanoseconds


class Table(NamedTuple):
    """An entry of None is never used. `labels` say what each one is."""

    entries: tuple[int | None, ...]
    labels: tuple[str, ...] = ()
    in_block_ram: bool = False


class Port(NamedTuple):
    value: Traced
    bits: int
    remark: str = ""
    signed: bool = False


@dataclass(eq=False)
class Register:
    """It takes the value of the first of its `rules` whose condition holds."""

    node: Traced
    section: str
    remark: str
    first: int | None
    """Its value after a reset. With None, a reset leaves it alone."""
    rules: list[tuple[Traced, Traced]] = field(default_factory=list)


def bits(x: Value) -> int:
    return max(1, width(lift(x).bounds))


def both(*conditions: Value) -> Value:
    """Their `and`, without those that always hold."""
    known = list(map(unlift, conditions))
    if not all(each for each in known if not isinstance(each, Traced)):
        return 0
    traced = [each for each in known if isinstance(each, Traced)]
    return traced[0] & both(*traced[1:]) if len(traced) > 1 else next(iter(traced), 1)


def either(*conditions: Value) -> Value:
    first, *others = [each for each in conditions if isinstance(each, Traced) or each] or [0]
    return first | either(*others) if others else first


def negation(condition: Value) -> Value:
    twice = isinstance(condition, Traced) and condition.op == "xor" and condition.args[1].data == 1
    return condition.args[0] if twice else condition ^ 1


def narrowed(value: Value, span: Span) -> Traced:
    """It is known to lie in `span`, whatever its own range says."""
    return Traced("narrow", (lift(value),), span)


class Machine:
    """Besides a program's operations it has `named`, `table`, `choose` and `narrow`."""

    def __init__(self) -> None:
        self.inputs: dict[str, Port] = {}
        self.outputs: dict[str, Port] = {}
        self.registers: dict[str, Register] = {}
        self.remarks: dict[str, str] = {}
        """Each name that is taken, and its comment in the Verilog."""
        self.sections: dict[str, str] = {}
        self.watched: dict[str, Traced] = {}
        """Between ticks: each `level_I`, and each variable of each live neuron."""
        self.cycles, self.method, self._section = 0, "", ""

    def section(self, title: str, remark: str = "") -> None:
        """Registers belong to it from now on."""
        self._section = title
        self.sections.setdefault(title, remark)

    def claim(self, name: str, remark: str = "") -> str:
        numbered = (name if n == 1 else f"{name}_{n}" for n in count(1))
        self.remarks[own := next(each for each in numbered if each not in self.remarks)] = remark
        return own

    def input(self, name: str, size: int, remark: str = "") -> Traced:
        node = variable(self.claim(name), (0, (1 << size) - 1))
        self.inputs[name] = Port(node, size, remark)
        return node

    def register(self, name: str, span: Span, remark: str = "", first: int | None = None) -> Traced:
        node = variable(self.claim(name, remark), span)
        self.registers[node.data] = Register(node, self._section, remark, first)
        return node

    def set(self, register: Traced, value: Value, when: Value = 1) -> None:
        if isinstance(when := both(when), Traced) or when:
            self.registers[register.data].rules.append((lift(when), lift(value)))

    def held(self, name: str, value: Value, remark: str = "", when: Value = 1) -> Value:
        """`value` as it was a clock ago, or `when` it was last taken."""
        if (node := lift(value)).op == "const":
            return node.data
        self.set(register := self.register(name, node.bounds, remark), node, when)
        return register

    def named(self, name: str, value: Value, remark: str = "") -> Value:
        if not isinstance(value, Traced) or value.op in ("const", "input", "named"):
            return value
        return Traced("named", (value,), value.span, self.claim(name, remark))

    def table(self, name: str, index: Value, table: Table, remark: str = "") -> Value:
        if (index := lift(index)).op == "const":
            return table.entries[index.data] or 0
        table = table._replace(entries=table.entries[: 1 << bits(index)])
        if len(used := {each for each in table.entries if each is not None} or {0}) == 1:
            return used.pop()
        if all(each in (n, None) for n, each in enumerate(table.entries)):
            return narrowed(index, (0, max(used)))
        return self.named(name, Traced("table", (index,), (min(used), max(used)), table), remark)

    def choose(self, name: str, index: Value, options: Sequence[Value], remark: str = "") -> Value:
        nodes = list(map(lift, options))
        if len(set(map(id, options))) == 1:
            return options[0]
        span = min(each.bounds[0] for each in nodes), max(each.bounds[1] for each in nodes)
        return self.named(name, Traced("choose", (index, *nodes), span), remark)

    def settle(self, name: str, values: Mapping[str, Value]) -> tuple[dict[str, Any], int]:
        """The same values with registers in their long paths, and the clocks that those take.

        The values are right once their inputs have held still for that many clocks.
        """
        copies: dict[Traced, tuple[Traced, float, int]] = {}
        kept: dict[Traced, Any] = {}

        def cut(node: Traced) -> tuple[Traced, float, int]:
            copy, delay, clocks = copies[node]
            if not delay:
                return copy, delay, clocks
            if node not in kept:
                kept[node] = self.held(f"{node.data if node.op == 'named' else name}_held", copy)
            return kept[node], 0.0, clocks + 1

        for node in (program := Program.of(values)).nodes:
            args, own = [copies[arg] for arg in node.args], nanoseconds(node)
            if own:
                late = [delay + own > STAGE_NS for _, delay, _ in args]
                args = [
                    cut(a) if slow else copies[a] for a, slow in zip(node.args, late, strict=True)
                ]
            copy = Traced(node.op, tuple(arg for arg, _, _ in args), node.span, node.data)
            delay = own + max((each for _, each, _ in args), default=0.0)
            copies[node] = copy, delay, max((each for _, _, each in args), default=0)
            if node.op == "named" and node.args[0].op == "table" and node.args[0].data.in_block_ram:
                copies[node] = cut(node)
        results = {key: copies[node] for key, node in program.outputs.items()}
        latency = max((clocks for _, _, clocks in results.values()), default=0)
        return {key: copy for key, (copy, _, _) in results.items()}, latency

    def finish(self, watched: bool) -> None:
        """Merge equal expressions, and keep the registers that are `watched` or drive a port."""
        self.watched = self.watched if watched else {}
        needed, seen = dict[str, None](), set[Traced]()
        waiting = [*(port.value for port in self.outputs.values()), *self.watched.values()]
        while waiting:
            if (node := waiting.pop()) not in seen:
                seen.add(node)
                waiting += node.args
                if node.op == "input" and node.data in self.registers and node.data not in needed:
                    needed[node.data] = None
                    waiting += [each for rule in self.registers[node.data].rules for each in rule]
        self.registers = {name: each for name, each in self.registers.items() if name in needed}
        rules = [each for own in self.registers.values() for rule in own.rules for each in rule]
        roots = [*rules, *(port.value for port in self.outputs.values())]
        self.program = Program.of({str(n): each for n, each in enumerate(roots)})
        merged = iter(self.program.outputs.values())
        for register in self.registers.values():
            register.rules = [(next(merged), next(merged)) for _ in register.rules]
        self.outputs = {
            name: port._replace(value=next(merged)) for name, port in self.outputs.items()
        }
