import math

import pytest

import bitbeast
from bitbeast.catalog import make_task, resolve
from bitbeast.tasks.base import Trial
from helpers import baseline, cli


def energy(state):
    _, speed, *poles = state
    total = speed**2 / 2
    for mass, half, angle, spin in ((0.1, 0.5, *poles[:2]), (0.01, 0.05, *poles[2:])):
        kinetic = speed**2 / 2 + speed * half * spin * math.cos(angle) + 2 / 3 * (half * spin) ** 2
        total += mass * (kinetic + 9.8 * half * math.cos(angle))
    return total


@pytest.mark.parametrize(("friction", "force"), [(0, 0), (0, 0.7), (1, 0)])
def test_energy_changes_only_by_work_and_friction(friction, force):
    task = make_task(resolve({"task": "double-pole"}))
    plant = task.plant(Trial(None, 0, task.physics(substeps=16)))
    plant.state.friction, plant.state.state = friction, (0, 0.3, 0.5, 0, -1, 2)
    before = energy(state := plant.state.state)
    plant.c.plant_act(plant.state, [force])
    for _ in range(250):
        plant.advance()
    lost = before + force * state[0] - energy(state)
    assert 1e-4 < lost < 1e-2 if friction else abs(lost) < 1e-6


def test_left_alone_it_falls_within_a_second():
    task = make_task(resolve({"task": "double-pole"}))
    assert 20 < baseline(task, "none", [1], task.training)[0].score < 50


def test_it_is_solved_and_then_stops(tmp_path):
    result = bitbeast.evolve("double-pole", tmp_path)
    assert result["score"] == 100_000 and result["evaluations"] < 5000
    assert bitbeast.resume(tmp_path)["digest"] == result["digest"]
    assert result["interval"] is None and 0 < result["variations"]["varied_starts"] < 100_000
    assert "in the one episode" in (shown := cli("show", tmp_path).stdout) and "unseen" not in shown


@pytest.mark.parametrize(
    ("settings", "timing"),
    [({}, "ordered"), ({"velocities": False}, "sync"), ({"model": "logical", "bits": 2}, "sync")],
)
def test_defaults_follow_from_other_defaults(settings, timing):
    assert resolve({"task": "double-pole", **settings}).timing == timing


@pytest.mark.accept
def test_it_takes_1500_evaluations_on_average(tmp_path):
    runs = [bitbeast.evolve("double-pole", tmp_path / str(n), seed=n) for n in range(50)]
    assert sum(r["evaluations"] for r in runs) / sum(r["score"] == 100_000 for r in runs) <= 1500
