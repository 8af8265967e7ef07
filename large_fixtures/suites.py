"""A suite: its configuration, plan, gate decisions, summary and JUnit report."""

import hashlib
import json
from collections.abc import Sequence
from typing import NamedTuple
from xml.etree import ElementTree

from large_fixtures.cases import Json
from large_fixtures.documents import VERSION, Files, pick, repetition_files, status_word

_OBSERVED = (
    *(f"{which}_attempts" for which in ("requested", "completed", "assessed", "invalid", "resolved")),
    *("mean_score", "assessed_resolution_rate", "variable_cases", "variable_checks"),
)


class Job(NamedTuple):
    id: str
    attempts: Sequence[Json]
    gate: Json = {}  # noqa: RUF012
    requested: int | None = None


def _planned(job: Job) -> Json:
    first = job.attempts[0]
    runtime = first["runtime"]
    return {
        "id": job.id,
        "task": first["task"]["id"],
        "candidate": f"candidates/{first['candidate_sha256'][:8]}",
        "seeds": first["seeds"],
        "attempts": job.requested or len(job.attempts),
        "cases_per_attempt": len(first["cases"]),
        "runtime": {
            "backend": runtime["backend"],
            "image": runtime["image"] or "python:3.12-slim",
            "timeout": runtime["response_timeout_seconds"],
            "case_timeout": runtime["case_timeout_seconds"],
            "output_limit": runtime["session_output_limit_bytes"],
        },
        "gate": {"min_mean_score": 1.0, "min_resolution_rate": 1.0, "required_dimensions": [], **job.gate},
    }


def _manifest(name: str, jobs: Sequence[Job], plans: list[Json]) -> str:
    def assignments(values: Json) -> list[str]:
        return [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in values.items()]

    lines = assignments({"schema_version": "evalarc.suite-config.v1", "name": name})
    for job, plan in zip(jobs, plans, strict=True):
        lines += ["", "[[jobs]]", *assignments(pick(plan, "id", "task", "candidate", "seeds", "attempts"))]
        lines += ["[jobs.runtime]", *assignments(plan["runtime"]), "[jobs.gate]", *assignments(job.gate)]
    return "\n".join(lines) + "\n"


def _decision(gate: Json, repetition: Json) -> Json:
    done, asked = repetition["completed_attempts"], repetition["requested_attempts"]
    if not repetition["valid"]:
        counts = f"{done}/{asked} attempts completed, {repetition['invalid_attempts']} invalid."
        reasons = [f"Invalid or incomplete evaluation: {counts}"]
        return {"accepted": False, "valid": False, "checks": [], "reasons": reasons}
    checks, reasons = [], []
    for name, member in (("mean_score", "mean_score"), ("resolution_rate", "assessed_resolution_rate")):
        minimum, observed = gate[f"min_{name}"], repetition[member]
        checks.append({"name": name, "minimum": minimum, "observed": observed, "passed": observed >= minimum})
        if observed < minimum:
            reasons.append(f"{name}: observed {observed}, requires >= {minimum}")
    for dimension in gate["required_dimensions"]:
        name = f"required_dimension:{dimension}"
        violations = [
            {**pick(row, "seed", "case_id"), **row["checks"][dimension]}
            for row in repetition["cases"]
            if dimension in row["checks"] and row["checks"][dimension]["passed"] < done
        ]
        checks.append({"name": name, "passed": not violations, "violations": violations})
        if violations:
            reasons.append(f"{name}: not every applicable check passed")
    return {"accepted": not reasons, "valid": True, "checks": checks, "reasons": reasons}


def _row(job: Job, gate: Json, repetition: Json) -> Json:
    decision = _decision(gate, repetition)
    return {
        "id": job.id,
        **pick(repetition, "task", "candidate_sha256", "grader_sha256", "cases_sha256", "runtime", "seeds"),
        "gate": gate,
        "decision": decision,
        "status": status_word(decision["valid"], decision["accepted"]),
        "fully_resolved": repetition["all_attempts_resolved"],
        "observed": pick(repetition, *_OBSERVED),
        "duration_seconds": round(sum(attempt["evaluation_seconds"] for attempt in job.attempts), 6),
    }


def _junit(name: str, rows: list[Json]) -> str:
    statuses = [row["status"] for row in rows]
    totals = {
        "name": name,
        "tests": str(len(rows)),
        "failures": str(statuses.count("failed")),
        "errors": str(statuses.count("environment_error")),
        "skipped": "0",
        "time": f"{sum(row['duration_seconds'] for row in rows):.6f}",
    }
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals)
    for row in rows:
        names = {"classname": f"evalarc.{row['task']['id']}", "name": row["id"]}
        case = ElementTree.SubElement(suite, "testcase", names, time=f"{row['duration_seconds']:.6f}")
        if row["status"] != "passed":
            rejected = row["status"] == "failed"
            tag, cause = ("failure", "AcceptanceGate") if rejected else ("error", "EnvironmentFailure")
            reasons = "\n".join(row["decision"]["reasons"])
            ElementTree.SubElement(case, tag, message=reasons, type=cause).text = reasons
        details = {
            **pick(row, "fully_resolved", "observed", "gate"),
            "evidence": f"jobs/{row['id']}/index.html",
        }
        ElementTree.SubElement(case, "system-out").text = json.dumps(details)
    ElementTree.indent(root)
    return f"<?xml version='1.0' encoding='utf-8'?>\n{ElementTree.tostring(root, encoding='unicode')}\n"


def suite_files(name: str, jobs: Sequence[Job]) -> Files:
    plans = [_planned(job) for job in jobs]
    manifest = _manifest(name, jobs, plans)
    heading = {"name": name, "manifest_sha256": hashlib.sha256(manifest.encode()).hexdigest()}
    files: Files = {}
    rows = []
    for job, plan in zip(jobs, plans, strict=True):
        repetition = repetition_files(job.attempts, job.requested)
        files |= {f"jobs/{job.id}/{path}": document for path, document in repetition.items()}
        rows.append(_row(job, plan["gate"], repetition["repetition.json"]))
    statuses = [row["status"] for row in rows]
    valid, accepted = "environment_error" not in statuses, set(statuses) == {"passed"}
    summary = {
        "schema_version": "evalarc.suite.v1",
        "evalarc_version": VERSION,
        "created_at": jobs[-1].attempts[-1]["created_at"],
        **heading,
        "valid": valid,
        "accepted": accepted,
        "status": status_word(valid, accepted),
        "total_jobs": len(rows),
        "accepted_jobs": statuses.count("passed"),
        "invalid_jobs": statuses.count("environment_error"),
        "fully_resolved_jobs": sum(row["fully_resolved"] for row in rows),
        "duration_seconds": round(sum(row["duration_seconds"] for row in rows) + 0.01, 6),
        "jobs": rows,
        "interpretation": (
            "Acceptance follows each job's declared gate. No score is averaged across jobs or domains. "
            "Gate acceptance does not imply full task resolution. "
            "Repeated observations use fixed public cases and are descriptive only."
        ),
    }
    plan = {
        "schema_version": "evalarc.suite-plan.v1",
        **heading,
        "jobs": plans,
        "planned_attempts": sum(plan["attempts"] for plan in plans),
        "planned_case_executions": sum(plan["attempts"] * plan["cases_per_attempt"] for plan in plans),
    }
    return {
        "suite.json": summary,
        "suite.toml": manifest,
        "plan.json": plan,
        "junit.xml": _junit(name, rows),
        **files,
    }
