"""Describe verified evaluations as a run, which is all that the rest of the program sees of them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

from stream_verify._core.runs import CasePage, Outcome, RunFacts
from stream_verify._formats.evalarc.case_table import CaseTable
from stream_verify._formats.evalarc.identity import Identity
from stream_verify._scan.table import Groups


def run_facts(identity: Identity, cases: CaseTable, name: str | None, **totals: Any) -> RunFacts:
    """`totals` are the members of `RunFacts` that differ between one evaluation and several."""
    task = identity["task"]["id"]
    return RunFacts(
        name=name or task,
        task=task,
        candidate=identity["candidate_sha256"],
        grader=identity["grader_sha256"],
        dataset=identity["cases_sha256"],
        attempts=cases.attempts,
        case_count=len(cases),
        cases_passed=cases.count_passed(),
        case_set=cases.index.case_set,
        case_pages=partial(_pages, cases),
        **totals,
    )


def _pages(cases: CaseTable) -> Iterator[CasePage]:
    for page in cases.index.pages():
        outcomes = Groups(cases.name_sets.take(page), cases.counts.take(page))
        yield CasePage(*cases.index.keys_of(page), outcomes.map_rows(partial(_outcome, cases)))


def _outcome(cases: CaseTable, name_set: int, code: int) -> Outcome:
    counts, attempts = cases.unpack(code), cases.attempts

    def check_shares() -> dict[str, float]:
        checks = zip(cases.index.names_in(name_set), counts.checks_passed, strict=True)
        return {name: passed / attempts for name, passed in checks}

    failed = attempts - counts.passed
    return Outcome(counts.status(attempts), attempts, failed, counts.passed / attempts, check_shares)
