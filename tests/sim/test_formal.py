import inspect
import random

import pytest
from amaranth import Signal
from amaranth.sim import Simulator

from bitbeast_hdl.datapath import Datapath
from bitbeast_hdl.fetch import Fetch
from bitbeast_hdl.framing import FrameReceiver
from bitbeast_hdl.interpreter import Interpreter
from bitbeast_hdl.layouts import BYTES
from bitbeast_hdl.order import Order
from bitbeast_hdl.sequencer import Sequencer
from bitbeast_hdl.slot_table import SlotTable
from bitbeast_model import neuron_model
from bitbeast_model.core import Capacity, Core
from bitbeast_model.framing import END, ESCAPE, ESCAPED_END, MAX_FRAME, Decoder, encode
from bitbeast_sim.formal import (
    Unproved,
    isolation,
    prove_isolation,
    prove_recovery,
    reach,
    recovery,
    refute,
    suspects,
)
from bitbeast_sim.formal.harness import Harness
from bitbeast_sim.formal.judge import Judge
from bitbeast_sim.formal.prover import prove

SMALL = Capacity(lanes=1, slots=2, neurons=4, rows=4, signals=4)
SHORT = 8


def slow(*values, **options):
    return pytest.param(*values, marks=pytest.mark.accept, **options)


def core(name, bits=1, capacity=SMALL):
    return Core(neuron_model(name, bits), capacity)


def sabotage(monkeypatch, part, sound, broken):
    """Give `part` the methods that it would have if its source said `broken` for `sound`."""
    module = inspect.getmodule(part)
    source, names = inspect.getsource(part), dict(vars(module))
    assert source.count(sound) == 1
    exec(source.replace(sound, broken), names)
    for name, method in vars(names[part.__name__]).items():
        if inspect.isfunction(method) and name != "__init__":
            monkeypatch.setattr(part, name, method)


def breaks(harness, claim, folder):
    """Whether a run from power-up breaks the claim that has these words."""
    harness.claims = {name: fact for name, fact in harness.claims.items() if claim in name}
    return claim in (refute(harness, folder) or "")


@pytest.mark.parametrize(
    ("window", "longest"), [(2, MAX_FRAME), slow(4, MAX_FRAME), slow(8, SHORT)]
)
def test_the_receiver_recovers_from_any_bytes(tmp_path, window, longest):
    assert "only sound frames come out" in prove_recovery(tmp_path, longest=longest, window=window)


@pytest.mark.parametrize(
    ("name", "bits", "capacity"),
    [
        ("sigmoid", 1, SMALL),
        ("logical", 1, SMALL),
        slow("logical", 2, Capacity(lanes=2, slots=3, neurons=6, rows=7, signals=5)),
        slow("beer", 4, Capacity(lanes=2, slots=4, neurons=8, rows=8, signals=8)),
        slow("sigmoid", 1, Capacity(slots=2, neurons=64, rows=256, signals=32)),
    ],
)
def test_no_command_reaches_another_slot(tmp_path, name, bits, capacity):
    assert "slots never overlap" in prove_isolation(core(name, bits, capacity), tmp_path)


def test_frames_do_get_through_the_harness(tmp_path):
    assert reach(recovery(SHORT, opening=encode(b"ab") * 2), tmp_path)


@pytest.mark.accept
def test_commands_do_get_through_the_harness(tmp_path):
    assert reach(isolation(core("sigmoid")), tmp_path, clocks=100)


@pytest.mark.accept
def test_tables_are_read_in_the_harness(tmp_path):
    harness = isolation(core("logical"))
    harness.goals = {"a table is read": harness.goals["a table is read"]}
    assert reach(harness, tmp_path)


@pytest.mark.parametrize(
    ("sound", "broken", "opening", "claim"),
    [
        ("[length.eq(0), spoilt.eq(0)]", "length.eq(0)", b"", "leaves it clean"),
        slow("m.d.sync += escaped.eq(0)", "pass", b"", "leaves it clean"),
        slow("& crc.match_detected ", "", b"\0" * 6, "only sound frames"),
        slow("~spoilt & ~escaped &", "~spoilt &", encode(b"ab")[:-1], "only sound frames"),
        slow(">= MIN_BODY + CRC_SIZE", ">= CRC_SIZE", encode(b"a"), "only sound frames"),
        slow("(length == self._longest) | ", "", encode(b"abcde"), "only sound frames"),
        slow("write.data.eq(plain)", "write.data.eq(byte)", encode(b"a\xc0"), "keeps its bytes"),
        slow("length - CRC_SIZE", "length - 3", encode(b"ab"), "keeps its length"),
    ],
    ids=["spoilt", "escaped", "crc", "open escape", "too short", "too long", "bytes", "end"],
)
def test_a_broken_receiver_is_not_proved(tmp_path, monkeypatch, sound, broken, opening, claim):
    sabotage(monkeypatch, FrameReceiver, sound, broken)
    with pytest.raises(Unproved):
        prove_recovery(tmp_path, longest=SHORT)
    assert breaks(recovery(SHORT, opening=opening), claim, tmp_path)


@pytest.mark.parametrize(
    ("name", "part", "sound", "broken", "claim"),
    [
        ("sigmoid", SlotTable, "self.overlap.eq(1)", "self.overlap.eq(0)", "slots never overlap"),
        slow("sigmoid", Interpreter, "entry.rows, entry.n", "255, entry.n", "rows are written"),
        slow("sigmoid", Interpreter, "neuron + offset", "neuron ^ offset", "records are written"),
        slow("sigmoid", Order, "number + 1", "number + 2", "states are written"),
        slow("sigmoid", Sequencer, "picked != 0", "1", "records are read only"),
        slow("sigmoid", Fetch, "row < current.rows", "row <= current.rows", "synapses count"),
        slow("logical", Datapath, "cell[place:] < rows", "cell[place:] <= rows", "tables are read"),
    ],
    ids=["overlap", "load bound", "load address", "order", "seek", "row bound", "table bound"],
)
def test_a_broken_array_is_not_proved(tmp_path, monkeypatch, name, part, sound, broken, claim):
    sabotage(monkeypatch, part, sound, broken)
    with pytest.raises(Unproved):
        prove_isolation(core(name), tmp_path)
    assert breaks(isolation(core(name)), claim, tmp_path)


@pytest.mark.parametrize("wrong", [0, 3, 4, 200])
def test_a_false_claim_is_named_whenever_it_first_fails(tmp_path, wrong):
    def counter():
        harness, count = Harness(), Signal(8)
        harness.m.d.sync += count.eq(count + (count != 200))
        harness.claims = {"true": count <= 200, "false": count != wrong}
        return harness

    with pytest.raises(Unproved):
        prove(counter(), tmp_path)
    assert suspects(counter(), tmp_path) == ["false"]


def test_the_judge_agrees_with_the_hosts_decoder():
    rng, line, harness = random.Random(1), BYTES.create(), Harness()
    judge, verdicts = Judge(harness, line, MAX_FRAME), []
    frames = [encode(rng.randbytes(size)) for size in (0, 1, 2, 252, 253)]
    for _ in range(60):
        frame = bytearray(encode(bytes(rng.choices([END, ESCAPE, ESCAPED_END, 0], k=4))))
        if rng.random() < 0.5:
            frame.insert(rng.randrange(len(frame)), rng.choice([ESCAPE, ESCAPED_END, 0]))
        frames.append(bytes(frame))

    async def bench(context):
        decoder = Decoder()
        context.set(line.valid, 1)
        for byte in b"".join(frames):
            context.set(line.payload, byte)
            verdicts.append(context.get(judge.ending & judge.sound))
            assert verdicts[-1] == len(decoder.feed(bytes([byte])))
            await context.tick()

    simulator = Simulator(harness.m)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    assert 10 < sum(verdicts) < len(frames) - 10
