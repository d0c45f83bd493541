"""A real Dask scheduler and workers of our own, on loopback."""

import json
import subprocess
import sys

import psutil
import pytest

import bitbeast
from helpers import COMMAND, ROOT, SMALL, STUDY, cli, cli_json, finished, flags, wait_for

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def cluster(tmp_path):
    """Gives the scheduler's address, and a function that starts a worker."""
    started = []

    def start(role, *arguments):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *arguments, *LOOPBACK]
        started.append(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL))
        return started[-1]

    start("scheduler", "--port", "0", "--scheduler-file", file := tmp_path / "scheduler.json")
    wait_for(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
    address = json.loads(file.read_text())["address"]
    yield address, lambda: start("worker", address, "--nthreads", "1", "--no-nanny")
    for process in started:
        process.kill()
        process.wait()


def test_a_cluster_gives_the_same_results_through_deaths(cluster, tmp_path):
    address, start_worker = cluster
    (file := tmp_path / "s.toml").write_text(STUDY.replace("generations = 3", "generations = 60"))
    command = [
        "study",
        "run",
        file,
        "--replicates",
        "8",
        "--scheduler",
        address,
        "--out",
        tmp_path / "b",
    ]
    idle = cli(*command, "--wait", 1)
    assert idle.returncode == 1 and "no workers" in idle.stderr and not (tmp_path / "b").exists()

    workers = start_worker(), start_worker()
    local = bitbeast.study(file, tmp_path / "a", replicates=8, jobs=1)
    driver = subprocess.Popen([*COMMAND, *command], stderr=subprocess.DEVNULL)
    wait_for(lambda: finished(tmp_path / "b") >= 3)
    workers[0].kill()
    assert not [c for c in psutil.Process(driver.pid).net_connections() if c.status == "LISTEN"]
    wait_for(lambda: finished(tmp_path / "b") >= 12)
    driver.kill()
    driver.wait()
    assert finished(tmp_path / "b") < 40
    assert cli_json(*command)["digest"] == local["digest"]

    settings = ["thermostat", "--plugin", ROOT / "examples/thermostat.py", *flags(SMALL)]
    spread = cli_json("evolve", *settings, "--scheduler", address, "--out", tmp_path / "c")
    assert (
        spread["digest"]
        == cli_json("evolve", *settings, "--jobs", 1, "--out", tmp_path / "d")["digest"]
    )


def test_a_worker_needs_none_of_the_drivers_files_but_its_versions(tmp_path):
    from bitbeast.evaluation.process import Worker, WorkerSpec
    from bitbeast.evaluation.remote import EpisodeServer

    files = {tmp_path / "elsewhere.py": (ROOT / "examples/thermostat.py").read_bytes()}
    spec = WorkerSpec(EpisodeServer, ({"task": "thermostat"}, False, None), files, {})
    worker = Worker(spec)
    assert worker.call("step", {}) == {}
    worker.close()
    with pytest.raises(bitbeast.BitbeastError, match=r"has numpy .* began on 0\.1"):
        Worker(spec._replace(versions={"numpy": "0.1"})).call("step", {})
