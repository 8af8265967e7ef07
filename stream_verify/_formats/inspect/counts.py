"""Did the run finish, and are all its samples there?"""

from __future__ import annotations

from collections.abc import Iterator

from stream_verify._core.findings import Findings
from stream_verify._core.text import count_of, quote
from stream_verify._core.types import one_of
from stream_verify._formats.inspect import releases
from stream_verify._formats.inspect.fields import COUNT
from stream_verify._formats.inspect.log import Log
from stream_verify._formats.inspect.samples import Sample, name_samples

_STATUS = one_of("started", "success", "cancelled", "error")


def check_counts(log: Log, findings: Findings) -> None:
    _check_start(log, findings)
    _check_status(log, findings)
    if log.has_samples:
        _check_planned_ids(log, findings)
        if log.header.status == "success":
            _check_total(log, findings)
            _check_none_missing(log, findings)
        _check_completed(log, findings)
    _check_dataset(log, findings)
    _report_errors(log, findings)


def _check_start(log: Log, findings: Findings) -> None:
    """I6: the run that ended is the one that started."""
    for name in ("task", "model", "run_id") if log.start else ():
        ended, started = (part and part.members.get(name) for part in (log.header.eval, log.start))
        if ended != started:
            message = "is not what the log started with"
            findings.warn("HEADER_REWRITTEN", ("eval", name), message, recorded=ended, expected=started)


def _check_status(log: Log, findings: Findings) -> None:
    """I7: a run should have succeeded, with results and samples."""
    log.header.fields.required("status", _STATUS)
    if lack := what_is_lacking(log):
        findings.warn("RUN_INCOMPLETE", ("status",), f"{lack}; {_samples_present(log)}")


def what_is_lacking(log: Log) -> str | None:
    if log.header.status != "success":
        return f"the run's status is {quote(log.header.status)}"
    if not log.has_samples:
        return "the run did not log its samples"
    return None if log.header.rows else "the run has no metrics"


def _samples_present(log: Log) -> str:
    planned, present = _planned_count(log), log.tables.sample_count
    if planned is None:
        return f"the log holds {count_of(present, 'sample')}"
    return f"the log holds {present:,} of {count_of(planned, 'planned sample')}"


def _planned_count(log: Log) -> int | None:
    return len(log.tables.planned_ids) * log.header.epochs if log.header.lists_ids else None


def _check_planned_ids(log: Log, findings: Findings) -> None:
    """I8: each sample was planned."""
    planned = set(log.tables.planned_ids) if log.header.lists_ids else log.tables.cases
    unplanned = [
        (case_id, sample.epoch)
        for case_id, samples in log.tables.cases.items()
        for sample in samples
        if case_id not in planned or not 1 <= sample.epoch <= log.header.epochs
    ]
    if unplanned:
        message = f"has {count_of(len(unplanned), 'sample')} that it did not plan: {name_samples(unplanned)}"
        findings.warn("SAMPLES_UNPLANNED", ("samples",), message)


def _stopped_early(log: Log) -> set[tuple[str, int]]:
    return log.tables.early_stops and log.tables.early_stops - log.present_samples()


def _check_total(log: Log, findings: Findings) -> None:
    """I9: the total counts the samples, with or without those that were stopped early."""
    results, present = log.header.results, log.tables.sample_count
    logged = results.optional("logged_samples", COUNT)
    name, claim = "total_samples", results.optional("total_samples", COUNT)
    if logged is not None:
        name, claim, holds = "logged_samples", logged, logged <= present
    else:
        holds = claim in (None, present, present + len(_stopped_early(log)))
    if not holds:
        message = "is not the number of samples in the log"
        findings.error("CLAIM_MISMATCH", (*results.path, name), message, recorded=claim, expected=present)


def _check_none_missing(log: Log, findings: Findings) -> None:
    """I10: only the plan shows that samples were dropped before the metrics were computed again."""
    if stopped := sorted(_stopped_early(log)):
        message = f"{count_of(len(stopped), 'sample')} did not run: {name_samples(stopped)}"
        findings.warn("SAMPLES_STOPPED_EARLY", ("results", "early_stopping"), message)
    planned = _planned_count(log)
    if planned is None:
        return
    if missing := describe_missing(log):
        if log.header.results.members.get("logged_samples") is None:
            findings.error("SAMPLES_MISSING", ("samples",), missing)
        else:
            findings.warn("RUN_INCOMPLETE", ("samples",), f"the run was drained; {missing}")
    for part in (log.header.results, log.header.fields):
        claim = part.optional("total_samples", COUNT, planned)
        if claim != planned:
            path, message = (*part.path, "total_samples"), "is not the number of planned samples"
            findings.warn("PLAN_MISMATCH", path, message, recorded=claim, expected=planned)


def describe_missing(log: Log) -> str | None:
    planned = _planned_count(log) or 0
    count = planned - log.tables.sample_count - len(_stopped_early(log))
    if count <= 0:
        return None
    return f"the log lacks {count:,} of {count_of(planned, 'planned sample')}: {name_samples(_missing(log))}"


def _missing(log: Log) -> Iterator[tuple[str, int]]:
    accounted_for = log.present_samples() | log.tables.early_stops
    for case_id in dict.fromkeys(log.tables.planned_ids):
        for epoch in range(1, log.header.epochs + 1):
            if (case_id, epoch) not in accounted_for:
                yield case_id, epoch


def _has_error(sample: Sample) -> bool:
    return sample.error is not None


def _check_completed(log: Log, findings: Findings) -> None:
    """I11: the completed samples are those with no error."""
    path, claim = ("results", "completed_samples"), log.header.results.optional("completed_samples", COUNT)
    completed = log.tables.sample_count - log.count_samples(_has_error)
    if claim in (None, completed):
        return
    if log.header.release < releases.COMPLETED_MEANS_NO_ERROR and claim in (
        log.count_samples(lambda sample: sample.scores),
        log.count_samples(lambda sample: sample.scores and not _has_error(sample)),
    ):
        note_older_release("`completed_samples`", releases.COMPLETED_MEANS_NO_ERROR, findings)
        return
    message = "is not the number of samples with no error"
    if log.header.status == "success":
        findings.error("CLAIM_MISMATCH", path, message, recorded=claim, expected=completed)
    else:
        findings.warn("COMPLETED_MISMATCH", path, message, recorded=claim, expected=completed)


def note_older_release(what: str, change: int, findings: Findings) -> None:
    findings.note(
        "OLDER_RELEASE_MATCHED", findings.file, f"{what} is as Inspect computed it before 0.3.{change}"
    )


def _check_dataset(log: Log, findings: Findings) -> None:
    """I12: the planned cases are the dataset's, cut by the limit."""
    header = log.header
    count = len(log.tables.planned_ids if header.lists_ids else log.tables.cases)
    size = header.dataset_size
    if (header.chooses_ids or header.limit is not None) and (size is None or count < size):
        how = "a choice of IDs" if header.chooses_ids else f"a limit of {header.limit}"
        whole = "" if size is None else f" of the dataset's {size:,}"
        findings.note("DATASET_LIMITED", findings.file, f"{how} leaves {count_of(count, 'case')}{whole}")
    if size is not None and not header.chooses_ids and (header.lists_ids or not what_is_lacking(log)):
        bounds = header.limit if isinstance(header.limit, list) else [header.limit]
        expected = len(range(size)[slice(*bounds)])
        if count != expected:
            message = "has another number of cases than its size and the limit give"
            findings.warn("PLAN_MISMATCH", ("eval", "dataset"), message, recorded=count, expected=expected)


def _report_errors(log: Log, findings: Findings) -> None:
    """I13: a sample with an error mostly has no score, and so leaves the denominator."""
    if count := log.count_samples(_has_error):
        share = f"{count:,} of {count_of(log.tables.sample_count, 'sample')}"
        findings.warn(
            "SAMPLES_ERRORED", ("samples",), f"{share} ended in an error: {log.name_samples(_has_error)}"
        )
