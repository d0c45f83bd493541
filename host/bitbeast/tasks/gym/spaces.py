"""The sensors and motors that an environment's spaces come to."""

import math
from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np

from bitbeast.policies.spaces import Space
from bitbeast_model import Motor
from bitbeast_model.network import MAX_SIGNALS
from bitbeast_tools.errors import InputError

UNBOUNDED = 1e6
_MOST_NESTING, _LARGEST_INTEGER = 16, 32_766


def _parts(space: Any) -> dict[str, Any] | None:
    if not hasattr(space, "spaces"):
        return None
    keyed = isinstance(space.spaces, dict)
    return {
        str(k): part for k, part in (space.spaces.items() if keyed else enumerate(space.spaces))
    }


def _kind(space: Any) -> str:
    """The nearest of Gymnasium's own classes."""
    return next(c.__name__ for c in type(space).__mro__ if c.__module__.startswith("gymnasium."))


def _bounds(space: Any) -> tuple[list[float], list[float]]:
    """The least and the greatest of each number."""
    match _kind(space):
        case "Box":
            return space.low.ravel().tolist(), space.high.ravel().tolist()
        case "MultiBinary":
            return [0] * int(np.prod(space.shape)), [1] * int(np.prod(space.shape))
    starts, counts = np.ravel(space.start), np.ravel(space.nvec if space.shape else space.n)
    return starts.tolist(), (starts + counts - 1).tolist()


def describe(space: Any, role: str, depth: int = 0) -> Space:
    """`role` is observation or action."""
    kind = _kind(space)
    if kind in ("Tuple", "Dict") and depth < _MOST_NESTING:
        parts = {
            key: describe(each, role, depth + 1) for key, each in (_parts(space) or {}).items()
        }
        numbered = kind == "Dict" and not all(isinstance(key, str) for key in space.spaces)
        if numbered and not all(isinstance(key, Integral) for key in space.spaces):
            raise InputError(f"the keys of its {role}s must be all text or all integers")
        return Space.parse({"kind": kind.lower(), "parts": parts, "numbered": numbered})
    image = kind == "Box" and len(space.shape) > 1 and space.dtype == np.uint8
    if image or kind not in ("Box", "Discrete", "MultiDiscrete", "MultiBinary"):
        raise InputError(
            f"it has {'an image' if image else f'a {kind}'} {role} space, and bitbeast takes box "
            "and discrete ones; register a wrapped form of it with --plugin"
        )
    if (size := int(np.prod(space.shape))) > MAX_SIGNALS // 2:
        raise InputError(f"it has {size:,} {role}s, and the limit is {MAX_SIGNALS // 2:,}")
    ranges, described = list(zip(*_bounds(space), strict=True)), dict[str, Any]()
    if role == "action":
        described["fixed"] = [[n, low] for n, (low, high) in enumerate(ranges) if low == high]
    elif "Discrete" in kind:
        described["starts"] = [low for low, _ in ranges]
        described["counts"] = [high - low + 1 for low, high in ranges]
    described["kind"] = "discrete" if "Discrete" in kind else "box"
    return Space.parse(
        described | {"shape": list(map(int, space.shape)), "dtype": space.dtype.name}
    )


def _leaves(space: Any) -> Iterator[Any]:
    if (parts := _parts(space)) is None:
        yield space
    else:
        for part in parts.values():
            yield from _leaves(part)


def _inside(least: float, most: float) -> tuple[float, float]:
    """A command is a middle and a half, whose sum may round to just outside the range."""
    low, high = least, most
    while (low + high) / 2 - (high - low) / 2 < least or (low + high) / 2 + (high - low) / 2 > most:
        low, high = low + math.ulp(abs(least) + abs(most)), high - math.ulp(abs(least) + abs(most))
    return low, high


def motors(space: Any, rounded: bool) -> list[Motor]:
    """One for each action that can take more than one value, `rounded` to lie in its space."""
    actions = [
        (leaf, *ends) for leaf in _leaves(space) for ends in zip(*_bounds(leaf), strict=True)
    ]
    found = []
    for number, (leaf, low, high) in enumerate(actions):
        if not high - low < UNBOUNDED:
            raise InputError("it has an unbounded action, so no range for its motor")
        kind = "linear" if _kind(leaf) == "Box" else "choice"
        if kind == "linear" and rounded and leaf.dtype.kind != "f":
            kind = "integer"
        if rounded and leaf.dtype == np.float64:
            low, high = _inside(low, high)
        if low < high:
            found.append(Motor(f"action{number}", low + 0, high + 0, kind=kind))
    if not found:
        raise InputError("none of its actions can take more than one value")
    return found
