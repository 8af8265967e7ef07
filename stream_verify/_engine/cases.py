"""`cases`: verify a handoff, and list every case of every run."""

from __future__ import annotations

from collections.abc import Iterator
from typing import IO

from stream_verify._core.facts import Facts
from stream_verify._core.records import Case
from stream_verify._core.result import Result
from stream_verify._engine.api import PathLike, settings_from, verify_with


class NotVerified(Exception):
    """There is nothing to list. `result` says why."""

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        return f"{self.result.path}: {self.result.to_dict()['error']}"


def cases(
    path: PathLike | IO[bytes],
    *,
    failed: bool = False,
    allow_unchecked: bool = False,
    jobs: int | None = None,
    follow_links: bool = False,
) -> Iterator[Case]:
    """Verify `path`, and then yield its cases; with `failed`, those that failed in some attempt.

    Raises `NotVerified` at once for bad evidence, because no cases would look like no failures.
    """
    settings = settings_from({"allow_unchecked": allow_unchecked}, jobs=jobs, follow_links=follow_links)
    result, facts = verify_with(path, settings)
    if facts is None:
        raise NotVerified(result)
    return cases_of(facts, failed=failed)


def cases_of(facts: Facts, *, failed: bool) -> Iterator[Case]:
    for run in facts.runs:
        for page in run.case_pages():
            details = {
                id(outcome): (
                    outcome.attempts,
                    outcome.attempts_failed,
                    outcome.score,
                    tuple(outcome.failed_checks),
                )
                for outcome, _ in page.distinct_outcomes()
            }
            for seed, case_id, outcome in zip(page.seeds, page.case_ids, page.outcomes, strict=True):
                if outcome.attempts_failed or not failed:
                    yield Case(run.name, case_id, seed, *details[id(outcome)])  # type: ignore[arg-type]
