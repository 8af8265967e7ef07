"""Verify one log: its header must follow from its samples, and its scores from their events."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from stream_verify._core.facts import Facts
from stream_verify._core.findings import EvidenceError, Findings
from stream_verify._core.runs import RunFacts
from stream_verify._core.text import quote
from stream_verify._formats.inspect import KIND, releases
from stream_verify._formats.inspect.case_values import judge_by_scorers_without_figures
from stream_verify._formats.inspect.completeness import check_complete, report_unscored, score_metric
from stream_verify._formats.inspect.copies import check_copies
from stream_verify._formats.inspect.counts import check_counts, expected_case_count, what_is_lacking
from stream_verify._formats.inspect.identity import LogIdentity, identity_of
from stream_verify._formats.inspect.log import Log
from stream_verify._formats.inspect.look_ahead import Outline
from stream_verify._formats.inspect.reading import read_log
from stream_verify._formats.inspect.results import check_results
from stream_verify._formats.inspect.settings import settings_of
from stream_verify._formats.interface import Handoff
from stream_verify._formats.metrics import MetricVerdicts, require_recomputed_metrics


class VerifiedLog(NamedTuple):
    run: RunFacts | None  # None after any error but NOTHING_CHECKED
    identity: LogIdentity | None  # None if the header could not be read


def verify(handoff: Handoff, findings: Findings) -> Facts | None:
    run = verify_log(handoff, findings).run
    return None if run is None else Facts(KIND.name, (run,), case_noun="sample")


def verify_log(handoff: Handoff, findings: Findings) -> VerifiedLog:
    findings, outline, run, identity = findings.about(handoff.report), Outline(), None, None
    with findings.catching(), _refusing_deep_values():
        header, tables = read_log(handoff, outline, findings)
        identity = identity_of(header)
        log = Log(header, tables)
        is_whole = not (log.samples and log.plan.missing_samples) and not header.members["invalidated"]
        identity = identity._replace(is_complete=header.is_success and is_whole)
        run = _check(log, findings)
    if findings.error_count and releases.is_newer_than_tested(outline.producer):
        tested = f"the newest that was tested is 0.3.{releases.NEWEST_TESTED}"
        message = f"was written by Inspect {quote(str(outline.producer))}; {tested}"
        findings.note("PRODUCER_NEWER", handoff.report, message)
    return VerifiedLog(run, identity)


@contextmanager
def _refusing_deep_values() -> Iterator[None]:
    """Python can decode a value that is then too deeply nested for it to compare or print."""
    try:
        yield
    except RecursionError:
        raise EvidenceError("LIMIT_EXCEEDED", "", "a value is past this Python's limit on nesting") from None


def _check(log: Log, findings: Findings) -> RunFacts | None:
    header, builder, spec = log.header, log.tables.builder, log.header.eval
    builder.planned_attempts = header.epochs
    unlisted_cases = max(0, (expected_case_count(header) or 0) - log.plan.case_count)
    builder.missing_cases = log.plan.missing_cases + unlisted_cases

    verdicts = MetricVerdicts(findings)
    check_counts(log, findings)
    check_results(log, verdicts, findings)
    report_unscored(log, findings)
    check_complete(log, verdicts, findings)
    check_copies(log, findings)
    if findings.error_count:
        return None

    if log.tables.lacks_images:
        message = "was saved without the images in its questions, so `question_set` does not cover them"
        findings.note("IMAGES_NOT_LOGGED", findings.file, message)
    judge_by_scorers_without_figures(log)
    score_count = sum(len(scores.rows) for scores in log.samples.scores.values())
    scorers = dict.fromkeys(result.scorer for result in header.results) or log.samples.scores
    run = builder.finish(
        verdicts.metrics,
        name=spec["task"],
        task=spec["task"],
        created_at=spec["created"],
        candidate=spec["model"],
        grader=", ".join(scorers) or None,
        dataset=spec["dataset"]["name"],
        valid=header.is_success,
        score_metric=score_metric(log),
        scores_checked=log.tables.events.followed_count,
        scores_unchecked=score_count - log.tables.events.followed_count,
        settings=settings_of(header, log.declarations),
    )
    require_recomputed_metrics([run], findings, what_is_lacking(log) or "the run has none")
    return run
