"""What a run has come to. It needs no task and no NumPy, so that `show` starts quickly."""

import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self, TypedDict, cast

from bitbeast.runs.store import Damaged, Records, Store


class Summary(TypedDict):
    """docs/commands.md says what each key means. Until it is scored, some are None."""

    run: str
    generations: int
    evaluations: int
    ticks: int
    seconds: float
    ending: Literal["enough", "stalled"] | None
    training: float | None
    score: float | None
    unit: str
    interval: list[float] | None
    born: int | None
    luts: int | None
    baselines: dict[str, float]
    engines: dict[str, float]
    variations: dict[str, float]
    descriptors: dict[str, float]
    faults: dict[str, int]
    repeats: bool
    warnings: list[str]
    repairs: list[str]
    tried: list[dict[str, Any]]
    digest: str | None
    experiment: dict[str, Any]
    versions: dict[str, str]


_TABLES = ("baselines", "engines", "variations", "descriptors", "faults")


@dataclass(frozen=True)
class Generation:
    """`training` is the fitness of `best`. `digest` also covers the generations before.

    `scores` are those of the episodes of the fittest genome that was evaluated in it.
    """

    fitness: list[float]
    best: Any
    training: float
    digest: str
    ticks: int
    seconds: float
    scores: list[float] = field(default_factory=list)
    enough: bool | None = None
    """Whether fresh episodes confirmed that `best` is enough. Version 1 did not ask."""
    stalled: bool = False
    """Whether the search found that progress had ended."""


@dataclass(frozen=True)
class Champion:
    """The pick after some number of generations. It was the best of generation `born`."""

    born: int
    score: float
    interval: list[float] | None
    baselines: dict[str, float]
    descriptors: dict[str, float]
    faults: dict[str, int]
    ticks: int
    seconds: float
    engines: dict[str, float] = field(default_factory=dict)
    variations: dict[str, float] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    unit: str = ""
    luts: int | None = None
    controller: Any = None
    """As it was scored, in its JSON form. Version 1 did not keep it."""


def of_kind(records: Records, kind: str) -> dict[int, Any]:
    return {number: body for (its, number), body in records.items() if its == kind}


def how_to_finish(folder: Path | str, generations: int) -> str:
    command = f"bitbeast resume {shlex.quote(str(folder))} --generations {max(1, generations)}"
    return f"pick one with `{command}`, and any --plugin that it ran with"


class History:
    """A run's settings, generations and champions, as plain data."""

    def __init__(self, folder: Path, records: Records) -> None:
        self.folder = folder
        try:
            self._read(records)
        except (KeyError, TypeError, ValueError) as error:
            raise Damaged(self.folder, f"a record is missing or malformed: {error}") from None

    def _read(self, records: Records) -> None:
        self.settings: dict[str, Any] = dict(records["experiment", 0])
        self.versions: dict[str, str] = dict(records["versions", 0])
        self.findings = {"repeats": True, "warnings": []} | records.get(("findings", 0), {})
        numbers = range(1, records["checkpoint", 0]["generations"] + 1)
        self.generations = [Generation(**records["generation", n]) for n in numbers]
        self.champions = {n: Champion(**c) for n, c in of_kind(records, "champion").items()}

    @classmethod
    def open(cls, folder: str | Path) -> Self:
        with Store(Path(folder)) as store:
            return cls(store.folder, store.read())

    @property
    def ending(self) -> str | None:
        """Why it needs no more generations, whatever their number."""
        if not self.generations:
            return None
        last, enough = self.generations[-1], self.settings.get("enough")
        reached = last.enough
        if reached is None:
            reached = enough is not None and last.training >= enough
        return "enough" if reached else "stalled" if last.stalled else None

    @property
    def over(self) -> bool:
        return bool(self.ending) or len(self.generations) >= self.settings["generations"]

    @property
    def champion(self) -> Champion | None:
        """None until the latest generation has been scored."""
        return self.champions.get(len(self.generations))

    def _beside_teacher(self, champion: Champion, warnings: Any) -> dict[str, Any]:
        teacher, none = self.findings["teacher"], champion.baselines["none"]
        gain, keep = teacher - none, self.findings["keep"]
        kept = (champion.score - none) / gain if gain > 0 else float(champion.score >= teacher)
        short = f"the student keeps {kept:.1%} of its teacher's gain over `none`, not {keep:.0%}"
        baselines = champion.baselines | {"teacher": teacher}
        return {"baselines": baselines, "warnings": warnings + [short] * (kept < keep)}

    def summary(self) -> Summary:
        generations, champion = self.generations, self.champion
        work: list[Generation | Champion] = [*generations, *self.champions.values()]
        scored = vars(champion) if champion else {}
        summary = {
            "run": str(self.folder),
            "generations": len(generations),
            "evaluations": sum(len(generation.fitness) for generation in generations),
            "ticks": sum(part.ticks for part in work),
            "seconds": round(sum(part.seconds for part in work), 3),
            "ending": self.ending,
            "training": generations[-1].training if generations else None,
            "unit": scored.get("unit", ""),
            **{key: scored.get(key) for key in ("score", "interval", "born", "luts")},
            **{key: scored.get(key, {}) for key in _TABLES},
            "repeats": self.findings["repeats"],
            "warnings": [*self.findings["warnings"], *scored.get("warnings", ())],
            "repairs": self.findings.get("repairs", []),
            "tried": self.findings.get("tried", []),
            "digest": generations[-1].digest if generations else None,
            "experiment": {key: value for key, value in self.settings.items() if key != "files"},
            "versions": self.versions,
        }
        if champion and "teacher" in self.findings:
            summary |= self._beside_teacher(champion, summary["warnings"])
        return cast(Summary, summary)


def show(folder: str | Path) -> Summary:
    """What the run in `folder` has come to so far. It may still be going.

    Example:
        bitbeast.show("runs/pole")["baselines"]["lqr"]
    """
    return History.open(folder).summary()
