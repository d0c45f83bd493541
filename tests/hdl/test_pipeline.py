import random

import pytest
from amaranth import ClockDomain, Module, Signal, signed
from amaranth.sim import Simulator
from hypothesis import given

from bitbeast_boards import find_board
from bitbeast_hdl.pipeline import Pipeline, pipeline
from bitbeast_hdl.uart import Receiver
from bitbeast_model import neuron_model
from bitbeast_model.programs import trace
from bitbeast_model.tracing import Program, variable
from bitbeast_tools.errors import InputError
from expressions import expressions, operands

SLOW_TO_SENSE = """
from bitbeast_model import NeuronModel
class Slow(NeuronModel):
    name = "slow_to_sense"
    def sense(self, level):
        return {"output": level * level * level * level >> 12}
    def update(self, n):
        return {"output": n.input & 15}
"""


@given(expressions, operands())
def test_a_pipeline_computes_what_python_does_on_every_clock(expression, drawn):
    spans, rng = drawn[0], random.Random(0)
    pipeline = Pipeline(
        Program.of({"y": expression(*(variable(i, s) for i, s in enumerate(spans)))})
    )
    m, inputs = Module(), [Signal(signed(10)) for _ in spans]
    m.domains.sync = ClockDomain()
    result = pipeline.build(m, dict(enumerate(inputs)))["y"]
    rows = [[rng.choice([*span, rng.randint(*span)]) for span in spans] for _ in range(30)]
    got = []

    async def bench(ctx):
        for row in rows + rows[: pipeline.latency]:
            got.append(ctx.get(result))
            for signal, value in zip(inputs, row, strict=True):
                ctx.set(signal, value)
            await ctx.tick()

    simulator = Simulator(m)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    assert got[pipeline.latency :] == [expression(*row) for row in rows]


@pytest.mark.parametrize(("clocks", "error"), [(12, -0.03), (12, 0.03), (4, -0.02), (4, 0.02)])
def test_the_uart_takes_back_to_back_bytes_from_a_clock_that_is_off(clocks, error):
    receiver, sent, got = Receiver(12, 4), bytes([0, 255, 0x55, 0x80, 1] * 4), bytearray()

    async def send(ctx):
        ctx.set(receiver.fast, clocks == 4)
        await ctx.delay(3.3e-6)
        for byte in sent:
            for place in range(10):
                ctx.set(receiver.rx, (0x200 | byte << 1) >> place & 1)
                await ctx.delay(clocks * 1e-6 * (1 + error))
        await ctx.delay(12e-6)

    async def listen(ctx):
        async for _, _, valid, byte in ctx.tick().sample(
            receiver.bytes.valid, receiver.bytes.payload
        ):
            got.extend([byte] * valid)

    simulator = Simulator(receiver)
    simulator.add_clock(1e-6)
    simulator.add_testbench(send)
    simulator.add_process(listen)
    simulator.run()
    assert got == sent


def test_a_mixture_senses_within_a_clock_though_its_members_levels_differ():
    for bits in range(1, 9):
        assert pipeline(trace(neuron_model("linear+veto", bits)).sense).latency <= 1


def test_a_model_that_is_slow_to_sense_is_refused_with_the_reason(plugin):
    plugin(SLOW_TO_SENSE)
    with pytest.raises(InputError, match="too long for one clock"):
        find_board("icebreaker").core(neuron_model("slow_to_sense", 4))
