"""A robot's collision shapes, which are what physics sees and what we draw."""

from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from ...engines.bullet import pybullet
from ...scene import COLOURS, Hinge, Scenery, Shape, box, capsule, cylinder

_MOST_CORNERS = 64
_known: dict[object, list[Shape]] = {}


def _corners(points: np.ndarray) -> np.ndarray:
    """Those that stick out farthest, in evenly spread directions."""
    if len(points) <= _MOST_CORNERS:
        return points
    directions = np.vstack([capsule(1.0), np.eye(3), -np.eye(3)])
    return points[np.unique((points @ directions.T).argmax(axis=0))]


def _of_link(robot: Any, link: int) -> list[np.ndarray]:
    """In its inertial frame. PyBullet gives a link's meshes together, as one cloud."""
    found, meshed = [], False
    for _, _, kind, size, _, at, turn in pybullet.getCollisionShapeData(
        robot.body, link, robot.client
    ):
        match kind:
            case pybullet.GEOM_BOX:
                points = box(*np.divide(size, 2))
            case pybullet.GEOM_SPHERE:
                points = capsule(size[0])
            case pybullet.GEOM_CYLINDER:
                points = cylinder(size[1], size[0])
            case pybullet.GEOM_CAPSULE:
                points = capsule(size[1], size[0])
            case _:
                meshed = True
                continue
        found.append(Rotation.from_quat(turn).apply(points) + at)
    if meshed:
        cloud = pybullet.getMeshData(robot.body, link, physicsClientId=robot.client)[1]
        found += [_corners(np.array(cloud))] if len(cloud) > 3 else []
    return found


def shapes(robot: Any) -> list[Shape]:
    """Part 0 is the base."""
    if robot.file not in _known:
        _known[robot.file] = [
            Shape(points, COLOURS[part % len(COLOURS)], part)
            for part in range(len(robot.infos) + 1)
            for points in _of_link(robot, part - 1)
        ]
    return _known[robot.file]


def scenery(robot: Any, tick: float) -> Scenery:
    length, hinges = np.ptp(robot.poses()[:, :3], axis=0).max() / 8 + 0.01, []
    for info in robot.infos:
        if info[2] != pybullet.JOINT_FIXED:
            inertial = pybullet.getDynamicsInfo(robot.body, info[0], robot.client)[3:5]
            origin = pybullet.invertTransform(*inertial)[0]
            hinges.append(Hinge(info[0] + 1, origin, [length * each for each in info[13]]))
    return Scenery(shapes(robot), tick, hinges, follows=not robot.anchored)
