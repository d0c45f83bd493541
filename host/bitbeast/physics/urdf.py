"""Reads a URDF file and its meshes, and mends or refuses what PyBullet would silently get wrong."""

import base64
import math
import re
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, SubElement, fromstring, tostring

import numpy as np

from bitbeast_model.documents import MAX_FILE_BYTES, read_bytes
from bitbeast_tools.cache import cached
from bitbeast_tools.errors import InputError

ROBOT = "robot.urdf"
MAX_LINKS, MAX_DEPTH = 128, 16
"""PyBullet drops further links without a word. The depth is that of the XML."""
_MOVABLE = ("revolute", "continuous", "prismatic")
_MESH = re.compile(r"mesh\d+\.(obj|stl|dae)")
_FRAME_MASS = 1e-4
"""Of the robot's mass, for a link that only marks a frame. PyBullet would give it 1 kg."""


@dataclass(frozen=True)
class Limits:
    """Of a movable joint. One that the file leaves out, or gives as 0, is None."""

    name: str
    kind: str
    low: float | None
    high: float | None
    effort: float | None
    velocity: float | None

    @property
    def unit(self) -> str:
        return "m" if self.kind == "prismatic" else "rad"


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


def _parse(data: bytes | str) -> Element:
    try:
        root = fromstring(data.lstrip())
    except (ParseError, LookupError, ValueError) as error:
        raise InputError(f"it is not well-formed XML: {error}") from None
    level = [root]
    for _ in range(MAX_DEPTH):
        level = [child for element in level for child in element]
    if level:
        raise InputError(f"its elements are nested more than {MAX_DEPTH} deep")
    for element in root.iter():
        if "xacro" in element.tag or any("${" in value for value in element.attrib.values()):
            raise InputError(
                "it uses xacro; expand it first, as with `xacro robot.xacro > robot.urdf`"
            )
        element.tag = element.tag.rpartition("}")[2]
    if root.tag != "robot" or root.find("link") is None:
        raise InputError("it holds no <robot> with a <link>")
    return root


def _find_mesh(name: str, urdf: Path) -> Path:
    """A package:// path is looked for in each folder above, with and without its package."""
    plain = Path(re.sub(r"^(package|model|file)://", "", name.replace("\\", "/")))
    tails = [plain, Path(*plain.parts[1:])] if "://" in name else [plain]
    for folder in urdf.absolute().parents:
        for tail in tails:
            if (folder / tail).is_file():
                return folder / tail
    raise InputError(f"its mesh {name} is missing")


def _read_mesh(file: Path) -> bytes:
    """PyBullet takes only the binary form of STL, and loads the other as no shape at all."""
    data = read_bytes(file)
    if file.suffix.lower() != ".stl" or len(data) == 84 + 50 * int.from_bytes(
        data[80:84], "little"
    ):
        return data
    try:
        corners = np.array(
            re.findall(rb"vertex\s+(\S+)\s+(\S+)\s+(\S+)", data, re.I), "<f4"
        ).reshape(-1, 9)
    except ValueError:
        raise InputError(f"its mesh {file.name} is not a sound STL file") from None
    faces = (bytes(12) + face.tobytes() + bytes(2) for face in corners)
    return bytes(80) + len(corners).to_bytes(4, "little") + b"".join(faces)


def locate(name: str) -> Path:
    """A file that is not here may be one of PyBullet's own."""
    import pybullet_data

    shipped = Path(pybullet_data.getDataPath(), name)
    return shipped if not Path(name).exists() and shipped.is_file() else Path(name)


def bundle(path: Path) -> dict[str, str]:
    """What physics needs of the file, and its collision meshes, packed as text."""
    root, meshes = _parse(read_bytes(path)), dict[Path, str]()
    for parent in (root, *root.findall("link")):
        kept = ("link", "joint", "inertial", "collision", "contact")
        parent[:] = [child for child in parent if child.tag in kept]
    for mesh in root.iter("mesh"):
        file = _find_mesh(mesh.get("filename", ""), path)
        mesh.set("filename", meshes.setdefault(file, f"mesh{len(meshes)}{file.suffix.lower()}"))
        if not _MESH.fullmatch(meshes[file]):
            raise InputError(f"its mesh {file.name} is not an OBJ, STL or DAE file")
    if sum(file.stat().st_size for file in meshes) > MAX_FILE_BYTES:
        raise InputError(f"its collision meshes are over {MAX_FILE_BYTES >> 20} MiB; simplify them")
    packed = {name: zlib.compress(_read_mesh(file)) for file, name in meshes.items()}
    return {ROBOT: tostring(root, "unicode")} | {
        name: base64.b64encode(data).decode() for name, data in packed.items()
    }


def _number(owner: Element, tag: str, key: str) -> float | None:
    if (element := owner.find(tag)) is None or (text := element.get(key)) is None:
        return None
    try:
        if math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise InputError(
        f"the {key} of its {owner.tag} {owner.get('name')!r} is {text!r}, not a number"
    )


def _joint(element: Element) -> Limits | None:
    name, kind = element.get("name", ""), element.get("type", "")
    if kind == "fixed":
        return None
    if kind not in _MOVABLE:
        raise InputError(
            f"its joint {name!r} is {kind}; stack revolute or prismatic joints instead"
        )
    if element.find("mimic") is not None:
        raise InputError(
            f"its joint {name!r} has a <mimic>, which PyBullet ignores; "
            "fix the joint, or remove that"
        )
    low, high, effort, velocity = (
        _number(element, "limit", key) for key in ("lower", "upper", "effort", "velocity")
    )
    if kind == "continuous" or (low or 0) > (high or 0):  # which PyBullet takes for no limits
        low = high = None
    elif (low := low or 0.0) == (high := high or 0.0):
        raise InputError(
            f"its joint {name!r} has no room between its limits; make it fixed or continuous"
        )
    return Limits(name, kind, low, high, abs(effort or 0) or None, abs(velocity or 0) or None)


def _root_link(root: Element) -> Element:
    links = {link.get("name"): link for link in root.findall("link")}
    joints = root.findall("joint")
    if len(links) > MAX_LINKS:
        raise InputError(f"it has {len(links)} links, and PyBullet takes {MAX_LINKS}")
    if len(links) < len(root.findall("link")) or len({j.get("name") for j in joints}) < len(joints):
        raise InputError("two of its links or joints have one name")
    parents = {}
    for joint in joints:
        parent, child = (
            next((e.get("link") for e in joint.iter(end)), "") for end in ("parent", "child")
        )
        if parent not in links or child not in links or child in parents:
            raise InputError(f"its joint {joint.get('name')!r} lacks a link, or closes a loop")
        parents[child] = parent
    roots = reached = set(links) - set(parents)
    for _ in links:
        reached = reached | {child for child, parent in parents.items() if parent in reached}
    if len(roots) != 1 or len(reached) < len(links):
        raise InputError("its links do not form one tree")
    return links[roots.pop()]


def _has_inertia(link: Element) -> bool:
    keys = ("ixx", "ixy", "ixz", "ixy", "iyy", "iyz", "ixz", "iyz", "izz")
    matrix = np.reshape([_number(link, "inertial/inertia", key) or 0.0 for key in keys], (3, 3))
    least, middle, most = np.linalg.eigvalsh(matrix)
    return bool(least > 0 and most <= least + middle)


def _set_inertial(link: Element, mass: float) -> None:
    """A ball a decimetre across."""
    origins = link.findall("inertial/origin")
    link[:] = [child for child in link if child.tag != "inertial"]
    (inertial := SubElement(link, "inertial")).extend(origins)
    SubElement(inertial, "mass", value=repr(mass))
    diagonal = dict.fromkeys(("ixx", "iyy", "izz"), repr(mass * 1e-3))
    SubElement(inertial, "inertia", diagonal | dict.fromkeys(("ixy", "ixz", "iyz"), "0"))


def _mend_masses(root: Element, base: Element, repairs: list[str]) -> tuple[list[str], bool]:
    """Returns the links whose inertia is unusable, and whether the base is part of the world."""
    masses = {link: _number(link, "inertial/mass", "value") for link in root.findall("link")}
    solid = {link for link in masses if link.find("collision") is not None}
    anchored = base.get("name") == "world" or (masses[base] == 0 and base in solid)
    shapeless, total = [], sum(mass or 0 for mass in masses.values())
    for link, mass in masses.items():
        if (mass is None and link in solid and not (link is base and anchored)) or (mass or 0) < 0:
            raise InputError(
                f"its link {link.get('name')!r} has no <inertial> with a mass, "
                "so PyBullet would make it 1 kg"
            )
        if not mass or not _has_inertia(link):
            shapeless += [link.get("name", "")] * bool(mass and link in solid)
            _set_inertial(link, mass or _FRAME_MASS * total)
            mended = "takes its inertia from its shape" if link in solid else "is a small ball"
            how = f"no usable inertia, and {mended}" if mass else "no mass, and gets next to none"
            repairs.append(f"the link {link.get('name')!r} has {how}")
    if not total:
        raise InputError("none of its links has a mass")
    return shapeless, anchored


def describe(files: Mapping[str, str]) -> Description:
    """Check a bundle, which may have come in someone else's run, and unpack it into the cache."""
    root = _parse(files.get(ROBOT, ""))
    base = _root_link(root)
    joints = list(filter(None, map(_joint, root.findall("joint"))))
    if not joints:
        raise InputError("it has no movable joint")
    mass = sum(_number(link, "inertial/mass", "value") or 0 for link in root.findall("link"))
    shapeless, anchored = _mend_masses(root, base, repairs := list[str]())
    meshes = {e.get("filename", "") for e in root.iter() if "filename" in e.attrib}
    if not all(_MESH.fullmatch(name) and name in files for name in meshes):
        raise InputError("it names a file that was not stored with it")

    def unpack(folder: Path) -> None:
        for name in meshes:
            try:
                data = zlib.decompressobj().decompress(
                    base64.b64decode(files[name]), MAX_FILE_BYTES
                )
            except (ValueError, zlib.error):
                raise InputError(f"its stored {name} is damaged") from None
            (folder / name).write_bytes(data)

    stored = [files[name] for name in sorted(meshes)]
    folder = cached("robot", {ROBOT: tostring(root, "unicode")}, unpack, recipe=stored)
    solid = [link.get("name", "") for link in root.findall("link[collision]")]
    grips = {
        link.get("name", ""): grip
        for link in root.findall("link")
        if (grip := _number(link, "contact/lateral_friction", "value")) is not None
    }
    return Description(folder / ROBOT, joints, solid, shapeless, anchored, grips, mass, repairs)
