"""Give metrics the direction that the receiver set."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from stream_verify._core.findings import Findings, UsageError
from stream_verify._core.runs import Direction, RunFacts, names_metric
from stream_verify._core.text import quote

KEYS: dict[str, Direction] = {"lower_is_better": "lower", "higher_is_better": "higher"}


def directed(run: RunFacts, asked: Sequence[Mapping[str, Any]]) -> RunFacts:
    """The run, judged again with the directions in `asked`: the flags, and the policy's sections for it."""
    directions: dict[str, Direction] = {}
    for key, direction in KEYS.items():
        patterns = [pattern for values in asked for pattern in values.get(key, ())]
        for metric in run.metrics if patterns else ():
            is_named = metric.is_quality and names_metric(patterns, run.name, metric.name)
            if is_named and directions.setdefault(metric.name, direction) != direction:
                raise UsageError(f"both lower and higher are said to be better for {quote(metric.name)}")
    if not directions:
        return run
    from stream_verify._runs.judging import judged

    return judged(run, directions)


def warn_of_unused(values: Mapping[str, Any], runs: Sequence[RunFacts], findings: Findings) -> None:
    """Warn of a name that fits no metric. If it is misspelt, a metric keeps the wrong direction."""
    for pattern in (pattern for key in KEYS for pattern in values.get(key, ())):
        if not any(names_metric([pattern], run.name, metric.name) for run in runs for metric in run.metrics):
            findings.warn(
                "DIRECTION_UNUSED", (), f"you set a direction for {quote(pattern)}, which is no metric"
            )
