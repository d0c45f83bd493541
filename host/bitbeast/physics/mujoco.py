"""MuJoCo as an engine. Its steps are taken from C, so that a compiled plant can take them too."""

import copy
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from bitbeast.physics import motors
from bitbeast.physics.engine import Engine, Stepping
from bitbeast.physics.model import GRAVITY, Link, Pose, RobotModel, Shape, Vector
from bitbeast.physics.scene import outline
from bitbeast_tools.binding import Library
from bitbeast_tools.cache import packaged

mujoco.set_mju_user_warning(lambda message: None)  # a blow-up is found from the motion

_FOLDER = Path(mujoco.__file__).parent
_MOST_CONTACTS = 256
_SOFT = (0.01, 1)
"""The seconds and the damping of the ground and the stops. MuJoCo keeps them above two steps."""
_LEAST_FRICTION = 1e-9
"""A motor takes the place of its joint's friction, so there must be some."""


def _placed(pose: Pose) -> dict[str, Any]:
    return {"pos": pose.position, "quat": (pose.rotation[3], *pose.rotation[:3])}


def pose_of(position: np.ndarray, quat: np.ndarray) -> Pose:
    """From MuJoCo's arrays, in which a quaternion has w first."""
    return Pose(tuple(position.tolist()), tuple(np.roll(quat, -1).tolist()))


def kind_of(geom: Any) -> str:
    """Such as "box" or "mesh"."""
    return mujoco.mjtGeom(geom.type[0]).name.removeprefix("mjGEOM_").lower()


def _named(link: str) -> str:
    """MuJoCo has a `world` of its own."""
    return "world " if link == "world" else link


def _add_shape(spec: Any, body: Any, shape: Shape, pose: Pose, **settings: Any) -> None:
    size = [*shape.size, 0, 0][:3]
    if shape.kind in ("cylinder", "capsule"):
        size[1] /= 2
    if shape.kind == "hull":
        settings["meshname"] = f"hull{len(spec.meshes)}"
        spec.add_mesh(name=settings["meshname"], uservert=shape.size)
    kind = getattr(mujoco.mjtGeom, f"mjGEOM_{shape.kind.replace('hull', 'mesh').upper()}")
    body.add_geom(type=kind, size=size, solref=_SOFT, **_placed(pose), **settings)


def _inertia(link: Link) -> Any:
    """One that comes from its shapes is that of the box round them, as in PyBullet."""
    if link.inertia or not link.shapes:
        return link.inertia or [link.mass * 1e-3] * 3
    squares = np.ptp(np.vstack(list(map(outline, link.shapes))), axis=0) ** 2
    return link.mass * (squares.sum() - squares) / 12


def specify(model: RobotModel, step: float) -> Any:
    """As an `MjSpec` with no actuators. The first joint is the base's, if that is free."""
    spec, driven = mujoco.MjSpec(), {model.joints[each.joint].name for each in model.actuators}
    spec.compiler.degree, spec.memory = False, 4 << 20
    spec.option.timestep, spec.option.gravity, spec.option.tolerance = step, (0, 0, -GRAVITY), 1e-6
    spec.option.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_AUTORESET) | int(
        mujoco.mjtDisableBit.mjDSBL_ISLAND
    )
    bodies, least = {-1: spec.worldbody}, min(link.friction for link in model.links)
    # MuJoCo takes the greater of two frictions.
    fixed = {"contype": 0, "conaffinity": 1, "friction": (least, 0.005, 1e-4)}
    if not model.anchored:
        spec.worldbody.add_geom(
            type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1), solref=_SOFT, **fixed
        )
    for shape in model.obstacles:
        _add_shape(spec, spec.worldbody, shape, shape.pose, **fixed)
    own = 0 if model.apart is None else 2
    for number, link in enumerate(model.links):
        body = bodies[number] = bodies[link.parent].add_body(
            name=_named(link.name), **_placed(link.pose)
        )
        body.ipos, body.iquat = _placed(link.centre).values()
        body.mass, body.inertia, body.explicitinertial = link.mass, _inertia(link), True
        if link.parent < 0 and not model.anchored:
            body.add_freejoint()
        for shape in link.shapes:
            moving = {"contype": 3, "conaffinity": own, "friction": (link.friction, 0.005, 1e-4)}
            _add_shape(spec, body, shape, link.centre.then(shape.pose), **moving)
        for joint in link.joints:
            body.add_joint(
                name=joint.name,
                type=mujoco.mjtJoint.mjJNT_SLIDE if joint.slides else mujoco.mjtJoint.mjJNT_HINGE,
                axis=joint.axis,
                range=joint.stops or (0, 0),
                armature=joint.armature,
                damping=joint.damping if joint.gentler is None else joint.gentler,
                frictionloss=max(joint.friction, _LEAST_FRICTION * (joint.name in driven)),
                stiffness=joint.spring[0],
                springref=joint.spring[1],
                solref_limit=_SOFT,
                solref_friction=(0, -1 / step),
                solimp_friction=(0.999, 0.999, 1, 0.5, 2),
            )
    _constrain(spec, model)
    return spec


def _constrain(spec: Any, model: RobotModel) -> None:
    for pair in sorted(model.apart or ()):
        first, second = (_named(model.links[each].name) for each in pair)
        spec.add_exclude(bodyname1=first, bodyname2=second)
    firm, kinds = {"solref": _SOFT, "solimp": (0.99, 0.999, 1e-3, 0.5, 2)}, mujoco.mjtEq
    for joint in model.joints:
        if gear := joint.follows:
            added = spec.add_equality(
                type=kinds.mjEQ_JOINT, name1=joint.name, name2=gear.joint, **firm
            )
            added.data[:5] = gear.offset, gear.factor, 0, 0, 0
    for number, loop in enumerate(model.loops):
        for end, (link, point) in enumerate(((loop.first, loop.here), (loop.second, loop.there))):
            spec.body(_named(link)).add_site(name=f"loop{number}_{end}", pos=point)
        ends = {"name1": f"loop{number}_0", "name2": f"loop{number}_1"}
        spec.add_equality(type=kinds.mjEQ_CONNECT, objtype=mujoco.mjtObj.mjOBJ_SITE, **ends, **firm)


@lru_cache(maxsize=24)
def _compiled(model: RobotModel, step: float) -> Any:
    return specify(model, step).compile()


def _built(model: RobotModel, step: float) -> Any:
    """An `MjModel`. Engines share one only if none of them will change it."""
    if not model.like:
        return copy.copy(_compiled(model, step)) if model.anchored else _compiled(model, step)
    built = copy.copy(_compiled(model.like, step))
    by = np.array(
        [
            a.mass / b.mass if b.mass else 1
            for a, b in zip(model.links, model.like.links, strict=True)
        ]
    )
    frictions = [link.friction for link in model.links]
    built.body_mass[1:] *= by
    built.body_inertia[1:] *= by[:, None]
    built.geom_friction[:, 0] = np.take([min(frictions), *frictions], built.geom_bodyid)
    mujoco.mj_setConst(built, mujoco.MjData(built))
    return built


@cache
def _library() -> Library:
    flags = [f"-I{_FOLDER / 'include'}", f"-DHEADERS={mujoco.mj_version()}"]
    sources = motors.source() | packaged(__package__, "mujoco.c")
    return Library(sources, "mujoco.c", what="MuJoCo's motors", flags=flags)


@cache
def step_functions() -> tuple[Any, Any]:
    """MuJoCo's own, so that our C need not be linked with it."""
    from cffi import FFI

    (ffi := FFI()).cdef("void mj_step1(void *, void *); void mj_step2(void *, void *);")
    theirs = ffi.dlopen(str(min([*_FOLDER.glob("libmujoco.*"), *_FOLDER.glob("mujoco.dll")])))
    return theirs.mj_step1, theirs.mj_step2


class Mujoco(Engine):
    def __init__(self, model: RobotModel, stepping: Stepping, start: Pose) -> None:
        super().__init__(model, stepping, start)
        step, library, count = stepping.tick / stepping.substeps, _library(), len(model.joints)
        self._model = _built(model, step)
        self._data, self._c, ffi = mujoco.MjData(self._model), library.c, library.ffi
        self._angles, self._poses = (ffi.new("double[]", n) for n in (count, 7 * len(model.links)))
        places = {each.joint: place for place, each in enumerate(model.actuators)}
        self._touched = (
            ffi.new("int32_t[]", _MOST_CONTACTS),
            ffi.new("double[]", 3 * _MOST_CONTACTS),
        )
        self._qpos, self._qvel = self._data.qpos[-count:], self._data.qvel[-count:]
        self._ffi, (prepare, integrate) = ffi, step_functions()
        self._struct = library.new(
            "engine",
            model=ffi.cast("void *", self._model._address),
            data=ffi.cast("void *", self._data._address),
            prepare=prepare,
            integrate=integrate,
            actuators=motors.structs(ffi, model, model.actuators),
            actuator_of=ffi.new("int32_t[]", [places.get(joint, -1) for joint in range(count)]),
            joints=count,
            substeps=stepping.substeps,
        )
        self._move(start)

    def compiled(self) -> tuple[Any, ...]:
        c = self._c
        return self._struct, c.engine_advance, c.engine_observe, c.engine_feel, c.engine_push

    def _move(self, frame: Pose) -> None:
        position, rotation = _placed(frame).values()
        if self.model.anchored:
            self._model.body_pos[1], self._model.body_quat[1] = position, rotation
            mujoco.mj_setConst(self._model, mujoco.MjData(self._model))
        else:
            self._data.qpos[:7] = *position, *rotation
        mujoco.mj_step1(self._model, self._data)

    def advance(self, commands: Sequence[float] | None) -> None:
        self._c.engine_advance(self._struct, self._ffi.NULL if commands is None else commands)

    def joints(self) -> tuple[Sequence[float], Sequence[float]]:
        return self._qpos.tolist(), self._qvel.tolist()

    def base(self) -> Pose:
        self._c.engine_observe(self._struct, self._angles, self._poses)
        x, y, z, i, j, k, w = self._ffi.unpack(self._poses, 7)
        return Pose((x, y, z), (i, j, k, w))

    def spin(self) -> Vector:
        x, y, z = self._data.cvel[1, :3].tolist()
        return x, y, z

    def poses(self) -> list[float]:
        self._c.engine_observe(self._struct, self._angles, self._poses)
        return self._ffi.unpack(self._poses, len(self._poses))

    def touching(self, within: float) -> list[int]:
        count = self._c.engine_contacts(self._struct, _MOST_CONTACTS, *self._touched)
        return self._ffi.unpack(self._touched[0], count)

    def contacts(self, within: float) -> list[tuple[int, Vector]]:
        links = self.touching(within)
        each = iter(self._ffi.unpack(self._touched[1], 3 * len(links)))
        return list(zip(links, zip(each, each, each, strict=True), strict=True))

    def overlaps(self) -> dict[tuple[int, int], float]:
        """How deep each pair of links that can collide lies in each other."""
        touching, depths = self._data.contact, dict[tuple[int, int], float]()
        pairs = np.sort(self._model.geom_bodyid[touching.geom] - 1, axis=1).tolist()
        for (first, second), gap in zip(pairs, touching.dist.tolist(), strict=True):
            if first >= 0:
                depths[first, second] = max(-gap, depths.get((first, second), -gap))
        return depths

    def notice(self, gap: float) -> None:
        """Count shapes that are so near as touching. Its robot must be anchored."""
        self._model.geom_margin[:] = gap

    def push(self, velocity: Vector) -> None:
        self._c.engine_push(self._struct, velocity)

    def set_joints(self, angles: Sequence[float], speeds: Sequence[float]) -> None:
        self._data.qpos[-len(angles) :], self._data.qvel[-len(speeds) :] = angles, speeds
        mujoco.mj_step1(self._model, self._data)

    def set_base(self, pose: Pose) -> None:
        place, turned = np.zeros(3), np.zeros(4)  # by MuJoCo, which is far quicker at it than SciPy
        mujoco.mju_negPose(place, turned, *_placed(self.model.links[0].centre).values())
        mujoco.mju_mulPose(place, turned, *_placed(pose).values(), place.copy(), turned.copy())
        self._move(
            Pose((place[0], place[1], place[2]), (turned[1], turned[2], turned[3], turned[0]))
        )
