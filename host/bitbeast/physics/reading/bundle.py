"""A robot's files, of any format, as one plain URDF with its hulls, looks and list of repairs."""

import base64
import io
import json
import re
import zlib
from collections.abc import Callable, Mapping
from contextlib import redirect_stderr
from copy import deepcopy
from functools import lru_cache, partial
from pathlib import Path
from unittest.mock import patch
from xml.dom import expatbuilder
from xml.dom.minidom import Document
from xml.etree.ElementTree import Element, tostring

import numpy as np

from bitbeast.physics.reading import elements as xml
from bitbeast.physics.reading import looks, meshes
from bitbeast.physics.reading.checks import check
from bitbeast.physics.reading.description import REPAIRS, ROBOT
from bitbeast.physics.reading.repairs import mend_casters, mend_joints, mend_masses
from bitbeast_model.documents import read_bytes
from bitbeast_tools.errors import InputError

_COMMENT = re.compile(rb"<!--(.*?)(?:-->|\Z)", re.S)


def locate(name: str) -> Path:
    """A file that is not here may be one of PyBullet's own."""
    import pybullet_data

    shipped = Path(pybullet_data.getDataPath(), name)
    return shipped if not Path(name).exists() and shipped.is_file() else Path(name)


def _uncommented(path: Path, repair: xml.Repairs) -> bytes:
    def blank(comment: re.Match[bytes]) -> bytes:
        if b"--" in comment[1] or comment[1].endswith(b"-"):
            repair("a comment has `--` in it, which XML forbids, and is left out")
        return b"\n" * comment[0].count(b"\n")

    data = read_bytes(path)
    return _COMMENT.sub(blank, data if b"\0" in data[:4] else data.rstrip(b"\0"))


def _expanded(path: Path, repair: xml.Repairs) -> Element:
    """A package is a folder above the file, or beside one, unless ROS knows it."""
    import xacro
    from xacrodoc import packages  # which xacro then asks, in place of ROS

    def nearby(name: str) -> str:
        beside = (folder / name for folder in path.absolute().parents)
        return str(next(filter(Path.is_dir, beside), ""))

    def lenient(_: object, filename: str) -> Document:
        """With undeclared prefixes, and without Gazebo's plugins, which name other packages."""
        data = _uncommented(Path(filename), repair).lstrip()
        document = expatbuilder.parseString(data, namespaces=False)
        for plugin in document.getElementsByTagName("plugin"):
            (plugin.parentNode or document).removeChild(plugin)
        return document

    packages.reset()
    named = (
        re.findall(rb"\$\(find\s+([\w.-]+)", read_bytes(file))
        for file in [path, *path.parent.glob("*.xacro")]
    )
    found = {name.decode(): nearby(name.decode()) for names in named for name in names}
    packages.update_package_cache({name: folder for name, folder in found.items() if folder})
    packages.walk_up_from(path.absolute())
    try:
        with redirect_stderr(io.StringIO()), patch.object(xacro, "parse", lenient):
            return xml.parse(xacro.process_file(str(path.absolute())).toxml())
    except InputError:
        raise
    except Exception as error:  # of whatever kind its expressions raise
        raise InputError(f"xacro cannot expand it: {' '.join(str(error).split()):.300}") from None


def _read(
    path: Path, hulls: dict[str, np.ndarray], repair: xml.Repairs
) -> tuple[Element, Callable[[], looks.Looks]]:
    """As URDF, and what reads how it looks."""
    robot = xml.parse(_uncommented(path, repair))
    if robot.tag == "mujoco":
        from bitbeast.physics.reading.mjcf import to_urdf

        return to_urdf(path, hulls, repair)
    robot = _plain(robot, path, repair)
    return robot, partial(looks.of_urdf, deepcopy(robot), path)


def _plain(robot: Element, path: Path, repair: xml.Repairs) -> Element:
    """With any xacro expanded."""

    def unexpanded(element: Element) -> bool:
        return any(
            each.tag.startswith("xacro:") or re.search(r"\$[{(]", "".join(each.attrib.values()))
            for each in element.iter()
        )

    declared = {key[6:] for each in robot.iter() for key in each.attrib if key.startswith("xmlns:")}
    if {each.tag.partition(":")[0] for each in robot.iter() if ":" in each.tag} - declared:
        repair("it uses an XML prefix that it does not declare, in elements that are left out")
    if any(unexpanded(each) for each in robot if each.tag not in ("gazebo", "transmission")):
        return _expanded(path, repair)
    if unexpanded(robot):
        repair("it has `${...}` only where physics does not look, and that is left out")
    return robot


def _hulls(robot: Element, path: Path, hulls: dict[str, np.ndarray], repair: xml.Repairs) -> None:
    """A mesh becomes a <collision> for each of its pieces, at its own scale."""
    for link in robot.findall("link"):
        for collision in link.findall("collision"):
            shape = collision.findall("geometry/*")[0]
            if shape.tag == "mesh" and shape.get("filename") in hulls:
                continue
            sizes = [float(n) for k, v in shape.items() if k != "filename" for n in v.split()]
            if not all(sizes[:1] if shape.tag == "capsule" else sizes):
                link.remove(collision)
                repair("a shape of no size is left out of {}", link)
            elif shape.tag == "mesh":
                link.remove(collision)
                for corners in meshes.pieces(meshes.find(shape.get("filename", ""), path)):
                    hulls[name := f"mesh{len(hulls)}.obj"] = corners * (sizes or 1)
                    (piece := xml.add(link, "collision")).extend(collision.findall("origin"))
                    xml.add(xml.add(piece, "geometry"), "mesh", filename=name)


def _thin(robot: Element, repair: xml.Repairs) -> None:
    """Down to the links that PyBullet can take, by leaving out frames that carry nothing."""
    while len(links := robot.findall("link")) > xml.MAX_LINKS:
        parents = {xml.end(joint, "parent") for joint in robot.findall("joint")}
        fixed = {xml.end(joint, "child"): joint for joint in robot.findall("joint[@type='fixed']")}
        bare = [
            link
            for link in links
            if link.get("name") in fixed.keys() - parents
            and link.find("collision") is None
            and not xml.number(link, "inertial/mass", "value")
        ]
        if not bare:
            raise InputError(f"it has {len(links)} links, and the limit is {xml.MAX_LINKS}")
        robot.remove(bare[-1])
        robot.remove(fixed[bare[-1].attrib["name"]])
        repair(
            f"to keep within {xml.MAX_LINKS} links, these empty ones are left out: {{}}", bare[-1]
        )


def bundle(path: Path) -> dict[str, str]:
    """As text, for an experiment's `files`."""
    hulls, repair = dict[str, np.ndarray](), xml.Repairs()
    robot, read_looks = _read(path, hulls, repair)
    if robot.find("link/collision") is None and robot.find("link/visual") is not None:
        for visual in robot.findall("link/visual"):
            visual.tag = "collision"
        repair("it has no <collision>, so its <visual> shapes are solid")
    mend_casters(robot, repair)
    check(robot)
    xml.base_of(robot)
    mend_joints(robot, repair)
    if all(joint.get("type") == "fixed" for joint in robot.findall("joint")):
        raise InputError("it has no movable joint")
    _thin(robot, repair)
    _hulls(robot, path, hulls, repair)
    robot.attrib = {"name": "robot"} | (
        {"anchored": "1"} if mend_masses(robot, hulls, repair) else {}
    )
    packed = {name: zlib.compress(meshes.as_obj(each).encode()) for name, each in hulls.items()}
    files = {ROBOT: tostring(robot, "unicode"), REPAIRS: json.dumps(repair.sentences())}
    files |= {name: base64.b64encode(data).decode() for name, data in packed.items()}
    if not _is_shipped(path) and (own := read_looks()):
        files[looks.FILE] = looks.packed(own)
    return files


def _is_shipped(path: Path) -> bool:
    import pybullet_data

    return path.is_file() and path.resolve().is_relative_to(
        Path(pybullet_data.getDataPath()).resolve()
    )


@lru_cache(maxsize=4)
def _shipped_looks(path: Path) -> looks.Looks:
    return _read(path, {}, xml.Repairs())[1]()


def looks_of(files: Mapping[str, str], name: str) -> looks.Looks:
    """PyBullet's own robots are on every machine, so their bundles need not hold their looks.

    No other file is read, since a run that names one may be someone else's.
    """
    if looks.FILE in files:
        return looks.unpacked(files[looks.FILE])
    return _shipped_looks(path) if _is_shipped(path := locate(name)) else {}
