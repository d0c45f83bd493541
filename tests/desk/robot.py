"""The parts between a chip's pins and a robot's physics, calibrated as its pin file says."""

import math
from unittest import mock

import numpy as np

from bitbeast import Specimen, Trial
from bitbeast.catalog import make_task
from bitbeast_model import imu
from bitbeast_model.framing import Decoder
from bitbeast_model.telemetry import Telemetry


def _inverse(line, value):
    return (value - line.intercept) / line.slope


class Desk:
    """`values` is what its sensors should read, by name. An order of None is not sent."""

    def __init__(self, chip, controller):
        self.chip, self.controller, self.hookup = chip, controller, chip.hookup
        self.tick, self.values = (
            controller.network.model.tick,
            dict.fromkeys(controller.inputs, 0.0),
        )
        self._wired = dict(zip(controller.inputs, self.hookup.inputs, strict=True))
        self._turned = dict.fromkeys(controller.inputs, 0.0)
        self.feel([0, 0, 1, 0, 0, 0])
        self._transmit()

    def feel(self, felt):
        """Forces in g and rates in rad/s, along the robot's axes."""
        for n, (axis, sign) in enumerate(self.hookup.imu.axes if self.hookup.imu else ()):
            self.chip.imu.felt[axis], self.chip.imu.felt[3 + axis] = (
                sign * felt[n],
                sign * felt[3 + n],
            )

    def _transmit(self):
        """A receiver's frame, and a packet, every 20 ms."""
        chip, packet = self.chip, []
        for n, (name, wired) in enumerate(self._wired.items()):
            if wired.kind == "pulse":
                chip.set(wired.pins[0], 0)
            if (value := self.values[name]) is not None and wired.kind == "pulse":
                chip.later(begins := 0.0011 * n + 0.002, chip.set, wired.pins[0], 1)
                chip.later(begins + _inverse(wired.value, value) / 1e6, chip.set, wired.pins[0], 0)
            elif value is not None and wired.kind == "byte":
                packet.append(round(_inverse(wired.value, value)))
        chip.receive([255, *packet] if packet else [])
        chip.later(0.02, self._transmit)

    def _step_encoder(self, pins, forward):
        a, b = map(self.chip.level, pins)
        self.chip.set(pins[0], not a) if (a == b) == forward else self.chip.set(pins[1], not b)

    def run(self, ticks=1):
        """Returns what each motor was asked for in the last one. A servo with no pulse has None."""
        chip, outputs = self.chip, self.hookup.outputs
        for _ in range(ticks):
            for name, wired in self._wired.items():
                if wired.kind == "speed":
                    before = self._turned[name]
                    self._turned[name] += _inverse(wired.value, self.values[name])
                    edges = math.floor(self._turned[name]) - math.floor(before)
                    for n in range(abs(edges)):
                        when = self.tick * (n + 0.5) / abs(edges)
                        chip.later(when, self._step_encoder, wired.pins, edges > 0)
            pulses = [len(chip.pulses[each.pins[0]]) for each in outputs]
            duties = np.zeros(len(outputs))
            for _ in range(8):  # within which a direction holds still
                before = [[chip.high_time(pin) for pin in each.pins] for each in outputs]
                chip.run(self.tick / 8)
                for n, (kind, pins, _) in enumerate(outputs):
                    first, *second = np.subtract([chip.high_time(pin) for pin in pins], before[n])
                    backward = (
                        first * (second[0] > self.tick / 16) * 2
                        if kind == "direction"
                        else sum(second)
                    )
                    duties[n] += (first - backward) / self.tick
        return [
            _inverse(drive, duty)
            if kind != "servo"
            else _inverse(drive, chip.pulses[pins[0]][-1])
            if len(chip.pulses[pins[0]]) > known
            else None
            for (kind, pins, drive), duty, known in zip(outputs, duties, pulses, strict=True)
        ]

    def press(self):
        """With a bounce."""
        for seconds, level in ((0, 0), (2e-4, 1), (5e-4, 0), (0.012, 1)):
            self.chip.later(seconds, self.chip.set, self.hookup.arm, level)
        return self.run(round(0.02 / self.tick))

    def reports(self):
        return list(Telemetry(self.controller).reports(Decoder().feed(bytes(self.chip.sent))))

    def settle(self):
        """Until its IMU is ready, and just before one of its ticks."""
        self.run(imu.CALM_TICKS + 45)
        reads = len(self.chip.imu.samples)
        while len(self.chip.imu.samples) == reads:
            self.chip.run(2e-5)
        self.chip.run(self.tick - 6e-4)


def episode(desk, champion, seed, seconds):
    """Its descriptors. The wires bring their own delay and their own rounding."""
    keys = Specimen.open(champion).task.experiment
    task = make_task(keys.model_copy(update={"vary_delay": 0, "noise": 0.0, "seconds": seconds}))
    scales, trial = (
        [imu.PER_G] * 3 + [imu.PER_RADIAN_A_SECOND] * 3,
        Trial(None, seed, task.physics("mujoco")),
    )
    with mock.patch.object(task, "plant", return_value=(plant := task.plant(trial))):
        simulation = task.simulate(trial)
        readings, commands = next(simulation), task.baselines()["still"].commands
    desk.feel(np.divide(list(plant.state.counts), scales))
    desk.values |= dict.fromkeys(task.orders, 0.0)
    desk.run(40)  # held still where it starts
    desk.press()
    try:
        while True:
            desk.feel(np.divide(list(plant.state.counts), scales))
            desk.values |= zip(desk.controller.inputs, readings, strict=True)
            asked = zip(desk.run(), commands, strict=True)
            commands = [float(old if new is None else new) for new, old in asked]
            readings = simulation.send(commands)
    except StopIteration as end:
        return end.value.descriptors
