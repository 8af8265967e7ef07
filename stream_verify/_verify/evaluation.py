"""Verify one evaluation file."""

from __future__ import annotations

from stream_verify._model import kinds
from stream_verify._model.facts import Facts, RunFacts
from stream_verify._model.findings import MISSING, Findings
from stream_verify._readers.json_file import sieve_file
from stream_verify._readers.values import decode_head
from stream_verify._rules.case import CaseStream
from stream_verify._rules.evaluation import SELECTION, Evaluation, check_evaluation
from stream_verify._rules.identity import DIGESTS, Identity
from stream_verify._sources.interface import File
from stream_verify._sources.inventory import Listed
from stream_verify._verify.run import Run, reporting


def verify_evaluation(run: Run, report: File, findings: Findings) -> Facts | None:
    evaluation, own_findings = read_evaluation(run, Listed(report, findings))
    findings.absorb(own_findings)
    return None if findings.error_count else Facts(kinds.EVALUATION, (facts_of(evaluation),))


def read_evaluation(run: Run, listed: Listed) -> tuple[Evaluation, Findings]:
    """It may run on any thread, so it has findings of its own."""
    file = listed.file
    if file is None:
        return Evaluation("", Identity()), listed.findings
    findings = listed.findings.about(file.path)
    with reporting(findings), run.guessing(file, kinds.EVALUATION):
        stream = CaseStream(findings.about(file.path), file.entry.size)
        text = sieve_file(run.meter, file, SELECTION, stream.take)
        with run.heavy_work:
            head = decode_head(text, file.path)
            run.check_guess(head, file, kinds.EVALUATION)
            return check_evaluation(head, stream, findings), findings
    return Evaluation(file.path, Identity()), findings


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
        **evaluation.identity.pick(*DIGESTS),
    )
