"""Reduce the epochs of a case to one value."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from stream_verify._formats.inspect import releases
from stream_verify._formats.inspect.values import is_nan, to_float
from stream_verify._runs.statistics import mean

BREAK_TIES_BY_ORDER = ("mode", "max", "min")


class _Scored(NamedTuple):
    """The scored epochs of a case, or of one key of its value. There is at least one."""

    values: list[Any]
    numbers: list[float]
    count_with_unscored: int
    release: int

    @property
    def passed(self) -> int:
        return sum(number >= 1 for number in self.numbers)


def _median(epochs: _Scored) -> float:
    numbers, middle = sorted(epochs.numbers), (len(epochs.numbers) - 1) // 2
    return mean(numbers[middle : len(numbers) - middle])


def _majority(epochs: _Scored) -> Any:
    value, count = Counter(epochs.values).most_common(1)[0]
    return value if 2 * count > epochs.count_with_unscored else math.nan


def _all_drawn_from(some: int, count: int, k: int) -> float:
    """The chance that `k` of `count` epochs, drawn at random, are all among `some`."""
    return math.prod((some - drawn) / (count - drawn) for drawn in range(k)) if k <= some else 0.0


def _pass_at(epochs: _Scored, k: int) -> float:
    count = len(epochs.numbers)
    if count < k:
        return 1.0 if epochs.release < releases.GUARDS_EDGE_CASES else math.nan
    passed = epochs.numbers.count(1) if epochs.release < releases.PASS_AT_COUNTS_ABOVE_ONE else epochs.passed
    return 1 - _all_drawn_from(count - passed, count, k)


def _pass_k(epochs: _Scored, k: int) -> float:
    return math.nan if len(epochs.numbers) < k else _all_drawn_from(epochs.passed, len(epochs.numbers), k)


_PLAIN: dict[str, Callable[[_Scored], Any]] = {
    "mean": lambda epochs: mean(epochs.numbers),
    "median": _median,
    "max": lambda epochs: epochs.values[epochs.numbers.index(max(epochs.numbers))],
    "min": lambda epochs: epochs.values[epochs.numbers.index(min(epochs.numbers))],
    "mode": lambda epochs: Counter(epochs.values).most_common(1)[0][0],
    "majority": _majority,
    "collect": lambda epochs: epochs.values,
}
_WITH_K: dict[str, Callable[[_Scored, int], Any]] = {
    "at_least": lambda epochs, k: int(epochs.passed >= k),
    "pass_at": _pass_at,
    "pass_k": _pass_k,
}


class Reducer(NamedTuple):
    of_scalars: Callable[[_Scored], Any]

    def __call__(self, values: Sequence[Any], release: int) -> Any:
        """I15: reduce the scored epochs. Objects are reduced key by key, and lists by position."""
        scored = [value for value in values if not is_nan(value)]
        kinds = set(map(type, scored))
        if kinds == {dict}:
            parts = {key: [value.get(key, math.nan) for value in scored] for key in scored[0]}
            return {key: self._reduce(parts[key], len(values), release) for key in parts}
        if kinds == {list}:
            return [self._reduce(part, len(values), release) for part in zip(*scored, strict=False)]
        scalars = [0 if type(value) in (dict, list) else value for value in values]
        return self._reduce(scalars, len(values), release)

    def _reduce(self, values: Sequence[Any], epoch_count: int, release: int) -> Any:
        keeps_nan, keeps_null = release < releases.REDUCERS_SKIP_NAN, release < releases.SKIPS_NULL
        scored = [each for each in values if (keeps_nan or each == each) and (keeps_null or each is not None)]
        if not scored:
            return None if values and list(values) == [None] * epoch_count else math.nan
        numbers = [to_float(value, release) for value in scored]
        return self.of_scalars(_Scored(scored, numbers, epoch_count, release))


MEAN = Reducer(_PLAIN["mean"])


def built_in_reducer(name: str | None) -> Reducer | None:
    if name is None or name == "mean":
        return MEAN
    if name in _PLAIN:
        return Reducer(_PLAIN[name])
    if found := re.fullmatch(r"(at_least|pass_at|pass_k)_([0-9]{1,9})", name):
        return Reducer(lambda epochs: _WITH_K[found[1]](epochs, int(found[2])))
    return None
