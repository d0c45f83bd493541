"""How far a creature's gait is that of a biped."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from bitbeast.physics.model import rotation_of
from bitbeast.tasks.creature.body import NEAR, RADIUS

if TYPE_CHECKING:
    from bitbeast.tasks.creature.motion import Motion

GAIT = ("clear", "alternation", "upright")
_CLEAR = 0.5  # m
_STRIDE_SECONDS = 2.5
"""Each foot must take a turn within so long."""


def _feet(motion: Motion) -> list[int]:
    """The lowest part of each of the two lowest limbs. A limb starts at a child of the root."""
    limbs, feet = list[int](), dict[int, int]()
    for part, link in enumerate(motion.body):
        limbs.append(part if link.parent <= 0 else limbs[link.parent])
    # A shin reaches as low as its foot does, but its middle is higher.
    heights = motion.gaps.mean(axis=0) + motion.positions[..., 2].mean(axis=0) / 20
    for part in np.argsort(heights).tolist():
        if part:
            feet.setdefault(limbs[part], part)
    return list(feet.values())[:2]


def _body_gaps(motion: Motion, feet: list[int]) -> np.ndarray:
    """By sample, of the root and of every other end that is not joined to a foot."""
    first = motion.ends[0]
    joined = (
        np.linalg.norm(first[:, :, None] - first[feet].reshape(-1, 3), axis=3).min(axis=2) < 0.1
    )
    joined[0] = False
    return motion.ends[:, ~joined, 2].min(axis=1) - RADIUS


def _alternation(first: np.ndarray, second: np.ndarray, samples: int) -> float:
    """Twice the share of time on one foot alone, for the foot that has less of it."""
    starts = np.arange(0, max(1, len(first) - samples + 1), samples)
    alone = np.add.reduceat(np.array([first & ~second, second & ~first], int), starts, axis=1)
    return 2 * float(alone.min(axis=0).sum()) / len(first)


def two_legged(motion: Motion) -> dict[str, float]:
    """Each is from 0 to 1."""
    if len(feet := _feet(motion)) < 2:
        return dict.fromkeys(GAIT, 0.0)
    first, second = (motion.gaps[:, feet] < NEAR).T
    up = rotation_of(motion.rotations[:, 0]).apply((0, 0, 1), inverse=True)  # as the root sees it
    samples = max(1, round(_STRIDE_SECONDS / motion.interval))
    return {
        "clear": float(np.clip(_body_gaps(motion, feet) / _CLEAR, 0, 1).mean()),
        "alternation": _alternation(first, second, samples),
        "upright": float(np.square(up.mean(axis=0)).sum()),
    }
