import pytest

from helpers import ROOT, SMALL, cli, cli_json, flags

TEXT = (ROOT / "examples/thermostat.py").read_text(encoding="utf-8")


def test_the_worked_example_learns(tmp_path):
    plugin = ROOT / "examples/thermostat.py"
    result = cli_json(
        "evolve",
        "thermostat",
        "--plugin",
        plugin,
        "--generations",
        15,
        "--jobs",
        1,
        "--out",
        tmp_path,
    )
    assert result["baselines"]["none"] < -50 and result["score"] > -8
    refused = cli("evaluate", tmp_path)
    assert refused.returncode == 2 and "--plugin" in refused.stderr


@pytest.mark.parametrize("jobs", [1, 2])
def test_an_exception_stops_the_run_which_resumes_once_it_is_fixed(tmp_path, jobs):
    plugin, given = tmp_path / "mine.py", [*flags(SMALL | {"generations": 4}), "--jobs", jobs]
    plugin.write_text(TEXT, encoding="utf-8")
    whole = cli_json("evolve", "thermostat", "--plugin", plugin, *given, "--out", tmp_path / "a")
    bug = (
        "        from bitbeast.evaluation.scoring import episode_seeds\n"
        "        trial.seed in episode_seeds(self.experiment, 'training', 1, 3) and open('oops')\n"
    )
    plugin.write_text(
        TEXT.replace("        return -missed", f"{bug}        return -missed"), encoding="utf-8"
    )
    broken = cli("evolve", "thermostat", "--plugin", plugin, *given, "--out", tmp_path / "b")
    assert (
        broken.returncode == 1
        and 'mine.py", line' in broken.stderr
        and "FileNotFoundError" in broken.stderr
    )
    assert cli_json("show", tmp_path / "b")["generations"] == 2
    plugin.write_text(TEXT, encoding="utf-8")
    assert (
        cli_json("resume", tmp_path / "b", "--plugin", plugin, "--jobs", 1)["digest"]
        == whole["digest"]
    )
