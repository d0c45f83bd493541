"""A task whose body moves in MuJoCo or PyBullet. A gait that only one of them allows is no gait."""

from dataclasses import replace
from typing import ClassVar, Literal

from pydantic import Field

from bitbeast.experiment import Experiment
from bitbeast.tasks.base import BOTH, Physics
from bitbeast.tasks.compiled import CompiledTask
from bitbeast_model.documents import Caseless
from bitbeast_model.generator import derive_seed


class TwoEngineSettings(Experiment):
    cross_training: float = Field(0.0, ge=0, lt=1)
    """The share of training episodes that run on the other engine, so that a gait cannot depend on
    one."""
    scored_on: Caseless[Literal["own", "both"]] = "own"
    """The champion is picked and scored on its `own` engine, or on `both`, where the worse mean is
    its score."""


class TwoEngineTask(CompiledTask):
    engines: ClassVar[tuple[str, ...]] = ("pybullet", "mujoco")
    at_once = 24  # a PyBullet client takes 30 MB
    fragile = portable = True
    """Whether both can run it."""
    experiment: TwoEngineSettings

    def __init__(self, experiment: TwoEngineSettings) -> None:
        super().__init__(experiment)
        self._crossing = experiment.cross_training * (self.portable and experiment.engine != BOTH)
        self.training = replace(self.training, coarse=bool(self._crossing))

    @property
    def scoring(self) -> Physics:
        both = self.experiment.scored_on == "both" and self.portable
        return replace(super().scoring, engine=BOTH) if both else super().scoring

    def engine_for(self, physics: Physics, seed: int) -> str:
        if physics.coarse and derive_seed("engine", seed) / 2**32 < self._crossing:
            return next(name for name in self.engines if name != physics.engine)
        return physics.engine
