"""Reads an MPU-6050 over I²C, by playing a fixed script of symbols."""

import math
from enum import IntEnum

from amaranth import Cat, Const, Module, Signal, signed
from amaranth.lib import cdc, data, memory, wiring
from amaranth.lib.wiring import In, Out

from bitbeast_model import imu

from .peripherals import onward

_QUARTER_SECONDS = 0.75e-6
"""A quarter of a symbol. The chip wants SCL low for 1.3 µs, and 0.6 µs around a start or stop."""


class _Symbol(IntEnum):
    ZERO, ONE, ACKNOWLEDGED, READ, START, RESTART, STOP = range(7)


_WAVES = ("0110 0000", *["0110 1111"] * 3, "1110 1100", "0110 1100", "0111 0011")
"""For each symbol, SCL and then SDA in each quarter."""


def _written(*values: int) -> list[int]:
    return [s for v in values for s in (*map(int, f"{v:08b}"), _Symbol.ACKNOWLEDGED)]


def _script(address: int) -> tuple[list[int], list[int]]:
    """To set the chip up, after nine clocks that free a stuck bus; and to read a sample."""
    setup = [_Symbol.START, *[_Symbol.ONE] * 9, _Symbol.STOP]
    read = [_Symbol.START, *_written(address << 1, imu.FIRST_REGISTER), _Symbol.RESTART]
    read += _written(address << 1 | 1)
    for n in range(imu.BYTES):
        read += [_Symbol.ONE if n in imu.TEMPERATURE else _Symbol.READ] * 8 + [n == imu.BYTES - 1]
    writes = ([_Symbol.START, *_written(address << 1, *each), _Symbol.STOP] for each in imu.SETUP)
    return [*setup, *(symbol for each in writes for symbol in each)], [*read, _Symbol.STOP]


class Mpu6050(wiring.Component):
    """`clocks` after `start`, `sample` has three forces and three rates, until the next `start`.

    The chip is `absent` if it did not acknowledge, or read all zeros, as it does after a reset.
    It is then set up again. `scl_low` and `sda_low` pull the lines down.
    """

    start: In(1)
    scl: In(1, init=1)
    sda: In(1, init=1)
    scl_low: Out(1)
    sda_low: Out(1)
    sample: Out(data.ArrayLayout(signed(16), 6))
    absent: Out(1, init=1)

    def __init__(self, clock_hz: int, address: int) -> None:
        self._quarter = max(2, math.ceil(_QUARTER_SECONDS * clock_hz))
        self._setup, self._read = _script(address)
        self.clocks = 4 * self._quarter * len(self._setup + self._read) + 4
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m, script, sda = Module(), self._setup + self._read, Signal(init=1)
        m.submodules.synchroniser = cdc.FFSynchronizer(self.sda, sda, init=1)
        m.submodules.script = rom = memory.Memory(
            shape=3, depth=512, init=map(int, script), attrs={"rom_style": "logic"}
        )
        timer, at, heard = Signal(range(self._quarter)), Signal(11), Signal(96)
        playing, refused, lively, symbol = Signal(), Signal(), Signal(), Signal(3)
        port, quarter = rom.read_port(domain="comb"), at[:2]
        m.d.comb += [
            port.addr.eq((at + 1)[2:]),
            self.sample.eq(Cat(heard[80 - 16 * n :][:16] for n in range(6))),
        ]
        with m.If(self.start):
            m.d.sync += [playing.eq(1), refused.eq(0), lively.eq(0), symbol.eq(_Symbol.START)]
            m.d.sync += at.eq(~self.absent * 4 * len(self._setup))
        with m.Elif(playing):
            m.d.sync += timer.eq(onward(timer, self._quarter))
            for line, first in ((self.scl_low, 0), (self.sda_low, 5)):
                levels = Cat(Const(int(level), 1) for wave in _WAVES for level in wave[first:][:4])
                m.d.sync += line.eq(~levels.bit_select(Cat(quarter, symbol), 1))
            with m.If(timer == self._quarter - 1):
                m.d.sync += [at.eq(at + 1), symbol.eq(port.data)]
                with m.If((quarter == 2) & (symbol == _Symbol.READ)):
                    m.d.sync += [heard.eq(Cat(sda, heard)), lively.eq(lively | sda)]
                with m.If((quarter == 2) & (symbol == _Symbol.ACKNOWLEDGED) & sda):
                    m.d.sync += refused.eq(1)
                with m.If(at == 4 * len(script) - 1):
                    m.d.sync += [playing.eq(0), self.absent.eq(refused | ~lively)]
        return m
