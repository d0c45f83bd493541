"""Writes a machine as Verilog-2005 for people to read. An operand has its result's width."""

from collections import Counter
from itertools import groupby
from textwrap import wrap

from bitbeast_model.tracing import Traced

from .machine import Port, Register, bits
from .shell import Shell

_SYMBOLS = {
    "add": "+",
    "sub": "-",
    "and": "&",
    "or": "|",
    "xor": "^",
    "lt": "<",
    "le": "<=",
    "eq": "==",
    "ne": "!=",
}
_NOUNS = {
    "add": "sum",
    "sub": "difference",
    "min": "least",
    "max": "greatest",
    "select": "chosen",
    "lt": "less",
    "le": "less",
    "eq": "equal",
    "or": "bits",
    "shl": "raised",
    "shr": "lowered",
}
_LINE, _PHRASE = 100, 56


def _signed(node: Traced) -> bool:
    return node.bounds[0] < 0


def _number(value: int, size: int) -> str:
    if size == 1:
        return f"1'b{value & 1}"
    return f"-{size}'d{-value}" if -(1 << size) < value < 0 else f"{size}'d{value % (1 << size)}"


def _shape(size: int, signed: bool) -> str:
    return "signed " * signed + f"[{size - 1}:0] " * (size > 1 or signed)


def _bare(text: str) -> str:
    """Without the brackets round all of it."""
    depth = 0
    for at, letter in enumerate(text):
        if not (depth := depth + (letter == "(") - (letter == ")")):
            return text[1:-1] if at == len(text) - 1 and at else text
    return text


def _remarked(line: str, remark: str) -> list[str]:
    if remark and len(line) + len(remark) > _LINE - 9:
        return [*(f"// {each}" for each in wrap(remark[0].upper() + remark[1:], _LINE - 8)), line]
    return [f"{line}  // {remark}" if remark else line]


class _Writer:
    """Collects `lines`. For each name, it keeps its bits in `sizes` and those still `unread`."""

    def __init__(self, machine: Shell) -> None:
        self._machine, self.lines, self._taken = machine, list[str](), set(machine.remarks)
        self._names: dict[Traced, str] = {}
        self._topic = ""
        self.unread = {name: set(range(port.bits)) for name, port in machine.inputs.items()}
        self.unread |= {
            n: set(range(bits(r.node)))
            for n, r in machine.registers.items()
            if n not in machine.outputs
        }
        self.sizes = {name: len(places) for name, places in self.unread.items()}
        self.sizes |= {"in_ready": 1, "out_valid": 1}
        self._titled = {node.args[0]: node for node in machine.program.nodes if node.op == "named"}
        self._uses = Counter(arg for node in machine.program.nodes for arg in node.args)

    def _fresh(self, wanted: str) -> str:
        name = next(each for n in range(1, 10**6) if (each := f"{wanted}_{n}") not in self._taken)
        self._taken.add(name)
        return name

    def name(self, node: Traced) -> str:
        """Declares a wire for it, if it has none yet."""
        if node.op == "input":
            return node.data
        node = self._titled.get(node, node)
        if node not in self._names:
            inner, remark, outer = node, "", self._topic
            if node.op == "named":
                inner, remark = node.args[0], self._machine.remarks[node.data]
                name = self._fresh(node.data) if node.data in self.sizes else node.data
                self._topic = node.data
            else:
                name = self._fresh(f"{outer}_{_NOUNS.get(node.op, 'value')}")
            size = bits(node)
            self.sizes[name], self.unread[name] = size, set(range(size))
            declared = _shape(size, _signed(node)) + name
            if inner.op in ("table", "choose"):
                self._case(name, declared, inner, remark)
            else:
                value = _bare(
                    self._inline(inner, size)
                    if inner not in self._names
                    else self.text(inner, size)
                )
                self.lines += _remarked(f"wire {declared} = {value};", remark)
            self._names[node], self._topic = name, outer
        return self._names[node]

    def _case(self, name: str, declared: str, node: Traced, remark: str) -> None:
        size, width = bits(node), bits(node.args[0])
        index, style = _bare(self.text(node.args[0], width)), ""
        if node.op == "choose":
            rows = [(n, _bare(self.text(each, size)), "") for n, each in enumerate(node.args[1:])]
        else:
            labels = [*node.data.labels, *[""] * len(node.data.entries)]
            rows = [
                (n, _number(e, size), labels[n])
                for n, e in enumerate(node.data.entries)
                if e is not None
            ]
            style = f'(* rom_style = "{"block" if node.data.in_block_ram else "logic"}" *) '
        cases = [
            f"{width}'d{n}: {name} = {value};" + f"  // {label}" * bool(label)
            for n, value, label in rows
        ]
        if not any(label for *_, label in rows) and len(cases) > 16:
            longest = max(map(len, cases))
            across = max(1, (_LINE - 8) // (longest + 1))
            cases = [
                " ".join(c.ljust(longest) for c in cases[at : at + across]).rstrip()
                for at in range(0, len(cases), across)
            ]
        if len(rows) < 1 << width:
            cases.append(f"default: {name} = {size}'bx;  // nothing is stored from these")
        self.lines += [
            "",
            *_remarked(f"reg {declared};", remark),
            f"always @* {style}case ({index})",
        ]
        self.lines += [*(f"    {each}" for each in cases), "endcase"]

    def part(self, node: Traced, low: int, size: int) -> str:
        """`size` of its bits from `low` up, extended by its sign."""
        own = self.sizes[name := self.name(node)]
        high, signed = min(own, low + size), _signed(node)
        self.unread.get(name, set()).difference_update(
            {*range(low, high), *[own - 1] * (signed and low + size > own)}
        )
        span = f"[{high - 1}:{low}]" if high - low > 1 else f"[{low}]"
        kept = [name + span * (high - low < own)] * (low < own)
        if not (extra := size - max(0, high - low)):
            return kept[0]
        sign = f"{name}[{own - 1}]"
        fill = f"{extra}'d0" if not signed else sign if extra == 1 else f"{{{extra}{{{sign}}}}}"
        return f"{{{', '.join([fill, *kept])}}}" if kept else fill

    def text(self, node: Traced, size: int) -> str:
        """Its value, modulo 2 to the `size`."""
        if node.op == "const":
            return _number(node.data, size)
        own, cheap = bits(node), node.op in ("shl", "shr", "narrow") or self._is_slice(node)
        cheap |= node.op == "xor" and node.args[1].op == "const"
        apart = (
            node in self._titled
            or node.op in ("input", "named", "table", "choose")
            or node in self._names
        )
        if (
            apart
            or (self._uses[node] > 1 and not cheap)
            or (size > own and _signed(node) and node.op not in ("shl", "shr"))
        ):
            return self.part(node, 0, size)
        if node.op in ("shl", "shr"):
            return self._inline(node, size)
        if len(text := self._inline(node, min(size, own))) > _PHRASE and size >= own:
            self._names[node] = name = self._fresh(f"{self._topic}_{_NOUNS.get(node.op, 'value')}")
            self.sizes[name], self.unread[name] = own, set(range(own))
            self.lines.append(f"wire {_shape(own, _signed(node))}{name} = {_bare(text)};")
            return self.part(node, 0, size)
        return f"{{{size - own}'d0, {_bare(text)}}}" if size > own else text

    def _is_slice(self, node: Traced) -> bool:
        mask = node.args[1].data if node.op == "and" and node.args[1].op == "const" else -2
        return mask > 0 and not mask & mask + 1

    def _compared(self, op: str, a: Traced, b: Traced) -> str:
        signed = _signed(a) or _signed(b)
        size = max(bits(each) + (signed and not _signed(each)) for each in (a, b))
        texts = [self.text(each, size) for each in (a, b)]
        if signed and op not in ("eq", "ne"):
            texts = [f"$signed({_bare(each)})" for each in texts]
        return f"({texts[0]} {_SYMBOLS[op]} {texts[1]})"

    def _inline(self, node: Traced, size: int) -> str:
        args = node.args
        match node.op:
            case "narrow":
                return self.text(args[0], size)
            case "shl":
                kept = [_bare(self.text(args[0], size - node.data))] if size > node.data else []
                return f"{{{kept[0]}, {node.data}'d0}}" if kept else _number(0, size)
            case "shr":
                return self.part(args[0], node.data, size)
            case "and" if self._is_slice(node) and args[1].data >> size - 1:
                return self.text(args[0], size)
            case "xor" if (
                args[0].op == "eq" and args[1].op == "const" and args[0] not in self._titled
            ):
                return self._compared("ne", *args[0].args)
            case "xor" if args[1].op == "const" and args[1].data == (1 << size) - 1:
                inner = self.text(args[0], size)
                return f"(~{inner})" if inner[0] in "~-" else f"~{inner}"
            case "or" if (
                args[0].op == "shl"
                and not _signed(args[1])
                and bits(args[1]) <= args[0].data < size
            ):
                low = args[0].data
                halves = self.text(args[0].args[0], size - low), self.text(args[1], low)
                return "{" + ", ".join(map(_bare, halves)) + "}"
            case "lt" | "le" | "eq":
                return self._compared(node.op, *args)
            case "select" | "min" | "max":
                if node.op == "select":
                    test, (a, b) = self.test(args[0]), args[1:]
                else:
                    for each in args:
                        if each.op != "const":
                            self.name(each)  # it is written twice, so it gets a wire
                    test = self._compared("lt", *args)
                    a, b = args if node.op == "min" else reversed(args)
                return f"({test} ? {self.text(a, size)} : {self.text(b, size)})"
            case "add" if args[1].op == "const" and args[1].data < 0:
                return f"({self.text(args[0], size)} - {_number(-args[1].data, size)})"
        return f"({self.text(args[0], size)} {_SYMBOLS[node.op]} {self.text(args[1], size)})"

    def test(self, node: Traced) -> str:
        return self.text(node, 1) if bits(node) == 1 else f"(|{self.text(node, bits(node))})"

    def _next(self, register: Register, rule: int) -> str:
        self._topic = register.node.data
        return _bare(self.text(register.rules[rule][1], bits(register.node)))

    def clocked(self, registers: list[Register]) -> None:
        """Registers that change together share their conditions."""
        body = list[str]()
        for _, alike in groupby(
            registers, lambda r: (r.first is None, [id(when) for when, _ in r.rules])
        ):
            group = list(alike)
            self._topic = group[0].node.data
            branches = [
                ("rst", [_number(r.first, bits(r.node)) for r in group if r.first is not None])
            ]
            for n, (when, _) in enumerate(group[0].rules):
                values = [self._next(register, n) for register in group]
                branches.append(("" if when.op == "const" else _bare(self.test(when)), values))
            for n, (test, values) in enumerate(each for each in branches if each[1]):
                head = " ".join(["else"] * bool(n) + [f"if ({test})"] * bool(test))
                sets = [
                    f"{r.node.data} <= {value};" for r, value in zip(group, values, strict=True)
                ]
                if n and body[-1] == "end":
                    head = f"{body.pop()} {head}"
                if not head or (
                    len(sets) == 1
                    and len(head + sets[0]) < _LINE - 9
                    and not head.startswith("end")
                ):
                    body += [f"{head} {each}".strip() for each in sets]
                else:
                    body += [f"{head} begin", *(f"    {each}" for each in sets), "end"]
        self.lines += ["", "always @(posedge clk) begin", *(f"    {line}" for line in body), "end"]

    def assign(self, name: str, port: Port) -> None:
        self._topic = f"command_{name.removeprefix('motor_')}"
        value = _bare(self.text(port.value, port.bits))
        self.lines.append(f"assign {name} = {value};")


def _ports(machine: Shell) -> list[str]:
    rows = [
        ("input  wire", "", "clk", ""),
        ("input  wire", "", "rst", "synchronous, and active high"),
    ]
    ports = machine.inputs | machine.outputs
    for start in ("in_valid", "in_ready", "sensor_", "out_valid", "out_ready", "motor_"):
        for name, port in ((n, p) for n, p in ports.items() if n.startswith(start)):
            kind = (
                "input  wire"
                if name in machine.inputs
                else "output reg "
                if name in machine.registers
                else "output wire"
            )
            rows.append((kind, _shape(port.bits, port.signed), name, port.remark))
    shapes, names = (max(len(row[n]) for row in rows) for n in (1, 2))
    return [
        f"{kind} {shape:{shapes}}{name + ',' * (n < len(rows)):{names + 1}}"
        f"{f'  // {remark}' * bool(remark)}".rstrip()
        for n, (kind, shape, name, remark) in enumerate(rows, 1)
    ]


def _unread(writer: _Writer) -> list[str]:
    parts = []
    for name, places in writer.unread.items():
        for _, run in groupby(enumerate(sorted(places)), lambda each: each[1] - each[0]):
            own = [place for _, place in run]
            span = f"[{own[-1]}:{own[0]}]" if len(own) > 1 else f"[{own[0]}]"
            parts.append(name + span if len(own) < writer.sizes[name] else name)
    if not parts:
        return []
    wire = f"wire unused = &{{1'b0, {', '.join(parts)}}};"
    listed = wrap(wire, _LINE - 4, subsequent_indent="    ")
    return ["", "// Bits that nothing needs, gathered so that a linter knows.", *listed]


def verilog(machine: Shell, name: str) -> str:
    writer, model = _Writer(machine), machine.model
    sections = {
        title: [r for r in machine.registers.values() if r.section == title]
        for title in machine.sections
    }
    for title, registers in sections.items():
        declared = [r for r in registers if r.node.data not in machine.outputs]
        writer.lines += ["", f"// {title}"] * bool(declared)
        for own in declared:
            writer.lines += _remarked(
                f"reg {_shape(bits(own.node), _signed(own.node))}{own.node.data};", own.remark
            )
    for title, registers in sections.items():
        if registers:
            said = wrap(machine.sections[title], _LINE - 8)
            writer.lines += [
                "",
                f"// ---- {title} ".ljust(_LINE - 4, "-"),
                *(f"// {each}" for each in said),
            ]
            writer.clocked(registers)
    writer.lines.append("")
    for output, port in machine.outputs.items():
        if output not in machine.registers:
            writer.assign(output, port)
    whole = writer.lines + _unread(writer)
    body = [line for line, before in zip(whole, ["x", *whole], strict=False) if line or before]
    heading = [
        f"{model}. Generated by bitbeast.",
        "",
        *wrap(
            f"Begin a tick every {model.tick:g} s. in_valid with in_ready takes in the readings. "
            f"Round each to the nearest; do not truncate. out_valid rises within {machine.cycles} "
            f"clocks, until out_ready, so clk must be at least {machine.least_clock_mhz:g} MHz. "
            "Each command holds until the next tick replaces it.",
            _LINE - 3,
        ),
        "",
        f"{machine.method} Each neuron is:",
        *(f"| {line}" for line in wrap(machine.equation(), _LINE - 5)),
    ]
    heading += ["verilator lint_off VARHIDDEN"] * (name in writer.sizes or name in machine.remarks)
    lines = [*(f"// {line}".rstrip() for line in heading), "", f"module {name} ("]
    lines += [*(f"    {line}" for line in _ports(machine)), ");"]
    return "\n".join([*lines, *(f"    {line}".rstrip() for line in body), "endmodule", ""])
