"""A cache that is bounded by the size of its keys, which the sender chooses."""

from collections.abc import Callable
from typing import TypeVar

from stream_verify._model.limits import MIB

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")

_CAPACITY = MIB
_ENTRY_OVERHEAD = 200


class Memo(dict[_Key, _Value]):
    """`memo[key]` is `compute(key)`, at the speed of a dict when the key was seen lately."""

    def __init__(self, compute: Callable[[_Key], _Value], weigh: Callable[[_Key], int]) -> None:
        super().__init__()
        self._compute = compute
        self._weigh = weigh
        self._weight = 0

    def __missing__(self, key: _Key) -> _Value:
        if self._weight > _CAPACITY:
            self.clear()
            self._weight = 0
        value = self[key] = self._compute(key)
        self._weight += self._weigh(key) + _ENTRY_OVERHEAD
        return value
