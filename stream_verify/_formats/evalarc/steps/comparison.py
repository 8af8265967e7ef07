"""Verify a comparison: first its two evaluations, then its summary against them."""

from __future__ import annotations

from stream_verify._core.facts import Facts
from stream_verify._core.findings import UNKNOWN, Findings
from stream_verify._formats.evalarc import comparison as rules
from stream_verify._formats.evalarc import kinds
from stream_verify._formats.evalarc.agreement import Agreement
from stream_verify._formats.evalarc.evaluation import Evaluation
from stream_verify._formats.evalarc.rows import RowLists
from stream_verify._formats.evalarc.steps.evaluation import facts_of
from stream_verify._formats.evalarc.steps.in_turn import read_evaluations
from stream_verify._formats.evalarc.steps.run import Run
from stream_verify._io.interface import File


def verify_comparison(run: Run, report: File, findings: Findings) -> Facts | None:
    agreement = Agreement(may_differ=("candidate_sha256",))
    baseline, current = _read_sides(run, agreement, findings)

    summary_findings = findings.about(report.path)
    lists = RowLists(summary_findings, report.entry.size)
    expected = {}
    if agreement.cases_agree and baseline.cases and current.cases:
        expected = rules.expected_lists(baseline.cases, current.cases)
    streamed = {name: lists.expect((name,), expectation) for name, expectation in expected.items()}
    regression_count = expected["regressions"].row_count if expected else UNKNOWN

    head = run.read_summary(report, kinds.COMPARISON, rules.SELECTION, lists, summary_findings)
    if head is not None:
        rules.check_summary(
            head, agreement.identity, baseline, current, streamed, regression_count, summary_findings
        )
    findings.absorb(summary_findings)
    if findings.error_count:
        return None
    return Facts(
        kinds.COMPARISON,
        (facts_of(current),),
        {"has_regressions": regression_count > 0},
        baseline_sha256=baseline.identity["candidate_sha256"],
        regression_count=regression_count,
    )


def _read_sides(run: Run, agreement: Agreement, findings: Findings) -> list[Evaluation]:
    listed = [run.inventory.listed(name, findings) for name in (kinds.BASELINE, kinds.CURRENT)]
    sides = []

    def take(evaluation: Evaluation, own_findings: Findings) -> None:
        sides.append(rules.require_valid(evaluation, own_findings))
        agreement.add(sides[-1], own_findings)
        findings.absorb(own_findings)

    read_evaluations(run, listed, take)
    return sides
