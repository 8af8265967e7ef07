"""Recompute a task's figures from the values on its lines."""

from __future__ import annotations

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from stream_verify._core.case_values import CaseValues
from stream_verify._core.findings import Findings
from stream_verify._core.runs import MetricFacts, finite
from stream_verify._core.text import count_of, quote
from stream_verify._formats.lm_eval.aggregations import AGGREGATIONS, LineValues
from stream_verify._formats.lm_eval.samples import Samples
from stream_verify._formats.lm_eval.tasks import Claim, Task
from stream_verify._formats.metrics import MetricVerdicts, agrees
from stream_verify._runs import statistics

ACCURACIES = ("acc", "acc_norm", "acc_bytes", "acc_mutual_info", "exact_match")
_SINGLE_PRECISION = 1e-6


class Verdicts:
    """The verdicts on the figures of one task or group. `facts` are further members of `MetricFacts`."""

    def __init__(self, name: str, findings: Findings) -> None:
        self.name = name
        self.findings = findings
        self.of_metrics = MetricVerdicts(findings)

    def agree(self, key: str, recorded: Any, value: float, tolerance: float = 0, **facts: Any) -> None:
        if not matches(recorded, value, tolerance, relative=1e-9):
            message = "agrees only to single precision"
            self.findings.warn("METRIC_ROUNDED", self.path(key), message, recorded=recorded, expected=value)
        self.of_metrics.agree(key, recorded, value, **facts)

    def disagree(self, key: str, recorded: Any, value: object, cause: str) -> None:
        self.of_metrics.disagree(key, self.path(key), recorded, value, cause)

    def unexplained(self, key: str, recorded: Any, value: float, cause: str, **facts: Any) -> None:
        self.of_metrics.unexplained(key, self.path(key), recorded, value, cause, **facts)

    def skip(self, claim: Claim, reason: str, **facts: Any) -> None:
        self.of_metrics.not_checked(claim.key, self.path(claim.key), claim.value, reason, **facts)
        self.skip_stderr(claim, reason)

    def skip_stderr(self, claim: Claim, reason: str) -> None:
        if claim.stderr is not None:
            key = claim.stderr_key
            self.of_metrics.not_checked(key, self.path(key), claim.stderr, reason, is_quality=False)

    def path(self, key: str) -> tuple[str, ...]:
        return "results", self.name, key

    def metrics(self) -> list[MetricFacts]:
        """A figure is given its standard error, if that was recomputed."""
        recomputed = {metric.name: metric.recomputed for metric in self.of_metrics.metrics}
        return [
            metric._replace(standard_error=finite(recomputed.get(metric.name.replace(",", "_stderr,", 1))))
            for metric in self.of_metrics.metrics
        ]


def as_float(recorded: Any) -> Any:
    """Before 0.4.13, a figure of one of NumPy's smaller types is written as a string."""
    with suppress(ValueError, OverflowError):
        return float(recorded) if type(recorded) in (str, int) else recorded
    return recorded


def matches(recorded: Any, value: float, tolerance: float = 0, relative: float = _SINGLE_PRECISION) -> bool:
    recorded = as_float(recorded)
    is_near = type(recorded) is float and abs(recorded - value) <= tolerance
    return is_near or agrees(recorded, value, relative=relative)


def check_figures(samples: Samples, case_values: Mapping[str, CaseValues], verdicts: Verdicts) -> None:
    task, findings = samples.task, verdicts.findings
    has_bad_lines = samples.findings.file.error_count + findings.error_count
    cause = "see the other errors in its samples" if has_bad_lines else "it, or a line's value, was edited"
    for claim in task.claims:
        # L4: a figure needs a value on at least one line of its filter.
        kept = samples.filters.get(claim.filter)
        if kept and (values := kept.values[claim.metric]).rows:
            facts = {"direction": task.direction(claim.metric), "values": case_values.get(claim.key)}
            _check_figure(task, claim, values, verdicts, cause, facts)
        else:
            message = f"has no value on any line of {samples.findings.file.file}"
            findings.error("METRIC_MISMATCH", verdicts.path(claim.key), message, recorded=claim.value)
    _check_coverage(samples)


def _check_figure(
    task: Task, claim: Claim, values: LineValues, verdicts: Verdicts, cause: str, facts: dict[str, Any]
) -> None:
    name, figure, tolerance = task.aggregation(claim.metric), values.figure(), values.aggregation.tolerance
    if figure is None:
        return verdicts.skip(claim, _why_not_recomputed(name), **facts)

    is_early_median = name == "median" and task.release < (0, 4, 12)
    # L14: the figure is the aggregation of the lines' values.
    if matches(claim.value, figure, tolerance):
        verdicts.agree(claim.key, claim.value, figure, tolerance, **facts)
        if claim.metric in ACCURACIES and (figure < 0 or figure > 1):
            path, message = verdicts.path(claim.key), "is an accuracy outside 0 to 1"
            verdicts.findings.warn("ACCURACY_OUT_OF_RANGE", path, message, recorded=claim.value)
    elif is_early_median and matches(claim.value, values.cells[len(values.rows) // 2]):
        why = "it is the middle of the unsorted values, as lm-eval had it before 0.4.12"
        return verdicts.skip(claim, why, **facts)
    elif reason := _why_it_may_differ(task, claim.metric):
        verdicts.unexplained(claim.key, claim.value, figure, reason, **facts)
        return verdicts.skip_stderr(claim, reason)
    else:
        return verdicts.disagree(claim.key, claim.value, figure, cause)

    if claim.stderr is not None and name == "mean":
        return _check_stderr(task, claim, values, verdicts, cause)
    return _skip_bootstrap(claim, verdicts)


def _check_stderr(task: Task, claim: Claim, values: LineValues, verdicts: Verdicts, cause: str) -> None:
    """L15: the standard error of a mean. Of one value there is none."""
    stderr = statistics.standard_error(values.cells) if math.isfinite(as_float(claim.value)) else math.nan
    # Equal values leave a rounding error that grows with their size.
    noise = abs(as_float(claim.value)) * 1e-12
    if len(values.rows) > 1 and matches(claim.stderr, stderr, noise):
        verdicts.agree(claim.stderr_key, claim.stderr, stderr, noise, is_quality=False)
    elif reason := _why_it_may_differ(task, claim.metric):
        verdicts.unexplained(claim.stderr_key, claim.stderr, stderr, reason, is_quality=False)
    else:
        verdicts.disagree(claim.stderr_key, claim.stderr, stderr if len(values.rows) > 1 else "N/A", cause)


def _skip_bootstrap(claim: Claim, verdicts: Verdicts) -> None:
    """L16: any other standard error comes from a bootstrap, and is not checked."""
    verdicts.skip_stderr(claim, "bootstrap standard errors are not recomputed")


def _why_it_may_differ(task: Task, metric: str) -> str | None:
    """The reason, if an honest figure can be another than the one that was recomputed."""
    name = task.aggregation(metric)
    if not task.declares(metric):
        return f"`metric_list` does not declare it, so its aggregation may be another than {quote(name)}"
    return f"the task's {name} may be another function than lm-eval's" if name.endswith("()") else None


def _why_not_recomputed(aggregation: str) -> str:
    if aggregation in AGGREGATIONS:
        return f"a line's value is not one that the aggregation {quote(aggregation)} takes"
    if aggregation == "bypass":
        return "it is a placeholder, as `--predict_only` writes"
    if aggregation.endswith("()"):
        return "its aggregation is the task's own code, which is never run"
    return f"the aggregation {quote(aggregation)} is not recomputed"


def _check_coverage(samples: Samples) -> None:
    """L24: each line has each claimed metric, and lists no other. A line without one is not averaged."""
    findings = samples.findings
    for filter, kept in samples.filters.items():
        for metric, values in kept.values.items():
            if 0 < len(values.rows) < len(kept.doc_ids):
                message = (
                    f"has {quote(f'{metric},{filter}')} for only {len(values.rows):,} of "
                    f"{count_of(len(kept.doc_ids), 'document')}, and the rest count as unscored"
                )
                findings.file.warn("METRIC_INCOMPLETE", findings.samples_path, message)
    if samples.unclaimed:
        line, metric = samples.unclaimed
        message = "lists a metric that the results leave out"
        place = findings.place(line, ("metrics",))
        findings.file.warn("METRIC_UNCLAIMED", message=message, recorded=metric, **place)
