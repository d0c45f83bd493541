"""What both forms of a controller have: its ports, its handshake and its random generator."""

import math
from collections.abc import Callable, Mapping
from inspect import getmodule
from typing import Any

from bitbeast_model.operations import Value, wrap
from bitbeast_model.tracing import Program, Traced, lift
from bitbeast_model.unrolled import Unrolled, motor_signals, state_name
from bitbeast_tools.names import identifiers, prose, remark

from ..lowering import lower, width
from ..schedule import LARGEST_LUT_TABLE
from .machine import Machine, Port, Table, negation
from .rewriting import again, title


def tabled(entries: tuple[int | None, ...], labels: tuple[str, ...] = ()) -> Table:
    used = [each for each in entries if each is not None]
    return Table(entries, labels, len(used) * width((min(used), max(used))) > LARGEST_LUT_TABLE)


class Shell(Machine):
    def __init__(self, unrolled: Unrolled) -> None:
        super().__init__()
        self.unrolled, self.controller = unrolled, (controller := unrolled.controller)
        self.network, self.model = controller.network, controller.network.model
        self.sensors = identifiers(controller.inputs)
        self.neurons = identifiers(controller.neurons)
        self.motors = identifiers(motor.name for motor in controller.motors)
        self.top = top = self.model.signal.top
        self.driving = [each.data for each in motor_signals(self.network)]
        """The variables that the motors follow."""
        firsts = controller.steps([unrolled.first[key] for key in self.driving])
        self.first_steps = list(map(int, firsts))
        for name in ("clk", "rst", "unused", *(f"motor_{each}" for each in self.motors)):
            self.claim(name)
        self.section("Handshake")
        self.in_valid = self.input("in_valid", 1, "begins a tick, and takes in the readings")
        self.out_ready = self.input("out_ready", 1, "ends the tick")
        ports = [
            self.input(
                f"sensor_{name}", sensor.full(top).bit_length(), remark(sensor.describe(top))
            )
            for name, sensor in zip(self.sensors, controller.sensors, strict=True)
        ]
        self.in_ready = self.register("in_ready", (0, 1), first=1)
        self.out_valid = self.register("out_valid", (0, 1), first=0)
        self.outputs["in_ready"] = Port(self.in_ready, 1, "it is idle")
        self.outputs["out_valid"] = Port(self.out_valid, 1, "the commands are new")
        self.taken = self.named("taken", self.in_valid & self.in_ready, "a tick begins")
        self.section("Readings", "They are held for the whole tick.")
        self.readings = [
            self.held(f"reading_{name}", port, when=self.taken)
            for name, port in zip(self.sensors, ports, strict=True)
        ]

    def shake_hands(self, done: Value) -> None:
        """`done` holds for one clock of each tick."""
        self.set(
            self.in_ready, self.in_ready & negation(self.in_valid) | self.out_valid & self.out_ready
        )
        self.set(self.out_valid, self.out_valid & negation(self.out_ready) | done)

    @property
    def least_clock_mhz(self) -> float:
        """At which a tick fits its period, rounded up."""
        return math.ceil(self.cycles / self.model.tick / 1e3) / 1e3

    def equation(self) -> str:
        """The opening words of the docstring of the model's class, or else of its file."""
        return prose(
            type(self.model).__doc__ or getattr(getmodule(self.model), "__doc__", "") or ""
        )[:800]

    def variable(self, neuron: int, name: str) -> Traced:
        first = self.unrolled.first.get(state_name(neuron, name), 0)
        span = self.model.variables[name].limits
        return self.register(f"{name}_of_{self.neurons[neuron]}", span, first=first)

    def command(self, motor: int, value: Value) -> None:
        described = remark(self.controller.motors[motor].describe(self.top))
        self.outputs[f"motor_{self.motors[motor]}"] = Port(lift(value), 16, described, signed=True)

    def draw(self, when: Value) -> Traced:
        """The latest draw of the generator, which makes another `when` that holds."""
        self.section("Random generator", "Marsaglia's xorshift.")
        word = self.register("generator", (0, 0xFFFF_FFFF), first=self.unrolled.generator)
        first = self.named("generator_13", word ^ wrap(word, 19) << 13)
        second = self.named("generator_17", first ^ first >> 17)
        self.set(word, second ^ wrap(second, 27) << 5, when)
        return word

    def below(self, name: str, word: Traced, count: int) -> tuple[Value, int]:
        """A number under `count` from a draw, and the clocks that it takes."""
        results, clocks = self.logic(name, Program.of({"": (word >> 16) * count >> 16}))
        return results[""], clocks

    def logic(
        self, name: str, program: Program, values: Mapping[str, Value] = {}, remark: str = ""
    ) -> tuple[dict[str, Any], int]:
        """`program` with an adder for each sum, and the clocks that it takes. See `settle`."""
        copies: dict[Traced, Value] = {}
        for node in (lowered := lower(program)).nodes:
            args = [copies[arg] for arg in node.args]
            if node.op == "input":
                copies[node] = values.get(node.data, node)
            elif node.op == "lookup":
                own = title(self.model, node.data, "")
                said = f"the {self.model.name} neuron's {own.replace('_', ' ')}" if own else remark
                copies[node] = self.table(
                    f"{name}_{own or 'table'}", args[0], tabled(node.data), said
                )
            elif node.op == "const" or not all(lift(each).op == "const" for each in args):
                copies[node] = Traced(node.op, tuple(map(lift, args)), node.span, node.data)
            else:
                numbers = [lift(each).data for each in args]
                copies[node] = (
                    numbers[0] if node.op in ("narrow", "named") else again(node, numbers)
                )
        return self.settle(name, {key: copies[node] for key, node in lowered.outputs.items()})

    def levels_at_once(self) -> tuple[list[Value], int]:
        """Each sensor with its own scaling."""
        readings = {f"reading_{n}": each for n, each in enumerate(self.readings)}
        results, clocks = self.logic(
            "scaling", self.unrolled.sense, readings, "from a reading toward its level"
        )
        levels = zip(self.sensors, results.values(), strict=True)
        return [self.named(f"level_{name}", each) for name, each in levels], clocks

    def commands_at_once(self, state: Mapping[str, Value]) -> tuple[int, Callable[[Value], None]]:
        """Each motor with its own logic. Returns its clocks, and what says when to take them."""
        self.section("Commands", "They hold until the next tick has finished.")
        taken, latency = list[tuple[Traced, Value]](), 0
        for n, (key, node) in enumerate(self.unrolled.act.outputs.items()):
            name, program = self.motors[n], Program.of({key: node})
            said, first = f"the command of {name}, for each of its steps", self.first_steps[n]
            if node.op == "lookup" and node.args[0].op == "input":  # its step is the narrower
                step = self.register(f"step_of_{name}", node.args[0].bounds, first=first)
                taken.append((step, state[node.args[0].data]))
                value = self.table(f"command_{name}", step, Table(node.data), said)
            else:
                results, clocks = self.logic(f"next_{name}", program, state, said)
                first = self.controller.motors[n].command(first, self.top)
                latency = max(latency, clocks)
                value = self.register(f"command_{name}", node.bounds, first=first)
                taken.append((value, results[key]))
            self.command(n, value)

        def take(when: Value) -> None:
            for register, value in taken:
                self.set(register, value, when)

        return latency, take

    def watch(self, levels: list[Value], state: Mapping[str, Value]) -> None:
        self.watched = {f"level_{n}": lift(each) for n, each in enumerate(levels)}
        self.watched |= {key: state[key] for key in self.unrolled.first}
