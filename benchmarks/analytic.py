"""A whole analytic pole run, against the bare C loop over episodes, on one core."""

import ctypes
import tempfile
import time

import bitbeast
from bitbeast.tasks.pole import Pole
from bitbeast_firmware.native import Slot

EPISODES = 20_000


def bare_loop(run: bitbeast.Run) -> float:
    """Ticks a second of the champion with one call into C for each episode."""
    task = run.task
    assert isinstance(task, Pole)
    slot, plant = Slot(run.controller().network), task.plant(run.genome(), task.training)
    harness, ticks = task.harness(run.genome(), powered=True), 0
    pointers, play = tuple(map(ctypes.byref, (plant, harness, slot))), task.c.plant_play
    started = time.perf_counter()
    for seed in range(1, EPISODES):
        play(*pointers, 0, seed * 100_003, seed)
        ticks += plant.ticks
    return ticks / (time.perf_counter() - started)


with tempfile.TemporaryDirectory(dir=".") as folder:
    bitbeast.evolve("pole", f"{folder}/warm", engine="analytic", generations=1)  # compiles
    started = time.perf_counter()
    result = bitbeast.evolve(
        "pole", f"{folder}/run", engine="analytic", population=100, generations=100
    )
    whole = result["ticks"] / (time.perf_counter() - started)
    bare = bare_loop(bitbeast.Run.open(f"{folder}/run"))
print(f"analytic pole, 100 x 100: {whole / 1e6:.1f} million ticks a second")
print(f"  bare C loop: {bare / 1e6:.1f} million; the run makes {whole / bare:.2f} of that")
