"""The executor that does the work: the caller's, a Dask cluster's, or a pool of our own."""

from __future__ import annotations

import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    Executor,
    Future,
    InvalidStateError,
    ProcessPoolExecutor,
    wait,
)
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from stream_verify._core import limits
from stream_verify._core.findings import EvidenceError
from stream_verify._core.urls import without_secrets

_Value = TypeVar("_Value")


class Workers:
    """A pool that has lost a worker is broken for good, so one of our own takes its place."""

    def __init__(
        self, count: int, executor: Executor | None = None, is_gone: Callable[[], bool] = lambda: False
    ) -> None:
        self.count = count
        self._executor = executor
        self._is_gone = is_gone
        self._own_pool: Executor | None = None

    def submit(self, function: Callable[..., _Value], *arguments: Any) -> Future[_Value]:
        try:
            try:
                return (self._executor or self._new_pool()).submit(function, *arguments)
            except BrokenExecutor:
                return self._new_pool().submit(function, *arguments)
        except Exception as error:
            failed: Future[_Value] = Future()
            failed.set_exception(error)
            return failed

    def wait_for_any(self, futures: Collection[Future[_Value]]) -> set[Future[_Value]]:
        """A Dask client that loses its scheduler can leave work pending for ever."""
        while futures and not wait(futures, timeout=1, return_when=FIRST_COMPLETED).done:
            for future in futures if self._is_gone() else ():
                with suppress(InvalidStateError):
                    future.set_exception(ConnectionError("the scheduler is gone"))
        return {future for future in futures if future.done()}

    def __enter__(self) -> Workers:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        self._shut_down(wait=error_type is not KeyboardInterrupt)

    def _shut_down(self, *, wait: bool) -> None:
        if self._own_pool:
            self._own_pool.shutdown(wait, cancel_futures=True)

    def _new_pool(self) -> Executor:
        self._shut_down(wait=True)
        # Forking saves each worker its start-up, but is only safe while there is one thread.
        can_fork = sys.platform == "linux" and threading.active_count() == 1
        context = multiprocessing.get_context("fork" if can_fork else "spawn")
        count = min(self.count, limits.PROCESSES)
        self._executor = self._own_pool = ProcessPoolExecutor(count, context, _follow_parent)
        return self._own_pool


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end when it does, even if it is killed."""

    def watch() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def dask_workers(address: str, count: int | None) -> Iterator[Workers]:
    shown = without_secrets(address)
    try:
        from distributed import Client
    except ImportError:
        advice = (
            '--scheduler needs the "dask" extra: in the stream-verify checkout, run pip install ".[dask]"'
        )
        raise EvidenceError("EXTRA_MISSING", shown, advice) from None
    logging.disable()  # Dask logs a traceback for each lost connection. The findings say what it cost.
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise EvidenceError("USAGE", shown, f"cannot reach this Dask scheduler: {error}") from None
    with client:
        count = count or max(1, sum(client.nthreads().values()))
        yield Workers(count, client.get_executor(pure=False), lambda: client.status in ("closing", "closed"))
