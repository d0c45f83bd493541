import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import bitbeast
from bitbeast.scoring import episode_seeds
from bitbeast.task import slot_seed
from bitbeast_model import Golden
from helpers import SMALL

BRIEF = SMALL | {"jobs": 1}


class Echo(gymnasium.Env):
    def __init__(self, sees, acts):
        self.observation_space, self.action_space = sees, acts

    def reset(self, *, seed=None, options=None):
        self.observation_space.seed(seed)
        return self.observation_space.sample(), {}

    def step(self, action):
        assert self.action_space.contains(action)
        return self.observation_space.sample(), float(np.sum(action)), False, False, {}


def registered(name, sees, acts):
    gymnasium.register(name, Echo, max_episode_steps=5, kwargs={"sees": sees, "acts": acts})
    return f"gym:{name}"


@pytest.mark.parametrize("name", ["CartPole-v1", "Pendulum-v1", "Acrobot-v1"])
def test_the_exported_controller_alone_earns_the_score(tmp_path, name):
    result = bitbeast.evolve(f"gym:{name.upper()}", tmp_path / "run", **BRIEF)
    controller = bitbeast.Controller.read(
        bitbeast.export(result["run"], "json", tmp_path)["files"][0]
    )
    env, (motor,), returns = gymnasium.make(name), controller.motors, []
    for seed in episode_seeds(bitbeast.Run.open(result["run"]).task.experiment, "test", 3):
        golden, (seen, _), over = (
            Golden(controller.network, slot_seed(seed)),
            env.reset(seed=seed),
            False,
        )
        returns.append(0)
        while not over:
            levels = [
                s.level(s.reading(float(v), 15), 15)
                for s, v in zip(controller.sensors, seen, strict=True)
            ]
            (step,) = controller.steps(golden.step(levels))
            action = step if motor.kind == "choice" else np.float32([2 * (2 * (step / 15) - 1)])
            seen, reward, ended, cut, _ = env.step(action)
            returns[-1], over = returns[-1] + float(reward), ended or cut
    assert np.mean(returns) == pytest.approx(result["score"])
    assert all(0.1 < sensor.high < 30 for sensor in controller.sensors)


@pytest.mark.parametrize(
    ("sees", "acts"),
    [
        (spaces.Discrete(3, start=5), spaces.Discrete(4, start=-1)),
        (
            spaces.Box(-np.inf, np.inf, (2, 2)),
            spaces.Box(np.float32([[0, -3]]), np.float32([[0.1, 5]])),
        ),
        (spaces.MultiBinary(3), spaces.MultiDiscrete([2, 3])),
        (spaces.Tuple([spaces.Discrete(2)] * 2), spaces.MultiBinary(2)),
    ],
)
def test_box_and_discrete_spaces_evolve_alike_tick_by_tick(tmp_path, sees, acts):
    task = registered(f"Echo{type(sees).__name__}-v0", sees, acts)
    digests = {
        bitbeast.evolve(task, tmp_path / b, backend=b, **BRIEF)["digest"]
        for b in ("native", "golden")
    }
    assert len(digests) == 1


@pytest.mark.parametrize(
    ("name", "sees", "acts", "cause"),
    [
        (
            "Image",
            spaces.Box(0, 255, (8, 8, 3), np.uint8),
            spaces.Discrete(2),
            "an image observation",
        ),
        ("Dict", spaces.Dict(a=spaces.Discrete(2)), spaces.Discrete(2), "a Dict observation"),
        ("Wild", spaces.Discrete(2), spaces.Box(-np.inf, np.inf, (1,)), "unbounded action"),
    ],
)
def test_other_spaces_are_refused_with_their_cause(tmp_path, name, sees, acts, cause):
    with pytest.raises(bitbeast.InputError, match=cause):
        bitbeast.evolve(registered(f"{name}-v0", sees, acts), tmp_path)


@pytest.mark.parametrize(
    ("task", "said"),
    [("gym", "gym:ID"), ("gym:this:X-v0", "--plugin"), ("gym:CartPol-v1", "did you mean")],
)
def test_a_name_imports_nothing(tmp_path, task, said):
    with pytest.raises(bitbeast.InputError, match=said):
        bitbeast.evolve(task, tmp_path)


@pytest.mark.accept
@pytest.mark.parametrize(
    ("name", "bits", "least"),
    [
        ("CartPole-v1", 4, 475),
        ("CartPole-v1", 2, 475),
        ("Acrobot-v1", 4, -100),
        ("MountainCarContinuous-v0", 4, 90),
        ("Pendulum-v1", 4, -200),
    ],
)
def test_the_defaults_solve_it_on_four_of_five_seeds(tmp_path, name, bits, least):
    runs = [bitbeast.evolve(f"gym:{name}", tmp_path / str(n), seed=n, bits=bits) for n in range(5)]
    assert sum(run["score"] >= least for run in runs) >= 4
