"""One controller as logic of its own, with no memory of weights and no protocol."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from amaranth import Module, Mux, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bitbeast_model.tracing import Program, variable
from bitbeast_model.unrolled import Unrolled
from bitbeast_tools.names import identifiers

from .pipeline import Pipeline


class _Turn(NamedTuple):
    """These neurons draw their noise one after another, and then all take their new values."""

    neurons: list[int]
    first_draw: int
    commit: int


def _below(count: int) -> Pipeline:
    return Pipeline(Program.of({"drawn": variable("top", (0, 0xFFFF)) * count >> 16}))


class UnrolledController(wiring.Component):
    """A tick begins when `in_valid` and `in_ready` are both high, which takes in every `sensor_*`.

    Then `out_valid` rises, at most `cycles` clocks later, and every `motor_*` holds until
    `out_ready`. A reset gives the controller its first state. `levels` and `state` may be watched.
    """

    def __init__(self, unrolled: Unrolled) -> None:
        self._unrolled, controller = unrolled, unrolled.controller
        self._network = network = controller.network
        top = network.model.signal.top
        self.sensor_ports = [f"sensor_{word}" for word in identifiers(controller.inputs)]
        self.motor_ports = [f"motor_{w}" for w in identifiers(m.name for m in controller.motors)]
        widths = [sensor.full(top).bit_length() for sensor in controller.sensors]
        super().__init__(
            {"in_valid": In(1), "in_ready": Out(1), "out_valid": Out(1), "out_ready": In(1)}
            | {name: In(width) for name, width in zip(self.sensor_ports, widths, strict=True)}
            | {name: Out(signed(16)) for name in self.motor_ports}
        )
        fields = network.model.variables
        self.levels = [Signal(range(top + 1), name=f"level_{n}") for n in range(len(widths))]
        self.state = {
            name: Signal(fields[name.partition("_")[2]].width, init=code, name=name)
            for name, code in unrolled.first.items()
        }
        self._sense, self._act = Pipeline(unrolled.sense), Pipeline(unrolled.act)
        self._updates = {neuron: Pipeline(each) for neuron, each in unrolled.updates.items()}
        self._plan()

    def _groups(self) -> Iterator[list[int]]:
        """The neurons that can update together."""
        wiring, group = self._network.wiring, list[int]()
        for neuron, feed in enumerate(wiring.feeds):
            if self._network.schedule.timing == "ordered" and set(feed) & set(group):
                yield group
                group = []
            group.append(neuron)
        yield group

    def _plan(self) -> None:
        """Number the clocks of a tick. Those from `_loop` to the last turn's commit repeat."""
        schedule, neurons = self._network.schedule, self._network.wiring.neurons
        self._noisy, self._random = bool(self._network.model.noise_bits), schedule.timing == "async"
        self._extra, self._choice = _below(schedule.jitter + 1), _below(neurons)
        self._loop = 1 + max(self._sense.latency - 1, bool(schedule.jitter) * self._extra.latency)
        self._turns, clock = list[_Turn](), self._loop
        for group in [list(range(neurons))] if self._random else self._groups():
            clock += self._random * (self._choice.latency + 1)
            draws = self._noisy * (1 if self._random else len(group))
            settling = max(
                (self._updates[n].latency for n in group if n in self._updates), default=1
            )
            self._turns.append(_Turn(group, clock, clock + draws + settling - 1))
            clock = self._turns[-1].commit + 1
        self._done = clock + self._act.latency - 1
        self._a_round = neurons if self._random else 1
        self._rounds = (schedule.iterations + schedule.jitter) * self._a_round
        self.cycles = 1 + self._done + (self._rounds - 1) * (clock - self._loop)

    def elaborate(self, platform: object) -> Module:
        m, clock = Module(), Signal(range(self._done + 1))
        taken = self.in_valid & self.in_ready
        m.d.comb += [self.in_ready.eq(clock == 0), self.out_valid.eq(clock == self._done)]
        with m.If(Mux(self.in_ready, self.in_valid, ~self.out_valid)):
            m.d.sync += clock.eq(clock + 1)
        with m.If(self.out_valid & self.out_ready):
            m.d.sync += clock.eq(0)

        values: dict[str, Any] = dict(self.state)
        for index, name in enumerate(self.sensor_ports):
            port = getattr(self, name)
            held = values[f"reading_{index}"] = Signal.like(
                port, name=f"reading_{index}", reset_less=True
            )
            with m.If(taken):
                m.d.sync += held.eq(port)
        sensed = self._sense.settle(m, values)
        m.d.comb += [level.eq(sensed[level.name]) for level in self.levels]
        values |= {level.name: level for level in self.levels}
        commands = self._act.settle(m, values).values()
        m.d.comb += [
            getattr(self, n).eq(c) for n, c in zip(self.motor_ports, commands, strict=True)
        ]

        drawn, generator = self._generator(m, clock)
        self._repeat(m, clock, generator)
        chosen = Signal(range(self._network.wiring.neurons))
        if self._random:
            with m.If(clock == self._turns[0].first_draw - 1):
                m.d.sync += chosen.eq(self._choice.settle(m, {"top": generator[16:]})["drawn"])
        for turn in self._turns:
            for place, neuron in enumerate(turn.neurons):
                if neuron not in self._updates:
                    continue
                noise = Signal(
                    self._network.model.noise_bits, name=f"noise_{neuron}", reset_less=True
                )
                if self._noisy:
                    with m.If(clock == turn.first_draw + place * (not self._random)):
                        m.d.sync += noise.eq(drawn[-len(noise) :])
                results = self._updates[neuron].settle(m, values | {"noise": noise})
                with m.If((clock == turn.commit) & (chosen == neuron if self._random else 1)):
                    m.d.sync += [self.state[name].eq(value) for name, value in results.items()]
        return m

    def _generator(self, m: Module, clock: Signal) -> tuple[Signal, Signal]:
        """Returns the next draw, and the latest."""
        generator, drawn = Signal(32, init=self._unrolled.generator), Signal(32)
        if not self._unrolled.draws:
            return drawn, generator
        first = (generator ^ generator << 13)[:32]
        second = first ^ first >> 17
        m.d.comb += drawn.eq(second ^ second << 5)
        wanted = self.in_valid & self.in_ready & bool(self._network.schedule.jitter)
        wanted |= (clock == self._loop) & self._random
        for turn in self._turns * self._noisy:
            count = 1 if self._random else len(turn.neurons)
            wanted |= (clock >= turn.first_draw) & (clock < turn.first_draw + count)
        with m.If(wanted):
            m.d.sync += generator.eq(drawn)
        return drawn, generator

    def _repeat(self, m: Module, clock: Signal, generator: Signal) -> None:
        if self._rounds == 1:
            return
        schedule = self._network.schedule
        more = Signal(range(schedule.iterations + schedule.jitter))
        turn = Signal(range(self._a_round))
        extra = self._extra.settle(m, {"top": generator[16:]})["drawn"]
        with m.If(clock == self._loop - 1):
            m.d.sync += more.eq(schedule.iterations - 1 + extra)
        with m.If(clock == self._turns[-1].commit):
            last = turn == self._a_round - 1
            m.d.sync += turn.eq(Mux(last, 0, turn + 1))
            with m.If(~last | (more != 0)):
                m.d.sync += [clock.eq(self._loop), more.eq(more - last)]
