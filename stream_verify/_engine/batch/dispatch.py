"""Feed tasks to workers, a bounded number at a time, and retry those of a worker that dies."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import closing
from typing import TYPE_CHECKING

from stream_verify._core.findings import crash_finding, make_finding
from stream_verify._engine.batch.search import Search
from stream_verify._engine.batch.task import Summarise, Task, TaskResult, failure, run_tasks
from stream_verify._engine.batch.whole import Whole
from stream_verify._engine.handoff import Request

if TYPE_CHECKING:
    from stream_verify._engine.batch.workers import Workers

# Small handoffs are sent in chunks, because a call to a worker costs about as much as one of them.
_SECONDS_PER_CHUNK = 0.05
_MOST_TASKS_PER_CHUNK = 32

_Reply = Future[tuple[list[TaskResult | Task], float]]
# Says what is to be done for a task, or None to pass over it.
Prepare = Callable[[Task], Task | None]


class Dispatcher:
    def __init__(
        self,
        search: Search,
        request: Request,
        workers: Workers | None,
        prepare: Prepare = lambda task: task,
        summarise: Summarise | None = None,
    ) -> None:
        self._summarise = summarise
        self._search = search
        self._request = request
        self._workers = workers
        self._prepare = prepare
        self._waiting: list[Task] = []
        self._in_flight: dict[_Reply, list[Task]] = {}
        self._chunk_size = 1
        self._archives: deque[Task] = deque()  # handed back, to be opened here
        self._wholes: dict[str, Whole] = {}  # whose parts are being read, by label

    def run(self, roots: Iterable[str]) -> Generator[TaskResult, None, None]:
        try:
            with closing(self._outcomes(roots)) as outcomes:
                # No results at all would count as a pass.
                nothing = failure("", make_finding("NO_REPORT", "", "every handoff was excluded"))
                yield next(outcomes, nothing)
                yield from outcomes
        finally:
            for future in self._in_flight:
                future.cancel()

    def _outcomes(self, roots: Iterable[str]) -> Generator[TaskResult, None, None]:
        for item in self._search.roots(roots):
            yield from self._take(item)
            yield from self._open_archives()
        while self._waiting or self._in_flight:
            yield from self._send()
            yield from self._collect()
            yield from self._open_archives()

    def _take(self, item: Task | TaskResult) -> Iterator[TaskResult]:
        if isinstance(item, TaskResult):
            yield item
        elif task := self._prepare(item):
            yield from self._start(task)

    def _start(self, task: Task) -> Iterator[TaskResult]:
        if task.parts:
            yield from self._start_whole(task)
        elif self._workers is None or task.stays_here:
            (outcome,), _ = run_tasks([task], self._request, self._summarise)
            yield from self._open(outcome) if isinstance(outcome, Task) else self._finished(task, outcome)
        else:
            self._waiting.append(task)
            if len(self._waiting) >= self._chunk_size:
                yield from self._send()

    def _start_whole(self, task: Task) -> Iterator[TaskResult]:
        while task.label in self._wholes:  # The same root was given twice.
            yield from self._send()
            yield from self._collect()
        whole = Whole(task, self._request, self._prepare, self._summarise)
        if reused := whole.reused():
            yield from reused
            return
        self._wholes[task.label] = whole
        yield from whole.reuse_parts()
        if whole.is_read:
            yield from self._wholes.pop(task.label).finish()
        for part in whole.tasks():
            yield from self._start(part)

    def _open_archives(self) -> Iterator[TaskResult]:
        while self._archives:
            yield from self._open(self._archives.popleft())

    def _open(self, archive: Task) -> Iterator[TaskResult]:
        for item in self._search.archive(archive):
            if isinstance(item, Task) and item.label == archive.label:  # prepared already
                yield from self._start(item)
            else:
                yield from self._take(item)

    def _send(self) -> Iterator[TaskResult]:
        if self._workers and self._waiting:
            tasks, self._waiting = self._waiting, []
            self._in_flight[self._submit(tasks)] = tasks
            while len(self._in_flight) >= 2 * self._workers.count:
                yield from self._collect()

    def _submit(self, tasks: list[Task]) -> _Reply:
        assert self._workers is not None
        return self._workers.submit(run_tasks, tasks, self._request, self._summarise, os.urandom(8))

    def _wait_for_any(self, futures: Collection[_Reply]) -> set[_Reply]:
        assert self._workers is not None
        return self._workers.wait_for_any(futures)

    def _collect(self) -> Iterator[TaskResult]:
        done = self._wait_for_any(self._in_flight)
        if any(map(_error_of, done)):  # Retries run alone, so that a crash has one possible cause.
            while running := self._in_flight.keys() - done:
                done |= self._wait_for_any(running)
        to_retry = []
        for future in done:
            tasks = self._in_flight.pop(future)
            if _error_of(future):
                to_retry += tasks
            else:
                outcomes, seconds = future.result()
                fitting = int(len(tasks) * _SECONDS_PER_CHUNK / max(seconds, 1e-6))
                self._chunk_size = max(1, min(fitting, 2 * len(tasks), _MOST_TASKS_PER_CHUNK))
                for task, outcome in zip(tasks, outcomes, strict=True):
                    yield from self._finished(task, outcome)
        for task in to_retry:
            yield from self._retry(task)

    def _retry(self, task: Task) -> Iterator[TaskResult]:
        (future,) = self._wait_for_any([self._submit([task])])
        error = _error_of(future)
        outcome: TaskResult | Task
        if isinstance(error, MemoryError):
            outcome = failure(task.label, crash_finding(error))
        elif error:
            message = f"two workers in turn were lost on this handoff ({type(error).__name__}: {error})"
            outcome = failure(task.label, make_finding("WORKER_DIED", task.label, message))
        else:
            (outcome,), _ = future.result()
        yield from self._finished(task, outcome)

    def _finished(self, task: Task, outcome: TaskResult | Task) -> Iterator[TaskResult]:
        """An archive that came back undone is queued instead, and a part goes to its whole."""
        if isinstance(outcome, Task):
            self._archives.append(outcome)
        elif task.whole is None:
            yield outcome
        else:
            yield from self._wholes[task.whole].add(task.place.name, outcome)
            if self._wholes[task.whole].is_read:
                yield from self._wholes.pop(task.whole).finish()


def _error_of(future: _Reply) -> BaseException | None:
    try:
        return future.exception()
    except CancelledError as error:
        return error
