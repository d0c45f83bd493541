"""One genome together with its task, from a run or from a champion's file."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from bitbeast.backends.base import Backend
from bitbeast.catalog import find_task, make_task, resolve, restore
from bitbeast.evaluation.rollout import play
from bitbeast.experiment import Experiment
from bitbeast.genomes.encoding import Genome
from bitbeast.genomes.rounding import rounded
from bitbeast.physics.scene import Camera, Recorder, Scene
from bitbeast.policies.base import Policy
from bitbeast.runs.provenance import Provenance
from bitbeast.runs.run import Run
from bitbeast.runs.store import FILE
from bitbeast.tasks.base import Job, Result, Task
from bitbeast_model.controller import Controller
from bitbeast_model.documents import Caseless, Document, check_version, lower_keys, read_json
from bitbeast_model.generator import derive_seed
from bitbeast_tools.errors import InputError
from bitbeast_tools.process import announce

FORMAT, VERSION = "bitbeast-champion", 2


class _File(Document):
    format: Caseless[Literal["bitbeast-champion"]]
    version: int
    experiment: dict[str, Any]
    genome: Any
    provenance: Provenance = Field(default_factory=Provenance)
    controller: dict[str, Any] | None = None


@dataclass(frozen=True)
class Specimen:
    """`settings`, `stored` and `scored` are its experiment, genome and controller, as JSON.

    Example:
        bitbeast.Specimen.open("runs/pole", generation=2).controller().inputs
    """

    settings: dict[str, Any]
    stored: Any
    provenance: Provenance = field(default_factory=Provenance)
    scored: Any = None
    run: Run | None = None
    """The run whose champion it is."""
    made: Task | None = field(default=None, compare=False)
    """Its task, where other genomes of a run share one."""

    @cached_property
    def task(self) -> Task:
        if self.run:
            return self.run.task
        return self.made or self.provenance.check(make_task(restore(self.settings)))

    @cached_property
    def genome(self) -> Genome:
        return _genome(self.task.encoding.from_json, self.stored, "the genome is malformed")

    @cached_property
    def warnings(self) -> list[str]:
        changed = self.provenance.changed(self.task)
        return [f"{name} has changed since this champion evolved" for name in changed]

    @cached_property
    def _stage(self) -> Task:
        """Its task, for episodes to look at. The first use says what has changed."""
        for warning in self.warnings:
            announce(f"warning: {warning}")
        return self.task

    @classmethod
    def from_run(
        cls, run: Run, generation: int | None = None, cell: Sequence[int] | None = None
    ) -> "Specimen":
        if cell is not None:
            stored = run.task.encoding.to_json(run.genome(generation, cell))
        else:
            stored = run.stored_genome(generation)
        if generation is None and cell is None and run.champion:
            return cls(run.settings, stored, run.provenance, run.champion.controller, run)
        return cls(run.settings, stored, run.provenance, made=run.task)

    @classmethod
    def open(
        cls, source: str | Path, generation: int | None = None, cell: Sequence[int] | None = None
    ) -> "Specimen":
        """A run's champion, the best of `generation` or the one in `cell`; or a champion's file."""
        if not Path(source).exists():
            raise InputError(f"there is no run or champion's file at {source}")
        if is_run(Path(source)) or generation is not None or cell is not None:
            return cls.from_run(Run.open(source), generation, cell)
        return read_json(Path(source), cls._from_json)

    @classmethod
    def of(cls, source: "str | Path | Specimen") -> "Specimen":
        return source if isinstance(source, Specimen) else cls.open(source)

    @staticmethod
    def is_in(source: "str | Path | Specimen") -> bool:
        """Whether `source` is a champion of any kind, rather than a controller's file."""
        if isinstance(source, Specimen) or is_run(Path(source)):
            return True
        return read_json(Path(source), lambda d: isinstance(d, dict) and "genome" in lower_keys(d))

    @classmethod
    def _from_json(cls, data: Any) -> "Specimen":
        if isinstance(data, dict) and "neurons" in lower_keys(data):
            raise InputError("it is a controller, which has no task; to score it, add --task")
        check_version(data, "champion", VERSION)
        file = _File.parse(data)
        return cls(file.experiment, file.genome, file.provenance, file.controller)

    def to_text(self) -> str:
        parts = {
            "format": FORMAT,
            "version": VERSION,
            "experiment": restore(self.settings).model_dump() if not self.scored else self.settings,
            "genome": self.stored,
            "provenance": self.provenance.model_dump(),
            "controller": self.controller().to_json(),
        }
        lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in parts.items())
        return "{\n" + ",\n".join(lines) + "\n}\n"

    def controller(self) -> Controller:
        """As it was scored, if that was kept. It then needs no task."""
        if self.scored:
            return self.provenance.controller(self.scored)
        return self.task.controller(self.genome)

    def perform(
        self,
        seed: int,
        camera: Camera | None = None,
        backend: Backend | None = None,
        policy: Policy | None = None,
    ) -> Result:
        """Play an episode to look at, at the step of its score. A `policy` acts in its place."""
        job = replay_job(self._stage, seed, None if policy else self.genome, policy)
        return play(self._stage, [job], [backend] if backend else [], camera=camera)[0][0]

    def scene(self, seed: int, seconds: float = float("inf"), **pictures: Any) -> Scene:
        """The start of an episode. `pictures` are keywords of `Recorder`."""
        with (recorder := Recorder(seconds, **pictures)):
            self.perform(seed, recorder)
        if not (scene := recorder.scene()):
            raise InputError(f"{self.task.experiment.task} has nothing to show; try `trace`")
        return scene

    def changed(self, changes: Mapping[str, Any]) -> "Specimen":
        """The same genome in another experiment."""
        if not (changes := lower_keys(changes)):
            return self
        experiment = self.task.experiment
        kept = {"task": experiment.task, "search": experiment.search, **self.inheritance(changes)}
        task = make_task(resolve(kept | changes))
        for warning in task.vet() if "tick" in changes else ():
            announce(f"warning: {warning}")
        return Specimen(task.experiment.model_dump(), self.transplant(task)[0])

    def inheritance(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The defaults that it lends an experiment: its own, or for another task its network's."""
        experiment, keys = self.task.experiment, set(self.task.Settings.model_fields)
        named = given.get("task", experiment.task)
        if find_task(named) is not type(self.task):
            keys = set(Experiment.NETWORK) & set((theirs := find_task(named).Settings).model_fields)
            keys -= set(theirs.OF_ARGUMENT)
        elif named != experiment.task:
            keys -= set(experiment.OF_ARGUMENT)
        if experiment.files and experiment.relocate(
            dict(given), Path()
        ):  # it names files, which are read afresh
            keys -= {"files"}
        keys -= {key for key, cause in experiment.DEPENDENT.items() if cause in given}
        return experiment.model_dump(include=keys - {"task", "search", "enough"})

    def transplant(self, task: Task, with_kin: bool = False) -> list[Any]:
        """Its genome, and perhaps the last population of its run, as `task` stores them."""
        old, new = self.task.experiment, task.experiment
        differing = {key for key in old.genetic() if getattr(old, key) != getattr(new, key, None)}
        for key in sorted(differing - {"bits", "weight_bits"}):
            raise InputError(f"the ancestor's genes hold only with {key} = {getattr(old, key)}")
        genomes = [self.genome, *(self.run.search().members() if with_kin and self.run else [])]
        if differing:
            rounding = partial(rounded, source=self.task.encoding, target=task.encoding)
            return [
                _genome(rounding, each, f"its genes hold only with bits = {old.bits}")
                for each in genomes
            ]
        ours = list(map(self.task.encoding.to_json, genomes))
        complaint = "the ancestor does not suit this experiment"
        adopted = (_genome(partial(task.adopt, self.task), each, complaint) for each in ours)
        return list(map(task.encoding.to_json, adopted))


Source = str | Path | Specimen


def controller_of(source: Source) -> Controller:
    """A champion's, or the one in a controller's file."""
    return (
        Specimen.of(source).controller() if Specimen.is_in(source) else Controller.read(str(source))
    )


def replay_seed(seed: int) -> int:
    return derive_seed("replay", seed)


def replay_job(task: Task, seed: int, genome: Genome, policy: Policy | None = None) -> Job:
    physics = task.physics(task.engines_of(task.training)[0], task.scoring.substeps)
    return Job(genome, [replay_seed(seed)], physics, policy=policy)


def is_run(path: Path) -> bool:
    return path.is_dir() or path.name == FILE


def _genome(read: Callable[[Any], Genome], stored: Any, complaint: str) -> Genome:
    try:
        return read(stored)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{complaint}: {error}") from None
