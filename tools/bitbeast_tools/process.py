"""Runs a tool to its end, keeping what it printed, and shows the user that time is passing.

`python -m bitbeast_tools.process DOING COMMAND...` does the latter for the Makefile, before any
library is installed.
"""

import errno
import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from .errors import BitbeastError

LOG = "build.log"
T = TypeVar("T")
SECONDS_A_LINE = 10.0
"""The time between lines of progress, where there is no terminal to redraw one on."""
_FULL_DISK = re.compile("No space left on device|NoSpaceLeft|Disk quota exceeded|DiskQuota")
_clock_shown = threading.Lock()


def announce(message: str) -> None:
    """Tell the user about a slow step. Standard output is kept for results."""
    erase_clock = "\r\x1b[K" * (_clock_shown.locked() and sys.stderr.isatty())
    print(erase_clock + message, file=sys.stderr, flush=True)


@contextmanager
def waiting(doing: str) -> Iterator[None]:
    """Announce `doing`, if it is not empty, and count the seconds until the block ends."""
    if doing:
        announce(doing)
    if not doing or not _clock_shown.acquire(blocking=False):  # an outer wait is counting
        yield
        return
    started, ended, terminal = time.monotonic(), threading.Event(), sys.stderr.isatty()

    def count() -> None:
        line, end = "", "\r" if terminal else "\n"
        while not ended.wait(1 if terminal else SECONDS_A_LINE):
            line = f"  {time.monotonic() - started:.0f} s so far"
            print(line, end=end, file=sys.stderr, flush=True)
        if line and terminal:
            print(" " * len(line), end=end, file=sys.stderr, flush=True)

    (clock := threading.Thread(target=count, daemon=True)).start()
    try:
        yield
    finally:
        ended.set()
        clock.join()
        _clock_shown.release()


def tracked(items: Sequence[T], doing: str) -> Iterable[T]:
    """Iterate over `items`. A terminal shows a bar and the time left."""
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    return track(items, doing, console=console, transient=True, disable=not console.is_terminal)


def run(name: str, command: Sequence[str], folder: Path) -> str:
    """Run `command` in `folder`, add its output to the folder's log, and return that output."""
    done = subprocess.run(
        command,
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    with (folder / LOG).open("a", encoding="utf-8") as log:
        log.write(done.stdout)
    if done.returncode and _FULL_DISK.search(done.stdout):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(folder))
    if done.returncode:
        tail = "\n".join(done.stdout.strip().splitlines()[-12:])
        raise BitbeastError(f"{name} failed; its log is {folder / LOG}\n{tail}")
    return done.stdout


if __name__ == "__main__":
    try:
        with waiting(sys.argv[1]):
            sys.exit(subprocess.call(sys.argv[2:]))
    except KeyboardInterrupt:
        sys.exit(130)
