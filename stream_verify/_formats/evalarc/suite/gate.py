"""What a job's gate must decide."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable
from typing import Any

from stream_verify._core.findings import UNKNOWN
from stream_verify._formats.evalarc.case_counts import CaseCounts
from stream_verify._formats.evalarc.repetition import rates
from stream_verify._formats.evalarc.rows import ExpectedRows
from stream_verify._scan.table import Groups


def decide(
    gate: dict[str, Any],
    totals: dict[str, Any],
    cases: CaseCounts,
    expect: Callable[[int, ExpectedRows], Any],
) -> Any:
    """Recompute a job's decision. `expect` is given each list of violations, with its check's index."""
    if UNKNOWN in (totals["valid"], totals["mean_score"]):
        return UNKNOWN
    # E46: A repetition that is not valid gets no checks.
    if not totals["valid"]:
        attempts = f"{totals['completed_attempts']}/{totals['requested_attempts']} attempts completed"
        reason = f"Invalid or incomplete evaluation: {attempts}, {totals['invalid_attempts']} invalid."
        return {"accepted": False, "valid": False, "checks": [], "reasons": [reason]}

    # E47: The mean score and the resolution rate reach their minimums.
    checks, reasons = [], []
    for name, observed in (
        ("mean_score", totals["mean_score"]),
        ("resolution_rate", totals["assessed_resolution_rate"]),
    ):
        minimum = gate[f"min_{name}"]
        checks.append({"name": name, "minimum": minimum, "observed": observed, "passed": observed >= minimum})
        if observed < minimum:
            reasons.append(f"{name}: observed {observed}, requires >= {minimum}")

    # E48: A case violates a required dimension when that check failed in any attempt.
    required = gate["required_dimensions"]
    violation_counts = _count_violations(cases) if required else []
    for dimension, code in zip(required, cases.index.name_codes(required), strict=True):
        name, count = f"required_dimension:{dimension}", violation_counts[code]
        violations = expect(len(checks), _expected_violations(cases, dimension, count))
        checks.append({"name": name, "passed": not count, "violations": violations})
        if count:
            reasons.append(f"{name}: not every applicable check passed")
    return {"accepted": not reasons, "valid": True, "checks": checks, "reasons": reasons}


def _count_violations(cases: CaseCounts) -> list[int]:
    """How many violations each check has, by the code of its name."""
    violations = [0] * len(cases.index.names)
    for (name_set, counts), size in Groups(cases.name_sets, cases.counts).with_sizes():
        for code, passed in zip(
            cases.index.codes_in(name_set), cases.unpack(counts).checks_passed, strict=True
        ):
            violations[code] += size * (passed < cases.attempts)
    return violations


def _expected_violations(cases: CaseCounts, dimension: str, count: int) -> ExpectedRows:
    def rows_of(name_set: int, counts: int) -> list[dict[str, Any]]:
        codes = cases.index.codes_in(name_set)
        place = bisect_left(codes, dimension, key=cases.index.name)
        if place == len(codes) or cases.index.name(codes[place]) != dimension:
            return []
        passed = cases.unpack(counts).checks_passed[place]
        return [rates(passed, cases.attempts)] if passed < cases.attempts else []

    return ExpectedRows(cases.index, (cases.name_sets, cases.counts), rows_of, count)
