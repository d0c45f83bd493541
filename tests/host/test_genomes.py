import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bitbeast import InputError
from bitbeast.catalog import make_task, resolve
from bitbeast_model import built_in_models
from helpers import COMPOUNDS


def encoding(**settings):
    return make_task(resolve({"task": "pole", **settings})).encoding


@given(
    st.sampled_from([*built_in_models(), *COMPOUNDS]),
    st.sampled_from([1, 2, 5, 8]),
    st.sampled_from(["uniform", "gaussian"]),
    st.sampled_from([0, 0.05, 1]),
    st.integers(0, 999),
)
def test_every_child_differs_grows_and_can_be_stored(model, bits, mutation, rate, seed):
    codec = encoding(model=model, bits=bits, mutation=mutation, mutation_rate=rate)
    rng = np.random.default_rng(seed)
    genome = codec.draw(rng)
    for _ in range(5):
        before = json.dumps(codec.to_json(genome))
        child = codec.mutate(genome, rng)
        stored = json.dumps(codec.to_json(child))
        assert json.dumps(codec.to_json(genome)) == before != stored
        genome = codec.from_json(json.loads(stored))
        assert (codec.grow(genome).weights == codec.grow(child).weights).all()


@pytest.mark.parametrize(("mutation", "mean_step"), [("uniform", 85), ("gaussian", 10)])
def test_mutation_has_its_rate_and_its_reach(mutation, mean_step):
    codec = encoding(bits=8, mutation=mutation, mutation_rate=0.25, mutation_sigma=0.05, bias=False)
    rng = np.random.default_rng(0)
    parents = [codec.draw(rng) for _ in range(300)]
    children = [codec.grow(codec.mutate(parent, rng)) for parent in parents]
    steps = np.abs(
        [c.weights - codec.grow(p).weights for p, c in zip(parents, children, strict=True)]
    )
    assert (steps > 0).mean() == pytest.approx(0.25, abs=0.02)
    assert steps[steps > 0].mean() == pytest.approx(mean_step, rel=0.1)
    assert all((child.parameters == 255).all() for child in children)


def wiring(**settings):
    return encoding(**settings).largest().wiring


@pytest.mark.parametrize(
    ("topology", "neurons", "neighbourhood", "of_the_last"),
    [
        ("full", 2, "von-neumann", [0, 1, 2, 3, 4, 5]),
        ("ring", 6, "moore", [0, 4]),
        ("torus", 16, "von-neumann", [3, 11, 12, 14]),
        ("torus", 16, "moore", [0, 2, 3, 8, 10, 11, 12, 14]),
        ("torus3d", 27, "von-neumann", [8, 17, 20, 23, 24, 25]),
        ("torus3d", 27, "moore", list(range(26))),
    ],
)
def test_a_neuron_reads_its_neighbours(topology, neurons, neighbourhood, of_the_last):
    feeds = wiring(topology=topology, neurons=neurons, neighbourhood=neighbourhood).feeds
    assert feeds[-1] == of_the_last
    assert {source for feed in feeds for source in feed} == set(range(neurons + 4))


def test_layers_feed_forward_and_answer_within_the_tick():
    network = encoding(topology="layered", neurons=2, layers=2).largest()
    assert network.wiring.feeds == [[5, 6, 7, 8]] * 2 + [[0, 1]] * 2 + [[2, 3]]
    assert network.schedule.timing == "ordered"


def test_random_wiring_evolves_and_keeps_its_fan_in():
    codec, rng = encoding(topology="random", fan_in=2), np.random.default_rng(0)
    genome, seen = codec.draw(rng), set()
    for _ in range(600):
        feeds = codec.grow(genome := codec.mutate(genome, rng)).wiring.feeds
        assert all(len(set(feed)) == 2 for feed in feeds)
        seen |= set(feeds[0])
    assert seen == set(range(8))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model": "logical", "bits": "float"}, "no floating-point form"),
        ({"model": "logical", "topology": "full"}, "can have 3 links, not 8"),
        ({"topology": "torus", "neurons": 5}, "4, 9, 16, ... neurons, not 5"),
        ({"topology": "random", "fan_in": 9}, "only 8 neurons and inputs"),
        ({"topology": "layered", "neurons": 4000, "layers": 4000}, "too large"),
        ({"bits": "float", "state_bits": 8}, "no meaning"),
        ({"fan_in": 2}, "no effect on a full network"),
        ({"state_bits": 17}, "1 to 16"),
    ],
)
def test_a_combination_that_cannot_work_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        encoding(**settings)
