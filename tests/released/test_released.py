"""What users stored with a release opens whole, computes the same, and goes on as it would have."""

import json
import shutil
from pathlib import Path

import pytest

import bitbeast
from bitbeast.catalog import resolve, restore
from bitbeast_boards import find_board
from bitbeast_boards.pin_names import HeaderPins
from bitbeast_boards.pins import read_pins
from helpers import cli, cli_json
from released.make import RUNS, motor_levels

HERE = Path(__file__).parent
STORED = HERE / "0.1.0"
EXPECTED = json.loads((STORED / "expected.json").read_text())


def copy(name, tmp_path):
    return shutil.copytree(STORED / name, tmp_path / name)


def within(old, new):
    """A later release may say more."""
    return all(
        within(value, new[key]) if isinstance(value, dict) else value == new[key]
        for key, value in old.items()
        if key not in ("run", "study")
    )


@pytest.mark.parametrize("name", RUNS)
def test_a_run_opens_traces_scores_reports_exports_and_resumes(name, tmp_path, plugin):
    plugin((HERE / "thermostat.py").read_text("utf-8") if name == "thermostat" else None)
    run, expected = copy(name, tmp_path), EXPECTED[name]
    assert within(expected["show"], bitbeast.show(run))
    assert motor_levels(run) == expected["motors"]
    scores = bitbeast.evaluate(run, jobs=1)["scores"]
    assert scores == expected["scores"][: 1 if name == "double-pole" else None]
    assert expected["show"]["digest"] in bitbeast.report(run)
    for kind in ("json", "champion", *["c"] * (name != "pole-float")):
        bitbeast.export(run, kind, tmp_path / kind, ticks=5)
    assert motor_levels(tmp_path / "champion/champion.json") == expected["motors"]
    assert (run / "run.sqlite").read_bytes() == (STORED / name / "run.sqlite").read_bytes()
    assert bitbeast.resume(run, generations=4, jobs=1)["digest"] == expected["resumed"]
    assert bitbeast.show(run)["digest"] == expected["resumed"]


def test_an_unfinished_run_comes_to_the_same_champion(tmp_path):
    finished, whole = bitbeast.resume(copy("unfinished", tmp_path), jobs=1), EXPECTED["pole"]
    assert within({key: whole["show"][key] for key in ("digest", "score", "born")}, finished)


@pytest.mark.parametrize("name", ["acrobot", "creature"])
def test_a_champion_and_its_controller_give_the_runs_motor_levels(name, tmp_path):
    champion, controller = (STORED / kind / f"{name}.json" for kind in ("champions", "controllers"))
    assert motor_levels(champion) == EXPECTED[name]["motors"]
    assert bitbeast.evaluate(champion, jobs=1)["scores"] == EXPECTED[name]["scores"]
    assert "Nervous system" in bitbeast.report(champion)
    assert bitbeast.evolve(
        RUNS[name][0], tmp_path / "heirs", ancestor=bitbeast.Specimen.open(champion), jobs=1
    )["digest"]
    for file in (champion, controller):
        written = bitbeast.export(file, "c", tmp_path / file.parent.name, ticks=30)["files"]
        assert len(written) > 2
    assert len({file.read_text() for file in tmp_path.glob("*/controller_test.c")}) == 1
    assert within(
        json.loads(controller.read_text()), bitbeast.Controller.read(controller).to_json()
    )


@pytest.mark.parametrize("name", ["study", "sweep"])
def test_a_study_opens_exports_reports_and_goes_on_with_its_own_defaults(name, tmp_path, plugin):
    plugin((HERE / "thermostat.py").read_text("utf-8"), "thermostat.py")
    study = copy(name, tmp_path)
    assert within(EXPECTED[name]["show"], cli_json("study", "show", study))
    opened = bitbeast.Study.open(study)
    first, plan = next(opened.rows()), opened.pinned_plan()
    then = restore(opened.settings(1))
    assert resolve(plan.settings([0] * len(plan.sizes)) | {"files": then.files}) == then
    assert bitbeast.evaluate(opened.champion(first["run"]), jobs=1)["score"] == first["score"]
    assert bitbeast.resume_study(study, replicates=3, jobs=1)["digest"] == EXPECTED[name]["resumed"]
    assert EXPECTED[name]["resumed"] in bitbeast.report(study)
    assert cli("study", "export", study, "--out", tmp_path / "t.csv").returncode == 0


def test_a_pin_file_still_wires_its_champion():
    controller = bitbeast.Specimen.open(STORED / "champions/crawler.json").controller()
    hookup = read_pins(
        STORED / "crawler-pins.toml", controller, HeaderPins(find_board("icebreaker"))
    )
    assert [each.pins for each in hookup.outputs] == [["pmod1a_1"], ["pmod1a_2"]]
