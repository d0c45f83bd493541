"""A RISC-V microcontroller: picorv32, a ROM, a RAM and a buffered UART."""

from importlib.resources import files
from typing import Any

from amaranth import Cat, ClockSignal, Instance, Module, Mux, Signal
from amaranth.lib import fifo, memory, wiring

from bitbeast_firmware.mcu import RAM_BYTES

from .memories import RowMemory
from .uart import serial_ports, uart

RAM_WORDS = RAM_BYTES // 4
RECEIVE_BUFFER, TRANSMIT_BUFFER = 1024, 512
_ROM, _RAM, _DEVICES = range(3)
"""The top four bits of an address. The devices are the UART at 0 and the fault LED at 4."""


def buffers(rom: bytes) -> list[tuple[int, int]]:
    """The depth and width of each block RAM that it needs besides `ram`, registers included."""
    return [(-(-len(rom) // 4), 32), (RECEIVE_BUFFER, 8), (TRANSMIT_BUFFER, 8), (32, 32), (32, 32)]


class SoftCore(wiring.Component):
    """Runs `rom` from address 0. An access takes two clocks, or stalls until the UART is ready.

    `verilog` holds the processor, which must be read along with this design.
    """

    def __init__(self, rom: bytes, *, divisor: int, ram: type[RowMemory] = RowMemory) -> None:
        self._words = [int.from_bytes(rom[at : at + 4], "little") for at in range(0, len(rom), 4)]
        self._receiver, self._transmitter = uart(divisor)
        self._ram = ram(RAM_WORDS, 32)
        source = files("pythondata_cpu_picorv32") / "verilog/picorv32.v"
        self.verilog = {"picorv32.v": source.read_text(encoding="utf-8")}
        super().__init__(serial_ports(self._receiver, self._transmitter))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        valid, ready = Signal(), Signal()
        address, read, written, strobes = Signal(32), Signal(32), Signal(32), Signal(4)
        awake = Signal(2)  # the processor has no initial values, so it needs a reset of its own
        m.d.sync += awake.eq(Cat(1, awake))
        m.submodules.cpu = Instance(
            "picorv32",
            p_ENABLE_COUNTERS64=0,
            p_ENABLE_MUL=1,
            p_ENABLE_DIV=1,
            p_BARREL_SHIFTER=1,
            p_TWO_CYCLE_COMPARE=1,  # its slowest path
            p_CATCH_MISALIGN=0,
            i_clk=ClockSignal(),
            i_resetn=awake[-1],
            o_mem_valid=valid,
            i_mem_ready=ready,
            o_mem_addr=address,
            o_mem_wdata=written,
            o_mem_wstrb=strobes,
            i_mem_rdata=read,
        )
        region, writing = Signal(2), strobes.any()
        m.d.sync += region.eq(address[28:])

        m.submodules.rom = rom = memory.Memory(
            shape=32, depth=len(self._words), init=self._words, attrs={"rom_style": "block"}
        )
        code = rom.read_port()
        m.submodules.ram = ram = self._ram
        # A store reads the word in its first clock, and writes it back changed in its second.
        merged = (
            Mux(strobes[n], written.word_select(n, 8), ram.read_data.word_select(n, 8))
            for n in range(4)
        )
        m.d.comb += [
            code.addr.eq(address[2:]),
            ram.address.eq(address[2:]),
            ram.write.eq(ready & writing & (region == _RAM)),
            ram.write_data.eq(Cat(merged)),
        ]

        incoming, outgoing = self._uart(m)
        device = ready & (region == _DEVICES)
        at_uart = (address[28:30] == _DEVICES) & ~address[2]
        stalled = at_uart & ~Mux(writing, outgoing.w_rdy, incoming.r_rdy)
        m.d.sync += ready.eq(valid & ~ready & ~stalled)
        m.d.comb += [
            incoming.r_en.eq(device & ~address[2] & ~writing),
            outgoing.w_en.eq(device & ~address[2] & writing),
            outgoing.w_data.eq(written),
            read.eq(
                Mux(region == _ROM, code.data, Mux(region == _RAM, ram.read_data, incoming.r_data))
            ),
        ]
        with m.If(device & address[2] & writing):
            m.d.sync += self.failed.eq(written[0])
        on_the_line = self._receiver.busy | self._transmitter.busy | (outgoing.level != 0)
        m.d.sync += self.busy.eq(~(valid & stalled & ~writing) | on_the_line)
        return m

    def _uart(self, m: Module) -> tuple[Any, Any]:
        m.submodules.receiver = receiver = self._receiver
        m.submodules.transmitter = transmitter = self._transmitter
        m.submodules.incoming = incoming = fifo.SyncFIFOBuffered(width=8, depth=RECEIVE_BUFFER + 1)
        m.submodules.outgoing = outgoing = fifo.SyncFIFOBuffered(width=8, depth=TRANSMIT_BUFFER + 1)
        wiring.connect(m, outgoing.r_stream, transmitter.bytes)
        m.d.comb += [
            receiver.rx.eq(self.rx),
            self.tx.eq(transmitter.tx),
            incoming.w_en.eq(receiver.bytes.valid),
            incoming.w_data.eq(receiver.bytes.payload),
        ]
        return incoming, outgoing
