"""The keys of `creature`. docs/creatures.md describes them."""

from collections.abc import Set
from typing import Any

from pydantic import Field

from bitbeast.experiment import MAX_EPISODES, MAX_SUBSTEPS, Experiment
from bitbeast.tasks.creature.body import MAX_PARTS, MIN_PARTS
from bitbeast_model.documents import Caseless
from bitbeast_model.network import MAX_SIGNALS


class CreatureSettings(Experiment):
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

    def implied(self, given: Set[str]) -> dict[str, Any]:
        """Survivors are the dearest to evaluate, since they play every episode to its end."""
        return super().implied(given) | ({"elite": 0.1} if self.search == "ga" else {})
