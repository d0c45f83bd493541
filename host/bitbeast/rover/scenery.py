"""What the robot and its arena look like."""

import math

import numpy as np

from ..scene import COLOURS, LAMP, Camera, Hinge, Scenery, Shape, box, capsule, cylinder, turned
from .robot import AXLE, HEIGHT, RADIUS, SEEK, TRACK, WALL_HEIGHT, WHEEL, WHISKER, WHISKERS, Plant

_ANGLES = [*map(math.radians, WHISKERS.values()), 0, math.pi]
_REACHES = [WHISKER] * len(WHISKERS) + [RADIUS] * 2


def obstacles(plant: Plant) -> np.ndarray:
    room = plant.room.contents
    return np.reshape(room.obstacles[: 5 * room.count], (-1, 5))


def _toward(angle: float, reach: float) -> tuple[float, float]:
    return reach * math.cos(angle), reach * math.sin(angle)


def scenery(plant: Plant) -> Scenery:
    up, shapes = np.array([0, 0, HEIGHT / 2 + 0.02]), []
    for x0, y0, x1, y1, radius in obstacles(plant):
        post = cylinder(radius, WALL_HEIGHT) + (0, 0, WALL_HEIGHT / 2)
        shapes.append(Shape(np.vstack([post + (x0, y0, 0), post + (x1, y1, 0)])))
    if plant.task == SEEK:
        shapes.append(Shape(capsule(0.18) + (*plant.goal, 0.6), LAMP))
    shapes.append(Shape(cylinder(RADIUS, HEIGHT) + up, COLOURS[0], 0))
    thin = box(0.012, 0.012, 0.012) + up
    for angle in _ANGLES[: len(WHISKERS)]:
        shapes.append(Shape(np.vstack([thin, thin + (*_toward(angle, WHISKER), 0)]), "#333333", 0))
    for direction, half in zip(plant.eyes[::2], plant.eyes[1::2], strict=True):
        if half:
            at = *_toward(direction, RADIUS * 0.8), HEIGHT + 0.03
            shapes.append(Shape(capsule(0.04) + at, COLOURS[1], 0))
    axle = Hinge(0, (AXLE, 0, WHEEL), (0, TRACK, 0))
    return Scenery(shapes, plant.tick, [axle], follows=False)


def shoot(plant: Plant, camera: Camera) -> None:
    x, y, heading = plant.pose
    touching = [
        (*np.add((x, y), _toward(heading + angle, reach)), HEIGHT / 2)
        for angle, reach, on in zip(_ANGLES, _REACHES, plant.touch, strict=True)
        if on
    ]
    camera.frame([(x, y, 0, *turned(2, heading))], touching)
