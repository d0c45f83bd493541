import json
import subprocess
from dataclasses import replace

import mujoco
import numpy as np
import pytest
from amaranth.sim import Simulator
from hypothesis import given, settings
from hypothesis import strategies as st

import bitbeast
from bitbeast import Controller, Motor, Sensor
from bitbeast.catalog import make_task, resolve
from bitbeast.exports import ExportRequest
from bitbeast.physics.pybullet import connect, pybullet
from bitbeast_firmware import companions, footprint
from bitbeast_firmware.unrolled import header, source
from bitbeast_hdl.exports import bench, estimate, folded, forms, parallel
from bitbeast_hdl.exports.verilog import verilog
from bitbeast_model import Wiring, built_in_models, neuron_model
from bitbeast_model.network import TIMINGS
from bitbeast_model.samples import random_network
from bitbeast_model.unrolled import unroll
from bitbeast_model.vectors import vectors
from helpers import COMPOUNDS, ROOT, SMALL, cli_json, needs

STRICT = "gcc -std=c99 -pedantic -Wall -Wextra -Werror -fsanitize=undefined -fno-sanitize-recover"
HOSTILE = [
    "*/ x /*",
    "a\nendmodule `define",
    "a b",
    "a_b",
    "??/",
    "verilator x",
    "é\\",
    '"; #error',
]
NAMES = [*built_in_models(), *COMPOUNDS]
CASES = [
    pytest.param(
        name, bits, TIMINGS[(at + turn) % 3], marks=[pytest.mark.accept] * (turn > 0 or "@" in name)
    )
    for at, name in enumerate(NAMES)
    for turn, bits in enumerate((4, (1, 8, 2)[at % 3], (8, 3, 6)[at % 3]))
]


def drawn(name, bits, timing, seed=()):
    """With gains, every kind of motor, and names that try to break out."""
    model, rng = (
        neuron_model(name, bits),
        np.random.default_rng([*seed] or [NAMES.index(name), bits]),
    )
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
            str(each.commands)
            for each in vectors(unroll(controller, 7, tabulate=False), 0 if seed else 200)
        }
        if seed or (old.inputs > 1 and len(lively) > 1):
            return controller


def shell(command, folder):
    return subprocess.run(command, shell=True, cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize(("name", "bits", "timing"), CASES)
def test_exports_match_the_golden_model_for_long(tmp_path, name, bits, timing):
    needs("gcc")
    controller = drawn(name, bits, timing)
    for_c, for_logic = (unroll(controller, 7, tabulate=each) for each in (False, True))
    wanted, design = vectors(for_c, 10_000), forms.design(for_logic, "speed")
    files = {
        "x.c": source(for_c, "x"),
        "x.h": header(for_c, "x"),
        "x_test.c": companions.test(for_c, "x", wanted),
    }
    files |= {
        "x.v": verilog(design, "x"),
        "tb.v": bench.test_bench(design, "x", wanted[:1000]),
    }
    for file, text in files.items():
        (tmp_path / file).write_text(text)
    for command in (f"{STRICT} x.c x_test.c -o c && ./c", "iverilog -o v x.v tb.v && vvp v"):
        done = shell(command, tmp_path)
        assert done.returncode == 0 and "PASS: 1000" in done.stdout, done.stdout + done.stderr
    needs("simavr", "avr-gcc")
    few = {
        "x.c": files["x.c"],
        "x.h": files["x.h"],
        "x_test.c": companions.test(for_c, "x", wanted[:300]),
    }
    assert footprint.on_avr(few, "x")["cycles_per_tick"] > 50


def both_forms_agree(name, examples, folder):
    needs("verilator")

    @settings(max_examples=examples)
    @given(
        st.integers(1, 8),
        st.sampled_from(TIMINGS),
        st.integers(0, 1 << 30),
        st.sampled_from([None, forms.BRIEF, *forms.FOLDINGS]),
    )
    def agree(bits, timing, seed, folding):
        controller = drawn(name, bits, timing, [seed])
        if seed % 3 == 0:  # motors that share their arithmetic
            motors = tuple(Motor(f"m{n}", -1 - n * (seed % 2), 2) for n in range(6))
            controller = replace(controller, motors=motors)
        unrolled = unroll(controller, 7, tabulate=True)
        design = (
            folded.Folded(unrolled, *folding, False) if folding else parallel.Parallel(unrolled)
        )
        design.finish(False)
        wanted = vectors(unrolled, 80)[: max(4, 30_000 // design.cycles)]
        (folder / "x.v").write_text(text := verilog(design, "x"))
        (folder / "tb.v").write_text(bench.test_bench(design, "x", wanted))
        done = shell("iverilog -o v x.v tb.v && vvp v && verilator --lint-only -Wall x.v", folder)
        assert (done.returncode, done.stderr) == (0, "") and "PASS" in done.stdout, done.stdout
        assert "initial" not in text

    agree()


@pytest.mark.parametrize(
    ("name", "bits", "timing"), [("linear", 6, "ordered"), ("beer", 3, "sync")]
)
def test_a_large_layered_network_keeps_one_short_table(name, bits, timing, tmp_path):
    keys = {"topology": "layered", "neurons": 17, "layers": 3, "timing": timing}
    task = make_task(resolve({"task": "pole", "model": name, "bits": bits} | keys))
    controller = task.controller(task.encoding.draw(np.random.default_rng(0)))
    design = forms.design(unrolled := unroll(controller, 7, tabulate=True))
    tables = [n.data for n in design.program.nodes if n.op == "table" and len(n.data.entries) > 99]
    assert [len(each.entries) for each in tables] == [52 * 17]
    (tmp_path / "x.v").write_text(verilog(design, "x"))
    (tmp_path / "tb.v").write_text(bench.test_bench(design, "x", vectors(unrolled, 4)))
    done = shell("iverilog -o v x.v tb.v && vvp v && verilator --lint-only -Wall x.v", tmp_path)
    assert (done.returncode, done.stderr) == (0, "") and "PASS" in done.stdout, done.stdout


@pytest.mark.parametrize("name", NAMES)
def test_both_forms_equal_the_golden_model_and_pass_lint(name, tmp_path):
    both_forms_agree(name, 3, tmp_path)


@pytest.mark.accept
@pytest.mark.parametrize("name", NAMES)
def test_they_do_for_many_more_networks(name, tmp_path):
    both_forms_agree(name, 150, tmp_path)


def test_a_users_model_is_folded_too(tmp_path, plugin):
    plugin((ROOT / "examples/noisy_relu.py").read_text())
    both_forms_agree("noisy_relu", 5, tmp_path)


@pytest.fixture(scope="module")
def small_pole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pole")
    return bitbeast.evolve(ROOT / "examples/tiny-pole.toml", folder)


def test_a_pole_controller_as_good_as_the_lqr_takes_about_100_luts(small_pole, tmp_path):
    cost = cli_json("export", small_pole["run"], "--format", "verilog", "--fmax", "--out", tmp_path)
    assert small_pole["score"] >= small_pole["baselines"]["lqr"]
    assert (
        0 < cost["luts"] <= 105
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
        "#include <stdint.h>\nunsigned long micros();\n"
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


def test_the_header_converts_as_evolution_did_and_the_integer_path_has_no_float(tmp_path):
    needs("gcc")
    champion, values = (
        ROOT / "examples/champions/balancer.json",
        [3.1, -99, 0.013, -0.021, 0.4, 0.07, -1],
    )
    unrolled = ExportRequest(champion, "b").unrolled(tabulate=False)
    (tmp_path / "b.h").write_text(header(unrolled, "b"))
    (tmp_path / "b.c").write_text(source(unrolled, "b"))
    (tmp_path / "main.c").write_text(
        '#include <stdio.h>\n#include "b.h"\n'
        f"int main(void) {{ b_state s; double in[] = {{{str(values)[1:-1]}}}, out[2];\n"
        "b_reset(&s);\n"
        'b_step_real(&s, in, out); printf("%g %g", out[0], out[1]);\n'
        'for (int i = 0; i < B_SENSORS; i++) printf(" %d", b_reading(i, in[i])); }\n'
    )
    done = shell(f"{STRICT} b.c main.c -o c && ./c && gcc -mgeneral-regs-only -c b.c", tmp_path)
    assert not shell("gcc -std=c89 -pedantic -Werror -fsyntax-only b.h", tmp_path).stderr
    readings = [s.reading(v, 15) for s, v in zip(unrolled.controller.sensors, values, strict=True)]
    wanted = [*bitbeast.load(champion).predict(values), *readings]
    assert not done.returncode and list(map(float, done.stdout.split())) == pytest.approx(
        wanted, abs=1e-5
    )


def test_every_run_of_an_experiment_gives_its_servos_one_unit():
    task = make_task(resolve({"task": "urdf:a1/a1.urdf", "model": "sine"}))
    drawn = [task.controller(task.encoding.draw(np.random.default_rng(n))) for n in range(9)]
    stored = [Controller.from_json(each.to_json()) for each in drawn]
    assert {motor.exponent for each in stored for motor in each.motors} == {-3}
    released = bitbeast.Specimen.open(ROOT / "examples/champions/a1.json").controller()
    assert len({motor.exponent for motor in released.motors}) > 1


def test_a_budget_of_luts_is_kept_by_synthesis(tmp_path):
    keys = {"engine": "analytic", "neurons": 2, "bits": 3, "generations": 6, "population": 12}
    free = bitbeast.evolve("pole", tmp_path / "a", **SMALL | keys)
    held = bitbeast.evolve("pole", tmp_path / "b", luts=70, **SMALL | keys)
    designs = [
        forms.design(ExportRequest(each["run"]).unrolled(tabulate=True)) for each in (free, held)
    ]
    assert held["luts"] <= 70 < estimate.luts(designs[0]) and not held["warnings"]
    assert estimate.luts(designs[1]) == pytest.approx(held["luts"], rel=0.3)


def test_the_array_as_a_part_passes_its_bench_and_has_no_vendors_cell(tmp_path):
    assert cli_json("core", "--out", tmp_path)["capacity"]["lanes"] == 4
    text = (file := tmp_path / "neuron_array.v").read_text()
    assert "SB_" not in text and len(text) < 500_000
    run = "iverilog -o v neuron_array.v neuron_array_tb.v && vvp v"
    assert "PASS" in shell(run, tmp_path).stdout
    file.write_text(text.replace(" + ", " - "))
    assert shell(run.replace("vvp", "timeout 5 vvp"), tmp_path).returncode


@pytest.mark.parametrize("optimise", ["area", "speed"])
def test_the_amaranth_component_computes_the_same(small_pole, optimise):
    design, got = bitbeast.component(small_pole["run"], optimise=optimise), []
    wanted = vectors(ExportRequest(small_pole["run"]).unrolled(tabulate=False), 12)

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
