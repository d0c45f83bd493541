"""A worker process. It answers calls on its standard input until that closes."""

import os
import pickle
import platform
import sys
import threading
import time
import traceback
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from bitbeast.evaluation.process import WorkerSpec
from bitbeast_tools.cache import cached
from bitbeast_tools.errors import BitbeastError
from bitbeast_tools.plugins import load_plugin


def _copy(name: str, text: bytes) -> Path:
    return (
        cached("plugin", {}, lambda at: (at / name).write_bytes(text), recipe=(name, text)) / name
    )


def _start(spec: WorkerSpec) -> Any:
    for library, needed in spec.versions.items():
        installed = "none"
        with suppress(PackageNotFoundError):
            installed = version(library)
        if library != "python" and installed != needed:
            raise BitbeastError(
                f"the worker on {platform.node()} has {library} {installed}, and this work began "
                f"on {needed}; install that there, since another could change the results"
            )
    for file, text in spec.plugins.items():
        load_plugin(
            file if file.is_file() and file.read_bytes() == text else _copy(file.name, text)
        )
    return spec.make(*spec.arguments)


def _end_with_parent(parent: int) -> None:
    """A call can take an hour, and nobody would be left to hear its answer."""
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(0)


def main() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a task prints must not land among the replies
    threading.Thread(target=_end_with_parent, args=[os.getppid()], daemon=True).start()
    work = None
    while True:
        method, arguments = pickle.load(sys.stdin.buffer)
        value, error = None, None
        try:
            if work is None:
                work = _start(*arguments)
            else:
                value = getattr(work, method)(*arguments)
        except BitbeastError as known:
            error = known
        except Exception:
            error = BitbeastError(f"a worker failed:\n{traceback.format_exc()}")
        pickle.dump((value, error), replies)
        replies.flush()


if __name__ == "__main__":
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):  # the driver has gone
        main()
    os._exit(0)
