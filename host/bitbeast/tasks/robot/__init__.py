"""Evolve a controller for a robot that a URDF file describes. See docs/robots.md."""

import math
from collections import deque
from contextlib import closing
from typing import Any

import numpy as np

from bitbeast.physics.engine import Stepping
from bitbeast.physics.engines import start_engine
from bitbeast.physics.scene import scenery_of
from bitbeast.physics.urdf import describe
from bitbeast.tasks.base import Result, Simulation, Trial
from bitbeast.tasks.control import ControlTask
from bitbeast.tasks.robot import drives, fitness
from bitbeast.tasks.robot.settings import RobotSettings
from bitbeast_tools.errors import InputError
from bitbeast_tools.plugins import fitness_function

_FORWARD = {"x": (1, 0, 0), "-x": (-1, 0, 0), "y": (0, 1, 0), "-y": (0, -1, 0)}
_FASTEST = 100.0
"""Metres a second. A base that goes faster has blown up."""


class Robot(ControlTask):
    name = "urdf"
    argument = "PATH"
    engines = ("pybullet", "mujoco")
    Settings = RobotSettings
    experiment: RobotSettings
    descriptors = {"travel": (0.0, 10.0), "tilt": (0.0, 1.0), "upright": (0.0, 1.0)}
    at_once = 24  # a PyBullet client takes 30 MB
    fragile = trusted = True

    def __init__(self, experiment: RobotSettings) -> None:
        try:
            self._read(experiment)
        except InputError as error:
            raise InputError(f"{experiment.argument}: {error}") from None
        super().__init__(experiment)
        self._fitness = fitness_function(experiment.fitness, fitness.BUILT_IN)
        self._spans = np.array([sensor.high - sensor.low for sensor in self.sensors])

    def _read(self, experiment: RobotSettings) -> None:
        from bitbeast.physics.urdf_model import check_damping
        from bitbeast.tasks.robot.body import Body

        self.description = described = describe(experiment.files)
        aim, joints = experiment.fitness.lower(), described.joints
        anchored = described.anchored or experiment.anchored
        if aim in ("speed", "balance") and anchored:
            raise InputError(
                f"it is fixed to the world, so it has no {aim}; give fitness = pose, or a function"
            )
        first_pose = drives.first_pose(experiment.first_pose, joints)
        driven = drives.drives(experiment, joints, first_pose)
        travels = {j.name: (j.high or 0) - (j.low or 0) or math.tau for j in joints}
        wanted = drives.by_joint(experiment.pose, joints)
        self._pose = {name: (angle, travels[name]) for name, angle in wanted.items()}
        if aim == "pose" and not self._pose:
            raise InputError("fitness = pose needs a table `pose`, of joints and their angles")
        feet = described.solid if experiment.feet is None else experiment.feet
        feet = [drives.find("solid link", name, described.solid) for name in feet]
        senses = experiment.sensors if experiment.neuron_model().links else ()
        self.sensors, self.motors = (
            drives.sensors(senses, driven, feet),
            [d.motor() for d in driven],
        )
        if not described.solid and not anchored:
            raise InputError("none of its links has a <collision>, so it would fall for ever")
        self.body = Body(described, experiment, driven, first_pose, senses, feet)
        stepping = Stepping(experiment.tick, experiment.substeps)
        if experiment.engine != "mujoco":
            with closing(
                start_engine("pybullet", self.body.varied(np.random.default_rng(0)), stepping)
            ) as engine:
                check_damping(engine)

    def facts(self) -> dict[str, Any]:
        described = self.description
        joints = [joint.name for joint in described.joints]
        return super().facts() | {
            "joints": joints,
            "mass": described.mass,
            "repairs": described.repairs,
        }

    def simulate(self, trial: Trial) -> Simulation:
        experiment, rng, body = self.experiment, np.random.default_rng(trial.seed), self.body
        longest, lowest = (
            experiment.ticks_in(experiment.seconds),
            math.cos(math.radians(experiment.topple)),
        )
        stepping, whole = (
            Stepping(experiment.tick, trial.physics.substeps),
            self._fitness not in fitness.BUILT_IN.values(),
        )
        with closing(start_engine(trial.physics.engine, body.varied(rng), stepping)) as engine:
            body.stand(engine, rng)
            if trial.camera:
                size = np.ptp(np.reshape(engine.poses(), (-1, 7))[:, :3], axis=0).max()
                trial.camera.begin(scenery_of(body.model, experiment.tick, size / 8 + 0.01))
            under_way = deque[list[float] | None]([None] * experiment.delay)
            samples, given = [], [[0.0] * len(self.motors)]
            while True:
                samples.append(now := body.sample(engine, whole or bool(trial.camera)))
                toppled = not (now.upright > lowest or experiment.topple == 180)
                toppled |= experiment.feet is not None and bool(now.touching.keys() - body.feet)
                if trial.camera:
                    trial.camera.frame(now.poses, list(now.touching.values()))
                if len(samples) > longest or (toppled and len(samples) > 1):
                    return self._measure(engine.model, samples, np.array(given), toppled)
                if not math.isfinite(sum(values := body.readings(engine, now))):
                    return Result(0.0, fault="blow-up")
                if values and experiment.noise:
                    values = (
                        values + rng.normal(0, experiment.noise, len(values)) * self._spans
                    ).tolist()
                given.append(commands := (yield values))
                under_way.append(commands if trial.physics.motors else None)
                engine.advance(under_way.popleft())

    def _measure(
        self, model: Any, samples: list[Any], commands: np.ndarray, toppled: bool
    ) -> Result:
        tick, count = self.experiment.tick, len(samples)
        poses, rotation, upright, angles, _, touching = zip(*samples, strict=True)
        placed, joints = np.reshape(poses, (count, -1, 7)), np.array(angles)
        finite = np.isfinite(placed).all() and np.isfinite(joints).all()
        if not finite or abs(np.diff(placed[:, 0, :3], axis=0)).max() > _FASTEST * tick:
            return Result(0.0, fault="blow-up")
        contacts = np.zeros((count, len(model.links)))
        for row, links in zip(contacts, touching, strict=True):
            row[list(links)] = 1
        motion = fitness.RobotMotion(
            *(model, tick, self.experiment.ticks_in(self.experiment.seconds) * tick),
            *(placed[..., :3], placed[..., 3:], joints, contacts),
            forward=np.array(_FORWARD[self.experiment.forward]),
            pose=self._pose,
            rotation=np.array(rotation),
            tilt=np.arccos(np.clip(upright, -1, 1)),
            commands={motor.name: row for motor, row in zip(self.motors, commands.T, strict=True)},
            toppled=toppled,
        )
        described = {"travel": fitness.advance(motion), "tilt": float(motion.tilt.mean())}
        return Result(self._fitness(motion), described | {"upright": float(not toppled)})
