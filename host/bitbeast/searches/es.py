"""An evolution strategy with mirrored samples. Its mean is real, and episodes play it rounded."""

from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from bitbeast.genomes.encoding import Genome
from bitbeast.searches import FAULTY
from bitbeast.searches.base import Evaluated, Search, by_turns
from bitbeast.searches.windows import Windows
from bitbeast_model.documents import Document
from bitbeast_tools.errors import InputError

_RATE, _GAIN = 1.2, 0.01
"""The step, in spreads; and the least gain that is progress."""
_GENES_A_PAIR = 13
"""With more, a step is mostly chance, and is shortened to match."""
_GENEROUS = 0.85
"""The quantile of the first generation's pay for a tick that is taken for that of doing nothing."""
_TIES = 3
"""Generations that must all end on the same top fitness, before that is taken for a ceiling."""


class Settings(Document):
    spread: float = Field(1.0, gt=0, le=1000)
    """Multiplies the size of the search's steps."""
    patience: int | None = Field(None, ge=1)
    """The generations without progress that end a stage. If unset, it is a third of the genes, from
    5 to 200."""
    passable: float | None = None
    """After the first stage, the run ends once fresh episodes confirm this fitness."""
    withheld: float = Field(0.95, ge=0, le=1)
    """The share of what doing nothing earns in a tick that is withheld in the first stage.
    Otherwise standing still would win."""


class _Stage(NamedTuple):
    hidden: bool
    scale: float
    wakes: bool = False
    """Whether it begins by drawing the hidden neurons."""


_DIRECT = [_Stage(False, 1), _Stage(False, 0.4), _Stage(False, 0.15)]
_HIDDEN = [_Stage(True, 1, wakes=True), _Stage(True, 0.4)]
_GENTLE = [_Stage(True, 0.25, wakes=True), _Stage(True, 0.1)]
"""Bold steps find a swing-up, and overshoot a smooth function. So a small network starts over with
gentle ones, unless the bold ones have beaten its direct links."""


class _Progress(Document):
    """All that it remembers besides its mean and its windows."""

    stage: int = 0
    merits: list[float] = []
    """The mean fitness of each generation of the stage."""
    idle: float | None = None
    """The fitness at the start, as `wage` is what a tick earned then."""
    wage: float = 0.0
    ends: list[float] = []
    """The merit with which each stage ended."""
    top: float = FAULTY
    ties: int = 0


class EvolutionStrategy(Search):
    """A generation is its mean, and pairs on either side of that. A pair shares its episodes.

    A stage lasts until it stalls. Steps get finer, and then hidden neurons take part.
    """

    name = "es"
    settings: Settings
    Settings = Settings

    def prepare(self) -> None:
        space = self.needs_row(self.encoding.space())
        if (population := self.experiment.population) < 3:
            raise InputError(f"es takes a population of 3 or more, not {population}")
        self._space, self._pairs, self._now = space, (population - 1) // 2, _Progress()
        self._mean, self._windows = space.origin, Windows()
        self._stages = _DIRECT * space.direct + _HIDDEN * space.hidden + _GENTLE * space.starts_over
        if self.ancestors:
            self._mean = space.point(self.encoding.to_row(self.ancestors[0]))
            self._windows = Windows.like(self.encoding.windows(self.ancestors[0]))
        if space.is_awake(self._mean):
            self._stages = [_Stage(True, 0.4), _Stage(True, 0.1)]

    def _genome(self, point: np.ndarray, windows: np.ndarray | None) -> Genome:
        return self.encoding.windowed(self.encoding.from_row(self._space.codes(point)), windows)

    def ask(self, rng: np.random.Generator, most: int) -> list[Genome]:
        space, (hidden, scale, wakes) = self._space, self._stages[self._now.stage]
        ends = self._now.ends
        beaten = len(ends) > len(_DIRECT) and ends[-1] > max(ends[: len(_DIRECT)])
        if wakes and not self._now.merits and not beaten:
            self._mean = space.awakened(self._mean, rng)
        if space.starts_over and not self._now.merits and self._now.stage and not beaten:
            self._windows = self._windows.faint()  # a plant that is under control strays far less
        spread = space.spread(hidden) * self.settings.spread * scale
        self._steps = rng.standard_normal((self._pairs, len(spread))) * spread
        windows = self._windows.current()
        mirrored = (self._mean + sign * step for step in self._steps for sign in (1, -1))
        centres = [self._genome(self._mean, windows)] * (most - 2 * self._pairs)
        return centres + [self._genome(each, windows) for each in mirrored]

    def draws(self, count: int) -> Sequence[int]:
        return [*range(count - 2 * self._pairs), *(n // 2 for n in range(2 * self._pairs))]

    def tell(self, evaluated: Sequence[Evaluated]) -> None:
        self._best, now = evaluated[0], self._now.model_dump()
        fitness = np.array([each.fitness for each in evaluated])
        ticks, sound = np.array([each.ticks for each in evaluated]), fitness != FAULTY
        fitness[~sound] = fitness[sound].min() - np.ptp(fitness[sound]) - 1 if sound.any() else 0
        if now["idle"] is None:
            rate = float(np.quantile(fitness / np.maximum(1, ticks), _GENEROUS))
            now |= {"idle": float(fitness[0]), "wage": 0.0 if self.ancestors else max(0.0, rate)}
        paid = fitness - self.settings.withheld * now["wage"] * ticks * (now["stage"] == 0)
        if self._windows.current() is not None or not self._best.seen:
            self._climb(paid[-2 * self._pairs :: 2] - paid[1 - 2 * self._pairs :: 2])
        self._windows.learn(episode for each in evaluated for episode in each.seen)

        top = max(now["top"], *(each.fitness for each in evaluated))
        tied = fitness[0] == top > now["idle"] and (fitness == top).sum() > 2
        now |= {"ties": now["ties"] + 1 if tied else 0, "top": top}
        now["merits"].append(float(fitness.mean()))
        if self._stalled(now["merits"]):
            now["ends"].append(fmean(now["merits"][-5:]))
            now |= {"stage": now["stage"] + 1, "merits": []}
        self._now = _Progress(**now)

    def _climb(self, gaps: np.ndarray) -> None:
        """A gap counts by its root, so that one fall does not drown what the other pairs say."""
        weights = np.sign(gaps) * np.sqrt(np.abs(gaps))
        if size := np.sqrt(np.abs(gaps).mean()):
            step = 2 * (weights[:, None] * self._steps).mean(axis=0) / size
            known = _GENES_A_PAIR * self._pairs / np.count_nonzero(self._steps[0])
            self._mean = self._space.clip(self._mean + _RATE * min(max(0.1, known), 1) * step)

    def _stalled(self, merits: Sequence[float]) -> bool:
        """Stretches lengthen with the genes and as a stage goes on, since progress then slows."""
        genes = int(np.count_nonzero(self._steps[0]))
        stretch = max(self.settings.patience or min(max(5, genes // 3), 200), len(merits) // 4)
        if len(merits) < 2 * stretch:
            return False
        late, early = fmean(merits[-stretch:]), fmean(merits[-2 * stretch : -stretch])
        return late - early <= _GAIN * abs(late - merits[0])

    def ceiling(self) -> float | None:
        if self._now.ties >= _TIES:
            return self._now.top
        return self.settings.passable if self._now.stage else None

    def finished(self) -> bool:
        return self._now.stage == len(self._stages)

    def promising(self, fitness: Sequence[Sequence[float]]) -> Iterable[int]:
        """By turns: where the pairs did best over a stretch, and where the mean itself did."""
        order = by_turns(([fmean(f) for f in fitness], 3), ([f[0] for f in fitness], 5))
        return [1] * bool(self.ancestors) + order  # the first generation's mean is the ancestor

    def best(self) -> Evaluated:
        return self._best

    def state(self) -> Any:
        return {
            "mean": self._mean.tolist(),
            "windows": self._windows.state(),
            "progress": self._now.model_dump(),
            "best": [self.encoding.to_json(self._best.genome), self._best.fitness],
        }

    def restore(self, state: Any, history: Sequence[Sequence[float]]) -> None:
        self._mean = np.array(state["mean"], float).reshape(self._space.origin.shape)
        self._windows, self._now = Windows(*state["windows"]), _Progress(**state["progress"])
        self._best = Evaluated(self.encoding.from_json(state["best"][0]), state["best"][1])
