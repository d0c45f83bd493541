"""The robot in its arenas: the `plant` of plant.c, and what it looks like."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from bitbeast.physics.engine import Stepping
from bitbeast.physics.engines import start_engine
from bitbeast.physics.model import Pose, turn
from bitbeast.physics.scene import (
    COLOURS,
    LAMP,
    Camera,
    Hinge,
    Hull,
    Scenery,
    box,
    capsule,
    cylinder,
)
from bitbeast.tasks.base import Result
from bitbeast.tasks.compiled import Plant, PlantCode
from bitbeast.tasks.rover import body
from bitbeast.tasks.rover.arena import Arena
from bitbeast.tasks.rover.body import AXLE, GOAL, HEIGHT, RADIUS, TRACK, WALL_HEIGHT, WHEEL, WHISKER
from bitbeast_tools.binding import Library

_ANGLES = [*map(math.radians, body.WHISKERS.values()), 0, math.pi]
_REACHES = [WHISKER] * len(body.WHISKERS) + [RADIUS] * 2
_LONGEST_STEP = 0.02  # s, of an engine, before it is divided into substeps


_MEASURES = "RADIUS", "TRACK", "AXLE", "SPEED", "WHISKER", "GOAL", "MAX_EYES"
CODE = PlantCode(
    __package__,
    **{name: getattr(body, name) for name in _MEASURES},
    WHISKER_ANGLES=str(_ANGLES[:4])[1:-1],
    READINGS=len(_ANGLES) + body.MAX_EYES,
    COMMANDS=2,
)


def rooms(library: Library, arenas: Sequence[Arena]) -> Any:
    """As an array of the C's `room`."""
    ffi, rows = library.ffi, []
    for arena in arenas:
        obstacles = ffi.new("obstacle[]", list(arena.obstacles().values()))
        start = *arena.start[:2], math.radians(arena.start[2])
        rows.append(
            (obstacles, arena.size, start, arena.goal or (0, 0), len(obstacles), bool(arena.goal))
        )
    return ffi.gc(ffi.new("room[]", rows), lambda _: rows)


def _toward(angle: float, reach: float) -> tuple[float, float]:
    return reach * math.cos(angle), reach * math.sin(angle)


class RoverPlant(Plant):
    def __init__(self, library: Library, engine: str, **fields: Any) -> None:
        path = library.ffi.new("point[]", 2 * (fields["longest"] + 1))
        super().__init__(library, len(_ANGLES) + fields["eye_count"], 2, path=path, **fields)
        self._engine_name = engine

    def _obstacles(self) -> list[tuple[float, ...]]:
        room = self.state.room
        return [(o.x0, o.y0, o.x1, o.y1, o.radius) for o in room.obstacles[0 : room.count]]

    def reset(self, seed: int) -> bool:
        going, state = super().reset(seed), self.state
        if self._engine_name != "analytic":
            steps = state.substeps * math.ceil(state.tick / _LONGEST_STEP - 1e-9)
            x, y, heading = state.pose
            stepping = Stepping(state.tick, steps, 20, True)
            start = Pose((x, y, body.CENTRE), turn(2, heading))
            self.engine = start_engine(
                self._engine_name, body.rover(self._obstacles()), stepping, start
            )
        return going

    def advance(self) -> None:
        if not self.engine:
            return super().advance()
        from bitbeast.physics.pybullet import pybullet

        self.engine.advance([speed / WHEEL for speed in self.state.wheels])
        position, rotation = self.engine.base()
        self.state.pose = *position[:2], pybullet.getEulerFromQuaternion(rotation)[2]
        return None

    def result(self) -> Result:
        state = self.state
        described = {
            "bumping": state.bumps / state.ticks,
            "eyes": sum(bool(e[1]) for e in state.eyes),
        }
        reached = {"reached": state.nearest <= GOAL} if state.task == self.c.SEEK else {}
        return Result(state.score, described | reached)

    def scenery(self) -> Scenery:
        up, state, shapes = np.array([0, 0, HEIGHT / 2 + 0.02]), self.state, []
        for x0, y0, x1, y1, radius in self._obstacles():
            post = cylinder(radius, WALL_HEIGHT) + (0, 0, WALL_HEIGHT / 2)
            shapes.append(Hull(np.vstack([post + (x0, y0, 0), post + (x1, y1, 0)])))
        if state.task == self.c.SEEK:
            shapes.append(Hull(capsule(0.18) + (*state.goal, 0.6), LAMP))
        shapes.append(Hull(cylinder(RADIUS, HEIGHT) + up, COLOURS[0], 0))
        thin = box(0.012, 0.012, 0.012) + up
        for angle in _ANGLES[:4]:
            shapes.append(
                Hull(np.vstack([thin, thin + (*_toward(angle, WHISKER), 0)]), "#333333", 0)
            )
        for direction, half in state.eyes:
            if half:
                at = *_toward(direction, RADIUS * 0.8), HEIGHT + 0.03
                shapes.append(Hull(capsule(0.04) + at, COLOURS[1], 0))
        axle = Hinge(0, (AXLE, 0, WHEEL), (0, TRACK, 0))
        return Scenery(shapes, state.tick, [axle], follows=False, trail=True)

    def show(self, camera: Camera) -> None:
        x, y, heading = self.state.pose
        touching = [
            (*np.add((x, y), _toward(heading + angle, reach)), HEIGHT / 2)
            for angle, reach, on in zip(_ANGLES, _REACHES, self.state.touch, strict=True)
            if on
        ]
        camera.frame([(x, y, 0, *turn(2, heading))], touching)
