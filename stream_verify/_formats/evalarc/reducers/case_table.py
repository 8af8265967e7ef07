"""Every case of an evaluation in a few dozen bytes each, in an order that all evaluations share."""

from __future__ import annotations

from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from heapq import merge
from itertools import chain, compress, count, islice, tee
from operator import add, eq
from typing import Any, NamedTuple, TypeVar

from stream_verify._core.memo import Memo
from stream_verify._formats.evalarc.reducers.outcome import CheckNames

_Item = TypeVar("_Item")

_PAGE = 4096
_RUN = 25 * _PAGE
_HASHED_TOGETHER = 256  # The sender can choose packed counts whose hashes all collide.


class CaseTable(NamedTuple):
    """Parallel columns, sorted by key."""

    key_pages: list[bytes]  # Joined, because a bytes object each would take three times the room.
    check_names: list[CheckNames]
    counts: list[int]
    file_order: array[int]  # each case's index in the file
    has_repeats: bool

    def each_key(self) -> Iterator[bytes]:
        return _unpaged(self.key_pages)

    def repeats(self) -> Iterator[tuple[int, bytes]]:
        """Each key that equals the one before it, with its place."""
        return _repeats(self.key_pages) if self.has_repeats else iter(())

    def first_of_each_seed(self) -> Iterator[tuple[int, bytes]]:
        """The place of its first case, and the digits that start its key."""
        digits = b""
        for number, page in enumerate(self.key_pages):
            keys, at = page.split(b"\n"), 0
            while at < len(keys):
                previous, digits = digits, keys[at].partition(b'"')[0]
                if digits != previous:
                    yield number * _PAGE + at, digits
                at = bisect_left(keys, digits + b"#", at)  # `#` comes right after `"`.

    def plus(self, other: CaseTable) -> CaseTable:
        """The counts of two attempts at the same cases."""
        counts = map(add, self.counts, other.counts)
        return self._replace(counts=_shared(counts) if len(self.counts) > _PAGE else list(counts))


def _paged(items: Iterable[_Item], size: int) -> Iterator[list[_Item]]:
    rest = iter(items)
    while page := list(islice(rest, size)):
        yield page


def _unpaged(pages: Iterable[bytes]) -> Iterator[bytes]:
    return chain.from_iterable(page.split(b"\n") for page in pages)


def _emptying(pages: list[bytes]) -> Iterator[bytes]:
    while pages:
        yield pages.pop(0)


def _repeats(pages: list[bytes]) -> Iterator[tuple[int, bytes]]:
    keys, earlier, candidates = tee(_unpaged(pages), 3)
    return compress(enumerate(candidates), map(eq, keys, chain([b""], earlier)))


def _shared(numbers: Iterable[int]) -> list[int]:
    """As a list in which equal neighbours are one object, for a fifth of the room."""
    pages = _paged(numbers, _HASHED_TOGETHER)
    return list(chain.from_iterable(map(dict[int, int]().setdefault, page, page) for page in pages))


def distinct(*columns: list[Any]) -> Iterator[tuple[tuple[Any, ...], int]]:
    """Each row of `columns` and how often it occurs among its neighbours."""
    for rows in _paged(zip(*columns, strict=True), _HASHED_TOGETHER):
        yield from Counter(rows).items()


class _Order(NamedTuple):
    key_pages: list[bytes]
    file_order: array[int]
    has_repeats: bool


def _sort(pages: list[bytes]) -> _Order:
    """Empties `pages` as it goes. A very long list is sorted in runs, which wait packed."""
    packed_runs: list[Iterator[bytes]] = []
    run: list[bytes] = []
    indexes = count()
    for page in _emptying(pages):
        if len(run) >= _RUN:
            packed_runs.append(_unpaged(_emptying(list(map(b"\n".join, _paged(sorted(run), _PAGE))))))
            run = []
        # The index rides behind the key, so that one plain sort orders both. No key holds a tab.
        run += map(b"%b\t%d".__mod__, zip(page.split(b"\n"), indexes, strict=False))
    run.sort()
    key_pages, file_order = [], array("I")
    for records in _paged(merge(run, *packed_runs) if packed_runs else run, _PAGE):
        fields = b"\t".join(records).split(b"\t")
        key_pages.append(b"\n".join(fields[::2]))
        file_order.fromlist(list(map(int, fields[1::2])))
    return _Order(key_pages, file_order, any(_repeats(key_pages)))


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
        key_pages, order, has_repeats = (
            _SHORT_LISTS[b"\n".join(self._pages)] if is_short else _sort(self._pages)
        )
        check_names, self._check_names = list(map(self._check_names.__getitem__, order)), []
        counts, self._counts = list(map(self._counts.__getitem__, order)), []
        return CaseTable(key_pages, check_names, counts, order, has_repeats)
