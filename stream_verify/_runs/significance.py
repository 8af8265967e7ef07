"""Tell a difference from chance: paired tests, intervals, and the correction for many tests."""

from __future__ import annotations

import math
from array import array
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from operator import mul
from typing import NamedTuple

from stream_verify._runs import differences
from stream_verify._runs.differences import Clusters, Differences, Numbers
from stream_verify._runs.distributions import (
    binomial_tail,
    normal_critical_value,
    student_critical_value,
    student_quantile,
    student_tail,
)
from stream_verify._runs.statistics import (
    are_shares,
    mean,
    standard_error,
    total,
    weighted_mean,
    wilson_bound,
)

LEVEL = 0.95  # of an interval, unless the caller asks for another
POWER = 0.8  # A drop is detectable when the test finds it this often.
ROUNDING = 1e-12  # Values that are closer than this share of their span are equal.

Interval = tuple[float, float]


class PairedTest(NamedTuple):
    """What the units say about a difference, new minus old."""

    difference: float
    standard_error: float  # NaN with one unit
    units: int
    degrees: int  # of freedom of that error, which are fewer where some units outweigh the others
    p_lower: float  # one-sided: the chance of a fall this large if nothing changed
    p_higher: float
    is_exact: bool  # The p-values are the sign test's, and not Student's.
    falls: int  # units whose value fell
    rises: int
    is_binary: bool  # Each unit has the same weight, and moved by its whole span or not at all.
    is_tied: bool  # Half of the units or more moved by the same amount, which is usually 0.
    span: float
    chance_of_fall: float  # No p-value is below the chance that every unit which moved would fall.

    def interval(self, level: float = LEVEL) -> Interval:
        """The two-sided confidence interval of the difference. It needs two units, unless they are binary."""
        if self.is_binary:
            z = normal_critical_value(level)
            low = -_score_bound(self.falls, self.rises, self.units, z)
            return low * self.span, _score_bound(self.rises, self.falls, self.units, z) * self.span
        margin = student_critical_value(level, self.degrees) * self.standard_error
        if self.is_tied:
            # Equal values hide how far a unit can move. So many units can all miss a rare, large change.
            margin = math.hypot(margin, self.span * (1 - ((1 - level) / 2) ** (1 / self.units)))
        return self.difference - margin, self.difference + margin

    def detectable_drop(self, alpha: float) -> float | None:
        """The smallest drop that a one-sided test at `alpha` finds with `POWER`. None if it finds none."""
        degrees, error = self.degrees, self.standard_error
        if self.is_binary:
            error = self.span * math.sqrt(self.falls + self.rises) / self.units
        drop = (student_quantile(alpha, degrees) + student_quantile(1 - POWER, degrees)) * error
        if self.chance_of_fall**self.units > alpha:
            return None
        if not (self.is_exact or self.is_tied):
            return drop
        needed = math.ceil(-math.log2(alpha))  # So many units must fall, even if none rises.
        share = _least_where(lambda share: binomial_tail(needed, self.units, share) >= POWER, 0, 1)
        return min(max(drop + self.span / self.units, share * self.span), self.span)


def sign_test(falls: int, rises: int) -> float:
    """The exact paired test: the chance of so many falls, if a unit is as likely to rise as to fall."""
    return binomial_tail(falls, falls + rises)


def paired_test(sample: Differences) -> PairedTest:
    """The exact test if every unit that moved counts the same, as with 0/1 values. Otherwise Student's t."""
    values, weights, units, span = sample.values, sample.weights, len(sample.values), sample.span
    slack, ordered = span * ROUNDING, _ascending(values)
    falls, rises = bisect_left(ordered, -slack), units - bisect_right(ordered, slack)
    is_tied = _is_tied(ordered, slack)

    if weights is None or min(weights) == max(weights):
        difference, error, totals = mean(values), standard_error(values), ordered
        degrees = units - 1
    else:
        difference, error = _weighted_mean_and_error(values, weights)
        totals = _ascending(map(mul, values, map((1 / max(weights)).__mul__, weights)))
        degrees = round((total(weights) / math.hypot(*weights)) ** 2) - 1
    ends = [0, falls - 1] * (falls > 0) + [units - rises, units - 1] * (rises > 0)
    moves = [abs(totals[end]) for end in ends]  # the smallest and largest, each way
    is_exact = sample.changed is None and max(moves, default=0) - min(moves, default=0) <= slack
    is_binary = is_exact and totals is ordered and min(moves, default=span) >= span - slack

    chance = _chance_of_fall(sample, is_stepped=is_exact or is_tied)
    if is_exact:
        p_lower, p_higher = sign_test(falls, rises), sign_test(rises, falls)
    else:
        least = chance ** (falls + rises if sample.changed is None else sample.changed)
        summary = (difference, error) if totals is ordered else (mean(totals), standard_error(totals))
        p_lower, p_higher = (max(each, least) for each in _student_test(*summary, units))
    shape = falls, rises, is_binary, is_tied, span, chance
    return PairedTest(difference, error, units, max(degrees, 1), p_lower, p_higher, is_exact, *shape)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjusted p-values. With no real change, any is alpha or less with a chance of at most alpha."""
    adjusted, highest = [1.0] * len(p_values), 0.0
    for rank, at in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, p_values[at] * (len(p_values) - rank))
        adjusted[at] = min(highest, 1.0)
    return adjusted


def share_interval(ones: int, cases: int) -> Interval:
    """The interval of one run's share of ones: Wilson's, with the continuity correction."""
    z = normal_critical_value(LEVEL)

    def upper(count: int) -> float:
        return 1.0 if count == cases else wilson_bound((count + 0.5) / cases, cases, z)

    return 1 - upper(cases - ones), upper(ones)


def figure_interval(values: Numbers, clusters: Clusters = None) -> Interval | None:
    """The interval of one run's mean. None if there is too little to give one."""
    if clusters is None and values and {0, 1}.issuperset(values):
        return share_interval(int(sum(values)), len(values))
    if len(values) < 2:
        return None
    sample = differences.of_means([0.0] * len(values), values, clusters)
    test = paired_test(sample._replace(span=differences.span_of(values)))._replace(is_binary=False)
    if test.units < 2 or not math.isfinite(test.standard_error):
        return None
    low, high = test.interval()
    return (max(low, 0.0), min(high, 1.0)) if are_shares(values) else (low, high)


def _ascending(values: Iterable[float]) -> Numbers:
    """Without an object for each of many equal values."""
    counts, ordered = Counter(values), array("d")
    for value in sorted(counts):
        ordered += array("d", [value]) * counts[value]
    return ordered


def _is_tied(ordered: Numbers, slack: float) -> bool:
    """Whether half of the values or more are equal. One of those then stands in the middle."""
    middles = ordered[len(ordered) // 2], ordered[(len(ordered) - 1) // 2]
    equal = max(bisect_right(ordered, each + slack) - bisect_left(ordered, each - slack) for each in middles)
    return equal >= max(len(ordered) / 2, 2)


def _chance_of_fall(sample: Differences, *, is_stepped: bool) -> float:
    """Student's t takes values to be continuous. Where they are not, it claims too much of a few units."""
    if is_stepped or sample.changed is not None:
        return 0.5
    # Clusters often pass or fail as a whole. One of those falls by chance at most one time in four.
    return 0.25 if sample.is_clustered else 0.0


def _weighted_mean_and_error(values: Numbers, weights: Numbers) -> tuple[float, float]:
    """The error is the jackknife's, which stays honest when a few units have most of the weight."""
    centre, whole, units = weighted_mean(values, weights), total(weights), len(values)
    shifts = [
        (value - centre) * weight / (whole - weight) for value, weight in zip(values, weights, strict=True)
    ]
    return centre, math.hypot(*shifts) * math.sqrt((units - 1) / units)


def _student_test(centre: float, error: float, units: int) -> tuple[float, float]:
    """Both one-sided p-values."""
    if not error > 0:
        return float(centre >= 0), float(centre <= 0)
    far = student_tail(abs(centre / error), units - 1)
    return (far, 1 - far) if centre < 0 else (1 - far, far)


def _score_bound(rises: int, falls: int, units: int, z: float) -> float:
    """The upper end of Tango's score interval for paired shares, with a continuity correction."""
    half_step = (1 + (rises + falls) / units) / 2  # If every unit moves, rises - falls goes in steps of 2.

    def is_too_high(difference: float) -> bool:
        linear = (2 * units - rises + falls) * difference - rises - falls
        root = math.sqrt(max(linear * linear + 8 * units * falls * difference * (1 - difference), 0))
        falling = (root - linear) / (4 * units)  # the likeliest share of falls, given that difference
        variance = units * max(2 * falling + difference * (1 - difference), 0)
        return units * difference - (rises - falls) - half_step > z * math.sqrt(variance)

    return _least_where(is_too_high, (rises - falls) / units, 1)


def _least_where(holds: Callable[[float], bool], low: float, high: float) -> float:
    """Bisect for where `holds` turns true. `high` if it never does."""
    while high - low > ROUNDING:
        middle = (low + high) / 2
        low, high = (low, middle) if holds(middle) else (middle, high)
    return float(high)
