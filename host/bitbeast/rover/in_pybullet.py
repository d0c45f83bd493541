"""The robot in PyBullet: a cylinder on two driven wheels and a castor that slides."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ..engines.bullet import add_ground, borrow, empty_world, give_back, pybullet
from ..scene import STRAIGHT, turned
from .robot import AXLE, RADIUS, TRACK, WALL_HEIGHT, WHEEL, Plant
from .scenery import obstacles

_MASS, _WHEEL_MASS, _TORQUE = 3.0, 0.1, 1.0  # kg, kg, N m
_CLEARANCE, _CASTOR = 0.02, 0.14  # m, under the body, and behind its centre
_LONGEST_STEP = 0.02  # s, before it is divided into substeps
_BUMPER = 0.03  # m high. It is all that touches walls, so they cannot tip the robot
_CENTRE = _CLEARANCE + _BUMPER / 2


def _build_arena(client: int, plant: Plant) -> None:
    def add(x: float, y: float, heading: float, kind: int, **size: Any) -> None:
        shape = pybullet.createCollisionShape(kind, **size, physicsClientId=client)
        pose = (x, y, WALL_HEIGHT / 2), turned(2, heading)
        # As plain rigid bodies, fixed obstacles cost nothing until they are touched.
        pybullet.createMultiBody(
            0, shape, -1, *pose, useMaximalCoordinates=True, physicsClientId=client
        )

    for x0, y0, x1, y1, radius in obstacles(plant).tolist():
        for x, y in dict.fromkeys([(x0, y0), (x1, y1)]):
            add(x, y, 0, pybullet.GEOM_CYLINDER, radius=radius, height=WALL_HEIGHT)
        if length := math.hypot(x1 - x0, y1 - y0):
            middle = (x0 + x1) / 2, (y0 + y1) / 2, math.atan2(y1 - y0, x1 - x0)
            add(*middle, pybullet.GEOM_BOX, halfExtents=(length / 2, radius, WALL_HEIGHT / 2))


def _build_robot(client: int, plant: Plant) -> int:
    """Links 0 and 1 are the wheels. They are spheres, which roll more truly than cylinders."""
    shape = pybullet.createCollisionShape
    ball = shape(pybullet.GEOM_SPHERE, radius=WHEEL, physicsClientId=client)
    low = WHEEL - _CENTRE
    robot = pybullet.createMultiBody(
        _MASS,
        shape(pybullet.GEOM_CYLINDER, radius=RADIUS, height=_BUMPER, physicsClientId=client),
        basePosition=(*plant.pose[:2], _CENTRE),
        baseOrientation=turned(2, plant.pose[2]),
        linkMasses=[_WHEEL_MASS] * 3,
        linkCollisionShapeIndices=[ball] * 3,
        linkVisualShapeIndices=[-1] * 3,
        linkPositions=[(AXLE, side * TRACK / 2, low) for side in (1, -1)] + [(-_CASTOR, 0, low)],
        linkOrientations=[STRAIGHT] * 3,
        linkInertialFramePositions=[(0, 0, 0)] * 3,
        linkInertialFrameOrientations=[STRAIGHT] * 3,
        linkParentIndices=[0] * 3,
        linkJointTypes=[pybullet.JOINT_REVOLUTE] * 2 + [pybullet.JOINT_FIXED],
        linkJointAxis=[(0, 1, 0)] * 3,
        physicsClientId=client,
    )
    pybullet.changeDynamics(robot, -1, linearDamping=0, angularDamping=0, physicsClientId=client)
    for link, friction in ((-1, 0.3), (0, 1), (1, 1), (2, 0)):
        pybullet.changeDynamics(robot, link, lateralFriction=friction, physicsClientId=client)
    return robot


@contextmanager
def world(plant: Plant) -> Iterator[Callable[[], None]]:
    client, steps = borrow(), plant.substeps * math.ceil(plant.tick / _LONGEST_STEP - 1e-9)
    try:
        empty_world(client, 9.8, plant.tick, 20, steps)
        add_ground(client)
        _build_arena(client, plant)
        robot = _build_robot(client, plant)
        # PyBullet turns a force into an impulse over the whole tick, and gives that each substep.
        forces = [_TORQUE / steps] * 2

        def advance() -> None:
            pybullet.setJointMotorControlArray(
                robot,
                (0, 1),
                pybullet.VELOCITY_CONTROL,
                targetVelocities=[speed / WHEEL for speed in plant.wheels],
                forces=forces,
                physicsClientId=client,
            )
            pybullet.stepSimulation(client)
            position, rotation = pybullet.getBasePositionAndOrientation(robot, client)
            plant.pose[:] = *position[:2], pybullet.getEulerFromQuaternion(rotation)[2]

        yield advance
    finally:
        give_back(client)
