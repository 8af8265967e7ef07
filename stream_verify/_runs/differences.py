"""The differences between two runs, new minus old, as units that chance moves independently.

A unit is a case, or a cluster of cases where the evidence declares clusters. `significance.py` tests them.
"""

from __future__ import annotations

import math
from array import array
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import repeat
from operator import sub
from typing import NamedTuple

from stream_verify._runs.statistics import mean, total

Numbers = Sequence[float]
Clusters = Sequence[Hashable] | None  # the cluster of each case


class Differences(NamedTuple):
    """The weighted mean of `values` is the difference between the two figures."""

    values: Numbers  # for each unit
    weights: Numbers | None  # None when all are equal
    span: float  # how far one unit's value could move, which is never 0
    cases: int
    is_clustered: bool
    # For a figure that is no mean: the units whose sums differ. Its `values` do not show that.
    changed: int | None = None


def of_means(old: Numbers, new: Numbers, clusters: Clusters = None) -> Differences:
    """For a metric that is the mean of its cases' values. There is at least one case, and no NaN."""
    values: Numbers = array("d", map(sub, new, old))
    weights = None
    if clusters is not None:
        (totals,), weights = _by_cluster([values], clusters)
        values = array("d", (each / size for each, size in zip(totals, weights, strict=True)))
    return Differences(values, weights, span_of(old, new), len(old), clusters is not None)


def of_sums(
    old: Sequence[Numbers],
    new: Sequence[Numbers],
    old_figure: Callable[[Numbers], float],
    new_figure: Callable[[Numbers], float],
    clusters: Clusters = None,
) -> Differences:
    """The paired jackknife, for a metric that is a function of some running sums, such as F1.

    `old` and `new` have a column for each sum, with what each case adds to it.
    """
    cases = len(old[0])
    if clusters is not None:
        old, new = _by_cluster(old, clusters)[0], _by_cluster(new, clusters)[0]
    before, after = pseudo_values(old, old_figure), pseudo_values(new, new_figure)
    changed = sum(map(tuple.__ne__, zip(*old, strict=True), zip(*new, strict=True)))
    differences = of_means(before, after)
    return differences._replace(cases=cases, is_clustered=clusters is not None, changed=changed)


def pseudo_values(columns: Sequence[Numbers], figure: Callable[[Numbers], float]) -> Numbers:
    """A value for each row, whose mean is the figure and whose standard error is the jackknife's."""
    sums, count = list(map(total, columns)), len(columns[0])
    whole = figure(sums)
    if count == 1:
        return [whole]
    without = array("d", (figure(list(map(sub, sums, row))) for row in zip(*columns, strict=True)))
    centre = mean(without)
    return array("d", (whole + (count - 1) * (centre - each) for each in without))


def pooled(parts: Iterable[tuple[Differences, float]]) -> Differences:
    """For a weighted mean of several tasks' figures. Each part comes with its task's weight."""
    values, weights, tasks = array("d"), array("d"), []
    for task, weight in parts:
        sizes = task.weights or array("d", repeat(1.0, len(task.values)))
        values.extend(task.values)
        weights.extend(map((weight / total(sizes)).__mul__, sizes))
        tasks.append(task)
    changed = None
    if any(task.changed is not None for task in tasks):
        changed = sum(sum(map(bool, task.values)) if task.changed is None else task.changed for task in tasks)
    return Differences(
        values,
        None if math.isclose(min(weights), max(weights)) else weights,
        max(task.span for task in tasks),
        sum(task.cases for task in tasks),
        any(task.is_clustered for task in tasks),
        changed,
    )


def span_of(*columns: Numbers) -> float:
    """The width of the scale that these values lie on: 0 to 1 if they fit that, or else their own range."""
    least, most = min(map(min, columns)), max(map(max, columns))
    return 1.0 if least >= 0 and most <= 1 else (most - least) or abs(most)


def _by_cluster(columns: Sequence[Numbers], clusters: Sequence[Hashable]) -> tuple[list[Numbers], Numbers]:
    """Each column's total in each cluster, and the size of each cluster."""
    sizes = Counter(clusters)
    result: list[Numbers] = []
    for column in columns:
        totals = dict.fromkeys(sizes, 0.0)
        for cluster, value in zip(clusters, column, strict=True):
            totals[cluster] += value
        result.append(array("d", totals.values()))
    return result, array("d", sizes.values())
