"""The rovers with every default, on the analytic engine; and figure 7 of the Sussex paper."""

import sys
import tempfile
from pathlib import Path
from statistics import fmean, median
from typing import Any

import numpy as np
from _earlier import ROOT
from scipy.stats import wilcoxon

import bitbeast
from bitbeast.views.plots import new_figure, picture

FIGURE, SEEDS = Path("build/worst-or-mean.png"), range(10)
WANDER_SEEDS = range(20, 30)
"""Its defaults were chosen with the first twenty in sight."""


def evolve(task: str, **settings: Any) -> bitbeast.Summary:
    folder = tempfile.mkdtemp(dir=scratch)
    return bitbeast.evolve(task, folder, engine="analytic", jobs=1, **settings)


def on_pybullet(run: bitbeast.Summary) -> float:
    """The share of its score that a champion keeps, over the same ten episodes."""
    there, here = (
        bitbeast.evaluate(run["run"], engine=engine, episodes=10, jobs=1)["score"]
        for engine in ("pybullet", "analytic")
    )
    return there / here


def row(label: str, figures: list[Any]) -> list[Any]:
    print(f"{label}: {' '.join(f'{each:.2f}' for each in figures)}", flush=True)
    return figures


def beside_random_search(task: str, seeds: range) -> None:
    runs = [evolve(task, seed=seed) for seed in seeds]
    scores = row(f"{task} by saga", [run["score"] for run in runs])
    drawn = row("  at random", [evolve(task, seed=n, search="random")["score"] for n in seeds])
    print(f"  {sum(s > median(drawn) for s in scores)} beat the median, {median(drawn):.2f}")
    row("  kept on PyBullet", list(map(on_pybullet, runs[:3])))


def wander() -> None:
    beside_random_search("wander", WANDER_SEEDS)


def enclose() -> None:
    beside_random_search("enclose", SEEDS)


def sight() -> None:
    runs = [evolve("seek", seed=seed) for seed in SEEDS]
    row("seek: lamps reached", [run["descriptors"]["reached"] for run in runs])
    blinded = (bitbeast.evaluate(run["run"], changes={"blind": True}, jobs=1) for run in runs)
    row("  blinded", [each["descriptors"]["reached"] for each in blinded])
    row("  kept on PyBullet", list(map(on_pybullet, runs[:3])))


def worst_or_mean() -> None:
    """Figure 7 of the paper. The worst case is the mean worst of each four unseen episodes."""
    figure, unseen = new_figure(8, 3.2), {}
    panels = figure.subplots(1, 2, sharey=True)
    for combine, panel in zip(("mean", "worst"), panels, strict=True):
        runs = [
            evolve(f"{ROOT}/examples/sussex.toml", seed=n, combine=combine, candidates=1)["run"]
            for n in SEEDS
        ]
        scores = np.array([[g.scores for g in bitbeast.Run.open(run).generations] for run in runs])
        for name, measure in (("best", np.max), ("mean", np.mean), ("worst", np.min)):
            panel.plot(range(1, 51), measure(scores, axis=2).mean(axis=0), label=f"{name} episode")
        panel.set(title=f"Selected on the {combine}", xlabel="generation")
        tests = np.array([bitbeast.evaluate(run, episodes=400, jobs=1)["scores"] for run in runs])
        unseen[combine] = tests.reshape(10, -1, 4).min(axis=2).mean(axis=1)
        print(
            f"on the {combine}: mean {tests.mean():.2f}, worst of four {fmean(unseen[combine]):.2f}"
        )
    gains = unseen["worst"] - unseen["mean"]
    print(
        f"worst wins on {(gains > 0).sum()} of 10 seeds; Wilcoxon p = {wilcoxon(gains).pvalue:.2f}"
    )
    panels[0].set_ylabel("area, m²")
    panels[1].legend(frameon=False, loc="upper left")
    FIGURE.parent.mkdir(exist_ok=True)
    FIGURE.write_bytes(picture(figure))


with tempfile.TemporaryDirectory() as scratch:
    for part in (wander, enclose, sight, worst_or_mean):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
