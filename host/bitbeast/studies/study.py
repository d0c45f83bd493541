"""A stored study. It reads its runs one at a time, so their number does not matter."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from bitbeast.catalog import make_task, resolve, restore
from bitbeast.runs.provenance import Provenance, file_digests, plugin_digests
from bitbeast.runs.specimen import Specimen
from bitbeast.runs.store import Damaged, Records, Store
from bitbeast.runs.vetting import vet
from bitbeast.studies.design import design
from bitbeast.studies.equivalence import compare_widths
from bitbeast.studies.plan import COLUMNS, MAX_RUNS, Plan
from bitbeast.studies.table import Table
from bitbeast_tools.errors import InputError
from bitbeast_tools.process import tracked

WHAT, _MOST_WARNINGS = "study", 10

_PINNINGS = 3
"""A key that is given may change another's default."""


def is_study(folder: str | Path) -> bool:
    return (Path(folder) / f"{WHAT}.sqlite").exists() or Path(folder).name == f"{WHAT}.sqlite"


def _essence(settings: dict[str, Any]) -> object:
    """What an experiment's results depend on, wherever its files lie."""
    experiment = resolve(settings)
    whole = experiment.model_dump(exclude={"files"})
    paths = experiment.relocate(whole, Path())
    return {key: whole[key] for key in whole if key not in paths}, list(experiment.files.values())


def first_records(plan: Plan) -> Records:
    """Every combination is tried, so that an impossible one is refused before anything runs."""
    cells, libraries, bundles, rows = design(plan), dict[str, str](), list[dict[str, str]](), []
    resolved, sources = list[dict[str, Any]](), plugin_digests()
    for cell in tracked(cells, "Checking combinations"):
        try:
            task = make_task(experiment := resolve(plan.settings(cell)))
            vet(task)
            sources |= Provenance.of(task).sources
            libraries |= task.versions()
        except InputError as error:
            where = ", ".join(f"{name} = {level}" for name, level in plan.labels(cell).items())
            raise InputError(f"the combination {where} is impossible: {error}") from None
        if experiment.files not in bundles:
            bundles.append(experiment.files)
        rows.append([bundles.index(experiment.files), *cell])
        resolved.append(experiment.model_dump(exclude={"seed", "files"}))
    shared = {k: v for k, v in resolved[0].items() if all(e.get(k, ...) == v for e in resolved)}
    own = [{key: each[key] for key in each if key not in shared} for each in resolved]
    return {
        ("plan", 0): plan.model_dump(),
        ("design", 0): rows,
        ("files", 0): bundles,
        ("versions", 0): libraries,
        ("plugins", 0): sources,
        ("experiments", 0): {"shared": shared, "own": own},
    }


class Study:
    """Runs count from 1, through the whole design and then through it again for each replicate.

    Example:
        bitbeast.Study.open("studies/first").table().to_csv()
    """

    def __init__(self, folder: Path, records: Records) -> None:
        self.folder = folder
        try:
            self.plan, self.versions = Plan.parse(records["plan", 0]), dict(records["versions", 0])
            self._design, self._files = records["design", 0], records["files", 0]
            self.plugins = dict(records.get(("plugins", 0), {}))
            self._resolved = records.get(("experiments", 0))
            for bundle, *cell in self._design:
                self.plan.labels(cell), self._files[bundle]
        except (LookupError, TypeError, ValueError, InputError) as error:
            raise Damaged(folder, f"a record is missing or malformed: {error}", WHAT) from None

    @classmethod
    def within(cls, store: Store) -> "Study":
        kinds = ("plan", "design", "files", "versions", "plugins", "experiments")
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
        """A run's keys, with the defaults that applied when the study began.

        A study in version 1 of the store did not keep those, so it has only the keys it was given.
        """
        given = self._given(number)
        if not self._resolved:
            return given
        own = self._resolved["own"][(number - 1) % self.cells]
        return self._resolved["shared"] | own | {key: given[key] for key in ("seed", "files")}

    def outside_digests(self) -> dict[str, str]:
        """Of the files that its tasks read by themselves, as they are now."""
        experiments = (restore(self.settings(n)) for n in range(1, self.cells + 1))
        return file_digests({file for each in experiments for file in each.outside_files()})

    def _given(self, number: int) -> dict[str, Any]:
        replicate, at = divmod(number - 1, self.cells)
        bundle, *cell = self._design[at]
        return self.plan.settings(cell, replicate) | {"files": self._files[bundle]}

    def pinned_plan(self) -> Plan:
        """Its plan, with the values that it had for the keys whose defaults have since changed."""
        plan, numbers = self.plan.model_copy(deep=True), range(1, self.cells + 1)
        with suppress(InputError):  # its plugins may not be loaded
            stored = [restore(self.settings(n)).model_dump(exclude={"files"}) for n in numbers]
            cells = [(cell, {"files": self._files[bundle]}) for bundle, *cell in self._design]
            for _ in range(_PINNINGS):
                changed = {
                    key
                    for (cell, files), then in zip(cells, stored, strict=True)
                    for key, now in resolve(plan.settings(cell) | files).model_dump().items()
                    if then.get(key) not in (None, now)
                }
                for key in sorted(changed):
                    plan.pin(key, [cell for cell, _ in cells], [each.get(key) for each in stored])
                if not changed:
                    break
        return plan

    def follows(self, plan: Plan) -> bool:
        """Whether `plan` gives the same runs, with its files as they are now."""
        shapes = [
            (
                [(name, list(levels)) for name, levels in each.factors.items()],
                each.exclude,
                each.runs,
                each.interactions,
                each.synthesise,
            )
            for each in (plan, self.plan)
        ]
        return shapes[0] == shapes[1] and all(
            _essence(plan.settings(cell)) == _essence(self._given(number))
            for number, (_, *cell) in enumerate(self._design, 1)
        )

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
        settings = result["experiment"] | {"files": self.settings(number)["files"]}
        return Specimen(settings, result["genome"], Provenance.parse(result.get("provenance", {})))

    def summary(self) -> dict[str, Any]:
        """A run whose synthesis failed has still finished, and is listed as failed too."""
        totals = {"finished": 0, "evaluations": 0, "ticks": 0, "seconds": 0.0}
        failed, digest = [], hashlib.sha256()
        for row in self.rows():
            if row["failure"]:
                failed.append({key: row[key] for key in ("run", *self.plan.factors, "failure")})
            if row["score"] is not None:
                totals = {key: total + row.get(key, 1) for key, total in totals.items()}
                digest.update(f"{row['run']} {row['digest']} {row['score']!r}\n".encode())
        summary = {"study": str(self.folder), "runs": self.runs, "replicates": self.plan.replicates}
        summary |= totals | {
            "failed": failed,
            "digest": digest.hexdigest(),
            "versions": self.versions,
        }
        with self._results() as results:
            warned = {w: n for n, result in results for w in result.get("warnings", ())}
        summary["warnings"] = [f"in run {n}, {w}" for w, n in list(warned.items())[:_MOST_WARNINGS]]
        if self.plan.margin:
            widths = [level for level in self.plan.factors["bits"] if level != "float"]
            summary |= compare_widths(self.table(), widths, self.plan.margin)
        return summary
