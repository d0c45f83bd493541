"""The real gateware behind a pseudo-terminal, in a process of its own."""

import json
import os
import subprocess
import sys
from collections import Counter
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Self

from bitbeast_boards import Board
from bitbeast_hdl.uart import BYPASS, MIN_DIVISOR
from bitbeast_model.core import Core
from bitbeast_tools.errors import BitbeastError, InputError

from .cable import Cable
from .compiled import compile_design

SOUND_CABLE = Cable()


@lru_cache(maxsize=16)
def _library(board: Board, core: Core, divisor: int) -> Path:
    """Even to find a design in the cache, Amaranth must elaborate it, which takes seconds."""
    return compile_design(board.design(core, divisor), str(core.model))


class VirtualBoard:
    """Open `port` as you would a board's. The process ends with `close`, or with this one."""

    def __init__(self, board: Board, core: Core, cable: Cable = SOUND_CABLE) -> None:
        if not hasattr(os, "openpty"):
            raise InputError("the virtual board needs pseudo-terminals; on Windows, use WSL")
        divisors = (board.least_divisor(core), MIN_DIVISOR) if cable.bit_level else (BYPASS,) * 2
        arguments = json.dumps([str(_library(board, core, divisors[0])), asdict(cable), divisors])
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "bitbeast_sim.terminal", arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,  # Ctrl-C is the host's to handle
        )
        assert self._process.stdout
        self.port = self._process.stdout.readline().strip()
        if not self.port:
            raise BitbeastError("the virtual board did not start")
        self.faults: Counter[str] = Counter()
        """What the cable did, once the board is closed."""

    def wait(self) -> None:
        self._process.wait()

    def close(self) -> None:
        if self._process.returncode is None:
            self.faults.update(json.loads(self._process.communicate()[0] or "{}"))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
