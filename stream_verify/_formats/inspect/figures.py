"""Compare the recorded figures of one built-in metric with what its formula gives."""

from __future__ import annotations

import math
import re
from bisect import bisect_left
from collections.abc import Iterator
from enum import Enum, auto
from typing import Any, NamedTuple

from stream_verify._core.findings import MISSING
from stream_verify._core.text import Pointer, quote
from stream_verify._core.types import is_number
from stream_verify._formats.inspect.declarations import Claim
from stream_verify._formats.inspect.formulas import Formula, Values
from stream_verify._formats.inspect.header import RecordedFigure
from stream_verify._formats.inspect.items import Items, NotCheckable, Undefined, lost_metadata
from stream_verify._formats.inspect.values import is_same

_ROUNDING = 1e-13  # of the largest number in a sum: what the order of adding can change
_RENAMED = "a group has this value under another name, as when its key was an enum, a tuple or a date"


class Status(Enum):
    AGREES = auto()
    NOT_CHECKED = auto()
    UNEXPLAINED = auto()
    WRONG = auto()


class Verdict(NamedTuple):
    """On one figure, count or reduction."""

    status: Status
    path: Pointer
    message: str = ""
    recorded: Any = MISSING
    recomputed: Any = MISSING


def check_figures(formula: Formula, claims: list[Claim], items: Items) -> Iterator[Verdict]:
    """I20: each figure has the value that its formula gives."""
    try:
        values, why_none = formula(items), "they give no such value"
        slack = _slack(formula, items)
    except NotCheckable as reason:
        yield from (Verdict(Status.NOT_CHECKED, claim.figure.path, str(reason)) for claim in claims)
        return
    except Undefined as reason:
        values, why_none, slack = {}, str(reason), 0.0
    found = [_value_for(claim.figure, values) for claim in claims]

    # `grouped` names its groups after Python values, and a log does not keep their types.
    unclaimed, has_null_group = [], False
    if formula.name == "grouped" and isinstance(values, dict) and values and MISSING in found:
        names = {claim.figure.name for claim in claims}
        unclaimed = sorted(value for name, value in values.items() if name not in names and value == value)
        has_null_group = "None" in items.groups(formula.arguments["group_key"])

    for claim, ours in zip(claims, found, strict=True):
        path, name, recorded = claim.figure.path, claim.figure.name, claim.figure.value
        at = bisect_left(unclaimed, recorded) if ours is MISSING and is_number(recorded) else -1
        if not items and name != formula.name and claim.is_declared:
            yield Verdict(Status.NOT_CHECKED, path, "no sample is scored")
        elif _agrees(recorded, ours, slack, formula.band):
            yield Verdict(Status.AGREES, path, recomputed=ours)
        elif has_null_group and (name != formula.all_label or formula.arguments.get("all") == "groups"):
            yield Verdict(Status.NOT_CHECKED, path, lost_metadata(formula.arguments["group_key"]))
        elif any(_agrees(recorded, near, slack, formula.band) for near in unclaimed[max(0, at - 1) : at + 1]):
            yield Verdict(Status.NOT_CHECKED, path, _RENAMED)
        elif cause := _honest_cause(claim, formula):
            yield Verdict(Status.UNEXPLAINED, path, cause, recorded, ours)
        else:
            yield Verdict(Status.WRONG, path, why_none if ours is MISSING else "", recorded, ours)


def _agrees(recorded: Any, ours: Any, slack: float, band: float) -> bool:
    """I21: a figure agrees within rounding, or within its band if it is a bootstrap."""
    if ours is MISSING or isinstance(recorded, bool):
        return False
    is_near = is_number(recorded) and math.isfinite(ours) and abs(recorded - ours) <= slack + band * ours
    return is_near or is_same(recorded, ours)


def _slack(formula: Formula, items: Items) -> float:
    """By how much rounding alone can move a figure, as it does the deviation of large equal numbers."""
    numbers = formula.innermost_items(items).numbers if formula.uses_numbers else []
    largest = max(max(numbers, default=0.0), -min(numbers, default=0.0))
    return _ROUNDING * largest if math.isfinite(largest) else 0.0


def _honest_cause(claim: Claim, formula: Formula) -> str | None:
    """What could make an honest figure differ from ours. Without one, it is an error (I19 to I21)."""
    if not claim.is_declared:
        return f"no declaration fits it, so it may be a custom metric and not {quote(formula.name)}"
    if formula.inner:
        return "a custom metric inside it with a built-in one's name can cause that"
    if formula.band:
        return f"chance puts a bootstrap over {formula.band:.0%} away about once in a million times"
    return None


def _value_for(figure: RecordedFigure, values: Values) -> Any:
    if not isinstance(values, dict):
        return values if figure.group is None else MISSING
    if figure.group is not None:
        return values.get(figure.name, MISSING)
    # Before `group` was recorded, a name could gain a prefix, and a number that made it unique.
    names = [figure.name, figure.name.removeprefix("grouped_")]
    names += [name[:-size] for name in names for size in (1, 2, 3) if re.search(rf"\d{{{size}}}\Z", name)]
    found = [values[name] for name in names if name in values] or [MISSING]
    return next((value for value in found if is_same(figure.value, value)), found[0])
