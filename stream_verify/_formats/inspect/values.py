"""A score's value: a string, a number, a Boolean, or a flat list or object of them. NaN means unscored."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import Any

from stream_verify._core.types import Type
from stream_verify._formats.inspect import releases
from stream_verify._formats.metrics import agrees

_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}


def parts_of(value: Any) -> Sequence[Any]:
    """What a list or an object holds. Nothing, for any other value."""
    return list(value.values()) if type(value) is dict else value if type(value) is list else ()


VALUE = Type(
    "a string, a number, a Boolean, or a flat array or object",
    lambda value: not any(type(part) in (list, dict) for part in parts_of(value)),
)


def is_nan(value: object) -> bool:
    return value != value


def to_float(value: Any, release: int) -> float:
    """I14: what a value counts as."""
    if isinstance(value, str):
        grade = _GRADES.get(value, _WORDS.get(value.lower()))
        return _read_number(value, release) if grade is None else grade
    try:
        return float(value) if isinstance(value, int | float) else 0.0
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def _read_number(text: str, release: int) -> float:
    if release < releases.READS_ANY_NUMBER and not re.fullmatch(r"[\d.]+", text):
        return 0.0
    try:
        number = float(text)
    except ValueError:
        return 0.0
    return number if math.isfinite(number) or release < releases.GUARDS_EDGE_CASES else 0.0


def is_same(recorded: Any, ours: Any) -> bool:
    """I21: numbers agree within rounding, and null stands for any number that is not finite."""
    if recorded == ours:
        return True
    if type(ours) is dict:
        has_same_keys = type(recorded) is dict and recorded.keys() == ours.keys()
        return has_same_keys and all(is_same(recorded[key], ours[key]) for key in ours)
    if type(ours) is list:
        return type(recorded) is list and len(recorded) == len(ours) and all(map(is_same, recorded, ours))
    if recorded is None or ours is None:
        other = ours if recorded is None else recorded
        return type(other) is float and not math.isfinite(other)
    return type(ours) in (int, float) and agrees(recorded, ours)


def total(numbers: Sequence[float]) -> float:
    try:
        return math.fsum(numbers)
    except (OverflowError, ValueError):  # The sum is infinite or NaN.
        return sum(numbers)


def mean(numbers: Sequence[float]) -> float:
    return total(numbers) / len(numbers) if numbers else math.nan
