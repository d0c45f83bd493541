"""A described robot on any engine: how it varies, how it stands, and what it senses."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bitbeast.physics.engine import Engine
from bitbeast.physics.model import (
    ORIGIN,
    Actuator,
    Pose,
    Quaternion,
    RobotModel,
    Vector,
    euler,
    rotation_of,
)
from bitbeast.physics.pybullet import pybullet
from bitbeast.physics.scene import outline
from bitbeast.physics.urdf import Description
from bitbeast.physics.urdf_model import read_model
from bitbeast.tasks.robot.drives import Drive, has_angle
from bitbeast.tasks.robot.settings import RobotSettings

TOUCHING = 0.002  # m
_RESPONSE = 30.0
"""A position motor turns at this many times its error each second, up to its top speed."""


class Sample(NamedTuple):
    """`rotation` is the base's from standing, and `upright` the cosine of its tilt."""

    poses: Sequence[float]
    rotation: Quaternion
    upright: float
    angles: Sequence[float]
    speeds: Sequence[float]
    touching: dict[int, Vector]
    """A point of each link that touches the ground."""


class Body:
    """At each tick it turns things with PyBullet's functions, far quicker than SciPy's."""

    def __init__(
        self,
        described: Description,
        experiment: RobotSettings,
        driven: Sequence[Drive],
        first_pose: Mapping[str, float],
        senses: Sequence[str],
        feet: Sequence[str],
    ) -> None:
        model = read_model(described, described.anchored or experiment.anchored)
        joints, links = [joint.name for joint in model.joints], [link.name for link in model.links]
        self._driven = [(joints.index(drive.joint.name), drive) for drive in driven]
        motors = (Actuator(at, d.mode, d.effort, d.speed, _RESPONSE) for at, d in self._driven)
        self.model, self.feet = (
            model._replace(actuators=tuple(motors)),
            list(map(links.index, feet)),
        )
        self._experiment, self._senses, self._first = (
            experiment,
            senses,
            [first_pose[j] for j in joints],
        )
        self._feels = "contact" in senses or experiment.feet is not None
        self._outlines = [
            (n, outline(s)) for n, link in enumerate(model.links) for s in link.shapes
        ]
        self._standing = euler(experiment.orientation, degrees=True)
        self._inertial = rotation_of(model.links[0].centre.rotation)
        self._upright = tuple((self._standing * self._inertial).inv().as_quat())

    def varied(self, rng: np.random.Generator) -> RobotModel:
        """With the masses and the friction of one episode."""
        experiment, links = self._experiment, []
        friction = experiment.friction * (1 + experiment.vary_friction * rng.uniform(-1, 1))
        for link in self.model.links:
            by = 1 + experiment.vary_mass * rng.uniform(-1, 1)
            inertia = link.inertia and (
                by * link.inertia[0],
                by * link.inertia[1],
                by * link.inertia[2],
            )
            links.append(
                link._replace(
                    mass=link.mass * by, inertia=inertia, friction=friction * link.friction
                )
            )
        return self.model._replace(links=tuple(links))

    def stand(self, engine: Engine, rng: np.random.Generator) -> None:
        """Just above the ground, and leaning a little, so that nothing can count on one start."""
        engine.set_joints(self._first, [0.0] * len(self._first))
        lean = rng.uniform(-1, 1, 3) * self._experiment.lean * (not self.model.anchored)
        turned = tuple((euler(lean, degrees=True) * self._standing * self._inertial).as_quat())
        engine.set_base(Pose(ORIGIN, turned))
        poses = np.reshape(engine.poses(), (-1, 7))
        heights = (
            rotation_of(poses[link, 3:]).apply(points)[:, 2].min() + poses[link, 2]
            for link, points in self._outlines
        )
        engine.set_base(Pose((0, 0, 2 * TOUCHING - min(heights, default=0.0)), turned))

    def sample(self, engine: Engine, whole: bool) -> Sample:
        """Unless it is to be `whole`, it has only the base's pose, and contacts that count."""
        position, turned = engine.base()
        x, y, z, w = pybullet.multiplyTransforms(position, turned, position, self._upright)[1]
        touching = dict(engine.contacts(TOUCHING)) if whole or self._feels else {}
        poses = engine.poses() if whole else position + turned
        return Sample(poses, (x, y, z, w), 1 - 2 * (x**2 + y**2), *engine.joints(), touching)

    def readings(self, engine: Engine, now: Sample) -> list[float]:
        kinds, values = self._senses, []
        for at, drive in self._driven if "angle" in kinds else ():
            if has_angle(drive):
                angle, endless = now.angles[at], drive.joint.low is None
                values.append(
                    math.remainder(angle, math.tau) if endless and math.isfinite(angle) else angle
                )
        if "speed" in kinds:
            values += [now.speeds[at] for at, _ in self._driven]
        if "contact" in kinds:
            values += [float(link in now.touching) for link in self.feet]
        if "tilt" in kinds:
            values += pybullet.getEulerFromQuaternion(now.rotation)[:2]
        if "gyro" in kinds:
            values += pybullet.rotateVector((*now.rotation[:3], -now.rotation[3]), engine.spin())
        return values
