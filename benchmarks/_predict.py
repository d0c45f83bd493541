"""`predict` of a loaded policy, and of stable-baselines3's network of the same shape."""

import time
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium

import bitbeast

SHAPES = [("CartPole-v1", 1, 8), ("Hopper-v5", 2, 16), ("Hopper-v5", 2, 64), ("Ant-v5", 2, 64)]
"""An environment, the hidden layers, and the neurons in each."""
_BRIEF = {"population": 2, "generations": 1, "episodes": 1, "validation_episodes": 1}


def _microseconds(call: Callable[[], object]) -> float:
    return min(timeit.repeat(call, timer=time.process_time, number=500, repeat=5)) / 500 * 1e6


def race() -> None:
    """It writes runs in the current folder."""
    import torch
    from stable_baselines3 import PPO

    torch.set_num_threads(1)
    print("\n| `predict` | Weights | stable-baselines3 | bitbeast | Times quicker |")
    print("| --- | --- | --- | --- | --- |")
    for name, layers, width in SHAPES:
        env, out = gymnasium.make(name), f"{name}-{width}"
        keys: dict[str, Any] = _BRIEF | {"topology": "layered", "layers": layers, "neurons": width}
        bitbeast.evolve(
            env, out, model="tanh", bits=8, search="random", candidates=1, test_episodes=2, **keys
        )
        ours, (observation, _) = bitbeast.load(out), env.reset(seed=0)
        theirs = PPO("MlpPolicy", env, policy_kwargs={"net_arch": [width] * layers}, device="cpu")
        assert len(ours.controller.neurons) == layers * width + len(ours.controller.outputs)
        peer = _microseconds(partial(theirs.predict, observation, deterministic=True))
        own = _microseconds(partial(ours.predict, observation))
        weights = len(ours.controller.network.wiring.sources)
        print(
            f"| {name}, {layers} × {width} | {weights:,} | {peer:.0f} µs | {own:.1f} µs "  # noqa: RUF001
            f"| {peer / own:.1f} |"
        )
