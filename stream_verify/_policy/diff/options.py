"""The conditions of `diff`, defined once for the flags, `explain` and the library."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from stream_verify._core.findings import UsageError
from stream_verify._core.runs import names_metric
from stream_verify._core.types import BOOLEAN, FRACTION, TEXT, Type, is_number

DEFAULT_ALPHA = 0.05
ALLOWED_CHANGES = ("cases", "grader")

# Each holds when:
CONDITIONS = {
    "require_no_significant_drop": "no metric is worse beyond chance",
    "max_plausible_drop": "no metric's interval allows a drop of more than X",
    "max_drop": "no metric got worse by more than X",
    "require_no_regressions": "no case regressed",
    "require_same_cases": "no case was dropped or added",
    "require_same_settings": "the candidate's settings and prompts are the same",
    "max_unscored": "at most this share of the new attempts is unscored; they are then left out",
}

_DROP = Type("a number, 0 or more", lambda value: is_number(value) and value >= 0)
_NAMES = Type("a list of metric names", lambda value: type(value) is tuple and all(map(TEXT.holds, value)))
_TYPES = {
    **{name: _DROP if name.startswith("max_") else BOOLEAN for name in CONDITIONS},
    "metric": _NAMES,
    "alpha": Type("a number from 1e-9 to 0.5", lambda value: is_number(value) and 1e-9 <= value <= 0.5),
    "max_unscored": FRACTION,
    "allow_change": Type(
        'a list of "cases" and "grader"',
        lambda value: type(value) is tuple and all(each in ALLOWED_CHANGES for each in value),
    ),
}


class DiffOptions(NamedTuple):
    """The conditions, and what says how they are judged."""

    require_no_significant_drop: bool = False
    max_plausible_drop: float | None = None
    max_drop: float | None = None
    require_no_regressions: bool = False
    require_same_cases: bool = False
    require_same_settings: bool = False
    max_unscored: float | None = None
    alpha: float = DEFAULT_ALPHA
    allow_change: tuple[str, ...] = ()
    metric: tuple[str, ...] = ()

    @property
    def conditions(self) -> list[str]:
        """The names of those that are set."""
        return [
            name for name in CONDITIONS if (value := getattr(self, name)) is not None and value is not False
        ]

    def chooses(self, runs: Sequence[str], metric: str) -> bool:
        """`runs` has the run's name in each delivery."""
        return not self.metric or any(names_metric(self.metric, run, metric) for run in runs)


def checked_options(values: Mapping[str, Any]) -> DiffOptions:
    """One name may stand for a list of one."""
    checked = {}
    for name, value in values.items():
        if isinstance(DiffOptions._field_defaults[name], tuple) and isinstance(value, str | list):
            value = (value,) if isinstance(value, str) else tuple(value)
        if value is not None:
            if not _TYPES[name].holds(value):
                raise UsageError(f"{name} must be {_TYPES[name].description}, not {value!r}")
            checked[name] = value
    return DiffOptions(**checked)
