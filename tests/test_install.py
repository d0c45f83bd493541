import json
import subprocess
import sys

import pytest

from helpers import ROOT, SMALL, STUDY, flags


@pytest.mark.accept
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_main_job_runs_outside_the_checkout(tmp_path, source, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BITBEAST_CACHE", str(tmp_path / "cache"))
    subprocess.run([sys.executable, "-m", "venv", "env"], check=True)
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        subprocess.run(["env/bin/pip", "wheel", "-q", "--no-deps", ROOT], check=True)
        (package,) = tmp_path.glob("*.whl")
    subprocess.run(["env/bin/pip", "install", "-q", package], check=True)
    evolve = "env/bin/bitbeast evolve pole --backend fpga --port virtual --out run --json"
    result = json.loads(subprocess.check_output([*evolve.split(), *flags(SMALL)]))
    assert result["score"] > 0
    subprocess.run(["env/bin/bitbeast", "report", "run"], check=True)
    (tmp_path / "s.toml").write_text(STUDY)
    subprocess.run("env/bin/bitbeast study run s.toml --out study", shell=True, check=True)
    subprocess.run("env/bin/bitbeast export run --format c --out c", shell=True, check=True)
    for name, command in {
        "cluster": "evolve pole --scheduler tcp://127.0.0.1:1 --out x",
        "ecp5": "build --board ulx3s",
        "gym": "evolve gym:CartPole-v1 --out x",
        "mujoco": "evolve creature --engine mujoco --out x",
        "plot": "stimulus --out x.png",
        "qd": "evolve creature --search map-elites --out x",
        "study": "study analyse study",
        "video": "render run",
    }.items():
        done = subprocess.run(
            ["env/bin/bitbeast", *command.split()], capture_output=True, text=True
        )
        assert done.returncode == 2 and f"pip install '.[{name}]'" in done.stderr
