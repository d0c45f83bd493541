import html
import json
import re
import shlex
import shutil

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import bitbeast
from helpers import ROOT, SMALL, cli_json

BRIEF = {
    "generations": 2,
    "population": 5,
    "validation_episodes": 4,
    "test_episodes": 10,
    "jobs": 1,
}
SHORT = {"options": {"max_episode_steps": 100}}
LOGITS = np.outer([0.3, 0.8, 8.0, 1.5], [-1, 1])


def as_onnx(file, weights):
    """A score for each of CartPole's two pushes, through a hidden layer."""
    nodes = [
        helper.make_node("MatMul", ["seen", "w"], ["h"]),
        helper.make_node("Tanh", ["h"], ["logits"]),
    ]
    seen, logits = (
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["batch", size])]
        for name, size in zip(("seen", "logits"), weights.shape, strict=True)
    )
    graph = helper.make_graph(
        nodes, "t", seen, logits, [numpy_helper.from_array(np.float32(weights), "w")]
    )
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), file
    )
    return file


def test_an_onnx_teacher_becomes_an_ordinary_run(tmp_path):
    teacher, keys = as_onnx(tmp_path / "t.onnx", LOGITS), BRIEF | SHORT
    result = bitbeast.distil(teacher, "gym:CartPole-v1", tmp_path / "run", **keys)
    assert result["score"] >= 0.95 * result["baselines"]["teacher"] == 95 and not result["warnings"]
    assert {4, 3} <= {each["bits"] for each in result["tried"]}
    assert result["experiment"]["bits"] <= 4 and result["tried"][-1]["weights"] < 30
    (chosen,) = (each for each in result["tried"] if each["chosen"])
    assert chosen["bits"] == result["experiment"]["bits"]
    teacher.unlink()
    assert bitbeast.evaluate(result["run"], backend="golden", jobs=1)["score"] == result["score"]
    assert bitbeast.resume(result["run"], generations=3, jobs=1)["baselines"]["teacher"] == 100
    assert "teacher" in bitbeast.report(result["run"])
    assert json.loads(bitbeast.load(result["run"]).controller.to_text())["model"] == "linear"


def test_a_function_teaches_from_the_command_line_and_a_shortfall_is_said(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    teacher = f"{shutil.copy(ROOT / 'examples/swing_up.py', tmp_path)}:act"
    options = ["--bits", 3, "--neurons", 0, "--generations", 1, "--jobs", 1, "--out", "run"]
    options += ["--set", "test_episodes=5", "--set", "validation_episodes=2"]
    result = cli_json("distil", teacher, "--task", "gym:Pendulum-v1", *options)
    assert result["baselines"]["teacher"] > -300 and len(result["tried"]) == 1
    assert "of its teacher's gain over `none`, not 95%" in result["warnings"][0]
    marked = re.search('<pre id="command">(.*)</pre>', bitbeast.report("run"))[1]
    _, *words = shlex.split(html.unescape(re.sub("</?span>", "", marked)))
    assert words[:2] == ["distil", "swing_up.py:act"]
    assert cli_json(*words, "--jobs", 1)["digest"] == result["digest"]


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"population": 2}, "a population of 3"),
        ({"backend": "fpga", "port": "absent"}, "give that as --bits"),
        ({"backend": "fpga", "port": "absent", "bits": 4}, "absent"),
        ({"layers": [1]}, "layers"),
        ({"bits": 0}, "bits"),
    ],
)
def test_what_would_refuse_the_run_is_asked_before_the_teacher(tmp_path, keys, cause):
    asked = []
    with pytest.raises(bitbeast.BitbeastError, match=cause):
        bitbeast.distil(asked.append, "pole", tmp_path / "run", engine="analytic", **keys)
    assert not asked and not (tmp_path / "run").exists()


def test_a_task_file_gives_only_its_task(tmp_path, capsys):
    (file := tmp_path / "t.toml").write_text(
        'task = "pole"\nengine = "analytic"\nseconds = 4\nbits = 2\nmodel = "beer"\nelite = 0.3'
    )
    teacher, keys = ROOT / "examples/champions/tiny-pole.json", {"neurons": 0, "bits": 4}
    made = bitbeast.distil(teacher, file, tmp_path / "run", **keys | BRIEF)["experiment"]
    assert (made["seconds"], made["bits"], made["model"]) == (4, 4, "linear")
    assert "leaves out bits, elite, model" in capsys.readouterr().err


@pytest.fixture(scope="module")
def floating(tmp_path_factory):
    keys = {"engine": "analytic", "bits": "float", "generations": 25, "test_episodes": 50}
    return bitbeast.evolve("pole", tmp_path_factory.mktemp("float"), **keys)


def test_a_run_teaches_and_the_result_repeats(floating, tmp_path):
    keys = BRIEF | {"engine": "analytic", "bits": 4, "neurons": 0, "test_episodes": 50}
    one, other = (bitbeast.distil(floating["run"], "pole", tmp_path / n, **keys) for n in "ab")
    assert one["baselines"]["teacher"] == pytest.approx(floating["score"], rel=0.1)
    assert one["score"] > 0.85 * floating["score"] and one["digest"] == other["digest"]


def test_a_champion_takes_another_width_by_rounding(floating, tmp_path):
    eight, one = (cli_json("evaluate", floating["run"], "--bits", n)["score"] for n in (8, 1))
    assert eight == pytest.approx(floating["score"], rel=0.1) and one < 0.9 * eight
    child = bitbeast.evolve("pole", tmp_path / "a", ancestor=floating["run"], bits=8, generations=1)
    assert child["experiment"]["bits"] == 8 and child["score"] > 0.9 * eight
    table = bitbeast.evolve(
        "pole", tmp_path / "b", model="logical", bits=1, engine="analytic", **SMALL
    )
    with pytest.raises(bitbeast.InputError, match="with no table"):
        bitbeast.evaluate(table["run"], changes={"bits": 2})


def test_a_linear_neuron_keeps_its_weights_at_another_width(tmp_path):
    run = bitbeast.evolve(
        "gym:CartPole-v1", tmp_path, bits="float", **BRIEF | SHORT | {"generations": 3}
    )
    real, rounded = (
        bitbeast.Specimen.open(run["run"], 3).changed(each) for each in ({}, {"bits": 6})
    )
    points = [
        e.task.encoding.space().point(e.task.encoding.to_row(e.genome)) for e in (real, rounded)
    ]
    assert points[1] == pytest.approx(points[0], abs=abs(points[0]).max() / 30) and points[0].any()


@pytest.mark.parametrize(
    ("teacher", "cause"),
    [
        (LOGITS[:3], "takes 3 numbers, and the task has 4 sensors"),
        (np.ones((4, 5)), "returns 5 numbers, and the task has 1 motors"),
        (LOGITS * np.nan, r"returned \[nan nan\]"),
        (-LOGITS, "no controller at all"),
        (lambda row: row[7], "fails on the task's 4 readings: IndexError"),
        ("model.zip", "is a pickle"),
        ("absent.onnx", "no ONNX model"),
        (f"{ROOT}/examples/swing_up.py:akt", "did you mean 'act'"),
        (ROOT / "examples/champions/balancer.json", "the controller's sensors are"),
    ],
    ids=lambda value: str(value)[-12:] if isinstance(value, str) else "",
)
def test_a_teacher_that_does_not_fit_gets_one_message(tmp_path, teacher, cause):
    teacher = as_onnx(tmp_path / "t.onnx", teacher) if isinstance(teacher, np.ndarray) else teacher
    with pytest.raises(bitbeast.InputError, match=cause):
        bitbeast.distil(teacher, "gym:CartPole-v1", tmp_path / "run", **SHORT)
    assert not (tmp_path / "run").exists()
