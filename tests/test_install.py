import json
import subprocess
import sys

import pytest

from helpers import ROOT, SMALL, STUDY, flags

pytestmark = pytest.mark.accept

BRIEF = " ".join([*flags(SMALL), "--set seconds=1"])
TEACHER = ROOT / "examples/champions/least-pole.json"
NEEDS_EXTRA = {
    "cluster": "evolve pole --scheduler tcp://127.0.0.1:1 --out x",
    "distil": f"distil {TEACHER} --task pole --set engine=analytic --neurons 0 --out student",
    "ecp5": "build --board ulx3s",
    "gowin": "build --board tangnano9k",
    "gym": f"evolve gym:CartPole-v1 --out cart {' '.join(flags(SMALL))}",
    "plot": "stimulus --out x.png",
    "qd": f"evolve creature --search map-elites --out elites {BRIEF}",
    "sim": "sim --model tanh --bits 2 --waves",
    "study": "study analyse study",
    "tensorboard": "progress run --format tensorboard",
    "video": "render run --seconds 0.2 --width 64",
}


@pytest.fixture(autouse=True)
def empty_environment(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BITBEAST_CACHE", str(tmp_path / "cache"))
    subprocess.run([sys.executable, "-m", "venv", "env"], check=True)


def installed(command):
    return subprocess.run(["env/bin/bitbeast", *command.split()], capture_output=True, text=True)


def succeeds(command):
    done = installed(command)
    assert done.returncode == 0, done.stderr
    return done.stdout


def run_the_main_job(folder):
    evolve = f"evolve pole --backend fpga --port virtual --out run --json {' '.join(flags(SMALL))}"
    assert json.loads(succeeds(evolve))["score"] > 0
    succeeds("report run")
    (folder / "s.toml").write_text(STUDY)
    succeeds("study run s.toml --out study")
    succeeds("export run --format c --out c")
    steer = f"evolve {ROOT / 'examples/robots/balancer-steer.toml'} --out robot --json {BRIEF}"
    assert json.loads(succeeds(steer))["descriptors"]["speed_error"] > 0
    succeeds("export robot --format verilog --out verilog")


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_main_job_runs_outside_the_checkout(tmp_path, source):
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        subprocess.run(["env/bin/pip", "wheel", "-q", "--no-deps", ROOT], check=True)
        (package,) = tmp_path.glob("*.whl")
    subprocess.run(["env/bin/pip", "install", "-q", package], check=True)
    run_the_main_job(tmp_path)
    for name, command in NEEDS_EXTRA.items():
        done = installed(command)
        assert done.returncode == 2 and f"pip install '.[{name}]'" in done.stderr


def test_the_lowest_versions_that_we_allow_will_do(tmp_path):
    install = [sys.executable, "-m", "uv", "pip", "install", "--python", "env/bin/python"]
    extras = [f"--extra={name}" for name in NEEDS_EXTRA]
    lowest = ["--resolution=lowest-direct", "-r", ROOT / "pyproject.toml", *extras]
    subprocess.run([*install, *lowest], check=True)
    subprocess.run([*install, "--no-deps", ROOT], check=True)
    run_the_main_job(tmp_path)
    succeeds(f"evolve {ROOT / 'examples/hil.toml'} --out hil --generations 2")
    succeeds(f"evolve creature --engine mujoco --out creature {BRIEF}")
    for name, command in NEEDS_EXTRA.items():
        if name != "cluster":  # which would need a scheduler
            succeeds(command)
