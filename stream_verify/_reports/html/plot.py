"""Lay out a plot of figures with their intervals, one in each row. The template draws it as SVG."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from stream_verify._engine.table.records import Interval

_MOST_STEPS = 5


class Row(NamedTuple):
    name: str
    text: str  # the figure, in words
    detail: str
    value: float | None = None
    interval: Interval | None = None
    worst: float | None = None
    rank: int | None = None
    marks: Sequence[str] = ()
    is_alarming: bool = False


class Plot:
    def __init__(self, rows: Sequence[Row], *, is_ranked: bool = False, has_zero: bool = False) -> None:
        self.rows = rows
        self.is_ranked = is_ranked
        self.has_zero = has_zero
        points = [x for row in rows for x in (row.value, row.worst, *(row.interval or ())) if x is not None]
        self.ticks = _ticks([*points, 0.0] if has_zero else points)

    def x(self, value: float) -> str:
        low, high = self.ticks[0], self.ticks[-1]
        return f"{100 * ((value / 2 - low / 2) / (high / 2 - low / 2)):.1f}%"  # Halves cannot overflow.


def _ticks(points: Sequence[float]) -> list[float]:
    """Round numbers that cover all the points."""
    low, high = min(points, default=0.0), max(points, default=1.0)
    if math.isclose(low, high, abs_tol=1e-12):
        low, high = (0.0, 1.0) if 0 <= low <= 1 else (min(low, 0.0), max(high, 0.0))
    if not 1e-12 < high - low < 1e300:
        return [low, max(high, low + 1)]
    least = (high - low) / _MOST_STEPS
    power = 10.0 ** math.floor(math.log10(least))
    step = next(size * power for size in (1, 2, 5, 10) if size * power >= least * (1 - 1e-9))
    return [index * step for index in range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)]


def by_scale(rows: Sequence[Row], *, has_zero: bool = False) -> list[Plot]:
    """Shares go in one plot. Any other figure has its own scale, and so its own plot."""
    shares = [row for row in rows if abs(row.value or 0) <= 1]
    others = ([row] for row in rows if abs(row.value or 0) > 1)
    return [Plot(some, has_zero=has_zero) for some in (shares, *others) if some]
