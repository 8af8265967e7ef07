"""Means, spreads and standard errors, for every format and command."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from operator import mul

_AT_A_TIME = 4096  # `math.dist` makes an object of each number.


def divide(dividend: float, divisor: float) -> float:
    """As NumPy divides: by zero, it gives an infinity or NaN."""
    return dividend / divisor if divisor else dividend * math.inf


def total(numbers: Sequence[float]) -> float:
    try:
        return math.fsum(numbers)
    except (OverflowError, ValueError):  # The sum is infinite or NaN.
        return sum(numbers)


def mean(numbers: Sequence[float]) -> float:
    """NaN if there are no numbers."""
    return total(numbers) / len(numbers) if numbers else math.nan


def are_shares(numbers: Sequence[float]) -> bool:
    """Whether all lie in 0 to 1. None may be NaN."""
    return not numbers or 0 <= min(numbers) <= max(numbers) <= 1


def weighted_mean(numbers: Sequence[float], weights: Sequence[float]) -> float:
    """NaN if the weights are all 0."""
    return divide(total(list(map(mul, numbers, weights))), total(weights))


def variance(numbers: Sequence[float], *, of_sample: bool = True) -> float:
    """A sample's divides by one less than the count, and is 0 for one number. A population's does not."""
    centre = mean(numbers)
    squares = total([(number - centre) * (number - centre) for number in numbers])
    return squares / (len(numbers) - of_sample) if len(numbers) > of_sample else 0.0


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


def error_of_share(share: float, count: int) -> float:
    """`standard_error` of `count` numbers, of which this share is 1 and the rest 0."""
    return math.sqrt(share * (1 - share) / (count - 1)) if count > 1 else math.nan


def pooled_error(errors: Sequence[float], sizes: Sequence[int]) -> float:
    """Of a mean of means that is weighted by their sizes, if all have one variance."""
    squares = sum((size - 1) * size * error * error for error, size in zip(errors, sizes, strict=True))
    return math.sqrt(abs(divide(divide(squares, sum(sizes) - len(sizes)), sum(sizes))))


def error_of_plain_mean(errors: Sequence[float]) -> float:
    """Of a mean of independent figures."""
    return math.hypot(*errors) / len(errors)


def wilson_bound(share: float, count: float, z: float) -> float:
    """The upper end of Wilson's interval for a share, at `z` standard errors. With `-z`, the lower end."""
    margin = z * math.sqrt(share * (1 - share) / count + z * z / (4 * count * count))
    return min(max((share + z * z / (2 * count) + margin) / (1 + z * z / count), 0.0), 1.0)
