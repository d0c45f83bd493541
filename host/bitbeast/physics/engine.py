"""What a task may ask of a physics engine."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

from bitbeast.physics.model import Pose, RobotModel, Vector


class Stepping(NamedTuple):
    """A `tick` of seconds is cut into `substeps`. The other two are for PyBullet alone."""

    tick: float
    substeps: int
    iterations: int = 50
    """Of its solver."""
    in_one_call: bool = False
    """It is quicker, but suits no torque motor or damped joint, which act for one step."""


class Engine(ABC):
    """One robot alone in its world, with its base's frame at `start` and its motors off.

    Every pose is that of a link's `centre`.
    """

    def __init__(self, model: RobotModel, stepping: Stepping, start: Pose) -> None:
        self.model, self.stepping = model, stepping

    @abstractmethod
    def advance(self, commands: Sequence[float] | None) -> None:
        """Run a tick, with a command for each actuator, or with None until they are switched on."""

    @abstractmethod
    def joints(self) -> tuple[Sequence[float], Sequence[float]]:
        """The angle of each, and its speed."""

    @abstractmethod
    def base(self) -> Pose: ...

    @abstractmethod
    def spin(self) -> Vector:
        """The base's angular velocity, in the world's frame."""

    @abstractmethod
    def poses(self) -> list[float]:
        """Seven numbers for each link: its position, and its rotation."""

    @abstractmethod
    def contacts(self, within: float) -> list[tuple[int, Vector]]:
        """Each link and point that touches its surroundings. Gaps of `within` metres may count."""

    def touching(self, within: float) -> list[int]:
        """The links of `contacts`, without the points."""
        return [link for link, _ in self.contacts(within)]

    @abstractmethod
    def set_joints(self, angles: Sequence[float], speeds: Sequence[float]) -> None: ...

    @abstractmethod
    def set_base(self, pose: Pose) -> None: ...

    @abstractmethod
    def push(self, velocity: Vector) -> None:
        """Add `velocity` to that of the whole robot."""

    def compiled(self) -> tuple[Any, ...] | None:
        """If C can step it, the `stepper` of engine.h."""
        return None

    def close(self) -> None:  # noqa: B027
        pass
