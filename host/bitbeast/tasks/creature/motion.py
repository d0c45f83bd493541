"""What a creature did in an episode, and whether physics allows it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bitbeast.physics.model import GRAVITY, Link
from bitbeast.physics.recording import Recording
from bitbeast.tasks.creature.body import RADIUS, TORQUE, stops_of
from bitbeast.tasks.creature.legs import two_legged

DEEPEST = 0.8 * RADIUS  # m, into the ground
PAST_A_STOP = 0.3  # rad
SPARE_HEIGHT = 1.0
"""Metres by which unexplained energy could lift the body. It covers the error of sampling."""
SPARE_SPEED = 1.5  # m/s, for the same reason

AWAY, REACHED = 25.0, 4.0
"""Metres from the middle of the parts at which a light appears, and within which it is reached."""
PATIENCE = 30.0  # s, after which a light is missed


class Light(NamedTuple):
    """Where it stood, the second at which it appeared, and how near the creature came."""

    x: float
    y: float
    since: float
    nearest: float


@dataclass(frozen=True)
class Motion(Recording):
    """From the moment that the body had settled. `ends` is by sample, part, end and x, y, z."""

    ends: np.ndarray
    lights: Sequence[Light] = ()

    @property
    def body(self) -> tuple[Link, ...]:
        return self.model.links

    @property
    def angles(self) -> np.ndarray:
        """By sample and axis."""
        return self.joints

    @cached_property
    def gaps(self) -> np.ndarray:
        """From each part to the level ground, by sample."""
        return self.ends[..., 2].min(axis=2) - RADIUS

    @cached_property
    def gait(self) -> dict[str, float]:
        """How far it is that of a biped."""
        return two_legged(self)

    def fault(self) -> str | None:
        """Why this motion cannot be real, if it cannot."""
        if not (np.isfinite(self.ends).all() and np.isfinite(self.angles).all()):
            return "blow-up"
        if self.ends[..., 2].min() < RADIUS - DEEPEST:
            return "penetration"
        if (np.abs(self.angles) > np.add(stops_of(self.model), PAST_A_STOP)).any():
            return "stops"
        near, far = np.moveaxis(np.diff(self.ends, axis=0) / self.interval, 2, 0)
        unpaid = self._unpaid_energy(near, far) > SPARE_HEIGHT or self._outruns_its_feet(near, far)
        return "energy" if unpaid else None

    def _unpaid_energy(self, near: np.ndarray, far: np.ndarray) -> float:
        """The most by which energy rose over any stretch beyond the motors' work, as a height."""
        kinetic = (near * near + near * far + far * far).sum(axis=2) / 6  # a rod's, for each kg
        heights = (self.positions[1:, :, 2] + self.positions[:-1, :, 2]) / 2
        energy = ((kinetic + GRAVITY * heights) * self.masses).sum(axis=1)
        work = TORQUE * np.abs(np.diff(self.angles, axis=0)).sum(axis=1)
        paid = np.cumsum(work)
        excess = energy - paid - np.minimum.accumulate(energy - paid + work)
        return float(excess.max(initial=0) / (GRAVITY * self.masses.sum()))

    def _outruns_its_feet(self, near: np.ndarray, far: np.ndarray) -> bool:
        """Motors this strong could pay for almost any energy, so bound the speed as well.

        The ground pushes a body on only through a foot that moves back faster than the body goes.
        """
        centre = np.diff(self.centre, axis=0) / self.interval
        feet = np.linalg.norm(np.hstack([near, far]) - centre[:, None], axis=2).max(axis=1)
        return bool((np.hypot(*centre.T[:2]) > np.maximum.accumulate(feet) + SPARE_SPEED).any())
