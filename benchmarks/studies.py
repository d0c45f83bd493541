"""What a second worker gains, and whether the driver's costs grow with a study."""

import tempfile
import time
from pathlib import Path
from typing import Any

import psutil

import bitbeast

STUDY = 'task = "pole"\nengine = "analytic"\n[factors]\nbits = [2, 4]\nbias = [true, false]\n'
TINY: dict[str, Any] = {"population": 2, "generations": 1, "episodes": 1, "test_episodes": 2}


def rate(jobs: int) -> float:
    """Runs a second, from the first to end until the last, so that starting is left out."""
    times: list[float] = []
    settings: dict[str, Any] = {
        "replicates": 15,
        "jobs": jobs,
        "progress": lambda *_: times.append(time.time()),
    }
    bitbeast.study(file, tempfile.mkdtemp(dir=folder), **settings)
    return (len(times) - 2) / (times[-1] - times[1])


def driver() -> None:
    marks = {}

    def note(done: int, wanted: int, best: object) -> None:
        if done in (100, 500, 4600, 5000):
            marks[done] = time.process_time(), time.time(), psutil.Process().memory_info().rss / 1e6

    bitbeast.study(file, tempfile.mkdtemp(dir=folder), replicates=1250, progress=note, **TINY)
    for first, last in ((100, 500), (4600, 5000)):
        cpu, wall = ((marks[last][n] - marks[first][n]) / 400 * 1000 for n in (0, 1))
        print(
            f"at {last:,} runs: {marks[last][2]:.0f} MB; a run takes "
            f"{cpu:.2f} ms of the driver's CPU, and {wall:.2f} ms in all"
        )


with tempfile.TemporaryDirectory(dir=".") as folder:
    (file := Path(folder, "study.toml")).write_text(STUDY)
    driver()
    one, two = rate(1), rate(2)
    print(f"one worker: {one:.2f} runs a second; two give {two / one:.2f} times that")
