"""What a creature looks like."""

import numpy as np
from scipy.spatial.transform import Rotation

from ...scene import COLOURS, Camera, Hinge, Scenery, Shape, capsule
from .body import RADIUS, Body
from .life import Life


def scenery(body: Body, tick: float) -> Scenery:
    shapes = [
        Shape(capsule(RADIUS, part.length), COLOURS[index % len(COLOURS)], index)
        for index, part in enumerate(body)
    ]
    hinges = [
        Hinge(index, (0, 0, -part.length / 2), [3 * RADIUS * each for each in axis.direction])
        for index, part in enumerate(body)
        for axis in part.axes
    ]
    return Scenery(shapes, tick, hinges)


def shoot(life: Life, camera: Camera) -> None:
    """A part touches the ground under its lower end."""
    poses, contacts = np.array(life.poses[:]).reshape(-1, 7), []
    for pose, part, touching in zip(poses, life.body, life.readings[life.axes :], strict=True):
        if touching and np.isfinite(pose).all():
            half = Rotation.from_quat(pose[3:]).apply((0, 0, part.length / 2))
            contacts.append((*(pose[:2] - np.sign(half[2]) * half[:2]), 0.0))
    camera.frame(poses, contacts)
