"""The `RobotModel` of a URDF file. PyBullet reads its frames, inertias and meshes."""

import math
from typing import Any

import numpy as np

from bitbeast.physics.model import Joint, Link, Pose, RobotModel, Shape, rotation_of
from bitbeast.physics.pybullet import connect, load_urdf, pybullet, quiet
from bitbeast.physics.scene import capsule
from bitbeast.physics.urdf import Description
from bitbeast_tools.errors import InputError

_MOST_CORNERS = 64


def _corners(points: np.ndarray) -> np.ndarray:
    """Those that stick out farthest, in evenly spread directions."""
    if len(points) <= _MOST_CORNERS:
        return points
    directions = np.vstack([capsule(1.0), np.eye(3), -np.eye(3)])
    return points[np.unique((points @ directions.T).argmax(axis=0))]


def _shapes(client: int, body: int, link: int) -> tuple[Shape, ...]:
    """PyBullet gives a link's meshes together, as one cloud."""
    kinds: dict[int, Any] = {pybullet.GEOM_CYLINDER: "cylinder", pybullet.GEOM_CAPSULE: "capsule"}
    found, meshed = [], False
    for _, _, kind, size, _, *pose in pybullet.getCollisionShapeData(body, link, client):
        if kind == pybullet.GEOM_BOX:
            found.append(Shape("box", tuple(side / 2 for side in size), Pose(*pose)))
        elif kind == pybullet.GEOM_SPHERE:
            found.append(Shape("sphere", size[:1], Pose(*pose)))
        elif kind in kinds:
            found.append(Shape(kinds[kind], (size[1], size[0]), Pose(*pose)))
        else:
            meshed = True
    if meshed and len(cloud := pybullet.getMeshData(body, link, physicsClientId=client)[1]) > 3:
        found.append(Shape("hull", tuple(_corners(np.array(cloud)).ravel().tolist())))
    return tuple(found)


def _links(client: int, body: int, description: Description) -> list[Link]:
    limits, links = {each.name: each for each in description.joints}, list[Link]()
    for own in range(-1, pybullet.getNumJoints(body, client)):
        mass, _, inertia, *centre = pybullet.getDynamicsInfo(body, own, client)[:5]
        link = Link(pybullet.getBodyInfo(body, client)[0].decode(), -1)
        if own >= 0:  # it gives the joint from the parent's centre, and the turn back from its own
            info = pybullet.getJointInfo(body, own, client)
            turned = tuple(
                (rotation_of(centre[1]) * rotation_of(info[15])).inv().as_quat().tolist()
            )
            pose = links[info[16] + 1].centre.then(Pose(info[14], turned))
            link = Link(info[12].decode(), info[16] + 1, pose)
            if its := limits.get(info[1].decode()):
                stops = None if its.low is None or its.high is None else (its.low, its.high)
                axis = tuple(rotation_of(centre[1]).apply(info[13]).tolist())
                joint = Joint(its.name, axis, stops, its.kind == "prismatic", info[7], info[6])
                link = link._replace(joints=(joint,))
        if link.name in description.solid and not pybullet.getCollisionShapeData(body, own, client):
            raise InputError(f"PyBullet cannot read the <collision> of its link {link.name!r}")
        sound = mass and all(inertia) and link.name not in description.shapeless
        links.append(
            link._replace(
                mass=mass,
                centre=Pose(*centre),
                inertia=inertia if sound else None,
                shapes=_shapes(client, body, own),
                friction=description.grips.get(link.name, 1),
            )
        )
    return links


def read_model(description: Description, anchored: bool) -> RobotModel:
    client = connect()
    try:
        links = _links(client, load_urdf(client, description.path, anchored), description)
    finally:
        pybullet.disconnect(client)
    return RobotModel(tuple(links), anchored=anchored, file=description.path)


def check_damping(engine: Any) -> None:
    """PyBullet applies damping as a torque from the last step's speed, which must not overshoot."""
    joints, (tick, substeps, *_) = engine.model.joints, engine.stepping
    if not any(dampings := [joint.damping for joint in joints]):
        return
    with quiet():
        masses = pybullet.calculateMassMatrix(
            engine.body, [0.0] * len(joints), physicsClientId=engine.client
        )
    overshoots = np.diag(np.linalg.pinv(masses))[-len(joints) :] * dampings * tick / substeps
    if overshoots.max() > 2:
        raise InputError(
            f"the damping of its joint {joints[overshoots.argmax()].name!r} is too strong for the "
            "step, and would blow up; lower it, or give "
            f"substeps = {math.ceil(overshoots.max() * substeps)}"
        )
