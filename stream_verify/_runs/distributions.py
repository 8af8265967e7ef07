"""The normal, Student and binomial distributions."""

from __future__ import annotations

import math
from collections.abc import Callable

_MOST_DEGREES_SOLVED = 2_000
_PRECISION = 1e-15
_TINY = 1e-300


def normal_critical_value(level: float) -> float:
    """The z of a two-sided interval: |Z| is below it with the chance `level`."""
    return _normal_quantile((1 - level) / 2)


def student_critical_value(level: float, degrees: int) -> float:
    """The t of a two-sided interval: |T| is below it with the chance `level`."""
    return student_quantile((1 - level) / 2, degrees)


def student_quantile(tail: float, degrees: int) -> float:
    """The t that T exceeds with the chance `tail`."""
    if tail > 0.5:
        return -student_quantile(1 - tail, degrees)
    t = _normal_quantile(tail)
    if degrees > _MOST_DEGREES_SOLVED:
        return _expanded(t, degrees)
    return _climb(t, lambda t: (student_tail(t, degrees) - tail) / _student_density(t, degrees))


def student_tail(t: float, degrees: int) -> float:
    """The chance that T exceeds `t`."""
    square = t * t
    both_tails = _incomplete_beta(degrees / 2, 0.5, degrees / (degrees + square), square / (degrees + square))
    return both_tails / 2 if t > 0 else 1 - both_tails / 2


def binomial_tail(least: int, trials: int, chance: float = 0.5) -> float:
    """The chance of `least` or more successes."""
    if least <= 0 or least > trials:
        return float(least <= 0)
    if least == trials:  # A power of two can equal alpha, and rounding must not decide that test.
        return chance**trials
    return _incomplete_beta(least, trials - least + 1, chance, 1 - chance)


def _normal_quantile(tail: float) -> float:
    """The standard library has one, but importing it costs more than a megabyte."""
    return _climb(
        0, lambda z: (math.erfc(z / math.sqrt(2)) / 2 - tail) * math.sqrt(math.tau) * math.exp(z * z / 2)
    )


def _climb(quantile: float, step_at: Callable[[float], float]) -> float:
    """Newton's method, from below. An upper tail is convex, so no step overshoots."""
    while (step := step_at(quantile)) > quantile * _PRECISION:
        quantile += step
    return quantile


def _student_density(t: float, degrees: int) -> float:
    exponent = -(degrees + 1) / 2 * math.log1p(t * t / degrees) - _log_beta(degrees / 2, 0.5)
    return math.exp(exponent) / math.sqrt(degrees)


def _expanded(z: float, degrees: int) -> float:
    """Student's quantile as a series in 1 / degrees. With this many, what it leaves out is below rounding."""
    terms = (
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return math.fsum(term / degrees**power for power, term in enumerate(terms))


def _log_beta(a: float, b: float) -> float:
    return math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)


def _incomplete_beta(a: float, b: float, x: float, rest: float) -> float:
    """The regularised incomplete beta function. `rest` is 1 - x, which the caller knows to more digits."""
    if x <= 0 or rest <= 0:
        return float(x > 0)
    factor = math.exp(a * math.log(x) + b * math.log(rest) - _log_beta(a, b))
    if x < (a + 1) / (a + b + 2):  # The fraction converges quickly only on this side of the mode.
        return factor * _continued_fraction(a, b, x) / a
    return 1 - factor * _continued_fraction(b, a, rest) / b


def _continued_fraction(a: float, b: float, x: float) -> float:
    """The incomplete beta function's continued fraction, by Lentz's method."""
    above, below = 1.0, 1 / (1 - (a + b) * x / (a + 1))
    value, m = below, 0
    while True:
        m += 1
        even = m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m))
        odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        for term in (even, odd):
            above, below = (1 + term / above) or _TINY, 1 / ((1 + term * below) or _TINY)
            value *= above * below
        if not abs(above * below - 1) > _PRECISION:
            return value
