"""An experiment: every setting that a result depends on. docs/keys/ has a table for each task."""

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
    """The keys that all experiments have. A task and a search each add their own.

    The string below a key is its meaning in the manual. A subclass that changes only a default
    inherits that meaning.
    """

    GENETIC: ClassVar[tuple[str, ...]] = ("model", "bits", "weight_bits", "neurons", "topology")
    NETWORK: ClassVar = (
        *GENETIC,
        *("state_bits", "tick", "bias", "weights", "neighbourhood", "radius", "fan_in", "layers"),
        *("timing", "iterations", "jitter", "start", "one_tempo"),
    )
    """The keys that go with a network to another task."""
    OF_ARGUMENT: ClassVar[tuple[str, ...]] = ()
    """The keys that hold only for one `argument`."""
    DEPENDENT: ClassVar[Mapping[str, str]] = {}
    """Keys whose defaults follow from another key. If that is given, an ancestor lends none."""

    task: str
    """The name of the task, with its argument if it takes one, as in `gym:ID`."""
    seed: int = Field(0, ge=0, lt=1 << 63)
    """All chance in a run comes from this number."""

    model: Caseless[str] = "tanh"
    """The neuron model. `A+B` mixes models, and `A@N` evolves a delay for each neuron."""
    bits: Bits = 4
    """The width of a signal: 1 to 8, or `"float"`, which runs only on the host."""
    weight_bits: int | None = None
    """The width of weights and parameters, 1 to 8. If unset, it is `bits`."""
    state_bits: int | None = None
    """The width of a neuron's state, 1 to 16. If unset, it is `bits`."""
    tick: float = DEFAULT_TICK
    """Seconds between two commands from the controller, 0.0001 to 10."""
    bias: bool = True
    """Whether the bias of `sigmoid`, `tanh` and `linear`, or the threshold of `veto`, evolves. If
    not, it is 0."""
    weights: Caseless[Literal["evolved", "fixed"]] = "evolved"
    """Whether weights are `evolved`, or `fixed` at 1."""

    neurons: int = Field(4, ge=1, le=MAX_SIGNALS)
    """The neurons in a network, in each hidden layer, or in each part of a creature. In a `grown`
    network it is the most hidden neurons."""
    topology: Caseless[str] = "full"
    """The wiring: `full`, `ring`, `torus`, `torus3d`, `random`, `layered`, `shortcut` or
    `grown`."""
    neighbourhood: Caseless[Literal["von-neumann", "moore"]] = "von-neumann"
    """The neighbours in a ring or a torus: `von-neumann`, or `moore` with the diagonals."""
    radius: int = Field(1, ge=1, le=MAX_SIGNALS)
    """How far a neighbourhood extends in a ring or a torus."""
    fan_in: int = Field(3, ge=1, le=MAX_FAN_IN)
    """The links into each neuron of a `random` network."""
    layers: int = Field(1, ge=0, le=MAX_SIGNALS)
    """The hidden layers of a `layered` network."""
    timing: Caseless[str] = "sync"
    """The order in which neurons update: `sync`, `async` or `ordered`."""
    iterations: int = 1
    """How many times the network updates in each tick."""
    jitter: int = 0
    """Each tick has up to this many more iterations, at random. A tick may have 255 in all."""
    start: Caseless[Literal["random", "rest"]] = "random"
    """The neurons' state at the start of an episode: `random` or `rest`."""

    mutation: Caseless[Literal["uniform", "gaussian"]] = "gaussian"
    """A gene mutates by a `gaussian` step, or to a `uniform` choice of its other levels."""
    mutation_rate: float = Field(0.05, ge=0, le=1)
    """The chance that each gene mutates."""
    mutation_sigma: float = Field(0.2, gt=0, le=10)
    """The standard deviation of a Gaussian step, as a share of the gene's range."""

    search: Caseless[str] = "ga"
    """The search algorithm."""
    population: int = Field(50, ge=2, le=MAX_POPULATION)
    """The genomes that are evaluated in each generation."""
    generations: int = Field(50, ge=1, le=MAX_GENERATIONS)
    """The most generations that the run may take."""

    engine: Caseless[str] = "pybullet"
    """The physics engine of training. With `both`, each episode runs on the task's two engines and
    the worse result counts."""
    substeps: int = Field(1, ge=1, le=MAX_SUBSTEPS)
    """Physics steps in each tick of training. Champions are picked and scored at four times as
    many, unless a benchmark fixes its step."""
    episodes: int = Field(5, ge=1, le=MAX_EPISODES)
    """The episodes that make one fitness."""
    race: bool = False
    """Skip a genome's other episodes if its first is below the last generation's worst survivor."""
    combine: Caseless[Literal["mean", "worst"]] = "mean"
    """Fitness is the `mean` of a genome's episodes, or the `worst` of them."""
    candidates: int = Field(10, ge=1, le=1000)
    """The genomes from which the champion is picked."""
    validation_episodes: int = Field(50, ge=1, le=MAX_EPISODES)
    """The episodes that each candidate plays when the champion is picked."""
    test_episodes: int = Field(200, ge=2, le=MAX_EPISODES)
    """The episodes that make the champion's score."""
    link_cost: float = Field(0.0, ge=0, le=1e9)
    """Subtracted from fitness for each link that can reach a motor. A fixed topology can then lose
    links, unless its neurons are `logical`."""
    lut_cost: float = Field(0.0, ge=0, le=1e9)
    """Subtracted from fitness for each LUT that the exported Verilog is estimated to take."""
    luts: int | None = Field(None, ge=1)
    """A budget of LUTs for the exported Verilog."""
    tick_cost: float = Field(0.0, ge=-1e9, le=1e9)
    """Subtracted from fitness, but not from the score, for each tick. It cancels a reward for
    merely staying up."""
    enough: float | None = None
    """The run ends once a generation's best reaches this fitness, and fresh episodes confirm that
    with 95% confidence."""
    units: Caseless[Literal["common", "finest"]] = "common"
    """With `common`, motors that have one unit share the decimal places of their commands. With
    `finest`, each has as many as its evolved range allows."""

    files: dict[str, str] = {}
    """The run's own copies of its arenas or its robot. bitbeast fills this in."""

    @classmethod
    def relocate(cls, given: dict[str, Any], folder: Path) -> dict[str, Any]:
        """The keys that name files, as seen from outside the `folder` where they were written."""
        return {}

    @classmethod
    def from_version_1(cls, stored: dict[str, Any]) -> dict[str, Any]:
        return {"units": "finest"} | super().from_version_1(stored)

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
