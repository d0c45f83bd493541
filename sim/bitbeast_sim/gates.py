"""Turns a flat netlist of simple cells into the tables of gates_design.h."""

from collections.abc import Iterable, Sequence
from graphlib import TopologicalSorter
from itertools import accumulate, compress
from typing import Any, NamedTuple

from bitbeast_tools.errors import BitbeastError

LOWER = """memory_collect; opt_expr -mux_bool; opt_clean; memory_nordff; async2sync
techmap t:$lut t:$mem_v2 %u %n; opt_expr; opt_clean; dffunmap; setundef -zero -params; opt_clean"""
"""Yosys commands that leave only the cells that `tables` knows."""

_TRUTH_TABLES = {
    "$_BUF_": ("A", 0b10),
    "$_NOT_": ("A", 0b01),
    "$_AND_": ("AB", 0b1000),
    "$_OR_": ("AB", 0b1110),
    "$_XOR_": ("AB", 0b0110),
    "$_XNOR_": ("AB", 0b1001),
    "$_MUX_": ("ABS", 0b11001010),
}


class _Gate(NamedTuple):
    inputs: list[int]
    table: int
    memory: int = -1


def _nets(bits: Iterable[int | str]) -> list[int]:
    """Nets 0 and 1 are the constants, which Yosys leaves free."""
    return [bit if isinstance(bit, int) else int(bit == "1") for bit in bits]


def _split(bits: Sequence[Any], size: int) -> list[Any]:
    return [bits[at : at + size] for at in range(0, len(bits), size)]


class _Netlist:
    def __init__(self, module: dict[str, Any]) -> None:
        self.ports = {name: _nets(port["bits"])[0] for name, port in module["ports"].items()}
        self.gates: dict[int, _Gate] = {}
        self.flops: list[tuple[int, int]] = []
        self.writes: list[tuple[int, list[int], list[int], list[int]]] = []
        self.memories: list[list[int]] = []
        for cell in module["cells"].values():
            self._add(
                cell["type"],
                cell["parameters"],
                {k: _nets(v) for k, v in cell["connections"].items()},
            )
        wires = module["netnames"].values()
        self.count = 1 + max(net for wire in wires for net in _nets(wire["bits"]))
        self.high = {1, self.ports["rx"]} | {
            net
            for wire in wires
            for net, bit in zip(
                wire["bits"], wire["attributes"].get("init", "")[::-1], strict=False
            )
            if bit == "1"
        }

    def _add(self, kind: str, parameters: dict[str, str], pins: dict[str, list[int]]) -> None:
        clock = {self.ports["clk"]}
        if kind in _TRUTH_TABLES:
            names, table = _TRUTH_TABLES[kind]
            self.gates[pins["Y"][0]] = _Gate([pins[name][0] for name in names], table)
        elif kind == "$lut":
            self.gates[pins["Y"][0]] = _Gate(pins["A"], int(parameters["LUT"], 2))
        elif kind == "$_DFF_P_" and set(pins["C"]) == clock:
            self.flops.append((pins["D"][0], pins["Q"][0]))
        elif kind == "$mem_v2" and set(pins["WR_CLK"]) <= clock | {0}:
            self._add_memory(parameters, pins)
        elif kind != "$scopeinfo":
            raise BitbeastError(f"cannot simulate a netlist with a {kind} cell, or its clock")

    def _add_memory(self, parameters: dict[str, str], pins: dict[str, list[int]]) -> None:
        width, address_bits = int(parameters["WIDTH"], 2), int(parameters["ABITS"], 2)
        memory, contents = len(self.memories), parameters["INIT"].replace("x", "0")
        self.memories.append([int(word, 2) for word in reversed(_split(contents, width))])
        reads = _split(pins["RD_ADDR"], address_bits), _split(pins["RD_DATA"], width)
        for address, data in zip(*reads, strict=True):
            self.gates |= {net: _Gate(address, bit, memory) for bit, net in enumerate(data)}
        writes = _split(pins["WR_ADDR"], address_bits), _split(pins["WR_DATA"], width)
        ports = zip(*writes, _split(pins["WR_EN"], width), strict=True)
        clocked = compress(ports, pins["WR_CLK"])  # a ROM's clock is tied to net 0
        self.writes += [(memory, *port) for port in clocked]


def tables(module: dict[str, Any]) -> str:
    """`module` is Yosys's JSON of a design with the ports `clk`, `rx`, `tx` and `busy`."""
    netlist, nets = _Netlist(module), list[int]()

    def place(more: list[int]) -> int:
        nets.extend(more)
        return len(nets) - len(more)

    order = TopologicalSorter({net: gate.inputs for net, gate in netlist.gates.items()})
    readers: list[list[int]] = [[] for _ in range(netlist.count + len(netlist.memories))]
    gates = []
    for index, output in enumerate(filter(netlist.gates.__contains__, order.static_order())):
        inputs, table, memory = netlist.gates[output]
        gates.append((output, place(inputs), len(inputs), table, memory))
        for net in inputs + [netlist.count + memory] * (memory >= 0):
            readers[net].append(index)
    sizes = list(map(len, netlist.memories))
    arrays: dict[str, Iterable[Any]] = {
        "Gate GATES": gates,
        "Flop FLOPS": netlist.flops,
        "Write WRITES": [
            (memory, place(address), len(address), place(data), place(enables), len(data))
            for memory, address, data, enables in netlist.writes
        ],
        "Memory MEMORIES": zip(accumulate([0, *sizes]), sizes, strict=False),
        "int NETS": nets,
        "int READERS": [gate for own in readers for gate in own],
        "int FIRST_READER": accumulate([0, *map(len, readers)]),
        "uint8_t INITIAL": [int(net in netlist.high) for net in range(len(readers))],
        "uint32_t WORDS": [word for memory in netlist.memories for word in memory],
    }
    constants = {name.upper(): net for name, net in netlist.ports.items()}
    constants |= {"GATE_COUNT": len(gates), "FIRST_MEMORY_NET": netlist.count}
    braces = str.maketrans("()[]", "{}{}")
    lines = [f"constexpr int {name} = {value};" for name, value in constants.items()]
    for declared, items in arrays.items():  # a plain array may not be empty, as those of RAM can be
        (kind, name), rows = declared.split(), list(items)
        values = str([rows] if rows else []).translate(braces)
        lines.append(f"static const std::array<{kind}, {len(rows)}> {name} = {values};")
    return "\n".join(lines)
