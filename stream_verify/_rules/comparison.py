"""What a comparison's summary must say."""

from __future__ import annotations

from itertools import repeat
from operator import lshift, or_
from typing import Any

from stream_verify._model import kinds
from stream_verify._model.findings import MISSING, UNKNOWN, Findings
from stream_verify._reducers.case_table import CaseTable, distinct, shared
from stream_verify._reducers.outcome import CheckNames, unpack
from stream_verify._rules import oddities
from stream_verify._rules.evaluation import Evaluation
from stream_verify._rules.exact import compare_summary
from stream_verify._rules.identity import Identity
from stream_verify._rules.rows import ROWS, Expectation
from stream_verify._rules.schema import SUMMARY_HEADING
from stream_verify._sieve.choice import Selection
from stream_verify._sieve.shape import KEEP, members

LISTS = ("regressions", "improvements", "case_transitions")
SELECTION = Selection(members({**SUMMARY_HEADING, **dict.fromkeys(LISTS, ROWS)}, others=KEEP))

INTERPRETATION = (
    "Matched observed checks only. No regression is not full task resolution. "
    "Scores and fingerprints do not authenticate a report's producer."
)
# One attempt's counts are 0 or 1, so the current ones fit in the next bit of the baseline's bytes.
_BASELINE_BITS = bytes(byte & 1 for byte in range(256))


def _rows(list_name: str, names: CheckNames, both: int) -> list[dict[str, Any]]:
    return _rows_by_list(names, both)[list_name]


def _rows_by_list(names: CheckNames, both: int) -> dict[str, list[dict[str, Any]]]:
    baseline_bits = int.from_bytes(
        both.to_bytes(both.bit_length() // 8 + 1, "little").translate(_BASELINE_BITS), "little"
    )
    before, after = unpack(baseline_bits, len(names)), unpack((both - baseline_bits) >> 1, len(names))
    changes = list(zip(names, before.checks_passed, after.checks_passed, strict=True))
    regressed = [name for name, was, now in changes if was > now]
    improved = [name for name, was, now in changes if was < now]
    transition = {
        "before": before.status,
        "after": after.status,
        "regressed_checks": regressed,
        "improved_checks": improved,
    }
    return {
        "regressions": [{"check": name} for name in regressed],
        "improvements": [{"check": name} for name in improved],
        "case_transitions": [] if before == after else [transition],
    }


def expected_lists(baseline: CaseTable, current: CaseTable) -> dict[str, Expectation]:
    both = shared(map(or_, baseline.counts, map(lshift, current.counts, repeat(1))))
    lengths = dict.fromkeys(LISTS, 0)
    for (names, counts), times in distinct(baseline.check_names, both):
        for name, rows in _rows_by_list(names, counts).items():
            lengths[name] += times * len(rows)
    keys = list(baseline.each_key())
    return {name: Expectation(_rows, name, lengths[name], keys, baseline.check_names, both) for name in LISTS}


def require_valid(evaluation: Evaluation, findings: Findings) -> Evaluation:
    if evaluation.flags["valid"] is not False:
        return evaluation
    findings.error(
        "COMPARISON_INVALID", ("valid",), "has an environment error, so it cannot be compared", recorded=False
    )
    return evaluation._replace(score=UNKNOWN, tally=None, cases=None)


def check_summary(
    head: dict[str, Any],
    identity: Identity,
    baseline: Evaluation,
    current: Evaluation,
    lists: dict[str, Any],
    regression_count: Any,
    findings: Findings,
) -> None:
    scores_are_known = UNKNOWN not in (baseline.score, current.score)
    expected = {
        "schema_version": kinds.SCHEMA_VERSIONS[kinds.COMPARISON],
        **identity.pick("task", "grader_sha256", "cases_sha256", "runtime"),
        "seeds": identity.shared_with(head, "seeds"),
        "baseline": _side(baseline),
        "current": _side(current),
        "score_delta": round(current.score - baseline.score, 8) if scores_are_known else UNKNOWN,
        **{name: lists.get(name, UNKNOWN) for name in LISTS},
        "current_failed_cases": current.tally.cases - current.tally.passed_cases
        if current.tally
        else UNKNOWN,
        "has_regressions": UNKNOWN if regression_count is UNKNOWN else regression_count > 0,
        "interpretation": INTERPRETATION,
    }
    compare_summary(head, expected, findings)
    oddities.warn_of_timestamp(head.get("created_at", MISSING), findings)


def _side(evaluation: Evaluation) -> dict[str, Any]:
    return {
        **evaluation.identity.pick("candidate_sha256"),
        "score": evaluation.score,
        "resolved": evaluation.flags["resolved"],
        "created_at": evaluation.created_at,
    }
