"""What `make hil` installs, and what it ends with."""

import re
import subprocess
import tomllib

import pytest

import bitbeast
from helpers import ROOT

HIL = ROOT / "examples/hil.toml"


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.accept) for n in range(1, 5))]
)
def test_the_champion_beats_the_lqr_by_a_tenth(tmp_path, seed):
    """The settings were tuned on seeds from 100 up. Every backend gives the same result."""
    result = bitbeast.evolve(HIL, tmp_path, seed=seed, jobs=1)
    assert result["experiment"]["engine"] == "pybullet"
    assert result["score"] >= 1.1 * result["baselines"]["lqr"]


@pytest.mark.accept
def test_make_hil_in_a_fresh_clone(tmp_path):
    clone = tmp_path / "clone"
    subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
    done = subprocess.run(["make", "hil"], cwd=clone, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "--backend fpga --port virtual" in done.stdout
    assert bitbeast.evolve(HIL, tmp_path / "native")["digest"] in done.stdout

    listed = subprocess.check_output(
        [clone / ".venv/bin/pip", "list", "--format=freeze"], text=True
    )
    installed = dict(line.split("==") for line in listed.lower().replace("_", "-").split())
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    optional = {
        re.match(r"[\w-]+", each)[0]
        for extra in project["optional-dependencies"].values()
        for each in extra
    }
    assert optional & set(installed) == {"bitbeast"}
    locked = (ROOT / "requirements.lock").read_text().split()
    unlocked = {name for name, version in installed.items() if f"{name}=={version}" not in locked}
    assert unlocked <= {"bitbeast", "pip", "setuptools"}
