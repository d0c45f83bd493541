"""A body as MJCF and as URDF. A joint has the name of the motor that drives it."""

import warnings
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from scipy.spatial.transform import Rotation

from .body import DRAG, FRICTION, GRAVITY, RADIUS, ROTOR, TORQUE, Body, Part, lowest_point

_CONTACT_SECONDS = 0.01
"""How soft the ground and the stops are. MuJoCo keeps it above two steps."""
_STEP, _GIMBAL_MASS, _FASTEST = 0.005, 1e-9, 100.0


def _add(parent: Element, tag: str, **values: Any) -> Element:
    text = {k: " ".join(map(str, v if isinstance(v, tuple) else [v])) for k, v in values.items()}
    return SubElement(parent, tag, text)


def _text(root: Element) -> str:
    indent(root)
    return tostring(root, "unicode") + "\n"


def mujoco_tree(body: Body, step: float) -> Element:
    """With its root at the origin, and no actuators."""
    root = Element("mujoco")
    _add(root, "compiler", angle="radian")
    _add(root, "size", memory="4M")
    options = _add(root, "option", timestep=step, gravity=(0, 0, -GRAVITY), tolerance=1e-6)
    _add(options, "flag", autoreset="disable", island="disable")
    defaults, soft = _add(root, "default"), (_CONTACT_SECONDS, 1)
    _add(defaults, "geom", friction=FRICTION, solref=soft, contype=1, conaffinity=0)
    rigid = {"solreffriction": (0, -1 / step), "solimpfriction": (0.999, 0.999, 1)}
    _add(defaults, "joint", armature=ROTOR, frictionloss=DRAG, solreflimit=soft, **rigid)
    elements = {-1: _add(root, "worldbody")}
    _add(elements[-1], "geom", type="plane", size=(0, 0, 1), contype=0, conaffinity=1)
    for index, part in enumerate(body):
        rotation, centre = (part.rotation[3], *part.rotation[:3]), (0, 0, part.length / 2)
        own = elements[index] = _add(
            elements[part.parent],
            "body",
            name=f"part{index}",
            pos=(0, 0, part.offset),
            quat=rotation,
        )
        _add(own, "inertial", pos=centre, mass=part.mass, diaginertia=part.inertia)
        _add(own, "geom", type="capsule", pos=centre, size=(RADIUS, part.length / 2))
        for port, axis in enumerate(part.axes):
            name = f"part{index}_motor{port}"
            _add(own, "joint", name=name, axis=axis.direction, range=(-axis.stop, axis.stop))
    _add(elements[0], "freejoint")
    return root


def mjcf(body: Body, name: str) -> str:
    """Each joint has a servo that takes its target angle, much like the motor it evolved with."""
    root = mujoco_tree(body, _STEP)
    root.set("model", name)
    next(root.iter("body")).set("pos", f"0 0 {0.05 - lowest_point(body, body[0].rotation)}")
    next(root.iter("option")).set("integrator", "implicitfast")
    actuators, stiffness = _add(root, "actuator"), TORQUE / 5
    for index, part in enumerate(body):
        for port, axis in enumerate(part.axes):
            joint, gains = (
                f"part{index}_motor{port}",
                {"kp": axis.response * stiffness, "kv": stiffness},
            )
            limits = {"ctrlrange": (-axis.stop, axis.stop), "forcerange": (-TORQUE, TORQUE)}
            _add(actuators, "position", name=joint, joint=joint, **gains, **limits)
    return _text(root)


def _link(root: Element, name: str, mass: float, inertia: Any, height: float) -> Element:
    inertial = _add(link := _add(root, "link", name=name), "inertial")
    _add(inertial, "origin", xyz=(0, 0, height))
    _add(inertial, "mass", value=mass)
    diagonal = dict(zip(("ixx", "iyy", "izz"), inertia, strict=True))
    _add(inertial, "inertia", **diagonal, ixy=0, ixz=0, iyz=0)
    return link


def _capsule(root: Element, name: str, part: Part) -> None:
    """A cylinder and two spheres, since URDF has no capsule."""
    link = _link(root, name, part.mass, part.inertia, part.length / 2)
    _add(_add(link, "contact"), "lateral_friction", value=FRICTION)
    pieces = [("cylinder", 0.5, {"length": part.length}), ("sphere", 0, {}), ("sphere", 1, {})]
    for role in ("visual", "collision"):
        for kind, along, size in pieces:
            _add(piece := _add(link, role), "origin", xyz=(0, 0, along * part.length))
            _add(_add(piece, "geometry"), kind, radius=RADIUS, **size)


def urdf(body: Body, name: str) -> str:
    """URDF has one axis a joint, so links with no mass to speak of lie between a part's hinges."""
    root = Element("robot", name=name)
    _capsule(root, "part0", body[0])
    for index, part in enumerate(body[1:], 1):
        parent = f"part{part.parent}"
        for port, axis in enumerate(part.axes):
            last = port == len(part.axes) - 1
            child = f"part{index}" if last else f"part{index}_gimbal{port}"
            if last:
                _capsule(root, child, part)
            else:
                _link(root, child, _GIMBAL_MASS, [ROTOR] * 3, 0)
            joint = _add(root, "joint", name=f"part{index}_motor{port}", type="revolute")
            _add(joint, "parent", link=parent)
            _add(joint, "child", link=child)
            if not port:
                with warnings.catch_warnings(action="ignore"):  # at gimbal lock any answer will do
                    turn = Rotation.from_quat(part.rotation).as_euler("xyz")
                _add(joint, "origin", xyz=(0, 0, part.offset), rpy=tuple(turn.tolist()))
            _add(joint, "axis", xyz=axis.direction)
            _add(
                joint, "limit", lower=-axis.stop, upper=axis.stop, effort=TORQUE, velocity=_FASTEST
            )
            parent = child
    return _text(root)
