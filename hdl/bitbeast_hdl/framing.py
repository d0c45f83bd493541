"""Between bytes on the line and frames: SLIP around a body and its CRC-32."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.crc.catalog import CRC32_ISO_HDLC
from amaranth.lib.wiring import In, Out

from bitbeast_model.framing import (
    CRC_SIZE,
    END,
    ESCAPE,
    ESCAPED_END,
    ESCAPED_ESCAPE,
    MAX_FRAME,
    MIN_BODY,
)
from bitbeast_model.protocol import WINDOWS

from .layouts import BEAT, BYTES
from .memories import ram


class FrameReceiver(wiring.Component):
    """Passes on the body of each sound frame, once its CRC has been checked.

    It holds `window` frames, which is a power of 2. One that starts while every place is taken is
    lost, like a damaged one, and `damaged` pulses.
    """

    bytes: In(BYTES)
    bodies: Out(stream.Signature(BEAT))
    damaged: Out(1)
    busy: Out(1)

    def __init__(self, longest: int = MAX_FRAME, window: int = WINDOWS[0]) -> None:
        self._longest, self._window = longest, window
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m, byte = Module(), self.bytes.payload
        m.submodules.crc = crc = CRC32_ISO_HDLC(data_width=8).create()
        read, write = ram(m, "frames", 8, self._window * self._longest)
        places = (self._longest - 1).bit_length()
        length = Signal(places + 1)
        escaped = Signal()
        spoilt = Signal()
        filling = Signal(range(self._window))
        draining = Signal(range(self._window))
        full = Signal(self._window)
        lengths = Signal(self._window * places)

        plain = Mux(escaped, Mux(byte == ESCAPED_END, END, ESCAPE), byte)
        m.d.comb += [
            crc.data.eq(plain),
            write.addr.eq(Cat(length[:places], filling)),
            write.data.eq(plain),
        ]
        with m.If(self.bytes.valid):
            m.d.sync += escaped.eq(0)
            with m.If(byte == END):
                m.d.comb += crc.start.eq(1)
                m.d.sync += [length.eq(0), spoilt.eq(0)]
                with m.If(
                    ~spoilt & ~escaped & crc.match_detected & (length >= MIN_BODY + CRC_SIZE)
                ):
                    m.d.sync += [
                        full.bit_select(filling, 1).eq(1),
                        lengths.word_select(filling, places).eq(length - CRC_SIZE),
                        filling.eq(filling + 1),
                    ]
                with m.Else():
                    m.d.comb += self.damaged.eq((length != 0) | spoilt | escaped)
            with m.Elif(escaped & (byte != ESCAPED_END) & (byte != ESCAPED_ESCAPE)):
                m.d.sync += spoilt.eq(1)
            with m.Elif(byte == ESCAPE):
                m.d.sync += escaped.eq(1)
            with m.Elif((length == self._longest) | full.bit_select(filling, 1)):
                m.d.sync += spoilt.eq(1)
            with m.Else():
                m.d.comb += [write.en.eq(1), crc.valid.eq(1)]
                m.d.sync += length.eq(length + 1)

        at = Signal(places)
        out = self.bodies
        m.d.comb += [
            read.addr.eq(Cat(at, draining)),
            read.en.eq(~out.valid | out.ready),
            out.payload.byte.eq(read.data),
            self.busy.eq(full.any() | out.valid),
        ]
        with m.If(read.en):
            m.d.sync += [out.valid.eq(full.bit_select(draining, 1)), out.payload.end.eq(0)]
            with m.If(full.bit_select(draining, 1)):
                m.d.sync += at.eq(at + 1)
                with m.If(at == lengths.word_select(draining, places)):
                    m.d.sync += [
                        out.payload.end.eq(1),
                        at.eq(0),
                        full.bit_select(draining, 1).eq(0),
                        draining.eq(draining + 1),
                    ]
        return m


class FrameSender(wiring.Component):
    """Adds the CRC, the escapes and both ENDs to each body."""

    bodies: In(stream.Signature(BEAT))
    bytes: Out(stream.Signature(8))

    def elaborate(self, platform: object) -> Module:
        m, body, out = Module(), self.bodies, self.bytes
        m.submodules.crc = crc = CRC32_ISO_HDLC(data_width=8).create()
        part, escaped = Signal(range(CRC_SIZE)), Signal()
        plain = Mux(body.payload.end, crc.crc.word_select(part, 8), body.payload.byte)
        m.d.comb += [crc.data.eq(body.payload.byte), out.payload.eq(END)]
        with m.FSM():
            with m.State("OPEN"):
                m.d.comb += [out.valid.eq(body.valid), crc.start.eq(1)]
                with m.If(body.valid & out.ready):
                    m.next = "BODY"
            with m.State("BODY"):
                escaping = ((plain == END) | (plain == ESCAPE)) & ~escaped
                stand_in = Mux(plain == END, ESCAPED_END, ESCAPED_ESCAPE)
                m.d.comb += out.valid.eq(body.valid)
                m.d.comb += out.payload.eq(Mux(escaping, ESCAPE, Mux(escaped, stand_in, plain)))
                with m.If(body.valid & out.ready):
                    m.d.sync += escaped.eq(escaping)
                    with m.If(~escaping & ~body.payload.end):
                        m.d.comb += [body.ready.eq(1), crc.valid.eq(1)]
                    with m.Elif(~escaping):
                        m.d.sync += part.eq(part + 1)
                        with m.If(part == CRC_SIZE - 1):
                            m.next = "CLOSE"
            with m.State("CLOSE"):
                m.d.comb += [out.valid.eq(1), body.ready.eq(out.ready)]
                with m.If(out.ready):
                    m.next = "OPEN"
        return m
