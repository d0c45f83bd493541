"""Opens a bundle, which may have come in someone else's run."""

import base64
import json
import re
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element, indent, tostring

import numpy as np

from bitbeast.physics.model import Gearing, Loop, Vector
from bitbeast.physics.reading import elements as xml
from bitbeast.physics.reading.elements import OURS, number
from bitbeast.physics.reading.repairs import fix
from bitbeast_model.documents import MAX_FILE_BYTES
from bitbeast_tools.cache import cached
from bitbeast_tools.errors import InputError

ROBOT, REPAIRS = "robot.urdf", "repairs.json"
_MESH = re.compile(r"mesh\d+\.(obj|stl|dae)")
_FRAME_MASS = 1e-4
"""Of the robot's mass, for a link that was stored with none. PyBullet would give it 1 kg."""


@dataclass(frozen=True)
class Limits:
    """Of a movable joint. One that the file leaves out, or gives as 0, is None."""

    name: str
    kind: str
    low: float | None
    high: float | None
    effort: float | None
    velocity: float | None
    follows: Gearing | None = None
    passive: bool = False
    start: float | None = None
    armature: float = 0.0
    spring: tuple[float, float] = (0.0, 0.0)

    @property
    def unit(self) -> str:
        return "m" if self.kind == "prismatic" else "rad"

    @property
    def ends(self) -> tuple[float, float]:
        return (-np.inf, np.inf) if self.low is None or self.high is None else (self.low, self.high)

    @property
    def neutral(self) -> float:
        """Where its file starts it, or else as near to 0 as it can be."""
        return min(max(self.start or 0.0, self.ends[0]), self.ends[1])


@dataclass(frozen=True)
class Description:
    """`shapeless` links have no usable inertia, and take that of their collision shape."""

    path: Path
    joints: list[Limits]
    solid: list[str]
    shapeless: list[str]
    anchored: bool
    grips: dict[str, float]
    """The friction of each link whose <contact> gives one."""
    mass: float
    repairs: list[str]
    loops: tuple[Loop, ...]
    orientation: Vector


def _limits(joint: Element) -> Limits:
    name, kind = joint.get("name", ""), joint.get("type", "")
    keys = ("lower", "upper", "effort", "velocity")
    low, high, effort, velocity = (number(joint, "limit", key) or 0.0 for key in keys)
    endless = kind == "continuous" or low > high
    follows = None
    if (mimic := joint.find("mimic")) is not None:
        factor, offset = (number(joint, "mimic", key) or 0.0 for key in ("multiplier", "offset"))
        follows = Gearing(mimic.get("joint", ""), factor, offset)
    keys = ("passive", "armature", "stiffness", "rest")
    passive, armature, stiffness, rest = (number(joint, OURS, key) or 0.0 for key in keys)
    return Limits(
        name,
        kind,
        low=None if endless else low,
        high=None if endless else high,
        effort=abs(effort) or None,
        velocity=abs(velocity) or None,
        follows=follows,
        passive=bool(passive or follows),
        start=number(joint, OURS, "start"),
        armature=armature,
        spring=(stiffness, rest),
    )


def _movable(robot: Element) -> list[Element]:
    return [joint for joint in robot.findall("joint") if joint.get("type") != "fixed"]


def joints_of(files: Mapping[str, str]) -> list[Limits]:
    return list(map(_limits, _movable(xml.parse(files.get(ROBOT, "")))))


def _lock(robot: Element, locked: Mapping[str, float]) -> None:
    """A joint that is geared to a fixed one is fixed too."""
    joints = _movable(robot)
    free = {joint.get("name") for joint in joints} - locked.keys()
    for joint, own in zip(joints, map(_limits, joints), strict=True):
        if own.name in locked:
            fix(joint, locked[own.name])
        elif own.follows and own.follows.joint not in free:
            fix(joint, own.follows.at(locked.get(own.follows.joint, 0.0)))


def _mend_inertias(robot: Element, solid: list[str], mass: float, repair: xml.Repairs) -> list[str]:
    """Returns the solid links whose inertia is unusable."""
    shapeless = []
    for link in robot.findall("link"):
        least, middle, most = np.linalg.eigvalsh(xml.inertia_of(link))
        own, name = number(link, "inertial/mass", "value"), link.get("name", "")
        if not (own and least > 0 and most <= least + middle):
            shapeless += [name] * bool(own and name in solid)
            xml.weigh(link, own := own or _FRAME_MASS * mass, np.eye(3) * (own * 1e-3))
            mended = "take that of their shapes" if name in shapeless else "are small balls"
            repair(f"with no usable inertia, these {mended}: {{}}", link)
    return shapeless


def _unpacked(robot: Element, files: Mapping[str, str]) -> Path:
    meshes = {e.get("filename", "") for e in robot.iter() if "filename" in e.attrib}
    if not all(_MESH.fullmatch(name) and name in files for name in meshes):
        raise InputError("it names a file that was not stored with it")

    def unpack(folder: Path) -> None:
        for name in meshes:
            try:
                packed = base64.b64decode(files[name])
                data = zlib.decompressobj().decompress(packed, MAX_FILE_BYTES)
            except (ValueError, zlib.error):
                raise InputError(f"its stored {name} is damaged") from None
            (folder / name).write_bytes(data)

    indent(robot, "")  # PyBullet breaks a long line, even within a number
    stored = [files[name] for name in sorted(meshes)]
    return cached("robot", {ROBOT: tostring(robot, "unicode")}, unpack, recipe=stored) / ROBOT


def describe(files: Mapping[str, str], locked: Mapping[str, float]) -> Description:
    """With the `locked` joints fixed at those angles."""
    robot, repair = xml.parse(files.get(ROBOT, "")), xml.Repairs()
    base, links = xml.base_of(robot), robot.findall("link")
    if len(links) > xml.MAX_LINKS:
        raise InputError(f"it has {len(links)} links, and the limit is {xml.MAX_LINKS}")
    _lock(robot, locked)
    if not (joints := list(map(_limits, _movable(robot)))):
        raise InputError("it has no movable joint" + " that is not locked" * bool(locked))
    solid = [link.get("name", "") for link in robot.findall("link[collision]")]
    mass = sum(number(link, "inertial/mass", "value") or 0 for link in links)
    anchored = "anchored" in robot.attrib or base.get("name") == "world"
    anchored |= number(base, "inertial/mass", "value") == 0 and base.get("name") in solid
    shapeless = _mend_inertias(robot, solid, mass, repair)
    grips = {
        link.get("name", ""): grip
        for link in links
        if (grip := number(link, "contact/lateral_friction", "value")) is not None
    }
    loops = tuple(
        Loop(
            e.get("first", ""),
            e.get("second", ""),
            *(xml.vector(e, ".", k) for k in ("here", "there")),
        )
        for e in robot.findall("loop")
    )
    repairs = [*json.loads(files.get(REPAIRS, "[]")), *repair.sentences()]
    path, orientation = _unpacked(robot, files), xml.vector(robot, OURS, "orientation")
    return Description(
        path, joints, solid, shapeless, anchored, grips, mass, repairs, loops, orientation
    )
