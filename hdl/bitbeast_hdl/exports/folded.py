"""The form for area: sensors, links, neurons and motors take turns at shared arithmetic."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from types import SimpleNamespace
from typing import Any

from bitbeast_model.links import Address, AnyOf
from bitbeast_model.operations import Value, clamp, lookup, select, wrap
from bitbeast_model.scaling import Affine
from bitbeast_model.tracing import Program, Traced, lift, variable
from bitbeast_model.unrolled import Unrolled, state_name

from .beats import Beats
from .gathering import MANY_LINKS, Gathering, Link
from .machine import Table, bits, both, either, narrowed
from .rewriting import Row, specialise, tabulated
from .shell import tabled

_MANY_MOTORS = 9
"""With fewer narrow ones, a table for each is smaller than a shared multiplier."""


def _along(lines: Sequence[Affine], x: Value, table: Any) -> Value:
    """Each item's own line, at `x`."""
    shift = max(line.shift for line in lines)
    gain, offset = (
        table(tuple(getattr(line, key) << shift - line.shift for line in lines), frozenset([name]))
        for key, name in (("factor", "gain"), ("offset", "offset"))
    )
    return Affine(gain, offset, shift)(x)


class Folded(Beats):
    """A tick has three parts, which `_sense`, `_think` and `_act` add in turn."""

    def __init__(self, unrolled: Unrolled, beat: int, stride: int, watched: bool) -> None:
        """A weight takes a beat for each `stride` of its size, or with 0 is multiplied outright."""
        super().__init__(unrolled, beat)
        self.method = "Sensors, links, neurons and motors take turns at shared arithmetic."
        self._golden, wiring = unrolled.golden(), self.network.wiring
        self._timing = self.network.schedule.timing
        drawing = self.model.noise_bits or self._timing == "async"
        self._turns = list(range(wiring.neurons) if drawing else unrolled.updates)
        plan = partial(Gathering, self._golden, self._turns, unrolled.updates, stride)
        layered = self._timing == "ordered" and len(wiring.sources) > MANY_LINKS
        # A queue needs no logic to choose the neuron that is stored, and layers still read runs.
        self._gathering = rolled if layered and (rolled := plan(True)).firsts else plan()
        most = max(len(self.sensors), len(self.motors), len(self._gathering.slots))
        self._item = self.register(
            "item", (0, most - 1), "the sensor, link or motor in hand", first=0
        )
        self._draws = self.register("drawing", (0, 1), first=0)
        self._word, self._drawn = self.draw(self._draws), list[Traced]()
        read = {source - wiring.neurons for _, source in self._gathering.sources}
        levels = self._sense([n for n in range(wiring.inputs) if watched or n in read])
        state = self._think(levels)
        self._act(state)
        if self._drawn:
            self.set(self._draws, both(self.count == 0, either(*self._drawn)))
        self.watch(levels, state)
        self.close()

    def _each(self, name: str, index: Value, labels: Sequence[str]) -> Any:
        """A function from a row of constants to its entry at `index`. Equal rows share a table."""
        made: dict[Row, Value] = {}

        def table(row: Row, origins: frozenset[str]) -> Value:
            if row not in made:
                words = sorted(origins)
                said = f"each {name}'s {' and '.join(words)}, with other constants folded in"
                table = tabled(row, tuple(f"of {each}" for each in labels))
                made[row] = self.table("_".join([*words[:2], "of", name]), index, table, said)
            return made[row]

        return table

    def _index(self, count: int) -> Value:
        return narrowed(self._item, (0, count - 1)) if count > 1 else 0

    def _sense(self, used: list[int]) -> list[Value]:
        sensors, names = [self.controller.sensors[n] for n in used], [self.sensors[n] for n in used]
        self.section(
            "Levels",
            "A level is a reading times a gain, plus an offset, shifted and clamped. Each "
            "joins a queue, and is in its own place once the last has joined.",
        )
        if sum(sensor.gain not in (0, 1) for sensor in sensors) < 2:
            levels, clocks = self.levels_at_once()
            self.wait("levels", clocks + 1 - self.beat)
            return levels
        index, lines = self._index(len(sensors)), [sensor.line for sensor in sensors]
        reading = self.choose("reading", index, [self.readings[n] for n in used])
        levels = [self.register(f"level_{name}", (0, self.top)) for name in names]
        with self.counted(self._item, len(sensors), "sensor"):
            scaled = _along(lines, reading, self._each("sensor", index, names))
            level = self.run("scaling", {"": clamp(scaled, 0, self.top)})[""]
            self._shift(levels, level, self.end_of(self.phase("level")))
        return [levels[used.index(n)] if n in used else 0 for n in range(len(self.sensors))]

    def _shift(self, registers: Sequence[Traced], value: Value, when: Value) -> None:
        """Each takes its neighbour's value, so that after a round all are in their places."""
        for register, following in zip(registers, [*registers[1:], value], strict=True):
            self.set(register, following, when)

    def _fresh_draw(self, name: str) -> None:
        self._drawn.append(self.phase(name))

    @contextmanager
    def _iterations(self) -> Iterator[None]:
        schedule = self.network.schedule
        if (most := schedule.iterations + schedule.jitter) == 1:
            yield
            return
        extra: Value = 0
        if schedule.jitter:
            self._fresh_draw("jitter")
            extra, clocks = self.below("extra", self._word, schedule.jitter + 1)
            self.wait("extra", clocks)
        more = self.register("more", (0, most - 1), "iterations that are left after this one")
        self.set(more, schedule.iterations - 1 + extra, self.phase("iterations"))
        with self.loop(most, lambda: more != 0):
            yield
            self.set(more, more - 1, self.end_of(self.phase("iterate")))

    def _think(self, levels: list[Value]) -> dict[str, Traced]:
        turns, model, random = self._turns, self.model, self._timing == "async"
        queued = (
            " Where one takes its neighbour's value, they form a queue that has gone round once "
            "when every neuron has had its turn."
        )
        self.section(
            "State", "What each neuron remembers and gives out." + queued * (len(turns) > 1)
        )
        state = {name: [self.variable(n, name) for n in turns] for name in model.variables}
        read = {
            model.links[kind].signal
            for kind, source in self._gathering.sources
            if source < len(self.neurons)
        }
        moving = self._timing == "sync" or self._gathering.rolling
        rotating = {name for name in state if not random and (name not in read or moving)}
        how = "once for each unit of" if self._gathering.stride else "times the size of"
        self.section(
            "Links",
            f"A link adds its signal {how} its weight. A negative weight takes the signal's "
            "inverse, which the neuron's constants allow for.",
        )
        self.section("Neurons", f"One {model.name} neuron's update serves each in turn.")
        turn = self.register("neuron", (0, max(1, len(turns) - 1)), "counts the neurons", first=0)
        with self._iterations():
            seen: Mapping[str, Sequence[Value]] = state
            if self._timing == "sync" and read:
                copying = self.phase("copy")
                seen = {
                    v: [self.held(f"old_{each.data}", each, when=copying) for each in state[v]]
                    for v in sorted(read)
                }
            with self.counted(turn, len(turns), "neuron"):
                neuron = self._neuron(turn) if len(turns) > 1 or random else 0
                values: dict[str, Any] = self._gather(neuron, levels, seen)
                for name, own in state.items():
                    values[name] = (
                        own[0] if name in rotating else self.choose(f"own_{name}", neuron, own)
                    )
                results = self._update(neuron, values)
                storing = self.end_of(self.phase("store"))
                for name, own in state.items():
                    new = self.named(f"new_{name}", results[name])
                    if name in rotating:
                        self._store_in_turn(own, new, name, storing, turn)
                    else:
                        for place, register in enumerate(own):
                            self.set(register, new, both(storing, neuron == place))
        return {
            state_name(n, name): own[at]
            for name, own in state.items()
            for at, n in enumerate(turns)
        }

    def _store_in_turn(
        self, own: list[Traced], new: Value, name: str, storing: Value, turn: Traced
    ) -> None:
        """A variable that is the same in every neuron, as a shared clock is, needs one register."""
        alike = len({self.registers[each.data].first for each in own}) == 1
        if alike and len(own) > 1 and set(Program.of({"": new}).inputs) <= {own[0].data}:
            self.set(own[0], new, storing & (turn == len(own) - 1))
            self.registers[own[0].data].remark = "every neuron shares it"
            own[:] = [own[0]] * len(own)
        else:
            self._shift(own, new, storing)

    def _neuron(self, turn: Traced) -> Value:
        if self._timing != "async":
            return turn
        self._fresh_draw("choice")
        drawn, clocks = self.below("choice", self._word, len(self._turns))
        self.wait("choice", clocks)
        return self.held("chosen", drawn, "the one whose turn it is", self.phase("choose"))

    def _gather(
        self, neuron: Value, levels: list[Value], seen: Mapping[str, Sequence[Value]]
    ) -> dict[str, Any]:
        """Each kind's total, as a row of constants and a term."""
        plan, model, count = self._gathering, self.model, len(self.neurons)
        names, totals = [*self.neurons, *self.sensors], {}
        if plan.slots:
            self.section("Links")
            signals = []
            for kind, source in plan.sources:
                emitted = model.links[kind].signal
                code = (
                    seen[emitted][self._turns.index(source)]
                    if source < count
                    else model.sense(levels[source - count])[emitted]
                )
                signals.append(plan.signal(kind, code))
            totals = self._accumulate(neuron, signals, names)
        self.section("Neurons")
        return {
            kind: [plan.constants[kind], totals.get(kind, 0) * plan.units[kind]]
            for kind in model.links
        }

    def _accumulate(
        self, neuron: Value, signals: list[Value], names: list[str]
    ) -> dict[str, Value]:
        """The tables of the links, and the loop that adds each to the register of its kind."""
        plan, slot = self._gathering, self._index(len(self._gathering.slots))
        size = bits(slot) * (len(plan.slots) > 1)
        depth, row = len(plan.links) << size, 1 << size
        if depth > MANY_LINKS and 2 * len(plan.links) * len(plan.slots) <= 1 << bits(depth - 1):
            row, place = len(plan.slots), neuron * len(plan.slots) + slot
            place = narrowed(place, (0, len(plan.links) * row - 1))
        else:
            place = neuron << size | slot if isinstance(neuron, Traced) else slot
        address = self.named("link", place, "a neuron, and a place among its links")

        def label(link: Link, neuron: int) -> str:
            kind, source = plan.sources[link.source]
            if plan.rolling and source in self._turns:
                turns = self._turns
                source = turns[(turns.index(source) + turns.index(neuron)) % len(turns)]
            notes = [kind] * (len(plan.used) > 1) + ["negative"] * link.inverted
            return ", ".join([f"from {names[source]} to {names[neuron]}", *notes])

        def column(name: str, value: Any, said: str) -> Value:
            """`value` of the link in hand, from a table by slot alone if all neurons agree."""
            rows = [own + [None] * (row - len(own)) for own in plan.links]
            entries = [link and value(link) for own in rows for link in own]
            labels = tuple(
                label(link, n) if link and link.weight else ""
                for n, own in zip(self._turns, rows, strict=True)
                for link in own
            )
            by_slot = [
                {each for each in entries[at::row] if each is not None}
                for at in range(len(plan.slots))
            ]
            if all(len(each) < 2 for each in by_slot):
                return self.table(
                    name, slot, Table(tuple(next(iter(each), None) for each in by_slot)), said
                )
            return self.table(name, address, tabled(tuple(entries), labels), said)

        inverted = {
            (link.source, link.inverted) for own in plan.links for link in own if link.weight
        }
        # If every link from a source has one sign, the signal can be inverted once, beforehand.
        fixed = len(inverted) == len({source for source, _ in inverted})
        full = plan.full
        if fixed:
            signals = [
                each ^ full if (n, True) in inverted else each for n, each in enumerate(signals)
            ]
        said = "which signal each link reads"
        if plan.firsts:
            first = self.table("first_source", neuron, Table(plan.firsts), "of each neuron's links")
            source = self.named("source", narrowed(first + slot, (0, len(signals) - 1)), said)
        else:
            source = column("source", lambda k: k.source if k.weight or plan.dense else None, said)
        signal = self.choose("signal", source, signals)
        digits = max(link.weight for own in plan.links for link in own).bit_length()
        if not fixed and len(plan.links) * len(plan.slots) > 2 * MANY_LINKS:
            # One word of block RAM holds both the sign and the size.
            said = "each link's weight: a 1 if it is negative, and then its size"
            word = column("weight", lambda link: link.inverted << digits | link.weight, said)
            negative, weight = word >> digits, wrap(word, digits)
        else:
            said = "1 if a link's weight is negative"
            negative = (
                0
                if fixed
                else column("negative", lambda k: int(k.inverted) if k.weight else None, said)
            )
            weight = column("weight", lambda link: link.weight, "the size of each link's weight")
        signal = signal if fixed else select(negative, signal ^ full, signal)
        kinds = list(self.model.links)
        which = column(
            "kind",
            lambda link: (
                kinds.index(plan.sources[link.source][0]) if link.weight or plan.dense else None
            ),
            f"of each link: {', '.join(kinds)}",
        )
        given = {"signal": signal, "weight": weight, "kind": which}
        if not plan.stride:
            given["term"] = signal * weight
        given, clocks = self.logic("link", Program.of(given))
        clearing = self.phase("clear")
        with self.counted(self._item, len(plan.slots), "link"):
            self.wait("link", clocks + (not plan.stride) * (2 - self.beat))
            adding = self.phase("link")
        totals = {}
        if plan.stride:  # no weight counts at the first clock, in which these are taken
            signal = self.held("link_signal", given["signal"])
            weight = self.held("link_weight", given["weight"])
            due = self.named(
                "link_due", self.count + weight, "its top bit is set for `link_weight` clocks"
            )
            now = both(adding, due >> bits(self.count))
        else:
            signal, now = self.held("link_term", given["term"]), adding & self.ending
        for kind in plan.used:
            totals[kind] = total = self.register(f"sum_{kind}", plan.spans[kind])
            self.set(total, 0, clearing)
            mine = given["kind"] == kinds.index(kind) if len(plan.used) > 1 else 1
            self.set(total, total + signal, both(now, mine))
        return totals

    def _update(self, neuron: Value, values: dict[str, Any]) -> dict[str, Value]:
        model, turns, network = self.model, self._turns, self.network
        names = [self.neurons[n] for n in turns]
        table = self._each("neuron", neuron, names)
        inputs = {name: variable(name, field.span) for name, field in model.fields.items()}
        for name in model.parameters:
            values[name] = tuple(self._golden.parameters[n][name] for n in turns)
        for kind, gather in model.links.items():
            row, term = values[kind]
            least, most = lift(term).bounds
            inputs[kind] = variable(kind, (min(row) + least - 1, max(row) + most))
            if isinstance(gather, AnyOf):
                inputs[kind] = inputs[kind] > 0
            elif isinstance(gather, Address):
                starts = tuple(
                    int(network.table_starts[n]) + each for n, each in zip(turns, row, strict=True)
                )
                at = clamp(table(starts, frozenset(["table"])) + term, 0, len(network.tables) - 1)
                inputs[kind] = variable(kind, model.signal.span)
                values[kind] = lookup(network.tables.tolist(), at)
        inputs["noise"] = variable("noise", (0, (1 << model.noise_bits) - 1))
        values["noise"] = self._word >> 32 - model.noise_bits if model.noise_bits else 0
        if model.noise_bits:
            self._fresh_draw("noise")
        program = Program.of(model.update(SimpleNamespace(**inputs)))
        return self.run(
            "update",
            tabulated(specialise(program, values, len(turns), table)),
            "the neurons' own tables, end to end" if model.has_table else "a step of the update",
        )

    def _act(self, state: Mapping[str, Traced]) -> None:
        motors, top = self.controller.motors, self.top
        lines = [motor.line(top) for motor in motors]
        narrow = max(motor.steps(top) for motor in motors) < 16
        if len(motors) < (2 if not narrow else 3 if len(set(lines)) == 1 else _MANY_MOTORS):
            clocks, take = self.commands_at_once(state)
            self.wait("commands", clocks + 1 - self.beat)
            finishing = self.phase("finish")
            take(self.end_of(finishing) if clocks else finishing)
            return
        self.section("Commands", "They change one by one, just before out_valid rises.")
        keys, index = self.driving, self._index(len(motors))
        step = self.choose("step", index, self.controller.steps([state[key] for key in keys]))
        with self.counted(self._item, len(motors), "motor"):
            if narrow and len(set(lines)) == 1:
                value = lookup([lines[0](n) for n in range(step.bounds[1] + 1)], step)
            else:
                value = _along(lines, step, self._each("motor", index, self.motors))
            value = self.run("command", {"": value}, "the command for each step of a motor")[""]
            command = self.named("command", value)
            storing = self.end_of(self.phase("command"))
            for n, (name, first) in enumerate(zip(self.motors, self.first_steps, strict=True)):
                ends = lines[n](0), lines[n](motors[n].steps(top))
                register = self.register(f"command_{name}", ends, first=lines[n](first))
                self.set(register, command, storing & (index == n))
                self.command(n, register)
