"""A whole analytic pole run, against the bare C loop over episodes, on one core."""

import tempfile
import time

import bitbeast
from bitbeast.tasks.base import Job

EPISODES = 20_000


def bare_loop(run: bitbeast.Run) -> float:
    """Ticks a second of the champion, with no search, store or scoring."""
    job = Job(run.genome(), range(100_003, EPISODES * 100_003, 100_003), run.task.training)
    started = time.perf_counter()
    ticks = sum(result.ticks for result in run.task.play_compiled(job) or ())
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
print(f"  bare episodes: {bare / 1e6:.1f} million; the run makes {whole / bare:.2f} of that")
