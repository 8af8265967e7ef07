"""Compare the metrics that evidence records with those that a format has recomputed."""

from __future__ import annotations

import math
from collections.abc import Iterable

from stream_verify._core.findings import Findings
from stream_verify._core.runs import Metric
from stream_verify._core.text import Pointer, quote

AGREES, NOT_CHECKED = "agrees", "not_checked"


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
    """The verdict on each metric of one run. `path` is where `findings.file` records its value."""

    def __init__(self, findings: Findings, *, allow_unchecked: bool) -> None:
        self._findings = findings
        self._allow_unchecked = allow_unchecked
        self._metrics: dict[str, Metric] = {}
        self._uses: dict[str, int] = {}

    @property
    def metrics(self) -> tuple[Metric, ...]:
        """In the order of the verdicts. A name that repeats is numbered: `stderr`, `stderr#2`."""
        return tuple(self._metrics.values())

    def agree(self, name: str, recorded: object, recomputed: float) -> Metric:
        return self._add(Metric(name, recorded, recomputed, AGREES))

    def disagree(
        self, name: str, path: Pointer, recorded: object, recomputed: object, cause: str = ""
    ) -> None:
        message = f"{quote(name)} does not follow from the samples" + (f"; {cause}" if cause else "")
        self._findings.error("METRIC_MISMATCH", path, message, recorded=recorded, expected=recomputed)

    def not_checked(self, name: str, path: Pointer, recorded: object, reason: str) -> Metric:
        self._findings.warn("METRIC_NOT_CHECKED", path, f"{quote(name)} was not checked: {reason}")
        return self._add(Metric(name, recorded, None, NOT_CHECKED, reason))

    def unexplained(self, path: Pointer, message: str, recorded: object, recomputed: object) -> None:
        """A difference that a setting which is not recorded can cause, and so can tampering.

        The metrics that it touches are then `not_checked`.
        """
        report = self._findings.warn if self._allow_unchecked else self._findings.error
        report("METRIC_UNEXPLAINED", path, message, recorded=recorded, expected=recomputed)

    def _add(self, metric: Metric) -> Metric:
        name = metric.name
        while metric.name in self._metrics:
            self._uses[name] = self._uses.get(name, 1) + 1
            metric = metric._replace(name=f"{name}#{self._uses[name]}")
        self._metrics[metric.name] = metric
        return metric


def require_a_recomputed_metric(
    metrics: Iterable[Metric], findings: Findings, reason: str, *, allow_unchecked: bool
) -> None:
    """Call it last, with the metrics of all runs. After an error it would add nothing, and so is silent."""
    if not findings.error_count and all(metric.status != AGREES for metric in metrics):
        report = findings.warn if allow_unchecked else findings.error
        report("NOTHING_CHECKED", (), f"no metric could be recomputed: {reason}")
