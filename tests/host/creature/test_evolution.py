import io
import json

import imageio.v2 as imageio
import numpy as np
import pytest

import bitbeast
from bitbeast.catalog import read_settings, resolve, restore
from helpers import ROOT, SMALL, cli, cli_json, flags

BRIEF = SMALL | {"seconds": 2, "test_episodes": 2, "validation_episodes": 1}
CHAMPIONS = ROOT / "examples/champions"


def outcome(result):
    return result["digest"], result["score"], result["ticks"]


@pytest.mark.parametrize(
    ("engine", "model"),
    [
        pytest.param("pybullet", "tanh", marks=pytest.mark.accept),
        ("pybullet", "sine"),
        pytest.param("mujoco", "logical", marks=pytest.mark.accept),
    ],
)
def test_backends_agree_whoever_shares_a_batch(tmp_path, engine, model):
    settings = BRIEF | {"engine": engine, "model": model, "fitness": "walking", "generations": 3}
    virtual = {"backend": "fpga", "port": "virtual"}
    setups = (
        {"jobs": 1},
        {"jobs": 2, "backend": "golden"},
        virtual | {"jobs": 1},
        virtual | {"jobs": 2},
    )
    results = [
        outcome(bitbeast.evolve("creature", tmp_path / str(index), **setup, **settings))
        for index, setup in enumerate(setups)
    ]
    assert results == results[:1] * 4 and results[0][1] > 0


CRASHER = """
import os, signal
def crashy(motion):
    if len(motion.body) == 5:
        os.kill(os.getpid(), signal.SIGSEGV)
    return len(motion.body)
def broken(motion):
    return 1 / 0
"""


def test_a_crash_costs_one_individual_on_any_backend(tmp_path):
    (plugin := tmp_path / "crasher.py").write_text(CRASHER)
    settings = BRIEF | {"engine": "mujoco", "model": "tanh", "generations": 1, "episodes": 1}
    settings |= {"symmetric": False}
    command = ["evolve", "creature", "--plugin", plugin, *flags(settings | {"fitness": "crashy"})]
    native = cli_json(*command, "--out", tmp_path / "a")
    virtual = cli_json(*command, "--out", tmp_path / "b", "--backend", "fpga", "--port", "virtual")
    fitness = bitbeast.Run.open(tmp_path / "a").generations[0].fitness
    assert min(fitness) < 0 and 5 not in fitness and native["score"] == max(fitness) >= 3
    assert virtual["digest"] == native["digest"]

    done = cli(*command, "--set", "fitness=broken", "--out", tmp_path / "c")
    assert done.returncode == 1 and "ZeroDivisionError" in done.stderr
    assert "--plugin" in cli("evaluate", tmp_path / "a").stderr


def test_both_engines_give_the_worse_result(tmp_path):
    bitbeast.evolve("creature", tmp_path, engine="both", fitness="movement", **BRIEF)
    scores = [
        bitbeast.evaluate(tmp_path, engine=e)["score"] for e in ("both", "pybullet", "mujoco")
    ]
    assert scores[0] == bitbeast.show(tmp_path)["score"] <= min(scores[1:]) < max(scores[1:])


def test_racing_skips_work_and_resumes_exactly(tmp_path):
    settings = BRIEF | {"engine": "mujoco", "seconds": 10, "generations": 4, "episodes": 3}
    settings |= {"ancestor": bitbeast.Specimen.open(CHAMPIONS / "sine.json")}
    whole = bitbeast.evolve("creature", tmp_path / "a", **settings)
    assert (
        whole["ticks"]
        < bitbeast.evolve("creature", tmp_path / "b", race=False, **settings)["ticks"]
    )
    bitbeast.evolve("creature", tmp_path / "c", **settings | {"generations": 2})
    assert bitbeast.resume(tmp_path / "c", generations=4)["digest"] == whole["digest"]


def test_map_elites_fills_cells_that_replay_and_seed_runs(tmp_path):
    settings = BRIEF | {"engine": "mujoco", "search": "map-elites", "population": 12}
    settings |= {"fitness": "movement", "descriptors": ["parts", "contacts"], "cells": 18}
    zoo = tmp_path / "zoo"
    bitbeast.evolve("creature", zoo, **settings)
    whole = bitbeast.evolve("creature", tmp_path / "whole", **settings | {"generations": 4})
    assert bitbeast.resume(zoo, generations=4)["digest"] == whole["digest"]

    cells = bitbeast.Run.open(zoo).archive()
    assert len(cells) > 5 and max(cell["training"] for cell in cells) == whole["training"]
    assert all(cell["cell"][0] == cell["parts"] - 3 for cell in cells)
    specimen = bitbeast.Specimen.open(zoo, cell=cells[-1]["cell"])
    assert bitbeast.evaluate(specimen)["descriptors"]["parts"] == cells[-1]["parts"]
    heirs = tmp_path / "heirs"
    cell = ",".join(map(str, cells[-1]["cell"]))
    assert (
        cli_json("evolve", "creature", "--from", zoo, "--cell", cell, "--out", heirs)["score"] > 0
    )
    assert bitbeast.Run.open(heirs).task.experiment.fitness == "movement"

    with pytest.raises(bitbeast.InputError, match="nothing in the cell"):
        bitbeast.Specimen.open(zoo, cell=[17, 17])
    with pytest.raises(bitbeast.InputError, match="only with bits = 4"):
        bitbeast.evolve("creature", tmp_path / "x", ancestor=specimen, bits=2)
    with pytest.raises(bitbeast.InputError, match="cannot sort pole"):
        bitbeast.evolve("pole", tmp_path / "x", search="map-elites")
    assert not (tmp_path / "x").exists()


@pytest.mark.parametrize("name", ["sine", "sigmoid", "logical", "biped", "follow"])
def test_a_shipped_champion_has_the_experiment_that_made_it(name):
    file = CHAMPIONS / f"{name}.json"
    made_by = resolve(read_settings(file.with_suffix(".toml")))
    assert made_by == restore(json.loads(file.read_text())["experiment"])


@pytest.mark.parametrize(("name", "least"), [("sine", 3), ("sigmoid", 0.3), ("logical", 1)])
def test_the_shipped_champions_move_by_their_motors_on_both_engines(name, least):
    file = CHAMPIONS / f"{name}.json"
    assert min(bitbeast.evaluate(file, episodes=3, engine="both")["engines"].values()) >= least
    assert bitbeast.evaluate(file, episodes=2, motors=False)["descriptors"]["travel"] < 0.02


@pytest.mark.parametrize("suffix", [".gif", ".mp4"])
def test_a_film_moves(tmp_path, suffix):
    out = tmp_path / f"film{suffix}"
    cli_json("render", CHAMPIONS / "sine.json", "--out", out, "--seconds", 1, "--width", 128)
    frames = np.array([frame[..., :3] for frame in imageio.mimread(out)], int)
    assert frames.shape == (11, 72, 128, 3)
    assert (np.ptp(frames[0], axis=2) > 60).sum() > 30  # the coloured parts
    assert np.abs(frames[-1] - frames[0]).mean() > 1


def test_the_pole_is_filmed_too(tmp_path):
    bitbeast.evolve("pole", tmp_path, engine="analytic", **SMALL)
    frames = imageio.mimread(io.BytesIO(bitbeast.render(tmp_path, seconds=1, width=128)))
    assert 3 < len(frames) <= 11  # a GIF merges frames that are equal


def test_a_run_does_not_go_on_under_an_edited_fitness(tmp_path):
    (plugin := tmp_path / "mine.py").write_text("def mine(motion): return len(motion.body)")
    run, settings = tmp_path / "run", BRIEF | {"engine": "mujoco", "fitness": "mine"}
    cli_json("evolve", "creature", "--plugin", plugin, *flags(settings), "--out", run)
    plugin.write_text("def mine(motion): return 1000 * len(motion.body)")
    done = cli("resume", run, "--generations", 3, "--plugin", plugin)
    assert done.returncode == 2 and "has changed" in done.stderr
    plugin.write_text("def mine(motion:")
    done = cli("resume", run, "--generations", 3, "--plugin", plugin)
    assert done.returncode == 2 and "SyntaxError" in done.stderr and "Traceback" not in done.stderr
    assert bitbeast.show(run)["experiment"]["generations"] == 2


@pytest.mark.accept
def test_the_soft_core_gives_the_same_creatures(tmp_path):
    settings = BRIEF | {"engine": "mujoco", "model": "tanh", "fitness": "walking", "seconds": 1}
    soft = bitbeast.evolve("creature", tmp_path / "a", backend="mcu", port="virtual", **settings)
    assert outcome(soft) == outcome(bitbeast.evolve("creature", tmp_path / "b", **settings))
