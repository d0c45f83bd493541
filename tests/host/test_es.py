"""The default way to control an unknown plant: `es`, `linear` neurons and learnt scaling."""

import gymnasium
import numpy as np
import pytest

import bitbeast
from bitbeast.catalog import make_search, make_task, resolve
from bitbeast.searches.base import Evaluated
from helpers import SMALL

QUICK = {"candidates": 4, "validation_episodes": 5, "test_episodes": 20, "jobs": 1}


class Level(gymnasium.Env):
    """A level to bring to 0, as a sensor of any scale, offset and declared bound reports it."""

    action_space = gymnasium.spaces.Box(-1, 1, (1,))

    def __init__(self, scale=1.0, offset=0.0, bound=np.inf):
        self.observation_space = gymnasium.spaces.Box(-bound, bound, (1,), np.float64)
        self.scale, self.offset = scale, offset

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.level, self.left = self.np_random.uniform(-1, 1), 12
        return [self.level * self.scale + self.offset], {}

    def step(self, action):
        self.level, self.left = self.level + 0.3 * float(action[0]), self.left - 1
        return [self.level * self.scale + self.offset], self.pay(), not self.left, False, {}

    def pay(self):
        return -abs(self.level)


@pytest.mark.parametrize(
    "sensor", [{}, {"bound": 1e5}, {"scale": 1e-11}, {"offset": 3e7}, {"scale": 50, "bound": 1}]
)
def test_no_scale_offset_or_bound_blunts_a_sensor(tmp_path, sensor):
    result = bitbeast.evolve(Level(**sensor), tmp_path, generations=20, **QUICK)
    assert result["score"] > result["baselines"]["none"] / 3 and not result["warnings"]
    (learnt,) = bitbeast.load(tmp_path).controller.sensors
    assert isinstance(learnt.gain, int) and learnt.bits == 12


class Mirror(gymnasium.Env):
    """The right action is the size of the observation, which no weighted sum gives."""

    observation_space = action_space = gymnasium.spaces.Box(-1, 1, (1,))

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.shown = list(self.np_random.permutation(np.linspace(-1, 1, 7)))
        return self.shown[-1:], {}

    def step(self, action):
        missed = abs(2 * abs(self.shown.pop()) - 1 - action[0])
        return self.shown[-1:] or [0], -missed / 7, not self.shown, False, {}


def test_a_hidden_layer_comes_only_after_a_stall_and_the_run_ends_by_itself(tmp_path):
    result = bitbeast.evolve(Mirror(), tmp_path, **QUICK)
    run = bitbeast.Run.open(tmp_path)
    assert len(run.controller(generation=9).network.weights) <= 1
    assert result["score"] > -0.2 and result["generations"] < 500  # a weighted sum gets -0.48


class Sled(Level):
    """It is paid for staying up, and falls the sooner the more it moves, which pays far better."""

    def step(self, action):
        observation, _, over, cut, info = super().step([0])
        push = float(action[0])
        return observation, 1 + 3 * max(0, push), over or push < -0.2, cut, info


def test_a_fitness_that_nothing_passes_ends_the_run_once_fresh_episodes_confirm_it(tmp_path):
    result = bitbeast.evolve(Sled(), tmp_path, **QUICK)
    assert result["score"] == 48 and bitbeast.Run.open(tmp_path).generations[-1].enough


def test_pay_for_staying_up_does_not_outweigh_moving():
    task = make_task(resolve({"task": "gym:Pendulum-v1", "layers": 0, "scaling": "fixed"}))
    search = make_search(task)

    def outcome(genome):
        """Standing earns 100 in 100 ticks. Moving earns 30 more, and falls after half."""
        moving = task.encoding.grow(genome).parameters[0, 0] > 7
        return Evaluated(genome, 80.0 if moving else 100.0, ticks=50 if moving else 100)

    for number in range(4):
        search.tell(list(map(outcome, search.ask(np.random.default_rng(number), 33))))
    assert search.best().fitness == 80


def test_resuming_and_every_backend_give_one_digest_through_every_stage(tmp_path):
    keys = SMALL | {"generations": 12, "patience": 1, "population": 5, "neurons": 3, "jobs": 1}
    whole = bitbeast.evolve(Mirror(), tmp_path / "whole", **keys)
    assert len(bitbeast.Run.open(tmp_path / "whole").controller(12).network.weights) > 1
    bitbeast.evolve(Mirror(), tmp_path / "parts", **keys | {"generations": 1})
    for generations in range(2, 13):
        parts = bitbeast.resume(tmp_path / "parts", generations=generations)
    assert (parts["digest"], parts["score"]) == (whole["digest"], whole["score"])
    for n, setup in enumerate([{"backend": "golden"}, {"backend": "fpga", "port": "virtual"}]):
        other = bitbeast.evolve(Mirror(), tmp_path / str(n), **keys | setup)
        assert other["digest"] == whole["digest"]


def test_a_descendant_starts_with_its_ancestors_controller(tmp_path):
    bitbeast.evolve(Level(offset=9), tmp_path / "a", generations=8, **QUICK)
    bitbeast.evolve(
        Level(offset=9), tmp_path / "b", ancestor=tmp_path / "a", generations=1, **QUICK
    )
    old, new = (bitbeast.load(tmp_path / name) for name in "ab")
    actions = [[each.predict([x])[0] for x in np.linspace(8, 10, 21)] for each in (old, new)]
    assert actions[0] == actions[1] and len(set(actions[0])) > 2


def test_it_takes_100000_genes(tmp_path):
    keys = SMALL | {"layers": 2, "neurons": 320, "population": 3, "episodes": 1, "jobs": 1}
    assert bitbeast.check(Level(), **keys)["genes"] > 100_000
    assert bitbeast.evolve(Level(), tmp_path, **keys)["evaluations"] == 6


def test_training_takes_cheap_steps_and_the_score_is_the_stock_environments(tmp_path):
    name, keys = "InvertedPendulum-v5", SMALL | {"jobs": 1}
    assert bitbeast.evolve(f"gym:{name}", tmp_path, **keys)["experiment"]["integrator"] == "euler"
    task = bitbeast.Run.open(tmp_path).task

    def second_reading(physics):
        simulation = task.simulate(bitbeast.Trial(None, 1, physics))
        return next(simulation) and simulation.send([1.0])

    (env := gymnasium.make(name)).reset(seed=1)
    stock = env.step(np.float32([1]))[0].tolist()
    assert second_reading(task.training) != stock == second_reading(task.scoring)


@pytest.mark.parametrize(
    ("keys", "search", "model"),
    [
        ({}, "es", "linear"),
        ({"layers": 0, "bits": 2}, "es", "linear"),
        ({"model": "TANH"}, "cma-es", "tanh"),
        ({"sigma": 0.1}, "cma-es", "tanh"),
        ({"gains": True}, "cma-es", "tanh"),
        ({"search": "ga"}, "ga", "tanh"),
    ],
)
def test_the_search_suits_the_keys_that_were_given(keys, search, model):
    experiment = resolve({"task": "gym:CartPole-v1"} | keys)
    assert (experiment.search, experiment.model) == (search, model)
