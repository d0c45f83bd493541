"""The form for speed: every neuron has its own logic, with its weights folded in."""

from collections.abc import Iterator

from bitbeast_model.operations import Value, select
from bitbeast_model.tracing import Traced
from bitbeast_model.unrolled import Unrolled, state_name

from .machine import both, either, narrowed, negation
from .shell import Shell


class Parallel(Shell):
    """`clock` counts through a tick. Inputs hold still, so no value needs a second register."""

    def __init__(self, unrolled: Unrolled) -> None:
        super().__init__(unrolled)
        self.method = "Every neuron has its own logic."
        schedule, neurons = self.network.schedule, self.network.wiring.neurons
        self._random, self._noisy = schedule.timing == "async", bool(self.model.noise_bits)
        self.section("Sequence")
        self._clock = self.register("clock", (0, 0), "counts the clocks of a tick, from 1", first=0)
        self._draws: list[tuple[int, int]] = []
        """The first and the last clock of each run of draws."""
        self._word = self.draw(drawing := self.register("drawing", (0, 1), first=0))
        self.section("Levels")
        levels, sensing = self.levels_at_once()
        self._values = {f"level_{n}": each for n, each in enumerate(levels)}
        for neuron in unrolled.updates:
            self.section(f"Neuron {self.neurons[neuron]}")
            self._values |= {
                state_name(neuron, v): self.variable(neuron, v) for v in self.model.variables
            }
        self.section("Sequence")
        self._actions: list[tuple[Traced, Value, int, Value]] = []
        """A register takes a value at a clock, under a further condition."""
        loop = 1 + sensing
        if schedule.jitter:
            extra, clocks = self.below("extra", self._word, schedule.jitter + 1)
            self._draws.append((2, 2))
            loop = max(loop, 4 + clocks)
        end = loop
        for group in [list(range(neurons))] if self._random else self._groups():
            end = self._turn(group, end)
        finishing = self.register("finishing", (0, 1), "the commands are taken", first=0)
        acting, take = self.commands_at_once(self._values)
        take(finishing)
        last = end + acting + 1
        self._clock.span = 0, last
        runs = (
            (self._clock >= a - 1) & (self._clock < b) if a < b else self._clock == a - 1
            for a, b in self._draws
        )
        self.set(drawing, either(*runs))
        self.set(finishing, self._clock == last - 1)
        for register, value, clock, condition in self._actions:
            self.set(register, value, both(self._clock == clock, condition))
        self._repeat(loop, end - 1, extra if schedule.jitter else 0)
        self.set(self._clock, 0, finishing)
        self.set(
            self._clock, narrowed(self._clock + 1, (0, last)), either(self.taken, self._clock != 0)
        )
        self.shake_hands(finishing)
        rounds = (schedule.iterations + schedule.jitter) * (neurons if self._random else 1)
        self.cycles = last + 2 + (rounds - 1) * (end - loop)
        self.watch(levels, self._values)

    def _groups(self) -> Iterator[list[int]]:
        """The neurons that can update together."""
        group = list[int]()
        for neuron, feed in enumerate(self.network.wiring.feeds):
            if self.network.schedule.timing == "ordered" and set(feed) & set(group):
                yield group
                group = []
            group.append(neuron)
        yield group

    def _turn(self, group: list[int], clock: int) -> int:
        """These draw their noise one after another, and then all take their new values."""
        if self._random:
            drawn, clocks = self.below("choice", self._word, len(group))
            chosen = self.register("chosen", (0, len(group) - 1), "the neuron whose turn it is")
            self._draws.append((clock + 1, clock + 1))
            self._actions.append((chosen, drawn, clock + 2 + clocks, 1))
            clock += 3 + clocks
        draws, results, settling = self._noisy * (1 if self._random else len(group)), {}, 0
        if draws:
            self._draws.append((clock + 1, clock + draws))
        for place, neuron in enumerate(group):
            if program := self.unrolled.updates.get(neuron):
                self.section(f"Neuron {(name := self.neurons[neuron])}")
                noise = self.register(f"noise_of_{name}", (0, (1 << self.model.noise_bits) - 1))
                if draws:
                    at = clock + 2 + place * (not self._random)
                    self._actions.append((noise, self._word >> 32 - self.model.noise_bits, at, 1))
                said = "a link's weight times its signal, or a step of the update"
                results[neuron], clocks = self.logic(
                    f"neuron_{name}", program, self._values | {"noise": noise}, said
                )
                settling = max(settling, clocks)
        commit = clock + (draws and draws + 2) + settling
        for neuron, own in results.items():
            condition = chosen == neuron if self._random else 1
            self._actions += [
                (self._values[key], value, commit, condition) for key, value in own.items()
            ]
        self.section("Sequence")
        return commit + 1

    def _repeat(self, loop: int, commit: int, extra: Value) -> None:
        """The clocks from `loop` to `commit` come again for each iteration, or each random turn."""
        schedule, turns = self.network.schedule, self.network.wiring.neurons if self._random else 1
        if (most := schedule.iterations + schedule.jitter) * turns == 1:
            return
        self.section("Sequence")
        more = self.register("more", (0, most - 1), "iterations that are left after this one")
        turn: Value = self.register("turn", (0, turns - 1), first=0) if turns > 1 else 0
        ending, last = self._clock == commit, turn == turns - 1
        self.set(more, schedule.iterations - 1 + extra, self._clock == loop - 1)
        self.set(more, more - 1, both(ending, last))
        if turns > 1:
            self.set(turn, select(last, 0, turn + 1), ending)
        self.set(self._clock, loop, ending & either(negation(last), more != 0))
