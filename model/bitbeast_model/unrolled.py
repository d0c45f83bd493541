"""One controller as small programs with its constants folded in. Exports are made from these."""

from collections.abc import Mapping
from dataclasses import dataclass
from types import SimpleNamespace

from .controller import Controller
from .core import check_integer
from .golden import Golden
from .links import Address, AnyOf
from .network import Network
from .operations import Value, lookup, sum_tree
from .scaling import Motor
from .tracing import Program, Traced, variable

_SMALL_TABLE = 16
"""A function of this many values is as cheap as any other: one LUT for each bit."""


def state_name(neuron: int, name: str) -> str:
    return f"n{neuron}_{name}"


def motor_signals(network: Network) -> list[Traced]:
    """For each output, its neuron's motor signal, as an input of a program."""
    model, outputs = network.model, network.wiring.outputs.tolist()
    return [variable(state_name(n, model.motor), model.signal.span) for n in outputs]


@dataclass(frozen=True)
class Unrolled:
    """Programs read `reading_I`, `level_I`, `noise`, and the variables that `state_name` names.

    Only neurons that can reach a motor have an update, but every neuron still takes its turn and
    its draws from the generator. `first` and `generator` are the state after a reset.
    """

    controller: Controller
    seed: int
    sense: Program
    """From readings to `level_I`."""
    updates: Mapping[int, Program]
    """For each live neuron, to the next values of its variables."""
    act: Program
    """From variables to `command_I`."""
    first: Mapping[str, int]
    generator: int

    @property
    def draws(self) -> bool:
        """Whether anything depends on the generator."""
        network = self.controller.network
        at_random = network.schedule.timing == "async"
        return bool(network.model.noise_bits or network.schedule.jitter or at_random)

    def golden(self) -> Golden:
        return Golden(self.controller.network, self.seed)


def _folded(function: Value, x: Traced, tabulate: bool) -> Value:
    """`function(x)`, perhaps as a table that counts from its least value."""
    if not tabulate or x.bounds[1] >= _SMALL_TABLE:
        return function(x)
    table = [int(function(code)) for code in range(x.bounds[1] + 1)]
    return lookup([entry - min(table) for entry in table], x) + min(table)


def _gather(terms: list[Value]) -> Value:
    """Constants are added once."""
    constant, rest = 0, []
    for term in terms:
        if isinstance(term, Traced) and term.op == "add" and term.args[1].op == "const":
            term, constant = term.args[0], constant + term.args[1].data
        if isinstance(term, Traced):
            rest.append(term)
        else:
            constant += term
    return sum_tree(rest) + constant


def _update(golden: Golden, neuron: int, tabulate: bool) -> Program:
    network = golden.network
    model, neurons = network.model, network.wiring.neurons

    def own(number: int, name: str) -> Traced:
        return variable(state_name(number, name), model.variables[name].span)

    gathered = {}
    for kind, gather in model.links.items():
        weights: dict[int, list[int]] = {}
        for source, its, weight in golden.links[neuron]:
            if its == kind:
                weights.setdefault(source, []).append(weight)
        terms = []
        for source, each in weights.items():
            sensed = source >= neurons
            x = (
                variable(f"level_{source - neurons}", model.signal.span)
                if sensed
                else own(source, gather.signal)
            )

            def term(
                code: Value, kind: str = kind, each: list[int] = each, sensed: bool = sensed
            ) -> Value:
                signal = model.sense(code)[model.links[kind].signal] if sensed else code
                return sum(model.term(kind, weight, signal) for weight in each)

            terms.append(_folded(term, x, tabulate))
        total = _gather(terms)
        if isinstance(gather, Address):
            size = 1 << len(golden.links[neuron]) * model.variables[gather.signal].width
            total = lookup(network.tables[network.table_starts[neuron] :][:size].tolist(), total)
        gathered[kind] = total > 0 if isinstance(gather, AnyOf) else total
    state = {name: own(neuron, name) for name in model.variables}
    noise = variable("noise", (0, (1 << model.noise_bits) - 1)) if model.noise_bits else 0
    results = model.update(
        SimpleNamespace(**golden.parameters[neuron], **state, **gathered, noise=noise)
    )
    return Program.of({state_name(neuron, name): results[name] for name in model.variables})


def unroll(controller: Controller, seed: int, *, tabulate: bool) -> Unrolled:
    """With `tabulate`, products of narrow signals become tables, which suits LUTs."""
    network = controller.network
    check_integer(model := network.model)
    golden, top, live = Golden(network, seed), model.signal.top, network.wiring.live
    levels = {
        f"level_{index}": sensor.level(variable(f"reading_{index}", (0, sensor.full(top))), top)
        for index, sensor in enumerate(controller.sensors)
    }
    steps = controller.steps(motor_signals(network))
    commands = {
        f"command_{index}": _command(motor, step, top, tabulate)
        for index, (motor, step) in enumerate(zip(controller.motors, steps, strict=True))
    }
    return Unrolled(
        controller,
        seed,
        Program.of(levels),
        {neuron: _update(golden, neuron, tabulate) for neuron in live},
        Program.of(commands),
        {state_name(n, name): int(code) for n in live for name, code in golden.state[n].items()},
        golden.generator.word,
    )


def _command(motor: Motor, step: Traced, top: int, tabulate: bool) -> Value:
    if tabulate and step.bounds[1] < _SMALL_TABLE:
        return lookup([motor.command(code, top) for code in range(step.bounds[1] + 1)], step)
    return motor.command(step, top)
