"""A stored run, with its task, its search and its genomes."""

import hashlib
import platform
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from bitbeast.backends import Setup
from bitbeast.backends.serial.line import lasting
from bitbeast.catalog import make_search, make_task, restore
from bitbeast.experiment import Experiment
from bitbeast.genomes.encoding import Genome
from bitbeast.runs.history import History, how_to_finish, of_kind
from bitbeast.runs.provenance import Provenance
from bitbeast.runs.store import Damaged, Records
from bitbeast.searches.base import Search
from bitbeast.tasks.base import Task
from bitbeast_model.controller import Controller
from bitbeast_tools.errors import InputError

_KEPT = "backend", "port", "board", "baud"


def _place(folder: Path) -> str:
    """Stands for this machine and folder, and gives neither away to those who get the run."""
    return hashlib.sha256(f"{platform.node()} {folder.resolve()}".encode()).hexdigest()[:16]


def plan_records(folder: Path, experiment: Experiment, setup: Setup) -> Records:
    """What a run is to do, and how."""
    return {
        ("experiment", 0): experiment.model_dump(),
        ("setup", 0): {
            "given": setup.model_dump(include=set(_KEPT)),
            "place": _place(folder),
        },
    }


def first_records(task: Task, ancestors: Sequence[Any] = ()) -> Records:
    """The rest of a run that has yet to begin. `ancestors` are stored genomes."""
    return {
        ("versions", 0): task.versions(),
        ("provenance", 0): Provenance.of(task).model_dump(),
        **{("ancestor", number): each for number, each in enumerate(ancestors or [None])},
        ("checkpoint", 0): {"generations": 0, "search": None, "witness": None},
    }


class Run(History):
    """What is in a run's folder. Generations count from 1.

    Example:
        [generation.training for generation in bitbeast.Run.open("runs/pole").generations]
    """

    def _read(self, records: Records) -> None:
        super()._read(records)
        self._setup = dict(records["setup", 0])
        self.provenance = Provenance.parse(records.get(("provenance", 0), {}))
        self._ancestors = list(filter(None, of_kind(records, "ancestor").values()))
        checkpoint = records["checkpoint", 0]
        self._search_state, self.witness = checkpoint["search"], checkpoint["witness"]

    @cached_property
    def task(self) -> Task:
        return self.provenance.check(make_task(restore(self.settings)))

    def setup(self) -> dict[str, Any]:
        """How it last ran. A port's name may since have passed to another device."""
        given = {key: value for key, value in self._setup["given"].items() if key in _KEPT}
        here = self._setup["place"] == _place(self.folder)
        kept = all(
            port in ("auto", "virtual") or (here and lasting(port)) for port in given["port"]
        )
        return given if kept else given | {"port": []}

    @property
    def descends(self) -> bool:
        """Whether it began from another run's genomes."""
        return bool(self._ancestors)

    @contextmanager
    def _decoding(self) -> Iterator[None]:
        try:
            yield
        except (KeyError, TypeError, ValueError) as error:
            raise Damaged(self.folder, f"a genome is malformed: {error}") from None

    def search(self, afresh: bool = False) -> Search:
        """As it stood after the latest generation, or else before the first."""
        task = self.task
        with self._decoding():
            ancestors = list(map(task.encoding.from_json, self._ancestors))
            search = make_search(task, ancestors)
            if self.generations and not afresh:
                search.restore(self._search_state, [each.fitness for each in self.generations])
        return search

    def archive(self) -> list[dict[str, Any]]:
        """The filled cells of a search that keeps an archive."""
        cells = sorted(self.search().cells().items())
        return [{"cell": list(cell), "training": e.fitness, **e.descriptors} for cell, e in cells]

    def genome(self, generation: int | None = None, cell: Sequence[int] | None = None) -> Genome:
        """The champion's, or else the best of `generation`, or the one in the archive's `cell`."""
        if cell is not None:
            if generation is not None:
                raise InputError("name a generation or a cell, not both")
            if (held := self.search().cells().get(tuple(cell))) is None:
                raise InputError(
                    f"the run has nothing in the cell {','.join(map(str, cell))}; "
                    f"`bitbeast archive {self.folder}` lists those that are filled"
                )
            return held.genome
        return self.decode(self.stored_genome(generation))

    def stored_genome(self, generation: int | None = None) -> Any:
        """The champion's, or else the best of `generation`, in its JSON form."""
        if generation is None:
            if self.champion is None:
                raise InputError(
                    f"the run in {self.folder} has no champion yet; name a --generation, or "
                    + how_to_finish(self.folder, len(self.generations))
                )
            generation = self.champion.born
        if not 1 <= generation <= len(self.generations):
            raise InputError(f"the run has {len(self.generations)} generations, not {generation}")
        return self.generations[generation - 1].best

    def decode(self, stored: Any) -> Genome:
        with self._decoding():
            return self.task.encoding.from_json(stored)

    def controller(self, generation: int | None = None) -> Controller:
        """The champion's as it was scored, or else that of the best of `generation`."""
        if generation is None and self.champion and self.champion.controller:
            return self.provenance.controller(self.champion.controller)
        return self.task.controller(self.genome(generation))
