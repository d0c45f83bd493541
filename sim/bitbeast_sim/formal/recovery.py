"""The frame receiver passes on the sound frames and no others, whatever came before."""

from pathlib import Path
from typing import Any

from amaranth import Array, Cat, Const, Mux, Signal

from bitbeast_hdl.framing import FrameReceiver
from bitbeast_hdl.pipeline import delayed
from bitbeast_model.framing import CRC_SIZE, MAX_FRAME
from bitbeast_model.protocol import WINDOWS

from .harness import Harness, implies
from .judge import CRC_START, Judge
from .opened import Opened, any_constant, anything
from .prover import prove


class _Ledger:
    """The frames that are owed, each as its length and its byte at the `watched` position.

    The solver chooses that position, so what holds for it holds for all.
    """

    def __init__(self, harness: Harness, judge: Judge, out: Any, longest: int, window: int) -> None:
        m, self.window, wide = harness.m, window, window.bit_length()
        self.watched = any_constant(m, (longest - 1).bit_length())
        self.byte, self.lost = Signal(8), Signal()
        self.lengths = Array(Signal.like(judge.length) for _ in range(2 * window))
        self.bytes = Array(Signal(8) for _ in range(2 * window))
        self.accepted, self.delivered, self.position = (
            Signal(wide),
            Signal(wide),
            Signal.like(judge.length),
        )
        self.owed = self.accepted != self.delivered
        # A frame gives up its place when its end is offered.
        self.released = harness.wire((self.delivered + (out.valid & out.payload.end))[:wide])
        self.held = harness.wire((self.accepted - self.released)[:wide])
        self.accepting = judge.ending & judge.sound & ~self.lost

        with m.If(judge.adding & (judge.length == self.watched)):
            m.d.sync += self.byte.eq(judge.plain)
        with m.If(judge.adding & (judge.length == 0) & (self.held == window)):
            m.d.sync += self.lost.eq(1)
        with m.If(judge.ending):
            m.d.sync += self.lost.eq(0)
        with m.If(self.accepting):
            m.d.sync += [
                self.lengths[self.accepted].eq(judge.length - CRC_SIZE),
                self.bytes[self.accepted].eq(self.byte),
                self.accepted.eq(self.accepted + 1),
            ]
        with m.If(out.valid & out.ready):
            m.d.sync += self.position.eq(self.position + 1)
            with m.If(out.payload.end):
                m.d.sync += [self.position.eq(0), self.delivered.eq(self.delivered + 1)]


def _lemmas(
    design: Opened, judge: Judge, ledger: _Ledger, out: Any, longest: int
) -> dict[str, Any]:
    watched, held, window = ledger.watched, ledger.held, ledger.window
    places = design.ram("frames", [Cat(watched, Const(n, range(window))) for n in range(window)])
    words = Array(places.words)
    length, spoilt, escaped, filling, draining, full, lengths, at = map(
        design.signal,
        ("length", "spoilt", "escaped", "filling", "draining", "full", "lengths", "at"),
    )
    lemmas = {
        "the flags are the judge's": Cat(
            escaped == judge.escaped,
            spoilt == (judge.malformed | ledger.lost),
            judge.begun == ((length != 0) | spoilt | escaped),
        ).all(),
        "the frame so far is the judge's": implies(
            ~spoilt,
            length == judge.length,
            length <= longest,
            design.signal("crc.crc_reg")[::-1] == judge.crc,
            implies(length != 0, held < window),
            implies(watched < length, words[filling] == ledger.byte),
        ),
        "the places take turns": Cat(
            filling == ledger.accepted[:-1], draining == ledger.released[:-1], held <= window
        ).all(),
        "the reader is one beat ahead": Cat(
            at == Mux(out.valid & out.payload.end, 0, ledger.position + out.valid),
            implies(held == 0, at == 0),
        ).all(),
    }
    for age in range(window):
        frame = (ledger.released + age)[: len(held)]
        lemmas[f"frame {age} is in its place"] = (
            full.bit_select(frame[:-1], 1) == (held > age)
        ) & implies(
            held > age,
            lengths.word_select(frame[:-1], len(watched)) == ledger.lengths[frame],
            implies(watched < ledger.lengths[frame], words[frame[:-1]] == ledger.bytes[frame]),
            implies(Const(age == 0), at <= ledger.lengths[frame]),
        )
    return lemmas


def recovery(
    longest: int = MAX_FRAME, *, window: int = WINDOWS[0], opening: bytes = b""
) -> Harness:
    """A `FrameReceiver` with any bytes at any pace, and any back-pressure.

    `opening` fixes the first bytes. That is for searches, which are slow to hit on a sound CRC.
    """
    harness, receiver = Harness(depth=2), FrameReceiver(longest, window)
    m, design, line, out = harness.m, Opened(receiver), receiver.bytes, receiver.bodies
    m.submodules.design = design.fragment
    m.d.comb += Cat(line.valid, line.payload, out.ready).eq(anything(m, 10))
    sent = Signal(range(len(opening) + 1))
    for index, byte in enumerate(opening):
        with m.If(sent == index):
            m.d.comb += [line.valid.eq(1), line.payload.eq(byte)]
            m.d.sync += sent.eq(index + 1)
    judge = Judge(harness, line, longest)
    ledger = _Ledger(harness, judge, out, longest, window)

    def before(value: Any) -> Any:
        return delayed(m, value, 1, reset=True)

    harness.claims = {
        "an END leaves it clean": implies(
            before(judge.ending),
            *(design.signal(name) == 0 for name in ("length", "escaped", "spoilt")),
            design.signal("crc.crc_reg") == CRC_START,
        ),
        "only sound frames come out": implies(out.valid, ledger.owed),
        "a body keeps its length": implies(
            out.valid, out.payload.end == (ledger.position == ledger.lengths[ledger.delivered])
        ),
        "a body keeps its bytes": implies(
            out.valid & ~out.payload.end & (ledger.position == ledger.watched),
            out.payload.byte == ledger.bytes[ledger.delivered],
        ),
        "a sound frame comes out at once": implies(before(ledger.held != 0), out.valid),
        "every other frame is reported": receiver.damaged
        == (judge.ending & judge.begun & ~ledger.accepting),
    }
    harness.lemmas = _lemmas(design, judge, ledger, out, longest)
    harness.goals = {
        "a frame is damaged": receiver.damaged,
        "a frame is lost": ledger.lost,
        "a frame is delivered": out.valid & out.ready & out.payload.end,
    }
    return harness


def prove_recovery(
    folder: Path, *, longest: int = MAX_FRAME, window: int = WINDOWS[0]
) -> list[str]:
    """Prove the claims of `recovery` and return their names, or raise `Unproved`."""
    return prove(recovery(longest, window=window), folder)
