"""Verify one EvalArc handoff, as the kind that its report says it is."""

from __future__ import annotations

import os
import re

from stream_verify._core.facts import Facts
from stream_verify._core.findings import EvidenceError, Findings, TooManyErrors, crash_finding
from stream_verify._formats.evalarc import kinds
from stream_verify._formats.evalarc.files import Files
from stream_verify._formats.interface import Handoff
from stream_verify._io.interface import File

_PART = re.compile(r"(?:^|/)(?:(?P<evaluation>attempts/[0-9]{4})|(?P<repetition>jobs/[^/]+))$")


def verify(handoff: Handoff, findings: Findings) -> Facts | None:
    """Verify a report as the kind that its name suggests, or else as the kind that it declares.

    Its `schema_version` may be its last member, so the kind is first guessed from the name. A wrong guess
    always fails on that member; its findings are then dropped, and the report is read again.
    """
    files = Files(handoff)
    report = files.file(handoff.report, findings)
    if report is None:
        return None
    kind, trial = kinds.KIND_OF_REPORT.get(report.path, kinds.EVALUATION), Findings(keep=findings.keep)
    facts = _verify_as(kind, files, report, trial)
    declared = None if facts else files.declared_kind(report)
    if declared in (None, kind):
        for finding in (*trial.errors, *trial.remarks):
            findings.add(finding)
    else:
        kind = declared
        files.forget_all_but(report)
        facts = _verify_as(kind, files, report, findings)

    part = _PART.search(handoff.reader.source.location.replace(os.sep, "/"))
    if part and part.lastgroup == kind:
        whole = kinds.REPETITION if kind == kinds.EVALUATION else kinds.SUITE
        findings.note("PART_OF_HANDOFF", ".", f"this is {part[kind]} of a {whole}, which was not checked")
    return facts


def _verify_as(kind: str, files: Files, report: File, findings: Findings) -> Facts | None:
    # Imported here, so that a lone evaluation never waits for lxml and tomllib.
    if kind == kinds.EVALUATION:
        from stream_verify._formats.evalarc.evaluation import verify_evaluation as verify_kind
    elif kind == kinds.REPETITION:
        from stream_verify._formats.evalarc.repetition import verify_repetition as verify_kind
    elif kind == kinds.COMPARISON:
        from stream_verify._formats.evalarc.comparison import verify_comparison as verify_kind
    else:
        from stream_verify._formats.evalarc.suite.verify import verify_suite as verify_kind
    try:
        return verify_kind(files, report, findings)
    except (EvidenceError, TooManyErrors) as error:
        findings.add(crash_finding(error))
        return None
