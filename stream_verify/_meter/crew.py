"""A fixed number of threads. Work takes one when one is spare, and runs in place otherwise."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Callable

from stream_verify._model.limits import MIB

# glibc reserves this much address space, for a moment, for each new thread's allocations.
_ADDRESS_SPACE_PER_THREAD = 128 * MIB
_MOST_DEFAULT_THREADS = 4


def usable_cpus() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def default_threads() -> int:
    return min(usable_cpus(), _MOST_DEFAULT_THREADS)


class Helper:
    def __init__(self, work: Callable[[], None], when_done: Callable[[], None]) -> None:
        self._error: BaseException | None = None
        self._is_done = threading.Event()
        self.thread = threading.Thread(target=self._run, args=(work, when_done), name="stream-verify")

    def _run(self, work: Callable[[], None], when_done: Callable[[], None]) -> None:
        try:
            work()
        except BaseException as error:
            self._error = error
        finally:
            when_done()
            self._is_done.set()

    def join(self) -> None:
        self._is_done.wait()  # After Ctrl-C in `Thread.join`, a second one would not wait.
        self.thread.join()
        if self._error:
            raise self._error


class Crew:
    """Whoever starts a helper waits for it."""

    def __init__(self, threads: int) -> None:
        self.helper_count = _affordable(threads) - 1
        self._spare = threading.Semaphore(self.helper_count)

    def start(self, work: Callable[[], None]) -> Helper | None:
        if not self._spare.acquire(blocking=False):
            return None
        helper = Helper(work, self._spare.release)
        try:
            helper.thread.start()
        except RuntimeError:  # The system has no thread to give, so the crew shrinks.
            return None
        return helper


def _affordable(threads: int) -> int:
    """Under `ulimit -v`, the space that threads reserve would leave none for the work."""
    if threads == 1 or sys.platform == "win32":
        return threads
    import resource

    space = resource.getrlimit(resource.RLIMIT_AS)[0]
    return (
        threads
        if space == resource.RLIM_INFINITY
        else max(1, min(threads, space // _ADDRESS_SPACE_PER_THREAD))
    )
