"""Shares items of work among worker processes: on this machine, or behind a Dask scheduler.

A Dask worker only passes each item to a process of ours. So an engine that crashes, or that holds
Python's lock, costs Dask nothing, and both kinds of executor run the same code.
"""

import os
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from itertools import islice
from typing import Any, Self

from bitbeast.backends import Setup
from bitbeast.evaluation.process import Worker, WorkerSpec
from bitbeast_tools.errors import BitbeastError, InputError
from bitbeast_tools.extras import extra
from bitbeast_tools.process import announce

_POLL_SECONDS = 1.0
Call = Callable[[Worker, Any], Any]
"""Has a worker do one item. It must be a module's own function, so that it can be sent."""

_mine = threading.local()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _worker(spec: WorkerSpec) -> Worker:
    """Each thread keeps one."""
    held: Worker | None = getattr(_mine, "worker", None)
    if held is None or held.closed or held.spec != spec:
        if held:
            held.close()
        held = _mine.worker = Worker(spec)
    return held


def _call(spec: WorkerSpec, call: Call, item: Any) -> Any:
    return call(_worker(spec), item)


class Executor(ABC):
    def __init__(self, spec: WorkerSpec) -> None:
        self._spec = spec

    @abstractmethod
    def size(self) -> int:
        """How many items it can work on at once."""

    @abstractmethod
    def _submit(self, call: Call, item: Any) -> Future[Any]: ...

    @abstractmethod
    def close(self) -> None: ...

    def _result(self, future: Future[Any]) -> Any:
        return future.result()

    def each(self, call: Call, items: Iterable[tuple[Any, Any]]) -> Iterator[tuple[Any, Any]]:
        """Keys with results, as they finish. It takes few items ahead, so memory stays flat."""
        waiting, under_way = iter(items), dict[Future[Any], Any]()
        try:
            while True:
                for key, item in islice(waiting, max(0, 2 * self.size() - len(under_way))):
                    under_way[self._submit(call, item)] = key
                if not under_way:
                    return
                for future in wait(under_way, _POLL_SECONDS, FIRST_COMPLETED).done:
                    yield under_way.pop(future), self._result(future)
        finally:
            for future in under_way:
                future.cancel()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class LocalExecutor(Executor):
    def __init__(self, spec: WorkerSpec, size: int) -> None:
        super().__init__(spec)
        self._size, self._workers = size, list[Worker]()
        self._threads = ThreadPoolExecutor(
            size, initializer=lambda: self._workers.append(_worker(spec))
        )

    def size(self) -> int:
        return self._size

    def _submit(self, call: Call, item: Any) -> Future[Any]:
        return self._threads.submit(lambda: call(_mine.worker, item))

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.close()


class ClusterExecutor(Executor):
    """`scheduler` is an address, or a Dask `Client` that stays its caller's. It never listens."""

    def __init__(self, spec: WorkerSpec, scheduler: Any, patience: float) -> None:
        super().__init__(spec)
        self._dask, self._ours = extra("distributed", "cluster"), isinstance(scheduler, str)
        try:
            self._client = (
                self._dask.Client(scheduler, timeout=10, set_as_default=False)
                if self._ours
                else scheduler
            )
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from None
        self._executor, self._patience = self._client.get_executor(pure=False), patience
        self._address, self._size, self._asked_at = self._client.scheduler.address, 0, -float("inf")
        try:
            self.size()
        except BaseException:
            self.close()
            raise

    def _gone(self) -> BitbeastError:
        return BitbeastError(f"lost the Dask scheduler at {self._address}")

    def size(self) -> int:
        started = time.monotonic()
        while time.monotonic() > self._asked_at + _POLL_SECONDS or not self._size:
            try:
                had = self._size or self._asked_at < 0
                self._size = sum(self._client.nthreads().values())
            except (OSError, AttributeError, RuntimeError, CancelledError):
                raise self._gone() from None
            self._asked_at = time.monotonic()
            if self._size:
                break
            if self._asked_at > started + self._patience:
                raise BitbeastError(
                    f"the Dask scheduler at {self._address} has had no workers for "
                    f"{self._patience:g} s; start some, or allow longer with --wait"
                )
            if had:
                announce(f"Waiting up to {self._patience:g} s for the scheduler to have a worker")
            time.sleep(0.2)
        return self._size

    def _submit(self, call: Call, item: Any) -> Future[Any]:
        return self._executor.submit(_call, self._spec, call, item)

    def _result(self, future: Future[Any]) -> Any:
        try:
            return future.result()
        except (CancelledError, OSError):
            raise self._gone() from None
        except (self._dask.KilledWorker, ImportError) as error:
            raise BitbeastError(f"the cluster cannot do this work: {error}") from None

    def close(self) -> None:
        if self._ours:
            self._client.close()


def open_executor(spec: WorkerSpec, setup: Setup, size: int) -> Executor:
    if setup.scheduler:
        return ClusterExecutor(spec, setup.scheduler, setup.wait)
    return LocalExecutor(spec, size)
