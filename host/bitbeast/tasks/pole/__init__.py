"""Balance a pole on a cart against ever harder kicks. The score is the seconds that it stays up."""

from collections.abc import Mapping
from typing import Annotated, Literal

from pydantic import Field

from bitbeast.policies.base import Policy
from bitbeast.tasks.analytic import AnalyticSettings, AnalyticTask
from bitbeast.tasks.base import Trial
from bitbeast.tasks.pole.lqr import Lqr
from bitbeast.tasks.pole.plant import CODE, FORCE, RAIL, READINGS, PolePlant
from bitbeast_model import Motor
from bitbeast_model.documents import Caseless
from bitbeast_tools.errors import InputError


class PoleSettings(AnalyticSettings):
    kicks: bool = True
    """Whether the pole is kicked."""
    seconds: float = Field(30.0, gt=0, le=100_000)
    """The length of the longest episode, in seconds."""
    angle_only: bool = False
    """Whether the pole's angle is the only sensor. The LQR baseline still senses everything."""
    target: Annotated[float, Field(ge=-RAIL, le=RAIL)] | Caseless[Literal["random"]] | None = None
    """A position for the cart in metres, or `random` for one within ±3 m that a fifth sensor gives.
    At *d* metres from the target, a second counts as 1 / (1 + *d*²)."""


class Pole(AnalyticTask):
    code, straight = CODE, True
    name, side_by_side = "pole", 32
    engines = ("pybullet", "analytic")
    Settings = PoleSettings
    experiment: PoleSettings
    score_meaning, score_unit = "the time for which the pole stays up", "s"
    readings, orders = READINGS, ("target",)
    motors = (Motor("force", -FORCE, FORCE, "N"),)

    def __init__(self, experiment: PoleSettings) -> None:
        if experiment.angle_only and experiment.target is not None:
            raise InputError("a target needs the cart's position, which angle_only takes away")
        roams = experiment.target == "random"
        self.sensors = READINGS[2:3] if experiment.angle_only else READINGS[: 4 + roams]
        super().__init__(experiment)
        if experiment.target is not None:
            self.score_meaning += ", which counts for less as the cart strays from its target"
        self.local = self.training.engine == "analytic"
        self._fields = {
            "tick": self.model.tick,
            "target": experiment.target if isinstance(experiment.target, float) else 0,
            "kicks": experiment.kicks,
            "aims": experiment.target is not None,
            "roams": roams,
            "longest": experiment.ticks_in(experiment.seconds),
        }

    def baselines(self) -> Mapping[str, Policy]:
        tick, top = self.model.tick, self.model.signal.top
        quantised = {"lqr_quantised": Lqr(tick, top)} if self.model.bits else {}
        return {**super().baselines(), "lqr": Lqr(tick), **quantised}

    def plant(self, trial: Trial) -> PolePlant:
        return PolePlant(self.library, trial.physics, self._fields)
