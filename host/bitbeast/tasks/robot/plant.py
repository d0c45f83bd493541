"""A robot on any engine: the `plant` of plant.c, and what its episodes come to."""

import math
from collections.abc import Callable
from functools import cache
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from bitbeast.physics.engine import Engine, Stepping
from bitbeast.physics.engines import start_engine
from bitbeast.physics.model import GRAVITY, STRAIGHT
from bitbeast.physics.pybullet import pybullet
from bitbeast.physics.reading.bundle import looks_of
from bitbeast.physics.scene import LAMP, Camera, Hull, Scenery, Track, capsule, scenery_of
from bitbeast.tasks.base import Physics, Result
from bitbeast.tasks.compiled import Plant, PlantCode
from bitbeast.tasks.robot.fitness import FORWARD, RobotMotion
from bitbeast.tasks.robot.orders import HOLD, Reaching, Steering
from bitbeast.tasks.robot.rig import Rig
from bitbeast_firmware.c_source import function, places, statements
from bitbeast_model import imu
from bitbeast_model.tracing import Program, variable

_NOISY_RANGES = (2 * GRAVITY,) * 3 + (12.0,) * 3
"""Of which an IMU's `noise` is a share, in m/s2 and rad/s."""


@cache
def _code(tick: float) -> PlantCode:
    """With the filter that the gateware and the sketch have."""
    tilt, names = imu.TiltFilter(tick), [f"count{n}" for n in range(6)]
    counts = [variable(name, imu.COUNTS) for name in names]
    old = {name: variable(name, span) for name, span in tilt.state.items()}
    new, given = tilt.step(old, counts[:3], counts[3:], 1)
    results = Program.of(new | {f"given {name}": given[name] for name in imu.PER_UNIT})
    written = places("state", old, " =")
    outputs = written | places("given", (f"given {name}" for name in imu.PER_UNIT), " =")
    step = statements(results, places("state", old) | places("counts", names), outputs)
    settle = statements(Program.of(tilt.settled(counts)), {"count0": "x", "count1": "y"}, written)
    header = function("filter_settle", ["int32_t *state", "int32_t x", "int32_t y"], settle)
    header += function(
        "filter_step", ["int32_t *state", "const int32_t *counts", "int32_t *given"], step
    )
    return PlantCode(
        __package__,
        {"tilt_filter.h": header},
        FILTER_STATE=len(old),
        GRAVITY=GRAVITY,
        PER_G=imu.PER_G,
        PER_RADIAN_A_SECOND=imu.PER_RADIAN_A_SECOND,
        PER_UNIT=str(list(imu.PER_UNIT.values()))[1:-1],
    )


class RobotPlant(Plant):
    """Unless it is to be `whole`, its record has only the base's pose, and contacts that count."""

    engine: Engine

    def __init__(
        self,
        rig: Rig,
        physics: Physics,
        whole: bool,
        engine_for: Callable[[int], str],
        judge: Callable[[RobotMotion], Result],
    ) -> None:
        self._rig, self._physics, self._whole = rig, physics, whole
        self._engine_for, self._judge = engine_for, judge
        keys, body = rig.keys, rig.body
        links = len(body.model.links)
        joints = len(body.model.joints)
        ticks = keys.ticks_in(keys.seconds)
        sizes = {"rotation": 4, "angles": joints, "speeds": joints, "touching": links}
        sizes |= {"spin": 3, "poses": 7 * links, "exact": 5}
        spans = dict(zip(sizes, pairwise(accumulate(sizes.values(), initial=0)), strict=True))
        now, sensed = np.zeros(sum(sizes.values())), body.sensed()
        self._now = {name: now[slice(*span)] for name, span in spans.items()}
        self._read = {name for name, *_ in sensed} | ({"spin"} if rig.filtered else set())
        self._feels = whole or "touching" in self._read or keys.feet is not None
        widths = {"rotations": 4, "placed": 7 * (links if whole else 1), "bent": joints}
        widths |= {"touched": links, "given": len(rig.motors), "noise": len(sensed), "shake": 6}
        widths |= {"orders": len(rig.sensors) - len(rig.sensed), "pushes": 3}
        self._rows = {name: np.zeros((ticks + 1, width)) for name, width in widths.items()}
        super().__init__(
            _code(keys.tick).library(),
            len(rig.sensors),
            len(rig.motors),
            now=now,
            **self._now,
            **self._rows,
            places=np.array([spans[name][0] + at for name, at, _ in sensed], np.int32),
            endless=np.array([endless for *_, endless in sensed], np.int32),
            filtered=np.array(list(map(list(imu.PER_UNIT).index, rig.filtered)), np.int32),
            feet=np.array([keys.feet is None or n in body.feet for n in range(links)], float),
            upright=body.upright,
            tick=keys.tick,
            lowest=-math.inf if keys.topple == 180 else math.cos(math.radians(keys.topple)),
            links=links,
            joints=joints,
            motors=len(rig.motors),
            sensed=len(sensed),
            filters=len(rig.filtered),
            told=widths["orders"],
            recorded=widths["placed"] // 7,
            feels=self._feels,
            powered=physics.motors,
            longest=ticks,
        )

    def reset(self, seed: int) -> bool:
        self.close()
        rig, rng, rows = self._rig, np.random.default_rng(seed), self._rows
        keys = rig.keys
        chance = np.random.default_rng([seed, 1])  # for what an ideal robot is spared
        stepping = Stepping(keys.tick, self._physics.substeps)
        self.engine = start_engine(self._engine_for(seed), rig.body.varied(rng, chance), stepping)
        rig.body.stand(self.engine, rng)
        spans = [each.high - each.low for each in rig.sensed if each.name not in rig.filtered]
        for name, ranges in (("noise", spans), ("shake", _NOISY_RANGES)):
            rows[name][:-1] = rng.normal(0, keys.noise, rows[name][:-1].shape) * ranges
        if rig.orders:
            rows["orders"][:] = rig.orders.draw(chance, np.arange(len(rows["orders"])) * keys.tick)
        self.state.delay = keys.delay + int(chance.integers(keys.vary_delay + 1))
        self._plan_pushes(chance)
        self.state.engine = self.engine.compiled() or (self.ffi.NULL,)
        self._stepped = bool(self.state.engine.self)
        if not self._stepped:
            self._look()
        return super().reset(seed)

    def _plan_pushes(self, chance: np.random.Generator) -> None:
        """They come halfway between orders."""
        keys = self._rig.keys
        pushed = keys.push and not self._rig.body.model.anchored
        for second in np.arange(HOLD / 2, keys.seconds, HOLD) if pushed else ():
            size, bearing = keys.push * chance.uniform(0.5, 1), chance.uniform(0, math.tau)
            velocity = size * math.cos(bearing), size * math.sin(bearing), 0
            self._rows["pushes"][round(second / keys.tick)] = velocity

    def _look(self) -> None:
        """It turns things with PyBullet's own functions, on whose rounding stored runs depend."""
        engine, now, read = self.engine, self._now, self._read
        position, turned = engine.base()
        upright = self._rig.body.upright
        _, rotation = pybullet.multiplyTransforms(position, turned, position, upright)
        now["rotation"][:], (now["angles"][:], now["speeds"][:]) = rotation, engine.joints()
        if self._whole:
            now["poses"][:] = engine.poses()
        else:
            now["poses"][:7] = position + turned
        if self._feels:
            now["touching"][:] = 0
            now["touching"][engine.touching(self._rig.body.TOUCHING)] = 1
        if "spin" in read or "exact" in read:
            now["spin"][:] = spin = engine.spin()
        if "exact" in read:
            rates = pybullet.rotateVector((*rotation[:3], -rotation[3]), spin)
            now["exact"][:] = pybullet.getEulerFromQuaternion(rotation)[:2] + rates

    def advance(self) -> None:
        if self._stepped:
            return super().advance()
        if push := self.c.plant_push(self.state):
            self.engine.push(self.ffi.unpack(push, 3))
        commands = self.c.plant_commands(self.state)
        self.engine.advance(self.ffi.unpack(commands, len(self.commands)) if commands else None)
        return self._look()

    def _motion(self) -> RobotMotion:
        rig, count = self._rig, self.state.ticks + 1
        rows: dict[str, Any] = {name: each[:count].copy() for name, each in self._rows.items()}
        placed, (x, y, *_) = rows["placed"].reshape(count, -1, 7), rows["rotations"].T
        told = [each.name for each in rig.sensors[len(rig.sensed) :]]
        return RobotMotion(
            *(self.engine.model, rig.keys.tick, self.state.longest * rig.keys.tick),
            *(placed[..., :3], placed[..., 3:], rows["bent"], rows["touched"]),
            forward=np.array(FORWARD[rig.keys.forward]),
            pose=rig.pose,
            rotation=rows["rotations"],
            tilt=np.arccos(np.clip(1 - 2 * (x**2 + y**2), -1, 1)),
            commands={m.name: row for m, row in zip(rig.motors, rows["given"].T, strict=True)},
            toppled=bool(self.state.toppled),
            planned=dict(zip(told, self._rows["orders"].T.copy(), strict=True)),
            orderer=rig.orders,
        )

    def result(self) -> Result:
        return Result(0.0, fault="blow-up") if self.state.blown_up else self._judge(self._motion())

    def _tracks(self) -> list[Track]:
        if not (orders := self._rig.orders):
            return []
        motion = self._motion()
        done = motion.velocity if isinstance(orders, Steering) else motion.tip
        pairs = zip(orders.sensors, done.T, strict=True)
        return [Track(each.name, each.unit, motion.orders[each.name], own) for each, own in pairs]

    def scenery(self) -> Scenery:
        """A target to reach for is one more part."""
        keys, model, orders = self._rig.keys, self.engine.model, self._rig.orders
        size = np.ptp(np.reshape(self.engine.poses(), (-1, 7))[:, :3], axis=0).max()
        scenery = scenery_of(model, keys.tick, size / 8 + 0.01, looks_of(keys.files, keys.argument))
        target = Hull(capsule(self._rig.bones.size / 18), LAMP, len(model.links))
        steered = isinstance(orders, Steering)
        shapes = [*scenery.shapes, *[target] * isinstance(orders, Reaching)]
        return scenery._replace(shapes=shapes, trail=steered, steered=steered, tracks=self._tracks)

    def show(self, camera: Camera) -> None:
        poses, orders, now = self._now["poses"].tolist(), self._rig.orders, self.state.ticks
        if isinstance(orders, Reaching):
            frame = self.engine.model.links[0].centre.inverse()
            target = frame.apply(self._rows["orders"][now])
            poses += [
                *pybullet.rotateVector(poses[3:7], target) + self._now["poses"][:3],
                *STRAIGHT,
            ]
        touched = dict(self.engine.contacts(self._rig.body.TOUCHING))
        camera.frame(poses, list(touched.values()))
        if isinstance(orders, Steering) and (ways := camera.steering()):
            self._rows["orders"][now + 1 : now + 2] = orders.utmost(ways)
