"""Compare the metrics that evidence records with those that a format has recomputed."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

from stream_verify._core.findings import Findings
from stream_verify._core.runs import AGREES, NOT_CHECKED, MetricFacts, RunFacts
from stream_verify._core.text import Pointer, name_some, quote


def agrees(recorded: object, recomputed: float, *, relative: float = 1e-9) -> bool:
    """Whether they differ by no more than the order of a sum explains. NaN agrees with NaN."""
    if isinstance(recorded, bool) or not isinstance(recorded, int | float):
        return False
    try:
        both_nan = math.isnan(recorded) and math.isnan(recomputed)
        return both_nan or math.isclose(recorded, recomputed, rel_tol=relative, abs_tol=1e-12)
    except OverflowError:  # an integer that no float can hold
        return False


class MetricVerdicts:
    """The verdict on each metric of one run.

    `path` is where `findings.file` records a metric's value. `facts` are further members of `MetricFacts`,
    such as `is_quality`, `direction` and `values`.
    """

    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self._metrics: dict[str, MetricFacts] = {}
        self._uses: dict[str, int] = {}

    @property
    def metrics(self) -> tuple[MetricFacts, ...]:
        """In the order of the verdicts. A name that repeats is numbered: `stderr`, `stderr#2`."""
        return tuple(self._metrics.values())

    def agree(self, name: str, recorded: object, recomputed: float, **facts: Any) -> MetricFacts:
        return self._add(MetricFacts(name, recorded, recomputed, AGREES, **facts))

    def disagree(
        self, name: str, path: Pointer, recorded: object, recomputed: object, cause: str = ""
    ) -> None:
        message = f"{quote(name)} does not follow from the samples" + (f"; {cause}" if cause else "")
        self._findings.error("METRIC_MISMATCH", path, message, recorded=recorded, expected=recomputed)

    def not_checked(
        self, name: str, path: Pointer, recorded: object, reason: str, **facts: Any
    ) -> MetricFacts:
        self._findings.warn("METRIC_NOT_CHECKED", path, f"{quote(name)} was not checked: {reason}")
        return self._add(MetricFacts(name, recorded, None, NOT_CHECKED, reason, **facts))

    def absent(self, name: str, **facts: Any) -> MetricFacts:
        """A metric that the run declares, and has no figure for. No condition on it is met."""
        return self._add(
            MetricFacts(name, None, None, NOT_CHECKED, "it is declared, and has no figure", **facts)
        )

    def unexplained(self, path: Pointer, message: str, recorded: object, recomputed: object) -> None:
        """A difference that a setting which is not recorded can cause, and so can tampering.

        The metrics that it touches are then `not_checked`.
        """
        self._findings.unproven("METRIC_UNEXPLAINED", path, message, recorded=recorded, expected=recomputed)

    def _add(self, metric: MetricFacts) -> MetricFacts:
        name = metric.name
        while metric.name in self._metrics:
            self._uses[name] = self._uses.get(name, 1) + 1
            metric = metric._replace(name=f"{name}#{self._uses[name]}")
        self._metrics[metric.name] = metric
        return metric


def require_recomputed_metrics(runs: Iterable[RunFacts], findings: Findings, reason: str) -> None:
    """Each run but a group needs a recomputed quality metric. `reason` is for a run that has no metric.

    Call it last, and only if there is no error. Then return the facts even if it adds one, so that the
    result can show what was recorded.
    """
    tasks = [run for run in runs if not run.is_group]
    unchecked = [run for run in tasks if all(metric.status != AGREES for metric in run.quality_metrics())]
    if unchecked or not tasks:
        metric = next((metric for run in unchecked[:1] for metric in run.quality_metrics()), None)
        which = f" for {name_some(quote(run.name) for run in unchecked)}" if len(tasks) > 1 else ""
        why = f"{quote(metric.name)}, for one: {metric.reason}" if metric else reason
        findings.unproven("NOTHING_CHECKED", (), f"no quality metric could be recomputed{which}: {why}")
