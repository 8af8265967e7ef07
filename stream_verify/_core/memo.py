"""Caches that are bounded by the size of their keys, which the sender chooses."""

from collections.abc import Callable
from typing import TypeVar

from stream_verify._core.limits import MIB

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")

_CAPACITY = MIB
_ENTRY_OVERHEAD = 200


class Cache(dict[_Key, _Value]):
    """When it is full, it forgets everything."""

    def __init__(self, weigh: Callable[[_Key], int]) -> None:
        super().__init__()
        self._weigh = weigh
        self._weight = 0

    def remember(self, entries: dict[_Key, _Value]) -> None:
        self._make_room()
        self.update(entries)
        self._weight += sum(map(self._weigh, entries)) + _ENTRY_OVERHEAD * len(entries)

    def _make_room(self) -> None:
        if self._weight > _CAPACITY:
            self.clear()
            self._weight = 0


class Memo(Cache[_Key, _Value]):
    """`memo[key]` is `compute(key)`, at the speed of a dict when the key was seen lately."""

    def __init__(self, compute: Callable[[_Key], _Value], weigh: Callable[[_Key], int]) -> None:
        super().__init__(weigh)
        self._compute = compute

    def __missing__(self, key: _Key) -> _Value:
        self._make_room()
        value = self[key] = self._compute(key)
        self._weight += self._weigh(key) + _ENTRY_OVERHEAD
        return value
