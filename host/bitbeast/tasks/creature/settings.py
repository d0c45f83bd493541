"""The keys of `creature` and `follow`. Their pages in docs/keys/ are made from them."""

from collections.abc import Set
from typing import Any, ClassVar, Literal

from pydantic import Field

from bitbeast.experiment import MAX_EPISODES, MAX_GENERATIONS, MAX_POPULATION, MAX_SUBSTEPS
from bitbeast.tasks.creature.body import MAX_PARTS, MIN_PARTS
from bitbeast.tasks.creature.motion import PATIENCE
from bitbeast.tasks.two_engines import TwoEngineSettings
from bitbeast_model.documents import Caseless
from bitbeast_model.network import MAX_SIGNALS

_HORIZONS = {"speed": 15, "biped": 8, "approach": PATIENCE}
"""The seconds in which a fitness that is a rate shows itself."""


class CreatureSettings(TwoEngineSettings):
    GENETIC: ClassVar = (*TwoEngineSettings.GENETIC, "symmetric")
    DEPENDENT: ClassVar = {"cross_training": "engine", "horizon": "fitness"}
    LIT: ClassVar[bool] = False
    """Whether there is a light, which each part senses."""

    engine: Caseless[str] = "mujoco"
    scored_on: Caseless[Literal["own", "both"]] = "both"
    horizon: int = Field(0, ge=0)
    """The ticks of a training episode. With 0, training episodes last for `seconds`."""
    population: int = Field(120, ge=2, le=MAX_POPULATION)  # few first bodies lead to a fast gait
    generations: int = Field(28, ge=1, le=MAX_GENERATIONS)
    mutation_rate: float = Field(0.04, ge=0, le=1)
    mutation_sigma: float = Field(0.12, gt=0, le=10)

    model: Caseless[str] = "sine"
    neurons: int = Field(4, ge=1, le=MAX_SIGNALS // MAX_PARTS - 3)
    substeps: int = Field(4, ge=1, le=MAX_SUBSTEPS)
    episodes: int = Field(2, ge=1, le=MAX_EPISODES)
    race: bool = True
    candidates: int = Field(4, ge=1, le=1000)
    validation_episodes: int = Field(3, ge=1, le=MAX_EPISODES)
    test_episodes: int = Field(10, ge=2, le=MAX_EPISODES)

    fitness: str = "speed"
    """What is rewarded: `speed`, `distance`, `height`, `movement`, `walking`, `biped`, or the name
    of a plugin's function."""
    seconds: float = Field(30.0, gt=0, le=3600)
    """The length of an episode in seconds, after the body has settled."""
    sensors: bool = True
    """Whether parts sense. If not, input neurons read only neighbours' output neurons."""
    one_tempo: bool = True
    """Whether all neurons that generate a wave share one evolved frequency, so a gait repeats."""
    noise: float = Field(0.005, ge=0, le=1)
    """The standard deviation of the noise on each sensor's and motor's signal."""
    max_parts: int = Field(7, ge=MIN_PARTS, le=MAX_PARTS)
    """The most parts that a body may have, up to 20. Larger bodies are far slower to simulate."""
    symmetric: bool = True
    """Whether each limb of the root has a mirror image, which moves half a cycle later."""
    rough: float = Field(0.0, ge=0, le=3)
    """The greatest height, in metres, of half-buried logs that lie across the creature's way."""

    @classmethod
    def from_version_1(cls, stored: dict[str, Any]) -> dict[str, Any]:
        former = {"engine": "pybullet", "scored_on": "own", "symmetric": False, "horizon": 0}
        former |= {"population": 50, "mutation_rate": 0.05, "mutation_sigma": 0.2}
        former |= {"generations": 50, "candidates": 6, "validation_episodes": 5}
        former |= {"test_episodes": 20, "max_parts": MAX_PARTS}
        return former | super().from_version_1(stored)

    @property
    def first_parts(self) -> tuple[int, int]:
        """The fewest and the most in the first generation. Evolution adds what it has a use for.

        In a race, a symmetric body of three takes an early lead and then stalls.
        """
        return (5, 7) if self.symmetric and not self.LIT else (MIN_PARTS, 6)

    def implied(self, given: Set[str]) -> dict[str, Any]:
        """Survivors are the dearest to evaluate, since they play every episode to its end."""
        found: dict[str, Any] = {"elite": 0.1} if self.search == "ga" else {}
        if "engine" not in given:
            found["cross_training"] = 0.2
        if seconds := _HORIZONS.get(self.fitness.lower()):
            found["horizon"] = self.ticks_in(seconds)
        return super().implied(given) | found


class FollowSettings(CreatureSettings):
    LIT: ClassVar[bool] = True

    model: Caseless[str] = "oscillator"
    topology: Caseless[str] = "layered"
    neurons: int = Field(4, ge=1, le=MAX_SIGNALS // MAX_PARTS - 3)
    """Of each part's network, or of each of its hidden layers. With no `layers` it has three."""
    fitness: str = "approach"
    """What is rewarded: `approach`, the speed in m/s at which the creature nears its lights, or the
    name of a plugin's function."""
    seconds: float = Field(60.0, gt=0, le=3600)
    population: int = Field(40, ge=2, le=MAX_POPULATION)
    generations: int = Field(32, ge=1, le=MAX_GENERATIONS)
    mutation_rate: float = Field(0.02, ge=0, le=1)
    mutation_sigma: float = Field(0.2, gt=0, le=10)

    def implied(self, given: Set[str]) -> dict[str, Any]:
        """Each output neuron reads the light itself."""
        found = super().implied(given)
        return found | ({"layers": 0} if found.get("topology", self.topology) == "layered" else {})
