"""What a task is: an encoding of genomes, and episodes that score them."""

import platform
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import version
from itertools import repeat
from typing import Any, ClassVar, NamedTuple

import numpy as np

from bitbeast.experiment import Experiment
from bitbeast.genomes.encoding import Encoding, Genome
from bitbeast.physics.scene import Camera
from bitbeast.policies.base import Off, Policy
from bitbeast.policies.controller import ControllerPolicy
from bitbeast_model import Controller, Motor
from bitbeast_tools.errors import InputError
from bitbeast_tools.extras import need

_version = cache(version)
FINER = 4
"""Champions are picked and scored at this many times the substeps that they evolved under."""
BOTH = "both"
"""As an engine: each episode runs on both of the task's, and the worse result counts."""


@dataclass(frozen=True)
class Physics:
    """The conditions of an episode. `substeps` are steps of the engine in a tick."""

    engine: str
    substeps: int
    motors: bool = True
    sensors: bool = True
    coarse: bool = False
    """Training may take liberties: a cheaper step, a shorter episode, or another engine."""
    varied: bool = False
    """Starts differ by seed, in a benchmark that otherwise has one."""


class Trial(NamedTuple):
    """What a task is told of one episode. It may end early if it is falling far below `bar`.

    `genome` is None where a baseline or another run's controller acts.
    """

    genome: Genome
    seed: int
    physics: Physics
    bar: float | None = None
    camera: Camera | None = None


class Job(NamedTuple):
    """One episode for each seed, under `policy`, or else under the genome's own controller."""

    genome: Genome
    seeds: Sequence[int]
    physics: Physics
    bar: float | None = None
    policy: Policy | None = None
    watched: bool = False
    """Whether its results say what the sensors have `seen`."""


class Result(NamedTuple):
    """What one episode came to. One with a `fault`, such as a blow-up, has no score to speak of."""

    score: float
    descriptors: Mapping[str, float] = {}
    fault: str | None = None
    warning: str | None = None
    """What a user should know of it, to follow "N of M episodes"."""
    ticks: int = 0
    """The rollout fills in this and `seen`, which is the policy's."""
    seen: np.ndarray | None = None

    def repeats(self, other: "Result") -> bool:
        """Whether they are known to be one episode, down to what the sensors read."""
        if self.seen is None or other.seen is None:
            return False
        return self[:5] == other[:5] and np.array_equal(self.seen, other.seen)


Played = Sequence[list[Result]]
"""Each job's results."""


@dataclass(frozen=True)
class Scores(Played):
    """Results that have only a score and ticks. Each job has a row of each."""

    scores: np.ndarray
    ticks: np.ndarray

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, job: Any) -> Any:
        pairs = zip(self.scores[job].tolist(), self.ticks[job].tolist(), strict=True)
        return [Result(score, ticks=ticks) for score, ticks in pairs]


def columns(played: Played) -> Iterable[Iterable[Any]]:
    """For each job, a column for each field of its results. One that says nothing may be empty."""
    if not isinstance(played, Scores):
        return (zip(*results, strict=True) for results in played)
    scores, ticks, nothing = played.scores.tolist(), played.ticks.tolist(), repeat(())
    return zip(scores, nothing, nothing, nothing, ticks, nothing, strict=False)


def ticks_of(played: Played) -> int:
    if isinstance(played, Scores):
        return int(played.ticks.sum())
    return sum(result.ticks for results in played for result in results)


Simulation = Generator[Any, list[float], float | Result]
"""An episode. Each tick it yields the readings and is sent the commands, all in their own units."""


def off(motors: Sequence[Motor]) -> Off:
    return Off([min(max(0.0, motor.low), motor.high) for motor in motors])


class Task(ABC):
    """`catalog.py` lists the built-in ones, and a plugin offers its own as `TASK`."""

    name: ClassVar[str]
    argument: ClassVar[str] = ""
    """What follows its name and a colon, if anything does."""
    engines: ClassVar[tuple[str, ...]]
    Settings: ClassVar[type[Experiment]] = Experiment
    """A subclass adds the task's own keys, and changes defaults."""
    descriptors: Mapping[str, tuple[float, float]] = {}
    """What its results say about behaviour, with the range of each."""
    score_meaning, score_unit = "", ""
    """What a score is, to follow "The score is", and its unit. Higher is always better."""
    at_once = 1
    """Episodes that one process may hold. It is 1 unless they are known to share no state."""
    side_by_side = 1
    """Of those, how many are quickest to hold where no board waits."""
    trusted = False
    """Whether an episode is known to follow from its seed, so that there is no need to try."""
    seeded: ClassVar[bool] = True
    """Whether episodes differ by their seeds."""
    fragile: ClassVar[bool] = False
    """Its episodes are long and can crash an engine, so they always run in workers, one a call."""
    local = False
    """Whether it is best kept from workers: its episodes are over before one could hear of them, or
    it is known only to this process."""
    orders: Collection[str] = ()
    """The sensors that say what is wanted, and sense nothing."""
    worse_by_episode = True
    """On both engines, whether each episode's worse result counts, or else the worse mean."""
    learns_scaling = False
    """Whether a search is to be told what the sensors read."""
    encoding: Encoding

    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        self.model = experiment.neuron_model()
        self.training = self.physics()

    @abstractmethod
    def simulate(self, trial: Trial) -> Simulation:
        """One episode, which returns its score. All of its chance must come from `trial.seed`."""

    @abstractmethod
    def controller(self, genome: Genome) -> Controller:
        """The genome's network, with names."""

    @abstractmethod
    def policy(self, genome: Genome) -> ControllerPolicy:
        """That controller, joined to the readings that `simulate` yields."""

    def connect(self, controller: Controller) -> ControllerPolicy:
        """The same for a controller from elsewhere."""
        raise InputError(f"{self.name} has no body without a genome; give a champion in its place")

    def baselines(self) -> Mapping[str, Policy]:
        """Policies that a champion should beat."""
        return {}

    def prepare(self, job: Job) -> tuple[Policy, Physics]:
        """What acts in the job's episodes, and what they are told of the motors."""
        policy, physics = job.policy or self.policy(job.genome), job.physics
        if isinstance(policy, ControllerPolicy):
            policy = policy if physics.sensors else policy.numbed(self.orders)
            policy = replace(policy, watched=True) if job.watched else policy
        if not physics.motors:
            policy = (
                off(policy.motors)
                if isinstance(policy, ControllerPolicy)
                else self.baselines()["none"]
            )
        return policy, physics if policy.powered else replace(physics, motors=False)

    def play_compiled(self, jobs: Sequence[Job]) -> Played | None:
        """What the rollout would come to on the native backend, if C alone can play the jobs."""
        return None

    def physics(self, engine: str | None = None, substeps: int | None = None) -> Physics:
        """The experiment's physics, or a variation on it."""
        engine = (engine or self.experiment.engine).lower()
        if engine not in (*self.engines, BOTH):
            raise InputError(f"{self.name} runs on {' or '.join(self.engines)}, not on {engine!r}")
        return Physics(engine, substeps or self.experiment.substeps)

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

    def notes(self) -> dict[str, Any]:
        """What both `check` and a run say of it."""
        return {}

    def vet(self) -> list[str]:
        """Refuse settings that no new run should have. Returns warnings."""
        return []

    def adopt(self, ancestor: "Task", stored: Any) -> Genome:
        """A genome that another experiment's task has stored."""
        return self.encoding.adopt(stored)

    def preparation(self) -> Callable[[], object] | None:
        """What a worker must call before it can make this task."""
        return None

    def libraries(self) -> dict[str, str]:
        """The packages that its results depend on, and the extra that installs each."""
        used = (*self.engines_of(self.training), *self.engines_of(self.scoring))
        return {name: name for name in used if name != "analytic"}

    def versions(self) -> dict[str, str]:
        """Of those, and of what every result depends on."""
        for library, extra in self.libraries().items():
            need(library, extra)
        names = ("bitbeast", "numpy", *self.libraries())
        return {name: _version(name) for name in names} | {"python": platform.python_version()}
