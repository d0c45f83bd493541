"""Evolve a controller for a robot that a URDF, xacro or MJCF file describes. See docs/robots.md.

The modules that need an engine are imported only once there is a robot.
"""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from bitbeast.policies.base import Constant, Policy
from bitbeast.tasks.base import Physics, Result, Trial
from bitbeast.tasks.compiled import Plant
from bitbeast.tasks.control import ControlTask
from bitbeast.tasks.robot import fitness
from bitbeast.tasks.robot.settings import RobotSettings
from bitbeast.tasks.two_engines import TwoEngineTask
from bitbeast_model import Motor
from bitbeast_tools.errors import InputError, about
from bitbeast_tools.plugins import fitness_function


class Robot(TwoEngineTask, ControlTask):
    name = "urdf"
    argument = "PATH"
    Settings = RobotSettings
    experiment: RobotSettings
    descriptors = {"travel": (0.0, 10.0), "tilt": (0.0, 1.0), "upright": (0.0, 1.0)}
    worse_by_episode = False

    def __init__(self, experiment: RobotSettings) -> None:
        from bitbeast.tasks.robot.rig import Rig

        with about(experiment.argument):
            self.rig = rig = Rig(experiment)
        self.sensors = rig.sensors
        self.motors = rig.motors
        self.limbs = rig.limbs
        self.body = rig.body
        self.orders = [each.name for each in rig.sensors[len(rig.sensed) :]]
        if rig.orders:
            self.descriptors = Robot.descriptors | rig.orders.descriptors
        self.portable = not rig.beyond_pybullet
        super().__init__(experiment)
        self._fitness = fitness_function(experiment.fitness, fitness.BUILT_IN)
        self.score_meaning, self.score_unit = fitness.MEANINGS.get(experiment.job, ("", ""))

    def physics(self, engine: str | None = None, substeps: int | None = None) -> Physics:
        physics, why = super().physics(engine, substeps), self.rig.beyond_pybullet
        if why and physics.engine != "mujoco":
            raise InputError(f"only MuJoCo can run {self.experiment.argument}: {why}")
        return physics

    def vet(self) -> list[str]:
        from bitbeast.tasks.robot.anatomy import survey

        why, body = self.rig.beyond_pybullet, survey(self.rig.bones)
        doubts = [f"only MuJoCo can run it, so it has one score: {why}"] if why else []
        if "speed" in self.orders and not (body.wheels or body.legs):
            doubts.append(
                "no legs or wheels were found, so it may never follow its orders; a wheel needs "
                "a continuous joint, and a <collision> that touches the ground"
            )
        return doubts

    def notes(self) -> dict[str, Any]:
        return {"repairs": self.rig.repairs()}

    def facts(self) -> dict[str, Any]:
        bones, facts = self.rig.bones, super().facts()
        ranges = self.rig.orders.ranges.tolist() if self.rig.orders else []
        told = zip(facts["sensors"][len(self.rig.sensed) :], ranges, strict=True)
        return facts | {
            "orders": [each | {"low": low, "high": high} for each, (low, high) in told],
            "joints": list(bones.limits),
            "mass": bones.described.mass,
        }

    def baselines(self) -> Mapping[str, Policy]:
        still = Constant([self.rig.first[each.joint.name] * each.aims for each in self.rig.driven])
        return {**super().baselines(), **({"still": still} if self.orders else {})}

    def motors_offered(self) -> Sequence[Motor]:
        return [each._replace(sweep=(-math.inf, math.inf)).motor() for each in self.rig.driven]

    def shaped(self, windows: np.ndarray) -> np.ndarray:
        return self.rig.shaped(windows)

    def plant(self, trial: Trial) -> Plant:
        from bitbeast.tasks.robot.plant import RobotPlant

        own, physics = self._fitness not in fitness.BUILT_IN.values(), trial.physics
        whole = own or bool(trial.camera or self.experiment.tip)
        judge = partial(self._judge, physics)
        return RobotPlant(self.rig, physics, whole, partial(self.engine_for, physics), judge)

    def _judge(self, physics: Physics, motion: fitness.RobotMotion) -> Result:
        if fault := motion.fault(stops=not self.experiment.ideal):
            return Result(0.0, fault=fault)
        scored, warning = physics.substeps != self.training.substeps, None
        if scored and physics.motors and (links := self.body.crossing(motion.joints)):
            warning = "are not sound: the links {!r} and {!r} pass through each other".format(
                *links
            )
        return Result(self._fitness(motion), fitness.describe(motion), warning=warning)


class MjcfRobot(Robot):
    """The same. A file's contents say what its format is."""

    name = "mjcf"
