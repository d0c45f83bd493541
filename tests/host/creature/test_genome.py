import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bitbeast.catalog import make_task, resolve
from bitbeast.tasks.creature.body import grow_body, length_of, walk
from bitbeast.tasks.creature.genome import TRAITS, Edge
from bitbeast_boards import find_board
from bitbeast_model.image import check_fit


def creature(**settings):
    return make_task(resolve({"task": "creature", **settings}))


def node(*edges, **traits):
    drawn = creature().encoding.draw(np.random.default_rng(0))[0]
    given = {"recursion": 1, "scale": 128} | traits
    codes = [given.get(name, 0) for name, run in TRAITS.items() for _ in range(run.count)]
    return drawn._replace(traits=tuple(codes), edges=edges)


def test_a_recursion_unrolls_and_ends_in_its_terminal_edge():
    spine = node(Edge(0, True, False), Edge(1, False, False), Edge(2, True, True), recursion=3)
    visits = walk((spine, node(), node()))
    assert [(v.node, v.parent) for v in visits] == [
        (0, -1), (0, 0), (0, 1), (1, 2), (2, 2), (1, 1), (1, 0)
    ]  # fmt: skip


def test_lengths_follow_the_parents_within_their_limits():
    chain = node(Edge(1, True, False), scale=255), node(Edge(1, True, False), scale=0, recursion=3)
    assert list(map(length_of, grow_body(chain).links)) == pytest.approx([10, 2, 0.4, 0.2])


@settings(max_examples=25)
@given(
    st.sampled_from(["sine", "sigmoid", "logical", "ekeberg", "oscillator"]),
    st.sampled_from([0, 0.05, 0.5]),
    st.integers(0, 999),
    st.sampled_from([{"symmetric": False}, {}, {"task": "follow", "max_parts": 20}]),
)
def test_every_child_is_valid_new_and_survives_storage(model, rate, seed, body):
    task = creature(model=model, bits=2, mutation_rate=rate, **body)
    rng = np.random.default_rng(seed)
    codec = task.encoding
    genome, largest = codec.draw(rng), codec.largest().wiring
    for _ in range(12):
        child = codec.from_json(json.loads(json.dumps(codec.to_json(codec.mutate(genome, rng)))))
        body, network, sensors, reach, _ = codec.develop(child)
        assert codec.to_json(child) != codec.to_json(genome)
        assert 3 <= len(body.links) <= 20 and len(child) <= 8
        assert len(reach) == len(network.wiring.outputs) == len(body.joints)
        assert len(sensors) == network.wiring.inputs <= largest.inputs
        assert len(network.wiring.sources) <= len(largest.sources)
        genome = child


def test_mutation_adds_and_removes_nodes_and_changes_all_wiring():
    codec = creature(model="sigmoid", symmetric=False, mutation_rate=0.05).encoding
    rng = np.random.default_rng(1)
    parent = max((codec.draw(rng) for _ in range(40)), key=len)
    children = [codec.mutate(parent, rng) for _ in range(400)]
    assert {len(parent) - 1, len(parent), len(parent) + 1} <= set(map(len, children))
    same_nodes = [child for child in children if len(child) == len(parent)]
    assert len({sum(len(node.edges) for node in child) for child in same_nodes}) >= 3
    for name in TRAITS:
        changed = [child[-1].trait(name) != parent[-1].trait(name) for child in same_nodes]
        assert 0 < np.mean(changed) < 0.15, name


def test_links_join_only_neighbours_and_a_blind_creature_has_no_inputs():
    rng, seen = np.random.default_rng(2), 0
    for _ in range(20):
        genome = creature(model="sigmoid").encoding.draw(rng)
        body, network, *_ = creature(model="sigmoid", sensors=False).encoding.develop(genome)
        body, wiring = body.links, network.wiring
        assert wiring.inputs == 0
        for source, target in zip(wiring.sources // 4, wiring.targets // 4, strict=True):
            assert source in (target, body[target].parent) or body[source].parent == target
        seen += creature(model="sigmoid").encoding.grow(genome).wiring.inputs
    assert seen > 20


def test_waves_of_every_type_in_a_mixture_keep_one_tempo():
    def tempos(one_tempo):
        task = creature(model="sigmoid+sine+square@1", one_tempo=one_tempo)
        network = task.encoding.grow(task.encoding.draw(np.random.default_rng(1)))
        return set(network.parameters[:, list(task.model.parameters).index("frequency")])

    assert len(tempos(True)) == 1 < len(tempos(False))


@pytest.mark.parametrize("model", ["sigmoid", "ekeberg", "sigmoid+sine+if"])
def test_the_largest_creature_fits_the_icebreaker(model):
    task = creature(model=model, neurons=16, max_parts=20)
    wiring = task.encoding.largest().wiring
    assert (wiring.neurons, len(wiring.sources)) == (320, 20 * (256 + 3))
    assert check_fit(wiring, find_board("icebreaker").core(task.model)) > 0
