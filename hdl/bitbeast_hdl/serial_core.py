"""The neuron array behind a UART: all of a board's design but its pins and its clock."""

from amaranth import Cat, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bitbeast_model.core import Core
from bitbeast_model.protocol import BAUD, Identity

from .array import NeuronArray
from .framing import FrameReceiver, FrameSender
from .memories import RowMemory
from .responder import Responder
from .uart import BYPASS, serial_ports, uart


class SerialCore(wiring.Component):
    """`divisor` is clocks a bit at `BAUD`, or `BYPASS`. `clock_hz` is only told to the host.

    With a `fast_baud` it moves to that rate once it has answered a FAST_HELLO, and back at the
    first byte that has no stop bit.
    """

    def __init__(
        self,
        core: Core,
        *,
        clock_hz: int,
        divisor: int,
        window: int,
        fast_baud: int = 0,
        rows: type[RowMemory] = RowMemory,
    ) -> None:
        self._identity = Identity.of(core, clock_hz, window, fast_baud)
        self._receiver, self.transmitter = uart(divisor, divisor * BAUD // (fast_baud or BAUD))
        self._array = NeuronArray(core, rows=rows)
        super().__init__(serial_ports(self._receiver, self.transmitter))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.receiver = receiver = self._receiver
        m.submodules.frames_in = frames_in = FrameReceiver(window=self._identity.window)
        m.submodules.responder = responder = Responder(self._identity)
        m.submodules.array = self._array
        m.submodules.frames_out = frames_out = FrameSender()
        m.submodules.transmitter = transmitter = self.transmitter
        wiring.connect(m, receiver.bytes, frames_in.bytes)
        wiring.connect(m, frames_in.bodies, responder.requests)
        wiring.connect(m, responder.engine, self._array)
        wiring.connect(m, responder.replies, frames_out.bodies)
        wiring.connect(m, frames_out.bytes, transmitter.bytes)
        m.d.comb += [receiver.rx.eq(self.rx), self.tx.eq(transmitter.tx)]
        m.d.sync += [
            self.busy.eq(receiver.busy | frames_in.busy | responder.busy | transmitter.busy),
            self.failed.eq(responder.failed),
        ]
        if self._identity.fast_baud:
            asked, fast = Signal(), Signal()
            m.d.comb += [receiver.fast.eq(fast), transmitter.fast.eq(fast)]
            with m.If(receiver.broken):
                m.d.sync += [asked.eq(0), fast.eq(0)]
            with m.Elif(responder.hasten):
                m.d.sync += asked.eq(1)
            with m.Elif(~self.busy):
                m.d.sync += fast.eq(asked)
        return m


class StreamCore(wiring.Component):
    """The same with a stream of bytes each way, as a part of another design.

    It takes a byte at any clock. A byte that it sends waits until `out_ready`.
    """

    in_data: In(8)
    in_valid: In(1)
    in_ready: Out(1)
    out_data: Out(8)
    out_valid: Out(1)
    out_ready: In(1)
    busy: Out(1)
    failed: Out(1)

    def __init__(self, core: Core, clock_hz: int, window: int) -> None:
        self._core = SerialCore(core, clock_hz=clock_hz, divisor=BYPASS, window=window)
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.core = core = self._core
        m.d.comb += [
            core.rx.eq(Cat(self.in_data, self.in_valid)),
            core.transmitter.ready.eq(self.out_ready),
            Cat(self.out_data, self.out_valid).eq(core.tx),
            Cat(self.in_ready, self.busy, self.failed).eq(Cat(1, core.busy, core.failed)),
        ]
        return m
