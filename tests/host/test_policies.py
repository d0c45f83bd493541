"""Controllers as policies: in a user's own loop, in another task, and with their sensors off."""

import json
import subprocess
import sys
from dataclasses import replace

import gymnasium
import numpy as np
import pytest

import bitbeast
from bitbeast.backends.golden import GoldenBackend
from bitbeast.catalog import make_task, resolve
from bitbeast.evaluation.environment import LocalEnvironment
from bitbeast.evaluation.rollout import play
from bitbeast.policies.bank import Bank
from bitbeast.tasks.base import Job
from helpers import ROOT, SMALL, cli, cli_json

BRIEF = SMALL | {"jobs": 1}


def returns(policy, env, seeds):
    for seed in seeds:
        (observation, _), total, over = env.reset(seed=seed), 0.0, False
        policy.reset()
        while not over:
            action = policy.predict(observation)
            assert env.action_space.contains(action)
            observation, reward, ended, cut, _ = env.step(action)
            total, over = total + float(reward), ended or cut
        yield total


@pytest.mark.parametrize("name", ["CartPole-v1", "Pendulum-v1", "Acrobot-v1", "Blackjack-v1"])
def test_a_loaded_policy_gets_the_returns_of_evaluate_in_a_plain_loop(tmp_path, name):
    bitbeast.evolve(f"gym:{name}", run := tmp_path / "run", **BRIEF)
    scored = bitbeast.evaluate(run, episodes=5, jobs=1)
    files = [bitbeast.export(run, each, tmp_path)["files"][0] for each in ("json", "champion")]
    for source in (run, *files):
        got = returns(bitbeast.load(source), gymnasium.make(name), scored["seeds"])
        assert list(got) == scored["scores"]


def test_a_loaded_policy_needs_no_plugin_and_names_a_bad_reading(tmp_path, plugin):
    plugin((ROOT / "examples/thermostat.py").read_text("utf-8"))
    bitbeast.evolve("thermostat", tmp_path / "run", **BRIEF | {"generations": 10, "population": 17})
    plugin(None)
    policy = bitbeast.load(tmp_path / "run")
    (cold,), (hot,) = policy.predict([-15, 80]), policy.predict(np.array([15, 80]))
    assert 0 <= hot < cold <= 200
    for readings, said in (([0, np.nan], "'wanted' read nan"), ([0.0], "a row of 2 readings")):
        for given in (readings, np.array(readings)):
            with pytest.raises(bitbeast.BitbeastError, match=said):
                policy.predict(given)


def heavy_pendulum():
    return gymnasium.make("Pendulum-v1", g=25.0, max_episode_steps=30)


def test_evolve_takes_an_environment_or_its_maker(tmp_path):
    options = {"g": 25.0, "max_episode_steps": 30}
    named = bitbeast.evolve("gym:Pendulum-v1", tmp_path / "a", options=options, **BRIEF)
    (edited := gymnasium.make("Pendulum-v1", max_episode_steps=30)).unwrapped.g = 25.0
    for n, (source, jobs) in enumerate([(heavy_pendulum, None), (edited, None), (edited, 2)]):
        given = bitbeast.evolve(source, run := tmp_path / str(n), **SMALL, jobs=jobs)
        assert (given["digest"], given["score"]) == (named["digest"], named["score"])
    assert "give it again there, as `task`" in cli("evaluate", run).stderr
    code = (
        "import bitbeast, gymnasium, sys\n"
        "env = gymnasium.make('Pendulum-v1', g=25.0, max_episode_steps=30)\n"
        "print(bitbeast.evaluate(sys.argv[1], task=env)['score'])\n"
        "print(bitbeast.resume(sys.argv[1], generations=3, task=env)['digest'])"
    )
    printed = subprocess.check_output([sys.executable, "-c", code, run], text=True).split()
    longer = bitbeast.resume(tmp_path / "a", generations=3, jobs=1)
    assert printed == [str(named["score"]), longer["digest"]]


WRITTEN = {
    "format": "bitbeast-controller",
    "version": 1,
    "model": "tanh",
    "bits": 8,
    "inputs": ["angular_velocity", "Angle"],
    "neurons": {"push": {}},
    "links": [
        {"from": "angle", "to": "push", "weight": 220},
        {"from": "angular_velocity", "to": "push", "weight": 255},
    ],
    "outputs": {"force": "push"},
}


def written(tmp_path, **changes):
    (file := tmp_path / "written.json").write_text(json.dumps(WRITTEN | changes))
    return file


def test_a_written_controller_is_scored_in_a_task_on_any_backend(tmp_path):
    command = "evaluate", written(tmp_path), "--task", "pole", "--engine", "analytic", "--jobs", 1
    scored = cli_json(*command, "--episodes", 30)
    assert scored["score"] > scored["baselines"]["none"] + 1
    assert cli_json(*command, "--episodes", 30, "--backend", "golden")["scores"] == scored["scores"]
    assert cli_json(*command, "--sensors", "off")["score"] < scored["baselines"]["none"] + 0.3
    assert "add --task" in cli("evaluate", written(tmp_path)).stderr


@pytest.mark.parametrize(
    ("changes", "task", "said"),
    [
        ({}, "double-pole", "controller's sensors are angular_velocity, Angle, and the task's pos"),
        ({}, "creature", "no body without a genome"),
        ({"motors": {"force": {"low": -5e3, "high": 5e3}}}, "pole", "from -1000 to 1000"),
        ({"sensors": {"angle": {"low": -45, "high": 45, "unit": "deg"}}}, "pole", "'deg'.*'rad'"),
        ({"outputs": {"force": "push", "horn": "push"}}, "pole", "motors are force, horn"),
    ],
)
def test_a_controller_that_does_not_fit_is_refused_with_the_cause(tmp_path, changes, task, said):
    with pytest.raises(bitbeast.InputError, match=said):
        bitbeast.evaluate(written(tmp_path, **changes), task=task)


def test_an_exported_controller_repeats_its_score_whatever_the_order_of_its_motors(tmp_path):
    robot, keys = f"urdf:{ROOT}/examples/robots/crawler.urdf", {"seconds": 1.0, "test_episodes": 2}
    run = bitbeast.evolve(robot, tmp_path / "run", **BRIEF | keys | {"generations": 1})
    (file,) = bitbeast.export(run["run"], "json", tmp_path)["files"]
    swapped = keys | {"joints": ["elbow", "shoulder"]}
    for changes in (keys, swapped):
        assert bitbeast.evaluate(file, task=robot, changes=changes, jobs=1)["score"] == run["score"]


@pytest.mark.parametrize("bits", [3, "float"])
def test_with_sensors_off_only_orders_get_through(bits):
    task = make_task(resolve({"task": "pole", "target": "random", "bits": bits, "gains": True}))
    genome = task.encoding.draw(np.random.default_rng(1))
    policy = task.prepare(Job(genome, [], replace(task.training, sensors=False)))[0]
    (whole := task.policy(genome)).reset()
    policy.reset()
    for target in (-3, 3):
        assert Bank([policy]).sense([[4, -9, 0.5, 2, target]]) == pytest.approx(
            Bank([whole]).sense([[0, 0, 0, 0, target]])
        )


@pytest.mark.parametrize(
    "settings",
    [
        {"task": "pole", "engine": "analytic", "target": "random", "timing": "async"},
        {"task": "double-pole", "velocities": False},
        {"task": "seek", "engine": "analytic", "seconds": 3},
        {
            "task": "creature",
            "engine": "mujoco",
            "model": "tanh",
            "seconds": 1,
            "fitness": "walking",
        },
    ],
    ids=lambda settings: settings["task"],
)
def test_the_rollout_equals_its_twin_in_c(settings):
    task, rng = make_task(resolve(settings)), np.random.default_rng(0)
    job = Job(task.encoding.draw(rng), [11111, 2222222, 333333333], task.training, watched=True)
    for each in (job, *(job._replace(genome=None, policy=p) for p in task.baselines().values())):
        compiled = [result[:5] for result in task.play_compiled([each])[0]]
        for backends in ([], [GoldenBackend()]):
            environment = LocalEnvironment(task)
            task.play_compiled = lambda jobs: None
            assert [
                result[:5] for result in play(task, [each], backends, environment)[0]
            ] == compiled
            del task.play_compiled
        assert all(ticks > 0 for *_, ticks in compiled)


class Fussy(gymnasium.Env):
    observation_space = gymnasium.spaces.Dict(
        {0: gymnasium.spaces.Box(1000.0, 1000.001), 1: gymnasium.spaces.Discrete(3)}
    )
    action_space = gymnasium.spaces.Dict({5: gymnasium.spaces.Box(0.1, 0.7, (3,), np.float64)})
    choice, bonus = 2, 0

    def reset(self, seed=None, options=None):
        return {0: [1000.0], 1: self.choice}, {}

    def step(self, action):
        assert self.action_space.contains(action)
        return self.reset()[0], abs(action[5] - 0.4).sum() + self.bonus, True, False, {}


def test_awkward_spaces_are_kept_to(tmp_path):
    result = bitbeast.evolve(env := Fussy(), tmp_path / "run", **BRIEF | {"generations": 30})
    assert result["score"] == pytest.approx(0.9)
    env.choice = 7
    with pytest.raises(bitbeast.BitbeastError, match="7 is not in its discrete space"):
        bitbeast.evaluate(tmp_path / "run")


def test_another_environment_is_noticed_and_does_not_replace_the_runs_own(tmp_path):
    scored = bitbeast.evolve(env := Fussy(), run := tmp_path / "run", **BRIEF)["score"]
    (other := Fussy()).bonus = 1
    with pytest.raises(bitbeast.InputError, match="has changed"):
        bitbeast.resume(run, task=other, generations=9)
    assert bitbeast.evaluate(run)["score"] == scored
    with pytest.raises(
        bitbeast.InputError, match="the controller is for 4 observations and actions"
    ):
        bitbeast.evaluate(run, task="gym:CartPole-v1")
    env.bonus = 1
    assert "its task has changed" in bitbeast.evaluate(run)["warnings"][0]
