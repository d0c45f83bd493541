"""cocotb tests that touch a standalone design only through its pins."""

import json
import math
import os
from pathlib import Path

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import First, RisingEdge, Timer
from cocotbext.uart import UartSink

from bitbeast import Specimen, Trial
from bitbeast_sim.benches.devices import Mcp3008, pulse, turn

CELL = json.loads(os.environ["BITBEAST_CELL"])


async def power_up(dut, button=1):
    dut.button.value, dut.rx.value, dut.rst.value = button, 1, 0
    await Timer(1, "us")
    Clock(dut.clk, 1e9 // CELL["clock_hz"], "ns", impl="gpi").start()


async def press(dut):
    for level in (1, 0, 1):
        dut.button.value = level
        await Timer(30 if level else 8, "ms")


async def is_still(pin, ms):
    quiet = Timer(ms, "ms")
    return not pin.value and await First(quiet, RisingEdge(pin)) is quiet


async def crawl(dut):
    await power_up(dut, button=0)  # stuck from power-up
    await Timer(1, "us")
    assert await is_still(dut.pmod1a_1, 60)
    cocotb.start_soon(press(dut))
    task = Specimen.open(CELL["champion"]).task
    simulation = task.simulate(Trial(None, 1, task.scoring))
    next(simulation)
    try:
        while True:
            pulses = [cocotb.start_soon(pulse(pin)) for pin in (dut.pmod1a_1, dut.pmod1a_2)]
            widths = [(await each)[1] / 1000 for each in pulses]
            simulation.send(
                [
                    at + (us - 1500) * math.pi / 2000
                    for at, us in zip((-0.4, 1.2), widths, strict=True)
                ]
            )
    except StopIteration as end:
        Path(CELL["out"]).write_text(json.dumps(end.value.descriptors["travel"]))
    await press(dut)
    assert await is_still(dut.pmod1a_1, 60)


async def sense(dut):
    for pin in (dut.pmod1a_1, dut.pmod1a_2, dut.pmod1a_3, dut.pmod1b_4):
        pin.value = 1
    await power_up(dut)
    sink, counts = UartSink(dut.tx, baud=CELL["clock_hz"] // 4), {2: 100}
    await Timer(1, "us")
    cocotb.start_soon(Mcp3008(dut.pmod1b_1, dut.pmod1b_2, dut.pmod1b_3, dut.pmod1b_4, counts).run())
    await turn(dut.pmod1a_2, dut.pmod1a_3, 50, 1e5)  # which arming forgets
    assert await is_still(dut.pmod2_1, 30)
    await press(dut)
    dut.pmod1a_1.value, counts[2] = 0, 800
    await turn(dut.pmod1a_2, dut.pmod1a_3, -400, 2.5e5)
    Path(CELL["out"]).write_bytes(sink.read_nowait())
    _, width = await pulse(dut.pmod2_1)
    assert abs(width - 25_000) < 1500  # full speed is half of the bridge's


@cocotb.test(timeout_time=11, timeout_unit="sec")
async def through_its_pins(dut):
    await globals()[CELL["test"]](dut)
