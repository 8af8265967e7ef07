"""Who does the work: the caller's executor, a Dask cluster, or a pool of our own."""

from __future__ import annotations

import logging
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, InvalidStateError, wait
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from stream_verify._core.findings import EvidenceError
from stream_verify._core.urls import without_secrets
from stream_verify._engine.batch.pool import ProcessPool

_Value = TypeVar("_Value")
_SECONDS_BETWEEN_CHECKS = 1


class Workers:
    """An executor that has lost a worker is broken for good, so our own pool takes its place."""

    def __init__(self, count: int, executor: Executor | None = None) -> None:
        self._executor = executor
        self._pool = ProcessPool(count)
        self.count = count if executor else self._pool.size

    def submit(self, function: Callable[..., _Value], *arguments: Any) -> Future[_Value]:
        try:
            if self._executor:
                with suppress(BrokenExecutor):
                    return self._executor.submit(function, *arguments)
            return self._pool.submit(function, *arguments)
        except Exception as error:
            failed: Future[_Value] = Future()
            failed.set_exception(error)
            return failed

    def wait_for_any(self, futures: Collection[Future[_Value]]) -> set[Future[_Value]]:
        while futures and not any(future.done() for future in futures):
            if self._pool.is_busy:
                self._pool.wait()
            elif not wait(futures, _SECONDS_BETWEEN_CHECKS, FIRST_COMPLETED).done:
                self._check(futures)
        return {future for future in futures if future.done()}

    def _check(self, pending: Collection[Future[_Value]]) -> None:
        """Called while an executor returns nothing."""

    def __enter__(self) -> Workers:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.close()


class DaskWorkers(Workers):
    def __init__(self, client: Any, count: int | None, tell: Callable[[str], None]) -> None:
        super().__init__(count or 1, client.get_executor(pure=False))
        self._client = client
        self._chosen_count = count
        self._tell = tell
        self._had_workers = True
        self._count_workers()

    def _count_workers(self) -> None:
        """An empty cluster still gets work, since one that scales itself starts workers only then."""
        threads = sum(self._client.nthreads().values())
        if self._had_workers and not threads:
            self._tell("the Dask cluster has no workers; waiting for one")
        self._had_workers = threads > 0
        self.count = self._chosen_count or max(1, threads)

    def _check(self, pending: Collection[Future[_Value]]) -> None:
        """A client that loses its scheduler can leave work pending for ever."""
        if self._client.status in ("closing", "closed"):
            for future in pending:
                with suppress(InvalidStateError):
                    future.set_exception(ConnectionError("the scheduler is gone"))
        else:
            with suppress(Exception):  # If the scheduler is going, a later check finds it gone.
                self._count_workers()


@contextmanager
def dask_workers(address: str, count: int | None, tell: Callable[[str], None]) -> Iterator[Workers]:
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
    except (OSError, ValueError, RuntimeError) as error:
        raise EvidenceError("USAGE", shown, f"cannot reach this Dask scheduler: {error}") from None
    with client, DaskWorkers(client, count, tell) as workers:
        yield workers
