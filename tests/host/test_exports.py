import json
import subprocess
from dataclasses import replace

import mujoco
import numpy as np
import pytest
from amaranth.sim import Simulator

import bitbeast
from bitbeast import Controller, Motor, Sensor
from bitbeast.exports import ExportRequest
from bitbeast.physics.pybullet import connect, pybullet
from bitbeast_firmware import companions, footprint
from bitbeast_firmware.unrolled import header, source
from bitbeast_hdl import exported
from bitbeast_hdl.unrolled import UnrolledController
from bitbeast_model import Wiring, built_in_models, neuron_model
from bitbeast_model.network import TIMINGS
from bitbeast_model.samples import random_network
from bitbeast_model.unrolled import unroll
from bitbeast_model.vectors import vectors
from helpers import ROOT, cli_json, needs

STRICT = "gcc -std=c99 -pedantic -Wall -Wextra -Werror -fsanitize=undefined -fno-sanitize-recover"
HOSTILE = ["*/ x /*", "a\nendmodule `define", "a b", "a_b", "??/", "input", "é\\", '"; #error']
NAMES = built_in_models()
CASES = [
    pytest.param(name, bits, TIMINGS[(at + turn) % 3], marks=[pytest.mark.accept] * (turn > 0))
    for at, name in enumerate(NAMES)
    for turn, bits in enumerate((4, (1, 8, 2)[at % 3], (8, 3, 6)[at % 3]))
]


def drawn(name, bits, timing):
    """With gains, every kind of motor, and names that try to break out."""
    model, rng = neuron_model(name, bits), np.random.default_rng([NAMES.index(name), bits])
    while True:
        network = random_network(model, rng, timing=timing, neurons=5, fan_in=4)
        old = network.wiring
        network = replace(network, wiring=Wiring(old.inputs, old.feeds, [4, 3, 4, 2, 3, 4]))
        top = model.signal.top
        sensors = [Sensor(HOSTILE[n], unit=HOSTILE[-n]) for n in range(old.inputs)]
        sensors[1:] = [each.amplified(1.7, -0.1, 12, top) for each in sensors[1:]]
        motors = (
            Motor("a b", -3, 0.5) if bits == 4 else Motor("a b", -3, 2, kind="integer"),
            Motor("a_b", kind="difference"),
            Motor("*/", -1, 1, kind="choice", ties=(1, 2, 0)),
        )
        controller = Controller(network, tuple(sensors), tuple(HOSTILE[3:]), motors)
        lively = {
            str(each.commands) for each in vectors(unroll(controller, 7, tabulate=False), 200)
        }
        if old.inputs > 1 and len(lively) > 1:
            return controller


def shell(command, folder):
    return subprocess.run(command, shell=True, cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize(("name", "bits", "timing"), CASES)
def test_exports_match_the_golden_model_for_10000_ticks(tmp_path, name, bits, timing):
    needs("gcc")
    controller = drawn(name, bits, timing)
    for_c, for_logic = (unroll(controller, 7, tabulate=each) for each in (False, True))
    wanted, design = vectors(for_c, 10_000), UnrolledController(for_logic)
    files = {
        "x.c": source(for_c, "x"),
        "x.h": header(for_c, "x"),
        "x_test.c": companions.test(for_c, "x", wanted),
    }
    files |= {
        "x.v": exported.verilog(for_logic, design, "x"),
        "tb.v": exported.test_bench(design, "x", wanted),
    }
    for file, text in files.items():
        (tmp_path / file).write_text(text)
    for command in (f"{STRICT} x.c x_test.c -o c && ./c", "iverilog -o v x.v tb.v && vvp v"):
        done = shell(command, tmp_path)
        assert done.returncode == 0 and "PASS: 10000 ticks" in done.stdout, (
            done.stdout + done.stderr
        )
    needs("simavr", "avr-gcc")
    few = {
        "x.c": files["x.c"],
        "x.h": files["x.h"],
        "x_test.c": companions.test(for_c, "x", wanted[:300]),
    }
    assert footprint.on_avr(few, "x")["cycles_per_tick"] > 50


@pytest.fixture(scope="module")
def small_pole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pole")
    return bitbeast.evolve(ROOT / "examples/tiny-pole.toml", folder)


def test_a_pole_controller_as_good_as_the_lqr_takes_250_luts(small_pole, tmp_path):
    cost = cli_json("export", small_pole["run"], "--format", "verilog", "--out", tmp_path)
    assert small_pole["score"] >= small_pole["baselines"]["lqr"]
    assert (
        0 < cost["luts"] <= 250
        and cost["block_rams"] == cost["dsps"] == 0
        and cost["fmax_mhz"] > 24
    )
    assert f"<strong>{cost['luts']}</strong>" in bitbeast.report(small_pole["run"])
    bench = "iverilog -o v controller.v controller_tb.v && vvp v"
    assert shell(bench, tmp_path).returncode == 0
    design = (tmp_path / "controller.v").read_text()
    (tmp_path / "controller.v").write_text(design.replace(" + ", " | "))
    assert shell(bench, tmp_path).returncode == 1


def test_the_c_fails_wrong_vectors_and_its_sketch_compiles(small_pole, tmp_path):
    needs("gcc", "simavr", "avr-gcc")
    result = bitbeast.export(small_pole["run"], "c", tmp_path, name="pole", ticks=50)
    assert result["avr"]["ram_bytes"] == result["ram_bytes"] < 16 < result["flash_bytes"]
    (tmp_path / "Arduino.h").write_text(
        "#include <stdint.h>\nenum { A0, A1, A2, A3, A4, A5 };\n"
        "int analogRead(uint8_t); unsigned long micros();\n"
        "extern struct Port { void begin(long); void print(int); void println(); } Serial;\n"
    )
    sketch = "avr-g++ -mmcu=atmega328p -Wall -Werror -include Arduino.h -c -x c++ */*.ino"
    assert shell(sketch, tmp_path).stderr == ""
    files = {name: (tmp_path / name).read_text() for name in ("pole.c", "pole.h", "pole_test.c")}
    files["pole.c"] = files["pole.c"].replace("readings[2]", "readings[1]")
    (tmp_path / "pole.c").write_text(files["pole.c"])
    assert shell(f"{STRICT} pole.c pole_test.c -o c && ./c", tmp_path).stdout.startswith(
        "FAIL at tick"
    )
    with pytest.raises(bitbeast.BitbeastError, match="fails its vectors"):
        footprint.on_avr(files, "pole")
    with pytest.raises(bitbeast.InputError, match="exists"):
        bitbeast.export(small_pole["run"], "c", tmp_path, name="pole")


def test_the_amaranth_component_computes_the_same(small_pole):
    design, got = bitbeast.component(small_pole["run"]), []
    wanted = vectors(ExportRequest(small_pole["run"]).unrolled(tabulate=False), 30)

    async def bench(ctx):
        ctx.set(design.out_ready, 1)
        for vector in wanted:
            for port, reading in zip(design.sensor_ports, vector.readings, strict=True):
                ctx.set(getattr(design, port), reading)
            ctx.set(design.in_valid, 1)
            got.append(list(await ctx.tick().sample(design.motor_force).until(design.out_valid)))

    simulator = Simulator(design)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    assert got == [vector.commands for vector in wanted]


def test_a_controllers_file_keeps_its_scaling():
    controller = drawn("veto", 4, "sync")
    controller = replace(controller, neurons=tuple("vwxyz"))
    again = Controller.from_json(json.loads(controller.to_text()))
    assert (again.sensors, again.motors) == (controller.sensors, controller.motors)


@pytest.mark.parametrize(
    "name", ["module", "wand", "always_ff", "genvar", "a-b", "1st", "x\n", "../x", "top"]
)
def test_a_name_that_is_no_identifier_is_refused(tmp_path, name):
    with pytest.raises(bitbeast.InputError, match="will not do"):
        bitbeast.export(ROOT / "examples/latch.json", "c", tmp_path, name=name)


@pytest.mark.parametrize("champion", ["sine", "logical"])
def test_a_body_loads_in_plain_pybullet_and_mujoco(tmp_path, champion):
    specimen = bitbeast.Specimen.open(ROOT / f"examples/champions/{champion}.json")
    body, joints = (
        specimen.task.encoding.develop(specimen.genome).body.links,
        specimen.controller().outputs,
    )
    (urdf,), (mjcf,) = (
        bitbeast.export(specimen, each, tmp_path)["files"] for each in ("urdf", "mjcf")
    )
    model, client = mujoco.MjModel.from_xml_path(mjcf), connect()
    data, flags = mujoco.MjData(model), pybullet.URDF_USE_INERTIA_FROM_FILE
    robot = pybullet.loadURDF(
        urdf, model.body("part0").pos, body[0].pose.rotation, flags=flags, physicsClientId=client
    )
    infos = [
        pybullet.getJointInfo(robot, n, client) for n in range(pybullet.getNumJoints(robot, client))
    ]
    assert sorted(info[1].decode() for info in infos) == sorted(joints) and model.nu == len(joints)
    for info, angle in zip(infos, np.random.default_rng(0).uniform(-1, 1, len(infos)), strict=True):
        assert info[8:10] == pytest.approx(tuple(model.joint(info[1].decode()).range))
        data.joint(info[1].decode()).qpos = angle
        pybullet.resetJointState(robot, info[0], angle, 0, client)
    mujoco.mj_forward(model, data)
    links = {"part0": -1} | {info[12].decode(): info[0] for info in infos}
    for index, part in enumerate(body):
        link = links[name := f"part{index}"]
        masses = pybullet.getDynamicsInfo(robot, link, client)[0], model.body(name).mass[0]
        assert masses == pytest.approx((part.mass,) * 2, rel=1e-5)  # MuJoCo writes six digits
        if index:
            centre = pybullet.getLinkState(robot, link, 0, 1, client)[0]
            assert centre == pytest.approx(data.body(name).xipos, abs=1e-4)
    mujoco.mj_step(model, data, 400)
    assert np.abs(data.qvel).max() < 100
    pybullet.disconnect(client)
