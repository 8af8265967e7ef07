"""What suite.json must say."""

from __future__ import annotations

from typing import Any

from stream_verify._core.findings import MISSING, UNKNOWN, Findings
from stream_verify._core.text import Pointer
from stream_verify._core.types import ARRAY, NOT_NEGATIVE, OBJECT, each_item, require
from stream_verify._formats.evalarc import oddities
from stream_verify._formats.evalarc.evaluation import status_word
from stream_verify._formats.evalarc.exact import ANY, Difference, compare, compare_summary, report
from stream_verify._formats.evalarc.identity import SHARED_MEMBERS
from stream_verify._formats.evalarc.rows import ROWS
from stream_verify._formats.evalarc.schema import SUMMARY_HEADING
from stream_verify._formats.evalarc.suite.jobs import Job
from stream_verify._scan.selection import Selection
from stream_verify._scan.shape import KEEP, items, members

_CHECK = members({"violations": ROWS}, others=KEEP)
_JOB = members({"decision": members({"checks": items(_CHECK)}, others=KEEP)}, others=KEEP)
SELECTION = Selection(members({**SUMMARY_HEADING, "jobs": items(_JOB)}, others=KEEP))

_INTERPRETATION = (
    "Acceptance follows each job's declared gate. No score is averaged across jobs or domains. "
    "Gate acceptance does not imply full task resolution. "
    "Repeated observations use fixed public cases and are descriptive only."
)
_OBSERVED = (
    *(
        "requested_attempts",
        "completed_attempts",
        "assessed_attempts",
        "invalid_attempts",
        "resolved_attempts",
    ),
    *("mean_score", "assessed_resolution_rate", "variable_cases", "variable_checks"),
)
_TOTALS = ("valid", "accepted", "status", "accepted_jobs", "invalid_jobs", "fully_resolved_jobs")


def observed(job: Job) -> dict[str, Any]:
    return {name: job.totals[name] for name in _OBSERVED}


def rows_in_order(
    document: dict[str, Any], jobs: list[Job], findings: Findings
) -> list[dict[str, Any]] | None:
    """The recorded `jobs`, if they can be held against the configured ones one for one."""
    if "jobs" not in document:  # The comparison of the whole document says so.
        return None
    rows = require(document["jobs"], ARRAY, ("jobs",), findings)
    if rows is UNKNOWN or not each_item(rows, OBJECT, ("jobs",), findings):
        return None
    recorded, expected = [row.get("id") for row in rows], [job.config["id"] for job in jobs]
    if len(rows) == len(jobs) and (recorded == expected or any(name not in recorded for name in expected)):
        return list(rows)
    report(Difference(("jobs",), recorded, expected), findings)
    return None


def check_summary(head: dict[str, Any], name: str, jobs: list[Job], findings: Findings) -> list[Any]:
    """E51: The summary has a row for each job, and their totals. Returns the jobs' recorded durations."""
    rows = rows_in_order(head, jobs, findings)
    expected = {
        "schema_version": ANY,
        "name": name,
        "manifest_sha256": ANY,
        **totals_of(jobs),
        "duration_seconds": ANY,
        "jobs": ANY,  # One at a time, below, so that only one job's identity is unpacked at once.
        "interpretation": _INTERPRETATION,
    }
    compare_summary(head, expected, findings)
    _duration(head, (), findings)
    oddities.warn_of_timestamp(head.get("created_at", MISSING), findings)
    if rows is None:
        return [UNKNOWN] * len(jobs)
    for index, (row, job) in enumerate(zip(rows, jobs, strict=True)):
        compare(row, _row(job), findings, ("jobs", index))
    return [_duration(row, ("jobs", index), findings) for index, row in enumerate(rows)]


def totals_of(jobs: list[Job]) -> dict[str, Any]:
    if any(job.decision is UNKNOWN for job in jobs):
        return dict.fromkeys(_TOTALS, UNKNOWN) | {"total_jobs": len(jobs)}
    invalid = sum(not job.decision["valid"] for job in jobs)
    accepted = sum(job.decision["accepted"] for job in jobs)
    return {
        "valid": not invalid,
        "accepted": accepted == len(jobs),
        "status": status_word(not invalid, accepted == len(jobs)),
        "accepted_jobs": accepted,
        "invalid_jobs": invalid,
        "fully_resolved_jobs": sum(job.totals["all_attempts_resolved"] for job in jobs),
        "total_jobs": len(jobs),
    }


def _row(job: Job) -> dict[str, Any]:
    decision = job.decision
    return {
        "id": job.config["id"],
        **job.identity.pick(*SHARED_MEMBERS),
        "gate": job.config["gate"],
        "decision": decision,
        "status": UNKNOWN if decision is UNKNOWN else status_word(decision["valid"], decision["accepted"]),
        "fully_resolved": job.totals["all_attempts_resolved"],
        "observed": observed(job),
        "duration_seconds": ANY,
    }


def _duration(parent: dict[str, Any], path: Pointer, findings: Findings) -> Any:
    if "duration_seconds" not in parent:
        return UNKNOWN
    return require(parent["duration_seconds"], NOT_NEGATIVE, (*path, "duration_seconds"), findings)
