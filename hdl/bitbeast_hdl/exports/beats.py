"""Time for a design that shares its arithmetic: a token passes from phase to phase, once a beat."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from bitbeast_model.operations import Value, select, wrap
from bitbeast_model.tracing import Program, Traced, lift
from bitbeast_model.unrolled import Unrolled

from .machine import Table, bits, both, either, narrowed, negation
from .rewriting import title
from .shell import Shell

_DOINGS = {
    "wait": "a result settles",
    "clear": "a sum is set to 0",
    "multiply": "a product gains a bit at each clock",
    "search": "a threshold is tried at each clock",
    "link": "a link is added",
    "level": "a sensor's level is stored",
    "store": "a neuron's new state is stored",
    "command": "a motor's command is stored",
    "finish": "every command is stored",
    "copy": "the state of the last iteration is copied",
}
"""What happens in a phase, by the last word of its name."""


@dataclass
class Phase:
    """`active` for a beat, which follows one in which any of `entries` held."""

    active: Traced
    entries: list[Value] = field(default_factory=list)


class Beats(Shell):
    """Phases are added in their order. A beat has `beat` clocks, which `count` counts."""

    def __init__(self, unrolled: Unrolled, beat: int) -> None:
        super().__init__(unrolled)
        self.section(
            "Sequence", f"The `at_` flags are high by turns, each for a beat of {beat} clocks."
        )
        self.beat, self.count = beat, self.register("count", (0, beat - 1), "the clocks of a beat")
        self.set(self.count, 0, self.in_ready)
        self.set(self.count, wrap(self.count + 1, bits(self.count)))
        self.ending = self.named("beat_ends", self.count == beat - 1)
        begun = self.register("at_start", (0, 1), first=0)
        self.set(begun, self.taken | begun & negation(self.ending))
        self._ends: dict[str, Value] = {}
        self._phases, self._leads, self.beats = list[Phase](), begun, 1

    def phase(self, name: str) -> Traced:
        """Add a phase after the latest one, and return the flag that is high during it."""
        section, remark = self._section, _DOINGS.get(name.rpartition("_")[2], "")
        self.section("Sequence")
        active = self.register(f"at_{name}", (0, 1), remark, first=0)
        self._phases.append(Phase(active, [self._leads]))
        self._leads, self.beats = active, self.beats + 1
        self.section(section)
        return active

    def end_of(self, phase: Value) -> Value:
        if phase.data not in self._ends:
            self._ends[phase.data] = self.named(f"{phase.data[3:]}_ends", phase & self.ending)
        return self._ends[phase.data]

    def wait(self, name: str, clocks: int) -> None:
        for _ in range(-(-clocks // self.beat)):
            self.phase(f"{name}_wait")

    @contextmanager
    def loop(self, times: int, goes_on: Callable[[], Value]) -> Iterator[None]:
        """The phases added within come again while `goes_on` at their end, `times` at most."""
        first, before = len(self._phases), self.beats
        yield
        self.beats = before + (self.beats - before) * times
        if times > 1:
            again = goes_on()
            self._phases[first].entries.append(self._leads & again)
            self._leads = self._leads & negation(again)

    @contextmanager
    def counted(self, counter: Traced, times: int, what: str) -> Iterator[None]:
        """A loop in which `counter` runs from 0, where it is left again."""
        last = self.named(f"last_{what}", counter == times - 1)
        with self.loop(times, lambda: negation(last)):
            yield
            if times > 1:
                following = narrowed(select(last, 0, counter + 1), counter.bounds)
                self.set(counter, following, self._leads & self.ending)

    def close(self) -> None:
        for phase in self._phases:
            self.set(phase.active, either(*phase.entries), self.ending)
        self.shake_hands(self._leads & self.ending)
        self.cycles = self.beats * self.beat + 2

    def run(self, name: str, values: Mapping[str, Value], remark: str = "") -> dict[str, Any]:
        """Adds the phases that work these out. They are right from the next phase on."""
        copies: dict[Traced, Value] = {}
        for node in (program := Program.of(values)).nodes:
            args = [copies[arg] for arg in node.args]
            if node.op == "mul" and all(each.op != "const" for each in args):
                copies[node] = narrowed(self._product(name, *args), node.bounds)
            elif node.op == "staircase":
                copies[node] = self._search(name, node.data, args[0])
            else:
                copies[node] = Traced(node.op, tuple(args), node.span, node.data)
        return self._steady(
            name, {key: copies[node] for key, node in program.outputs.items()}, remark, spare=True
        )

    def _steady(
        self, name: str, values: Mapping[str, Value], remark: str = "", spare: bool = False
    ) -> dict[str, Any]:
        """Add the logic, and phases in which it settles. With `spare`, the next phase is one."""
        results, clocks = self.logic(name, Program.of(values), remark=remark)
        self.wait(name, clocks + (1 - self.beat if spare else 1))
        return results

    def _product(self, name: str, a: Traced, b: Traced) -> Value:
        """By shifting and adding, from the lowest bit of `b`."""

        def cost_as_digits(x: Traced) -> tuple[bool, bool, int]:
            size = -bits(x) if bits(a) + bits(b) > 16 else bits(x)
            return x.bounds[0] < 0, bits(x) > self.beat, size

        if cost_as_digits(a) <= cost_as_digits(b):
            a, b = b, a
        size = bits(b)
        if size > self.beat:
            low = size // 2
            return (self._product(name, a, b >> low) << low) + self._product(name, a, wrap(b, low))
        excess = 1 << size - 1 if b.bounds[0] < 0 else 0
        factor, digits = self._steady(
            name, {"a": a, "b": wrap(b, size) ^ excess if excess else b}
        ).values()
        factor = self.held(f"{name}_factor", factor) if factor.op != "input" else factor
        clearing, adding = self.phase(f"{name}_clear"), self.phase(f"{name}_multiply")
        (least, most), full = factor.bounds, (1 << size) - 1
        span = min(0, least) << size, max(0, most) << size | full
        product = self.register(f"{name}_product", span, "it gains a bit at each clock")
        places = [digits >> n & 1 for n in range(size)]
        digit = self.choose(
            f"{name}_digit", wrap(self.count, max(1, (size - 1).bit_length())), places
        )
        upper = select(digit, (product >> size) + factor, product >> size)
        self.set(product, 0, clearing)
        within = self.count < size if size < self.beat else 1
        self.set(product, upper << size - 1 | wrap(product, size) >> 1, both(adding, within))
        return product - (factor << size - 1) if excess else product

    def _search(self, name: str, thresholds: tuple[int, ...], x: Traced) -> Value:
        """One threshold a clock. The carry of a sum says whether `x` has reached it."""
        while x.op in ("min", "max") and x.args[1].op == "const":  # the thresholds clamp it anyway
            limit = x.args[1].data
            if thresholds[0] <= limit if x.op == "max" else limit < thresholds[-1]:
                break
            x = x.args[0]
        offset = 0
        if x.op == "add" and x.args[1].op == "const":
            x, offset = x.args[0], x.args[1].data
        (least, most), found = x.bounds, lift(0)
        size = max(bits(x), (most - least).bit_length())
        x = self._steady(name, {"": x})[""]
        x = self.held(f"{name}_sought", x) if x.op != "input" else x
        own = title(self.model, thresholds, "thresholds")
        for first in range(0, len(thresholds), self.beat - 1):
            tried = thresholds[first:][: self.beat - 1]
            ends = [least, *(min(max(least, t - offset), most + 1) for t in tried)]
            ends += [most + 1] * (self.beat - len(ends))
            labels = ("always", *(f"from {t} up" for t in ends[1:]))
            said = f"{1 << size} less each of the neuron's {own.replace('_', ' ')}"
            gaps = Table(tuple((1 << size) - t for t in ends), labels)
            gap = self.table(f"{name}_{own}", self.count, gaps, said)
            searching = self.phase(f"{name}_search")
            said = "how many thresholds it reaches"
            passed = self.register(f"{name}_passed", (0, len(tried)), said)
            said = "its top bit is set if it reaches this threshold"
            excess = self.named(f"{name}_excess", narrowed(x + gap, (0, (2 << size) - 1)), said)
            self.set(passed, self.count, searching & excess >> size)
            found = passed if not first else found + passed
        return found
