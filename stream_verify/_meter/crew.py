"""A fixed number of threads. Work takes one when one is spare, and runs in place otherwise."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Generic, TypeVar

from stream_verify._model.limits import MIB

_Item = TypeVar("_Item")
_Value = TypeVar("_Value")

# glibc reserves this much address space, for a moment, for each new thread's allocations.
_ADDRESS_SPACE_PER_THREAD = 128 * MIB
_MOST_DEFAULT_THREADS = 4


def usable_cpus() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def default_threads() -> int:
    return min(usable_cpus(), _MOST_DEFAULT_THREADS)


class Abandoned(Exception):
    """Raised in work whose result is no longer wanted."""


class Helper(Generic[_Value]):
    def __init__(self, work: Callable[[], _Value], when_done: Callable[[], None]) -> None:
        self._error: BaseException | None = None
        self.is_awaited = threading.Event()
        self.thread = threading.Thread(target=self._run, args=(work, when_done), name="stream-verify")

    def _run(self, work: Callable[[], _Value], when_done: Callable[[], None]) -> None:
        try:
            self._value = work()
        except BaseException as error:
            self._error = error
        finally:
            when_done()

    def result(self) -> _Value:
        self.is_awaited.set()
        self.thread.join()
        if self._error:
            raise self._error
        return self._value


class Crew:
    def __init__(self, threads: int) -> None:
        self._spare = threading.Semaphore(_affordable(threads) - 1)
        self._abandoned = False
        self._turns: dict[threading.Thread, threading.Event] = {}

    def start(self, work: Callable[[], _Value]) -> Helper[_Value] | None:
        if not self._spare.acquire(blocking=False):
            return None
        helper = Helper(work, self._spare.release)
        self._turns[helper.thread] = helper.is_awaited
        try:
            helper.thread.start()
        except RuntimeError:  # The system has no thread to give, so the crew shrinks.
            return None
        return helper

    def map(self, work: Callable[[_Item], _Value], items: Sequence[_Item]) -> Iterator[_Value]:
        """Results in order. Work goes in waves, so at most one result for each thread is held."""
        position = 0
        while position < len(items):
            own = items[position]
            helpers = []
            position += 1
            while position < len(items) and (helper := self._start_on(work, items[position])):
                helpers.append(helper)
                position += 1
            yield work(own)
            while helpers:
                yield helpers.pop(0).result()

    def _start_on(self, work: Callable[[_Item], _Value], item: _Item) -> Helper[_Value] | None:
        return self.start(lambda: work(item))

    def wait_for_turn(self) -> None:
        """In work that `map` has started early: wait until all results before its own were taken."""
        if turn := self._turns.get(threading.current_thread()):
            turn.wait()
            self.stop_if_abandoned()

    def stop_if_abandoned(self) -> None:
        if self._abandoned:
            raise Abandoned

    def close(self) -> None:
        """Stop whatever still runs, and wait for it."""
        self._abandoned = True
        for thread, turn in list(self._turns.items()):  # Each waits for those that it starts.
            turn.set()
            if thread.is_alive():
                thread.join()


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
