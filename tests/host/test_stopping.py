"""Stopping by the clock, by Ctrl-C or for want of space loses nothing, and says what to do."""

import errno
import resource
import shlex
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

import bitbeast
from helpers import COMMAND, ROOT, SMALL, STUDY, cli, cli_json, flags, wait_for

QUICK = SMALL | {"engine": "analytic"}
HEED = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job ignores it


def outcome(result):
    return {key: value for key, value in result.items() if key not in ("run", "seconds")}


def test_a_run_that_the_clock_stops_equals_the_one_that_was_asked_for(tmp_path):
    endless = QUICK | {"generations": 1_000_000}
    stopped = cli_json(
        "evolve", "pole", *flags(endless), "--minutes", 0.002, "--out", tmp_path / "a"
    )
    asked = bitbeast.evolve(
        "pole", tmp_path / "b", **QUICK | {"generations": stopped["generations"]}
    )
    assert outcome(stopped) == outcome(asked) == outcome(bitbeast.resume(tmp_path / "a"))
    more = bitbeast.resume(tmp_path / "a", generations=1_000_000, minutes=1e-9)
    assert more["generations"] == stopped["generations"] + 1 and more["score"]


def test_ctrl_c_says_how_to_get_a_champion(tmp_path):
    run = tmp_path / "my run"
    command = [*COMMAND, "evolve", "pole", "--out", run, *flags(QUICK | {"generations": 1_000_000})]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=HEED) as process:
        wait_for(lambda: (run / "run.sqlite").exists() and bitbeast.show(run)["generations"])
        process.send_signal(signal.SIGINT)
        advice = process.stderr.read().splitlines()[-1]
    done = bitbeast.show(run)["generations"]
    finished = cli_json(*shlex.split(advice.partition("with: bitbeast ")[2]))
    assert finished["generations"] == done and finished["score"]


@pytest.mark.parametrize("module", ["typer", "numpy"])
def test_ctrl_c_while_it_starts_is_quiet(tmp_path, module):
    code = (
        "import signal, sys, runpy\n"
        f"sys.addaudithook(lambda event, a: event == 'import' and a[0] == '{module}' "
        "and signal.raise_signal(signal.SIGINT))\n"
        "runpy.run_module('bitbeast', run_name='__main__')"
    )
    command = [sys.executable, "-c", code, "evolve", "pole", "--out", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=HEED)
    assert (done.returncode, done.stderr.strip()) == (130, "")


def test_a_full_disk_leaves_no_half_of_a_file_and_the_retry_works(tmp_path):
    def full(size):
        return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}

    bitbeast.evolve("pole", run := tmp_path / "run", **QUICK)
    bitbeast.report(run), bitbeast.export(run, "c", tmp_path / "warm", ticks=5000)
    for size, *command in (
        (100_000, "report", run, "--out", tmp_path / "new/page.html"),
        (50_000, "export", run, "--format", "c", "--ticks", 5000, "--out", tmp_path / "new"),
    ):
        done = cli(*command, **full(size))
        assert done.returncode and done.stderr.count("error: cannot") == 1, done.stderr
        assert "Traceback" not in done.stderr and not (tmp_path / "new").exists()
    assert cli(*command).returncode == 0
    command = "evolve", "pole", *flags(QUICK), "--out", tmp_path / "again"
    assert "error: cannot write the run" in cli(*command, **full(2000)).stderr
    assert cli_json(*command)["digest"] == bitbeast.show(run)["digest"]
    with Path("/dev/full").open("w") as nowhere:
        done = subprocess.run([*COMMAND, "show", run], stdout=nowhere, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (1, b"error: No space left on device\n")


def test_a_failed_resume_does_not_advise_itself(tmp_path):
    text = (ROOT / "examples/thermostat.py").read_text(encoding="utf-8")
    bug = "        assert trial.physics.substeps == 1\n        return -missed"
    (file := tmp_path / "mine.py").write_text(text.replace("        return -missed", bug), "utf-8")
    common = "--plugin", file, "--jobs", 1
    first = cli("evolve", "thermostat", *common, *flags(SMALL), "--out", tmp_path / "run")
    assert "Once that is mended, go on with: bitbeast resume" in first.stderr.splitlines()[-1]
    again = cli("resume", tmp_path / "run", *common)
    assert "AssertionError" in again.stderr and "bitbeast resume" not in again.stderr


def test_a_study_tries_a_failed_synthesis_again(tmp_path, plugin):
    """The plugin stands for a disk that is full as long as the file `full` is there."""
    (tmp_path / "full").touch()
    plugin(
        "import pathlib\nfrom bitbeast_boards import silicon\n"
        "def measure(*_):\n"
        "    if pathlib.Path(__file__).with_name('full').exists():\n"
        f"        raise OSError({errno.ENOSPC}, 'No space left on device')\n"
        "    return {'luts': 77}\n"
        "silicon.measure = measure if 'worker' in __import__('sys').argv[0] else silicon.measure\n"
    )
    settings = QUICK | {"neurons": 1, "jobs": 1}
    first = bitbeast.sweep("pole", tmp_path / "s", widths=[1], seeds=2, **settings)
    assert (first["finished"], len(first["failed"])) == (4, 2)
    (tmp_path / "full").unlink()
    again = bitbeast.resume_study(tmp_path / "s", jobs=1)
    assert (again["failed"], again["digest"], again["widths"][0]["luts"]) == (
        [],
        first["digest"],
        77,
    )


def test_check_says_what_would_run_and_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pole = cli_json("check", "pole", "--neurons", 2)
    assert [each["name"] for each in pole["motors"]] == ["force"] and len(pole["sensors"]) == 4
    assert pole["genes"] == 2 * (2 + 4) + 2
    robot = bitbeast.check(ROOT / "examples/robots/crawler.toml")
    assert (robot["joints"], robot["repairs"]) == (["shoulder", "elbow"], [])
    assert robot["mass"] == pytest.approx(0.17, abs=0.011)
    assert "evolve with the body" in cli("check", "creature").stdout
    assert cli("check", "pole", "--bits", 9).returncode == 2 and not list(tmp_path.iterdir())


def test_reports_name_no_folder(tmp_path):
    (home := tmp_path / "ann quorn").mkdir()
    for name in ("robots/crawler.urdf", "../host/bitbeast/tasks/rover/arenas/hall.toml"):
        (home / Path(name).name).write_bytes((ROOT / "examples" / name).read_bytes())
    brief = SMALL | {"seconds": 0.3, "jobs": 1}
    bitbeast.evolve(f"urdf:{home}/crawler.urdf", home / "a", **brief)
    bitbeast.evolve(
        "wander", home / "b", arenas=str(home / "hall.toml"), engine="analytic", **brief
    )
    keys = STUDY.split("[factors]")[0].replace("pole", "wander")
    (home / "s.toml").write_text(f'{keys}seconds = 1\n[factors]\narenas = ["hall.toml", "office"]')
    bitbeast.study(home / "s.toml", home / "c", jobs=1)
    for name, kept in (("a", "urdf:crawler.urdf"), ("b", "hall.toml"), ("c", "hall.toml")):
        page = bitbeast.report(home / name)
        assert kept in page and "quorn" not in page and tmp_path.name not in page


def test_check_lists_a_robots_orders_with_the_ranges_that_it_will_meet():
    robot = ROOT / "examples/robots/balancer-steer.toml"
    said = cli("check", robot, "--set", "speeds=[-0.1, 0.3]").stdout
    assert "orders   speed: -0.1 to 0.3 m/s" in said and said.count(" speed: ") == 1


def test_a_result_gives_its_unit_and_why_it_ended_and_progress_gives_the_best(tmp_path):
    told, keys = [], {"engine": "analytic", "search": "es", "population": 9, "jobs": 1}
    whole = bitbeast.evolve(
        "pole", tmp_path / "a", generations=4, progress=lambda *each: told.append(each[2]), **keys
    )
    assert told[1:] == [row["best"] for row in bitbeast.progress(whole["run"])]
    assert (whole["unit"], whole["ending"]) == ("s", None)
    assert bitbeast.evolve("pole", tmp_path / "b", enough=0.0, **keys)["ending"] == "enough"
    said = cli("show", tmp_path / "b").stdout
    assert "once its fitness was enough" in said and " s on unseen episodes" in said
