import csv
import struct

import pytest
from tensorboardX.proto.event_pb2 import Event

import bitbeast
from helpers import SMALL, cli, cli_json


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("progress")
    bitbeast.evolve("pole", folder, engine="analytic", **SMALL)
    bitbeast.resume(folder, generations=3)
    return folder


def test_the_csv_has_a_row_for_each_generation_that_agrees_with_the_run(run, tmp_path):
    cli_json("progress", run, "--out", file := tmp_path / "p.csv")
    rows, shown = list(csv.DictReader(file.read_text().splitlines())), bitbeast.show(run)
    assert [row["generation"] for row in rows] == ["1", "2", "3"]
    assert [bool(row["score"]) for row in rows] == [False, True, True]
    for key in ("evaluations", "ticks", "seconds", "training", "score"):
        assert float(rows[-1][key]) == pytest.approx(shown[key], abs=0.002)
    fitness = bitbeast.Run.open(run).generations[0].fitness
    assert (float(rows[0]["worst"]), float(rows[0]["best"])) == (min(fitness), max(fitness))
    refused = cli("progress", run, "--format", "xls")
    assert refused.returncode == 2 and "unknown format" in refused.stderr


def test_tensorboards_file_has_the_same_numbers(run, tmp_path):
    cli_json("progress", run, "--format", "TensorBoard", "--out", tmp_path)
    (file,), found = tmp_path.glob("*tfevents*"), {}
    data = file.read_bytes()
    while data:  # a length, its checksum, an event, and its checksum
        (size,) = struct.unpack_from("<Q", data)
        event, data = Event.FromString(data[12 : 12 + size]), data[16 + size :]
        found |= {(each.tag, event.step): each.simple_value for each in event.summary.value}
    for row in bitbeast.progress(run):
        assert found["fitness/best", row["generation"]] == pytest.approx(row["best"])
    assert [step for tag, step in found if tag == "champion/score"] == [2, 3]
