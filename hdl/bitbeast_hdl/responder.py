"""Answers frames: shakes hands, runs each frame of commands once, and repeats saved replies."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from bitbeast_model.framing import MAX_FRAME
from bitbeast_model.protocol import (
    HEADER_SIZE,
    MAX_RESULTS,
    NONCE_SIZE,
    TRAILER,
    Identity,
    Kind,
    Status,
)

from .layouts import BEAT, ENGINE
from .memories import ram


class Responder(wiring.Component):
    """A reply is built whole before it is sent, in the place that its sequence number picks.

    `failed` says that the latest frame of commands had a fault. `hasten` pulses when a
    FAST_HELLO is taken up.
    """

    requests: In(stream.Signature(BEAT))
    replies: Out(stream.Signature(BEAT))
    engine: Out(ENGINE)
    busy: Out(1)
    failed: Out(1)
    hasten: Out(1)

    def __init__(self, identity: Identity) -> None:
        self._identity, self._window = identity.pack(), identity.window
        self._hellos = [Kind.HELLO, *[Kind.FAST_HELLO] * bool(identity.fast_baud)]
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m, requests, engine, window = Module(), self.requests, self.engine, self._window
        byte, end = requests.payload.byte, requests.payload.end
        read, write = ram(m, "replies", 8, window * MAX_FRAME)
        kind, number, expected = Signal(8), Signal(8), Signal(8)
        greeted, saved, place = Signal(), Signal(window), number[: exact_log2(window)]
        at, lengths = Signal(8), Signal(8 * window)
        status, clocks, part = Signal(8), Signal(32), Signal(range(len(self._identity)))
        too_long, hello = Signal(), kind.matches(*self._hellos)
        m.d.comb += [
            write.addr.eq(Cat(at, place)),
            read.addr.eq(Cat(at, place)),
            read.en.eq(~write.en),
            engine.commands.payload.eq(requests.payload),
            self.replies.payload.byte.eq(read.data),
            self.failed.eq(status != Status.OK),
        ]
        # It follows `at` by a clock, as the byte does.
        m.d.sync += self.replies.payload.end.eq(at == lengths.word_select(place, 8))

        def add(value: Any) -> None:
            m.d.comb += [write.en.eq(1), write.data.eq(value)]
            m.d.sync += at.eq(at + 1)

        def add_all(value: Any) -> None:
            add(value.word_select(part, 8))
            m.d.sync += part.eq(part + 1)
            with m.If(part == len(value) // 8 - 1):
                m.next = "SEAL"

        def skip(then: str) -> None:
            m.d.comb += requests.ready.eq(1)
            with m.If(requests.valid & end):
                m.next = then

        with m.FSM() as fsm:
            for state, target, then in (("KIND", kind, "NUMBER"), ("NUMBER", number, "DECIDE")):
                with m.State(state):
                    m.d.comb += requests.ready.eq(1)
                    with m.If(requests.valid):
                        m.d.sync += [target.eq(byte), at.eq(0), part.eq(0)]
                        m.next = then

            with m.State("DECIDE"):
                age = (expected - number)[:8]
                m.next = "HEADER"
                with m.If(hello):
                    add(Kind.IDENTITY)
                    m.d.comb += self.hasten.eq(kind == Kind.FAST_HELLO)
                    m.d.sync += [greeted.eq(1), saved.eq(0), expected.eq(number + 1)]
                with m.Elif(kind != Kind.COMMANDS):
                    m.next = "IGNORE"
                with m.Elif(~greeted):
                    add(Kind.STRANGER)
                with m.Elif(age == 0):
                    add(Kind.RESULTS)
                    m.d.sync += [saved.bit_select(place, 1).eq(1), expected.eq(number + 1)]
                with m.Elif((age <= window) & saved.bit_select(place, 1)):
                    m.next = "REPEAT"
                with m.Else():
                    m.next = "IGNORE"

            with m.State("HEADER"):
                add(number)
                m.d.sync += [clocks.eq(0), too_long.eq(0)]
                with m.If(hello):
                    m.next = "ECHO"
                with m.Elif(greeted):
                    m.next = "RUN"
                with m.Else():
                    m.next = "REFUSE"

            with m.State("ECHO"):
                with m.If(requests.valid & ~end & (at < HEADER_SIZE + NONCE_SIZE)):
                    add(byte)
                skip("IDENTIFY")

            with m.State("IDENTIFY"):
                add_all(Const(int.from_bytes(self._identity, "little"), 8 * len(self._identity)))

            with m.State("RUN"):
                m.d.comb += engine.commands.valid.eq(requests.valid)
                m.d.comb += requests.ready.eq(engine.commands.ready)
                m.d.sync += clocks.eq(clocks + 1)
                with m.If(engine.results.valid & (at == HEADER_SIZE + MAX_RESULTS)):
                    m.d.sync += too_long.eq(1)
                with m.Elif(engine.results.valid):
                    add(engine.results.payload)
                with m.If(requests.valid & requests.ready & end):
                    m.d.sync += status.eq(Mux(too_long, Status.REPLY_TOO_LONG, engine.status))
                    m.next = "TRAILER"

            with m.State("TRAILER"):
                add_all(Cat({"status": status, "clocks": clocks}[name] for name in TRAILER.widths))

            for state, then in (("IGNORE", "KIND"), ("REPEAT", "READ"), ("REFUSE", "SEAL")):
                with m.State(state):
                    skip(then)

            with m.State("SEAL"):
                m.d.sync += [lengths.word_select(place, 8).eq(at), at.eq(0)]
                m.next = "READ"

            with m.State("READ"):
                m.next = "SEND"

            with m.State("SEND"):
                m.d.comb += self.replies.valid.eq(1)
                with m.If(self.replies.ready):
                    m.d.sync += at.eq(at + 1)
                    m.next = "READ"
                    with m.If(self.replies.payload.end):
                        m.next = "KIND"

        m.d.comb += self.busy.eq(~fsm.ongoing("KIND"))
        return m
