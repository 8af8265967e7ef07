"""The critical values of two-sided confidence intervals."""

import math
from statistics import NormalDist

_MOST_DEGREES_SUMMED = 2_000


def normal_critical_value(level: float) -> float:
    return -NormalDist().inv_cdf((1 - level) / 2)


def student_critical_value(level: float, degrees: int) -> float:
    if degrees > _MOST_DEGREES_SUMMED:
        return _expanded(normal_critical_value(level), degrees)
    low, high = 0.0, math.pi / 2
    while low < (angle := (low + high) / 2) < high:
        low, high = (angle, high) if _coverage(angle, degrees) < level else (low, angle)
    return math.sqrt(degrees) * math.tan(angle)


def _coverage(angle: float, degrees: int) -> float:
    """The chance that |t| is below √degrees · tan(angle): Abramowitz and Stegun, 26.7.3 and 26.7.4."""
    is_odd, cosine = degrees % 2, math.cos(angle)
    term, series = cosine if is_odd else 1.0, 0.0
    for power in range(is_odd, degrees - 1, 2):
        series += term
        term *= cosine * cosine * (power + 1) / (power + 2)
    return (angle + math.sin(angle) * series) * 2 / math.pi if is_odd else math.sin(angle) * series


def _expanded(z: float, degrees: int) -> float:
    """The same book's 26.7.5. With this many degrees, what it leaves out is below rounding."""
    terms = (
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return math.fsum(term / degrees**power for power, term in enumerate(terms))
