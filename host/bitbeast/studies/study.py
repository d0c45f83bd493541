"""A stored study. It reads its runs one at a time, so their number does not matter."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bitbeast_tools.errors import InputError

from ..experiment import resolve
from ..search import make_search
from ..specimen import Specimen
from ..store import Damaged, Records, Store
from ..task import make_task
from .design import design
from .plan import COLUMNS, MAX_RUNS, Plan
from .table import Table

WHAT = "study"


def is_study(folder: str | Path) -> bool:
    return (Path(folder) / f"{WHAT}.sqlite").exists()


def first_records(plan: Plan) -> Records:
    """Every combination is tried, so that an impossible one is refused before anything runs."""
    cells, libraries, bundles, rows = design(plan), dict[str, str](), list[dict[str, str]](), []
    for cell in cells:
        try:
            task = make_task(experiment := resolve(plan.settings(cell)))
            make_search(experiment, task.encoding, task.descriptors)
            libraries |= task.versions()
        except InputError as error:
            where = ", ".join(f"{name} = {level}" for name, level in plan.labels(cell).items())
            raise InputError(f"the combination {where} is impossible: {error}") from None
        if experiment.files not in bundles:
            bundles.append(experiment.files)
        rows.append([bundles.index(experiment.files), *cell])
    return {
        ("plan", 0): plan.model_dump(),
        ("design", 0): rows,
        ("files", 0): bundles,
        ("versions", 0): libraries,
    }


class Study:
    """Runs count from 1, through the whole design and then through it again for each replicate."""

    def __init__(self, folder: Path, records: Records) -> None:
        self.folder = folder
        try:
            self.plan, self.versions = Plan.parse(records["plan", 0]), dict(records["versions", 0])
            self._design, self._files = records["design", 0], records["files", 0]
            for bundle, *cell in self._design:
                self.plan.labels(cell), self._files[bundle]
        except (LookupError, TypeError, ValueError, InputError) as error:
            raise Damaged(folder, f"a record is missing or malformed: {error}", WHAT) from None

    @classmethod
    def within(cls, store: Store) -> "Study":
        kinds = ("plan", "design", "files", "versions")
        return cls(store.folder, dict(record for kind in kinds for record in store.each(kind)))

    @classmethod
    def open(cls, folder: str | Path) -> "Study":
        with Store(Path(folder), what=WHAT) as store:
            return cls.within(store)

    @property
    def cells(self) -> int:
        return len(self._design)

    @property
    def runs(self) -> int:
        if (runs := self.cells * self.plan.replicates) > MAX_RUNS:
            raise InputError(f"that makes {runs:,} runs, and the limit is {MAX_RUNS:,}")
        return runs

    def settings(self, number: int) -> dict[str, Any]:
        replicate, at = divmod(number - 1, self.cells)
        bundle, *cell = self._design[at]
        return self.plan.settings(cell, replicate) | {"files": self._files[bundle]}

    @contextmanager
    def _results(self) -> Iterator[Iterator[tuple[int, dict[str, Any]]]]:
        with Store(self.folder, what=WHAT) as store:
            yield ((number, result) for (_, number), result in store.each("run"))

    def rows(self) -> Iterator[dict[str, Any]]:
        """Of the runs that have ended, well or badly."""
        with self._results() as results:
            for number, result in results:
                replicate, at = divmod(number - 1, self.cells)
                own = {
                    "run": number,
                    "replicate": replicate + 1,
                    "seed": self.settings(number)["seed"],
                }
                measured = {key: result.get(key) for key in COLUMNS if key not in own}
                baselines = {f"baseline_{k}": v for k, v in result.get("baselines", {}).items()}
                yield own | self.plan.labels(self._design[at][1:]) | measured | baselines

    def table(self) -> Table:
        return Table(
            {name: list(each) for name, each in self.plan.factors.items()}, list(self.rows())
        )

    def champion(self, number: int) -> Specimen:
        with self._results() as results:
            result = next((result for its, result in results if its == number), {})
        if "genome" not in result:
            raise InputError(f"the study has no finished run {number}")
        task = make_task(resolve(result["experiment"] | {"files": self.settings(number)["files"]}))
        return Specimen(task, task.encoding.from_json(result["genome"]))

    def summary(self) -> dict[str, Any]:
        totals, failed, digest = (
            {"finished": 0, "evaluations": 0, "ticks": 0, "seconds": 0.0},
            [],
            hashlib.sha256(),
        )
        for row in self.rows():
            if row["failure"]:
                failed.append({key: row[key] for key in ("run", *self.plan.factors, "failure")})
                continue
            totals = {key: total + row.get(key, 1) for key, total in totals.items()}
            digest.update(f"{row['run']} {row['digest']} {row['score']!r}\n".encode())
        described = {
            "study": str(self.folder),
            "runs": self.runs,
            "replicates": self.plan.replicates,
        }
        return (
            described
            | totals
            | {"failed": failed, "digest": digest.hexdigest(), "versions": self.versions}
        )
