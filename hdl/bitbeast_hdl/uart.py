"""A UART with eight data bits, no parity and one stop bit. `divisor` is clocks a bit.

While `fast` is high a bit takes `fast_divisor` clocks, if that is given.
"""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib import cdc, stream, wiring
from amaranth.lib.wiring import In, Out

from .layouts import BYTES

MIN_DIVISOR = 4
BYPASS = 0
"""In place of a divisor, for simulation: `rx` and `tx` carry a whole byte in a clock.

They then have nine bits: the byte, and above it a bit that says that there is one.
"""


class _Timed(wiring.Component):
    fast: In(1)
    busy: Out(1)

    def __init__(self, divisor: int, fast_divisor: int | None = None) -> None:
        self._divisor, self._fast_divisor = divisor, fast_divisor or divisor
        if not MIN_DIVISOR <= self._fast_divisor <= divisor:
            raise ValueError(
                f"a bit needs at least {MIN_DIVISOR} clocks, and no more at the fast rate than at "
                f"the first, not {divisor} and {self._fast_divisor}"
            )
        super().__init__()

    def _count(self, parts: int = 1) -> Any:
        """What a timer counts down from, for a bit or for one of so many `parts` of it."""
        slow, fast = (each // parts - 1 for each in (self._divisor, self._fast_divisor))
        return slow if slow == fast else Mux(self.fast, fast, slow)


class Receiver(_Timed):
    """It listens again from the middle of the stop bit, so bytes may come back to back.

    `broken` pulses for a byte whose stop bit is low.
    """

    rx: In(1, init=1)
    bytes: Out(BYTES)
    broken: Out(1)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        line, timer, left = Signal(init=1), Signal(range(self._divisor)), Signal(range(11))
        m.submodules.synchroniser = cdc.FFSynchronizer(self.rx, line, init=1)
        m.d.comb += self.busy.eq(left != 0)
        m.d.sync += [self.bytes.valid.eq(0), self.broken.eq(0), timer.eq(timer - 1)]
        with m.If(left == 0):
            with m.If(~line):
                m.d.sync += [left.eq(10), timer.eq(self._count(2))]
        with m.Elif(timer == 0):
            m.d.sync += [left.eq(left - 1), timer.eq(self._count())]
            with m.If(left == 1):
                m.d.sync += [self.bytes.valid.eq(line), self.broken.eq(~line)]
            with m.Elif((left == 10) & line):  # a glitch, not a start bit
                m.d.sync += left.eq(0)
            with m.Else():
                m.d.sync += self.bytes.payload.eq(Cat(self.bytes.payload[1:], line))
        return m


class Transmitter(_Timed):
    """It leaves no gap between bytes."""

    bytes: In(stream.Signature(8))
    tx: Out(1, init=1)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        rest, timer, left = Signal(8), Signal(range(self._divisor)), Signal(range(10))
        m.d.comb += self.bytes.ready.eq((left == 0) & (timer == 0))
        m.d.comb += self.busy.eq(~self.bytes.ready)
        with m.If(timer != 0):
            m.d.sync += timer.eq(timer - 1)
        with m.Elif(left != 0):
            m.d.sync += Cat(self.tx, rest).eq(Cat(rest, Const(1)))
            m.d.sync += [left.eq(left - 1), timer.eq(self._count())]
        with m.Elif(self.bytes.valid):
            m.d.sync += Cat(self.tx, rest).eq(Cat(Const(0), self.bytes.payload))
            m.d.sync += [left.eq(9), timer.eq(self._count())]
        return m


class _BypassReceiver(wiring.Component):
    rx: In(9)
    bytes: Out(BYTES)
    busy: Out(1)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.d.sync += Cat(self.bytes.payload, self.bytes.valid).eq(self.rx)
        m.d.comb += self.busy.eq(self.bytes.valid)
        return m


class _BypassTransmitter(wiring.Component):
    bytes: In(stream.Signature(8))
    tx: Out(9)
    ready: In(1, init=1)
    busy: Out(1)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        with m.If(self.bytes.ready):
            m.d.sync += self.tx.eq(Cat(self.bytes.payload, self.bytes.valid))
        m.d.comb += [self.bytes.ready.eq(self.ready | ~self.tx[8]), self.busy.eq(self.tx[8])]
        return m


def uart(divisor: int, fast_divisor: int | None = None) -> tuple[Any, Any]:
    """A receiver and a transmitter. `divisor` may be `BYPASS`."""
    if divisor == BYPASS:
        return _BypassReceiver(), _BypassTransmitter()
    return Receiver(divisor, fast_divisor), Transmitter(divisor, fast_divisor)


def serial_ports(receiver: Any, transmitter: Any) -> wiring.Signature:
    """Of a design that speaks the protocol. While `busy` is low, only `rx` can make it act."""
    line = {"rx": receiver.signature.members["rx"], "tx": transmitter.signature.members["tx"]}
    return wiring.Signature(line | {"busy": Out(1), "failed": Out(1)})
