"""What evolution sees, in C, is what the controller's own integer functions give."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bitbeast import Motor, Sensor, neuron_model
from bitbeast.policies.bank import Bank
from bitbeast.policies.controller import ControllerPolicy
from bitbeast.tasks import fittings
from bitbeast_model import Network, Wiring

MOTORS = [
    Motor("a", -0.3, 1.1),
    Motor("b", -2, 2, kind="difference"),
    Motor("c", 3, 4, kind="choice"),
    Motor("d", -1, 2, kind="choice"),
    Motor("e", 0, 2, kind="choice", ties=(2, 0, 1)),
    Motor("f", -3, 4, kind="integer"),
]
GENES = st.lists(st.integers(0, fittings.TOP), min_size=2, max_size=2)
BITS = st.sampled_from([2, 4, 8])


def policy_of(bits, sensors):
    wiring = Wiring(len(sensors), [[]], [0] * 12)
    network = Network(neuron_model("tanh", bits), wiring, np.zeros(0), np.zeros((1, 1)))
    (policy := ControllerPolicy(network, sensors, MOTORS, [0] * len(sensors), 1)).reset()
    return policy


@given(BITS, GENES, st.floats(-5, 9), st.integers(8, 15))
def test_a_sensor_gives_the_level_of_its_reading(bits, genes, value, reading_bits):
    top, plain = 2**bits - 1, Sensor("x", -3, 7)
    sensors = [plain, fittings.amplified(plain, genes, reading_bits, top)]
    levels = Bank([policy_of(bits, sensors)]).sense([[value]])[0].tolist()
    assert levels == [each.level(each.reading(value, top), top) for each in sensors]
    real = fittings.amplified(plain, genes, reading_bits, None)
    ideal = min(max(real.gain * min(max((value + 3) / 10, 0), 1) + real.offset, 0), 1)
    assert levels[1] / top == pytest.approx(ideal, abs=0.55 / top + 4 / 2**reading_bits)


@given(BITS, st.data())
def test_a_motor_gets_the_command_of_its_levels(bits, data):
    top = 2**bits - 1
    levels = data.draw(st.lists(st.integers(0, top), min_size=12, max_size=12))
    for motor, value in zip(
        MOTORS, Bank([policy_of(bits, [])]).act(np.array([levels]))[0], strict=True
    ):
        own, levels = levels[: len(motor.outputs)], levels[len(motor.outputs) :]
        assert abs(motor.command(motor.step(own, top), top) - value / 10**motor.exponent) < 0.57


def test_a_wheel_has_five_even_speeds():
    steps = [MOTORS[1].step([max(gap, 0), max(-gap, 0)], 15) for gap in range(-15, 16)]
    assert steps == [0] * 6 + [1] * 6 + [2] * 7 + [3] * 6 + [4] * 6
