"""Compare the metrics that evidence records with those that a format has recomputed."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

from stream_verify._core.findings import Findings
from stream_verify._core.runs import AGREES, NOT_CHECKED, MetricFacts, RunFacts
from stream_verify._core.text import Pointer, name_some, quote, unused_name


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

    def __init__(self, findings: Findings, records: str = "samples") -> None:
        """`records` is the format's word for what the metrics follow from."""
        self._findings = findings
        self._records = records
        self._metrics: list[MetricFacts] = []
        self._uses: dict[str, int] = {}

    @property
    def metrics(self) -> tuple[MetricFacts, ...]:
        """In the order of the verdicts. A name that repeats is numbered: `stderr`, `stderr#2`."""
        return tuple(self._metrics)

    def agree(self, name: str, recorded: object, recomputed: float, **facts: Any) -> MetricFacts:
        return self._add(MetricFacts(name, recorded, recomputed, AGREES, **facts))

    def disagree(
        self, name: str, path: Pointer, recorded: object, recomputed: object, cause: str = ""
    ) -> None:
        message = f"{quote(name)} does not follow from the {self._records}" + (f"; {cause}" if cause else "")
        self._findings.error("METRIC_MISMATCH", path, message, recorded=recorded, expected=recomputed)

    def unexplained(
        self, name: str, path: Pointer, recorded: object, recomputed: object, cause: str, **facts: Any
    ) -> MetricFacts:
        """A difference that tampering can cause, and so can something that is not recorded: `cause`."""
        reason = f"it does not follow from the {self._records}; {cause}"
        message = f"{quote(name)} is unexplained: {reason}"
        self._findings.unproven("METRIC_UNEXPLAINED", path, message, recorded=recorded, expected=recomputed)
        return self.not_checked(name, path, recorded, reason, **facts)

    def not_checked(
        self, name: str, path: Pointer, recorded: object, reason: str, **facts: Any
    ) -> MetricFacts:
        self._findings.warn("METRIC_NOT_CHECKED", path, f"{quote(name)} was not checked: {reason}")
        return self._add(MetricFacts(name, recorded, None, NOT_CHECKED, reason, **facts))

    def absent(self, name: str, **facts: Any) -> MetricFacts:
        """A metric that the run declares, and has no figure for. No condition on it is met."""
        reason = "it is declared, and has no figure"
        return self._add(MetricFacts(name, None, None, NOT_CHECKED, reason, **facts))

    def _add(self, metric: MetricFacts) -> MetricFacts:
        self._metrics.append(metric._replace(name=unused_name(metric.name, self._uses)))
        return self._metrics[-1]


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
