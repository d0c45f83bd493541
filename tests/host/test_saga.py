import json
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bitbeast
from bitbeast.catalog import resolve
from bitbeast.genomes.genotype import HIDDEN, Link, Unit
from bitbeast.genomes.grown import GrownEncoding
from bitbeast_model.core import Capacity, Core
from bitbeast_model.image import check_fit
from helpers import SMALL

SEEDS = st.integers(0, 1 << 32)
ROVER = SMALL | {"engine": "analytic", "seconds": 3, "jobs": 1}


def encoding(**settings):
    return GrownEncoding(resolve({"task": "wander", **settings}), 6, 4)


def length(genotype):
    return sum(1 + len(unit.links) for unit in genotype)


def hidden(genotype):
    return sum(unit.marker == HIDDEN for unit in genotype)


@given(
    SEEDS, st.sampled_from([{}, {"weights": "evolved"}, {"model": "ekeberg"}, {"bits": "float"}])
)
def test_every_descendant_decodes_stores_and_fits(seed, settings):
    genes, rng = encoding(neurons=2, **settings), np.random.default_rng(seed)
    mother, father = genes.draw(rng), genes.draw(rng)
    core = Core(bitbeast.neuron_model("veto"), Capacity(16))
    for _ in range(15):
        child = genes.cross(mother, father, rng)
        least, most = sorted(map(length, (mother, father)))
        assert least - 1 <= length(child) <= most + 1
        mother, father = father, genes.mutate(child, rng)
        assert genes.from_json(json.loads(json.dumps(genes.to_json(father)))) == father != child
        wiring = genes.grow(father).wiring
        assert len(wiring.outputs) == 4 and len(genes.names(father)) == wiring.neurons
        assert check_fit(wiring, core) <= check_fit(genes.largest().wiring, core)


@given(SEEDS)
def test_crossover_aligns_parents_that_differ_by_a_unit(seed):
    genes, rng = encoding(), np.random.default_rng(seed)
    markers = ["input"] * 6 + ["hidden"] * 3 + ["output"] * 4
    mother = tuple(Unit(m, n, (Link(0, n, 0), Link(1, n, 1))) for n, m in enumerate(markers))
    father = mother[:7] + mother[8:]
    child = genes.cross(mother, father, rng)
    assert [unit for unit in child if unit[:2] != mother[7][:2]] == list(father)


def test_the_four_kinds_of_address():
    assert [Link(jump, 2, 0).target(5, 11) for jump in range(4)] == [7, 3, 2, 8]
    assert Link(0, 9, 0).target(5, 11) == 3


def test_founders_have_at_most_one_hidden_unit_and_a_child_one_mutated_bit():
    genes, rng = encoding(), np.random.default_rng(0)
    founders, flips = [genes.draw(rng) for _ in range(1500)], []
    assert set(map(hidden, founders)) == {0, 1}
    for parent in founders:
        child = genes.vary(parent, rng)
        if [len(unit.links) for unit in child] == [len(unit.links) for unit in parent]:
            words = (
                [w for u in each for w in (u.traits, *sum(u.links, ()))] for each in (parent, child)
            )
            flips.append(sum((a ^ b).bit_count() for a, b in zip(*words, strict=True)))
    assert np.mean(flips) == pytest.approx(1, abs=0.1)


def test_a_run_starts_from_anothers_population_and_gains_eyes(tmp_path):
    bitbeast.evolve("wander", tmp_path / "a", **ROVER | {"population": 10})
    ancestor = bitbeast.Specimen.open(tmp_path / "a")
    theirs = [ancestor.genome, *ancestor.run.search().members()]
    bitbeast.evolve("seek", tmp_path / "b", ancestor=ancestor, **ROVER)
    run = bitbeast.Run.open(tmp_path / "b")
    for old, new in zip(theirs, run.search().ancestors, strict=True):
        before, after = ancestor.task.encoding.grow(old), run.task.encoding.grow(new)
        assert (after.wiring.inputs, after.wiring.feeds) == (10, before.wiring.feeds)
    assert len(theirs) == 11
    seeker = bitbeast.Specimen.open(tmp_path / "b")
    wider = seeker.changed({"eyes": 6, "gains": True, "neurons": 20})
    assert wider.task.eyes(wider.genome)[:4] == seeker.task.eyes(seeker.genome)
    with pytest.raises(bitbeast.InputError, match="weights = fixed"):
        seeker.changed({"weights": "evolved"})


def test_networks_grow_unless_links_cost(tmp_path):
    def sizes(name, **settings):
        bitbeast.evolve(
            "wander",
            tmp_path / name,
            **ROVER | {"population": 30, "generations": 40, "seconds": 1} | settings,
        )
        run = bitbeast.Run.open(tmp_path / name)
        members = run.search().members()
        return max(map(hidden, members)), np.mean(
            [len(run.task.encoding.grow(m).weights) for m in members]
        )

    (units, free), (_, charged) = sizes("free"), sizes("charged", link_cost=0.02)
    assert units > 1 and charged < free / 2


def test_a_stalled_search_starts_again_and_keeps_its_best(tmp_path):
    keys = {"engine": "analytic", "population": 10, "seconds": 2, "patience": 2, "noise": 0.0}
    keys |= {"validation_episodes": 2, "test_episodes": 2, "jobs": 1}
    whole = bitbeast.evolve("wander", tmp_path / "whole", generations=30, **keys)
    bests = [max(each.fitness) for each in bitbeast.Run.open(tmp_path / "whole").generations]
    assert any(after < 0.9 * before for before, after in pairwise(bests))
    assert whole["score"] > 0.9 * max(bests)
    bitbeast.evolve("wander", tmp_path / "part", generations=13, **keys)
    assert bitbeast.resume(tmp_path / "part", generations=30)["digest"] == whole["digest"]
