"""Means and their standard errors, for every command."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence

_AT_A_TIME = 4096  # `math.dist` makes an object of each number.


def total(numbers: Sequence[float]) -> float:
    try:
        return math.fsum(numbers)
    except (OverflowError, ValueError):  # The sum is infinite or NaN.
        return sum(numbers)


def mean(numbers: Sequence[float]) -> float:
    """NaN if there are no numbers."""
    return total(numbers) / len(numbers) if numbers else math.nan


def standard_error(numbers: Sequence[float], clusters: Sequence[Hashable] | None = None) -> float:
    """The standard error of the mean. Numbers with the same cluster may depend on each other.

    NaN with fewer than two numbers, or two clusters.
    """
    centre = mean(numbers)
    if clusters is None:
        parts = (numbers[start : start + _AT_A_TIME] for start in range(0, len(numbers), _AT_A_TIME))
        count, distance = len(numbers), math.hypot(*(math.dist(part, [centre] * len(part)) for part in parts))
    else:
        deviations: defaultdict[Hashable, float] = defaultdict(float)
        for cluster, number in zip(clusters, numbers, strict=True):
            deviations[cluster] += number - centre
        count, distance = len(deviations), math.hypot(*deviations.values())
    return distance * math.sqrt(count / (count - 1)) / len(numbers) if count > 1 else math.nan
