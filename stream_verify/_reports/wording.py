"""The sentences that every report shares. They work from a result's JSON form."""

from __future__ import annotations

import json
from typing import Any

from stream_verify._core.findings import one_line
from stream_verify._core.result import JobRow
from stream_verify._core.text import count_of, printable

Json = dict[str, Any]
JOB_COLUMNS = ("job", "score", "gate", "resolved", "reasons")


def status_of(exit_code: int) -> str:
    return "FAIL" if exit_code else "PASS"


def headline(result: Json) -> str:
    """Do the records agree, and did the run pass?"""
    if not result["verified"]:
        return "not verified, so nothing is known about the run"
    run = ["fully resolved" if result["fully_resolved"] else "not fully resolved"]
    if not result["records_valid"]:
        run = ["not valid (an environment error, or missing attempts)"]
    if "accepted" in result:
        run.insert(0, f"{result['accepted_jobs']} of {count_of(result['total_jobs'], 'job')} accepted")
    if "has_regressions" in result:
        run.insert(0, "has regressions" if result["has_regressions"] else "no regressions")
    parts = [f"verified {result['kind']}, the records agree", f"run: {', '.join(run)}"]
    if gates := result["gates"]:
        parts.append(f"{sum(gate['met'] for gate in gates)} of {count_of(len(gates), 'condition')} met")
    return "; ".join(parts)


def job_cells(job: JobRow) -> tuple[str, ...]:
    score = "none" if job.score is None else f"{job.score:.8g}"
    return job.id, score, job.gate, "yes" if job.resolved else "no", printable("; ".join(job.reasons))


def gate_name(gate: Json) -> str:
    return printable(gate["name"] + (f" (job {gate['job']})" if gate["job"] else ""))


def gate_values(gate: Json) -> str:
    required, observed = (json.dumps(gate[name], ensure_ascii=False) for name in ("required", "observed"))
    return printable(f"required {required}, observed {observed}")


def repeats(finding: Json) -> str:
    return f" ({finding['count']:,} times)" if "count" in finding else ""


def omitted(result: Json) -> str:
    count = result["findings_omitted"]
    return f"{count_of(count, 'more finding')} not shown; raise --max-findings" if count else ""


def causes(result: Json) -> dict[str, str]:
    """Why the exit code is not 0: one line for each finding code or condition."""
    found: dict[str, str] = {}
    for finding in result["findings"]:
        if finding["severity"] == "error":
            found.setdefault(finding["code"], one_line(finding))
    for gate in result["gates"]:
        if not gate["met"]:
            found.setdefault(gate["name"], f"{gate_name(gate)}: {gate_values(gate)}")
    if result["exit_code"] == 2 and result["verified"]:
        found = {"records_valid": "conditions need valid records, and this run's are not", **found}
    return found
