import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

import bitbeast

ROOT = Path(__file__).parent.parent
COMMAND = [sys.executable, "-m", "bitbeast"]
COMPOUNDS = ["sigmoid+sine+if", "linear+ekeberg+veto+square@2"]
"""The plainest mixture, and a delayed one whose members differ in levels, kinds and noise."""
SMALL = {
    "population": 6,
    "generations": 2,
    "episodes": 2,
    "candidates": 2,
    "validation_episodes": 2,
    "test_episodes": 3,
}
STUDY = """
task = "pole"
engine = "analytic"
generations = 3
population = 20
test_episodes = 20
replicates = 2

[factors]
bits = [2, 4, "float"]
size = { small = { neurons = 1 }, "=big" = { neurons = 3 } }

[[exclude]]
bits = 2
size = "small"
"""


def flags(settings):
    return [part for key, value in settings.items() for part in ("--set", f"{key}={value}")]


def cli(*arguments, **options):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, **options
    )


def cli_json(*arguments):
    done = cli(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def wait_for(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def finished(study):
    return (
        bitbeast.Study.open(study).summary()["finished"] if (study / "study.sqlite").exists() else 0
    )


def baseline(task, name, seeds, physics):
    from bitbeast.evaluation.rollout import play
    from bitbeast.tasks.base import Job

    return play(task, [Job(None, seeds, physics, policy=task.baselines()[name])])[0]


def follow(simulation, policy):
    """One episode of a task, under a function from its readings to its commands."""
    try:
        readings = next(simulation)
        while True:
            readings = simulation.send(policy(readings))
    except StopIteration as end:
        return end.value


def needs(*programs):
    """CI installs every one, so there a test is never skipped."""
    for program in programs:
        if not (program.exists() if isinstance(program, Path) else shutil.which(program)):
            (pytest.fail if os.environ.get("BITBEAST_CI") else pytest.skip)(f"it needs {program}")
