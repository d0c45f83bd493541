"""Evolve a controller for a robot that a URDF file describes. See docs/robots.md."""

import math
from collections import deque
from typing import Any

import numpy as np

from bitbeast_tools.errors import InputError

from ...control.task import ControlTask, Simulation
from ...engines.bullet import borrow, give_back
from ...task import Physics, Result, Trial
from . import drives, fitness
from .description import describe
from .robot import Robot
from .settings import Settings
from .shapes import scenery

_FORWARD = {"x": (1, 0, 0), "-x": (-1, 0, 0), "y": (0, 1, 0), "-y": (0, -1, 0)}
_FASTEST = 100.0
"""Metres a second. A base that goes faster has blown up."""


class Urdf(ControlTask):
    name = "urdf"
    argument = "PATH"
    engines = ("pybullet",)
    Settings = Settings
    descriptors = {"travel": (0.0, 10.0), "tilt": (0.0, 1.0), "upright": (0.0, 1.0)}
    at_once = 24  # a PyBullet client takes 30 MB
    fragile = trusted = True

    def __init__(self, experiment: Any) -> None:
        try:
            self._read(experiment)
        except InputError as error:
            raise InputError(f"{experiment.argument}: {error}") from None
        super().__init__(experiment)
        self._fitness = fitness.find_fitness(experiment.fitness)
        self._spans = np.array([sensor.high - sensor.low for sensor in self.sensors])

    def _read(self, experiment: Any) -> None:
        self.description = described = describe(experiment.files)
        aim, joints = experiment.fitness.lower(), described.joints
        if aim in ("speed", "balance") and (described.anchored or experiment.anchored):
            raise InputError(
                f"it is fixed to the world, so it has no {aim}; give fitness = pose, or a function"
            )
        self._first_pose = drives.first_pose(experiment.first_pose, joints)
        self.driven = drives.drives(experiment, joints, self._first_pose)
        travels = {j.name: (j.high or 0) - (j.low or 0) or math.tau for j in joints}
        self._pose = {
            name: (angle, travels[name])
            for name, angle in drives.by_joint(experiment.pose, joints).items()
        }
        if aim == "pose" and not self._pose:
            raise InputError("fitness = pose needs a table `pose`, of joints and their angles")
        feet = described.solid if experiment.feet is None else experiment.feet
        self._feet = [drives.find("solid link", name, described.solid) for name in feet]
        self._senses = experiment.sensors if experiment.neuron_model().links else ()
        self.sensors = drives.sensors(self._senses, self.driven, self._feet)
        self.motors = [drive.motor() for drive in self.driven]
        if not described.solid and not (described.anchored or experiment.anchored):
            raise InputError("none of its links has a <collision>, so it would fall for ever")
        client = borrow()
        try:  # to refuse it before a run begins
            physics = Physics("pybullet", experiment.substeps)
            Robot(client, described, self.driven, experiment, physics).check()
            self._mass = described.mass
        finally:
            give_back(client)

    def facts(self) -> dict[str, Any]:
        joints = [joint.name for joint in self.description.joints]
        described = {"joints": joints, "mass": self._mass, "repairs": self.description.repairs}
        return super().facts() | described

    def simulate(self, trial: Trial) -> Simulation:
        experiment, rng, client = self.experiment, np.random.default_rng(trial.seed), borrow()
        powered = trial.physics.motors and not isinstance(trial.genome, str)
        longest, lowest = (
            experiment.ticks_in(experiment.seconds),
            math.cos(math.radians(experiment.topple)),
        )
        try:
            robot = Robot(client, self.description, self.driven, experiment, trial.physics)
            robot.weigh(rng)
            robot.stand(self._first_pose, rng)
            if trial.camera:
                trial.camera.begin(scenery(robot, experiment.tick))
            under_way = deque[list[float] | None]([None] * experiment.delay)
            rows, given = [], [[0.0] * len(self.motors)]
            while True:
                position, rotation = robot.base()
                upright = 1 - 2 * (rotation[0] ** 2 + rotation[1] ** 2)
                rows.append((*position, *rotation, upright, *robot.angles()))
                toppled = not (upright > lowest or experiment.topple == 180)
                toppled |= experiment.feet is not None and robot.stumbles(self._feet)
                if trial.camera:
                    trial.camera.frame(robot.poses(), [point[6] for point in robot.contacts()])
                if len(rows) > longest or (toppled and len(rows) > 1):
                    return self._measure(np.array(rows), np.array(given), toppled)
                values = robot.readings(self._senses, self._feet, rotation)
                if not math.isfinite(sum(values)):
                    return Result(0.0, len(rows) - 1, fault="blow-up")
                if values and experiment.noise:
                    values = (
                        values + rng.normal(0, experiment.noise, len(values)) * self._spans
                    ).tolist()
                given.append(commands := (yield values))
                under_way.append(commands if powered else None)
                robot.advance(under_way.popleft())
        finally:
            give_back(client)

    def _measure(self, rows: np.ndarray, commands: np.ndarray, toppled: bool) -> Result:
        tick, ticks = self.experiment.tick, len(rows) - 1
        if not np.isfinite(rows).all() or abs(np.diff(rows[:, :3], axis=0)).max() > _FASTEST * tick:
            return Result(0.0, ticks, fault="blow-up")
        record = fitness.Record(
            tick,
            self.experiment.ticks_in(self.experiment.seconds) * tick,
            np.array(_FORWARD[self.experiment.forward]),
            self._pose,
            rows[:, :3],
            rows[:, 3:7],
            np.arccos(np.clip(rows[:, 7], -1, 1)),
            {j.name: row for j, row in zip(self.description.joints, rows[:, 8:].T, strict=True)},
            {motor.name: row for motor, row in zip(self.motors, commands.T, strict=True)},
            toppled,
        )
        described = {"travel": fitness.advance(record), "tilt": float(record.tilt.mean())}
        return Result(self._fitness(record), ticks, described | {"upright": float(not toppled)})


TASK = Urdf
