"""The linear-quadratic regulator that evolved pole balancers are compared with."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from bitbeast.physics.model import GRAVITY
from bitbeast.policies.base import Policy
from bitbeast.tasks.pole.plant import CART_MASS, CODE, HALF_LENGTH, POLE_MASS, READINGS

STATE_COSTS, FORCE_COST = (5000, 0, 100, 0), 0.1


def _cost_to_go(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Solves Riccati's equation by doubling the horizon. Importing SciPy for it takes 0.2 s."""
    reach, cost = b @ b.T / FORCE_COST, np.diag(STATE_COSTS)
    for _ in range(40):
        w = np.linalg.inv(np.eye(len(a)) + reach @ cost)
        a, reach, cost = a @ w @ a, reach + a @ w @ reach @ a.T, cost + a.T @ cost @ w @ a
    return cost


@cache
def gains(tick: float) -> tuple[float, ...]:
    """K, where the force is -K times (position, velocity, angle, angular velocity)."""
    moment = POLE_MASS * HALF_LENGTH
    masses = [[CART_MASS + POLE_MASS, moment], [moment, 4 / 3 * moment * HALF_LENGTH]]
    by_force, by_torque = np.linalg.inv(masses).T
    rates = np.zeros((5, 5))  # of the state and a force that is held through the tick
    rates[0, 1] = rates[2, 3] = 1
    rates[[1, 3], 2], rates[[1, 3], 4] = by_torque * moment * GRAVITY, by_force
    a, b = np.hsplit((np.eye(5) + rates * tick)[:4], [4])  # one Euler step
    cost = _cost_to_go(a, b)
    # Rounded, so that the last bits of a linear algebra library cannot change a baseline.
    return tuple(np.round((b.T @ cost @ a) / (FORCE_COST + b.T @ cost @ b), 4)[0].tolist())


@dataclass(eq=False)
class Lqr(Policy):
    """It sees every reading. With a `top`, it sees and acts through that many levels above 0."""

    tick: float
    top: int = 0

    @cached_property
    def _state(self) -> Any:
        ranges = [reading.high for reading in READINGS[:4]]
        return CODE.library().new("lqr", gains=gains(self.tick), ranges=ranges, top=self.top)

    def predict(self, observation: Any) -> list[float]:
        CODE.library().c.lqr_predict(
            self._state, observation, force := CODE.library().ffi.new("double[1]")
        )
        return list(force)

    def compiled(self) -> tuple[Any, Any]:
        return CODE.library().c.lqr_predict, self._state
