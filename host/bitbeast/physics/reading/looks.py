"""How a robot looks: its visual shapes and their colours, which physics has no use for."""

import base64
import json
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from bitbeast.physics.reading import elements as xml
from bitbeast.physics.reading import meshes
from bitbeast.physics.scene import Hull, Mesh, box, capsule, cylinder
from bitbeast_model.documents import MAX_FILE_BYTES, read_bytes
from bitbeast_tools.errors import InputError

FILE = "looks.json"
Looks = Mapping[str, Sequence[Mesh]]
"""Each link's, in its frame. A colour may be blank. An absent link shows its solid shapes."""

_MOST_FACES, _FEW_FACES = 30_000, 300
"""Of a whole robot; and of a shape that is never simplified."""
_SHOWN_GROUPS = 3
"""MuJoCo's viewer hides the geoms of any further group."""


def _colour(shares: Any) -> str:
    return "#" + bytes(np.round(255 * np.clip(shares[:3], 0, 1)).astype(int).tolist()).hex()


def _convex(points: np.ndarray) -> Mesh:
    return Mesh(*Hull(points).triangles(), "")


def _painted(visual: Any) -> str:
    """The one colour that stands for a trimesh's material or texture, if it has any.

    A middling grey is what modelling tools give to a mesh that nobody painted.
    """
    material = getattr(visual, "material", None)
    if material is None:
        return _colour(visual.main_color / 255) if visual.defined else ""
    image = getattr(material, "image", None) or getattr(material, "baseColorTexture", None)
    if image is None:
        red, green, blue = shares = material.main_color[:3] / 255
        return "" if red == green == blue and 0.39 < red < 0.81 else _colour(shares)
    if max(image.size) <= 2 or visual.uv is None:  # trimesh makes one up for a bare mesh
        return ""
    return _colour(np.median(visual.to_color().vertex_colors, axis=0) / 255)


@lru_cache(maxsize=64)
def _surfaces(file: Path, _contents: int) -> list[Mesh]:
    import trimesh

    scene: Any = trimesh.load_scene(file, file.suffix.lower()[1:], process=False)
    found, metres = [], meshes.metres_in(scene, file.suffix.lower()[1:])
    for each in scene.dump():
        if len(getattr(each, "faces", ())):
            joined = trimesh.Trimesh(each.vertices * metres, each.faces)
            found.append(
                Mesh(np.array(joined.vertices), np.array(joined.faces), _painted(each.visual))
            )
    return found


def _geometry(link: Element, shape: Element, path: Path) -> list[Mesh]:
    def size(key: str, count: int = 1) -> np.ndarray:
        return np.array(xml.numbers(link, shape, key, count))

    match shape.tag:
        case "box":
            return [_convex(box(*size("size", 3) / 2))]
        case "sphere":
            return [_convex(capsule(*size("radius")))]
        case "cylinder" | "capsule":
            draw = cylinder if shape.tag == "cylinder" else capsule
            return [_convex(draw(*size("radius"), *size("length")))]
    file = meshes.find(shape.get("filename", ""), path)
    factors = len(re.findall(r"[^\s,]+", shape.get("scale", "")))
    scale = size("scale", factors) * np.ones(3) if factors else np.ones(3)
    order = slice(None, None, 1 if scale.prod() > 0 else -1)  # a mirror turns faces inside out
    surfaces = _surfaces(file, hash(read_bytes(file)))
    return [Mesh(each.points * scale, each.faces[:, order], each.colour) for each in surfaces]


def _visuals(link: Element, materials: Mapping[Any, Element], path: Path) -> Iterator[Mesh]:
    """A mesh's own colours come before its <material>, as in RViz."""
    for visual in link.findall("visual"):
        names = (each.get("name") for each in visual.findall("material"))
        given = visual.findall("material/color") or [materials[n] for n in names if n in materials]
        colour = _colour(xml.numbers(link, given[0], "rgba", 4)) if given else ""
        for shape in visual.findall("geometry/*"):
            for points, faces, own, _ in _geometry(link, shape, path):
                yield Mesh(xml.origin(visual).apply(points), faces, own or colour)


def of_urdf(robot: Element, path: Path) -> Looks:
    """A link whose <visual> cannot be read is left out. That is no reason to refuse a robot."""
    materials = {
        each.get("name"): colour for each in robot.iter("material") for colour in each.iter("color")
    }
    found = {}
    for link in robot.findall("link"):
        try:
            own = list(_visuals(link, materials, path))
        except Exception:  # of whatever kind a format's reader raises
            continue
        if all(np.isfinite(each.points).all() for each in own):
            found[link.get("name", "")] = own
    return _simplified(found)


def _geom(model: Any, number: int) -> Mesh | None:
    from bitbeast.physics.mujoco import kind_of, pose_of

    geom = model.geom(number)
    size, material = geom.size, geom.matid[0]
    usual = material >= 0 and np.allclose(geom.rgba, (0.5, 0.5, 0.5, 1))
    rgba = model.mat_rgba[material] if usual else geom.rgba
    if geom.group[0] >= _SHOWN_GROUPS or not rgba[3]:
        return None
    match kind_of(geom):
        case "box":
            shape = _convex(box(*size))
        case "sphere":
            shape = _convex(capsule(size[0]))
        case "ellipsoid":
            shape = _convex(capsule(1.0) * size)
        case "capsule":
            shape = _convex(capsule(size[0], 2 * size[1]))
        case "cylinder":
            shape = _convex(cylinder(size[0], 2 * size[1]))
        case "mesh":
            mesh = model.mesh(geom.dataid[0])
            points = model.mesh_vert[mesh.vertadr[0] :][: mesh.vertnum[0]].astype(float)
            shape = Mesh(points, model.mesh_face[mesh.faceadr[0] :][: model.mesh_facenum[mesh.id]])
        case _:
            return None
    pose = pose_of(geom.pos, geom.quat)
    unpainted = material < 0 and np.allclose(rgba, (0.5, 0.5, 0.5, 1))
    return Mesh(pose.apply(shape.points), shape.faces, "" if unpainted else _colour(rgba))


def of_mujoco(model: Any, bodies: Mapping[str, int]) -> Looks:
    """Of those bodies of an `MjModel`."""
    found = {}
    for name, body in bodies.items():
        geoms = (_geom(model, n) for n in np.flatnonzero(model.geom_bodyid == body).tolist())
        found[name] = [each for each in geoms if each]
    return _simplified(found)


def _simplified(looks: Looks) -> Looks:
    """Light enough to keep in a run, and to draw with no graphics card."""
    if not (total := sum(len(mesh.faces) for own in looks.values() for mesh in own)):
        return {}

    def lighter(mesh: Mesh) -> Mesh:
        allowed = max(_FEW_FACES, len(mesh.faces) * _MOST_FACES // total)
        if len(mesh.faces) <= allowed:
            return mesh
        from fast_simplification import simplify

        points, faces = simplify(
            mesh.points, np.ascontiguousarray(mesh.faces), target_count=allowed
        )
        return Mesh(points, faces, mesh.colour) if len(faces) else mesh

    return {link: list(map(lighter, own)) for link, own in looks.items()}


def packed(looks: Looks) -> str:
    plain = {
        link: [[m.points.round(5).tolist(), m.faces.tolist(), m.colour] for m in own]
        for link, own in looks.items()
    }
    text = json.dumps(plain, separators=(",", ":"))
    return base64.b64encode(zlib.compress(text.encode())).decode()


def _checked(points: Any, faces: Any, colour: str) -> Mesh:
    mesh = Mesh(np.array(points, float).reshape(-1, 3), np.array(faces, int).reshape(-1, 3), colour)
    sound = np.isfinite(mesh.points).all() and re.fullmatch("(#[0-9a-f]{6})?", colour)
    if not (sound and 0 <= mesh.faces.min() <= mesh.faces.max() < len(mesh.points)):
        raise ValueError
    return mesh


@lru_cache(maxsize=4)
def unpacked(text: str) -> Looks:
    try:
        plain = json.loads(zlib.decompressobj().decompress(base64.b64decode(text), MAX_FILE_BYTES))
        return {link: [_checked(*each) for each in own] for link, own in plain.items()}
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError, zlib.error):
        raise InputError(f"the robot's stored {FILE} is damaged") from None
