"""Models of the things on a robot's wires. Each checks the timing that its maker asks for."""

from collections.abc import Mapping
from typing import Any

from cocotb.simtime import get_sim_time
from cocotb.triggers import FallingEdge, RisingEdge, Timer


def now() -> float:
    return get_sim_time("ns")


async def pulse(pin: Any) -> tuple[float, float]:
    """When the next pulse begins, and its length, in ns."""
    await RisingEdge(pin)
    begun = now()
    await FallingEdge(pin)
    return begun, now() - begun


async def turn(a: Any, b: Any, counts: int, ns: float) -> None:
    """A quadrature encoder, whose `a` leads when it goes forward. `ns` lie between its edges."""
    for _ in range(abs(counts)):
        moving = a if (a.value == b.value) == (counts > 0) else b
        moving.value = not moving.value
        await Timer(ns, "ns")


class Mcp3008:
    """With the limits of Microchip's data sheet DS21295 at 2.7 V, the slowest, in ns."""

    PERIOD, HIGH, LOW = 1e9 / 1.35e6, 125, 125
    CS_SETUP, CS_HIGH, DATA_SETUP, DATA_HOLD, OUTPUT_DELAY = 100, 270, 50, 50, 200
    LONGEST_CONVERSION = 1.2e6
    """After which the charge that it sampled has leaked away."""

    def __init__(self, cs: Any, clk: Any, din: Any, dout: Any, counts: Mapping[int, int]) -> None:
        self._cs, self._clk, self._din, self._dout = cs, clk, din, dout
        self.counts, self.conversions = counts, 0
        self._rose = self._fell = self._changed = self._deselected = -1e9

    async def watch_data(self) -> None:
        while True:
            await self._din.value_change
            self._changed = now()
            assert self._changed - self._rose >= self.DATA_HOLD, "DIN's hold time"

    async def _clock(self, answer: int) -> int:
        """One period. Returns DIN, and puts out `answer` as late as it may."""
        await RisingEdge(self._clk)
        assert not self._cs.value, "CS rose in mid-conversion"
        assert now() - self._rose >= self.PERIOD and now() - self._fell >= self.LOW, "CLK's rate"
        assert now() - self._changed >= self.DATA_SETUP, "DIN's setup time"
        self._rose, bit = now(), int(self._din.value)
        await FallingEdge(self._clk)
        self._fell = now()
        assert self._fell - self._rose >= self.HIGH, "CLK's high time"
        self._dout.value = 1 - answer
        await Timer(self.OUTPUT_DELAY, "ns")
        self._dout.value = answer
        return bit

    async def run(self) -> None:
        while True:
            await FallingEdge(self._cs)
            selected = now()
            assert selected - self._deselected >= self.CS_HIGH, "CS's disable time"
            assert not self._clk.value, "mode 0"
            assert await self._clock(1), "the start bit"
            assert self._rose - selected >= self.CS_SETUP, "CS's setup time"
            single, *address = [await self._clock(1) for _ in range(4)]
            assert single, "a differential conversion"
            count = self.counts[int("".join(map(str, address)), 2)]
            for bit in f"{count:011b}":  # a null bit comes first
                await self._clock(int(bit))
            await RisingEdge(self._clk)
            self._rose = now()
            await RisingEdge(self._cs)
            self._deselected, self.conversions = now(), self.conversions + 1
            assert self._deselected - selected < self.LONGEST_CONVERSION
