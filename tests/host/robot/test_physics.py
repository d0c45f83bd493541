import shutil
from contextlib import closing

import numpy as np
import pytest

import bitbeast
from bitbeast.catalog import make_task, read_settings, resolve
from bitbeast.physics.engine import Stepping
from bitbeast.physics.engines import start_engine
from bitbeast.physics.model import Pose, rotation_of, turn
from bitbeast.physics.reading.bundle import bundle
from bitbeast.physics.reading.description import describe
from bitbeast.tasks.base import Trial
from helpers import ROOT, cli_json, flags, follow
from robots import BRIEF, CRAWLER, DATA, ROBOTS, hold, task_of

TIP = '<link name="tip"/><joint name="t" type="fixed">'
TIP += '<parent link="forearm"/><child link="tip"/></joint></robot>'


ARM = {
    "fitness": "pose",
    "pose": {"Shoulder": -1.0},
    "anchored": True,
    "noise": 0.0,
    "sensors": ["angle", "speed"],
    **dict.fromkeys(("vary_mass", "vary_strength", "vary_delay"), 0),
}


engines = pytest.mark.parametrize("engine", ["pybullet", "mujoco"])


@engines
def test_a_servo_reaches_its_pose_at_its_top_speed_after_the_delay(tmp_path, engine):
    result, sensed = hold(task_of(tmp_path, engine=engine, **ARM), [-1, 1])
    assert sensed[-1] == pytest.approx([-1, 1, 0, 0], abs=0.01) and result.score > 0.9
    assert np.abs(sensed[:, 2]).max() == pytest.approx(8, rel=0.02)
    late = hold(task_of(tmp_path, engine=engine, delay=3, **ARM), [-1, 1])[1]
    assert (sensed[:, 2] < -1).argmax() + 3 == (late[:, 2] < -1).argmax()


@engines
def test_velocity_and_torque_motors(tmp_path, engine):
    task = task_of(
        tmp_path, engine=engine, motors={"shoulder": "velocity", "elbow": "torque"}, **ARM
    )
    assert [(m.high, m.unit) for m in task.motors] == [(8, "rad/s"), (0.17, "N m")]
    sensed = hold(task, [-0.5, 0.02])[1]
    assert sensed[30, 2] == pytest.approx(-0.5, abs=0.02) and sensed[-1, 1] == pytest.approx(
        2.4, abs=0.05
    )


@pytest.mark.parametrize(
    "file", ["a1/a1.urdf", "kuka_iiwa/model.urdf", "laikago/laikago_toes.urdf"]
)
def test_both_engines_put_every_link_in_one_place(file):
    settings = {"task": f"urdf:{file}", "engine": "mujoco", "fitness": "pose", "effort": 9}
    joints = describe(bundle(DATA / file), {}).joints
    body = make_task(resolve(settings | {"pose": {joints[0].name: 0}})).body
    angles, poses = np.random.default_rng(0).uniform(-1, 1, len(joints)).tolist(), []
    for name in ("pybullet", "mujoco"):
        with closing(start_engine(name, body.model, Stepping(0.02, 4))) as engine:
            engine.set_joints(angles, [0] * len(angles))
            engine.set_base(Pose((1, 2, 3), turn(1, 0.7)))
            poses.append(np.reshape(engine.poses(), (-1, 7)))
    assert poses[0][:, :3] == pytest.approx(poses[1][:, :3], abs=1e-5)
    assert np.abs((poses[0][:, 3:] * poses[1][:, 3:]).sum(axis=1)) == pytest.approx(1)


@engines
def test_an_engine_gives_a_push_and_a_spin_in_the_worlds_frame(tmp_path, engine):
    """Robots on MuJoCo use these from C, so no other test makes that engine's Python calls."""
    model = task_of(tmp_path, engine=engine).body.model
    with closing(start_engine(engine, model, Stepping(0.001, 1))) as world:
        world.set_base(Pose((0, 0, 3), turn(2, 1.0)))
        world.push((2, 0, 0))
        world.advance(None)
        assert world.base().position == pytest.approx((0.002, 0, 3), abs=1e-4)
        world.set_joints([0.0] * len(model.joints), [5.0] * len(model.joints))
        for _ in range(20):
            before = rotation_of(world.base().rotation)
            world.advance(None)
        spin = (rotation_of(world.base().rotation) * before.inv()).as_rotvec() / 0.001
        assert abs(spin).max() > 0.01 and world.spin() == pytest.approx(spin, abs=0.002)


@engines
def test_tilt_gyro_and_contacts_follow_a_fall(engine):
    settings = read_settings(ROBOTS / "balancer.toml") | {
        "engine": engine,
        "sensors": ["gyro", "tilt", "contact"],
        "noise": 0.0,
        "rough": 0.0,
    }
    task = make_task(resolve(settings))
    result, sensed = hold(task, [0.03, 0.03])
    named = dict(zip((sensor.name for sensor in task.sensors), sensed.T, strict=True))
    assert named["pitch"][-1] < -0.4 and result.descriptors["upright"] == 0
    assert named["gyro_y"][1:].sum() * 0.01 == pytest.approx(
        named["pitch"][-1] - named["pitch"][0], rel=0.05
    )
    assert named["left_wheel_contact"][12:].all() and not named["body_contact"].any()


def test_a_frame_weighs_nothing_and_a_zero_inertia_comes_from_the_shape(tmp_path):
    limp = ARM | {"motors": "torque", "first_pose": {"shoulder": -1.2}, "seconds": 0.1}
    clean, framed, zeroed, windows = (
        hold(task_of(tmp_path, text, **limp), [0, 0])[1][-1]
        for text in (
            CRAWLER,
            CRAWLER.replace("</robot>", TIP),
            CRAWLER.replace('ixx="2e-6" iyy="6e-6" izz="7e-6"', 'ixx="0" iyy="0" izz="0"'),
            "\ufeff" + CRAWLER.replace("\n", "\r\n"),
        )
    )
    assert abs(clean[2]) > 1 and windows.tolist() == clean.tolist()
    assert framed == pytest.approx(clean, abs=0.05) and zeroed == pytest.approx(clean, abs=0.3)


def test_masses_vary_only_if_asked(tmp_path):
    for share, differs in ((0.0, False), (0.3, True)):
        task = task_of(tmp_path, motors="torque", **ARM | {"seconds": 0.1, "vary_mass": share})
        first, second = (hold(task, [-0.03, 0], seed)[1].tolist() for seed in (1, 2))
        assert (first != second) == differs


def test_a_run_replays_after_its_files_have_gone(tmp_path):
    (package := tmp_path / "sled/meshes").mkdir(parents=True)
    shutil.copy(DATA / "cube.obj", package / "Hull.OBJ")
    mesh = '<mesh filename="package://sled/meshes/Hull.OBJ" scale="0.12 0.08 0.03"/>'
    (file := package / "../r.urdf").write_text(
        CRAWLER.replace('<box size="0.12 0.08 0.03"/>', mesh)
    )
    (plugin := tmp_path / "f.py").write_text(
        "def lift(record):\n    return record.position[:, 2].max()\n"
    )
    result = cli_json(
        "evolve",
        f"urdf:{file}",
        "--plugin",
        plugin,
        *flags(BRIEF | {"fitness": "lift"}),
        "--out",
        tmp_path / "run",
    )
    shutil.rmtree(tmp_path / "sled")
    assert 0.014 < result["score"] < 0.1
    assert (
        cli_json("evaluate", tmp_path / "run", "--plugin", plugin, "--jobs", 1)["score"]
        == result["score"]
    )


def test_a_quadruped_gives_one_digest_on_the_virtual_board(tmp_path):
    settings = BRIEF | {"model": "tanh", "neurons": 3}
    native = bitbeast.evolve("urdf:a1/a1.urdf", tmp_path / "a", **settings)
    board = bitbeast.evolve(
        "urdf:a1/a1.urdf", tmp_path / "b", backend="fpga", port="virtual", **settings
    )
    assert native["digest"] == board["digest"]


@pytest.mark.parametrize(("name", "metres"), [("crawler", 0.93), ("a1", 5.8)])
def test_the_shipped_champions_travel_as_far_as_the_manual_says(name, metres):
    scored = bitbeast.evaluate(ROOT / f"examples/champions/{name}.json")
    assert scored["descriptors"]["travel"] == pytest.approx(metres, rel=0.03)


def test_the_shipped_balancer_stays_up_with_other_masses_and_a_delay():
    champion = bitbeast.Specimen.open(ROOT / "examples/champions/balancer.json")
    assert (champion.task.experiment.vary_mass, champion.task.experiment.delay) == (0.2, 1)
    assert bitbeast.evaluate(champion, episodes=6, jobs=1)["descriptors"]["upright"] == 1


@engines
@pytest.mark.parametrize("motors", ["position", "velocity", "torque", "voltage", "servo"])
def test_friction_that_is_stronger_than_a_motor_holds_its_joint(tmp_path, engine, motors):
    rubbing = CRAWLER.replace("<axis", '<dynamics friction="0.5"/><axis')
    commands = [-0.15 if motors == "torque" else -1, 0]
    free, held = (
        hold(task_of(tmp_path, text, engine=engine, motors=motors, **ARM), commands)[1][-1, 0]
        for text in (CRAWLER, rubbing)
    )
    assert free < -0.9 and held == pytest.approx(0, abs=0.02)


@engines
def test_a_torque_keeps_within_the_stops_and_the_top_speed(engine):
    settings = {"task": "urdf:a1/a1.urdf", "motors": "torque", "engine": engine, "seconds": 0.5}
    task = make_task(
        resolve(settings | ARM | {"pose": {"FR_hip_joint": 0}, "self_collision": False})
    )
    result, sensed = hold(task, [motor.high for motor in task.motors])
    highs = np.array([sensor.high for sensor in task.sensors])
    assert not result.fault and (sensed.max(axis=0)[:12] < highs[:12] + 0.15).all()
    assert (abs(sensed[:, 12:]).max(axis=0) < 1.3 * highs[12:]).all()


@engines
def test_a_voltage_motor_slows_in_proportion_to_its_load(tmp_path, engine):
    def speed(friction):
        wheel = CRAWLER.replace('"revolute"', '"continuous"').replace('"0 1 0"', '"0 0 1"')
        text = wheel.replace("<axis", f'<dynamics friction="{friction}"/><axis')
        settings = ARM | {"motors": "voltage", "locked": ["elbow"], "self_collision": False}
        return hold(task_of(tmp_path, text, engine=engine, **settings), [0.75])[1][-1, -1]

    assert [speed(0), speed(0.17 / 4)] == pytest.approx([6, 4], abs=0.1)


@engines
def test_a_servo_has_a_dead_band_and_sags_within_its_backlash(tmp_path, engine):
    def angle(target, **keys):
        task = task_of(tmp_path, engine=engine, motors="servo", **ARM | keys)
        return hold(task, [target, 0])[1][-1, 0]

    assert angle(-0.04, dead_band=0.1, backlash=0.0) == pytest.approx(0, abs=0.005)
    assert angle(-0.04, dead_band=0.0, backlash=0.0) == pytest.approx(-0.04, abs=0.005)
    assert 0.02 < angle(0, dead_band=0.0, backlash=0.4) < 0.2
    assert not task_of(
        tmp_path, motors="servo", fitness="pose", pose={"elbow": 1}, anchored=True
    ).sensors


@engines
def test_a_joint_follows_the_one_that_it_mimics(tmp_path, engine, plugin):
    plugin("def bend(record):\n    return record.angles['elbow'][-1]\n")
    mimic = '<mimic joint="shoulder" multiplier="-1.5" offset="0.2"/><limit lower="0"'
    text, keys = CRAWLER.replace('<limit lower="0"', mimic), ARM | {"fitness": "bend", "pose": {}}
    task = task_of(tmp_path, text, engine=engine, **keys)
    assert [motor.name for motor in task.motors] == ["shoulder"]
    assert hold(task, [-1])[0].score == pytest.approx(1.7, abs=0.03)


@engines
def test_strong_damping_slows_a_joint_on_either_engine(tmp_path, engine):
    task = task_of(
        tmp_path, CRAWLER.replace("<axis", '<dynamics damping="0.5"/><axis'), engine=engine, **ARM
    )
    assert hold(task, [-1, 0])[1][-1, 0] == pytest.approx(-0.17 / 0.5, abs=0.06)
    assert "damping" in task.notes()["repairs"][-1]


@engines
def test_links_collide_and_those_that_pass_through_each_other_are_reported(tmp_path, engine):
    text, keys = (
        CRAWLER.replace('lower="-1.3" upper="0.5"', 'lower="-3" upper="3"'),
        ARM | {"engine": engine},
    )

    def folded(collides):
        task = task_of(tmp_path, text, **keys | {"self_collision": collides})
        trial = Trial(task.encoding.draw(np.random.default_rng(0)), 1, task.physics(engine, 8))
        return follow(task.simulate(trial), lambda _: [1.5, 2.4])

    assert "'sled' and 'forearm' pass through" in folded(False).warning and not folded(True).warning


@engines
def test_pushes_and_rough_ground_are_felt(tmp_path, engine, plugin):
    plugin("def moved(r):\n    return abs(r.position[-1] - r.position[40])[:2].max()\n")
    keys = {"engine": engine, "fitness": "moved", "seconds": 1.5, "first_pose": {"shoulder": -1.0}}
    still, pushed = (
        hold(task_of(tmp_path, push=push, **keys), [-1, 0])[0].score for push in (0.0, 0.5)
    )
    assert still < 0.001 < 0.008 < pushed
    body = task_of(tmp_path, rough=0.01).body
    slabs = body.varied(*[np.random.default_rng(0)] * 2).obstacles
    assert all(0.005 <= each.pose.position[2] + each.size[2] <= 0.01 for each in slabs) and slabs
