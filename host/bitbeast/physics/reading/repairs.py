"""Mends what has one sensible meaning. docs/robot-files.md lists the repairs."""

import math
from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from xml.etree.ElementTree import Element

import numpy as np

from bitbeast.physics.model import GRAVITY, Pose, Shape
from bitbeast.physics.reading import elements as xml
from bitbeast.physics.reading.elements import Repairs, label, number
from bitbeast.physics.scene import outline
from bitbeast_tools.errors import InputError

_ENDLESS = 1000.0
"""Radians or metres between two limits that are meant as none."""
_SLIDING = 0.1
"""The most friction that a link has if it is meant to slide."""
_FRAME, _GIMBAL = 1e-7, 1e-4
"""Of the robot's mass, for a link that marks a frame, and for one between two joints."""
_WATER = 1000.0  # kg/m3
_ROUNDING = 0.1
"""How far rounding may have taken a thin plate's inertia beyond the possible."""


def _stack(robot: Element, joint: Element, axes: list[tuple[str, int]]) -> None:
    """Replace `joint` by a chain of joints. `axes` has the type and the axis of each."""
    parent, name = xml.end(joint, "parent"), joint.get("name")
    robot.remove(joint)
    for place, (kind, axis) in enumerate(axes):
        own = f"{name}_{'along_' * (kind == 'prismatic')}{'xyz'[axis]}"
        child = xml.end(joint, "child")
        if place < len(axes) - 1:
            xml.add(robot, "link", name=(child := f"{own}_gimbal"))
        new = xml.join(robot, own, kind, parent, parent := child)
        new.extend(joint.findall("origin") * (not place))
        new.extend(deepcopy(each) for each in joint if each.tag in ("dynamics", "limit", xml.OURS))
        xml.add(new, "axis", xyz=np.eye(3)[axis])


def _limits(joint: Element, repair: Repairs) -> None:
    if (limit := joint.find("limit")) is None:
        limit = xml.add(joint, "limit")
    low, high = (number(joint, "limit", key) for key in ("lower", "upper"))
    slides = joint.get("type") == "prismatic"
    unset = not (low or high or number(joint, "limit", "velocity"))  # as a CAD exporter leaves them
    if joint.get("type") == "continuous":
        low = high = None
    elif (low is None) != (high is None):
        raise InputError(
            f"its {label(joint)} has no {'lower' if low is None else 'upper'} limit, "
            "and needs both or neither"
        )
    elif (
        low is None
        or high is None
        or abs(high - low) >= _ENDLESS
        or (low, high) == (0, -1)
        or unset
    ):
        low = high = None
        repair("with no limits or huge ones, these move freely: {}", joint)
    elif not slides and max(-low, high) in range(30, 361, 15):
        raise InputError(
            f"the limits {low:g} and {high:g} of its {label(joint)} look like degrees; give radians"
        )
    elif low > high:
        low, high = high, low
        repair("the limits were the wrong way round, and are swapped, on {}", joint)
    elif low == high:
        repair("with no room between their limits, these are fixed: {}", joint)
        return fix(joint, low)
    if low is None and not slides:
        joint.set("type", "continuous")
    xml.put(limit, "lower", 0.0 if low is None else low)  # which PyBullet takes for no limits
    xml.put(limit, "upper", -1.0 if high is None else high)
    return None


def fix(joint: Element, angle: float) -> None:
    """Turn a movable joint into a fixed one, at that angle."""
    if angle:
        moved = Pose.along(
            xml.vector(joint, "axis", "xyz"), angle, joint.get("type") == "prismatic"
        )
        xml.place(joint, xml.origin(joint).then(moved))
    joint.set("type", "fixed")
    xml.remove(joint, "axis", "limit", "dynamics", "mimic", xml.OURS)


def mend_casters(robot: Element, repair: Repairs) -> None:
    """Gazebo's other frictions suit its own solver, but one of nearly 0 is meant to slide."""
    bare = {
        link.get("name"): link for link in robot.findall("link") if link.find("contact") is None
    }
    for note in robot.findall("gazebo[mu1]"):
        with suppress(InputError, KeyError):
            grip = max(number(note, key, "value") or 0.0 for key in ("mu1", "mu2"))
            if 0 <= grip <= _SLIDING:
                link = bare.pop(note.get("reference"))
                xml.add(xml.add(link, "contact"), "lateral_friction", value=grip)
                repair("these slide, as their <gazebo> friction says: {}", link)


def mend_joints(robot: Element, repair: Repairs) -> None:
    for joint in robot.findall("joint"):
        joint.set("type", kind := joint.get("type", "").strip().lower())
        base = xml.base_of(robot) if kind == "floating" else robot
        if (
            kind == "floating"
            and len(list(xml.beyond(robot, xml.end(joint, "child"))))
            == len(robot.findall("link")) - 1
        ):
            robot.remove(joint)
            robot.remove(base)
            repair("the floating joint {} is left out, as a base moves freely anyway", joint)
        elif kind == "spherical":
            kind = "continuous" if number(joint, "limit", "upper") is None else "revolute"
            _stack(robot, joint, [(kind, axis) for axis in range(3)])
            repair("these ball joints each become three hinges: {}", joint)
        elif kind not in ("fixed", "revolute", "continuous", "prismatic"):
            raise InputError(
                f"its {label(joint)} is {kind or 'of no type'}; "
                "stack revolute or prismatic joints instead"
            )
    for joint in robot.findall("joint"):
        if joint.get("type") == "fixed":
            fix(joint, 0)
            continue
        if (axis := joint.find("axis")) is None:
            axis = xml.add(joint, "axis", xyz=(1.0, 0.0, 0.0))
        if not (length := math.hypot(*(along := xml.vector(joint, "axis", "xyz")))):
            raise InputError(f"the axis of its {label(joint)} is 0 0 0, which has no direction")
        xml.put(axis, "xyz", np.divide(along, length))
        if abs(length - 1) > 1e-3:
            repair("the axis is scaled to a length of 1 on {}", joint)
        _limits(joint, repair)
    _mimics(robot, repair)


def _mimics(robot: Element, repair: Repairs) -> None:
    joints = {joint.get("name"): joint for joint in robot.findall("joint")}
    for joint in robot.findall("joint[mimic]"):
        if joint.findall("mimic")[0].get("joint") not in joints:
            xml.remove(joint, "mimic")
            repair("these mimic a joint that is not there, and move by themselves: {}", joint)
    for joint in robot.findall("joint[mimic]"):
        leader, factor, offset = joint, 1.0, 0.0
        for _ in joints:
            if (mimic := leader.find("mimic")) is None:
                break
            offset += factor * float(mimic.get("offset", 0))
            factor *= float(mimic.get("multiplier", 1))
            leader = joints[mimic.get("joint")]
        else:
            raise InputError(f"its {label(joint)} mimics itself")
        xml.remove(joint, "mimic")
        xml.add(joint, "mimic", joint=leader.get("name"), multiplier=factor, offset=offset)
        repair("these are geared to the joints that they mimic, and have no motor: {}", joint)


def _outlines(link: Element, hulls: Mapping[str, np.ndarray]) -> list[np.ndarray]:
    found = []
    for collision in link.findall("collision"):
        (shape, *_), pose = collision.findall("geometry/*"), xml.origin(collision)
        if shape.tag == "mesh":
            found.append(pose.apply(hulls[shape.attrib["filename"]]))
        else:
            sizes = [
                float(n) for key in ("size", "radius", "length") for n in shape.get(key, "").split()
            ]
            size = tuple(each / (1 + (shape.tag == "box")) for each in sizes)
            found.append(outline(Shape(shape.tag, size, pose)))  # type: ignore[arg-type]
    return found


def _round_up_inertia(link: Element, mass: float, repair: Repairs) -> None:
    """No real body has a moment that is below 0, or above the sum of the other two."""
    least, middle, most = np.linalg.eigvalsh(inertia := xml.inertia_of(link))
    excess = max(most - least - middle, -least)
    if middle > 0 and -1e-9 * most < excess < _ROUNDING * most:
        xml.weigh(link, mass, inertia + np.eye(3) * (excess + 1e-5 * most))
        if excess > 1e-4 * most:
            repair("the inertia was just beyond the possible, and is rounded up, on {}", link)


def mend_masses(robot: Element, hulls: Mapping[str, np.ndarray], repair: Repairs) -> bool:
    """Give each link a mass, and each motor an effort. Returns whether the base is anchored.

    Links that fixed joints hold together form a group. A group with no mass at all gets that of
    its shapes, at the density of the rest of the robot.
    """
    from scipy.spatial import ConvexHull

    links, base = {link.get("name", ""): link for link in robot.findall("link")}, xml.base_of(robot)
    masses = {name: number(link, "inertial/mass", "value") or 0.0 for name, link in links.items()}
    shapes = {name: _outlines(link, hulls) for name, link in links.items()}
    volumes = {
        n: sum(ConvexHull(each, qhull_options="QJ").volume for each in own)
        for n, own in shapes.items()
    }
    known = [name for name in links if masses[name] and volumes[name]]
    density = (
        sum(map(masses.__getitem__, known)) / sum(map(volumes.__getitem__, known))
        if known
        else _WATER
    )
    heads = [
        base.get("name", ""),
        *(xml.end(j, "child") for j in robot.findall("joint") if j.get("type") != "fixed"),
    ]
    groups = [list(xml.beyond(robot, head, "fixed")) for head in heads]
    anchored = base.get("name") == "world"
    if not anchored and not any(masses[name] for name in groups[0]):
        stated = any(number(links[name], "inertial/mass", "value") == 0 for name in groups[0])
        if anchored := stated or not any(volumes[name] for name in groups[0]):
            repair("the base {} has no mass, so it is fixed to the world", base)
    for group in groups[anchored:]:
        for name in [] if any(masses[each] for each in group) else filter(volumes.get, group):
            masses[name], points = density * volumes[name], np.vstack(shapes[name])
            middle = (points.min(axis=0) + points.max(axis=0)) / 2
            xml.place(xml.weigh(links[name], masses[name], np.zeros(9)), Pose(tuple(middle)))
            repair(
                f"with no mass, these get that of their shapes at {density:.0f} kg/m3: {{}}",
                links[name],
            )
    if not (total := sum(masses.values())):
        raise InputError("none of its links has a mass or a shape")
    fixed = {name for group in groups if any(masses[each] for each in group) for name in group}
    for name, link in links.items():
        if masses[name]:
            _round_up_inertia(link, masses[name], repair)
        else:
            mass = total * (_GIMBAL if name in heads[1:] and name not in fixed else _FRAME)
            xml.weigh(link, mass, np.eye(3) * mass * 1e-3)
            repair("with no mass, these get next to none: {}", link)
    if not anchored and not any(volumes.values()):
        repair("it has no shape to stand on, so it is fixed to the world")
        anchored = True
    length = sum(math.hypot(*xml.vector(j, "origin", "xyz")) for j in robot.findall("joint"))
    widths = [float(np.ptp(each, axis=0).max()) for own in shapes.values() for each in own]
    lever = length / len(heads) + max(widths, default=0) / 4
    _efforts(robot, total * GRAVITY, lever or 1.0, repair)
    return anchored


def _efforts(robot: Element, weight: float, lever: float, repair: Repairs) -> None:
    """A motor whose strength is not given can carry the whole robot."""
    for joint in robot.findall("joint[limit]"):
        idle = joint.find("mimic") is not None or joint.find(f"{xml.OURS}[@passive]") is not None
        if not idle and not number(joint, "limit", "effort"):
            slides = joint.get("type") == "prismatic"
            effort = float(f"{2 * weight if slides else weight * lever:.2g}")
            xml.put(joint.findall("limit")[0], "effort", effort)
            given = f"{effort:g} {'N' if slides else 'N m'}"
            repair(
                f"with no effort, or one of 0, these get {given} unless you give `effort`: {{}}",
                joint,
            )
