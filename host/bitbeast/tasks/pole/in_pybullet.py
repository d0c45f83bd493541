"""The pole in PyBullet."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial

from ...engines.bullet import connect, empty_world, pybullet
from .plant import CART_MASS, GRAVITY, HALF_LENGTH, POLE_MASS, RAIL, Plant

_JOINTS = (0, 1)
_UPRIGHT = (0, 0, 0, 1)


class World:
    """One cart serves every episode. It touches nothing, so its joints are all of its state."""

    def __init__(self, step: float) -> None:
        self._client = client = connect()
        empty_world(client, GRAVITY, step)
        self._body = body = pybullet.createMultiBody(
            baseMass=0,
            linkMasses=[CART_MASS, POLE_MASS],
            linkCollisionShapeIndices=[-1, -1],
            linkVisualShapeIndices=[-1, -1],
            linkPositions=[(0, 0, 0)] * 2,
            linkOrientations=[_UPRIGHT] * 2,
            linkInertialFramePositions=[(0, 0, 0), (0, 0, HALF_LENGTH)],
            linkInertialFrameOrientations=[_UPRIGHT] * 2,
            linkParentIndices=[0, 1],
            linkJointTypes=[pybullet.JOINT_PRISMATIC, pybullet.JOINT_REVOLUTE],
            linkJointAxis=[(1, 0, 0), (0, 1, 0)],
            physicsClientId=client,
        )
        rod = POLE_MASS * HALF_LENGTH**2 / 3
        # One call each: a setting of the whole body makes PyBullet forget the link it was given.
        for link, settings in (
            (-1, {"linearDamping": 0, "angularDamping": 0, "maxJointVelocity": 1e4}),
            (0, {"jointLowerLimit": -RAIL, "jointUpperLimit": RAIL, "jointLimitForce": 1e9}),
            (1, {"localInertiaDiagonal": (rod, rod, rod / 1000)}),
        ):
            pybullet.changeDynamics(body, link, **settings, physicsClientId=client)
        pybullet.setJointMotorControlArray(  # every joint starts with a brake
            body, _JOINTS, pybullet.VELOCITY_CONTROL, forces=(0, 0), physicsClientId=client
        )

    def advance(self, plant: Plant) -> None:
        client, body, push = self._client, self._body, plant.push[:]
        x, v, angle, spin = plant.state[:]
        pybullet.resetJointState(body, 0, x, v, client)
        pybullet.resetJointState(body, 1, angle, spin, client)
        for _ in range(plant.substeps):
            pybullet.setJointMotorControlArray(
                body, _JOINTS, pybullet.TORQUE_CONTROL, forces=push, physicsClientId=client
            )
            pybullet.stepSimulation(client)
        cart, pole = pybullet.getJointStates(body, _JOINTS, client)
        plant.state[:] = cart[0], cart[1], pole[0], pole[1]


_shared = cache(World)


@contextmanager
def world(plant: Plant) -> Iterator[Callable[[], None]]:
    yield partial(_shared(plant.tick / plant.substeps).advance, plant)
