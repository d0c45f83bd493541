"""A described robot on any engine: how it varies, how it stands, and what it senses."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from bitbeast.physics.engine import Engine
from bitbeast.physics.model import (
    GRAVITY,
    ORIGIN,
    Actuator,
    Mode,
    Pose,
    RobotModel,
    Shape,
    euler,
    rotation_of,
    turn,
)
from bitbeast.physics.scene import outline
from bitbeast.tasks.robot.drives import Drive, gentler
from bitbeast.tasks.robot.settings import RobotSettings
from bitbeast.tasks.robot.skeleton import Pairs, Skeleton

_RESPONSE = 30.0
"""A position motor turns at this many times its error each second, up to its top speed."""
_GIVE = 0.075
"""Of the time that goes with its size. Its weight then sinks it by under a 300th of that size."""
_GROUNDS, _SLABS = 8, 16
"""Rough ground is one of so many layouts, each of so many slabs."""


def _slabs(layout: int, size: float, height: float) -> tuple[Shape, ...]:
    """They lie ever farther apart, from just beyond a robot of that `size`."""
    rng, slabs = np.random.default_rng(layout), []
    for n in range(_SLABS):
        away, bearing = size * 1.3 * 1.12**n, 2.4 * n + layout
        half, rise = (away - size * 0.8) * rng.uniform(0.5, 0.7), height * rng.uniform(0.5, 1)
        middle = away * math.cos(bearing), away * math.sin(bearing), rise - half / 4
        slabs.append(Shape("box", (half, half, half / 4), Pose(middle, turn(2, bearing))))
    return tuple(slabs)


class Body:
    TOUCHING = 0.002  # m

    def __init__(
        self,
        bones: Skeleton,
        experiment: RobotSettings,
        driven: Sequence[Drive],
        first_pose: Mapping[str, float],
        senses: Sequence[str],
        feet: Sequence[str],
    ) -> None:
        self.bones, self._experiment, self._senses = bones, experiment, senses
        self._first_pose, self._first = first_pose, bones.row(first_pose)
        model, joints = bones.model, [joint.name for joint in bones.model.joints]
        self._driven = [(joints.index(drive.joint.name), drive) for drive in driven]
        places = [list(bones.limits).index(drive.joint.name) for drive in driven]
        self._ranks = np.argsort(np.argsort(places))
        """Of the motors in the file, so that their order in `joints` changes no episode."""
        damped = gentler(experiment, bones)
        links = (
            link._replace(joints=tuple(j._replace(gentler=damped.get(j.name)) for j in link.joints))
            for link in model.links
        )
        self.model = model._replace(
            links=tuple(links),
            actuators=tuple(self._actuator(*each) for each in self._driven),
            give=0.0 if experiment.ideal else _GIVE * math.sqrt(bones.size / GRAVITY),
            apart=self.apart if experiment.self_collision else None,
        )
        self._grounds = [self.model]
        if experiment.rough and not model.anchored:
            slabs = (_slabs(n, bones.size, experiment.rough) for n in range(_GROUNDS))
            self._grounds = [self.model._replace(obstacles=each) for each in slabs]
        self.feet = list(map(bones.names.index, feet))
        self._outlines = [
            (n, outline(s)) for n, link in enumerate(model.links) for s in link.shapes
        ]
        self._standing = euler(experiment.orientation, degrees=True)
        self._inertial = rotation_of(model.links[0].centre.rotation)
        self.upright = tuple((self._standing * self._inertial).inv().as_quat().tolist())
        """It undoes the rotation that the base's centre has when the robot stands."""

    @cached_property
    def apart(self) -> Pairs:
        return self.bones.apart(self._first_pose)

    def crossing(self, angles: np.ndarray) -> tuple[str, str] | None:
        """Two links that pass through each other in an episode with these angles."""
        return self.bones.crossing(self.apart, angles[::3])

    def _actuator(self, at: int, drive: Drive) -> Actuator:
        keys = self._experiment
        mode: Mode = "governed" if drive.mode == "torque" and not keys.ideal else drive.mode
        friction = 0.0 if keys.ideal else self.bones.model.joints[at].friction
        slack = (keys.dead_band, keys.backlash) if mode == "servo" else ()
        return Actuator(at, mode, drive.effort, drive.speed, _RESPONSE, friction, *slack)

    def varied(self, rng: np.random.Generator, chance: np.random.Generator) -> RobotModel:
        """With the masses and the friction of an episode, and by `chance` its motors and ground."""
        experiment, links = self._experiment, []
        friction = experiment.friction * (1 + experiment.vary_friction * rng.uniform(-1, 1))
        for link in self.model.links:
            by = 1 + experiment.vary_mass * rng.uniform(-1, 1)
            inertia = link.inertia and (
                by * link.inertia[0],
                by * link.inertia[1],
                by * link.inertia[2],
            )
            links.append(
                link._replace(
                    mass=link.mass * by, inertia=inertia, friction=friction * link.friction
                )
            )
        strengths = 1 + experiment.vary_strength * chance.uniform(-1, 1, len(self._driven))
        strengths = strengths[self._ranks]
        motors = zip(self.model.actuators, strengths.tolist(), strict=True)
        actuators = tuple(each._replace(strength=by) for each, by in motors)
        ground = self._grounds[chance.integers(len(self._grounds))]
        return ground._replace(links=tuple(links), actuators=actuators, like=ground)

    def stand(self, engine: Engine, rng: np.random.Generator) -> None:
        """Just above the ground, and leaning a little, so that nothing can count on one start."""
        engine.set_joints(self._first, [0.0] * len(self._first))
        lean = rng.uniform(-1, 1, 3) * self._experiment.lean * (not self.model.anchored)
        turned = tuple((euler(lean, degrees=True) * self._standing * self._inertial).as_quat())
        engine.set_base(Pose(ORIGIN, turned))
        poses = np.reshape(engine.poses(), (-1, 7))
        turns = rotation_of(poses[:, 3:]).as_matrix()
        heights = (
            (points @ turns[link].T)[:, 2].min() + poses[link, 2] for link, points in self._outlines
        )
        engine.set_base(Pose((0, 0, 2 * self.TOUCHING - min(heights, default=0.0)), turned))

    def sensed(self) -> list[tuple[str, int, bool]]:
        """For each sensor: an array of plant.c, a place in that, and whether it goes round."""
        every = {
            "angle": [
                ("angles", at, drive.joint.kind == "continuous")
                for at, drive in self._driven
                if drive.has_angle
            ],
            "speed": [("speeds", at, False) for at, _ in self._driven],
            "contact": [("touching", link, False) for link in self.feet],
            "tilt": [("exact", at, False) for at in (0, 1)],
            "gyro": [("exact", at, False) for at in (2, 3, 4)],
        }
        return [each for kind, own in every.items() if kind in self._senses for each in own]
