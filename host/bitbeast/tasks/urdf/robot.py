"""A URDF robot in PyBullet, alone on the ground."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from bitbeast_tools.errors import InputError

from ...engines.bullet import add_ground, empty_world, pybullet, quiet
from ...task import Physics
from .description import Description
from .drives import Drive, has_angle
from .shapes import shapes

GRAVITY, TOUCHING = 9.8, 0.002  # m/s², and m
_RESPONSE = 30.0
"""A position motor turns at this many times its error each second, up to its top speed."""
_FLAGS = pybullet.URDF_USE_INERTIA_FROM_FILE | pybullet.URDF_USE_IMPLICIT_CYLINDER


def load(client: int, description: Description, anchored: bool) -> int:
    try:
        with quiet():
            return pybullet.loadURDF(
                str(description.path), useFixedBase=anchored, flags=_FLAGS, physicsClientId=client
            )
    except pybullet.error:
        raise InputError("PyBullet cannot load it; check its meshes, origins and axes") from None


class Robot:
    """Its base's frame is turned so that z is up when it stands as `orientation` says."""

    def __init__(
        self,
        client: int,
        description: Description,
        driven: Sequence[Drive],
        experiment: Any,
        physics: Physics,
    ) -> None:
        self.client, self._experiment, self._physics = client, experiment, physics
        self._description, self._driven, self.file = description, driven, description.path
        self._step = experiment.tick / physics.substeps
        self.anchored = description.anchored or experiment.anchored
        empty_world(client, GRAVITY, self._step)
        self.body = body = load(client, description, self.anchored)
        count = pybullet.getNumJoints(body, client)
        self.infos = [pybullet.getJointInfo(body, joint, client) for joint in range(count)]
        self.joint_of = {info[1].decode(): info[0] for info in self.infos}
        self.link_of = {pybullet.getBodyInfo(body, client)[0].decode(): -1}
        self.link_of |= {info[12].decode(): info[0] for info in self.infos}
        self._movable = [self.joint_of[joint.name] for joint in description.joints]
        self._joints = [self.joint_of[drive.joint.name] for drive in driven]
        self._angled = list(map(has_angle, driven))
        self._change(-1, linearDamping=0, angularDamping=0, maxJointVelocity=1e4)
        pybullet.setJointMotorControlArray(  # every joint starts with a brake
            body,
            self._movable,
            pybullet.VELOCITY_CONTROL,
            forces=[self.infos[joint][7] for joint in self._movable],  # the file's friction
            physicsClientId=client,
        )
        self._standing = Rotation.from_euler("xyz", experiment.orientation, degrees=True)
        # PyBullet reports the pose of a link's inertial frame.
        self._inertial = Rotation.from_quat(pybullet.getDynamicsInfo(body, -1, client)[4])
        self._upright = tuple((self._standing * self._inertial).inv().as_quat())

    def _change(self, link: int, **settings: Any) -> None:
        pybullet.changeDynamics(self.body, link, **settings, physicsClientId=self.client)

    def check(self) -> None:
        """Refuse what PyBullet has loaded wrongly, or would blow up on."""
        for name in self._description.solid:
            if not pybullet.getCollisionShapeData(self.body, self.link_of[name], self.client):
                raise InputError(f"PyBullet cannot read the <collision> of its link {name!r}")
        joints = sorted(self._movable)
        if not any(dampings := [self.infos[joint][6] for joint in joints]):
            return
        self.weigh(np.random.default_rng(0))
        with quiet():
            masses = pybullet.calculateMassMatrix(
                self.body, [0.0] * len(joints), physicsClientId=self.client
            )
        # It applies damping as a torque from the last step's speed, which must not overshoot.
        overshoots = np.diag(np.linalg.pinv(masses))[-len(joints) :] * dampings * self._step
        if overshoots.max() > 2:
            needed = math.ceil(overshoots.max() * self._physics.substeps)
            name = self.infos[joints[overshoots.argmax()]][1].decode()
            raise InputError(
                f"the damping of its joint {name!r} is too strong for the step, and would "
                f"blow up; lower it, or give substeps = {needed}"
            )

    def weigh(self, rng: np.random.Generator) -> None:
        """Give each link its mass and friction for this episode."""
        experiment = self._experiment
        friction = experiment.friction * (1 + experiment.vary_friction * rng.uniform(-1, 1))
        for name, link in self.link_of.items():
            mass, _, inertia = pybullet.getDynamicsInfo(self.body, link, self.client)[:3]
            factor = 1 + experiment.vary_mass * rng.uniform(-1, 1)
            if mass:
                self._change(
                    link, mass=mass * factor
                )  # which also takes its inertia from its shape
            if mass and all(inertia) and name not in self._description.shapeless:
                self._change(link, localInertiaDiagonal=[factor * each for each in inertia])
            self._change(link, lateralFriction=friction * self._description.grips.get(name, 1))

    def stand(self, first_pose: Mapping[str, float], rng: np.random.Generator) -> None:
        """Just above the ground, and leaning a little, so that nothing can count on one start."""
        for name, angle in first_pose.items():
            pybullet.resetJointState(self.body, self.joint_of[name], angle, 0, self.client)
        lean = rng.uniform(-1, 1, 3) * self._experiment.lean * (not self.anchored)
        turned = Rotation.from_euler("xyz", lean, degrees=True) * self._standing * self._inertial
        pybullet.resetBasePositionAndOrientation(
            self.body, (0, 0, 0), turned.as_quat(), self.client
        )
        poses, lowest = self.poses(), []
        for shape in shapes(self):
            pose = poses[shape.part]
            lowest.append(Rotation.from_quat(pose[3:]).apply(shape.points)[:, 2].min() + pose[2])
        height = 2 * TOUCHING - min(lowest, default=0.0)
        pybullet.resetBasePositionAndOrientation(
            self.body, (0, 0, height), turned.as_quat(), self.client
        )
        if not self.anchored:
            add_ground(self.client)

    def advance(self, commands: Sequence[float] | None) -> None:
        """Run a tick. With no commands the motors are off."""
        body, client, control = self.body, self.client, pybullet.setJointMotorControl2
        twisted = []
        for joint, drive, command in zip(self._joints, self._driven, commands or (), strict=False):
            shared = {"force": drive.effort, "physicsClientId": client}
            if drive.mode == "position":
                gain = min(1.0, _RESPONSE * self._step)
                control(
                    body,
                    joint,
                    pybullet.POSITION_CONTROL,
                    command,
                    positionGain=gain,
                    maxVelocity=drive.speed,
                    **shared,
                )
            elif drive.mode == "velocity":
                control(body, joint, pybullet.VELOCITY_CONTROL, targetVelocity=command, **shared)
            else:
                twisted.append((joint, command, drive.speed))
        for _ in range(self._physics.substeps):
            for joint, torque, fastest in twisted:  # a torque lasts one step
                speed = pybullet.getJointState(body, joint, client)[1]
                allowed = torque * (speed * math.copysign(1, torque) < fastest)
                control(body, joint, pybullet.TORQUE_CONTROL, force=allowed, physicsClientId=client)
            pybullet.stepSimulation(client)

    def base(self) -> tuple[tuple[float, ...], tuple[float, ...]]:
        """Its centre of mass, and its rotation from standing."""
        position, rotation = pybullet.getBasePositionAndOrientation(self.body, self.client)
        return position, pybullet.multiplyTransforms(position, rotation, position, self._upright)[1]

    def angles(self) -> list[float]:
        """Of every movable joint."""
        return [
            state[0] for state in pybullet.getJointStates(self.body, self._movable, self.client)
        ]

    def contacts(self) -> list[Any]:
        points = pybullet.getContactPoints(self.body, physicsClientId=self.client)
        return [point for point in points if point[8] < TOUCHING]

    def stumbles(self, feet: Sequence[str]) -> bool:
        return bool({point[3] for point in self.contacts()} - {self.link_of[foot] for foot in feet})

    def readings(self, kinds: Sequence[str], feet: Sequence[str], rotation: Any) -> list[float]:
        values = []
        if "angle" in kinds or "speed" in kinds:
            states = pybullet.getJointStates(self.body, self._joints, self.client)
            for state, drive, angled in zip(states, self._driven, self._angled, strict=True):
                if angled and "angle" in kinds:
                    endless = drive.joint.low is None
                    values.append(math.remainder(state[0], math.tau) if endless else state[0])
            values += [state[1] for state in states if "speed" in kinds]
        if "contact" in kinds:
            touching = {point[3] for point in self.contacts()}
            values += [float(self.link_of[link] in touching) for link in feet]
        if "tilt" in kinds:
            values += pybullet.getEulerFromQuaternion(rotation)[:2]
        if "gyro" in kinds:
            spin = pybullet.getBaseVelocity(self.body, self.client)[1]
            values += pybullet.rotateVector((*rotation[:3], -rotation[3]), spin)
        return values

    def poses(self) -> np.ndarray:
        """Of each link's inertial frame, the base first."""
        links = pybullet.getLinkStates(
            self.body,
            range(len(self.infos)),
            computeForwardKinematics=1,
            physicsClientId=self.client,
        )
        states = [pybullet.getBasePositionAndOrientation(self.body, self.client), *links]
        return np.array([state[0] + state[1] for state in states])
