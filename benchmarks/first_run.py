"""A first and a second `make hil`, of an earlier commit and then of HEAD.

Each commit gets a fresh clone and empty caches. It takes about ten minutes, on an idle machine.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).parent.parent
_WOULD_SKEW = ("BITBEAST_", "YOWASP_", "ZIG_", "PYTHON", "MAKE", "VIRTUAL_ENV")


def seconds(commit: str) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        clone, caches = Path(folder) / "clone", Path(folder) / "caches"
        subprocess.run(["git", "clone", "--quiet", "--no-checkout", ROOT, clone], check=True)
        subprocess.run(["git", "checkout", "--quiet", "--detach", commit], cwd=clone, check=True)
        environment = {k: v for k, v in os.environ.items() if not k.startswith(_WOULD_SKEW)}
        environment |= {"XDG_CACHE_HOME": str(caches), "PIP_CACHE_DIR": str(caches / "pip")}

        def hil() -> float:
            started = time.perf_counter()
            subprocess.run(
                ["make", "hil"], cwd=clone, env=environment, stdout=sys.stderr, check=True
            )
            return time.perf_counter() - started

        return hil(), hil()


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("earlier", nargs="?", default="fcd3f73", help="a commit; fcd3f73 by default")
earlier = parser.parse_args().earlier
commits = subprocess.check_output(["git", "rev-parse", earlier, "HEAD"], cwd=ROOT, text=True)
for run, before, now in zip(("first", "second"), *map(seconds, commits.split()), strict=True):
    print(f"{run} make hil: {before:.0f} s at {earlier}, {now:.0f} s at HEAD, {now / before:.2f}")
