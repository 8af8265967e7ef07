"""The sentences that every report shares. They work from a result's JSON form."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from typing import Any

from stream_verify._core.findings import one_line
from stream_verify._core.text import count_of, printable, quote, shorten

Json = dict[str, Any]
INVALID = "an error of its environment, or it did not finish"
_PLAIN_NAME = re.compile(r"\w[\w./,:@+-]{0,199}")


def status_of(exit_code: int) -> str:
    return "FAIL" if exit_code else "PASS"


def headline(result: Json) -> str:
    """Do the records agree, and are the receiver's conditions met? It says nothing else about the run."""
    if not result["verified"]:
        from stream_verify._reports.codes import CODES

        errors = [finding for finding in result["findings"] if finding["severity"] == "error"]
        headlines = {CODES[error["code"]].headline for error in errors}
        return headlines.pop() if len(headlines) == 1 else CODES["CLAIM_MISMATCH"].headline
    metrics = [metric for run in result["runs"] for metric in run["metrics"]]
    recomputed = sum(metric["status"] == "agrees" for metric in metrics)
    parts = [f"verified {result['kind']}: the records agree"]
    if metrics:
        parts.append(f"{recomputed:,} of {count_of(len(metrics), 'metric')} recomputed")
    if result["exit_code"] == 2:
        return "; ".join([*parts, "your conditions cannot judge a run that is not valid"])
    return "; ".join([*parts, conditions_met(result["gates"])])


def conditions_met(gates: list[Json]) -> str:
    if not gates:
        return "you set no condition on the outcome"
    return f"{sum(gate['met'] for gate in gates):,} of {count_of(len(gates), 'condition')} met"


def outcome(result: Json) -> str:
    """Was the run good?"""
    parts = ["every case passed" if result["fully_resolved"] else "not every case passed"]
    if all(run["cases_passed"] is None for run in result["runs"]):
        parts = [
            "its cases neither pass nor fail" if any(run["cases"] for run in result["runs"]) else "no cases"
        ]
    if not result["records_valid"]:
        parts = [f"NOT VALID ({INVALID})"]
    if "accepted" in result:
        jobs = count_of(result["total_jobs"], "job")
        parts.append(f"the sender's gates accepted {result['accepted_jobs']} of {jobs}")
    if "has_regressions" in result:
        parts.append("there are regressions" if result["has_regressions"] else "there are no regressions")
    return "; ".join(parts)


def name(text: object) -> str:
    """A name from evidence. It is quoted unless it is plain, so that it cannot start a CI command."""
    return str(text) if _PLAIN_NAME.fullmatch(str(text)) else quote(str(text))


def names(texts: Iterable[object]) -> str:
    return shorten(", ".join(map(name, texts)))


def number(value: float | None) -> str:
    return "none" if value is None else f"{value:.8g}"


def case_name(case: Json) -> str:
    return name(case["case_id"]) + ("" if case["seed"] is None else f" (seed {shorten(str(case['seed']))})")


def gate_name(gate: Json) -> str:
    return str(gate["name"]) + (f" ({name(gate['job'])})" if gate["job"] else "")


def gate_values(gate: Json) -> str:
    required, observed = (json.dumps(gate[key], ensure_ascii=False) for key in ("required", "observed"))
    found = f"but {gate['reason']}" if "reason" in gate else f"observed {observed}"
    return printable(f"required {required}, {found}")


def gate_cases(gate: Json) -> str:
    return f"cases: {', '.join(map(case_name, gate['cases']))}" if "cases" in gate else ""


def gate_line(gate: Json) -> str:
    return "; ".join(filter(None, (gate_values(gate), gate_cases(gate))))


def pins_held(result: Json) -> str:
    """So that a pin which was forgotten does not look like one that held."""
    return ", ".join(dict.fromkeys(expectation["name"] for expectation in result["expectations"]))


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
            found.setdefault(
                gate["name"], (f"{name(gate['job'])}: " if gate["job"] else "") + gate_line(gate)
            )
    if result["exit_code"] == 2 and result["verified"]:
        found = {"records_valid": f"conditions cannot judge a run that is not valid ({INVALID})", **found}
    return found
