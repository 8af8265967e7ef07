"""`cases`: verify handoffs, and list every case of every run."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from itertools import chain, islice
from typing import IO, NamedTuple

from stream_verify._core.findings import EvidenceError, UsageError
from stream_verify._core.records import NOTHING, metrics_with_values, values_of_case
from stream_verify._core.result import Result
from stream_verify._core.runs import RunFacts
from stream_verify._core.urls import hide_secrets
from stream_verify._engine.api import PathLike, request_from, verify_with
from stream_verify._engine.discovery import discover
from stream_verify._engine.handoff import Checked, Request
from stream_verify._io.names import path_text
from stream_verify._io.opening import is_stream, locate

_CODES_OF_A_STORE = ("HANDOFFS_INSIDE", "SEVERAL_REPORTS")


class Case(NamedTuple):
    """How one case of a run went, over all its attempts."""

    run: str
    case_id: str | int
    seed: int | None
    attempts: int
    attempts_failed: int | None
    score: float | None
    failed_checks: tuple[str, ...]
    path: str
    model: str | None
    task: str | None
    metrics: Mapping[str, float]
    question: str | None = None
    target: str | None = None
    answer: str | None = None


class NotVerified(Exception):
    """There is nothing to list. `result` says why."""

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        return f"{self.result.path}: {self.result.error}"


def cases(
    path: PathLike | IO[bytes] | Sequence[PathLike],
    *,
    failed: bool = False,
    with_text: bool = False,
    allow_unchecked: bool = False,
    lower_is_better: Sequence[str] = (),
    higher_is_better: Sequence[str] = (),
    samples: Mapping[str, str] | None = None,
    jobs: int | None = None,
    follow_links: bool = False,
) -> Iterator[Case]:
    """Verify every handoff in `path`, or in a list of paths, and then yield their cases.

    With `failed`, only those that failed in some attempt.
    Raises `NotVerified` at once for bad evidence, because no cases would look like no failures.
    """
    values = {
        "allow_unchecked": allow_unchecked,
        "lower_is_better": lower_is_better,
        "higher_is_better": higher_is_better,
    }
    request = request_from(values, jobs=jobs, follow_links=follow_links, with_text=with_text, samples=samples)
    paths = path if isinstance(path, list | tuple) else [path]
    if not paths:
        raise UsageError("cases needs at least one path")
    runs = []
    for result, facts in each_handoff(paths, request):  # type: ignore[arg-type]
        if facts is None:
            raise NotVerified(result)
        runs += [(run, result.path) for run in facts.runs]
    return chain.from_iterable(cases_of(*each, failed=failed, with_text=with_text) for each in runs)


def each_handoff(paths: Sequence[PathLike | IO[bytes]], request: Request) -> Iterator[Checked]:
    """A lone path is read as by `verify`, unless it holds more. Any others are searched as by `batch`."""
    path = paths[0]
    is_named = isinstance(path, str | os.PathLike) and not is_stream(path_text(path, "path"))
    if len(paths) == 1 and not (is_named and _holds_several(path_text(path, "path"), request)):
        checked = verify_with(path, request)
        if not is_named or checked.facts or checked.result.findings[0].code not in _CODES_OF_A_STORE:
            yield checked
            return
    from stream_verify._engine.batch.api import outcomes_of
    from stream_verify._engine.batch.search import Search

    roots, search = [path_text(each, "path") for each in paths], Search(follow_links=request.follow_links)
    with closing(outcomes_of(roots, search, request, None, lambda facts: facts)) as outcomes:
        for outcome in outcomes:
            assert outcome.result is not None
            if outcome.summary or not outcome.result.verified:  # Otherwise another line has its runs.
                yield Checked(outcome.result, outcome.summary if outcome.result.verified else None)


def _holds_several(path: str, request: Request) -> bool:
    """Whether this is a local folder with further evidence below the handoff that `verify` would take."""
    with suppress(OSError, EvidenceError, ValueError):
        if os.path.isdir(path):
            found = (each for each in discover(locate(path, request.follow_links).source) if each.handoff)
            return len(list(islice(found, 2))) == 2
    return False


def cases_of(run: RunFacts, path: str, *, failed: bool, with_text: bool) -> Iterator[Case]:
    metrics = metrics_with_values(run)
    for page in run.cases.pages():
        details = {
            id(outcome): (*outcome[1:4], tuple(outcome.failed_checks), path, run.candidate, run.task)
            for outcome, _ in page.distinct_outcomes()
        }
        for place, seed, case_id, outcome in zip(*page, strict=True):
            if outcome.attempts_failed or not failed:
                yield Case(
                    run.name,
                    hide_secrets(case_id) if isinstance(case_id, str) else case_id,  # type: ignore[arg-type]
                    seed,
                    *details[id(outcome)],
                    values_of_case(metrics, place) if metrics else NOTHING,
                    *((run.cases.text(place) or ()) if with_text else ()),
                )
