import csv
import io
import json
import tracemalloc
from itertools import groupby

import numpy as np
import pytest
from vcd.reader import TokenKind, tokenize

import bitbeast
import reference_neurons
from bitbeast.backends import Setup
from bitbeast.cli import application
from bitbeast.cli.output import results
from bitbeast.views.traces import trace_in_parts
from bitbeast.views.traces.formats import FORMATS
from bitbeast.views.traces.stimulus import stimulate
from helpers import ROOT, SMALL, cli, cli_json

LATCH, INPUTS = ROOT / "examples/latch.json", ROOT / "examples/latch.csv"
CLEAN = INPUTS.read_text()


def test_the_latch_as_csv():
    rows = list(csv.DictReader(io.StringIO(cli("trace", LATCH, "--inputs", INPUTS).stdout)))
    assert [int(row["motor.lamp"]) > 7 for row in rows] == [False, True, True, True, False, False]
    assert list(rows[0]) == [
        "tick",
        "input.set",
        "input.clear",
        "neuron.memory.output",
        "motor.lamp",
    ]


def test_a_run_traces_alike_on_every_backend_and_once_exported(tmp_path):
    run = tmp_path / "run"
    bitbeast.evolve("pole", run, engine="analytic", timing="async", **SMALL)
    assert cli("trace", run, "--out", played := tmp_path / "played.csv").returncode == 0
    (file,) = cli_json("export", run, "--format", "json", "--out", tmp_path)["files"]
    for backend in (["golden"], ["fpga", "--port", "virtual"]):
        assert (
            cli("trace", file, "--inputs", played, "--backend", *backend).stdout
            == played.read_text()
        )
    assert cli("trace", run, "--out", played).returncode == 2


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.upper().replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace("15", "15,0"),
        CLEAN.replace(",", "\t").replace("\n", "\r"),
        "A test of the latch, in May\n,\n" + CLEAN.replace("\n", ",\n\n"),
        CLEAN.split("\n", 1)[1],
        CLEAN + ",\n,\n",
        "\n".join(", ".join(line.split(",")[::-1]) for line in CLEAN.split()),
    ],
)
def test_inputs_mean_the_same_however_they_were_saved(tmp_path, text):
    (file := tmp_path / "inputs.csv").write_bytes(text.encode())
    assert (bitbeast.trace(LATCH, file).inputs == bitbeast.trace(LATCH, INPUTS).inputs).all()


def test_signals_become_levels(tmp_path):
    (file := tmp_path / "inputs.csv").write_text("set,clear\n0.5,1\n")
    assert bitbeast.trace(LATCH, file, signals=True).inputs.tolist() == [[8, 15]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("set,clean\n0,0", "no column for clear"),
        ("set,clear\n0,16", "line 2: clear must be a level from 0 to 15"),
        ("set,clear\n0,0.5", "add --signals"),
        ("set,clear\n0", "line 2: clear"),
        ("set,clear\n0,0,5", "line 2 has 3 values"),
        ("set,clear,SET\n0,0,0", "two columns"),
        ("set,clear\n", "0 rows"),
        ("set;clear\n1;2\n;\n3;4\n", "line 3 has no values"),
        (",\n1,2\n", "line 1 has no values"),
        ("set,clear\n0,1_0", "not '1_0'"),
        ("set,clear\n0,nan\ninf,0", "line 2: clear"),
        pytest.param("set,clear\n" + "0,0\n" * 30_001, "limit of 30,000 rows", id="too long"),
    ],
)
def test_bad_inputs_are_named(tmp_path, monkeypatch, text, message):
    monkeypatch.setattr("bitbeast.views.traces.inputs.MAX_TICKS", 30_000)
    (file := tmp_path / "inputs.csv").write_text(text)
    with pytest.raises(bitbeast.InputError, match=message):
        bitbeast.trace(LATCH, file)


def random_inputs(file, ticks, end=""):
    levels = np.random.default_rng(1).integers(0, 16, (ticks, 2))
    file.write_text("set,clear\n" + "".join(f"{a},{b}\n" for a, b in levels.tolist()) + end)
    return file


@pytest.mark.parametrize("end", ["0,16\n", "0,0,0\n", "\xe9"])
def test_a_fault_in_the_last_row_leaves_no_output(tmp_path, end):
    file = random_inputs(tmp_path / "inputs.csv", 30_000, end)
    file.write_bytes(file.read_text().encode("latin-1"))
    for out in ([], ["--json"], ["--out", tmp_path / "new/a.csv"]):
        done = cli("trace", LATCH, "--inputs", file, *out)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
        assert "line 30002" in done.stderr or "not UTF-8" in done.stderr
    assert list(tmp_path.iterdir()) == [file]


@pytest.mark.parametrize("written", FORMATS.values())
def test_a_trace_in_parts_is_the_whole_trace(tmp_path, monkeypatch, written):
    file = random_inputs(tmp_path / "inputs.csv", 100)
    whole = bitbeast.trace(LATCH, file, backend="golden")
    monkeypatch.setattr("bitbeast.views.traces._CODES_A_PART", 20)
    parts = list(trace_in_parts(LATCH, file, False, 0, None, Setup()))
    assert len(parts) > 10
    assert "".join(written(iter(parts))) == "".join(written(iter([whole])))


def test_json_has_every_column_whole_with_or_without_a_file(tmp_path):
    file, out = random_inputs(tmp_path / "inputs.csv", 5000), tmp_path / "out.csv"
    columns = bitbeast.trace(LATCH, file).columns()
    whole = {"ticks": 5000, "columns": {".".join(k): v.tolist() for k, v in columns.items()}}
    for more in ([], ["--out", out]):
        printed = cli("trace", LATCH, "--inputs", file, "--json", *more).stdout
        assert printed.split(" ") == f"{json.dumps(whole)}\n".split(" ")
    assert len(out.read_text().splitlines()) == 5001


@pytest.mark.parametrize("as_json", [False, True])
def test_memory_does_not_grow_with_the_rows(tmp_path, monkeypatch, as_json):
    def peak(ticks):
        file = random_inputs(tmp_path / f"{ticks}.csv", ticks)
        tracemalloc.start()
        application()(
            ["trace", str(LATCH), f"--inputs={file}", f"--out={file}.csv"], standalone_mode=False
        )
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    monkeypatch.setattr("bitbeast.views.traces._CODES_A_PART", 1000)
    monkeypatch.setattr("bitbeast.views.traces.SPOOL_BYTES", 1000)
    monkeypatch.setattr(results, "open", lambda as_json: None)  # it would take over stdout
    monkeypatch.setattr(results, "as_json", as_json)
    _, short, long = map(peak, (10, 3000, 60_000))
    assert long < 1.5 * short


def test_a_vcd_holds_the_same_values_under_safe_names(tmp_path):
    awkward = LATCH.read_text().replace('"lamp"', '"a $end b"')
    (file := tmp_path / "latch.json").write_text(awkward)
    assert cli("trace", file, "--inputs", INPUTS, "--out", tmp_path / "a.vcd").returncode == 0
    tokens = list(tokenize(io.BytesIO((tmp_path / "a.vcd").read_bytes())))
    codes = {t.var.reference: t.var.id_code for t in tokens if t.kind is TokenKind.VAR}
    assert list(codes) == ["set", "clear", "a_end_b", "output"]
    changes = [t.data for t in tokens if t.kind is TokenKind.CHANGE_VECTOR]
    lamp = [key for key, _ in groupby(bitbeast.trace(LATCH, INPUTS).motors[:, 0])]
    assert [change.value for change in changes if change.id_code == codes["a_end_b"]] == lamp
    assert tokens[-1].time_change == 6 * 20_000


def stimulus_by_the_equations(name, quanta):
    """The motor's levels in the stimulus test, as docs/neurons.md describes it."""
    q = reference_neurons.Rounding(quanta)
    slow, zero = q(0.32, 0.05, 0.5), q(0, -4, 4)  # parameters are 60% up their ranges
    own, rest = {
        "sigmoid": ({}, {}),
        "beer": ({"time_constant": slow, "bias": q(0.8, -4, 4)}, {"y": zero}),
        "taga": ({}, {"u": q(0, -1, 1), "v": 0}),
        "ekeberg": ({"type": 0}, {"excitation": 0, "inhibition": 0, "adaptation": 0}),
        "if": (
            {"time_constant": slow, "threshold": q(2.8, 1, 4), "refractory_ticks": 17},
            {"y": 0, "ticks_since_spike": 17},
        ),
        "srm": ({"threshold": q(0.8, -4, 4)}, {"potential": 0, "eps": 0, "eta": 0}),
    }[name]
    low, high = reference_neurons.WEIGHTS[name]
    neurons, weight = [(own, rest, 0)], q(high / 2, low, high)
    links = [("in0", "n0", q(-high / 2, low, high)), ("in1", "n0", weight)]
    if name == "ekeberg":  # inputs only excite, so an inhibitory neuron relays the first
        neurons.append(({"type": 1, "excitatory": False}, rest, 0))
        links = [("in0", "n1", weight), ("n1", "n0", weight), ("in1", "n0", weight)]
    inputs = [[0, 0]] * 25 + [[1, 0]] * 50 + [[0, 1]] * 125 + [[0, 0]] * 50
    trace = reference_neurons.simulate(name, quanta, neurons, links, inputs)
    if potential := {"if": "y", "srm": "potential"}.get(name):
        return [round(q((row[0] + 4) / 8) * (quanta - 1)) for row in trace["states"][potential]]
    return [round(row[0] * (quanta - 1)) for row in trace["outputs"]]


@pytest.mark.parametrize("name", ["sigmoid", "beer", "taga", "ekeberg", "if", "srm"])
def test_the_stimulus_inhibits_and_then_excites(name):
    motor = stimulate(bitbeast.neuron_model(name, 6), Setup(backend="golden")).motors[:, 0]
    assert motor[30:75].mean() < motor[5:25].mean() < motor[80:200].max()
    # These two meet ties, and each can cost a level of state. For taga that is two of output.
    limit = {"taga": 4, "ekeberg": 1}.get(name, 0)
    assert motor.tolist() == pytest.approx(stimulus_by_the_equations(name, 2**6), abs=limit)


def test_the_stimulus_is_drawn(tmp_path):
    cli_json("stimulus", "--model", "logical", "--out", tmp_path / "a.svg")
    assert "8-bit" in (tmp_path / "a.svg").read_text()
