"""Verify a comparison: first its two evaluations, then its summary against them."""

from __future__ import annotations

from dataclasses import replace
from itertools import compress
from operator import gt
from typing import Any

from stream_verify._core.facts import Facts
from stream_verify._core.findings import MISSING, UNKNOWN, Findings
from stream_verify._formats.evalarc import kinds, oddities
from stream_verify._formats.evalarc.agreement import Agreement
from stream_verify._formats.evalarc.case_counts import CaseCounts, Counts
from stream_verify._formats.evalarc.evaluation import Evaluation
from stream_verify._formats.evalarc.exact import ANY, compare_summary
from stream_verify._formats.evalarc.files import Files
from stream_verify._formats.evalarc.rows import ROWS, ExpectedRows, RowLists
from stream_verify._formats.evalarc.schema import SUMMARY_HEADING
from stream_verify._io.interface import File
from stream_verify._scan.selection import Selection
from stream_verify._scan.shape import KEEP, members
from stream_verify._scan.table import Groups

_LISTS = ("regressions", "improvements", "case_transitions")
SELECTION = Selection(members({**SUMMARY_HEADING, **dict.fromkeys(_LISTS, ROWS)}, others=KEEP))

_INTERPRETATION = (
    "Matched observed checks only. No regression is not full task resolution. "
    "Scores and fingerprints do not authenticate a report's producer."
)


def verify_comparison(files: Files, report: File, findings: Findings) -> Facts | None:
    agreement = Agreement(may_differ=("candidate_sha256",))
    sides = {name: files.file(name, findings) for name in (kinds.BASELINE, kinds.CURRENT)}
    baseline, current = (_read_side(files, sides[name], agreement, findings.about(name)) for name in sides)

    in_summary = findings.about(report.path)
    lists, expected_lists = RowLists(in_summary), {}
    if agreement.cases_agree and baseline.cases and current.cases:
        expected_lists = _expected_lists(baseline.cases, current.cases)
    streamed = {name: lists.expect((name,), rows) for name, rows in expected_lists.items()}
    regression_count = expected_lists["regressions"].length if expected_lists else UNKNOWN

    if head := files.read_report(report, kinds.COMPARISON, SELECTION, lists.take, in_summary):
        _check_summary(head, agreement, baseline, current, streamed, regression_count, in_summary)
    lists.withdraw_unconcluded()
    if findings.error_count:
        return None
    return Facts(
        kinds.COMPARISON,
        (replace(baseline.as_run("baseline"), is_judged=False), current.as_run("current")),
        {"has_regressions": regression_count > 0},
        ("there are regressions" if regression_count else "there are no regressions",),
        {
            "expect_baseline": baseline.identity["candidate_sha256"],
            "require_no_regressions": regression_count,
        },
    )


def _read_side(files: Files, file: File | None, agreement: Agreement, findings: Findings) -> Evaluation:
    """E36: Both evaluations are valid."""
    side = agreement.read(files, file, findings)
    if side.flags["valid"] is False:
        message = "has an environment error, so it cannot be compared"
        findings.error("COMPARISON_INVALID", ("valid",), message, recorded=False)
        side.flags, side.score, side.cases = dict.fromkeys(side.flags, UNKNOWN), UNKNOWN, None
    agreement.add(side, findings)
    return side


def _expected_lists(baseline: CaseCounts, current: CaseCounts) -> dict[str, ExpectedRows]:
    """E37: The lists have a row for each check that changed, and for each case that did."""

    def changes(name_set: int, old: int, new: int) -> dict[str, Any]:
        before, after, names = baseline.unpack(old), current.unpack(new), baseline.index.names_in(name_set)
        return {
            "before": before.status(),
            "after": after.status(),
            "regressed_checks": list(compress(names, _lost(before, after))),
            "improved_checks": list(compress(names, _lost(after, before))),
        }

    def regressions(*cells: int) -> list[dict[str, Any]]:
        return [{"check": name} for name in changes(*cells)["regressed_checks"]]

    def improvements(*cells: int) -> list[dict[str, Any]]:
        return [{"check": name} for name in changes(*cells)["improved_checks"]]

    def transitions(name_set: int, old: int, new: int) -> list[dict[str, Any]]:
        return [changes(name_set, old, new)] if baseline.unpack(old) != current.unpack(new) else []

    regressed = improved = changed = 0
    for (old, new), cases in Groups(baseline.counts, current.counts).with_sizes():
        before, after = baseline.unpack(old), current.unpack(new)
        if before != after:
            regressed += cases * sum(_lost(before, after))
            improved += cases * sum(_lost(after, before))
            changed += cases
    columns = (baseline.name_sets, baseline.counts, current.counts)
    return {
        "regressions": ExpectedRows(baseline.index, columns, regressions, regressed),
        "improvements": ExpectedRows(baseline.index, columns, improvements, improved),
        "case_transitions": ExpectedRows(baseline.index, columns, transitions, changed),
    }


def _lost(before: Counts, after: Counts) -> list[bool]:
    """For each check, whether it went from true to false."""
    return list(map(gt, before.checks_passed, after.checks_passed))


def _check_summary(
    head: dict[str, Any],
    agreement: Agreement,
    baseline: Evaluation,
    current: Evaluation,
    lists: dict[str, Any],
    regression_count: Any,
    findings: Findings,
) -> None:
    """E38: The summary repeats what the two share, describes each, and sums up the difference."""
    scores_are_known = UNKNOWN not in (baseline.score, current.score)
    expected = {
        "schema_version": ANY,
        **agreement.identity.pick("task", "grader_sha256", "cases_sha256", "runtime"),
        "seeds": agreement.identity.shared_with(head, "seeds"),
        "baseline": _side(baseline),
        "current": _side(current),
        "score_delta": round(current.score - baseline.score, 8) if scores_are_known else UNKNOWN,
        **{name: lists.get(name, UNKNOWN) for name in _LISTS},
        "current_failed_cases": len(current.cases) - current.cases.count_passed()
        if current.cases
        else UNKNOWN,
        "has_regressions": UNKNOWN if regression_count is UNKNOWN else regression_count > 0,
        "interpretation": _INTERPRETATION,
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
