import textwrap
from types import SimpleNamespace

import numpy as np
import pytest

import bitbeast
from bitbeast.catalog import make_search, make_task, resolve
from bitbeast.evaluation.scoring import pick
from bitbeast.genomes.encoding import Encoding
from bitbeast.searches.base import Evaluated
from bitbeast.searches.map_elites import MapElites
from bitbeast.tasks.base import Result
from helpers import SMALL

SEARCHES = ["ga", "tournament", "rank", "steady-state"]


class Numbers(Encoding):
    """A genome is its own fitness. It records the parents."""

    grow = largest = to_json = from_json = None

    def __init__(self):
        self.parents = []

    def draw(self, rng):
        return rng.random()

    def mutate(self, genome, rng):
        self.parents.append(genome)
        return genome + rng.normal(0, 0.1)


def search(name, population):
    experiment = resolve({"task": "pole", "search": name, "population": population})
    return make_search(SimpleNamespace(experiment=experiment, encoding=Numbers(), descriptors={}))


@pytest.mark.parametrize("name", SEARCHES)
def test_a_search_climbs_and_never_loses_its_best(name):
    searching, rng, bests = search(name, 20), np.random.default_rng(0), []
    for _ in range(200):
        searching.tell([Evaluated(each, each) for each in searching.ask(rng, 20)])
        bests.append(searching.best()[1])
    assert bests == sorted(bests) and bests[-1] > 3


@pytest.mark.parametrize(("name", "mean"), [("ga", 0.9), ("tournament", 0.8), ("rank", 2 / 3)])
def test_parents_are_as_good_as_the_selection_implies(name, mean):
    searching, rng = search(name, 4000), np.random.default_rng(0)
    searching.tell([Evaluated(each, each) for each in searching.ask(rng, 4000)])
    searching.ask(rng, 4000)
    assert np.mean(searching.encoding.parents) == pytest.approx(mean, abs=0.015)


@pytest.mark.parametrize("name", [*SEARCHES, "random", "saga", "cma-es"])
def test_a_search_resumes_exactly(tmp_path, name):
    settings = SMALL | {
        "engine": "analytic",
        "search": name,
        "gains": True,
        "population": 25,
    }
    settings |= {"saga": {}, "cma-es": {"patience": 1}}.get(name, {"topology": "random"})
    bitbeast.evolve("pole", tmp_path / "a", **settings)
    whole = bitbeast.evolve("pole", tmp_path / "b", **settings | {"generations": 4})
    assert bitbeast.resume(tmp_path / "a", generations=4)["digest"] == whole["digest"]
    assert whole["evaluations"] == 100


def test_an_elite_keeps_its_cell_whatever_its_retest_shows():
    settings = {"search": "map-elites", "descriptors": ["x"], "cells": 2}
    searching = MapElites(resolve({"task": "pole", **settings}), Numbers(), {"x": (0, 2)}, ())
    searching.tell([Evaluated("a", 4, {"x": 0.99}), Evaluated("b", 9, {"x": 1.5})])
    searching.tell([Evaluated("a", 2, {"x": 1.01}), Evaluated("b", -1e9)])
    assert {cell: each.genome for cell, each in searching.cells().items()} == {(0,): "a", (1,): "b"}
    assert [each.fitness for each in searching.cells().values()] == [3, 4.5]


def test_a_candidate_that_always_blows_up_loses_to_a_sound_one_below_zero():
    played = [[Result(0, fault="blow-up")] * 3, [Result(-3)] * 3]
    evaluator = SimpleNamespace(run=lambda jobs: played)
    assert pick(make_task(resolve({"task": "pole"})), evaluator, ["wild", "tame"]) == 1


def test_cma_es_restarts_when_it_stalls_and_remembers_its_best_start():
    settings = {"task": "pole", "search": "cma-es", "patience": 3, "population": 10}
    searching, rng, history = (
        make_search(make_task(resolve(settings))),
        np.random.default_rng(0),
        [],
    )
    for generation in range(20):
        history.append([min(generation, 4) if generation < 10 else 0] * 10)
        searching.tell([Evaluated(each, history[-1][0]) for each in searching.ask(rng, 10)])
    assert searching.state()["starts"] == 3
    assert all(5 <= number <= 10 for number in list(searching.promising(history))[:4])


def test_cma_es_that_does_not_replay_starts_again_from_its_best(capsys):
    task = make_task(resolve({"task": "pole", "search": "cma-es", "population": 10}))
    before, after, rng = make_search(task), make_search(task), np.random.default_rng(99)
    before.tell([Evaluated(each, n) for n, each in enumerate(before.ask(rng, 10))])
    after.restore(before.state(), [list(range(10))])
    assert after.ask(rng, 10)[0].genes.tolist() == before.best().genome.genes.tolist()
    assert "starts again" in capsys.readouterr().err


def test_a_search_in_a_plugin_evolves_and_resumes(tmp_path, plugin):
    example = textwrap.dedent(bitbeast.PopulationSearch.__doc__.partition("Example:")[2])
    plugin(f"from bitbeast import PopulationSearch\n{example}\nSEARCH = Climber")
    settings = SMALL | {"engine": "analytic", "search": "climber"}
    bitbeast.evolve("pole", tmp_path / "a", **settings)
    whole = bitbeast.evolve("pole", tmp_path / "b", **settings | {"generations": 4})
    assert bitbeast.resume(tmp_path / "a", generations=4)["digest"] == whole["digest"]


def test_a_rover_descends_from_an_archive(tmp_path):
    settings = SMALL | {"engine": "analytic", "seconds": 3, "jobs": 1}
    bitbeast.evolve(
        "wander", tmp_path / "a", search="map-elites", descriptors=["bumping"], **settings
    )
    ancestor = bitbeast.Specimen.open(tmp_path / "a")
    bitbeast.evolve("wander", tmp_path / "b", ancestor=ancestor, **settings)
    cells = bitbeast.Run.open(tmp_path / "a").archive()
    assert len(bitbeast.Run.open(tmp_path / "b").search().ancestors) == 1 + len(cells)


def test_a_charge_for_links_prunes_a_fixed_topology(tmp_path):
    def links(cost):
        bitbeast.evolve(
            "pole", tmp_path / str(cost), engine="analytic", link_cost=cost, generations=25
        )
        wiring = bitbeast.Run.open(tmp_path / str(cost)).controller().network.wiring
        return wiring.fan_in[wiring.live].sum()

    assert links(0.0) == 32 and links(0.2) <= 5
