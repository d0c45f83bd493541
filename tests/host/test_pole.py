import numpy as np
import pytest

import bitbeast
from bitbeast.catalog import make_task, resolve
from bitbeast.tasks.base import Trial
from bitbeast.tasks.pole.lqr import gains
from helpers import baseline, follow


def pole(**settings):
    return make_task(resolve({"task": "pole", **settings}))


def path(task, engine, policy, substeps=4):
    seen = []
    episode = task.simulate(Trial(None, 0xBEA57, task.physics(engine, substeps)))
    follow(episode, lambda sensors: seen.append(sensors) or policy(sensors))
    return np.array(seen)


def lqr(values, target=0):
    return [float(np.clip(-np.dot(gains(0.02), values[:4]) + gains(0.02)[0] * target, -1000, 1000))]


def test_the_lqr_has_the_published_gains():
    assert np.abs(gains(0.02)) == pytest.approx([202, 305, 2330, 1360], rel=0.005)


def test_the_baselines_last_as_long_as_expected():
    task, seeds = pole(), np.random.default_rng(0).integers(1, 1 << 32, 1000).tolist()
    for name, seconds in (("none", 2.8), ("lqr", 5.7)):
        results = baseline(task, name, seeds, task.physics("analytic"))
        assert np.mean([result.score for result in results]) == pytest.approx(seconds, rel=0.04)


def test_without_kicks_the_lqr_never_falls():
    task = pole(kicks=False)
    assert len(path(task, "pybullet", lqr, 1)) == 1500


def test_both_engines_follow_one_path_through_kicks():
    task = pole(seconds=3)
    bullet, analytic = (path(task, engine, lqr) for engine in task.engines)
    assert np.ptp(analytic[:, 0]) > 0.1
    assert bullet == pytest.approx(analytic, abs=1e-5)


@pytest.mark.parametrize("engine", ["pybullet", "analytic"])
def test_the_stops_hold_the_cart(engine):
    task = pole(kicks=False)
    seen = path(task, engine, lambda s: lqr(s, 6))  # aims 1 m beyond the stop
    at_stop = seen[seen[:, 0] > 4.999]
    assert len(at_stop) > 3 and abs(at_stop[1:, 1]).max() < 1


@pytest.mark.parametrize("engine", ["analytic", pytest.param("pybullet", marks=pytest.mark.accept)])
def test_default_champions_match_the_lqr(tmp_path, engine):
    runs = [bitbeast.evolve("pole", tmp_path / str(n), seed=n, engine=engine) for n in range(5)]
    assert sum(run["score"] >= run["baselines"]["lqr"] for run in runs) >= 4


@pytest.mark.parametrize("engine", ["analytic", "pybullet"])
def test_the_lqr_earns_most_by_reaching_a_target(engine):
    task = pole(kicks=False, seconds=10, target="random")
    (aimed,), (idle,) = (
        baseline(task, n, [0xBEA57], task.physics(engine)) for n in ("lqr", "none")
    )
    assert [sensor.name for sensor in task.sensors][-1] == "target"
    assert aimed.ticks == 500 and 6 < aimed.score < 9.9 and idle.score < 3


def test_the_angle_alone_can_be_evolved_on(tmp_path):
    run = bitbeast.evolve("pole", tmp_path, angle_only=True, engine="analytic", generations=20)
    assert bitbeast.Run.open(tmp_path).controller().inputs == ("angle",)
    assert run["score"] > run["baselines"]["none"] + 0.5
