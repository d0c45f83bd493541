"""Mirrored bodies, bipeds, lights to follow, and rough ground."""

import math
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

import bitbeast
from bitbeast.catalog import make_task, resolve
from bitbeast.physics.engine import Stepping
from bitbeast.physics.engines import start_engine
from bitbeast.physics.model import STRAIGHT, Pose, rotation_of
from bitbeast.tasks.base import Trial
from bitbeast.tasks.creature.body import assemble, hinge, part, walk
from bitbeast.tasks.creature.fitness import biped
from bitbeast.tasks.creature.motion import AWAY, PATIENCE, Motion
from helpers import ROOT, SMALL

CHAMPIONS = ROOT / "examples/champions"
engines = pytest.mark.parametrize("engine", ["pybullet", "mujoco"])


def drawn(task, seed=0, **settings):
    made = make_task(resolve({"task": task, **settings}))
    return made, made.encoding.draw(np.random.default_rng(seed))


@engines
@pytest.mark.parametrize("seed", range(4))
def test_opposite_commands_bend_a_limb_and_its_image_alike(engine, seed):
    task, genome = drawn("creature", seed)
    body, visits = task.encoding.develop(genome).body, walk(genome, symmetric=True)
    sides = [
        [n for n, v in enumerate(visits) if n and v.mirrored == side] for side in (False, True)
    ]
    twin_of = dict(zip(sides[1], sides[0], strict=True))
    angles = [
        (0.2 + 0.1 * twin_of.get(n, n) + 0.15 * port) * (-1 if n in twin_of else 1)
        for n, link in enumerate(body.links)
        for port in range(len(link.joints))
    ]
    aloft = Pose((0, 0, 100), body.links[0].pose.rotation)
    with closing(start_engine(engine, body, Stepping(0.02, 4, 40, True), aloft)) as world:
        for _ in range(150):
            world.advance(angles)
        poses = np.reshape(world.poses(), (-1, 7))
    places = rotation_of(poses[0, 3:]).inv().apply(poses[:, :3] - poses[0, :3])
    assert places[sides[1]] * (1, -1, 1) == pytest.approx(places[sides[0]], abs=0.1)
    assert np.abs(places[:, 1]).max() > 0.5


def walker(lifts, hip=5.0, extra=None):
    """A body on two shins and two feet, at 2 m/s. `lifts` has each foot's height, by sample."""
    parents = [-1, 0, 1, 0, 3] + [1] * (extra is not None)
    body = assemble(
        [
            part(str(n), p, Pose(), 1, (hinge(f"j{n}", (1, 0, 0)),) * (p >= 0))
            for n, p in enumerate(parents)
        ]
    )
    rows = []
    for left, right in lifts:
        row = [[(0, 0, hip), (2, 0, hip)]]
        for y, z in ((1, left + 0.5), (-1, right + 0.5)):
            row += [[(0, 0, hip), (0, y, z)], [(0, y, z), (2, y, z)]]
        rows.append(row + ([] if extra is None else [[(0, 0, hip), (-4, 1, extra)]]))
    ends = np.array(rows, float)
    ends[..., 0] += 0.2 * np.arange(len(rows))[:, None, None]
    turns, angles = np.tile(STRAIGHT, (*ends.shape[:2], 1)), np.zeros((len(rows), len(body.joints)))
    return Motion(body, 0.1, 9.9, ends.mean(axis=2), turns, angles, angles, ends)


STEPS = ([(1, 0)] * 5 + [(0, 1)] * 5) * 10


def test_a_biped_earns_its_speed_only_by_stepping_on_two_feet():
    walking = walker(STEPS)
    assert walking.gait == pytest.approx({"clear": 1, "alternation": 0.8, "upright": 1})
    assert biped(walking) == pytest.approx(1 + 1 + 2) == biped(walker(STEPS, extra=3))
    sliding, hopping = [(0, 0)] * 100, ([(1, 1)] * 5 + [(0, 0)] * 5) * 10
    for lifts in (sliding, hopping, [(1, 0)] * 50 + [(0, 1)] * 50):
        assert biped(walker(lifts)) == 1
    assert biped(walker(STEPS, hip=0.5)) == 0 and biped(walker(STEPS, extra=0.5)) < 0.5
    rolled = walking.rotations.copy()
    rolled[::2, 0] = (1, 0, 0, 0)
    assert biped(replace(walking, rotations=rolled)) == 0


@engines
def test_each_part_senses_where_the_light_is_and_a_missed_light_moves(engine):
    task, genome = drawn("follow", engine=engine, seconds=PATIENCE + 1)
    sides = task.encoding.develop(genome).sides
    with closing(task.plant(Trial(genome, 5, replace(task.physics(), motors=False)))) as plant:
        going = plant.reset(5)
        seen = np.reshape(list(plant.readings)[-2 * len(sides) :], (-1, 2))
        while going:
            plant.advance()
            going = plant.c.plant_observe(plant.state, plant.readings)
        motion, result = plant.motion(), plant.result()
    first, second = motion.lights
    toward = complex(first.x, first.y) - motion.positions[0, :, :2] @ (1, 1j)
    along = rotation_of(motion.rotations[0]).apply((0, 0, 1))[:, :2] @ (1, 1j)
    wanted = toward / abs(toward) * along.conj()
    assert -1 in sides and seen == pytest.approx(np.array([wanted.real, wanted.imag * sides]).T)
    assert math.dist(first[:2], motion.positions[0, :, :2].mean(axis=0)) == pytest.approx(AWAY)
    assert second.since == pytest.approx(PATIENCE) and second[:2] != first[:2]
    assert result.score < 0.02 and result.descriptors["reached"] == 0


def test_follow_is_blind_only_when_asked_to_be(tmp_path):
    task, genome = drawn("follow", sensors=False)
    assert task.encoding.grow(genome).wiring.inputs == 0
    with pytest.raises(bitbeast.InputError, match="cannot see the light"):
        bitbeast.evolve("follow", tmp_path / "run", model="sine")


def test_an_ancestor_lends_no_default_that_a_given_key_decides():
    ancestor = bitbeast.Specimen.open(CHAMPIONS / "biped.json")
    heirs = ({}, {"engine": "pybullet", "fitness": "distance"}, {"fitness": "Speed"})
    keys = (resolve({"task": "creature"} | ancestor.inheritance(each) | each) for each in heirs)
    assert [(k.cross_training, k.horizon) for k in keys] == [(0.1, 400), (0, 0), (0.1, 750)]


def test_follow_gives_one_result_in_c_and_in_python(tmp_path):
    settings = SMALL | {"seconds": 1, "test_episodes": 2, "validation_episodes": 1, "jobs": 1}
    settings |= {"rough": 0.3, "cross_training": 0.5}
    native = bitbeast.evolve("follow", tmp_path / "a", **settings)
    golden = bitbeast.evolve("follow", tmp_path / "b", backend="golden", **settings)
    assert (native["digest"], native["score"]) == (golden["digest"], golden["score"])
    assert native["score"] > 0


@engines
def test_a_body_rests_on_a_ridge_and_feels_it(engine):
    task, genome = drawn("creature", 1, engine=engine, model="sigmoid", rough=2.0)
    raised = 0
    with closing(task.plant(Trial(genome, 0, task.physics()))) as plant:
        for seed in range(4):
            if plant.reset(seed):
                motion = plant.motion()
                raised += ((motion.contacts[0] == 1) & (motion.gaps[0] > 0.2)).sum()
    assert raised > 0


def test_the_shipped_follower_needs_its_sensors():
    keys = {"engine": "mujoco", "substeps": 4, "episodes": 5, "jobs": 1}
    seeing, blind = (
        bitbeast.evaluate(CHAMPIONS / "follow.json", sensors=on, **keys)["descriptors"]["reached"]
        for on in (True, False)
    )
    assert seeing >= 0.8 and blind < 0.2


@engines
def test_the_shipped_biped_walks(engine):
    keys = {"engine": engine, "substeps": 4, "episodes": 2, "jobs": 1}
    gait = bitbeast.evaluate(CHAMPIONS / "biped.json", **keys)["descriptors"]
    assert gait["travel"] > 1 and gait["clear"] > 0.95 and gait["alternation"] > 0.3
