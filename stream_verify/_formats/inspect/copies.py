"""A log states some facts twice. The copies must agree."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from stream_verify._core.findings import Findings
from stream_verify._core.text import brief_json, count_of, quote
from stream_verify._formats.inspect.log import Log
from stream_verify._formats.inspect.samples import Sample, Score, add_usage, name_samples
from stream_verify._formats.inspect.values import is_same


def check_copies(log: Log, findings: Findings) -> None:
    if log.needs_summaries and log.has_samples:
        _check_summaries(log, findings)
    _check_usage(log, findings)
    _check_edits(log, findings)
    if log.has_samples:
        _check_invalidations(log, findings)


def _check_summaries(log: Log, findings: Findings) -> None:
    """I23: the summaries have the samples' scores and errors. Of two for one sample, the last counts."""
    summaries: defaultdict[int, dict[str, Sample]] = defaultdict(dict)  # by epoch and ID
    for case_id, summary in zip(*log.tables.summaries, strict=True):
        summaries[summary.epoch][case_id] = summary
    lacking: list[tuple[str, int]] = []
    differing: list[tuple[str, int]] = []
    for epochs, ids in log.cases.items():
        for sample in epochs:
            found = [summaries[sample.epoch].pop(case_id, None) for case_id in ids]
            wrong = {summary for summary in set(found) if summary is None or not _sums_up(summary, sample)}
            for case_id, one in zip(ids, found, strict=True) if wrong else ():
                if one in wrong:
                    (differing if one else lacking).append((case_id, sample.epoch))
    extra = [(case_id, epoch) for epoch, left in summaries.items() for case_id in left]

    for samples, fault in (
        (lacking, "lacks {}"),
        (extra, "lists {} that the log does not hold"),
        (differing, "has another score or error for {}"),
    ):
        if samples:
            message = (
                f"summaries.json {fault.format(count_of(len(samples), 'sample'))}: {name_samples(samples)}"
            )
            findings.error("SUMMARY_MISMATCH", (), message)


def _sums_up(summary: Sample, sample: Sample) -> bool:
    return (
        (summary.error is None) == (sample.error is None)
        and summary.scores.keys() == sample.scores.keys()
        and all(is_same(score.value, sample.scores[name].value) for name, score in summary.scores.items())
    )


def _check_usage(log: Log, findings: Findings) -> None:
    """I24: the header's tokens and cost are the samples' sums. Early samples have none."""
    stats = log.header.fields.object("stats").members
    for kind, sums in log.tables.usage.items() if stats and log.tables.usage["model_usage"] else ():
        claims = add_usage({}, [(stats.get(kind), 1)])
        for name in claims | sums:
            claimed, summed = claims.get(name, {}), sums.get(name, {})
            for field in claimed | summed:
                claim, ours = claimed.get(field, 0), summed.get(field, 0)
                if not is_same(claim, ours):
                    path, message = ("stats", kind, name, field), "is not the sum over the samples"
                    findings.warn("USAGE_MISMATCH", path, message, recorded=claim, expected=ours)


def _check_edits(log: Log, findings: Findings) -> None:
    """I25: an edited score has the value that its history ends with."""
    count, example = 0, ""
    for ids, epoch, scorer, score in _edited_scores(log):
        which = f"{quote(scorer)} of {name_samples((case_id, epoch) for case_id in ids)}"
        last = next(
            (edit.value for edit in reversed(score.history) if edit.value != "UNCHANGED"), score.value
        )
        if not is_same(score.value, last):
            message = f"the score {which} is not the last value in its history"
            findings.error("HISTORY_MISMATCH", ("samples",), message, recorded=score.value, expected=last)
        count += len(ids)
        if not example:
            edit = score.history[-1]
            example = f"{which}, by {brief_json(edit.author)} for the reason {brief_json(edit.reason)}"
    if count:
        findings.warn("SCORES_EDITED", ("samples",), f"{count_of(count, 'score')} edited, such as {example}")


def _edited_scores(log: Log) -> Iterator[tuple[list[str], int, str, Score]]:
    for epochs, ids in log.cases.items():
        for sample in epochs:
            yield from (
                (ids, sample.epoch, name, score) for name, score in sample.scores.items() if score.history
            )


def _check_invalidations(log: Log, findings: Findings) -> None:
    """I27: the header says whether any sample is invalidated. Those that are still count."""
    count, claim = log.count_samples(lambda sample: sample.is_invalidated), log.header.is_invalidated
    if count:
        names = log.name_samples(lambda sample: sample.is_invalidated)
        message = f"{count_of(count, 'sample')} invalidated, and still counted in the metrics: {names}"
        findings.warn("SAMPLES_INVALIDATED", ("samples",), message)
    if claim != bool(count) and log.header.status != "started":
        message = "must say whether a sample is invalidated"
        findings.error("CLAIM_MISMATCH", ("invalidated",), message, recorded=claim, expected=bool(count))
