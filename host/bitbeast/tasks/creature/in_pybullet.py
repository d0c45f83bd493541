"""A creature in PyBullet."""

from typing import Any

from bitbeast_model.definition import NeuronModel

from ...engines.bullet import add_ground, borrow, empty_world, give_back, pybullet
from ...task import Physics
from .body import DRAG, FRICTION, GRAVITY, RADIUS, ROTOR, TORQUE, TOUCHING, Body, Part, Start
from .life import Life
from .world import World

SOLVER_ITERATIONS = 40
"""With 10, motors and friction are so far from agreeing that a gait loses most of its speed."""
_STRAIGHT, _ORIGIN = (0, 0, 0, 1), (0, 0, 0)
_GIMBAL_MASS = 0.1
"""Of the links between a joint's hinges. Stacked hinges are sounder than a spherical joint."""


def _capsule(client: int, part: Part) -> int:
    return pybullet.createCollisionShape(
        pybullet.GEOM_CAPSULE,
        radius=RADIUS,
        height=part.length,
        collisionFramePosition=(0, 0, part.length / 2),
        physicsClientId=client,
    )


def _create(client: int, body: Body, start: Start) -> tuple[int, list[int], list[int]]:
    """Returns the body's number, the joint of each axis, and the link of each part."""
    links: list[dict[str, Any]] = []
    ends = [0]  # each part's last link, counted from 1
    for part in body[1:]:
        for port, axis in enumerate(part.axes):
            solid = port == len(part.axes) - 1
            links.append(
                {
                    "linkMasses": part.mass if solid else _GIMBAL_MASS,
                    "linkCollisionShapeIndices": _capsule(client, part) if solid else -1,
                    "linkVisualShapeIndices": -1,
                    "linkPositions": _ORIGIN if port else (0, 0, part.offset),
                    "linkOrientations": _STRAIGHT if port else part.rotation,
                    "linkInertialFramePositions": (0, 0, part.length / 2 * solid),
                    "linkInertialFrameOrientations": _STRAIGHT,
                    "linkParentIndices": len(links) if port else ends[part.parent],
                    "linkJointTypes": pybullet.JOINT_REVOLUTE,
                    "linkJointAxis": axis.direction,
                }
            )
        ends.append(len(links))
    made = pybullet.createMultiBody(
        baseMass=body[0].mass,
        baseCollisionShapeIndex=_capsule(client, body[0]),
        basePosition=(0, 0, start.height),
        baseOrientation=start.orientation,
        baseInertialFramePosition=(0, 0, body[0].length / 2),
        **{key: [link[key] for link in links] for key in links[0]},
        physicsClientId=client,
    )
    # PyBullet reorders links, and only their names tell the order that they were given in.
    names = [pybullet.getJointInfo(made, joint, client)[12] for joint in range(len(links))]
    joints = [names.index(b"link%d" % number) for number in range(1, len(links) + 1)]
    return made, joints, [-1, *(joints[end - 1] for end in ends[1:])]


class BulletWorld(World):
    def __init__(self, life: Life, model: NeuronModel, physics: Physics, start: Start) -> None:
        super().__init__(life, model, physics, start)
        self._client = client = borrow()
        empty_world(client, GRAVITY, model.tick, SOLVER_ITERATIONS, physics.substeps)
        add_ground(client)
        self._body, self._joints, self._links = _create(client, life.body, start)
        self._part_of = {link: part for part, link in enumerate(self._links)}
        axes = [axis for part in life.body for axis in part.axes]

        def change(body: int, link: int, **settings: Any) -> None:
            pybullet.changeDynamics(body, link, **settings, physicsClientId=client)

        # A setting of the whole body makes PyBullet forget the link, so those go by themselves.
        change(self._body, -1, linearDamping=0, angularDamping=0, maxJointVelocity=1e4)
        for joint, axis in zip(self._joints, axes, strict=True):
            limits = {"jointLowerLimit": -axis.stop, "jointUpperLimit": axis.stop}
            change(
                self._body, joint, **limits, jointLimitForce=1e6, localInertiaDiagonal=[ROTOR] * 3
            )
        for link, part in zip(self._links, life.body, strict=True):
            change(self._body, link, lateralFriction=FRICTION, localInertiaDiagonal=part.inertia)

        # PyBullet turns a force into an impulse over the whole tick, and gives that each substep.
        step = model.tick / physics.substeps
        self._gains = [axis.response * step for axis in axes]
        self._torques = [TORQUE / physics.substeps] * len(axes)
        self._dampings = [1.0] * len(axes)
        pybullet.setJointMotorControlArray(
            self._body,
            self._joints,
            pybullet.VELOCITY_CONTROL,
            forces=[DRAG / physics.substeps] * len(axes),
            physicsClientId=client,
        )
        self._senses_angles = any(sensor < life.axes for sensor in life.sensors)
        self._senses_contacts = any(sensor >= life.axes for sensor in life.sensors)

    def advance(self) -> None:
        if self.powered:
            pybullet.setJointMotorControlArray(
                self._body,
                self._joints,
                pybullet.POSITION_CONTROL,
                self.life.targets[:],
                forces=self._torques,
                positionGains=self._gains,
                velocityGains=self._dampings,
                physicsClientId=self._client,
            )
        pybullet.stepSimulation(self._client)
        if self._senses_angles:
            self._read_angles()
        if self._senses_contacts:
            self._read_contacts()

    def _read_angles(self) -> None:
        states = pybullet.getJointStates(self._body, self._joints, self._client)
        self.life.readings[: len(states)] = [state[0] for state in states]

    def _read_contacts(self) -> None:
        touching: list[Any] = [0.0] * len(self._links)
        for point in pybullet.getContactPoints(self._body, physicsClientId=self._client):
            if point[8] < TOUCHING:
                touching[self._part_of[point[3]]] = 1.0
        self.life.readings[len(self._joints) :] = touching

    def observe(self) -> None:
        if not self._senses_angles:
            self._read_angles()
        if not self._senses_contacts:
            self._read_contacts()
        states = [
            pybullet.getBasePositionAndOrientation(self._body, self._client),
            *pybullet.getLinkStates(self._body, self._links[1:], physicsClientId=self._client),
        ]
        self.life.poses[:] = [number for state in states for number in state[0] + state[1]]

    def close(self) -> None:
        give_back(self._client)


WORLD = BulletWorld
