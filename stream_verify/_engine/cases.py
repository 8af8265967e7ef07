"""`cases`: verify a handoff, and list every case of every run."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import IO

from stream_verify._core.facts import Facts
from stream_verify._core.records import NOTHING, Case, metrics_with_values, values_of_case
from stream_verify._core.result import Result
from stream_verify._core.runs import RunFacts
from stream_verify._core.urls import hide_secrets
from stream_verify._engine.api import PathLike, request_from, verify_with


class NotVerified(Exception):
    """There is nothing to list. `result` says why."""

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        return f"{self.result.path}: {self.result.error}"


def cases(
    path: PathLike | IO[bytes],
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
    """Verify `path`, and then yield its cases; with `failed`, those that failed in some attempt.

    Raises `NotVerified` at once for bad evidence, because no cases would look like no failures.
    """
    values = {
        "allow_unchecked": allow_unchecked,
        "lower_is_better": lower_is_better,
        "higher_is_better": higher_is_better,
    }
    request = request_from(values, jobs=jobs, follow_links=follow_links, with_text=with_text, samples=samples)
    result, facts = verify_with(path, request)
    if facts is None:
        raise NotVerified(result)
    return cases_of(facts, result.path, failed=failed, with_text=with_text)


def cases_of(facts: Facts, path: str, *, failed: bool, with_text: bool) -> Iterator[Case]:
    for run in facts.runs:
        yield from _cases_of_run(run, path, failed, with_text)


def _cases_of_run(run: RunFacts, path: str, failed: bool, with_text: bool) -> Iterator[Case]:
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
