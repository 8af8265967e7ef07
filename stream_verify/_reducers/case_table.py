"""Every case of an evaluation in a few dozen bytes each, in an order that all evaluations share."""

from __future__ import annotations

from array import array
from collections import Counter
from collections.abc import Iterator
from itertools import chain, count
from operator import add
from typing import Any, NamedTuple

from stream_verify._model.memo import Memo
from stream_verify._reducers.outcome import CheckNames

_PAGE = 4096


class CaseTable(NamedTuple):
    """Parallel columns, sorted by key."""

    key_pages: list[bytes]  # Joined, because a bytes object each would take three times the room.
    check_names: list[CheckNames]
    counts: list[int]
    file_order: array[int]  # each case's index in the file

    def each_key(self) -> Iterator[bytes]:
        return chain.from_iterable(page.split(b"\n") for page in self.key_pages)

    def plus(self, other: CaseTable) -> CaseTable:
        """The counts of two attempts at the same cases."""
        return self._replace(counts=list(map(add, self.counts, other.counts)))


def distinct(*columns: list[Any]) -> Iterator[tuple[tuple[Any, ...], int]]:
    """Each row of `columns` and how often it occurs; a page at a time, to bound the counter."""
    for start in range(0, len(columns[0]), _PAGE):
        yield from Counter(zip(*(column[start : start + _PAGE] for column in columns), strict=True)).items()


class _Order(NamedTuple):
    key_pages: list[bytes]
    file_order: array[int]


def _sort(pages: list[bytes]) -> _Order:
    """Empties `pages` as it goes."""
    records: list[bytes] = []
    while pages:
        # The index rides behind the key, so that one plain sort orders both. No key holds a tab.
        records += map(b"%b\t%d".__mod__, zip(pages.pop(0).split(b"\n"), count(len(records))))
    records.sort()
    order = _Order([], array("I"))
    for start in range(0, len(records), _PAGE):
        fields = b"\t".join(records[start : start + _PAGE]).split(b"\t")
        order.key_pages.append(b"\n".join(fields[::2]))
        order.file_order.fromlist(list(map(int, fields[1::2])))
    return order


# The attempts of a job list the same cases in the same order, so a short list is sorted once.
_SHORT_LISTS = Memo[bytes, _Order](lambda page: _sort([page]), lambda page: 2 * len(page))


class CaseTableBuilder:
    def __init__(self) -> None:
        self._pages: list[bytes] = []
        self._check_names: list[CheckNames] = []
        self._counts: list[int] = []

    def add(self, key_page: bytes, check_names: Iterator[CheckNames], counts: Iterator[int]) -> None:
        self._pages.append(key_page)
        self._check_names += check_names
        self._counts += counts

    def finish(self) -> CaseTable:
        is_short = len(self._counts) <= _PAGE
        key_pages, order = _SHORT_LISTS[b"\n".join(self._pages)] if is_short else _sort(self._pages)
        check_names = list(map(self._check_names.__getitem__, order))
        return CaseTable(key_pages, check_names, list(map(self._counts.__getitem__, order)), order)
