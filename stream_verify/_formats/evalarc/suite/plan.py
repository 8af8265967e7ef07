"""What plan.json must say."""

from __future__ import annotations

from typing import Any

from stream_verify._core.findings import UNKNOWN, Findings
from stream_verify._core.types import require
from stream_verify._formats.evalarc.exact import ANY, compare_summary
from stream_verify._formats.evalarc.schema import SUMMARY_HEADING
from stream_verify._formats.evalarc.suite.config import CANDIDATE_PATH
from stream_verify._formats.evalarc.suite.jobs import Job
from stream_verify._formats.evalarc.suite.summary import rows_in_order
from stream_verify._scan.selection import Selection
from stream_verify._scan.shape import KEEP, clip, members

SELECTION = Selection(members({**SUMMARY_HEADING, "manifest_sha256": clip(1024)}, others=KEEP))


def check_plan(plan: dict[str, Any], name: str, jobs: list[Job], findings: Findings) -> None:
    """E49: The plan repeats the configuration, with its defaults filled in and its cases counted."""
    rows = rows_in_order(plan, jobs, findings)
    counts_are_known = all(job.case_count is not UNKNOWN for job in jobs)
    planned = [{**job.config, "candidate": ANY, "cases_per_attempt": job.case_count} for job in jobs]
    expected = {
        "schema_version": "evalarc.suite-plan.v1",
        "name": name,
        "manifest_sha256": ANY,
        "jobs": UNKNOWN if rows is None else planned,
        "planned_attempts": sum(job.config["attempts"] for job in jobs),
        "planned_case_executions": (
            sum(job.config["attempts"] * job.case_count for job in jobs) if counts_are_known else UNKNOWN
        ),
    }
    compare_summary(plan, expected, findings)
    if rows is not None:
        _check_candidates(rows, jobs, findings)


def _check_candidates(rows: list[dict[str, Any]], jobs: list[Job], findings: Findings) -> None:
    """E50: One path means one candidate. The paths are of another machine, and are never opened."""
    first_with_path: dict[str, Job] = {}
    for index, (row, job) in enumerate(zip(rows, jobs, strict=True)):
        path, digest = ("jobs", index, "candidate"), job.identity["candidate_sha256"]
        if "candidate" not in row or UNKNOWN in (
            require(row["candidate"], CANDIDATE_PATH, path, findings),
            digest,
        ):
            continue
        first = first_with_path.setdefault(row["candidate"], job)
        if first.identity["candidate_sha256"] != digest:
            message = f"is also the candidate of job {first.config['id']}, whose candidate_sha256 differs"
            findings.error("CANDIDATE_CONFLICT", path, message, recorded=row["candidate"])
