"""Runs a tool to its end, keeping what it printed."""

import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from .errors import BitbeastError

LOG = "build.log"
T = TypeVar("T")


def announce(message: str) -> None:
    """Tell the user about a slow step. Standard output is kept for results."""
    print(message, file=sys.stderr, flush=True)


def tracked(items: Sequence[T], doing: str) -> Iterable[T]:
    """With a bar and the time left, on a terminal."""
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
    if done.returncode:
        tail = "\n".join(done.stdout.strip().splitlines()[-12:])
        raise BitbeastError(f"{name} failed; its log is {folder / LOG}\n{tail}")
    return done.stdout
