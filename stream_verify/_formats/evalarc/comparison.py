"""What a comparison's summary must say."""

from __future__ import annotations

from itertools import compress, starmap
from operator import gt, lt, ne
from typing import Any, NamedTuple

from stream_verify._core.findings import MISSING, UNKNOWN, Findings
from stream_verify._core.memo import Memo
from stream_verify._formats.evalarc import kinds, oddities
from stream_verify._formats.evalarc.evaluation import Evaluation
from stream_verify._formats.evalarc.exact import compare_summary
from stream_verify._formats.evalarc.identity import Identity
from stream_verify._formats.evalarc.reducers.case_table import CaseTable
from stream_verify._formats.evalarc.reducers.outcome import CheckNames, checks_lost, unpack
from stream_verify._formats.evalarc.rows import ROWS, Claim, Expectation
from stream_verify._formats.evalarc.schema import SUMMARY_HEADING
from stream_verify._scan.selection import Selection
from stream_verify._scan.shape import KEEP, members

LISTS = ("regressions", "improvements", "case_transitions")
SELECTION = Selection(members({**SUMMARY_HEADING, **dict.fromkeys(LISTS, ROWS)}, others=KEEP))

INTERPRETATION = (
    "Matched observed checks only. No regression is not full task resolution. "
    "Scores and fingerprints do not authenticate a report's producer."
)


class _Changes(NamedTuple):
    """The claims of one case, for each of `LISTS`."""

    regressions: list[Claim]
    improvements: list[Claim]
    case_transitions: list[Claim]


def _changes(case: tuple[CheckNames, int, int]) -> _Changes:
    """From its check names and its two counts, which differ."""
    names = case[0]
    before, after = unpack(case[1], len(names)), unpack(case[2], len(names))
    regressed = tuple(compress(names, map(gt, before.checks_passed, after.checks_passed)))
    improved = tuple(compress(names, map(lt, before.checks_passed, after.checks_passed)))
    transitions: list[Claim] = [(before.status, after.status, regressed, improved)]
    return _Changes(list(zip(regressed)), list(zip(improved)), transitions)


_CHANGES = Memo(_changes, lambda case: 500 + 100 * len(case[0]) + sum(map(len, case[0])))


def _check_row(name: str) -> dict[str, Any]:
    return {"check": name}


def _transition_row(before: str, after: str, regressed: CheckNames, improved: CheckNames) -> dict[str, Any]:
    return {
        "before": before,
        "after": after,
        "regressed_checks": [*regressed],
        "improved_checks": [*improved],
    }


def expected_lists(baseline: CaseTable, current: CaseTable) -> dict[str, Expectation]:
    names, before, after = baseline.check_names, baseline.counts, current.counts
    differs = bytes(map(ne, before, after))

    def count_lost(had: list[int], has: list[int]) -> int:
        return sum(starmap(checks_lost, compress(zip(had, has, strict=True), differs)))

    def changes_at(at: int) -> _Changes:
        return _CHANGES[names[at], before[at], after[at]] if differs[at] else _Changes([], [], [])

    return {
        "regressions": Expectation(
            baseline, count_lost(before, after), lambda at: changes_at(at).regressions, _check_row
        ),
        "improvements": Expectation(
            baseline, count_lost(after, before), lambda at: changes_at(at).improvements, _check_row
        ),
        "case_transitions": Expectation(
            baseline, sum(differs), lambda at: changes_at(at).case_transitions, _transition_row
        ),
    }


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
