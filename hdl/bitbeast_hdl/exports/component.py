"""A controller's machine as an Amaranth component."""

from typing import Any

from amaranth import Array, Const, Module, Shape, Signal
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from bitbeast_model.tracing import Program, Traced

from ..pipeline import combine, shape_of
from .shell import Shell


class ControllerComponent(wiring.Component):
    """A tick begins when `in_valid` and `in_ready` are both high, which takes in every `sensor_*`.

    Then `out_valid` rises, at most `cycles` clocks later, and stays until `out_ready`.
    Every `motor_*` holds until the next tick replaces it. A reset restores the first state.
    Between ticks, `watched` has its levels and its neurons' variables.
    """

    def __init__(self, machine: Shell) -> None:
        self._machine, self.cycles = machine, machine.cycles
        self.sensor_ports = [name for name in machine.inputs if name.startswith("sensor_")]
        self.motor_ports = [name for name in machine.outputs if name.startswith("motor_")]
        self.watched = {
            name: Signal(shape_of(each), name=name) for name, each in machine.watched.items()
        }
        inputs = {name: In(port.bits) for name, port in machine.inputs.items()}
        outputs = {name: Out(Shape(p.bits, p.signed)) for name, p in machine.outputs.items()}
        super().__init__(inputs | outputs)

    def elaborate(self, platform: object) -> Module:
        m, machine = Module(), self._machine
        held = {name: getattr(self, name) for name in machine.inputs}
        for name, own in machine.registers.items():
            held[name] = Signal(
                shape_of(own.node), name=name, init=own.first or 0, reset_less=own.first is None
            )
        values, watched = dict[Traced, Any](), Program.of(machine.watched)
        for node in machine.program.nodes + watched.nodes:
            args = [values[arg] for arg in node.args]
            if node.op in ("const", "input"):
                values[node] = Const(node.data) if node.op == "const" else held[node.data]
                continue
            if node.op == "table":
                value = _table(m, node, args[0])
            else:
                value = Array(args[1:])[args[0]] if node.op == "choose" else combine(node, args)
            values[node] = Signal(
                shape_of(node), name=node.data if node.op == "named" else f"{node.op}_"
            )
            m.d.comb += values[node].eq(value)
        for name, register in machine.registers.items():
            for when, value in reversed(register.rules):
                with m.If(values[when]):
                    m.d.sync += held[name].eq(values[value])
        m.d.comb += [getattr(self, n).eq(values[port.value]) for n, port in machine.outputs.items()]
        m.d.comb += [self.watched[name].eq(values[node]) for name, node in watched.outputs.items()]
        return m


def _table(m: Module, node: Traced, index: Any) -> Any:
    """Synthesis moves the register that follows a large one into its block RAM."""
    entries = [each or 0 for each in node.data.entries]
    style = "block" if node.data.in_block_ram else "logic"
    rom = memory.Memory(
        shape=shape_of(node), depth=1 << len(index), init=entries, attrs={"rom_style": style}
    )
    m.submodules += rom
    port = rom.read_port(domain="comb")
    m.d.comb += port.addr.eq(index)
    return port.data
