"""Complete a run from its metrics: its score, its totals, and what unscored attempts could change."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any

from stream_verify._core.runs import AGREES, Direction, MetricFacts, RunFacts, finite
from stream_verify._core.urls import hide_secrets
from stream_verify._runs import statistics
from stream_verify._runs.case_table import CaseTable

_NAMES = ("name", "task", "created_at", "candidate", "grader", "dataset", "job", "score_metric")


def named_run(metrics: Iterable[MetricFacts], **identity: Any) -> RunFacts:
    """A run with these metrics and no cases. No name in it holds the secret of a URL."""
    identity |= {key: hide_secrets(identity[key]) for key in _NAMES if identity.get(key)}
    run = RunFacts(**identity, metrics=tuple(map(_with_bounds, metrics)))
    quality = run.quality_metrics()
    score = next((metric for metric in quality if metric.name == run.score_metric), quality and quality[0])
    run.score_metric, run.score = (score.name, finite(score.recomputed)) if score else (None, None)
    return run


def _with_bounds(metric: MetricFacts) -> MetricFacts:
    figure, values = finite(metric.recomputed), metric.values
    metric = metric._replace(name=hide_secrets(metric.name), lowest=figure, highest=figure)
    if values is None:
        return metric
    metric = metric._replace(planned=values.planned, unscored=values.unscored)
    is_figure_of_values = metric.is_quality and figure is not None
    is_mean = is_figure_of_values and values.aggregate is statistics.mean and not values.weights
    if metric.standard_error is None and is_mean and values.values:
        clusters = values.clusters and list(map(values.clusters.__getitem__, values.places))
        metric = metric._replace(standard_error=statistics.standard_error(values.values, clusters))
    if not values.unscored:
        return metric
    if figure is None or not is_figure_of_values or values.bounds is None:
        return metric._replace(lowest=None, highest=None)
    return metric._replace(lowest=min(values.bounds[0], figure), highest=max(values.bounds[1], figure))


def group_run(metrics: Iterable[MetricFacts], members: Sequence[RunFacts], **identity: Any) -> RunFacts:
    """A run that sums up `members`, its tasks at any depth. Each of its means says which `parts` it has."""
    run = named_run(metrics, **identity, members=tuple(sorted({member.name for member in members})))
    by_name = {member.name: {metric.name: metric for metric in member.metrics} for member in members}
    run.metrics = tuple(_with_bounds_of_parts(metric, by_name) for metric in run.metrics)
    run.planned = sum(member.planned for member in members)
    run.unscored = sum(member.unscored for member in members)
    run.resolved = bool(members) and all(member.resolved for member in members)
    return run


def _with_bounds_of_parts(
    metric: MetricFacts, members: Mapping[str, Mapping[str, MetricFacts]]
) -> MetricFacts:
    own = {name: metrics[metric.name] for name, metrics in members.items() if metric.name in metrics}
    planned, unscored = (sum(getattr(part, key) for part in own.values()) for key in ("planned", "unscored"))
    if not unscored:
        return metric._replace(planned=planned)
    weights = {hide_secrets(name): weight for name, weight in metric.parts.items()}

    # A member with no value at all has no weight in the figure, so its worst effect is not known.
    has_all_parts = all(name in weights for name, part in own.items() if part.unscored)
    is_mean = metric.status == AGREES and metric.is_quality and has_all_parts and any(weights.values())

    def weighted(bound: str) -> float | None:
        figures: list[Any] = [getattr(own[name], bound) if name in own else None for name in weights]
        is_known = is_mean and None not in figures
        return statistics.weighted_mean(figures, list(weights.values())) if is_known else None

    return metric._replace(
        planned=planned, unscored=unscored, lowest=weighted("lowest"), highest=weighted("highest")
    )


def judged(run: RunFacts, directions: Mapping[str, Direction]) -> RunFacts:
    """The run with its cases judged, after giving some metrics the direction that the receiver set."""
    metrics = tuple(
        each._replace(direction=directions.get(each.name, each.direction)) for each in run.metrics
    )
    run = replace(run, metrics=metrics)
    if not isinstance(run.cases, CaseTable):
        return run
    scorers: dict[Direction | None, set[str]] = {"higher": set(), "lower": set(), None: set()}
    for metric in run.quality_metrics():
        if metric.values:
            scorers[metric.direction].add(metric.values.name)
    table, score = copy(run.cases), run.metric_of_score()
    totals = table.judge(scorers["lower"] - scorers["higher"], score)
    if score and score.values and score.values.scope is None:
        totals = totals._replace(cases_scored=len(score.values.places))
    unscored = max([run.planned - table.count_scored_attempts(), *(metric.unscored for metric in metrics)])
    totals = totals._replace(resolved=totals.resolved and run.valid)
    if run.unread_metrics():
        totals = totals._replace(resolved=False, resolution_rate=None)
    return replace(run, cases=table, unscored=unscored, **totals._asdict())
