"""Runs Python on this tree or on an earlier commit's, for ratios within one run."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT, RELEASED = Path(__file__).parent.parent, "fcd3f73"


@contextmanager
def tree_of(commit: str = RELEASED) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
        subprocess.run(["tar", "xC", folder], input=archive, check=True)
        yield Path(folder)


def python(tree: Path, *arguments: object, limit: float | None = None) -> tuple[str | None, float]:
    """What it printed, unless it passed the `limit`; and its and its workers' processor seconds."""
    paths = (str(each.parent.parent) for each in tree.glob("*/bitbeast*/__init__.py"))
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths), "PYTHONDONTWRITEBYTECODE": ""}
    capped = ["sh", "-c", f'ulimit -t {limit:.0f}; exec "$@"', "sh"] if limit else []
    before, command = os.times(), [*capped, sys.executable, *map(str, arguments)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode > 0:
        raise SystemExit(done.stderr)
    return None if done.returncode else done.stdout, sum(os.times()[2:4]) - sum(before[2:4])
