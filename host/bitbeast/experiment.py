"""An experiment: every setting that a result depends on. docs/experiments.md lists the keys."""

import math
from collections.abc import Mapping, Set
from pathlib import Path
from typing import Any, ClassVar, Literal

from pydantic import Field

from bitbeast_model.controller import Controller
from bitbeast_model.definition import DEFAULT_TICK, NeuronModel
from bitbeast_model.documents import Bits, Caseless, Document
from bitbeast_model.links import MAX_FAN_IN
from bitbeast_model.network import MAX_SIGNALS, Schedule
from bitbeast_model.registry import neuron_model
from bitbeast_tools.errors import BitbeastError, InputError
from bitbeast_tools.plugins import load_plugin

__all__ = ["BitbeastError", "Experiment", "InputError", "load_plugin", "neuron_model"]

MAX_POPULATION, MAX_GENERATIONS, MAX_EPISODES, MAX_SUBSTEPS = 100_000, 1_000_000, 10_000, 1024


class Experiment(Document):
    """The keys that all experiments have. A task and a search each add their own."""

    GENETIC: ClassVar[tuple[str, ...]] = ("model", "bits", "weight_bits", "neurons", "topology")
    NETWORK: ClassVar = (
        *GENETIC,
        *("state_bits", "tick", "bias", "weights", "neighbourhood", "radius", "fan_in", "layers"),
        *("timing", "iterations", "jitter", "start", "one_tempo"),
    )
    """The keys that go with a network to another task."""
    OF_ARGUMENT: ClassVar[tuple[str, ...]] = ()
    """The keys that hold only for one `argument`."""

    task: str
    seed: int = Field(0, ge=0, lt=1 << 63)

    model: Caseless[str] = "tanh"
    bits: Bits = 4
    weight_bits: int | None = None
    state_bits: int | None = None
    tick: float = DEFAULT_TICK
    bias: bool = True
    weights: Caseless[Literal["evolved", "fixed"]] = "evolved"

    neurons: int = Field(4, ge=1, le=MAX_SIGNALS)
    topology: Caseless[str] = "full"
    neighbourhood: Caseless[Literal["von-neumann", "moore"]] = "von-neumann"
    radius: int = Field(1, ge=1, le=MAX_SIGNALS)
    fan_in: int = Field(3, ge=1, le=MAX_FAN_IN)
    layers: int = Field(1, ge=0, le=MAX_SIGNALS)
    timing: Caseless[str] = "sync"
    iterations: int = 1
    jitter: int = 0
    start: Caseless[Literal["random", "rest"]] = "random"

    mutation: Caseless[Literal["uniform", "gaussian"]] = "gaussian"
    mutation_rate: float = Field(0.05, ge=0, le=1)
    mutation_sigma: float = Field(0.2, gt=0, le=10)

    search: Caseless[str] = "ga"
    population: int = Field(50, ge=2, le=MAX_POPULATION)
    generations: int = Field(50, ge=1, le=MAX_GENERATIONS)

    engine: Caseless[str] = "pybullet"
    substeps: int = Field(1, ge=1, le=MAX_SUBSTEPS)
    episodes: int = Field(5, ge=1, le=MAX_EPISODES)
    race: bool = False
    combine: Caseless[Literal["mean", "worst"]] = "mean"
    candidates: int = Field(10, ge=1, le=1000)
    validation_episodes: int = Field(50, ge=1, le=MAX_EPISODES)
    test_episodes: int = Field(200, ge=2, le=MAX_EPISODES)
    link_cost: float = Field(0.0, ge=0, le=1e9)
    lut_cost: float = Field(0.0, ge=0, le=1e9)
    luts: int | None = Field(None, ge=1)
    tick_cost: float = Field(0.0, ge=-1e9, le=1e9)
    enough: float | None = None
    units: Caseless[Literal["common", "finest"]] = "common"

    files: dict[str, str] = {}
    """The files that it names, as they were when it began. A run needs no others."""

    @classmethod
    def relocate(cls, given: dict[str, Any], folder: Path) -> dict[str, Any]:
        """The keys that name files, as seen from outside the `folder` where they were written."""
        return {}

    @classmethod
    def from_version_1(cls, stored: dict[str, Any]) -> dict[str, Any]:
        """Settings that mean today what `stored` meant in version 1 of the stored formats."""
        saga = {"leaps": 1, "elite": 0.2, "tournament_size": 2}
        search = str(stored.get("search", cls.model_fields["search"].default)).strip().lower()
        return {"units": "finest"} | (saga if search == "saga" else {}) | stored

    @classmethod
    def usual_search(cls, given: Mapping[str, Any]) -> Any:
        """The search for settings that name none."""
        return cls.model_fields["search"].default

    @classmethod
    def lent_by(cls, controller: Controller) -> dict[str, Any]:
        """The defaults under which a controller from elsewhere finds its sensors."""
        return {}

    def genetic(self) -> set[str]:
        """The keys that give a genome its meaning. A grown one has no genes for what is fixed."""
        keys = set(self.GENETIC)
        return keys - {"neurons"} | {"weights", "bias"} if self.topology == "grown" else keys

    def gather(self) -> dict[str, str]:
        """Read what belongs in `files`."""
        return {}

    @property
    def argument(self) -> str:
        """What follows the colon in a task such as gym:ID."""
        return self.task.partition(":")[2]

    @property
    def surroundings(self) -> int:
        """Episodes are dealt out evenly among this many surroundings, by their seeds modulo it."""
        return 1

    def neuron_model(self) -> NeuronModel:
        widths = {"weight_bits": self.weight_bits, "state_bits": self.state_bits}
        return neuron_model(self.model, self.bits, tick=self.tick, **widths)

    def outside_files(self) -> list[Path]:
        """Those that its results depend on, and that it cannot keep in `files`."""
        return []

    def implied(self, given: Set[str]) -> dict[str, Any]:
        """Defaults that follow from other keys, of which the user has set those `given`."""
        model, implied = self.neuron_model(), dict[str, Any]()
        wired = "topology" in given and self.topology != "random"
        if model.has_table and not wired:  # a table grows with every link: keep it to 256 entries
            implied |= {"topology": "random", "fan_in": min(3, 8 // model.signal.width)}
        if model.unit_weights:
            implied["weights"] = "fixed"
        if self.topology == "grown":
            implied["neurons"] = 12
        return implied | ({"timing": "ordered"} if self.topology in ("layered", "shortcut") else {})

    @property
    def prunes(self) -> bool:
        """Whether a link has a price, so that it may be left out."""
        return bool(self.link_cost or self.lut_cost or self.luts)

    def ticks_in(self, seconds: float) -> int:
        return max(1, math.ceil(seconds / self.tick - 1e-9))

    def schedule(self) -> Schedule:
        return Schedule(self.timing, self.iterations, self.jitter, self.start == "random")
