"""The Sussex paper's experiments, at its size: 40 x 50, with 4 bits, on the analytic engine."""

import tempfile
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from scipy.stats import wilcoxon

import bitbeast
from bitbeast.views.plots import new_figure, picture

FIGURE = Path("build/worst-or-mean.png")


def evolve(task: str, **settings: Any) -> bitbeast.Summary:
    folder = tempfile.mkdtemp(dir=scratch)
    return bitbeast.evolve(task, folder, engine="analytic", jobs=1, **settings)


def on_pybullet(run: bitbeast.Summary) -> float:
    """The share of its score that a champion keeps, over the same 20 episodes."""
    there, here = (
        bitbeast.evaluate(run["run"], engine=engine, episodes=20, jobs=1)["score"]
        for engine in ("pybullet", "analytic")
    )
    return there / here


def champions() -> None:
    print("task seed saga random straight kept-on-pybullet seconds ticks-a-second")
    for task in ("wander", "enclose"):
        for seed in range(5):
            run, drawn = evolve(task, seed=seed), evolve(task, seed=seed, search="random")
            scores = run["score"], drawn["score"], run["baselines"]["straight"], on_pybullet(run)
            rate = run["ticks"] / run["seconds"]
            print(task, seed, *(f"{x:.2f}" for x in scores), f"{run['seconds']:.1f} {rate:.0f}")


def sight() -> None:
    print("seek: seed eyes reached blinded kept-on-pybullet")
    for seed in range(5):
        run = evolve("seek", seed=seed)
        blinded = bitbeast.evaluate(run["run"], changes={"blind": True}, jobs=1)
        figures = [run["descriptors"][key] for key in ("eyes", "reached")]
        figures += blinded["descriptors"]["reached"], on_pybullet(run)
        print(seed, *(f"{x:.2f}" for x in figures))


def worst_or_mean() -> None:
    """Figure 7 of the paper. The worst case is the mean worst of each four unseen episodes."""
    figure, unseen = new_figure(8, 3.2), {}
    panels = figure.subplots(1, 2, sharey=True)
    for combine, panel in zip(("mean", "worst"), panels, strict=True):
        runs = [
            evolve("enclose", seed=seed, combine=combine, candidates=1)["run"] for seed in range(10)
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
    champions()
    sight()
    worst_or_mean()
