"""MuJoCo's four walkers at 4 bits with every default, and a race to 3,000 against PPO and ARS.

The peers need `pip install stable-baselines3 sb3-contrib`. All of it takes a day of one core, so
each result is kept in --out, and is not measured again.
"""

import argparse
import json
import shutil
import time
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from statistics import fmean, median
from typing import Any

import gymnasium
from _peers import RACED, Act, train
from _proof import same_digest, scores_of_its_c
from matplotlib.figure import Figure

import bitbeast

TARGETS = {
    "Hopper-v5": (3400, 15),
    "Walker2d-v5": (6000, 25),
    "HalfCheetah-v5": (5500, 20),
    "Ant-v5": (3500, 40),
}
"""A return, and the millions of steps that it may take."""
MARK, GRACE, PICKING = 3000, 8, 400_000
"""The race's goal; a peer's time, in ours; and the steps kept back for picking a champion."""
COLOURS = {"bitbeast": "tab:red", "ppo": "tab:blue", "ars": "tab:green"}


class Curve(list[tuple[float, float]]):
    """Seconds of processor time, and the return then. Measuring it is off the clock."""

    def __init__(self, name: str) -> None:
        self._env = gymnasium.make(name)

    def _episode(self, act: Act, seed: int) -> float:
        (seen, _), total, over = self._env.reset(seed=seed), 0.0, False
        while not over:
            seen, reward, ended, cut, _ = self._env.step(act(seen))
            total, over = total + float(reward), ended or cut
        return total

    def note(self, seconds: float, policy: Callable[[], Act]) -> None:
        """Two stock episodes, and ten to pass the mark for the first time."""
        last = self[-1][0] if self else 0
        if seconds >= last + max(5, last / 10):
            act, first = policy(), 10 * len(self)
            returns = [self._episode(act, first + n) for n in range(2)]
            if fmean(returns) >= MARK and not passed(self):
                returns += [self._episode(act, first + n) for n in range(2, 10)]
            self.append((seconds, fmean(returns)))


def passed(curve: list[Any]) -> float | None:
    return next((seconds for seconds, value in curve if value >= MARK), None)


def ours(name: str, seed: int) -> dict[str, Any]:
    shutil.rmtree(folder := given.out / f"{name}-{seed}", ignore_errors=True)
    clock, curve, began = [], Curve(name), time.process_time()
    result = bitbeast.evolve(
        f"gym:{name}",
        folder,
        progress=lambda *_: clock.append(time.process_time() - began),
        seed=seed,
        jobs=1,
        ticks=round((given.millions or TARGETS[name][1]) * 1e6) - PICKING,
    )
    run = bitbeast.Run.open(folder)
    for n, seconds in enumerate(clock[1:], 1):
        curve.note(seconds, lambda: bitbeast.load(bitbeast.Specimen.from_run(run, n)).predict)  # noqa: B023
    return {"curve": curve, "score": result["score"], "ticks": result["ticks"]}


def theirs(peer: str, name: str, seed: int, seconds: float) -> dict[str, Any]:
    curve, spent, mark = Curve(name), 0.0, None

    def goes_on(act: Act) -> bool:
        nonlocal spent, mark
        spent += time.process_time() - (mark or time.process_time())
        curve.note(spent, lambda: act)
        mark = time.process_time()
        return spent < seconds and not passed(curve)

    train(peer, name, seed, goes_on)
    return {"curve": curve, "seconds": spent}


def kept(who: str, name: str, seed: int, measure: Callable[..., Any], *arguments: Any) -> Any:
    if not (file := given.out / f"{who}-{name}-{seed}.json").exists():
        file.write_text(json.dumps(measure(*arguments)))
    return json.loads(file.read_text())


def race(name: str, own: list[Any], axes: Any) -> None:
    times = [passed(each["curve"]) or float("inf") for each in own]
    print(f"  to {MARK:,}: {', '.join(f'{each:.0f}' for each in times)} s")
    curves = {"bitbeast": [each["curve"] for each in own]}
    if name in RACED and given.peer_seeds and (ours := median(times)) < float("inf"):
        for peer in ("ars", "ppo"):
            seeds = range(given.peer_seeds)
            runs = [kept(peer, name, n, theirs, peer, name, n, GRACE * ours) for n in seeds]
            curves[peer] = [each["curve"] for each in runs]
            ends = [passed(each["curve"]) or each["seconds"] for each in runs]
            over = "" if all(map(passed, curves[peer])) else "over "
            listed = ", ".join(f"{each:.0f}" for each in ends)
            print(f"  {peer}: {over}{listed} s, {over}{median(ends) / ours:.1f} times ours")
    for who, drawn in curves.items():
        for n, curve in enumerate(drawn):
            axes.plot(*zip(*curve, strict=True), color=COLOURS[who], label=None if n else who)
    axes.axhline(MARK, color="grey", linestyle=":")
    axes.set(title=name, xscale="log", xlabel="Seconds of one core")
    axes.legend(loc="upper left")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", default=list(TARGETS))
parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
parser.add_argument("--peer-seeds", type=int, default=3 if find_spec("sb3_contrib") else 0)
parser.add_argument(
    "--millions", type=float, help="of steps for our runs, in place of the target's"
)
parser.add_argument("--out", type=Path, default=Path("runs/locomotion"))
given = parser.parse_args()
given.out.mkdir(parents=True, exist_ok=True)

figure = Figure((3.6 * len(given.names), 3.2), layout="constrained")
figure.supylabel("Return")
for place, name in enumerate(given.names, 1):
    own = [kept("bitbeast", name, seed, ours, name, seed) for seed in given.seeds]
    listed = ", ".join(f"{each['score']:,.0f} at {each['ticks'] / 1e6:.1f} million" for each in own)
    print(f"{name}: {median(each['score'] for each in own):,.0f} ({listed})")
    print("  target: {:,} within {} million steps".format(*TARGETS[name]), flush=True)
    first = given.out / f"{name}-{given.seeds[0]}"
    alike = kept("digest", name, given.seeds[0], same_digest, first, name)
    scores = kept("c", name, given.seeds[0], scores_of_its_c, first, name)
    print("  one digest on fpga: {}; its C scores {:,.0f}, for {:,.0f}".format(alike, *scores))
    race(name, own, figure.add_subplot(1, len(given.names), place))
figure.savefig(given.out / "locomotion.png")
