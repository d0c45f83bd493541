"""One creature on an engine: the `plant` of plant.c."""

import math
from collections.abc import Callable

import numpy as np

from bitbeast.physics.engine import Engine, Stepping
from bitbeast.physics.engines import start_engine
from bitbeast.physics.model import STRAIGHT, Pose
from bitbeast.physics.scene import LAMP, Camera, Hull, Scenery, capsule, scenery_of
from bitbeast.tasks.base import Physics, Result
from bitbeast.tasks.compiled import Plant, PlantCode
from bitbeast.tasks.creature.body import RADIUS, TOUCHING, length_of, start
from bitbeast.tasks.creature.fitness import biped, describe
from bitbeast.tasks.creature.motion import AWAY, PATIENCE, REACHED, Light, Motion
from bitbeast.tasks.creature.nerves import Phenotype
from bitbeast_tools.plugins import Fitness

SAMPLE_SECONDS = 0.1
_SOLVER_ITERATIONS = 40
"""With 10, motors and friction are so far from agreeing that a gait loses most of its speed."""


_CODE = PlantCode(
    __package__, RADIUS=RADIUS, TOUCHING=TOUCHING, AWAY=AWAY, REACHED=REACHED, PATIENCE=PATIENCE
)


class CreaturePlant(Plant):
    """An episode ends early if it falls far behind `slowest` metres a second."""

    engine: Engine

    def __init__(
        self,
        phenotype: Phenotype,
        physics: Physics,
        seconds: float,
        fitness: Fitness,
        engine_for: Callable[[int], str],
        slowest: float = 0,
    ) -> None:
        self._engine_for, self._lit = engine_for, bool(phenotype.sides)
        self._body, self._fitness = phenotype.body, fitness
        self._stepping = Stepping(
            tick := phenotype.network.model.tick, physics.substeps, _SOLVER_ITERATIONS, True
        )
        self._parts, self._axes = parts, axes = len(self._body.links), len(phenotype.reach)
        stride = max(1, round(SAMPLE_SECONDS / tick))
        longest = max(1, math.ceil(seconds / (stride * tick) - 1e-9))
        self._now, self._targets = np.zeros(axes + 8 * parts), np.zeros(axes)
        self._record = np.zeros((longest + 1, 14 * parts + axes))
        self._senses = {sensor < axes for sensor in phenotype.sensors}
        library = _CODE.library()
        lights = {
            "sides": np.array(phenotype.sides, float),
            "lights": library.ffi.new("light[]", (longest + 1) * self._lit),
        }
        super().__init__(
            library,
            phenotype.reading_count,
            axes,
            reach=np.array(phenotype.reach, float),
            lengths=np.array(list(map(length_of, self._body.links)), float),
            state=self._now,
            targets=self._targets,
            speeds=np.zeros(axes + 3),
            record=self._record,
            interval=stride * tick,
            slowest=slowest,
            parts=parts,
            axes=axes,
            motors=physics.motors,
            stride=stride,
            longest=longest,
            rough=bool(self._body.obstacles),
            **(lights if self._lit else {}),
        )

    def reset(self, seed: int, dropped: Pose | None = None) -> bool:
        """It is dropped, and left to settle."""
        self.close()
        dropped, state = dropped or start(self._body, seed), self.state
        self.engine = start_engine(self._engine_for(seed), self._body, self._stepping, dropped)
        state.engine = self.engine.compiled() or (self.ffi.NULL,)
        going = super().reset(seed)
        while state.phase == self.c.SETTLING:
            self.advance()
            going = self.c.plant_observe(state, self.readings)
        return going

    def advance(self) -> None:
        """PyBullet is asked only for what is sensed, except for a sample."""
        if (state := self.state).engine.self:
            return super().advance()
        engine, now, axes = self.engine, self._now, self._axes
        engine.advance(
            self._targets.tolist() if state.motors and state.phase == self.c.LIVING else None
        )
        sampled = (state.ticks + 1) % state.stride == 0
        if sampled or True in self._senses:
            now[:axes] = engine.joints()[0]
        if sampled or False in self._senses:
            now[axes : axes + self._parts] = 0
            for link, _ in engine.contacts(TOUCHING):
                now[axes + link] = 1
        if sampled or self._lit:
            now[axes + self._parts :] = engine.poses()
        return None

    def motion(self) -> Motion:
        parts, state = self._parts, self.state
        rows = self._record[: 1 if state.phase == self.c.RESTLESS else state.samples + 1]
        ends, angles, contacts, poses = np.hsplit(rows, np.cumsum([6 * parts, self._axes, parts]))
        ends = ends.reshape(len(rows), parts, 2, 3)
        rotations = poses.reshape(len(rows), parts, 7)[..., 3:]
        centres, seconds = (ends[:, :, 0] + ends[:, :, 1]) / 2, state.longest * state.interval
        shown = (state.lights[n] for n in range(state.shown))
        lights = [Light(each.x, each.y, each.since, each.nearest) for each in shown]
        return Motion(
            self._body, state.interval, seconds, centres, rotations, angles, contacts, ends, lights
        )

    def result(self) -> Result:
        motion = self.motion()
        if fault := "restless" if self.state.phase == self.c.RESTLESS else motion.fault():
            return Result(0.0, fault=fault)
        gait = motion.gait if self._fitness is biped else {}
        return Result(float(self._fitness(motion)), describe(motion) | gait)

    def scenery(self) -> Scenery:
        """A light is one more part."""
        scenery = scenery_of(self._body, self._stepping.tick, 3 * RADIUS)
        if not self._lit:
            return scenery
        light = Hull(capsule(REACHED / 3), LAMP, self._parts)
        return scenery._replace(shapes=[*scenery.shapes, light], beacon=self._parts, trail=True)

    def show(self, camera: Camera) -> None:
        poses, state = self.engine.poses(), self.state
        if self._lit:
            light = state.lights[max(0, state.shown - 1)]
            poses += [light.x, light.y, REACHED / 2, *STRAIGHT]
        camera.frame(poses, [point for _, point in self.engine.contacts(TOUCHING)])
