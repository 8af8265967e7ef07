"""Verify a repetition: first its attempts, then its summary against them."""

import math
from typing import Any, NamedTuple

from stream_verify._core.facts import Facts
from stream_verify._core.findings import MISSING, UNKNOWN, Findings
from stream_verify._core.runs import RunFacts
from stream_verify._core.types import int_between, member
from stream_verify._formats.evalarc import kinds, limits, oddities
from stream_verify._formats.evalarc.attempts import Attempts, AttemptsFolder, check_folder, list_attempts
from stream_verify._formats.evalarc.case_counts import CaseCounts
from stream_verify._formats.evalarc.evaluation import status_word
from stream_verify._formats.evalarc.exact import ANY, compare_summary
from stream_verify._formats.evalarc.files import Files
from stream_verify._formats.evalarc.identity import SHARED_MEMBERS, Identity
from stream_verify._formats.evalarc.rows import ROWS, ExpectedRows, RowLists
from stream_verify._formats.evalarc.runs import run_facts
from stream_verify._formats.evalarc.schema import SUMMARY_HEADING
from stream_verify._io.interface import File
from stream_verify._scan.selection import Selection
from stream_verify._scan.shape import KEEP, members

SELECTION = Selection(members({**SUMMARY_HEADING, "cases": ROWS}, others=KEEP))

_INTERPRETATION = (
    "Descriptive outcomes on the same public cases. Invalid attempts are explicit; "
    "mean scores and resolution rates use assessed attempts only. "
    "No independence assumption, confidence interval, or population success rate is claimed."
)
_ATTEMPT_COUNT = int_between(1, limits.ATTEMPTS)
UNKNOWN_TOTALS = dict.fromkeys(
    (
        *("requested_attempts", "completed_attempts", "complete", "valid", "status", "all_attempts_resolved"),
        *("assessed_attempts", "invalid_attempts", "resolved_attempts", "assessed_resolution_rate"),
        *("mean_score", "min_score", "max_score", "variable_cases", "variable_checks"),
    ),
    UNKNOWN,
)


class Repetition(NamedTuple):
    attempts: Attempts | None  # None when some are missing or extra
    totals: dict[str, Any]
    requested: Any  # as recorded
    created_at: str | None

    def as_run(self, name: str | None = None) -> RunFacts:
        assert self.attempts is not None and self.attempts.cases is not None and self.attempts.errors
        return run_facts(
            self.attempts.identity,
            self.attempts.cases,
            self.attempts.weights,
            self.attempts.errors.by_key(),
            name=name,
            planned_attempts=self.requested,
            created_at=self.created_at,
            score=self.totals["mean_score"],
            valid=self.totals["valid"],
            resolved=self.totals["all_attempts_resolved"],
            assessed_attempts=self.attempts.distinct_assessed,
            resolution_rate=self.totals["assessed_resolution_rate"],
        )


def verify_repetition(files: Files, report: File, findings: Findings) -> Facts | None:
    repetition = read_repetition(files, report, list_attempts(files, "", findings), findings)
    return None if findings.error_count else Facts(kinds.REPETITION, (repetition.as_run(),))


def read_repetition(
    files: Files,
    summary: File | None,
    folder: AttemptsFolder | None,
    findings: Findings,
    planned_attempts: int | None = None,
) -> Repetition:
    attempts = Attempts(files, list(folder.attempts.values()) if folder else [])

    in_summary = findings.about(summary.path if summary else "")
    lists = RowLists(in_summary)
    rows = lists.expect(("cases",), _expected_rows(attempts.cases)) if attempts.cases else UNKNOWN
    head = files.read_report(summary, kinds.REPETITION, SELECTION, lists.take, in_summary) or {}
    requested, completed = _check_counts(head, len(attempts.rows), in_summary) if head else (UNKNOWN, UNKNOWN)

    all_attempts = attempts if folder and check_folder(folder, completed, findings) else None
    # A count that differs from suite.toml is reported with the job, and puts what follows from it in doubt.
    is_as_planned = planned_attempts in (None, requested)
    totals = _recompute(all_attempts, requested if is_as_planned else UNKNOWN, head.get("complete"))
    if head:
        _check_summary(head, all_attempts, totals, rows, in_summary)
        attempts.versions.see(head.get("evalarc_version"), in_summary.file, in_summary)
    lists.withdraw_unconcluded()
    in_summary.move_last()
    created_at = head.get("created_at")
    return Repetition(all_attempts, totals, requested, created_at if isinstance(created_at, str) else None)


def _check_counts(head: dict[str, Any], folder_count: int, findings: Findings) -> tuple[Any, Any]:
    """E32: No more attempts are completed than requested. Returns both, each UNKNOWN if it is at fault."""
    requested = member(head, "requested_attempts", _ATTEMPT_COUNT, (), findings)
    completed = member(head, "completed_attempts", _ATTEMPT_COUNT, (), findings)
    if UNKNOWN in (requested, completed) or completed <= requested:
        return requested, completed
    message = f"{completed} attempts cannot be completed when {requested} were requested"
    if completed == folder_count:
        findings.error("VALUE_INVALID", ("requested_attempts",), message, recorded=requested)
        return UNKNOWN, completed
    findings.error("VALUE_INVALID", ("completed_attempts",), message, recorded=completed)
    return requested, UNKNOWN


def _recompute(attempts: Attempts | None, requested: Any, claims_complete: Any) -> dict[str, Any]:
    """E33: The summary's counts, rates and flags follow from the attempts."""
    totals = UNKNOWN_TOTALS | {"requested_attempts": requested}
    if attempts is None or attempts.cases is None:
        return totals
    completed = len(attempts.rows)
    scores = [row["score"] for row in attempts.rows if row["valid"]]
    resolved = sum(row["resolved"] for row in attempts.rows)
    totals |= {
        "completed_attempts": completed,
        "assessed_attempts": len(scores),
        "invalid_attempts": completed - len(scores),
        "resolved_attempts": resolved,
        "assessed_resolution_rate": resolved / len(scores) if scores else None,
        "variable_cases": 0,
        "variable_checks": 0,
    }
    for counts, cases in attempts.cases.each_distinct():
        totals["variable_cases"] += cases * _varies(counts.passed, counts.assessed)
        totals["variable_checks"] += cases * sum(
            _varies(each, counts.assessed) for each in counts.checks_passed
        )
    if UNKNOWN not in scores:
        totals["mean_score"] = math.fsum(scores) / len(scores) if scores else None
        totals["min_score"] = min(scores, default=None)
        totals["max_score"] = max(scores, default=None)
    if requested is not UNKNOWN:
        totals["complete"] = completed == requested
    # When `complete` is wrong, the requested count may be; what follows from it is then in doubt.
    is_in_doubt = requested is UNKNOWN or claims_complete is (not totals["complete"])
    if not is_in_doubt:
        totals["valid"] = len(scores) == requested
        totals["all_attempts_resolved"] = resolved == requested
        totals["status"] = status_word(len(scores) == requested, resolved == requested)
    return totals


def _expected_rows(cases: CaseCounts) -> ExpectedRows:
    """E34: Each case has one row, with its counts over all attempts."""

    def rows_of(name_set: int, code: int) -> list[dict[str, Any]]:
        assessed, passed, _, checks_passed = cases.unpack(code)
        names = cases.index.names_in(name_set)
        checks = {name: rates(count, assessed) for name, count in zip(names, checks_passed, strict=True)}
        counts = {"failed": assessed - passed, "unassessed": cases.attempts - assessed}
        return [{**rates(passed, assessed), **counts, "checks": checks}]

    return ExpectedRows(cases.index, (cases.name_sets, cases.counts), rows_of, len(cases))


def rates(passed: int, assessed: int) -> dict[str, Any]:
    rate = passed / assessed if assessed else None
    return {"passed": passed, "assessed": assessed, "pass_rate": rate, "variable": _varies(passed, assessed)}


def _varies(passed: int, assessed: int) -> bool:
    return 0 < passed < assessed


def _check_summary(
    head: dict[str, Any], attempts: Attempts | None, totals: dict[str, Any], rows: Any, findings: Findings
) -> None:
    """E35: The summary repeats what the attempts share, and lists them."""
    counts = dict.fromkeys(("requested_attempts", "completed_attempts"), ANY)
    expected = {
        "schema_version": ANY,
        **(attempts.identity if attempts else Identity()).pick(*SHARED_MEMBERS),
        **totals,
        **counts,
        "cases": rows if attempts else UNKNOWN,
        "attempts": attempts.rows if attempts else UNKNOWN,
        "interpretation": _INTERPRETATION,
    }
    compare_summary(counts | head, expected, findings)  # A missing count has been reported.

    oddities.warn_of_timestamp(head.get("created_at", MISSING), findings)
    if totals["valid"] is False and totals["invalid_attempts"] == 0:
        message = f"is less than the {totals['requested_attempts']} requested, though no attempt is invalid"
        findings.warn(
            "STOPPED_EARLY", ("completed_attempts",), message, recorded=totals["completed_attempts"]
        )
