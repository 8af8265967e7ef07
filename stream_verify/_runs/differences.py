"""The differences between two runs, new minus old, as units that chance moves independently.

A unit is a case, or a cluster of cases where the evidence declares clusters. `significance.py` tests them.
"""

from __future__ import annotations

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache
from itertools import compress, repeat
from operator import ne, sub, truediv
from typing import NamedTuple

from stream_verify._core.case_values import RunningSums
from stream_verify._runs.statistics import mean, total

_MANY_SUMS = 100  # as in an F1 over dozens of classes
_BLOCKS = 200
_ROWS_REMEMBERED = 4096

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


def of_means(
    old: Numbers, new: Numbers, clusters: Clusters = None, *, are_shares: bool = False
) -> Differences:
    """For a metric that is the mean of its cases' values. There is at least one case, and no NaN."""
    values: Numbers = array("d", map(sub, new, old))
    weights = None
    if clusters is not None:
        sizes = Counter(clusters)
        totals = dict.fromkeys(sizes, 0.0)
        for cluster, value in zip(clusters, values, strict=True):
            totals[cluster] += value
        weights = array("d", sizes.values())
        values = array("d", map(truediv, totals.values(), weights))
    return Differences(
        values, weights, 1.0 if are_shares else span_of(old, new), len(old), clusters is not None
    )


def of_sums(old: RunningSums, new: RunningSums, clusters: Clusters = None) -> Differences:
    """The paired jackknife, for a metric that is a function of running sums. Both have the same cases."""
    cases, units = len(old.cells) // old.width, clusters
    if max(len(old.totals()), len(new.totals())) > _MANY_SUMS:
        # Each unit that is left out costs a pass over all the sums, so these are left out in blocks.
        numbers = {unit: number for number, unit in enumerate(dict.fromkeys(clusters or range(cases)))}
        units = [numbers[unit] % _BLOCKS for unit in clusters or range(cases)]
    changed = count_changed(old.by_case(), new.by_case(), units)
    differences = of_means(pseudo_values(old, units), pseudo_values(new, units))
    return differences._replace(cases=cases, is_clustered=clusters is not None, changed=changed)


def count_changed(old: Iterable[object], new: Iterable[object], clusters: Clusters) -> int:
    """The units in which some case differs."""
    is_changed = map(ne, old, new)
    return sum(is_changed) if clusters is None else len(set(compress(clusters, is_changed)))


def pseudo_values(sums: RunningSums, clusters: Clusters = None) -> Numbers:
    """A value for each unit, whose mean is the figure and whose standard error is the jackknife's."""
    whole = sums.totals()

    def figure_without(*rows: Numbers) -> float:
        rest = whole.copy()
        for row in rows:
            for name, term in sums.terms(row):
                rest[name] -= term
        return sums.figure(rest)

    if clusters is None:
        without = array("d", map(lru_cache(_ROWS_REMEMBERED)(figure_without), sums.by_case()))
    else:
        members: defaultdict[Hashable, array[float]] = defaultdict(lambda: array("d"))
        for cluster, row in zip(clusters, sums.by_case(), strict=True):
            members[cluster].extend(row)
        parts = (sums._replace(cells=cells) for cells in members.values())
        without = array("d", (figure_without(*part.by_case()) for part in parts))
    figure, centre, others = sums.figure(whole), mean(without), len(without) - 1
    return array("d", (figure + others * (centre - each) for each in without))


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
