"""Scenes, films and the window."""

import io
import json
import os
import shutil
import subprocess

import gymnasium
import imageio.v2 as imageio
import numpy as np
import pytest
import trimesh

import bitbeast
from bitbeast.catalog import TASKS, make_task, resolve
from bitbeast.physics.model import STRAIGHT, rotation_of
from bitbeast.physics.pybullet import pybullet
from bitbeast.physics.reading import looks
from bitbeast.physics.reading.bundle import bundle, looks_of
from bitbeast.physics.scene import Hull, Mesh, Recorder, Scene, Scenery, box, capsule, outline
from bitbeast.tasks.creature.fitness import BUILT_IN as CREATURES
from bitbeast.tasks.creature.ground import ridges
from bitbeast.tasks.robot.fitness import BUILT_IN as ROBOTS
from bitbeast.tasks.robot.fitness import MEANINGS
from bitbeast.views import film, window
from bitbeast.views.framing import FIELD_OF_VIEW, framing
from bitbeast.views.reports.privacy import without_folders
from bitbeast.views.reports.verdict import meaning
from helpers import COMMAND, ROOT, SMALL, cli, needs

BRIEF = SMALL | {"jobs": 1, "generations": 1}
STEERED = ROOT / "examples/champions/balancer-steer.json"


def frames_of(source, **options):
    gif = bitbeast.render(source, **options)
    return np.array([each[..., :3] for each in imageio.mimread(io.BytesIO(gif))], int)


def test_every_built_in_score_has_a_meaning_that_depends_on_its_fitness(plugin):
    def said(task, **keys):
        return meaning(make_task(resolve({"task": task, **keys})))

    plain = [name for name in TASKS if name not in ("gym", "urdf", "mjcf")]
    sentences = [said(name) for name in plain]
    sentences += [said("creature", fitness=name) for name in CREATURES.keys() - {"speed"}]
    assert len(set(sentences)) == len(sentences) and "returns" not in " ".join(sentences)
    assert ROBOTS.keys() == MEANINGS.keys()
    thermostat = (ROOT / "examples/thermostat.py").read_text(encoding="utf-8")
    plugin(f"{thermostat}\ndef mine(motion): return 1")
    assert "what the function mine returns" in said("creature", fitness="mine")
    own = make_task(resolve({"task": "thermostat"}))
    own.score_meaning, own.score_unit = "", ""
    assert "what the task thermostat returns for an episode. No unit is given" in meaning(own)
    own.score_meaning, own.score_unit = "minus the error", "K"
    assert meaning(own) == "The score is minus the error. Its unit is K, and higher is better."


def test_the_camera_follows_smoothly_and_keeps_a_jumping_light_in_view():
    seconds = np.arange(600) * 0.05
    poses = np.tile([0, 0, 1, *STRAIGHT], (len(seconds), 2, 1))
    poses[:, 0, 0] = 2 * seconds + 0.2 * np.sin(9 * seconds)
    poses[:, 1, :2] = np.array([(25, 0), (-5, 1), (40, 25)]).repeat(200, axis=0)
    logs = [Hull(outline(each)) for each in ridges(0.5)]
    shapes = [Hull(capsule(1, 4), part=0), Hull(capsule(1.3), part=1), *logs]
    view = framing(Scene(Scenery(shapes, 0.05, beacon=1), poses, []), wide=False)
    assert view.reach < 4 and abs(view.focus[:, 0] - 2 * seconds).max() < 0.3
    assert abs(np.diff(view.yaws)).max() < 3 and abs(np.diff(np.log(view.distances))).max() < 0.1
    assert np.median(view.distances) < 30
    for focus, distance, yaw, light in zip(*view[:3], poses[:, 1, :3], strict=True):
        matrix = pybullet.computeViewMatrixFromYawPitchRoll(focus, distance, yaw, -view.pitch, 0, 2)
        x, y, z, _ = np.append(light, 1) @ np.reshape(matrix, (4, 4))
        assert max(abs(x), abs(y)) < -z * np.tan(np.radians(FIELD_OF_VIEW / 2))


def test_a_shadow_and_a_trail_lie_on_top_of_rough_ground():
    slab, ball = Hull(box(9, 9, 0.1), "#ff0000"), Hull(capsule(0.3), "#ff0000", 0)
    poses = np.array([[[x, 0, 0.6, *STRAIGHT]] for x in np.linspace(0, 0.8, 5)])
    scene = Scene(Scenery([slab, ball], 0.1, trail=True, terrain=[slab]), poses, [])
    *_, last = film._frames(scene, 1, 320)
    red, _, blue = last[len(last) // 2 :].astype(int).T
    assert (abs(red - blue) < 10).sum() > 200 and (blue > red + 50).sum() > 3


def test_an_environment_of_mujocos_is_a_scene_that_stands_on_the_ground():
    champion = bitbeast.Specimen.open(ROOT / "examples/champions/cheetah.json")
    scene = champion.scene(0, 2)
    assert scene.scenery.follows and scene.poses[-1, 0, 0] > 2
    heights = [point[2] for frame in scene.contacts for point in frame]
    assert heights and np.allclose(heights, 0, atol=0.05)
    first = frames_of(champion, seconds=0.1, width=128)[0]
    assert (first[..., 0] > first[..., 2] + 40).sum() > 30  # its own tan


def test_any_other_environment_is_filmed_in_its_own_pictures(tmp_path):
    bitbeast.evolve("gym:Pendulum-v1", tmp_path, options={"max_episode_steps": 20}, **BRIEF)
    frames, champion = frames_of(tmp_path, seconds=0.5, width=100), bitbeast.Specimen.open(tmp_path)
    assert frames.shape[1:] == (100, 100, 3) and 3 < len(frames) <= 6
    assert (frames[0, ..., 0] > frames[0, ..., 2] + 80).sum() > 50  # its red rod
    assert champion.perform(0, recorder := Recorder(most=8)).score == champion.perform(0).score
    assert len(recorder.scene().pictures) == 6 and recorder.scene().stride == 4


def test_an_environment_that_cannot_draw_still_has_a_report(tmp_path):
    bitbeast.evolve(lambda: gymnasium.make("CartPole-v1"), tmp_path, **BRIEF)
    assert '"scene":null' in bitbeast.report(tmp_path)
    with pytest.raises(bitbeast.InputError, match="nothing to show"):
        bitbeast.render(tmp_path)


PAINTED = """<robot name="r">
  <material name="lime"><color rgba="0 1 0 1"/></material>
  <link name="base">
    <inertial><origin xyz="0.02 0 0" rpy="0 0 1"/><mass value="1"/>
      <inertia ixx="0.002" iyy="0.003" izz="0.004"/></inertial>
    <collision><geometry><box size="0.2 0.1 0.05"/></geometry></collision>
    <visual><origin xyz="0 0 0.1"/><material name="lime"/>
      <geometry><mesh filename="ring.stl" scale="0.1 0.1 0.1"/></geometry></visual>
  </link>
  <link name="arm">
    <inertial><mass value="0.1"/></inertial>
    <collision><geometry><box size="0.1 0.02 0.02"/></geometry></collision>
    <visual><geometry><mesh filename="missing.dae"/></geometry></visual>
  </link>
  <joint name="hinge" type="revolute"><parent link="base"/><child link="arm"/>
    <origin xyz="0.15 0 0"/><axis xyz="0 1 0"/><limit lower="-1" upper="1" effort="1" velocity="5"/>
  </joint>
</robot>"""


def test_a_robot_looks_like_itself_after_its_files_are_gone(tmp_path):
    (folder := tmp_path / "robot").mkdir()
    trimesh.creation.torus(1, 0.3, 200, 100).export(folder / "ring.stl")
    (folder / "r.urdf").write_text(PAINTED)
    bitbeast.evolve(f"urdf:{folder}/r.urdf", tmp_path / "run", seconds=0.2, **BRIEF)
    shutil.rmtree(folder)
    scene = bitbeast.Specimen.open(tmp_path / "run").scene(0, 0)
    ring, arm = (each for each in scene.scenery.shapes if each.part is not None)
    assert ring.colour == "#00ff00" and 20_000 < len(ring.faces) <= 30_000 and type(arm) is Hull
    base = scene.poses[0, 0]
    middle = rotation_of(base[3:]).apply((ring.points.min(axis=0) + ring.points.max(axis=0)) / 2)
    assert np.allclose([np.hypot(*middle[:2]), middle[2]], [0.02, 0.1], atol=0.006)
    first = frames_of(tmp_path / "run", seconds=0.05, width=128)[0]
    assert (first[..., 1] > first[..., 0] + 100).sum() > 100


def test_an_mjcf_robot_has_its_visual_geoms_and_not_its_hidden_ones(tmp_path):
    (file := tmp_path / "r.xml").write_text(
        '<mujoco><asset><material name="m" rgba="0 0 1 1"/></asset><worldbody><body name="a">'
        '<freejoint/><geom size="0.1" group="3"/><geom type="box" size=".1 .2 .3" pos="1 0 0" '
        'material="m" contype="0" conaffinity="0"/><body name="b"><joint/><geom size="0.05"/>'
        "</body></body></worldbody></mujoco>"
    )
    found = looks_of(bundle(file), str(file))
    (box,), (ball,) = found["a"], found["b"]
    assert (box.colour, ball.colour) == ("#0000ff", "")
    assert np.allclose(box.points.max(axis=0), (1.1, 0.2, 0.3))
    assert looks_of({}, str(file)) == {}  # a run may name any file, and only its own copy is read


@pytest.mark.parametrize(("faces", "colour"), [([0, 1, 3], ""), ([0, 1, 2], "red"), ([], "")])
def test_damaged_looks_are_refused(faces, colour):
    text = looks.packed({"a": [Mesh(np.eye(3), np.array(faces), colour)]})
    with pytest.raises(bitbeast.InputError, match="damaged"):
        looks.unpacked(text)


def test_the_arrow_keys_steer(monkeypatch):
    """A client that draws nothing stands for the window, and a script for its keyboard."""
    champion, poses = bitbeast.Specimen.open(STEERED), []
    script = [pybullet.B3G_UP_ARROW, None, pybullet.B3G_LEFT_ARROW, pybullet.B3G_DOWN_ARROW]
    each = champion.task.experiment.ticks_in(3)

    def keys(_):
        if len(poses) > each * len(script) - 1:
            raise pybullet.error("the window was closed")
        return {script[len(poses) // each]: pybullet.KEY_IS_DOWN}

    monkeypatch.setenv("DISPLAY", "none")
    monkeypatch.setattr(pybullet, "GUI", pybullet.DIRECT)
    monkeypatch.setattr(pybullet, "getKeyboardEvents", keys)
    monkeypatch.setattr(window._Window, "_is_to_draw", lambda _: True)
    monkeypatch.setattr(window.Drawing, "arrange", lambda _, placed, at: poses.append(placed[0]))
    assert bitbeast.watch(champion) == {"scores": []}
    path, turns = np.array(poses)[:, :3], rotation_of(np.array(poses)[:, 3:])
    ahead = (turns * turns[0].inv()).apply((1, 0, 0))
    speeds = (np.diff(path, axis=0) * ahead[1:]).sum(axis=1) / champion.task.model.tick
    rates = np.diff(np.unwrap(np.arctan2(ahead[:, 1], ahead[:, 0]))) / champion.task.model.tick
    late = [slice(n * each + each // 2, (n + 1) * each) for n in range(4)]
    keys = champion.task.experiment
    wanted = [keys.speeds[1], 0, 0, keys.speeds[0]], [0, 0, keys.turns[1], 0]
    for done, ordered in zip((speeds, rates), wanted, strict=True):
        assert [done[part].mean() for part in late] == pytest.approx(
            ordered, abs=max(ordered) / 2.5
        )


def test_watch_plays_in_a_window_and_says_so_if_it_cannot(tmp_path):
    bitbeast.evolve("pole", tmp_path, engine="analytic", seconds=0.5, **SMALL)
    blind = cli("watch", tmp_path, env={k: v for k, v in os.environ.items() if k != "DISPLAY"})
    assert blind.returncode == 2 and "no display" in blind.stderr
    needs("xvfb-run")
    options = "--episodes 1 --backend fpga --port virtual --json"
    shown = subprocess.check_output(
        ["xvfb-run", "-a", *COMMAND, "watch", tmp_path, *options.split()]
    )
    assert shown == b'{"scores": [0.5]}\n'


def test_watch_shows_an_environments_pictures(tmp_path):
    needs("xvfb-run")
    bitbeast.evolve("gym:CartPole-v1", tmp_path, options={"max_episode_steps": 5}, **BRIEF)
    words = "watch", tmp_path, "--episodes", "2", "--json"
    assert json.loads(subprocess.check_output(["xvfb-run", "-a", *COMMAND, *words])) == {
        "scores": [5, 5]
    }


@pytest.mark.parametrize(
    "text", ["mjcf:/home/Jo Smith/own/x.xml", "cannot read /home/Jo Smith/x.xml"]
)
def test_a_page_names_no_folder(text):
    assert without_folders(text) in ("mjcf:x.xml", "cannot read x.xml")
