"""The library's typed views of a result's JSON. docs/results.md describes each member."""

from __future__ import annotations

from typing import Any, NamedTuple

from stream_verify._core.runs import Metric


class Case(NamedTuple):
    """How one case of a run went, over all its attempts."""

    run: str
    case_id: str | int
    seed: int | None
    attempts: int
    attempts_failed: int | None
    score: float | None
    failed_checks: tuple[str, ...]


class FailedCase(NamedTuple):
    case_id: str | int
    seed: int | None
    status: str
    failed_checks: tuple[str, ...]
    attempts_failed: int
    error: str | None


class Run(NamedTuple):
    """Who was evaluated on what, and how it went."""

    name: str
    task: str | None
    created_at: str | None
    candidate: str | None
    grader: str | None
    dataset: str | None
    valid: bool
    score: float | None
    attempts: int
    cases: int
    cases_passed: int | None
    case_set: str | None
    failed_cases: tuple[FailedCase, ...]
    metrics: tuple[Metric, ...]
    accepted: bool | None
    reasons: tuple[str, ...]


class CaseName(NamedTuple):
    case_id: str | int
    seed: int | None


class RunDiff(NamedTuple):
    """How a run differs between two deliveries."""

    name: str
    only_in: str | None
    changed: tuple[str, ...]
    shared: int
    dropped: int
    added: int
    regressed: int
    improved: int
    dropped_cases: tuple[CaseName, ...]
    added_cases: tuple[CaseName, ...]
    regressed_cases: tuple[CaseName, ...]
    improved_cases: tuple[CaseName, ...]
    old_score: float | None
    new_score: float | None
    mean_difference: float | None
    standard_error: float | None


def run_from_json(run: dict[str, Any]) -> Run:
    run["failed_cases"] = [FailedCase(**_with_tuples(case)) for case in run["failed_cases"]]
    run["metrics"] = [Metric(**metric) for metric in run["metrics"]]
    return Run(**_with_tuples(run))


def run_diff_from_json(run: dict[str, Any]) -> RunDiff:
    cases = {name: [CaseName(**case) for case in run[name]] for name in run if name.endswith("_cases")}
    return RunDiff(**_with_tuples(run | cases))


def _with_tuples(members: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in members.items()}
