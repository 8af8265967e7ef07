"""`verify_many`, and the same work for the commands that take several roots."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import closing, nullcontext
from itertools import chain
from typing import TYPE_CHECKING

from blake3 import blake3

from stream_verify._core.findings import DEFAULT_MAX_FINDINGS, UsageError
from stream_verify._core.result import Result, json_of
from stream_verify._core.runs import DEFAULT_MAX_CASES
from stream_verify._core.urls import is_url
from stream_verify._engine.api import PathLike, request_from
from stream_verify._engine.batch.dispatch import Dispatcher, Prepare
from stream_verify._engine.batch.journal import key_of
from stream_verify._engine.batch.search import Search, label_of
from stream_verify._engine.batch.task import Summarise, Task, TaskResult
from stream_verify._engine.batch.workers import Workers
from stream_verify._engine.handoff import Request
from stream_verify._io.names import path_text
from stream_verify._io.threads import usable_cpus
from stream_verify._policy.policy import Policy

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from stream_verify._engine.keywords import Conditions


def verify_many(
    paths: Iterable[PathLike] | PathLike,
    *,
    require_accepted: bool = False,
    require_resolved: bool = False,
    policy: Policy | PathLike | None = None,
    exclude: Sequence[str] = (),
    executor: Executor | None = None,
    jobs: int | None = None,
    max_findings: int = DEFAULT_MAX_FINDINGS,
    max_cases: int = DEFAULT_MAX_CASES,
    follow_links: bool = False,
    **conditions: Unpack[Conditions],
) -> Iterator[Result]:
    """Verify every handoff in or below `paths`, and yield the results as they finish.

    The work is done by `executor`, kept busy for `jobs` workers; or by `jobs` new processes; or,
    with neither, in the calling thread. Only a bad argument raises, with `ValueError`.
    """
    values = {"require_accepted": require_accepted, "require_resolved": require_resolved, **conditions}
    count = (usable_cpus() if executor else 1) if jobs is None else jobs
    request = request_from(values, policy, None, count, max_findings, max_cases, follow_links)._replace(
        threads=1
    )
    roots = (path_text(path, "paths") for path in _one_or_many(paths))
    search = Search([path_text(pattern, "exclude") for pattern in _one_or_many(exclude)], follow_links)
    return _results(roots, search, request, Workers(count, executor) if executor or count > 1 else None)


def _one_or_many(value: Iterable[PathLike] | PathLike) -> Iterable[object]:
    return value if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _results(
    roots: Iterator[str], search: Search, request: Request, workers: Workers | None
) -> Iterator[Result]:
    first = next(roots, None)
    if first is None:  # No results would pass `all(result.ok ...)`.
        raise UsageError("verify_many needs at least one path")
    outcomes = Dispatcher(search, request, workers).run(chain([first], roots))
    with workers or nullcontext(), closing(outcomes):
        for outcome in outcomes:
            assert outcome.result is not None
            yield outcome.result


def outcomes_of(
    roots: Sequence[str],
    search: Search,
    request: Request,
    workers: Workers | None,
    summarise: Summarise | None = None,
    prepare: Prepare = lambda task: task,
) -> Generator[TaskResult, None, None]:
    """One outcome for each handoff, even where the roots overlap. The caller closes this, and `workers`."""
    roots = list({_identity_of(root): root for root in roots}.values())
    may_overlap = len(roots) > 1
    tasks_seen: set[str] = set()
    failures_seen: set[bytes] = set()

    def prepare_once(task: Task) -> Task | None:
        if may_overlap:
            if (key := key_of(task.label)) in tasks_seen:
                return None
            tasks_seen.add(key)
        return prepare(task)

    with closing(Dispatcher(search, request, workers, prepare_once, summarise).run(roots)) as outcomes:
        for outcome in outcomes:
            # A failure of the search is no task, so roots that overlap each report it.
            if may_overlap and outcome.result is not None and not outcome.result.verified:
                if (digest := blake3(json_of(outcome.result).encode()).digest(16)) in failures_seen:
                    continue
                failures_seen.add(digest)
            yield outcome


def _identity_of(root: str) -> str:
    """Two URLs that differ only in a query value have one label, but may be two files."""
    return root.rstrip("/") if is_url(root) else key_of(label_of(root))
