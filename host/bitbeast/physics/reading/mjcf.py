"""Writes the robot of an MJCF file as URDF. MuJoCo resolves its defaults, frames and meshes."""

from collections.abc import Callable
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from bitbeast.physics.model import Pose, rotation_of
from bitbeast.physics.mujoco import kind_of, mujoco, pose_of
from bitbeast.physics.reading import elements as xml
from bitbeast.physics.reading import looks
from bitbeast.physics.reading.meshes import hull
from bitbeast.physics.scene import capsule
from bitbeast_tools.errors import InputError

_FREE, _BALL, _SLIDE, _HINGE = range(4)
_CONNECT, _COUPLE = int(mujoco.mjtEq.mjEQ_CONNECT), int(mujoco.mjtEq.mjEQ_JOINT)


class _Writer:
    def __init__(self, model: Any, hulls: dict[str, np.ndarray], repair: xml.Repairs) -> None:
        self.m, self.hulls, self.repair, self.robot = model, hulls, repair, Element("robot")
        self.joints: dict[int, Element] = {}
        self.start = model.key_qpos[0] if model.nkey else model.qpos0

    def name(self, body: int) -> str:
        return self.m.body(body).name or f"body{body}"

    def effort(self, joint: int) -> float | None:
        """0 if nothing limits its motor, and None if it has no motor."""
        m, efforts = self.m, []
        for n in range(m.nu):
            kind, target = m.actuator_trntype[n], m.actuator_trnid[n, 0]
            if kind == mujoco.mjtTrn.mjTRN_TENDON:
                wraps = slice(m.tendon_adr[target], m.tendon_adr[target] + m.tendon_num[target])
                drives = (
                    joint in m.wrap_objid[wraps][m.wrap_type[wraps] == mujoco.mjtWrap.mjWRAP_JOINT]
                )
            else:
                drives = kind <= int(mujoco.mjtTrn.mjTRN_JOINTINPARENT) and target == joint
            if drives:
                limits = [abs(m.actuator_forcerange[n]).max()] * int(m.actuator_forcelimited[n])
                if m.actuator_ctrllimited[n] and not m.actuator_biastype[n]:
                    limits.append(abs(m.actuator_ctrlrange[n] * m.actuator_gainprm[n, 0]).max())
                efforts.append(min(limits, default=0.0) * abs(m.actuator_gear[n]).max())
        if m.nu and not efforts:
            return None
        own = abs(m.jnt_actfrcrange[joint]).max() * m.jnt_actfrclimited[joint]
        return float(min(filter(None, (max(efforts, default=0), own)), default=0.0))

    def top_speed(self, joint: int) -> float:
        """The most that its <velocity> actuator may be asked for, or else 0."""
        m = self.m
        own = (m.actuator_trntype == mujoco.mjtTrn.mjTRN_JOINT) & (m.actuator_trnid[:, 0] == joint)
        own &= (m.actuator_biasprm[:, 1] == 0) & (m.actuator_biasprm[:, 2] < 0)
        speeds = abs(m.actuator_ctrlrange[own] / m.actuator_gear[own, :1])
        return float(speeds.max(initial=0))

    def joint(self, number: int, parent: str, child: str, pose: Pose) -> None:
        m, own = self.m, self.m.joint(number)
        kind = {_BALL: "spherical", _SLIDE: "prismatic"}.get(own.type[0], "revolute")
        if kind == "revolute" and not own.limited[0]:
            kind = "continuous"
        self.joints[number] = joint = xml.join(
            self.robot, own.name or f"joint{number}", kind, parent, child
        )
        xml.add(joint, "dynamics", damping=own.damping[0], friction=own.frictionloss[0])
        effort, ball = self.effort(number), kind == "spherical"
        zero, rest = (
            (0.0, 0.0) if ball else (m.qpos0[own.qposadr[0]], m.qpos_spring[own.qposadr[0]])
        )
        xml.place(joint, pose.then(Pose.along(own.axis, -zero, kind == "prismatic")))
        xml.add(joint, "axis", xyz=own.axis)
        low, high = (-own.range[1], own.range[1]) if ball else own.range
        ends = {"lower": low, "upper": high} if own.limited[0] else {}
        xml.add(joint, "limit", effort=effort or 0.0, velocity=self.top_speed(number), **ends)
        ours = xml.add(
            joint, xml.OURS, armature=own.armature[0], stiffness=own.stiffness[0], rest=rest
        )
        if not ball and (m.nkey or zero):
            xml.put(ours, "start", self.start[own.qposadr[0]])
        if effort is None:
            ours.set("passive", "1")

    def shapes(self, link: Element, body: int) -> None:
        m, paired = self.m, {*self.m.pair_geom1.tolist(), *self.m.pair_geom2.tolist()}
        own = np.flatnonzero(m.geom_bodyid == body).tolist()
        solid = [
            m.geom(n) for n in own if m.geom_contype[n] or m.geom_conaffinity[n] or n in paired
        ]
        for geom in solid:
            xml.place(collision := xml.add(link, "collision"), pose_of(geom.pos, geom.quat))
            shape, size = xml.add(collision, "geometry"), geom.size
            match kind := kind_of(geom):
                case "box":
                    xml.add(shape, kind, size=2 * size)
                case "sphere":
                    xml.add(shape, kind, radius=size[0])
                case "capsule" | "cylinder":
                    xml.add(shape, kind, radius=size[0], length=2 * size[1])
                case "mesh" | "ellipsoid":
                    points = capsule(1.0) * size
                    if kind == "mesh":
                        mesh = m.mesh(geom.dataid[0])
                        points = m.mesh_vert[mesh.vertadr[0] :][: mesh.vertnum[0]].astype(float)
                    self.hulls[name := f"mesh{len(self.hulls)}.obj"] = hull(points)
                    xml.add(shape, "mesh", filename=name)
                case _:
                    raise InputError(f"its body {self.name(body)!r} has a {kind} shape")
        if solid:
            xml.add(
                xml.add(link, "contact"),
                "lateral_friction",
                value=max(g.friction[0] * (g.condim[0] > 1) for g in solid),
            )

    def body(self, number: int) -> None:
        """URDF has one joint a link, at its origin, so further links may lie in between."""
        m, own, name = self.m, self.m.body(number), self.name(number)
        link, centre = xml.add(self.robot, "link", name=name), pose_of(own.ipos, own.iquat)
        xml.place(xml.weigh(link, own.mass[0], np.diag(own.inertia)), centre)
        self.shapes(link, number)
        joints = range(own.jntadr[0], own.jntadr[0] + own.jntnum[0])
        if joints and m.jnt_type[joints[0]] == _FREE:
            turn = rotation_of(np.roll(self.start[m.jnt_qposadr[joints[0]] :][3:7], -1))
            xml.add(
                self.robot, xml.OURS, orientation=turn.as_euler("xyz", True, suppress_warnings=True)
            )
            return
        parent, pose = self.name(own.parentid[0]), pose_of(own.pos, own.quat)
        for joint in joints:
            anchor, child = Pose(tuple(m.jnt_pos[joint].tolist())), name
            if joint != joints[-1] or any(anchor.position):
                xml.add(self.robot, "link", name=(child := f"{name}_gimbal{joint}"))
            self.joint(joint, parent, child, pose.then(anchor))
            parent, pose = child, anchor.inverse()
        if parent != name:
            xml.place(xml.join(self.robot, f"{name}_mount", "fixed", parent, name), pose)

    def equality(self, number: int) -> None:
        m, data = self.m, self.m.eq_data[number]
        kind, first, second = m.eq_type[number], m.eq_obj1id[number], m.eq_obj2id[number]
        kept = {link.get("name") for link in self.robot.findall("link")}
        of_bodies = kind != _COUPLE and m.eq_objtype[number] == mujoco.mjtObj.mjOBJ_BODY
        if of_bodies and (outside := {self.name(first), self.name(second)} - kept):
            if len(outside) == 1:
                raise InputError(
                    f"an <equality> ties it to {outside.pop()!r}, which is no part of it"
                )
        elif kind == _COUPLE and not {first, second} & self.joints.keys():
            return
        elif kind == _COUPLE and {first, second} <= self.joints.keys() and not data[2:5].any():
            own, other = m.qpos0[m.jnt_qposadr[[first, second]]]
            leader, offset = self.joints[second].get("name"), own + data[0] - data[1] * other
            xml.add(self.joints[first], "mimic", joint=leader, multiplier=data[1], offset=offset)
        elif kind == _CONNECT and m.eq_objtype[number] == mujoco.mjtObj.mjOBJ_BODY:
            ends = {"first": self.name(first), "second": self.name(second)}
            xml.add(self.robot, "loop", **ends, here=data[:3], there=data[3:6])
        else:
            what = mujoco.mjtEq(kind).name.removeprefix("mjEQ_").lower()
            raise InputError(
                f"it has an <equality> of the kind {what}; "
                "bitbeast takes `connect` between bodies, and a linear `joint`"
            )


def to_urdf(
    path: Path, hulls: dict[str, np.ndarray], repair: xml.Repairs
) -> tuple[Element, Callable[[], looks.Looks]]:
    """Of several trees of bodies, the robot is the one with the most motors.

    Returns it, and what reads how it looks.
    """
    try:
        m = mujoco.MjModel.from_xml_path(str(path))
    except ValueError as error:
        raise InputError(f"MuJoCo cannot read it: {' '.join(str(error).split())}") from None
    if not m.njnt:
        raise InputError("it has no movable joint")
    writer, roots = _Writer(m, hulls, repair), m.body_rootid[m.jnt_bodyid]
    free = set(roots[m.jnt_type == _FREE].tolist())
    driven = [writer.effort(n) is not None and m.jnt_type[n] != _FREE for n in range(m.njnt)]
    if (root := np.bincount(roots, np.add(driven, 1e-3)).argmax()) in free:
        bodies = np.flatnonzero(m.body_rootid == root).tolist()
    else:
        falling = (m.jnt_bodyid == root) & (m.jnt_type == _SLIDE) & (abs(m.jnt_axis[:, 2]) > 0.9)
        if (falling & ~np.array(driven)).any() and m.body_geomnum[0]:
            raise InputError(
                f"its body {writer.name(int(root))!r} runs on rails, as a planar walker does; "
                "give it a <freejoint>, or evolve its Gymnasium environment with gym:ID"
            )
        xml.add(writer.robot, "link", name="world")
        bodies = [n for n in range(1, m.nbody) if m.body_rootid[n] in set(roots.tolist()) - free]
    for body in bodies:
        writer.body(body)
    for number in np.flatnonzero(m.eq_active0).tolist():
        writer.equality(number)
    if len(bodies) < m.nbody - 1 or (root not in free and m.body_geomnum[0]):
        repair("what stands round the robot in its file is left out")
    if m.ntendon:
        repair("its tendons are left out, and a joint that one drove has a motor of its own")
    return writer.robot, lambda: looks.of_mujoco(m, {writer.name(n): n for n in bodies})
