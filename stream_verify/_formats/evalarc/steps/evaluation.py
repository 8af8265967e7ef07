"""Verify one evaluation file."""

from __future__ import annotations

from stream_verify._core.facts import Facts
from stream_verify._core.findings import MISSING, Findings
from stream_verify._core.runs import RunFacts
from stream_verify._formats.evalarc import kinds
from stream_verify._formats.evalarc.evaluation import Evaluation
from stream_verify._formats.evalarc.identity import DIGESTS
from stream_verify._formats.evalarc.inventory import Listed
from stream_verify._formats.evalarc.steps.in_turn import read_evaluations
from stream_verify._formats.evalarc.steps.run import Run
from stream_verify._io.interface import File


def verify_evaluation(run: Run, report: File, findings: Findings) -> Facts | None:
    read: list[tuple[Evaluation, Findings]] = []
    read_evaluations(run, [Listed(report, findings)], lambda *pair: read.append(pair))
    ((evaluation, own_findings),) = read
    findings.absorb(own_findings)
    return None if findings.error_count else Facts(kinds.EVALUATION, (facts_of(evaluation),))


def facts_of(evaluation: Evaluation) -> RunFacts:
    assert evaluation.tally is not None
    flags = evaluation.flags
    return RunFacts(
        valid=flags["valid"],
        resolved=flags["resolved"],
        score=None if evaluation.score is MISSING else evaluation.score,
        case_count=evaluation.tally.cases,
        distinct_assessed_attempts=int(flags["valid"]),
        unpassed_checks=evaluation.tally.unpassed,
        name="",
        task=None,
        created_at=None,
        attempts=1,
        case_pages=lambda: iter(()),
        **dict(zip(("candidate", "grader", "dataset"), evaluation.identity.pick(*DIGESTS).values())),
    )
