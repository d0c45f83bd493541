import math
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from bitbeast.catalog import make_task, resolve
from bitbeast.physics.engine import Stepping
from bitbeast.physics.engines import start_engine
from bitbeast.physics.model import (
    GRAVITY,
    STRAIGHT,
    Actuator,
    Joint,
    Link,
    Pose,
    RobotModel,
    Shape,
    turn,
)
from bitbeast.tasks.creature import fitness
from bitbeast.tasks.creature.body import TORQUE, assemble, hinge, part, start
from bitbeast.tasks.creature.motion import Motion
from bitbeast.tasks.creature.nerves import Phenotype
from bitbeast.tasks.creature.plant import CreaturePlant

TASK = make_task(resolve({"task": "creature"}))
X, Y, Z = (1, 0, 0), (0, 1, 0), (0, 0, 1)
JOINTS = {
    "hinge": (hinge("a", X),),
    "universal": (hinge("b", X), hinge("c", Y)),
    "ball": (hinge("d", X), hinge("e", Y, math.pi / 2), hinge("f", Z)),
}
ALOFT = Pose((0, 0, 1000))
engines = pytest.mark.parametrize("engine", TASK.engines)


def drive(name, body, targets, substeps=4, dropped=ALOFT):
    """The angles and the centre of mass after each tick."""
    masses, angles, centres = [link.mass for link in body.links], [], []
    with closing(start_engine(name, body, Stepping(0.02, substeps, 40, True), dropped)) as engine:
        for row in targets:
            engine.advance(row)
            angles.append(engine.joints()[0])
            centres.append(np.average(np.reshape(engine.poses(), (-1, 7))[:, :3], 0, masses))
    return np.array(angles), np.array(centres)


def settled(engine, body, dropped):
    phenotype = Phenotype(body, TASK.encoding.largest(), (), (1.0,) * len(body.joints))
    with closing(
        CreaturePlant(phenotype, TASK.physics(engine), 30, fitness.speed, lambda _: engine)
    ) as plant:
        assert plant.reset(1, dropped)
        return plant.motion()


def pair(joints, length=2, *others):
    root = part("root", -1, Pose(), length, ())
    return assemble([root, part("limb", 0, Pose((0, 0, length)), length, joints), *others])


@engines
@pytest.mark.parametrize("joint", JOINTS)
def test_each_axis_closes_on_its_target_at_its_own_rate(engine, joint):
    count = len(JOINTS[joint])
    targets, rates = [0.8, -0.5, 1.1][:count], [1.6, 0.8, 1.6] if count == 3 else [1.6] * count
    angles, _ = drive(engine, pair(JOINTS[joint]), [targets] * 150)
    expected = targets * (1 - np.exp(-np.arange(1, 151)[:, None] * 0.02 * rates))
    assert angles == pytest.approx(expected, abs=0.01)


@engines
@pytest.mark.parametrize("substeps", [1, 4, 16])
def test_a_motor_gives_its_torque_and_no_more(engine, substeps):
    body = pair(JOINTS["hinge"], 10)
    angles, _ = drive(engine, body, [[3.0]] * 2, substeps)
    # Two equal rods in line turn about their own centres, each by half of the joint's angle.
    acceleration = 2 * TORQUE / body.links[1].inertia[0]
    steps, step = 2 * substeps, 0.02 / substeps
    assert angles[-1, 0] == pytest.approx(
        acceleration * step**2 * steps * (steps + 1) / 2, rel=0.02
    )


@engines
def test_a_stop_holds_against_its_motor(engine):
    angles, _ = drive(engine, pair(JOINTS["ball"]), [[0, 3.0, 0]] * 300)
    assert angles[-1, 1] == pytest.approx(math.pi / 2, abs=0.1)


FLAILER = pair(JOINTS["ball"], 5, part("arm", 0, Pose(rotation=turn(1, 2)), 4, JOINTS["universal"]))
SECONDS = np.arange(1, 151) * 0.02
WAVES = (1.5 * np.sin(2 * np.pi * SECONDS[:, None] + np.arange(5))).tolist()


@engines
def test_a_flailing_body_in_free_fall_cannot_move_its_centre(engine):
    def drift(substeps):
        angles, centres = drive(engine, FLAILER, WAVES, substeps)
        assert np.ptp(angles[:, 0]) > 0.7
        centres[:, 2] += GRAVITY * SECONDS * (SECONDS + 0.02 / substeps) / 2
        return np.linalg.norm(centres - centres[0], axis=1).max()

    coarse, fine = drift(4), drift(16)
    assert coarse < 0.1 and fine < coarse / 3  # the integrator's error, which goes with the step


@engines
def test_a_body_settles_and_feels_the_ground_with_the_parts_that_touch_it(engine):
    lying = part("back", -1, Pose(rotation=turn(1, math.pi / 2)), 6, ())
    legs = (
        part(f"leg{s}", 0, Pose((0, 0, 6), turn(0, s)), 6, (hinge(f"hip{s}", X),))
        for s in (1.5, -1.5)
    )
    body = assemble([lying, *legs, part("head", 0, Pose(), 2, (hinge("neck", Y),))])
    motion = settled(engine, body, start(body, 1))
    assert motion.ends[0, :, :, 2] == pytest.approx(0.5, abs=0.02)
    assert motion.contacts[0].tolist() == [1, 1, 1, 1]


@engines
def test_a_raised_part_feels_nothing(engine):
    motion = settled(engine, pair(JOINTS["hinge"]), Pose((0, 0, 0.5), STRAIGHT))
    assert motion.contacts[0].tolist() == [1, 0]


@engines
@pytest.mark.parametrize(("friction", "push"), [(1, 0.8), (1, 1.5), (0.5, 0.8)])
def test_a_sled_slides_by_coulombs_law(engine, friction, push):
    """It pushes off from a weight that it carries, with that share of their weight together."""
    flat = {"inertia": (9, 9, 9), "friction": friction}
    sled = Link("sled", -1, mass=3, shapes=(Shape("box", (5, 5, 0.1)),), **flat)
    weight = Link("weight", 0, joints=(Joint("rail", X, slides=True),), mass=5, **flat)
    body = RobotModel((sled, weight), (Actuator(0, "torque"),))
    with closing(start_engine(engine, body, Stepping(0.02, 16, 40), Pose((0, 0, 0.1)))) as world:
        for force in [0] * 20 + [-push * 8 * GRAVITY] * 10:
            world.advance([force])
        slid = world.base().position[0]
    assert slid == pytest.approx(max(0, push - friction) * 8 * GRAVITY / 3 * 0.02, 0.05, 0.005)


def test_the_engines_agree_on_a_gait_that_is_not_chaotic():
    """An inchworm with a heavy head. The engines share its weight a little differently."""
    head = part("head", -1, Pose(rotation=turn(1, math.pi / 2)), 6, ())
    middle = part("middle", 0, Pose((0, 0, 6)), 3, (hinge("a", Y),))
    worm = assemble([head, middle, part("tail", 1, Pose((0, 0, 3)), 2, (hinge("b", Y),))])
    phases = np.pi * np.arange(300)[:, None] * 0.02 + [0, 1.6]
    dropped, targets = Pose((0, 0, 0.5), head.pose.rotation), (0.6 * np.sin(phases)).tolist()
    bullet, mujoco = (drive(each, worm, targets, 16, dropped) for each in TASK.engines)
    travel = bullet[1][-1, 0] - bullet[1][0, 0]
    assert travel == pytest.approx(-0.53, abs=0.05)
    assert bullet[0] == pytest.approx(mujoco[0], abs=0.005)
    assert bullet[1] == pytest.approx(mujoco[1], abs=abs(travel) / 3)


def moving(ends, angles):
    body, turns = pair(JOINTS["hinge"]), np.zeros((301, 2, 4))
    return Motion(body, 0.1, 30, ends.mean(axis=2), turns, angles, np.ones((301, 2)), ends)


def sliding():
    """Two parts of 2 m that lie along x and glide along it at 1 m/s, for 30 s."""
    ends = np.zeros((301, 2, 2, 3))
    ends[..., 0], ends[..., 2] = np.arange(301)[:, None, None] / 10 + [[0, 2], [2, 4]], 0.5
    return {"ends": ends, "angles": np.zeros((301, 1))}


def test_the_fitness_functions():
    motion = moving(**sliding())
    scores = {name: measure(motion) for name, measure in fitness.BUILT_IN.items()}
    wanted = {"speed": 29 / 30, "distance": 15, "height": 0.5, "movement": 1, "walking": 16}
    assert scores == pytest.approx(wanted | {"biped": 0})
    assert fitness.speed(replace(motion, positions=motion.positions[::-1])) == 0


@pytest.mark.parametrize(
    ("array", "where", "change", "fault"),
    [
        ("ends", (100, 0, 0, 2), -0.1, None),
        ("ends", (100, 0, 0, 2), -0.45, "penetration"),
        ("ends", (slice(100, None), ..., 2), 1, "energy"),
        ("ends", 100, math.nan, "blow-up"),
        ("angles", 100, 3.6, "stops"),
    ],
)
def test_impossible_motion_is_a_fault(array, where, change, fault):
    (arrays := sliding())[array][where] += change
    assert moving(**arrays).fault() == fault


def test_energy_that_creeps_in_is_a_fault():
    (arrays := sliding())["ends"][..., 2] += np.linspace(0, 3, 301)[:, None, None]
    assert moving(**arrays).fault() == "energy"


def test_busy_motors_do_not_excuse_a_speed_that_no_foot_could_give():
    (arrays := sliding())["angles"][::2] = 1
    arrays["ends"][150:, :, :, 0] += 0.5 * np.arange(151)[:, None, None]
    assert moving(**arrays).fault() == "energy"
