"""Verify one log: its header must follow from its samples."""

from __future__ import annotations

from stream_verify._core.facts import Facts
from stream_verify._core.findings import Findings
from stream_verify._core.runs import RunFacts
from stream_verify._core.text import quote
from stream_verify._formats.inspect import KIND, releases
from stream_verify._formats.inspect.copies import check_copies
from stream_verify._formats.inspect.counts import check_counts, what_is_lacking
from stream_verify._formats.inspect.log import Log
from stream_verify._formats.inspect.look_ahead import Outline
from stream_verify._formats.inspect.reading import read_log
from stream_verify._formats.inspect.results import check_results
from stream_verify._formats.inspect.run import run_of
from stream_verify._formats.interface import Handoff
from stream_verify._formats.metrics import MetricVerdicts, require_recomputed_metrics


def verify(handoff: Handoff, findings: Findings) -> Facts | None:
    findings, outline, run = findings.about(handoff.report), Outline(), None
    with findings.catching():
        run = _check(read_log(handoff.reader, handoff.report, outline, findings), handoff, findings)
    if findings.error_count and releases.is_newer_than_tested(outline.producer):
        tested = f"0.3.{releases.NEWEST_TESTED}"
        message = (
            f"was written by Inspect {quote(str(outline.producer))}; the newest that was tested is {tested}"
        )
        findings.note("PRODUCER_NEWER", handoff.report, message)
    return None if run is None else Facts(KIND.name, (run,), case_noun="sample")


def _check(log: Log, handoff: Handoff, findings: Findings) -> RunFacts | None:
    verdicts = MetricVerdicts(findings)
    check_counts(log, findings)
    headline = check_results(log, verdicts, findings)
    check_copies(log, findings)

    if findings.error_count:
        return None
    run = run_of(log, headline, verdicts.metrics)
    require_recomputed_metrics([run], findings, what_is_lacking(log) or "the run has none")
    return run
