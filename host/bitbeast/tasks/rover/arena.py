"""Arenas: small TOML files of walls and pillars."""

import math
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from bitbeast.tasks.rover.body import RADIUS, WALL
from bitbeast_model.documents import Document, check_version, parse_toml, read_text
from bitbeast_tools.errors import InputError, unknown

VERSION, MAX_OBSTACLES, MAX_SIDE = 1, 2000, 1000
_SHIPPED = {
    entry.name.removesuffix(".toml"): entry for entry in (files(__package__) / "arenas").iterdir()
}

Two = Annotated[list[float], Field(min_length=2, max_length=2)]
Three = Annotated[list[float], Field(min_length=3, max_length=3)]
Four = Annotated[list[float], Field(min_length=4, max_length=4)]


class Arena(Document):
    """Walls run round the rectangle from the origin to `size`."""

    version: int = VERSION
    size: Two
    start: Three
    goal: Two | None = None
    walls: list[Four] = Field([], max_length=MAX_OBSTACLES)
    pillars: list[Three] = Field([], max_length=MAX_OBSTACLES)

    def obstacles(self) -> dict[str, list[float]]:
        """Each is all within a radius of a line: x, y, x, y, radius."""
        (x, y), sides = self.size, ("south", "east", "north", "west")
        corners: list[list[float]] = [[0, 0], [x, 0], [x, y], [0, y], [0, 0]]
        return {
            **{f"the {s} wall": [*corners[n], *corners[n + 1], WALL] for n, s in enumerate(sides)},
            **{f"walls[{n}], {wall}": [*wall, WALL] for n, wall in enumerate(self.walls)},
            **{f"pillars[{n}], {at}": [*at[:2], *at] for n, at in enumerate(self.pillars)},
        }

    def _problems(self) -> Iterator[str]:
        width, depth = self.size
        if not all(1 <= side <= MAX_SIDE for side in self.size):
            yield f"each side of size must be 1 to {MAX_SIDE:,} metres, not {self.size}"
        places = {"start": self.start[:2]} | ({"goal": self.goal} if self.goal else {})
        lines = {f"the {name}, {at}": [*at, *at, 1] for name, at in places.items()}
        for name, (*ends, radius) in (lines | self.obstacles()).items():
            if not all(0 <= x <= width and 0 <= y <= depth for x, y in (ends[:2], ends[2:])):
                yield f"{name}, lies outside the arena, which is {width:g} by {depth:g}"
            if not 0.01 <= radius <= MAX_SIDE:
                yield f"{name}, needs a radius of at least 0.01"
        for what, at in places.items():
            for name, obstacle in self.obstacles().items():
                if _gap(at, obstacle) < RADIUS:
                    yield f"a robot of radius {RADIUS} at the {what}, {at}, would be inside {name}"


def _gap(at: list[float], obstacle: list[float]) -> float:
    first, along = np.array(obstacle[:2]), np.subtract(obstacle[2:4], obstacle[:2])
    share = np.clip((at - first) @ along / (along @ along or 1), 0, 1)
    return math.dist(at, first + share * along) - obstacle[4]


def is_shipped(name: str) -> bool:
    return name.strip().lower() in _SHIPPED


def read_arena(name: str) -> str:
    if is_shipped(name):
        return _SHIPPED[name.strip().lower()].read_text(encoding="utf-8")
    if not Path(name).suffix and not Path(name).exists():
        raise InputError(f"{unknown('arena', Path(name).name, _SHIPPED)} (or name a .toml file)")
    return read_text(Path(name))


def parse_arena(text: str, name: str) -> Arena:
    data = parse_toml(text, f"the arena {name}")
    try:
        check_version(data, "arena", VERSION)
        arena = Arena.parse(data)
    except InputError as error:
        raise InputError(f"the arena {name}: {error}") from None
    for problem in arena._problems():
        raise InputError(f"the arena {name}: {problem}")
    return arena
