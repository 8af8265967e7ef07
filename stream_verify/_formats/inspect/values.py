"""A score's value: a string, a number, a Boolean, or a flat list or object of them. NaN means unscored."""

from __future__ import annotations

import math
import re
from collections.abc import Collection
from functools import partial
from itertools import compress
from typing import Any

from stream_verify._core.findings import MISSING
from stream_verify._core.types import Type
from stream_verify._formats.inspect import releases
from stream_verify._formats.metrics import agrees

CONTAINERS = frozenset((list, dict))
_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}


def parts_of(value: Any) -> Collection[Any]:
    """The items of a list or the values of an object. Any other value has none."""
    return value.values() if type(value) is dict else value if type(value) is list else ()


VALUE = Type(
    "a string, a number, a Boolean, or a flat array or object",
    lambda value: type(value) not in CONTAINERS or CONTAINERS.isdisjoint(map(type, parts_of(value))),
)


def listed(value: Any) -> list[Any]:
    """A value that may be one item, a list of them, or absent."""
    return value if type(value) is list else [] if value is None or value is MISSING else [value]


def is_nan(value: object) -> bool:
    return value != value


def to_float(value: Any, release: int, otherwise: float = 0.0) -> float:
    """I14: the number that a value counts as. One that Inspect does not understand counts as 0."""
    if type(value) is str:
        return otherwise if (number := _read_text(value, release)) is None else number
    try:
        return float(value) if isinstance(value, int | float) else otherwise
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def to_floats(values: list[Any], release: int, otherwise: float = 0.0) -> list[float]:
    """`to_float` of a whole column, with one call for each distinct string and none for a float."""
    convert = partial(to_float, release=release, otherwise=otherwise)
    of_text = {text: convert(text) for text in {each for each in values if type(each) is str}}
    return [
        each if type(each) is float else of_text[each] if type(each) is str else convert(each)
        for each in values
    ]


def not_understood(values: list[Any], release: int) -> list[Any]:
    """Of some values that are not NaN, those that count as 0 only because they are no grade or number."""
    return list(compress(values, map(math.isnan, to_floats(values, release, math.nan))))


def _read_text(text: str, release: int) -> float | None:
    if (grade := _GRADES.get(text, _WORDS.get(text.lower()))) is not None:
        return grade
    if release < releases.READS_ANY_NUMBER and not re.fullmatch(r"[\d.]+", text):
        return None
    try:
        number = float(text)
    except ValueError:
        return None
    return number if math.isfinite(number) or release < releases.GUARDS_EDGE_CASES else None


def is_same(recorded: Any, ours: Any) -> bool:
    """Whether two values agree. Numbers do within rounding, and null stands for one that is not finite."""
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
