"""What a repetition's summary must say."""

from __future__ import annotations

import math
from typing import Any

from stream_verify._core import limits
from stream_verify._core.findings import MISSING, UNKNOWN, Findings
from stream_verify._core.types import int_between, member
from stream_verify._formats.evalarc import kinds, oddities
from stream_verify._formats.evalarc.attempts import Attempts
from stream_verify._formats.evalarc.evaluation import status_word
from stream_verify._formats.evalarc.exact import compare_summary
from stream_verify._formats.evalarc.identity import SHARED_MEMBERS
from stream_verify._formats.evalarc.reducers.case_table import CaseTable, distinct
from stream_verify._formats.evalarc.reducers.outcome import CheckNames, unpack
from stream_verify._formats.evalarc.rows import ROWS, Expectation
from stream_verify._formats.evalarc.schema import SUMMARY_HEADING
from stream_verify._scan.selection import Selection
from stream_verify._scan.shape import KEEP, members

SELECTION = Selection(members({**SUMMARY_HEADING, "cases": ROWS}, others=KEEP))

INTERPRETATION = (
    "Descriptive outcomes on the same public cases. Invalid attempts are explicit; "
    "mean scores and resolution rates use assessed attempts only. "
    "No independence assumption, confidence interval, or population success rate is claimed."
)
_ATTEMPT_COUNT = int_between(1, limits.ATTEMPTS)
_TOTALS = (
    *("complete", "valid", "status", "all_attempts_resolved"),
    *("assessed_attempts", "invalid_attempts", "resolved_attempts", "assessed_resolution_rate"),
    *("mean_score", "min_score", "max_score", "variable_cases", "variable_checks"),
)


def rates(passed: int, assessed: int) -> dict[str, Any]:
    return {
        "passed": passed,
        "assessed": assessed,
        "pass_rate": passed / assessed if assessed else None,
        "variable": 0 < passed < assessed,
    }


def _case_row(attempt_count: int, names: CheckNames, packed: int) -> dict[str, Any]:
    assessed, passed, _, checks_passed = unpack(packed, len(names))
    checks = {name: rates(count, assessed) for name, count in zip(names, checks_passed, strict=True)}
    counts = {"failed": assessed - passed, "unassessed": attempt_count - assessed}
    return {**rates(passed, assessed), **counts, "checks": checks}


def expected_rows(total: CaseTable, attempt_count: int) -> Expectation:
    names, counts = total.check_names, total.counts
    return Expectation(total, len(counts), lambda at: [(attempt_count, names[at], counts[at])], _case_row)


def check_attempt_counts(head: dict[str, Any], folder_count: int, findings: Findings) -> tuple[Any, Any]:
    """The requested and the completed count, each UNKNOWN if it is at fault."""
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


def recompute(attempts: Attempts | None, requested: Any, claims_complete: Any) -> dict[str, Any]:
    """The summary's counts and rates. `attempts` is None when some are missing or extra."""
    totals = dict.fromkeys(("completed_attempts", *_TOTALS), UNKNOWN) | {"requested_attempts": requested}
    if attempts is None or attempts.total is None:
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
        **_variability(attempts.total),
    }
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


def _variability(total: CaseTable) -> dict[str, int]:
    cases = checks = 0
    for (names, packed), times in distinct(total.check_names, total.counts):
        assessed, passed, _, checks_passed = unpack(packed, len(names))
        cases += times * (0 < passed < assessed)
        checks += times * len(checks_passed.translate(None, bytes((0, assessed))))
    return {"variable_cases": cases, "variable_checks": checks}


def check_summary(
    head: dict[str, Any], attempts: Attempts | None, totals: dict[str, Any], rows: Any, findings: Findings
) -> None:
    expected = {
        "schema_version": kinds.SCHEMA_VERSIONS[kinds.REPETITION],
        **(
            attempts.agreement.identity.pick(*SHARED_MEMBERS)
            if attempts
            else dict.fromkeys(SHARED_MEMBERS, UNKNOWN)
        ),
        **totals,
        "cases": rows if attempts else UNKNOWN,
        "attempts": attempts.rows if attempts else UNKNOWN,
        "interpretation": INTERPRETATION,
    }
    checked_already = dict.fromkeys(("requested_attempts", "completed_attempts"), UNKNOWN)
    compare_summary(dict.fromkeys(checked_already) | head, expected | checked_already, findings)

    oddities.warn_of_timestamp(head.get("created_at", MISSING), findings)
    if totals["valid"] is False and totals["invalid_attempts"] == 0:
        message = f"is less than the {totals['requested_attempts']} requested, though no attempt is invalid"
        findings.warn(
            "STOPPED_EARLY", ("completed_attempts",), message, recorded=totals["completed_attempts"]
        )
