"""Episodes side by side come to what they do one by one, in every lane and instruction set."""

import math

import numpy as np
import pytest

import bitbeast
from bitbeast.catalog import make_task, resolve
from bitbeast.tasks import analytic
from bitbeast.tasks.base import Job
from bitbeast_model import built_in_models
from bitbeast_model.generator import derive_seed
from bitbeast_tools.binding import Library, defines
from bitbeast_tools.cache import packaged
from bitbeast_tools.vectors import instruction_sets
from helpers import COMPOUNDS

WIDEST = list(instruction_sets())[-1]


@pytest.fixture
def in_lanes(monkeypatch):
    """Lanes are used whether they pay or not. It lists the episodes that they left."""
    left, alone = [], analytic._Lanes._alone
    monkeypatch.setattr(analytic, "pays", lambda *_: left.append(None) or True)
    monkeypatch.setattr(analytic._Lanes, "_alone", lambda own, n: left.append(n) or alone(own, n))
    return left


def test_every_instruction_set_gives_one_digest(tmp_path, monkeypatch, in_lanes):
    found = set()
    for name in instruction_sets():
        monkeypatch.setenv("BITBEAST_VECTORS", name.upper())
        keys = {"engine": "analytic", "population": 15, "generations": 6, "test_episodes": 40}
        run = bitbeast.evolve("pole", tmp_path / name, **keys)
        found.add((run["digest"], run["score"], run["ticks"]))
        assert set(in_lanes) == (set() if name == "scalar" else {None})
    assert len(found) == 1
    monkeypatch.setenv("BITBEAST_VECTORS", "avx3")
    with pytest.raises(bitbeast.InputError, match=r"BITBEAST_VECTORS.*avx3"):
        bitbeast.evaluate(run["run"])


def compare(settings, sets, monkeypatch, left):
    task, rng = make_task(resolve({"engine": "analytic"} | settings)), np.random.default_rng(3)
    genomes = [task.encoding.draw(rng) for _ in range(13)]
    jobs = [
        Job(g, [derive_seed(n, k) for k in range(3)], task.training) for n, g in enumerate(genomes)
    ]
    alone = [task.play_alone(job) for job in jobs]
    assert len({result.score for results in alone for result in results}) > 3
    for name in sets:
        monkeypatch.setenv("BITBEAST_VECTORS", name)
        assert list(task.play_compiled(jobs)) == alone
        assert list(task.play_compiled(jobs[::-1])) == alone[::-1]
    assert set(left) == {None}


POLE = {"task": "pole", "target": "random"}  # whose score feels every bit
CASES = {
    "gains": POLE | {"gains": True, "trims": True, "timing": "ordered", "link_cost": 1},
    "many links": POLE | {"neurons": 160, "seconds": 0.5},
    "float": POLE | {"bits": "float", "topology": "random", "timing": "async", "jitter": 2},
    "tables": POLE | {"model": "logical", "bits": 2, "timing": "async"},
    "kinds": POLE | {"model": "ekeberg", "bits": 8, "topology": "random", "substeps": 3},
    "mixed": POLE | {"model": COMPOUNDS[1], "topology": "random"},
    "double pole": {"task": "double-pole", "bits": 4, "velocities": False},
    "grown": {"task": "seek", "seconds": 4},
    "grown at random": {"task": "enclose", "seconds": 4, "timing": "async", "iterations": 3},
}


@pytest.mark.parametrize("case", CASES)
def test_lanes_equal_one_episode_after_another(case, monkeypatch, in_lanes):
    compare(CASES[case], [WIDEST], monkeypatch, in_lanes)


@pytest.mark.accept
@pytest.mark.parametrize("bits", [1, 4, 8, "float"])
@pytest.mark.parametrize("model", [*built_in_models(), *COMPOUNDS])
def test_every_model_in_every_instruction_set(model, bits, monkeypatch, in_lanes):
    if (model, bits) == ("logical", "float"):
        bits = 2
    for timing in ("sync", "async"):
        settings = POLE | {"model": model, "bits": bits, "timing": timing}
        compare(settings, instruction_sets(), monkeypatch, in_lanes)


def test_a_few_long_episodes_do_not_hold_up_the_lanes(in_lanes):
    champion = bitbeast.Specimen.open("examples/champions/tiny-pole.json")
    task = champion.changed({"engine": "analytic", "kicks": False, "seconds": 100}).task
    rng = np.random.default_rng(0)
    genomes = [champion.genome, *(task.encoding.draw(rng) for _ in range(24))]
    jobs = [Job(genome, [987654321], task.training) for genome in genomes]
    assert list(task.play_compiled(jobs)) == [task.play_alone(job) for job in jobs]
    assert 0 in in_lanes


def test_our_trigonometry_is_the_c_librarys_to_13_places():
    sources = defines({}) | packaged("bitbeast_firmware", "generator.h")
    sources |= packaged("bitbeast.policies", "within.h")
    sources |= packaged("bitbeast.physics", "engine.h") | packaged("bitbeast.tasks", "plant.h")
    sources["main.c"] = """#include "plant.h"
double s(double x) { return sine(x); }
double c(double x) { return cosine(x); }
double b(double y, double x) { return bearing_of(y, x); }"""
    own = Library(sources, "main.c", what="a test").c
    for x in [*np.linspace(-4, 4, 801), *np.random.default_rng(0).uniform(-1e4, 1e4, 500)]:
        sine, cosine = math.sin(x), math.cos(x)
        assert (own.s(x), own.c(x)) == pytest.approx((sine, cosine), abs=1e-13)
        assert own.b(3 * sine, 3 * cosine) == pytest.approx(math.atan2(sine, cosine), abs=1e-13)
