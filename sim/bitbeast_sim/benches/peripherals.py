"""Each peripheral against what its device asks for, at the real clock."""

from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import First, RisingEdge, Timer

from ..peripherals import CHANNELS, CLOCK_HZ
from .devices import Mcp3008, now, pulse, turn

_PERIOD_PS = 2 * round(1e12 / CLOCK_HZ / 2)
_US = CLOCK_HZ // 1_000_000


async def _begin(dut: Any) -> None:
    Clock(dut.clk, _PERIOD_PS, "ps", impl="gpi").start()
    for name in ("switch_pin", "encoder_a", "encoder_b", "rst"):
        getattr(dut, name).value = 1
    for part in ("servo", "bridge", "direction"):
        getattr(dut, f"{part}_enabled").value = getattr(dut, f"{part}_clocks").value = 0
    dut.encoder_clear.value = dut.adc_miso.value = 0
    await Timer(200, "ns")
    dut.rst.value = 0


async def _stays_low(us: float, *pins: Any) -> bool:
    quiet = Timer(us, "us")
    return (
        not any(pin.value for pin in pins) and await First(quiet, *map(RisingEdge, pins)) is quiet
    )


@cocotb.test(timeout_time=50, timeout_unit="ms")
async def a_servo_gets_1_to_2_ms_in_every_20_and_never_a_cut_pulse(dut: Any) -> None:
    await _begin(dut)
    dut.servo_clocks.value = 1000 * _US
    assert await _stays_low(100, dut.servo_pin)
    dut.servo_enabled.value = 1
    first = cocotb.start_soon(pulse(dut.servo_pin))
    await Timer(300, "us")
    dut.servo_clocks.value = 2000 * _US
    (begun, short), second = await first, cocotb.start_soon(pulse(dut.servo_pin))
    await RisingEdge(dut.servo_pin)
    await Timer(300, "us")
    dut.servo_enabled.value = 0
    again, long = await second
    assert abs(short - 1e6) < 100 and abs(long - 2e6) < 100 and abs(again - begun - 20e6) < 1000


@cocotb.test(timeout_time=5, timeout_unit="ms")
async def a_bridge_gets_20_khz_and_rests_before_it_reverses(dut: Any) -> None:
    await _begin(dut)
    dut.bridge_clocks.value = dut.direction_clocks.value = 300
    assert await _stays_low(120, dut.bridge_first, dut.bridge_second, dut.direction_first)
    dut.bridge_enabled.value = dut.direction_enabled.value = 1
    (begun, width), (again, _) = await pulse(dut.bridge_first), await pulse(dut.bridge_first)
    assert abs(again - begun - 50_000) < 10 and abs(width - 12_500) < 10
    dut.bridge_clocks.value = dut.direction_clocks.value = -900
    stopped = now()
    await RisingEdge(dut.direction_second)
    assert now() - stopped > 50_000 and await _stays_low(49, dut.direction_first, dut.bridge_second)
    _, width = await pulse(dut.bridge_second)
    assert abs(width - 37_500) < 10 and await _stays_low(120, dut.bridge_first)
    await RisingEdge(dut.direction_first)
    dut.direction_enabled.value = 0
    await Timer(100, "ns")
    assert await _stays_low(120, dut.direction_first)


@cocotb.test(timeout_time=5, timeout_unit="ms")
async def an_encoder_counts_every_edge_at_5_mhz_and_no_glitch(dut: Any) -> None:
    await _begin(dut)
    await Timer(1, "us")
    for counts, total in ((1001, 1001), (-1500, -499), (2, -497)):
        await turn(dut.encoder_a, dut.encoder_b, counts, 200)
        await Timer(300, "ns")
        assert dut.encoder_count.value.to_signed() == total
    for _ in range(20):
        await turn(dut.encoder_a, dut.encoder_b, 1, 30)
        await turn(dut.encoder_a, dut.encoder_b, -1, 10)
        quiet = Timer(333, "ns")
        assert await First(quiet, dut.encoder_count.value_change) is quiet


@cocotb.test(timeout_time=5, timeout_unit="ms")
async def the_converter_is_read_within_its_data_sheet(dut: Any) -> None:
    counts = dict(zip(CHANNELS, (0, 1023, 0b1010011001, 0b0101100110), strict=True))
    await _begin(dut)
    dut.adc_miso.value = 1
    await RisingEdge(dut.adc_absent)
    await RisingEdge(dut.adc_cs)
    chip = Mcp3008(dut.adc_cs, dut.adc_sclk, dut.adc_mosi, dut.adc_miso, counts)
    cocotb.start_soon(chip.run())
    cocotb.start_soon(chip.watch_data())
    for _ in range(2):
        await Timer(160, "us")
        word = dut.adc_counts.value.to_unsigned()
        assert [word >> 10 * n & 1023 for n in range(len(CHANNELS))] == list(counts.values())
        counts |= {channel: count ^ 0x155 for channel, count in counts.items()}
    assert chip.conversions >= 16 and not dut.adc_absent.value


@cocotb.test(timeout_time=20, timeout_unit="ms")
async def a_switch_closes_at_once_and_ignores_5_ms_of_bouncing(dut: Any) -> None:
    await _begin(dut)
    closing = cocotb.start_soon(pulse(dut.switch_closed))
    await Timer(1, "us")
    touched = now()
    for bounce in range(10):
        dut.switch_pin.value = bounce % 2
        await Timer(450, "us")
    begun, length = await closing
    assert begun - touched < 200 and abs(length - 5e6) < 1000
