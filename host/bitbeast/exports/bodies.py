"""An evolved body, for other simulators. A joint has the name of the motor that drives it."""

import warnings
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from bitbeast.exports import ExportRequest, Files
from bitbeast.physics.model import Link, RobotModel, rotation_of
from bitbeast.runs.specimen import Specimen
from bitbeast.tasks.creature import Creature
from bitbeast.tasks.creature.body import RADIUS, ROTOR, TORQUE, above_ground, length_of, stops_of
from bitbeast_tools.errors import InputError

_STEP, _GIMBAL_MASS, _FASTEST = 0.005, 1e-9, 100.0


def _body(request: ExportRequest) -> tuple[RobotModel, str]:
    specimen = Specimen.of(request.source)
    if not isinstance(task := specimen.task, Creature):
        raise InputError(f"{task.name} evolves no body; urdf and mjcf are for creature")
    name = "body" if request.name == ExportRequest.name else request.name
    return task.encoding.develop(specimen.genome).body._replace(obstacles=()), name


def mjcf(request: ExportRequest) -> tuple[Files, dict[str, Any]]:
    """Each joint has a servo that takes its target angle, much like the motor it evolved with."""
    from bitbeast.physics.mujoco import mujoco, specify

    body, name = _body(request)
    spec, stiffness = specify(body, _STEP), TORQUE / 5
    spec.modelname, spec.option.integrator = name, mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.worldbody.first_body().pos = above_ground(body, body.links[0].pose.rotation).position
    for joint, stop, motor in zip(body.joints, stops_of(body), body.actuators, strict=True):
        limits = {"ctrlrange": (-stop, stop), "forcerange": (-TORQUE, TORQUE)}
        servo = spec.add_actuator(
            name=joint.name, target=joint.name, trntype=mujoco.mjtTrn.mjTRN_JOINT, **limits
        )
        servo.gainprm[0], servo.biastype = motor.response * stiffness, mujoco.mjtBias.mjBIAS_AFFINE
        servo.biasprm[:3] = 0, -servo.gainprm[0], -stiffness
    spec.compile()
    return {f"{name}.xml": spec.to_xml()}, {}


def _add(parent: Element, tag: str, **values: Any) -> Element:
    text = {k: " ".join(map(str, v if isinstance(v, tuple) else [v])) for k, v in values.items()}
    return SubElement(parent, tag, text)


def _link(root: Element, name: str, mass: float, inertia: Any, height: float) -> Element:
    inertial = _add(link := _add(root, "link", name=name), "inertial")
    _add(inertial, "origin", xyz=(0, 0, height))
    _add(inertial, "mass", value=mass)
    diagonal = dict(zip(("ixx", "iyy", "izz"), inertia, strict=True))
    _add(inertial, "inertia", **diagonal, ixy=0, ixz=0, iyz=0)
    return link


def _capsule(root: Element, part: Link) -> None:
    """A cylinder and two spheres, since URDF has no capsule."""
    link = _link(root, part.name, part.mass, part.inertia, (length := length_of(part)) / 2)
    _add(_add(link, "contact"), "lateral_friction", value=part.friction)
    pieces = [("cylinder", 0.5, {"length": length}), ("sphere", 0, {}), ("sphere", 1, {})]
    for role in ("visual", "collision"):
        for kind, along, size in pieces:
            _add(piece := _add(link, role), "origin", xyz=(0, 0, along * length))
            _add(_add(piece, "geometry"), kind, radius=RADIUS, **size)


def urdf(request: ExportRequest) -> tuple[Files, dict[str, Any]]:
    """URDF has one axis a joint, so links with no mass to speak of lie between a part's hinges."""
    body, name = _body(request)
    root, stops = Element("robot", name=name), iter(stops_of(body))
    for part in body.links:
        _capsule(root, part)
        parent = body.links[part.parent].name
        for port, (hinge, stop) in enumerate(zip(part.joints, stops, strict=False)):
            child = part.name if hinge is part.joints[-1] else f"{part.name}_gimbal{port}"
            if child != part.name:
                _link(root, child, _GIMBAL_MASS, [ROTOR] * 3, 0)
            joint = _add(root, "joint", name=hinge.name, type="revolute")
            _add(joint, "parent", link=parent)
            _add(joint, "child", link=(parent := child))
            if not port:
                with warnings.catch_warnings(action="ignore"):  # at gimbal lock any answer will do
                    turn = rotation_of(part.pose.rotation).as_euler("xyz")
                _add(joint, "origin", xyz=part.pose.position, rpy=tuple(turn.tolist()))
            _add(joint, "axis", xyz=hinge.axis)
            _add(joint, "limit", lower=-stop, upper=stop, effort=TORQUE, velocity=_FASTEST)
    indent(root)
    return {f"{name}.urdf": tostring(root, "unicode") + "\n"}, {}
