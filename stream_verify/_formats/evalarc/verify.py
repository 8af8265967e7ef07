"""Verify one EvalArc handoff, as the kind that its report says it is."""

from __future__ import annotations

import os
import re

from stream_verify._core.facts import Facts
from stream_verify._core.findings import EvidenceError, Findings
from stream_verify._formats.evalarc import kinds
from stream_verify._formats.evalarc.separate import Findings as Separate
from stream_verify._formats.evalarc.steps.run import OtherKind, Run, reporting
from stream_verify._formats.interface import Handoff

_PART = re.compile(r"(?:^|/)(?:(?P<evaluation>attempts/[0-9]{4})|(?P<repetition>jobs/[^/]+))$")


def verify(handoff: Handoff, findings: Findings) -> Facts | None:
    own = Separate(keep=2000)
    try:
        kind, facts = _verify_as_its_kind(Run(handoff.reader, handoff.report), own)
        match = _PART.search(handoff.reader.source.location.replace(os.sep, "/"))
        if match and match.lastgroup == kind:
            whole = "repetition" if kind == kinds.EVALUATION else "suite"
            own.note("PART_OF_HANDOFF", ".", f"this is {match[kind]} of a {whole}, which was not checked")
        return facts
    finally:
        for finding in (*own.errors, *own.remarks.values()):
            findings.add(finding)


def _verify_as_its_kind(run: Run, findings: Findings) -> tuple[str, Facts | None]:
    """Guess the kind from the name, so that key order costs nothing. A wrong guess costs one more read."""
    kind = kinds.KIND_OF_REPORT.get(run.report_name, kinds.EVALUATION)
    try:
        return kind, _verify_as(kind, run, findings)
    except OtherKind as other:
        kind = other.kind
    run.start_over()
    try:
        return kind, _verify_as(kind, run, findings)
    except OtherKind:
        raise EvidenceError("FILE_CHANGED", run.report_name, "changed while it was being read") from None


def _verify_as(kind: str, run: Run, findings: Findings) -> Facts | None:
    # Imported here, so that a lone evaluation never waits for lxml and tomllib.
    if kind == kinds.EVALUATION:
        from stream_verify._formats.evalarc.steps.evaluation import verify_evaluation as verify
    elif kind == kinds.REPETITION:
        from stream_verify._formats.evalarc.steps.repetition import verify_repetition as verify
    elif kind == kinds.COMPARISON:
        from stream_verify._formats.evalarc.steps.comparison import verify_comparison as verify
    else:
        from stream_verify._formats.evalarc.steps.suite import verify_suite as verify

    own_findings, facts = findings.about(""), None
    with reporting(own_findings):
        if report := run.inventory.file(run.report_name, own_findings):
            facts = verify(run, report, own_findings)
    findings.absorb(own_findings)
    return facts
