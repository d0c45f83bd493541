"""Finds a robot's wheels and legs, a stance, and its left and right."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from bitbeast.tasks.robot.skeleton import Angles, Placed, Skeleton

_CROUCH = 0.75
"""Of the farthest that a leg can reach down."""


class Limb(NamedTuple):
    """`joints` move it alone. `links` are the solid ones beyond the last, and `tip` lies on one."""

    joints: tuple[str, ...]
    links: list[int]
    tip: tuple[int, np.ndarray]


class Anatomy(NamedTuple):
    wheels: list[str]
    legs: list[Limb]
    stance: dict[str, float]
    radius: float = 0.0
    """Of its wheels."""
    balances: bool = False
    """Whether it has nothing to stand on but one axle."""
    casters: Sequence[str] = ()
    """The joints of wheels that trail behind a swivel."""


def _limbs(bones: Skeleton) -> list[Limb]:
    solid = dict.fromkeys(bones.chains[n] for n in bones.outlines)
    ends = [c for c in solid if c and not any(o[: len(c)] == c != o for o in solid)]
    limbs, placed = [], bones.place({})
    for chain in ends:
        own = [
            j for j in chain if not bones.limits[j].passive and sum(j in each for each in ends) == 1
        ]
        links = [n for n in bones.outlines if bones.chains[n] == chain]
        hinge = bones.hinge(placed, chain[-1])[0]
        reach = {n: np.linalg.norm(placed.at(n, bones.outlines[n]) - hinge, axis=1) for n in links}
        link = max(links, key=lambda n: reach[n].max())
        far = reach[link] > 0.97 * reach[link].max()
        limbs += [Limb(tuple(own), links, (link, bones.outlines[link][far].mean(axis=0)))] * bool(
            own
        )
    return limbs


def _solve(
    bones: Skeleton, joints: Sequence[str], misses: Callable[[Placed], Sequence[float]]
) -> dict[str, float]:
    """The angles that miss least, and are otherwise nearest to neutral."""
    from scipy.optimize import least_squares

    neutral = np.array([bones.neutral[name] for name in joints])
    low, high = np.clip(
        [bones.limits[name].ends for name in joints], neutral[:, None] - 3, neutral[:, None] + 3
    ).T

    def residuals(angles: np.ndarray) -> np.ndarray:
        placed = bones.place(dict(zip(joints, angles, strict=True)))
        return np.concatenate([misses(placed), 0.01 * (angles - neutral)])

    zigzag = 0.5 * (-1) ** np.arange(len(joints))
    starts = (np.clip(neutral + each, low, high) for each in (zigzag, -zigzag, 0.5, -0.5))
    fits = [least_squares(residuals, x, bounds=(low, high), xtol=1e-4, ftol=1e-6) for x in starts]
    return dict(zip(joints, min(fits, key=lambda fit: fit.cost).x.tolist(), strict=True))


def _trails(bones: Skeleton, limb: Limb, radius: float) -> bool:
    if len(limb.joints) < 2 or bones.limits[limb.joints[-2]].kind != "continuous":
        return False
    (pivot, axis), (hub, _) = (bones.hinge(bones.place({}), name) for name in limb.joints[-2:])
    return bool(abs(axis[2]) > 0.95 and np.hypot(*(hub - pivot)[:2]) > radius / 10)


def _wheels(bones: Skeleton, limbs: Sequence[Limb]) -> Anatomy | None:
    placed, casters = bones.place({}), list[str]()
    floor, wheels, radii = bones.points(placed)[:, 2].min(), list[str](), list[float]()
    for limb in limbs:
        (centre, axis), own = bones.hinge(placed, limb.joints[-1]), bones.points(placed, limb.links)
        joint, radius = bones.limits[limb.joints[-1]], centre[2] - own[:, 2].min()
        rolls = joint.kind == "continuous" and abs(axis[2]) < 0.5 and radius > 0
        if (
            rolls
            and own[:, 2].min() < floor + radius / 2
            and own[:, 2].max() > centre[2] + radius / 2
        ):
            if _trails(bones, limb, radius):
                casters += limb.joints[-2:]
            else:
                wheels, radii = [*wheels, joint.name], [*radii, radius]
    if not wheels:
        return None
    low = bones.points(placed)[bones.points(placed)[:, 2] < floor + max(radii) / 5]
    balances = bool(np.ptp(low[:, 0]) < 1.3 * max(radii))
    return Anatomy(wheels, [], {}, float(max(radii)), balances, casters)


def _stretched(bones: Skeleton, limb: Limb) -> np.ndarray:
    """Where its tip is when it reaches down as far as it can. A hip that swivels stays neutral."""
    upright = abs(bones.hinge(bones.place({}), limb.joints[0])[1][2]) > 0.99
    swivels = upright and len(limb.joints) > 1 and bones.limits[limb.joints[0]].unit == "rad"
    joints = limb.joints[1:] if swivels else limb.joints
    angles = _solve(bones, joints, lambda placed: [2 + placed.at(*limb.tip)[2] / bones.size])
    return bones.place(angles).at(*limb.tip)


def _crouched(bones: Skeleton, limb: Limb, foot: np.ndarray, length: float) -> dict[str, float]:
    """The angles that put its tip at `foot`, with its knee behind if there is a choice."""

    def misses(placed: Placed) -> list[float]:
        behind = (bones.hinge(placed, limb.joints[-1])[0][0] - foot[0]) / length + 1
        return [*((placed.at(*limb.tip) - foot) / length * (3, 1, 3)), 0.03 * behind]

    return {name: round(angle, 2) + 0 for name, angle in _solve(bones, limb.joints, misses).items()}


def _stands(bones: Skeleton, tips: np.ndarray, deepest: float) -> bool:
    """Whether its neutral pose has level feet under its weight, and legs that can still stretch."""
    lean = np.hypot(*(tips.mean(axis=0) - bones.centre_of_mass(bones.place({})))[:2])
    return bool(
        max(np.ptp(tips[:, 2]), lean) < 0.15 * deepest and 0.4 < -tips[:, 2].mean() / deepest < 0.88
    )


@cache
def survey(bones: Skeleton) -> Anatomy:
    if bones.model.anchored:
        return Anatomy([], [], {})
    if wheeled := _wheels(bones, limbs := _limbs(bones)):
        return wheeled
    size, neutral = bones.size, bones.place({})
    belly = bones.points(neutral, [n for n, chain in enumerate(bones.chains) if not chain])[
        :, 2
    ].min()
    down = [_stretched(bones, limb) for limb in limbs]
    lowest = min((tip[2] for tip in down), default=0)
    legs = [
        (limb, tip)
        for limb, tip in zip(limbs, down, strict=True)
        if tip[2] < belly + 0.6 * min(lowest - belly, -size / 10)
    ]
    if len(legs) < 2:
        return Anatomy([], [], {})
    hips = np.mean([bones.hinge(neutral, limb.joints[0])[0][2] for limb, _ in legs])
    deepest = hips - max(tip[2] for _, tip in legs)
    stance: dict[str, float] = {}
    tips = np.array([neutral.at(*limb.tip) for limb, _ in legs]) - (0, 0, hips)
    if len(legs) > 2 and not _stands(bones, tips, deepest):  # a biped's soles would tilt
        aside = [
            usual[1] if usual[2] < -0.4 * deepest else (usual[1] + tip[1]) / 2
            for (_, tip), usual in zip(legs, tips, strict=True)
        ]
        feet = np.array(
            [(tip[0], y, hips - _CROUCH * deepest) for (_, tip), y in zip(legs, aside, strict=True)]
        )
        for _ in range(2):  # with its weight over the middle of its feet, or a trot would rock
            stance = {
                k: v
                for (limb, _), foot in zip(legs, feet, strict=True)
                for k, v in _crouched(bones, limb, foot, deepest).items()
            }
            feet[:, 0] += bones.centre_of_mass(bones.place(stance))[0] - feet[:, 0].mean()
    stance = {k: float(np.clip(v, *bones.limits[k].ends)) for k, v in stance.items()}
    return Anatomy([], [limb for limb, _ in legs], stance)


def faces_y(bones: Skeleton) -> bool:
    """Whether its axles, or the last two hinges of its legs, lie along x."""
    body, placed = survey(bones), bones.place({})
    joints = body.wheels or [name for leg in body.legs for name in leg.joints[-2:]]
    return bool(joints) and all(abs(bones.hinge(placed, name)[1][0]) > 0.9 for name in joints)


def twins(bones: Skeleton, angles: Angles, joints: Sequence[str]) -> list[tuple[int, int]] | None:
    """Each joint's mirror image among `joints`, and -1 if that turns the other way."""
    placed, flip = bones.place(angles), np.array([1, -1, 1])
    points, axes = np.transpose([bones.hinge(placed, name) for name in joints], (1, 0, 2))
    points[:, 1] -= (points[:, 1].max() + points[:, 1].min()) / 2
    slides = np.array([bones.limits[name].kind == "prismatic" for name in joints])
    signs = (axes * flip * np.where(slides, 1, -1)[:, None]) @ axes.T
    gaps = np.linalg.norm((points * flip)[:, None] - points, axis=2) / bones.size
    gaps += (abs(signs) < 0.95) | (slides[:, None] != slides)
    found, own = gaps.argmin(axis=1), np.arange(len(joints))
    if gaps[own, found].max() > 0.04 or (found[found] != own).any() or (found == own).all():
        return None
    return list(zip(found.tolist(), np.sign(signs[own, found]).astype(int).tolist(), strict=True))


def farthest(bones: Skeleton) -> str:
    """The link beyond the most motors, and of those the farthest from its last."""
    placed = bones.place({})

    def beyond(link: int) -> tuple[int, float]:
        driven = [name for name in bones.chains[link] if not bones.limits[name].passive]
        gap = (
            placed.at(link, bones.origins[link]) - bones.hinge(placed, driven[-1])[0]
            if driven
            else 0
        )
        return len(driven), float(np.linalg.norm(gap))

    return bones.names[max(range(len(bones.names)), key=beyond)]


def tip_point(bones: Skeleton, link: int) -> np.ndarray:
    """In its centre's frame: its origin, unless that is on a joint that must move it."""
    own = bones.model.links[link]
    if not own.joints or own.joints[0].slides or len(bones.chains[link]) > 3:
        return bones.origins[link]
    points = bones.outlines.get(link, np.zeros((1, 3)))
    reach = np.linalg.norm(points - bones.origins[link], axis=1)
    return points[reach > 0.97 * reach.max()].mean(axis=0) if reach.any() else points[0]


@lru_cache(maxsize=8)
def poised(bones: Skeleton, link: int, joints: tuple[str, ...]) -> dict[str, float]:
    """Near the middle of an arm's limits, but bent enough for its tip to move every way."""
    ends = np.array([np.clip(bones.limits[name].ends, -np.pi, np.pi) for name in joints])
    middle, room, tip = ends.mean(axis=1), np.ptp(ends, axis=1) / 4, tip_point(bones, link)
    poses = middle + room * np.random.default_rng(0).uniform(-1, 1, (40, len(joints)))
    poses = np.vstack([middle, poses[np.argsort(np.linalg.norm(poses - middle, axis=1))]])

    def agility(pose: np.ndarray) -> float:
        nudged = pose + np.vstack([np.zeros(len(joints)), 1e-3 * np.eye(len(joints))])
        tips = np.array(
            [bones.place(dict(zip(joints, x, strict=True))).at(link, tip) for x in nudged]
        )
        return float(np.linalg.svd(tips[1:] - tips[0], compute_uv=False).prod())

    merits = np.array(list(map(agility, poses)))
    best = poses[np.argmax(merits >= 0.3 * merits.max())].round(3) + 0
    return dict(zip(joints, best.tolist(), strict=True))
