"""Every case of an evaluation in a few dozen bytes each, in an order that all evaluations share."""

from __future__ import annotations

from array import array
from collections import Counter
from collections.abc import Iterator
from itertools import chain, count
from operator import add
from typing import Any, NamedTuple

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


class CaseTableBuilder:
    def __init__(self) -> None:
        self._pages: list[bytes] = []
        self._check_names: list[CheckNames] = []
        self._counts: list[int] = []

    def add(self, keys: list[bytes], check_names: Iterator[CheckNames], counts: Iterator[int]) -> None:
        # The index rides behind the key, so one plain sort orders both. No key holds a tab.
        self._pages.append(b"\n".join(map(b"%b\t%d".__mod__, zip(keys, count(len(self._counts))))))
        self._check_names += check_names
        self._counts += counts

    def finish(self) -> CaseTable:
        records: list[bytes] = []
        while self._pages:
            records += self._pages.pop(0).split(b"\n")
        records.sort()
        key_pages = []
        file_order = array("I")
        for start in range(0, len(records), _PAGE):
            fields = b"\t".join(records[start : start + _PAGE]).split(b"\t")
            key_pages.append(b"\n".join(fields[::2]))
            file_order.extend(map(int, fields[1::2]))
        del records
        check_names = list(map(self._check_names.__getitem__, file_order))
        return CaseTable(key_pages, check_names, list(map(self._counts.__getitem__, file_order)), file_order)
