"""The handle on one worker process."""

import os
import pickle
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from bitbeast_tools import plugins
from bitbeast_tools.errors import BitbeastError

_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}


class WorkerSpec(NamedTuple):
    """A worker holds `make(*arguments)`, and answers calls to its methods.

    It carries the text of the plugins, since the worker may be on another machine, and the
    `versions` of the libraries that the worker must have.
    """

    make: type
    arguments: tuple[Any, ...]
    plugins: Mapping[Path, bytes]
    versions: Mapping[str, str]

    @classmethod
    def of(cls, make: type, *arguments: Any, versions: Mapping[str, str]) -> "WorkerSpec":
        return cls(make, arguments, plugins.texts(), versions)


class WorkerDied(Exception):
    """It died in a call, and another has taken its place."""


class Worker:
    """A fresh interpreter, so a user's script needs no `__main__` guard and no state is shared."""

    def __init__(self, spec: WorkerSpec) -> None:
        self.spec, self._closed = spec, False
        self._spawn()

    def _spawn(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=_ONE_THREAD | os.environ,
            start_new_session=True,  # Ctrl-C is the driver's to handle
        )
        assert self._process.stdin and self._process.stdout
        self._calls, self._replies, self._started = self._process.stdin, self._process.stdout, False
        self.send("start", self.spec)

    def send(self, method: str, *arguments: Any) -> None:
        with suppress(BrokenPipeError):  # `receive` reports it
            pickle.dump((method, arguments), self._calls)
            self._calls.flush()

    def receive(self) -> Any:
        """The answer to the latest call."""
        if not self._started:
            try:
                self._reply()
            except BitbeastError:
                self.close()
                raise
            self._started = True
        return self._reply()

    def call(self, method: str, *arguments: Any) -> Any:
        self.send(method, *arguments)
        return self.receive()

    def _reply(self) -> Any:
        try:
            value, error = pickle.load(self._replies)
        except (EOFError, pickle.UnpicklingError):
            self._bury()
            if self._closed or not self._started:
                status = self._process.returncode
                raise BitbeastError(f"a worker could not start; its status was {status}") from None
            self._spawn()
            raise WorkerDied from None
        if error:
            raise error
        return value

    def _bury(self) -> None:
        self._process.kill()
        self._process.wait()
        for pipe in (self._calls, self._replies):
            with suppress(OSError):
                pipe.close()

    @property
    def closed(self) -> bool:
        return self._closed

    def close(self) -> None:
        self._closed = True
        self._bury()
