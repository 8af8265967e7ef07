"""Check that the run finished, and that all its samples are there."""

from __future__ import annotations

from stream_verify._core.findings import Findings
from stream_verify._core.text import count_of, name_some, quote
from stream_verify._core.types import one_of, require
from stream_verify._formats.inspect import releases
from stream_verify._formats.inspect.header import Header
from stream_verify._formats.inspect.log import Log

_STATUS = one_of("started", "success", "cancelled", "error")


def check_counts(log: Log, findings: Findings) -> None:
    _check_start(log.header, findings)
    _check_status(log, findings)
    if log.samples:
        _report_unplanned(log, findings)
        if log.header.is_success:
            _check_plan_is_recorded(log.header, findings)
            _check_total(log, findings)
            _check_none_missing(log, findings)
        _check_completed(log, findings)
    _check_dataset(log, findings)
    _report_errors_and_limits(log, findings)


def _check_start(header: Header, findings: Findings) -> None:
    """I6: the run that ended is the one that started."""
    for name in ("task", "model", "run_id"):
        if header.start and (ended := header.eval[name]) != (started := header.start[name]):
            message = "is not what the log started with; rewriting the header alone can cause that"
            findings.unproven("HEADER_REWRITTEN", ("eval", name), message, recorded=ended, expected=started)


def _check_status(log: Log, findings: Findings) -> None:
    """I7: the status is a known one. A run should have succeeded, and have results and samples."""
    require(log.header.members["status"], _STATUS, ("status",), findings)
    if lack := what_is_lacking(log):
        held = f"{len(log.samples):,} of {count_of(log.plan.sample_count, 'planned sample')}"
        held = held if log.plan.is_listed else count_of(len(log.samples), "sample")
        findings.warn("RUN_INCOMPLETE", ("status",), f"{lack}; the log holds {held}")


def what_is_lacking(log: Log) -> str | None:
    if not log.header.is_success:
        return f"the run's status is {quote(str(log.header.members['status']))}"
    if not log.samples:
        return "the log was stored without its samples"
    return None if log.header.results else "the run has no metrics"


def _report_unplanned(log: Log, findings: Findings) -> None:
    """I8: each sample has a planned ID and epoch, unless the task added it while it ran."""
    if log.plan.unplanned:
        samples, names = count_of(len(log.plan.unplanned), "sample"), log.tables.name_rows(log.plan.unplanned)
        findings.warn("SAMPLES_UNPLANNED", ("samples",), f"has {samples} that it did not plan: {names}")


def _check_plan_is_recorded(header: Header, findings: Findings) -> None:
    """The header has the dataset's size and the planned IDs, if its release records them (I12)."""
    for name in ("samples", "sample_ids") if header.first_release >= releases.LISTS_SAMPLE_IDS else ():
        if header.eval["dataset"][name] is None:
            message = "is missing, though its release records it; without it, lost samples do not show"
            findings.unproven("PLAN_MISMATCH", ("eval", "dataset", name), message)


def _check_total(log: Log, findings: Findings) -> None:
    """I9: the total counts the samples, with or without those that were stopped early."""
    totals, present = log.header.totals, len(log.samples)
    if totals["logged_samples"] is not None:
        name, holds = "logged_samples", totals["logged_samples"] <= present
    else:
        name = "total_samples"
        holds = totals[name] in (None, present, present + len(log.plan.stopped))
    if not holds:
        message = "is not the number of samples in the log"
        findings.error("CLAIM_MISMATCH", ("results", name), message, recorded=totals[name], expected=present)


def _check_none_missing(log: Log, findings: Findings) -> None:
    """I10: each planned ID is present in each epoch, or was stopped early."""
    if log.plan.stopped:
        names = log.tables.name_rows(log.plan.stopped, log.tables.early_stops)
        message = f"{count_of(len(log.plan.stopped), 'sample')} did not run: {names}"
        findings.warn("SAMPLES_STOPPED_EARLY", ("results", "early_stopping"), message)
    total, accounted_for = log.header.members["total_samples"], len(log.samples) + len(log.plan.stopped)
    if log.header.totals["logged_samples"] is not None:
        if missing := describe_missing(log):
            findings.warn("RUN_INCOMPLETE", ("samples",), f"the run was drained; {missing}")
    elif missing := describe_missing(log):
        findings.error("SAMPLES_MISSING", ("samples",), missing)
    elif total is not None and total > accounted_for:  # Only this total counts the samples that a task added.
        cause = "a task that gave up samples which it added can cause that"
        path, message = ("total_samples",), f"is more than the samples in the log; {cause}"
        findings.unproven("PLAN_MISMATCH", path, message, recorded=total, expected=accounted_for)


def describe_missing(log: Log) -> str | None:
    if not log.plan.missing_samples:
        return None
    lacking = f"{log.plan.missing_samples:,} of {count_of(log.plan.sample_count, 'planned sample')}"
    return f"the log lacks {lacking}: {log.tables.name_samples(log.missing())}".removesuffix(": ")


def _check_completed(log: Log, findings: Findings) -> None:
    """I11: the completed samples are those with no error."""
    path, claim = ("results", "completed_samples"), log.header.totals["completed_samples"]
    completed = len(log.samples) - len(log.samples.errored)
    if claim in (None, completed):
        return
    if log.header.first_release < releases.COMPLETED_MEANS_NO_ERROR:
        scored = {row for scores in log.samples.scores.values() for row in scores.rows}
        if claim in (len(scored), len(scored - log.samples.errored)):
            note_older_release("`completed_samples`", releases.COMPLETED_MEANS_NO_ERROR, findings)
            return
    message = "is not the number of samples with no error"
    if log.header.is_success:
        findings.error("CLAIM_MISMATCH", path, message, recorded=claim, expected=completed)
    else:
        findings.warn("COMPLETED_MISMATCH", path, message, recorded=claim, expected=completed)


def note_older_release(what: str, change: int, findings: Findings) -> None:
    message = f"{what} is as Inspect computed it before 0.3.{change}"
    findings.note("OLDER_RELEASE_MATCHED", findings.file, message)


def expected_case_count(header: Header) -> int | None:
    """How many cases the run was set to cover. None where they were chosen by ID."""
    size, limit, shards = header.eval["dataset"]["samples"], header.config["limit"], header.eval["shards"]
    if shards and shards["selection"] in ("ids", "count"):
        return shards["sample_count"]  # type: ignore[no-any-return]
    if size is None or header.config["sample_id"] is not None:
        return None
    return len(range(size)[slice(*limit) if type(limit) is list else slice(limit)])


def _check_dataset(log: Log, findings: Findings) -> None:
    """I12: the planned cases are the dataset's, cut by the limit."""
    header, count, expected = log.header, log.plan.case_count, expected_case_count(log.header)
    size, limit = header.eval["dataset"]["samples"], header.config["limit"]
    is_known = log.plan.is_listed or not what_is_lacking(log)
    left = count if is_known or expected is None else expected
    is_chosen = header.config["sample_id"] is not None or header.eval["shards"] is not None
    if (is_chosen or limit is not None) and (size is None or left < size):
        how = "a choice of samples" if is_chosen else f"a limit of {limit}"
        whole = "" if size is None else f" of the dataset's {size:,}"
        message = f"{how} leaves {count_of(left, 'sample')}{whole}"
        findings.warn("DATASET_LIMITED", ("eval", "config"), message)
    if is_known and expected not in (None, count):
        report = findings.unproven if header.is_success and count < (expected or 0) else findings.warn
        message = "has another number of sample IDs than its size and the limit give"
        report("PLAN_MISMATCH", ("eval", "dataset"), message, recorded=count, expected=expected)


def _report_errors_and_limits(log: Log, findings: Findings) -> None:
    """I13: no sample ended in an error, or was cut short by a limit."""
    samples = count_of(len(log.samples), "sample")
    if errored := sorted(log.samples.errored):
        message = f"{len(errored):,} of {samples} ended in an error: {log.tables.name_rows(errored)}"
        findings.warn("SAMPLES_ERRORED", ("samples",), message)
    if hit := log.tables.limits_hit:
        kinds = name_some(f"{count:,} the {quote(kind)} limit" for kind, count in hit.most_common())
        findings.warn("SAMPLES_HIT_LIMIT", ("samples",), f"{hit.total():,} of {samples} hit a limit: {kinds}")
