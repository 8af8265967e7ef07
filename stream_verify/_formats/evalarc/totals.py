"""An evaluation's claims about its cases: counts, scores and flags.

A claim that merely follows from another wrong claim is not reported again.
"""

import math
from functools import reduce
from operator import add
from typing import Any

from stream_verify._core.findings import MISSING, UNKNOWN, Findings
from stream_verify._core.text import Pointer
from stream_verify._core.types import FILLED_OBJECT, FRACTION, INT, OBJECT, is_number, member
from stream_verify._formats.evalarc.exact import Difference, compare, report
from stream_verify._formats.evalarc.reducers.tally import Tally

# At its very edge, rounding decides. So to give EvalArc's verdict, weights are added with `sum`, and
# the parts of the score one by one.
TOLERANCE = 1e-8


def check_weights(head: dict[str, Any], findings: Findings) -> Any:
    """The weights by dimension, or UNKNOWN."""
    before = findings.error_count
    dimensions = member(head, "dimensions", FILLED_OBJECT, (), findings)
    weights = {}
    for name in () if dimensions is UNKNOWN else dimensions:
        if not name:
            findings.error("VALUE_INVALID", ("dimensions", name), "a dimension's name must not be empty")
        elif member(dimensions, name, OBJECT, ("dimensions",), findings) is not UNKNOWN:
            weights[name] = member(dimensions[name], "weight", FRACTION, ("dimensions", name), findings)
    if findings.error_count == before and not _is_close(total := sum(weights.values()), 1):
        findings.error(
            "WEIGHTS_SUM", ("dimensions",), "the weights must add up to 1", recorded=total, expected=1
        )
    return weights if findings.error_count == before else UNKNOWN


def check_scores(head: dict[str, Any], weights: Any, tally: Tally, findings: Findings) -> tuple[bool, bool]:
    """Whether the dimensions' counts hold, and whether the overall score does."""
    dimensions: Any = head.get("dimensions")
    if not FILLED_OBJECT.holds(dimensions) or not _names_match(dimensions, tally, findings):
        return False, False
    claims = {name: claim for name, claim in dimensions.items() if OBJECT.holds(claim)}
    counts_hold = all([_check_dimension(name, claim, tally, findings) for name, claim in claims.items()])  # noqa: C419
    if weights is UNKNOWN:
        return counts_hold, False

    recorded, expected = head.get("score", MISSING), None
    if tally.assessed_cases == tally.cases:
        parts = (weight * (tally.passed[name] / tally.total[name]) for name, weight in weights.items())
        expected = reduce(add, parts)
    if _is_close(recorded, expected):
        return counts_hold, True
    scores = [claim.get("score") for claim in claims.values()]
    claimed = (
        sum(map(math.prod, zip(weights.values(), scores, strict=True)))
        if all(map(FRACTION.holds, scores))
        else None
    )
    # When the wrong dimension scores, already reported, explain this one, it is not news.
    if not (findings.error_count and _is_close(recorded, claimed)):
        report(Difference(("score",), recorded, expected), findings)
    return counts_hold, False


def check_flags(head: dict[str, Any], flags: dict[str, Any], findings: Findings) -> bool:
    before = findings.error_count
    for name in ("valid", "resolved"):
        compare(head.get(name, MISSING), flags[name], findings, (name,))
    claimed = "environment_error" if not head.get("valid") else "passed" if head.get("resolved") else "failed"
    if findings.error_count == before or head.get("status") != claimed:
        compare(head.get("status", MISSING), flags["status"], findings, ("status",))
    return findings.error_count == before


def _names_match(dimensions: dict[str, Any], tally: Tally, findings: Findings) -> bool:
    unknown = [name for name in tally.first_case_with if name not in dimensions]
    for name in unknown:
        findings.error(
            "CHECK_UNKNOWN", ("cases", tally.first_case_with[name], "checks", name), "is not a dimension"
        )
    unused = [name for name in dimensions if name not in tally.first_case_with]
    for name in () if unknown else unused:  # Otherwise one renamed dimension would be reported twice.
        findings.error("DIMENSION_UNUSED", ("dimensions", name), "no case has this check")
    return not unknown and not unused


def _check_dimension(name: str, claim: dict[str, Any], tally: Tally, findings: Findings) -> bool:
    path: Pointer = ("dimensions", name)
    before = findings.error_count
    counts = {"total": tally.total[name], "assessed": tally.assessed[name], "passed": tally.passed[name]}
    for count, expected in counts.items():
        if member(claim, count, INT, path, findings) not in (UNKNOWN, expected):
            report(Difference((*path, count), claim[count], expected), findings)
    counts_hold = findings.error_count == before

    recorded, score = claim.get("score", MISSING), _rate(counts)
    if not _is_close(recorded, score) and (counts_hold or not _is_close(recorded, _rate(claim))):
        report(Difference((*path, "score"), recorded, score), findings)
    return counts_hold


def _rate(counts: dict[str, Any]) -> float | None:
    passed, assessed = counts.get("passed"), counts.get("assessed")
    return passed / assessed if is_number(passed) and is_number(assessed) and abs(assessed) >= 1 else None


def _is_close(recorded: Any, expected: float | None) -> bool:
    if expected is None:
        return recorded is None or recorded is MISSING
    return is_number(recorded) and abs(recorded - expected) <= TOLERANCE
