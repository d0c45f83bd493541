"""A robot's file is read as it was meant, repaired with a word about it, or refused by name."""

import os
import subprocess
import sys
from itertools import combinations
from pathlib import Path

import gymnasium
import mujoco
import numpy as np
import pytest

import bitbeast
from bitbeast.catalog import make_task, resolve
from helpers import ROOT
from robots import BRIEF, CRAWLER, hold, task_of

BOX, SHOULDER = '<box size="0.12 0.08 0.03"/>', 'lower="-1.3" upper="0.5"'


def edited(old, new):
    assert old in CRAWLER
    return CRAWLER.replace(old, new, 1)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"0.06 0 0.025"', '"0,06 0 0,025"', "joint 'shoulder'.*decimal point"),
        ('"0.06 0 0.025"', '"0.06 0.025"', "not 3 numbers"),
        ('xyz="0.06 0 0.025"', 'rpy="0 pi 0"', "rpy of its joint 'shoulder' is '0 pi 0'"),
        ('xyz="0.06 0 0.025"', 'xzy="0.06 0 0.025"', "did you mean 'xyz'"),
        ('<origin xyz="0.06', '<orgin xyz="0.06', "did you mean 'origin'"),
        ('<origin xyz="0.06', '<origin pos="0.06', "has 'pos', and URDF takes xyz, rpy"),
        ('name="shoulder"', 'name="shoulder" axis="0 0 1"', "'shoulder' has 'axis'"),
        (SHOULDER, 'min="-1" max="1"', "URDF takes lower, upper"),
        (SHOULDER, 'lower="-90" upper="90"', "look like degrees"),
        (BOX, BOX + '<origin xyz="0 0 1"/>', "<origin> right inside <geometry>"),
        (BOX, BOX + '<sphere radius="1"/>', "two shapes"),
        ('"0.12 0.08 0.03"', '"0.12 -0.08 0.03"', "below 0"),
        ('"0 1 0"', '"0 0 0"', "axis of its joint 'shoulder'"),
        ('"0 1 0"', '""', "axis xyz of its joint 'shoulder'"),
        ("<axis", '<axis xyz="1 0 0"/><axis', "two different <axis>"),
        (' upper="0.5"', "", "'shoulder' has no upper"),
        ('"0.14"', '"${mass}"', "xacro.*mass"),
        ('"revolute"', '"planar"', "'shoulder' is planar"),
        (BOX, '<mesh filename="package://p/m.stl"/>', "package://p/m.stl is missing"),
        ('<child link="forearm"/>', '<child link="hand"/>', "'elbow' lacks a link"),
        ('lower="-1.3"', 'lower="-1,3"', "'-1,3', not a number"),
        ("</robot>", "", "not well-formed"),
        ("</robot>", "<a>" * 999 + "</a>" * 999 + "</robot>", "nested"),
    ],
    ids=lambda value: value[:12],
)
def test_what_is_ambiguous_is_refused_by_name(tmp_path, old, new, cause):
    with pytest.raises(bitbeast.InputError, match=f"r.urdf: .*{cause}"):
        task_of(tmp_path, edited(old, new))


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('"0 1 0"', '"0 3 0"', "length of 1 on 'shoulder'"),
        (SHOULDER, 'lower="0.5" upper="-1.3"', "swapped, on 'shoulder'"),
        ("<link", "<!-- a ---- b --><link", "comment"),
        ("</robot>", "<gazebo><sensor:ray/></gazebo></robot>", "prefix"),
        ("</robot>", '<gazebo a="${b}"/></robot>', "${...}"),
        ('"0.06 0 0.025"', '"0.06, 0, 0.025"', None),
        (
            '<joint name="shoulder" type="revolute">',
            '<joint NAME="shoulder" type="Revolute">',
            None,
        ),
        ("<robot ", '<robot xmlns="http://www.ros.org" ', None),
    ],
)
def test_another_way_to_write_it_gives_the_same_robot(tmp_path, old, new, said):
    clean, other = (task_of(tmp_path, text) for text in (CRAWLER, edited(old, new)))
    assert other.body.model.links == clean.body.model.links and not clean.notes()["repairs"]
    assert [said in each for each in other.notes()["repairs"]] == [True] * bool(said)


@pytest.mark.parametrize("limits", ["", 'lower="-1e16" upper="1e16"', 'lower="0" upper="-1"'])
def test_a_joint_with_no_limits_or_huge_ones_is_a_wheel(tmp_path, limits):
    task = task_of(tmp_path, edited(SHOULDER, limits))
    assert (
        task.motors[0].unit == "rad/s" and "move freely: 'shoulder'" in task.notes()["repairs"][0]
    )


def test_masses_and_efforts_that_are_missing_get_sensible_ones(tmp_path):
    task = task_of(
        tmp_path, edited('<mass value="0.02"/>', "").replace('effort="0.17"', 'effort="0"')
    )
    density = 0.15 / (0.12 * 0.08 * 0.03 + 0.08 * 0.04 * 0.008)
    assert task.body.model.links[1].mass == pytest.approx(density * 0.07 * 0.02 * 0.012, rel=1e-3)
    assert 0.02 < task.body.model.actuators[0].effort < 0.5 and len(task.notes()["repairs"]) == 3


def test_a_base_whose_mass_is_on_a_fixed_child_is_free_and_one_with_none_is_not(tmp_path):
    frame = '<link name="b"><inertial><mass value="0"/></inertial>'
    frame += f"<collision><geometry>{BOX}</geometry></collision></link>"
    frame += '<joint name="j" type="fixed"><parent link="b"/><child link="sled"/></joint></robot>'
    task = task_of(tmp_path, edited("</robot>", frame))
    assert not task.body.model.anchored and task.facts()["mass"] == pytest.approx(0.17, rel=1e-5)
    task = task_of(tmp_path, edited('"0.14"', '"0"'))
    assert task.experiment.fitness == "reach" and "fixed to the world" in task.notes()["repairs"][0]


def test_a_thin_plate_keeps_its_inertia(tmp_path):
    plate = edited('ixx="2e-6" iyy="6e-6" izz="7e-6"', 'ixx="2e-5" iyy="6e-5" izz="8.1e-5"')
    inertia = task_of(tmp_path, plate).body.model.links[2].inertia
    assert sorted(inertia) == pytest.approx([2e-5, 6e-5, 8e-5], rel=0.06)


def test_a_file_on_one_long_line_is_read_whole(tmp_path):
    frames = "".join(
        f'<link name="f{n}"/><joint name="j{n}" type="fixed"><origin xyz="0.123456789 0 0"/>'
        f'<parent link="sled"/><child link="f{n}"/></joint>'
        for n in range(140)
    )
    task = task_of(tmp_path, " ".join(edited("</robot>", frames + "</robot>").split()))
    places = {
        round(link.pose.position[0], 7) for link in task.body.model.links if link.name[1].isdigit()
    }
    assert places == {0.1234568} and "within 128 links" in task.notes()["repairs"][0]


def test_an_ascii_stl_is_solid_and_is_found_in_any_case(tmp_path):
    corners = [(60, 40, -15), (-60, 40, -15), (0, -40, -15), (0, 0, 15)]
    faces = [
        "".join(f"vertex {x} {y} {z}\n" for x, y, z in face) for face in combinations(corners, 3)
    ]
    facets = "".join(f"facet normal 0 0 0\nouter loop\n{f}endloop\nendfacet\n" for f in faces)
    (tmp_path / "m.STL").write_text(f"solid m\n{facets}endsolid m\n")
    text = edited(BOX, '<mesh filename="M.stl" scale="0.001 0.001 0.001"/>')
    task = task_of(tmp_path, text, sensors="contact", push=0.0)
    assert hold(task, [-1, 0])[1][-1].tolist() == pytest.approx([1, 0, 0], abs=0.03)


def test_xacro_finds_its_package_with_no_ros(tmp_path):
    (package := tmp_path / "sled_description/urdf").mkdir(parents=True)
    head = '<robot name="r" xmlns:xacro="http://www.ros.org/wiki/xacro">'
    (package / "sizes.xacro").write_text(f'{head}<xacro:property name="m" value="0.07"/></robot>')
    include = head + '<xacro:include filename="$(find sled_description)/urdf/sizes.xacro"/>'
    text = edited('<robot name="crawler">', include).replace('"0.14"', '"${3 * m}"')
    untidy = (
        "<!-- a -- b --><gazebo><s:ray/><plugin>$(find absent)/a.yaml</plugin></gazebo></robot>"
    )
    (file := package / "r.urdf.xacro").write_text(text.replace("</robot>", untidy))
    assert bitbeast.check(f"urdf:{file}")["mass"] == pytest.approx(0.24)


ARM = """<mujoco><compiler angle="degree"/>
<default><joint damping="0.01" armature="1e-3"/></default>
<worldbody><geom type="plane" size="1 1 1"/>
<body name="base" pos="0 0 0.3" euler="0 0 30"><geom type="ellipsoid" size=".1 .05 .03"/>
<body name="upper" pos="0.1 0 0" euler="0 20 0">
<joint name="a" axis="0 0 1" range="-90 90" pos="-.02 0 0"/>
<joint name="b" axis="0 1 0" range="-60 60" ref="15"/>
<geom type="capsule" fromto="0 0 0 .2 0 0" size=".02"/>
<body name="lower" pos=".2 0 0"><joint name="c" type="slide" axis="1 0 0" range="0 .1" SPRING/>
<geom type="box" size=".03 .01 .01"/></body></body></body></worldbody>
<actuator><motor joint="a" gear="3" ctrlrange="-1 1"/>
<position joint="b" forcerange="-2 2"/></actuator></mujoco>"""


def test_mjcf_gives_the_robot_that_mujoco_itself_reads(tmp_path):
    (file := tmp_path / "arm.xml").write_text(ARM.replace("SPRING", ""))
    task, model = (
        make_task(resolve({"task": f"mjcf:{file}"})),
        mujoco.MjModel.from_xml_path(str(file)),
    )
    (data := mujoco.MjData(model)).qpos[:] = angles = 0.4, -0.7, 0.05
    mujoco.mj_forward(model, data)
    placed, names = (
        task.body.bones.place(dict(zip("abc", angles, strict=True))),
        task.body.bones.names,
    )
    ours = [placed.centres[names.index(name)] for name in ("base", "upper", "lower")]
    assert np.array(ours) == pytest.approx(data.xipos[1:], abs=1e-6)
    assert task.facts()["mass"] == pytest.approx(model.body_mass.sum(), rel=1e-3)
    assert [(each.effort, each.mode) for each in task.body.model.actuators] == [
        (3, "position"),
        (2, "position"),
    ]


def test_what_only_mujoco_can_run_is_said(tmp_path):
    (file := tmp_path / "arm.xml").write_text(ARM.replace("SPRING", 'stiffness="5"'))
    result = bitbeast.evolve(f"mjcf:{file}", tmp_path / "run", **BRIEF)
    assert list(result["engines"]) == ["mujoco"] and "'c' has a spring" in result["warnings"][0]
    assert "left out" in result["repairs"][0]
    with pytest.raises(bitbeast.InputError, match="only MuJoCo"):
        bitbeast.evaluate(result["run"], engine="pybullet")


def test_an_mjcf_scene_gives_its_arm_or_says_why_not(tmp_path):
    cube = '<body name="cube"><freejoint/><geom size=".01"/></body></worldbody>'
    ball = ARM.replace('type="slide" axis="1 0 0" range="0 .1" SPRING', 'type="ball" range="0 20"')
    (file := tmp_path / "arm.xml").write_text(text := ball.replace("</worldbody>", cube))
    limits = make_task(resolve({"task": f"mjcf:{file}"})).body.bones.limits
    assert limits["c_y"].passive and limits["c_y"].ends == pytest.approx(np.radians([-20, 20]))
    tie = '<equality><connect body1="lower" body2="cube" anchor="0 0 0"/></equality></mujoco>'
    file.write_text(text.replace("</mujoco>", tie))
    hopper = Path(gymnasium.__file__).parent / "envs/mujoco/assets/hopper.xml"
    for each, cause in ((file, "ties it to 'cube'"), (hopper, "planar walker")):
        with pytest.raises(bitbeast.InputError, match=cause):
            bitbeast.check(f"mjcf:{each}")


def test_gymnasiums_ant_has_four_feet_and_plays():
    file = Path(gymnasium.__file__).parent / "envs/mujoco/assets/ant.xml"
    task = make_task(resolve({"task": f"mjcf:{file}", "fitness": "steer", "seconds": 1.0}))
    result = hold(task, task.baselines()["still"].commands)[0]
    assert len(task.experiment.feet) == 4 and result.descriptors["upright"] == 1


@pytest.mark.accept
def test_nearly_every_robot_of_pybullet_runs_on_both_engines(tmp_path, monkeypatch):
    install = [sys.executable, "-m", "uv", "pip", "install", "--no-deps", "--target", tmp_path]
    subprocess.run([*install, "yourdfpy", "lxml", "six"], check=True)  # its own list is far longer
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    said = subprocess.check_output([sys.executable, ROOT / "benchmarks/robot_files.py"], text=True)
    running, _, tried = said.splitlines()[-1].split()[:3]
    assert int(running) >= 0.95 * int(tried) > 30
