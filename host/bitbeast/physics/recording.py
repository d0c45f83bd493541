"""The record of how a robot moved, which is what a fitness function is given."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bitbeast.physics.model import RobotModel


@dataclass(frozen=True)
class Recording:
    """Samples, `interval` seconds apart. An episode of `seconds` that ended early has fewer.

    `positions` and `rotations` are those of each link's centre, by sample and link. `joints` has
    each joint's angle, and `contacts` a 1 for each link that touches the ground.
    """

    model: RobotModel
    interval: float
    seconds: float
    positions: np.ndarray
    rotations: np.ndarray
    joints: np.ndarray
    contacts: np.ndarray

    @cached_property
    def masses(self) -> np.ndarray:
        return np.array([link.mass for link in self.model.links])

    @cached_property
    def centre(self) -> np.ndarray:
        """The centre of mass, by sample."""
        return (self.positions * self.masses[:, None]).sum(axis=1) / self.masses.sum()
