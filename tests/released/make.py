"""Stores one of everything that users can store, with what the release makes of each.

Run it in an empty folder with a release installed, and keep that folder beside this file.
"""

import json
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np

import bitbeast

HERE = Path(__file__).parent
SMALL = {"population": 6, "generations": 2, "episodes": 2, "candidates": 2, "jobs": 1}
SMALL |= {"validation_episodes": 2, "test_episodes": 3}
ROVER, CREATURE = {"engine": "analytic", "seconds": 4}, {"seconds": 1, "fitness": "walking"}
RUNS = {
    "pole": ("pole", {"seconds": 2}),
    "pole-float": ("pole", {"engine": "analytic", "bits": "float", "model": "beer"}),
    "pole-enough": ("pole", {"engine": "analytic", "enough": 0.5}),
    "double-pole": ("double-pole", {"velocities": False, "episodes": 1}),
    "wander": ("wander", ROVER),
    "enclose": ("enclose", ROVER | {"search": "map-elites", "descriptors": ["bumping"]}),
    "seek": ("seek", ROVER | {"engine": "pybullet", "seconds": 1}),
    "creature": ("creature", CREATURE | {"model": "tanh"}),
    "creature-mujoco": ("creature", CREATURE | {"engine": "mujoco", "model": "logical"}),
    "cart-pole": ("gym:CartPole-v1", {}),
    "acrobot": ("gym:Acrobot-v1", {"neurons": 2, "options": {"max_episode_steps": 150}}),
    "pendulum": ("gym:Pendulum-v1", {"neurons": 2, "tick": 0.02}),
    "crawler": ("urdf:crawler.urdf", {"seconds": 0.6, "vary_mass": 0.1}),
    "balancer": ("balancer.toml", {"seconds": 0.4}),
    "thermostat": ("thermostat", {"neurons": 2}),
}
KEYS = "".join(f"{key} = {value}\n" for key, value in SMALL.items() if key != "jobs")
STUDY = f"""{KEYS}replicates = 2
interactions = false
[factors]
bits = [2, 4]
[factors.plant]
poles = {{ task = "double-pole", velocities = false }}
cart = {{ task = "gym:CartPole-v1" }}
swing = {{ task = "gym:Acrobot-v1", options = {{ max_episode_steps = 100 }} }}
"""


def motor_levels(source):
    """For 30 ticks of inputs that are the same in every release."""
    inputs = bitbeast.trace(source).controller.inputs
    rows = np.arange(30)[:, None] * (2 * np.arange(len(inputs) or 1) + 3) % 11 / 10
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "inputs.csv")
        np.savetxt(file, rows, "%g", ";", header=";".join(inputs) or "tick", comments="")
        return bitbeast.trace(source, file, signals=True).motors.tolist()


def stop(done, wanted, best):
    if done == 1:
        raise KeyboardInterrupt


def main():
    bitbeast.load_plugin(HERE / "thermostat.py")
    robots = [HERE / "../../examples/robots" / name for name in ("crawler.urdf", "balancer.urdf")]
    robots.append(robots[1].with_suffix(".toml"))
    lent, expected = [shutil.copy(each, ".") for each in robots], {}
    for name, (task, keys) in RUNS.items():
        shown = bitbeast.evolve(task, name, **SMALL | keys)
        with tempfile.TemporaryDirectory() as folder:
            shutil.copytree(name, folder, dirs_exist_ok=True)
            resumed = bitbeast.resume(folder, generations=4, jobs=1)
        expected[name] = {"show": shown, "motors": motor_levels(name), "resumed": resumed["digest"]}
        expected[name]["scores"] = bitbeast.evaluate(name, jobs=1)["scores"]
    for name in ("acrobot", "creature"):
        bitbeast.export(name, "champion", "champions", name=name)
        bitbeast.export(name, "json", "controllers", name=name)
    with suppress(KeyboardInterrupt):
        bitbeast.evolve("pole", "unfinished", progress=stop, **SMALL | RUNS["pole"][1])

    lent.append(Path("study.toml"))
    lent[-1].write_text(STUDY)
    with suppress(KeyboardInterrupt):
        bitbeast.study("study.toml", "study", progress=stop, jobs=1)
    few = {"widths": [2], "seeds": 2, "synthesise": False, "engine": "analytic"}
    bitbeast.sweep("pole", "sweep", **few, **SMALL)
    for name in ("study", "sweep"):
        with tempfile.TemporaryDirectory() as folder:
            shutil.copytree(name, folder, dirs_exist_ok=True)
            resumed = bitbeast.resume_study(folder, replicates=3, jobs=1)
        expected[name] = {"show": bitbeast.Study.open(name).summary(), "resumed": resumed["digest"]}
    for file in (*lent, *Path().glob("*/writer.lock")):
        Path(file).unlink()
    lines = (f"{json.dumps(name)}: {json.dumps(each)}" for name, each in expected.items())
    Path("expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
