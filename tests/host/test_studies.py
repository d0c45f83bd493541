import csv
import io
import signal
import subprocess
from collections import Counter

import numpy as np
import pytest

import bitbeast
from bitbeast.studies.design import design, model_matrix, terms
from bitbeast.studies.plan import read_plan
from bitbeast.studies.table import Table
from helpers import COMMAND, ROOT, STUDY, cli, cli_json, finished, wait_for


@pytest.fixture
def file(tmp_path):
    (tmp_path / "s.toml").write_text(STUDY)
    return tmp_path / "s.toml"


def test_a_study_resumes_extends_and_exports(file, tmp_path):
    whole = bitbeast.study(file, tmp_path / "a", replicates=12, jobs=1)
    driver = subprocess.Popen(
        [*COMMAND, "study", "run", file, "--replicates", "8", "--out", tmp_path / "b"],
        stderr=subprocess.PIPE,
        text=True,
    )
    wait_for(lambda: finished(tmp_path / "b"))
    driver.send_signal(signal.SIGKILL)
    assert "40 of 40 runs to do" in driver.communicate()[1]
    file.write_bytes(("\ufeff" + STUDY.replace("\n", "\r\n")).encode())
    again = cli_json("study", "run", file, "--replicates", 12, "--out", tmp_path / "b")
    assert (again["finished"], again["digest"]) == (60, whole["digest"])

    cli_json("study", "export", tmp_path / "b", "--out", tmp_path / "t.csv")
    table = Table.read(tmp_path / "t.csv")
    assert table.factors == {"bits": ["2", "4", "float"], "size": ["'=big", "small"]}
    assert len({row["seed"] for row in table.rows}) == 60
    champion = bitbeast.Study.open(tmp_path / "b").champion(7)
    assert bitbeast.evaluate(champion)["score"] == float(table.rows[6]["score"])
    assert {
        e["effect"] for e in cli_json("study", "analyse", tmp_path / "b", "--log")["effects"]
    } == {"bits", "size", "bits : size"}
    with pytest.raises(bitbeast.InputError, match="another study"):
        bitbeast.study(file, tmp_path / "b", kicks=False)


def test_failed_runs_are_listed_and_tried_again(tmp_path):
    text = (ROOT / "examples/thermostat.py").read_text(encoding="utf-8")
    plugin = tmp_path / "mine.py"
    keys = "generations = 1\npopulation = 4\ntest_episodes = 2\nreplicates = 2"
    (file := tmp_path / "s.toml").write_text(
        f'task = "thermostat"\n{keys}\n[factors]\nroom = [5, 20]'
    )
    plugin.write_text(
        text.replace("        return -missed", "        assert room != 5\n        return -missed"),
        encoding="utf-8",
    )
    done = cli("study", "run", file, "--plugin", plugin, "--jobs", 1, "--out", tmp_path / "s")
    assert done.returncode == 1 and "(room = 5) AssertionError" in done.stdout
    rows = list(csv.DictReader(io.StringIO(bitbeast.Study.open(tmp_path / "s").table().to_csv())))
    assert [bool(row["failure"]) for row in rows] == [True, False] * 2
    assert "--plugin mine.py" in cli("study", "resume", tmp_path / "s").stderr
    plugin.write_text(text.replace("/ 200", "/ 100"), encoding="utf-8")
    assert (
        "comes out differently" in cli("study", "resume", tmp_path / "s", "--plugin", plugin).stderr
    )
    plugin.write_text(text, encoding="utf-8")
    assert (
        cli_json("study", "resume", tmp_path / "s", "--plugin", plugin, "--jobs", 1)["finished"]
        == 4
    )


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("bits = [", "bitz = [", "unknown factor 'bitz'"),
        (
            '[2, 4, "float"]',
            '[2, 4, "float"]\nmodel = ["tanh", "logical"]',
            "bits = float, model = logical, size = small is impossible",
        ),
        ("replicates = 2", "replicates = 1", "too few runs: its model has 5 parameters"),
        ("replicates = 2", "replicates = 9\nruns = 4", "too few runs"),
        ("replicates = 2", "runs = 7", "there are 5 combinations"),
        ("bits = 2", "bits = 3", "unknown level of bits '3'"),
        ("bits = 2", 'bits = [2, 4, "float"]', "no run with size = small"),
        ("replicates = 2", "seed = [1, 2]", "give replicates"),
        (
            "[[exclude]]",
            '[[exclude]]\nbits = [4, "float"]\nsize = "=big"\n[[exclude]]',
            "told apart",
        ),
        ("[2, 4,", "[2, 2,", "all different"),
        ("replicates = 2", "neurons = 3", "'neurons' is set twice"),
    ],
)
def test_a_faulty_study_is_refused_before_anything_runs(file, tmp_path, old, new, cause):
    file.write_text(STUDY.replace(old, new))
    with pytest.raises(bitbeast.InputError, match=cause):
        bitbeast.study(file, tmp_path / "s")
    assert not (tmp_path / "s").exists()


def test_the_thesiss_fraction_is_better_than_any_drawn_at_random():
    plan = read_plan(ROOT / "examples/studies/thesis-pole.toml", {})
    chosen, every, rng = np.array(design(plan)), plan.combinations(), np.random.default_rng(0)

    def information(cells):
        matrix = model_matrix(cells, plan.sizes, terms(len(plan.sizes), True)).toarray()
        values = np.linalg.eigvalsh(matrix.T @ matrix)
        return (values > 1e-6).sum(), np.log(values[values > 1e-6]).sum()

    assert len(np.unique(chosen, axis=0)) == 533 and min(Counter(chosen[:, 0]).values()) >= 20
    assert all(
        information(chosen) > information(rng.choice(every, 533, replace=False)) for _ in range(5)
    )


def test_a_small_fraction_is_the_orthogonal_one(tmp_path):
    factors = "\n".join(
        f"{key} = [true, false]" for key in ("kicks", "bias", "race", "gains", "trims")
    )
    (file := tmp_path / "s.toml").write_text(
        f'task = "pole"\nruns = 8\ninteractions = false\n[factors]\n{factors}'
    )
    signs = 2 * np.array(design(read_plan(file, {}))) - 1
    assert np.linalg.det(signs.T @ signs) ** (1 / 5) > 0.9 * 8


def test_a_sweep_synthesises_and_admits_too_few_seeds(tmp_path):
    settings = [
        "--engine",
        "analytic",
        "--generations",
        3,
        "--neurons",
        1,
        "--widths",
        2,
        "--jobs",
        1,
    ]
    result = cli_json("sweep", "pole", *settings, "--seeds", 2, "--out", tmp_path)
    assert result["narrowest_bits"] is None and "too few seeds" in result["conclusion"]
    assert [bool(row["luts"]) for row in result["widths"]] == [True, False]
    assert (
        "too few seeds" in bitbeast.report(tmp_path)
        and "too few seeds" in cli("study", "show", tmp_path).stdout
    )
