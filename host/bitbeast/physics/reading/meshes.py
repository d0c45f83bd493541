"""Finds and reads meshes. Both engines collide only convex shapes, so each is kept as its hull."""

import io
import re
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from bitbeast.physics.scene import Hull
from bitbeast_model.documents import read_bytes
from bitbeast_tools.errors import InputError

MOST_CORNERS = 128
_MOST_PIECES, _THINNEST = 16, 1e-3
_KINDS = ("obj", "stl", "dae", "ply", "glb", "off")


def _caseless(folder: Path, parts: tuple[str, ...]) -> Path | None:
    """A file made on Windows may name another in any case."""
    for part in parts:
        if not (found := folder / part).exists():
            alike = (each for each in folder.glob("*") if each.name.lower() == part.lower())
            if not (found := next(alike, found)).exists():
                return None
        folder = found
    return folder if folder.is_file() else None


def find(name: str, description: Path) -> Path:
    """A package:// path is looked for in each folder above, with and without its package."""
    parts = Path(re.sub(r"^(package|model|file)://", "", name.replace("\\", "/"))).parts
    for folder in description.absolute().parents:
        for tail in [parts, parts[1:]] if "://" in name else [parts]:
            if found := _caseless(folder, tail):
                return found
    raise InputError(f"its mesh {name} is missing")


def hull(points: np.ndarray) -> np.ndarray:
    """Its corners, or those that stick out most. A flat one gets some thickness."""
    from scipy.spatial import ConvexHull

    centred = points - points.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1].T
    least = _THINNEST * (extents := np.ptp(centred @ axes.T, axis=0)).max()
    for axis in axes[extents < least]:
        points = np.vstack([points + axis * least, points - axis * least])
    return points[ConvexHull(points, qhull_options=f"QJ TA{MOST_CORNERS - 4}").vertices]


def metres_in(scene: Any, kind: str) -> float:
    """Of one unit of a trimesh scene. Only DAE says what its unit is."""
    from trimesh.units import unit_conversion

    return unit_conversion(scene.units or "meters", "meters") if kind == "dae" else 1


@lru_cache(maxsize=512)
def _pieces(data: bytes, kind: str) -> list[np.ndarray]:
    import trimesh

    scene: Any = trimesh.load_scene(
        io.BytesIO(data), kind, process=False, split_objects=True, skip_materials=True
    )
    metres = metres_in(scene, kind)
    clouds = [np.array(each.vertices) * metres for each in scene.dump() if len(each.vertices)]
    # Only OBJ is used for a shape that was cut into convex pieces.
    apart = kind == "obj" and len(clouds) <= _MOST_PIECES
    return [
        hull(each)
        for each in (clouds if apart else [np.vstack(clouds)])
        if np.ptp(each, axis=0).any()
    ]


def pieces(file: Path) -> list[np.ndarray]:
    """The corners of each of its hulls."""
    if (kind := file.suffix.lower()[1:]) not in _KINDS:
        raise InputError(f"its mesh {file.name} is none of {', '.join(_KINDS).upper()}")
    data = read_bytes(file)
    try:
        if found := _pieces(data, kind):
            return found
    except Exception as error:  # of whatever kind the format's reader raises
        raise InputError(f"its mesh {file.name} cannot be read: {error!s:.100}") from None
    raise InputError(f"its mesh {file.name} is empty")


def as_obj(corners: np.ndarray) -> str:
    points, faces = Hull(corners).triangles()
    lines = [f"v {x:.7g} {y:.7g} {z:.7g}" for x, y, z in points.tolist()]
    return "\n".join(lines + [f"f {a} {b} {c}" for a, b, c in (faces + 1).tolist()]) + "\n"
