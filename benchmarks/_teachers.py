"""Trains stable-baselines3's SAC, with two layers of 256, and writes its actor as ONNX.

Needs `pip install stable-baselines3`. Run as a script, it trains one: NAME FOLDER.
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

GOALS = {"HalfCheetah-v5": 8200, "Hopper-v5": 3100}
"""Training stops when ten episodes have this mean."""
_CHECK, _MOST, _COPIES = 20_000, 3_000_000, 16
"""Steps between those checks, and in all; and the environments that step together."""


def _train(name: str, folder: Path) -> dict[str, Any]:
    import torch
    from stable_baselines3 import SAC
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.evaluation import evaluate_policy

    class Actor(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.actor = model.actor

        def forward(self, observation: Any) -> Any:
            return self.actor(observation, deterministic=True)

    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.set_float32_matmul_precision("medium")
    torch.distributions.Distribution.set_default_validate_args(False)
    keys = {"learning_rate": 1e-3, "learning_starts": 10_000, "gradient_steps": _COPIES // 4}
    keys["policy_kwargs"] = {"optimizer_kwargs": {"fused": True}}  # type: ignore[assignment]
    model = SAC("MlpPolicy", make_vec_env(name, _COPIES, 0), seed=0, device="cpu", **keys)
    seconds, score, judge = 0.0, 0.0, make_vec_env(name, 10, 100)
    while score < GOALS[name] and model.num_timesteps < _MOST:
        began = time.process_time()
        model.learn(_CHECK, reset_num_timesteps=False)
        seconds += time.process_time() - began
        score = float(evaluate_policy(model, judge)[0])
        print(f"{name}: {score:,.0f} at {model.num_timesteps:,} steps, {seconds:.0f} s", flush=True)
        model.save(folder / f"{name}.zip")
    example = (torch.zeros(1, *model.observation_space.shape),)
    torch.onnx.export(Actor(), example, folder / f"{name}.onnx", dynamo=False)
    layers = *model.actor.latent_pi[::2], model.actor.mu
    return {"seconds": seconds, "weights": sum(layer.weight.numel() for layer in layers)}


def trained(name: str, folder: Path) -> tuple[Path, dict[str, Any]]:
    """The ONNX file, and the `seconds` that it took and its `weights`. The folder keeps both."""
    folder.mkdir(parents=True, exist_ok=True)
    if not (facts := folder / f"{name}.json").exists():
        facts.write_text(json.dumps(_train(name, folder)))
    return facts.with_suffix(".onnx"), json.loads(facts.read_text())


if __name__ == "__main__":
    trained(sys.argv[1], Path(sys.argv[2]))
