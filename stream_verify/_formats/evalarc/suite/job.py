"""One job: its repetition must match its configuration, and its gate decides on it."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from stream_verify._core.findings import MISSING, UNKNOWN, Findings
from stream_verify._formats.evalarc import kinds
from stream_verify._formats.evalarc.exact import differences
from stream_verify._formats.evalarc.identity import Identity
from stream_verify._formats.evalarc.reducers.case_table import CaseTable, distinct
from stream_verify._formats.evalarc.reducers.outcome import passes_of_check, unpack
from stream_verify._formats.evalarc.repetition import rates
from stream_verify._formats.evalarc.rows import Claim, Expectation

_FIRST_DIMENSION_CHECK = 2


class Job(NamedTuple):
    config: dict[str, Any]
    identity: Identity
    totals: dict[str, Any]
    case_count: Any
    decision: Any


def check_against_config(
    config: dict[str, Any], identity: Identity, requested: Any, findings: Findings
) -> None:
    runtime = config["runtime"]
    wanted = {
        "task": {"id": config["task"]},
        "seeds": config["seeds"],
        "requested_attempts": config["attempts"],
        "runtime": {
            "backend": runtime["backend"],
            "image": runtime["image"] if runtime["backend"] == "docker" else None,
            "response_timeout_seconds": runtime["timeout"],
            "case_timeout_seconds": runtime["case_timeout"],
            "session_output_limit_bytes": runtime["output_limit"],
        },
    }
    found = identity.pick("task", "seeds", "runtime") | {"requested_attempts": requested}
    if found["runtime"] is not UNKNOWN and found["runtime"]["backend"] != runtime["backend"]:
        wanted["runtime"]["image"] = UNKNOWN  # It follows from the backend.
    for path, recorded, expected in differences(found, wanted):
        if recorded is not UNKNOWN and expected is not MISSING:
            findings.error(
                "CONFIG_MISMATCH",
                path,
                f"differs from {kinds.MANIFEST}",
                recorded=recorded,
                expected=expected,
            )


def check_required_dimensions(
    config: dict[str, Any], index: int, check_names: Counter[str], findings: Findings
) -> bool:
    unknown = [
        (place, name)
        for place, name in enumerate(config["gate"]["required_dimensions"])
        if name not in check_names
    ]
    for place, name in unknown:
        path = ("jobs", index, "gate", "required_dimensions", place)
        findings.error(
            "CHECK_UNKNOWN", path, "is not a check of the job's cases", file=kinds.MANIFEST, recorded=name
        )
    return not unknown


def _violations_at(total: CaseTable, dimension: str, at: int) -> list[Claim]:
    names = total.check_names[at]
    place = bisect_left(names, dimension)
    if names[place : place + 1] != (dimension,):
        return []
    # Only a valid repetition has violations, and there every attempt is assessed.
    passed, assessed = passes_of_check(total.counts[at], place)
    return [(passed, assessed)] if passed < assessed else []


def _violation_counts(total: CaseTable) -> Counter[str]:
    violations: Counter[str] = Counter()
    for (names, packed), times in distinct(total.check_names, total.counts):
        counts = unpack(packed, len(names))
        for name, passed in zip(names, counts.checks_passed, strict=True):
            violations[name] += times * (passed < counts.assessed)
    return violations


def decide(
    gate: dict[str, Any], totals: dict[str, Any], total: CaseTable, expect: Callable[[int, Expectation], Any]
) -> Any:
    """The gate's decision. `expect` is given each list of violations, by the index of its check."""
    if UNKNOWN in (totals["valid"], totals["mean_score"]):
        return UNKNOWN
    if not totals["valid"]:
        attempts = f"{totals['completed_attempts']}/{totals['requested_attempts']} attempts completed"
        reason = f"Invalid or incomplete evaluation: {attempts}, {totals['invalid_attempts']} invalid."
        return {"accepted": False, "valid": False, "checks": [], "reasons": [reason]}

    checks, reasons = [], []
    for name, observed in (
        ("mean_score", totals["mean_score"]),
        ("resolution_rate", totals["assessed_resolution_rate"]),
    ):
        minimum = gate[f"min_{name}"]
        checks.append({"name": name, "minimum": minimum, "observed": observed, "passed": observed >= minimum})
        if observed < minimum:
            reasons.append(f"{name}: observed {observed}, requires >= {minimum}")

    if gate["required_dimensions"]:
        lengths = _violation_counts(total)
        for index, dimension in enumerate(gate["required_dimensions"], _FIRST_DIMENSION_CHECK):
            name = f"required_dimension:{dimension}"
            rows = Expectation(total, lengths[dimension], partial(_violations_at, total, dimension), rates)
            checks.append({"name": name, "passed": not rows.row_count, "violations": expect(index, rows)})
            if rows.row_count:
                reasons.append(f"{name}: not every applicable check passed")
    return {"accepted": not reasons, "valid": True, "checks": checks, "reasons": reasons}
