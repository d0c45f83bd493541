"""The keys of `creature`. docs/creatures.md describes them."""

from collections.abc import Set
from typing import Any, Literal

from pydantic import Field

from bitbeast.experiment import MAX_EPISODES, MAX_SUBSTEPS
from bitbeast.tasks.creature.body import MAX_PARTS, MIN_PARTS
from bitbeast.tasks.two_engines import TwoEngineSettings
from bitbeast_model.documents import Caseless
from bitbeast_model.network import MAX_SIGNALS


class CreatureSettings(TwoEngineSettings):
    engine: Caseless[str] = "mujoco"
    scored_on: Caseless[Literal["own", "both"]] = "both"
    horizon: int = Field(0, ge=0)

    model: Caseless[str] = "sine"
    neurons: int = Field(4, ge=1, le=MAX_SIGNALS // MAX_PARTS - 3)
    substeps: int = Field(4, ge=1, le=MAX_SUBSTEPS)
    episodes: int = Field(2, ge=1, le=MAX_EPISODES)
    race: bool = True
    candidates: int = Field(6, ge=1, le=1000)
    validation_episodes: int = Field(5, ge=1, le=MAX_EPISODES)
    test_episodes: int = Field(20, ge=2, le=MAX_EPISODES)

    fitness: str = "speed"
    seconds: float = Field(30.0, gt=0, le=3600)
    sensors: bool = True
    one_tempo: bool = True
    noise: float = Field(0.005, ge=0, le=1)
    max_parts: int = Field(MAX_PARTS, ge=MIN_PARTS, le=MAX_PARTS)

    @classmethod
    def from_version_1(cls, stored: dict[str, Any]) -> dict[str, Any]:
        return {"engine": "pybullet", "scored_on": "own"} | super().from_version_1(stored)

    def implied(self, given: Set[str]) -> dict[str, Any]:
        """Survivors are the dearest to evaluate, since they play every episode to its end."""
        found: dict[str, Any] = {"elite": 0.1} if self.search == "ga" else {}
        if "engine" not in given:
            found |= {"cross_training": 0.2, "population": 80, "generations": 80}
            found |= {"horizon": self.ticks_in(15)} if self.fitness == "speed" else {}
        return super().implied(given) | found
