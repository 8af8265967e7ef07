"""Recompute a task's metrics from the values on its lines."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from stream_verify._core.findings import Findings
from stream_verify._core.runs import MetricFacts
from stream_verify._core.text import count_of, quote
from stream_verify._formats.lm_eval.aggregations import AGGREGATIONS, stderr_of_mean
from stream_verify._formats.lm_eval.results import Claim, Task
from stream_verify._formats.lm_eval.samples import Samples, Values
from stream_verify._formats.metrics import MetricVerdicts, agrees

_SINGLE_PRECISION = 1e-6


class Row:
    """The verdicts on the claims in one row of `results`."""

    def __init__(self, name: str, findings: Findings) -> None:
        self.name = name
        self.findings = findings
        self._verdicts = MetricVerdicts(findings)

    @property
    def metrics(self) -> tuple[MetricFacts, ...]:
        return self._verdicts.metrics

    def agree(self, key: str, recorded: Any, value: float, tolerance: float = 0) -> None:
        if not matches(recorded, value, tolerance, relative=1e-9):
            message = "agrees only to single precision"
            self.findings.warn("METRIC_ROUNDED", self.path(key), message, recorded=recorded, expected=value)
        self._verdicts.agree(key, recorded, value)

    def disagree(self, key: str, recorded: Any, value: object, cause: str) -> None:
        self._verdicts.disagree(key, self.path(key), recorded, value, cause)

    def skip(self, key: str, recorded: Any, reason: str) -> None:
        if recorded is not None or "_stderr," not in key:
            self._verdicts.not_checked(key, self.path(key), recorded, reason)

    def skip_claim(self, claim: Claim, reason: str) -> None:
        self.skip(claim.key, claim.value, reason)
        self.skip(claim.stderr_key, claim.stderr, reason)

    def path(self, key: str) -> tuple[str, ...]:
        return "results", self.name, key


def figure(recorded: Any) -> Any:
    """Before 0.4.13, a figure of one of NumPy's smaller types is written as a string."""
    with suppress(ValueError, OverflowError):
        return float(recorded) if type(recorded) in (str, int) else recorded
    return recorded


def matches(recorded: Any, value: float, tolerance: float = 0, relative: float = _SINGLE_PRECISION) -> bool:
    recorded = figure(recorded)
    is_near = type(recorded) is float and abs(recorded - value) <= tolerance
    return is_near or agrees(recorded, value, relative=relative)


def check_claims(task: Task, samples: Samples, row: Row) -> None:
    has_bad_lines = samples.findings.error_count + row.findings.error_count
    cause = "see the other errors in its samples" if has_bad_lines else "it, or a line's value, was edited"
    for claim in task.claims:
        # L4: a claim needs a value on at least one line of its filter.
        values = (
            samples.filters[claim.filter].values[claim.metric] if claim.filter in samples.filters else None
        )
        if values and values.rows:
            _check_claim(task, claim, values, row, cause)
        else:
            message = f"has no value on any line of {samples.findings.file}"
            row.findings.error("METRIC_MISMATCH", row.path(claim.key), message, recorded=claim.value)
    _check_coverage(samples)


def _check_claim(task: Task, claim: Claim, values: Values, row: Row, cause: str) -> None:
    # L14: the value is the aggregation of the lines' values. Where none is recorded, the mean is tried.
    name, aggregation = values.aggregation_name, values.aggregation
    if aggregation is None:
        return row.skip_claim(claim, _why_not_recomputed(name))
    value = aggregation.total(values.firsts, values.seconds)
    if matches(claim.value, value, aggregation.tolerance):
        row.agree(claim.key, claim.value, value, aggregation.tolerance)
    elif name is None:
        return row.skip_claim(claim, "its aggregation is not recorded, and it is not the mean")
    elif (
        name == "median"
        and task.sample_len is None
        and matches(claim.value, values.firsts[len(values.rows) // 2])
    ):
        return row.skip_claim(
            claim, "it is the middle of the unsorted values, as lm-eval had it before 0.4.12"
        )
    else:
        return row.disagree(claim.key, claim.value, value, cause)

    # L15: the standard error of a mean. Of one value there is none.
    if claim.stderr is not None and name in ("mean", None):
        stderr = stderr_of_mean(values.firsts)
        noise = abs(value) * 1e-12  # Equal values leave a rounding error that grows with their size.
        if len(values.rows) > 1 and matches(claim.stderr, stderr, noise):
            row.agree(claim.stderr_key, claim.stderr, stderr, noise)
        elif name is None:
            row.skip(claim.stderr_key, claim.stderr, "its aggregation is not recorded")
        else:
            row.disagree(claim.stderr_key, claim.stderr, stderr if len(values.rows) > 1 else "N/A", cause)
    else:
        # L16: any other standard error comes from resampling, which is not replayed.
        row.skip(claim.stderr_key, claim.stderr, "bootstrap standard errors are not recomputed")
    return None


def _why_not_recomputed(aggregation: str | None) -> str:
    if aggregation is None or aggregation in AGGREGATIONS:
        return f"a line's value is not one that the aggregation {quote(aggregation or 'mean')} takes"
    if aggregation == "bypass":
        return "it is a placeholder, as `--predict_only` writes"
    if aggregation.rstrip("+").isidentifier():
        return f"the aggregation {quote(aggregation)} is not recomputed"
    return "its aggregation is the task's own code, which is never run"


def _check_coverage(samples: Samples) -> None:
    """L24: each line has each claimed metric, and lists no other. A line without one is not averaged."""
    for filter, kept in samples.filters.items():
        for metric, values in kept.values.items():
            if 0 < len(values.rows) < len(kept.doc_ids):
                message = (
                    f"has {quote(f'{metric},{filter}')} for only {len(values.rows):,} of "
                    f"{count_of(len(kept.doc_ids), 'document')}, and the rest do not count towards it"
                )
                samples.findings.warn("METRIC_INCOMPLETE", (), message)
    if samples.unclaimed:
        line, metric = samples.unclaimed
        message = "lists a metric that the results leave out"
        samples.findings.warn("METRIC_UNCLAIMED", ("metrics",), message, recorded=metric, line=line)
