"""A board's whole design, with the array or the soft core, through its UART pins."""

import logging
from typing import Any

import cocotb
from cocotb.triggers import ClockCycles
from cocotbext.uart import UartSink, UartSource

from bitbeast_boards import DEFAULT_BOARD, find_board
from bitbeast_hdl.uart import MIN_DIVISOR
from bitbeast_model import commands, framing
from bitbeast_model.programs import trace
from bitbeast_model.protocol import BREAK, HEADER_SIZE, NONCE_SIZE, Identity, Kind, Reply

from ..exercise import Exercise
from .bench import CLOCK_NS, CORE, SEED, Bench

_LIMIT: dict[str, Any] = {"timeout_time": 20, "timeout_unit": "ms"}
_NONCE = bytes([framing.END, framing.ESCAPE, 1, 2])
_FIRST_DIVISOR = find_board(DEFAULT_BOARD).least_divisor(CORE)


class UartBench(Bench):
    def __init__(self, dut: Any) -> None:
        super().__init__(dut)
        self._ends: dict[int, tuple[Any, Any]] = {}
        self._decoder, self._number = framing.Decoder(), 253  # so that it wraps
        self.set_divisor(_FIRST_DIVISOR)

    def set_divisor(self, divisor: int) -> None:
        """Each rate has its own source and sink, which cannot change theirs."""
        if divisor not in self._ends:
            baud = 1e9 / (CLOCK_NS * divisor)
            self._ends[divisor] = UartSource(self.dut.rx, baud), UartSink(self.dut.tx, baud)
        self.source, self._sink = self._ends[divisor]
        for end in (self.source, self._sink):
            end.log.setLevel(logging.WARNING)
        self._sink.clear()

    def frame(self, kind: Kind, payload: bytes) -> bytes:
        self._number = (self._number + 1) % 256
        return framing.encode(bytes([kind, self._number]) + payload)

    async def answer(self, sent: bytes = b"") -> bytes:
        await self.source.write(sent)
        while not (bodies := self._decoder.feed(bytes(await self._sink.read(1)))):
            assert not self._decoder.damaged
        return bodies[0]

    async def greet(self) -> Identity:
        """At the first rate. It leaves both ends at the fast one, which the soft core lacks."""
        hello = self.frame(Kind.HELLO if CORE.soft else Kind.FAST_HELLO, _NONCE)
        body = await self.answer(hello)
        assert body.startswith(bytes([Kind.IDENTITY, self._number]) + _NONCE)
        await ClockCycles(self.dut.clk, 2 * _FIRST_DIVISOR)
        self.set_divisor(MIN_DIVISOR)
        return Identity.unpack(body[HEADER_SIZE + NONCE_SIZE :])

    async def exchange(self, commands: bytes) -> Reply:
        body = await self.answer(self.frame(Kind.COMMANDS, commands))
        assert body[:HEADER_SIZE] == bytes([Kind.RESULTS, self._number])
        return Reply.unpack(body)


@cocotb.test(**_LIMIT)
async def random_networks(dut: Any) -> None:
    bench = UartBench(dut)
    await bench.power_up()
    identity = await bench.greet()
    assert (identity.capacity, identity.fingerprint) == (
        CORE.capacity,
        trace(CORE.model).fingerprint,
    )
    await bench.perform(Exercise(CORE, SEED).run(networks=2, rounds=2 if CORE.soft else 3))


@cocotb.test(**_LIMIT)
async def junk_and_repeats(dut: Any) -> None:
    bench = UartBench(dut)
    await bench.power_up()
    clear = commands.clear().data
    junk = bench.random.randbytes(20)
    assert (await bench.answer(junk + bench.frame(Kind.COMMANDS, clear)))[0] == Kind.STRANGER
    await bench.greet()
    first, second = bench.frame(Kind.COMMANDS, clear), bench.frame(Kind.COMMANDS, b"")
    # The second frame is early until the first has come through whole.
    replies = [await bench.answer(first[:3] + first[4:] + second + first + second)]
    replies.append(await bench.answer())
    assert Reply.unpack(replies[0]).clocks > Reply.unpack(replies[1]).clocks
    assert [await bench.answer(first + second), await bench.answer()] == replies
    await ClockCycles(dut.clk, 300)
    bench.set_divisor(_FIRST_DIVISOR)
    assert await bench.answer(BREAK + second) == replies[1]
    await ClockCycles(dut.clk, 300)
    assert not dut.busy.value
