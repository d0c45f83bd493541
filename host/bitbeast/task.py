"""What a task is: an encoding of genomes, and episodes that score them."""

import platform
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.metadata import version
from typing import Any, ClassVar, NamedTuple

import numpy as np

from bitbeast_model.controller import Controller
from bitbeast_model.generator import derive_seed
from bitbeast_tools.errors import InputError
from bitbeast_tools.extras import need

from .experiment import Experiment, find_task
from .genomes.encoding import Encoding, Genome
from .scene import Camera

_version = cache(version)
FINER = 4
"""Champions are picked and scored at this many times the substeps that they evolved under."""
BOTH = "both"
"""As an engine: each episode runs on both of the task's, and the worse result counts."""


@dataclass(frozen=True)
class Physics:
    engine: str
    substeps: int
    motors: bool = True
    varied: bool = False
    """Starts differ by seed, in a benchmark that otherwise has one."""


class Trial(NamedTuple):
    """One episode. A task may end it early, once it is sure to score far below `bar`."""

    genome: Genome
    seed: int
    physics: Physics
    bar: float | None = None
    camera: Camera | None = None
    watched: bool = False


class Job(NamedTuple):
    """One episode for each seed. `genome` may also be the name of one of the task's baselines."""

    genome: Genome
    seeds: Sequence[int]
    physics: Physics
    bar: float | None = None
    watched: bool = False
    """Whether its results say what the sensors have `seen`."""

    def trials(self) -> list[Trial]:
        rest = self.physics, self.bar, None, self.watched
        return [Trial(self.genome, seed, *rest) for seed in self.seeds]


class Result(NamedTuple):
    """What one episode came to. One with a `fault`, such as a blow-up, has no score to speak of."""

    score: float
    ticks: int
    descriptors: Mapping[str, float] = {}
    fault: str | None = None
    warning: str | None = None
    """What a user should know of it, to follow "N of M episodes"."""
    seen: np.ndarray | None = None
    """A column for each sensor: its readings outside its range, their sum, and that of squares."""

    def repeats(self, other: "Result") -> bool:
        """Whether they are known to be one episode, down to what the sensors read."""
        if self.seen is None or other.seen is None:
            return False
        return self[:2] == other[:2] and np.array_equal(self.seen, other.seen)


Episode = Generator[Sequence[float], Any, Result]
"""Each tick it yields the sensors and is sent the motors, all as signals from 0 to 1.

It may be sent spare motors after its own. Many episodes run by turns in one process, and none may
affect another.
"""
Policy = Callable[[Sequence[float]], Sequence[float]]


def follow(episode: Generator[Any, Any, Any], policy: Callable[[Any], Any]) -> Any:
    """Run one episode to its end."""
    try:
        sensors = next(episode)
        while True:
            sensors = episode.send(policy(sensors))
    except StopIteration as end:
        return end.value


@lru_cache(maxsize=4096)
def slot_seed(episode_seed: int) -> int:
    """The seed of the controller's own generator in an episode."""
    return derive_seed("slot", episode_seed)


class Task(ABC):
    """A module in `bitbeast.tasks` offers a subclass as `TASK`, and so may a plugin."""

    name: ClassVar[str]
    argument: ClassVar[str] = ""
    """What follows its name and a colon, if anything does."""
    engines: ClassVar[tuple[str, ...]]
    Settings: ClassVar[type[Experiment]] = Experiment
    """A subclass adds the task's own keys, and changes defaults."""
    descriptors: ClassVar[Mapping[str, tuple[float, float]]] = {}
    """What its results say about behaviour, with the range of each."""
    at_once = 128
    """Episodes that one process may hold. It is 1 unless they are known to share no state."""
    trusted = True
    """Whether an episode is known to follow from its seed, so that there is no need to try."""
    seeded: ClassVar[bool] = True
    """Whether episodes differ by their seeds."""
    fragile: ClassVar[bool] = False
    """Its episodes are long and can crash an engine, so they always run in workers, one a call."""
    encoding: Encoding
    baselines: Sequence[str] = ()
    """Controllers that a champion should beat."""

    def __init__(self, experiment: Any) -> None:
        self.experiment = experiment
        self.model = experiment.neuron_model()
        self.training = self.physics()

    def physics(
        self, engine: str | None = None, substeps: int | None = None, motors: bool = True
    ) -> Physics:
        """The experiment's physics, or a variation on it."""
        engine = (engine or self.experiment.engine).lower()
        if engine not in (*self.engines, BOTH):
            raise InputError(f"{self.name} runs on {' or '.join(self.engines)}, not on {engine!r}")
        return Physics(engine, substeps or self.experiment.substeps, motors)

    def engines_of(self, physics: Physics) -> tuple[str, ...]:
        return self.engines if physics.engine == BOTH else (physics.engine,)

    @property
    def scoring(self) -> Physics:
        return self.physics(substeps=self.experiment.substeps * FINER)

    def variations(self, physics: Physics) -> Mapping[str, Physics]:
        """Further conditions that a champion is scored under."""
        return {}

    def facts(self) -> dict[str, Any]:
        """What `check` says of it. Sensors and motors are None if they evolve with the body."""
        return {"sensors": None, "motors": None}

    def vet(self) -> list[str]:
        """Refuse settings that no new run should have. Returns warnings."""
        return []

    @abstractmethod
    def episode(self, trial: Trial) -> Episode: ...

    @abstractmethod
    def controller(self, genome: Genome) -> Controller:
        """The genome's network, with names."""

    @abstractmethod
    def play_natively(self, job: Job) -> list[Result]:
        """What `episode` and the native backend would come to, only faster; or a baseline's."""

    def adopt(self, ancestor: "Task", stored: Any) -> Genome:
        """A genome that another experiment's task has stored."""
        return self.encoding.adopt(stored)

    @property
    def quick(self) -> bool:
        """Whether native episodes end before a worker could hear of them."""
        return False

    def libraries(self) -> dict[str, str]:
        """The packages that its results depend on, and the extra that installs each."""
        return {name: name for name in self.engines_of(self.training) if name != "analytic"}

    def versions(self) -> dict[str, str]:
        """Of those, and of what every result depends on."""
        for library, extra in self.libraries().items():
            need(library, extra)
        names = ("bitbeast", "numpy", *self.libraries())
        return {name: _version(name) for name in names} | {"python": platform.python_version()}


def make_task(experiment: Experiment) -> Task:
    return find_task(experiment.task)(experiment)
