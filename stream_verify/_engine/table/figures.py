"""The figure of one metric of a run, with its interval."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from stream_verify._core.case_values import CaseValues
from stream_verify._core.runs import AGREES, MetricFacts, RunFacts, finite
from stream_verify._core.types import is_number
from stream_verify._engine.table.claims.names import metric_parts
from stream_verify._engine.table.records import Figure, Interval
from stream_verify._runs import differences, statistics
from stream_verify._runs.distributions import normal_critical_value
from stream_verify._runs.significance import LEVEL, figure_interval

_LARGEST = 1e100  # Past this, the squares in a test could overflow.
# The least and the most that a metric which is no mean can be, by a part of its name
_RANGES = {
    "f1": (0.0, 1.0),
    "mcc": (-1.0, 1.0),
    **dict.fromkeys(("bleu", "chrf", "chrfplusplus"), (0.0, 100.0)),
    **dict.fromkeys(("perplexity", "wordperplexity", "byteperplexity"), (1.0, math.inf)),
    "bitsperbyte": (0.0, math.inf),
}


def figure_of(metric: MetricFacts) -> Figure | None:
    """Without its interval. None if it has no value, neither recomputed nor recorded."""
    is_higher_better = None if metric.direction is None else metric.direction == "higher"
    cases = len(metric.values.places) if metric.values else 0
    value = finite(metric.recomputed) if metric.status == AGREES else None
    if value is None:
        if isinstance(metric.recorded, int | float) and is_number(metric.recorded):
            return Figure(metric.name, float(metric.recorded), False, is_higher_better, cases)
        return None
    figure = Figure(metric.name, value, True, is_higher_better, cases, finite(metric.standard_error))
    worst = {"higher": metric.lowest, "lower": metric.highest, None: None}[metric.direction]
    return figure._replace(unscored=metric.unscored, worst=finite(worst)) if metric.unscored else figure


def numbers_of(values: CaseValues) -> Sequence[float] | None:
    """A number for each scored case, whose mean is the figure. None for a figure such as a median."""
    numbers = values.values if values.aggregate is statistics.mean else None
    if values.sums and len(values.places) > 1:
        numbers = differences.pseudo_values(values.sums)
    return numbers if numbers and math.hypot(*numbers) < _LARGEST else None


def interval_of(figure: Figure, values: CaseValues, numbers: Sequence[float] | None) -> Interval | None:
    clusters = values.clusters and [values.clusters[place] for place in values.places]
    interval = figure_interval(numbers, clusters) if numbers else None
    if interval is None or not all(map(math.isfinite, interval)):
        return None
    for part in _RANGES.keys() & metric_parts(figure.metric) if values.sums else ():
        least, most = _RANGES[part]
        if least <= figure.value <= most:
            interval = max(interval[0], least), min(interval[1], most)
    # A figure that weighs attempts is not quite the mean of its cases.
    return min(interval[0], figure.value), max(interval[1], figure.value)


def interval_of_mean(parts: Sequence[tuple[Figure, float]]) -> Interval | None:
    """For figures of different tasks, each with its share in the mean. None if one has no interval.

    The distances to each end add up as independent errors do. Unlike a sum of standard errors, that is not
    zero for a task in which every case has the same value. It is too short on the side where many small
    tasks lie near a bound, so each side is at least what the standard errors give.
    """
    centre, below, above, errors = 0.0, [], [], []
    for figure, share in parts:
        if figure.interval is None:
            return None
        centre += share * figure.value
        below.append(share * (figure.value - figure.interval[0]))
        above.append(share * (figure.interval[1] - figure.value))
        errors.append(share * (figure.standard_error or 0.0))
    margin = normal_critical_value(LEVEL) * math.hypot(*errors)
    down, up = (min(max(math.hypot(*side), margin), sum(side)) for side in (below, above))
    return centre - down, centre + up


def figure_of_runs(figures: Sequence[Figure]) -> Figure:
    """Their mean. Runs on the same questions are not independent, so it is no surer than one of them."""
    mean = statistics.mean
    ends = [figure.interval for figure in figures if figure.interval]
    errors = [figure.standard_error for figure in figures if figure.standard_error is not None]
    lows, highs = [low for low, _ in ends], [high for _, high in ends]
    return figures[0]._replace(
        value=mean([figure.value for figure in figures]),
        cases=max(figure.cases for figure in figures),
        standard_error=mean(errors) if len(errors) == len(figures) else None,
        interval=(mean(lows), mean(highs)) if len(ends) == len(figures) else None,
        unscored=sum(figure.unscored for figure in figures),
        worst=None,
        unchecked_spreads=(),
    )


def shares_of(metric: MetricFacts, runs: Mapping[str, RunFacts]) -> dict[str, float]:
    """The share of each task in a group's mean, through any groups between. Empty if it is no such mean."""
    whole, shares = sum(metric.parts.values()), dict[str, float]()
    for name, weight in metric.parts.items():
        member = runs.get(name)
        if member is None or not whole:
            return {}
        inner = {name: 1.0}
        if member.is_group:
            same = [each for each in member.metrics if each.name == metric.name]
            if not (inner := shares_of(same[0], runs) if same else {}):
                return {}
        for task, share in inner.items():
            shares[task] = shares.get(task, 0.0) + share * weight / whole
    return {task: share for task, share in shares.items() if share}


def group_figure(figure: Figure, members: Mapping[str, Figure], shares: Mapping[str, float]) -> Figure:
    """`members` has the figure of the same metric in each task of the group, by the name of its run."""
    is_mean = shares and shares.keys() <= members.keys()
    return figure._replace(
        cases=sum(member.cases for member in members.values()),
        interval=interval_of_mean([(members[name], shares[name]) for name in shares]) if is_mean else None,
    )


def recomputed_figures(runs: Sequence[RunFacts]) -> dict[str, list[Figure]]:
    """Those of every quality metric, with their intervals, by the name of the run."""
    by_name = {run.name: run for run in runs}
    figures: dict[str, dict[str, Figure]] = {run.name: {} for run in runs}
    for run in sorted(runs, key=lambda run: run.is_group):
        for metric in run.quality_metrics():
            figure = figure_of(metric)
            if not (figure and figure.checked):
                continue
            if run.members:
                members = {
                    name: each for name in run.members if (each := figures.get(name, {}).get(metric.name))
                }
                figure = group_figure(figure, members, shares_of(metric, by_name))
            elif metric.values:
                figure = figure._replace(
                    interval=interval_of(figure, metric.values, numbers_of(metric.values))
                )
            figures[run.name][metric.name] = figure
    return {name: list(own.values()) for name, own in figures.items()}
