"""Work on the distinct values of a table, not on its rows.

A table is some `Column`s of equal length. They hold numbers only: text stands in a `Dictionary`, and the
column holds its code. portable/table.py describes both types. Real evidence repeats a few values many
times, so Python judges each distinct one once, and the rows are walked in C.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from stream_verify._scan.backend import (
    Column,
    Dictionary,
    digest_cells,
    hash_indented,
    summarize_numbers,
)
from stream_verify._scan.values import decode_column

__all__ = [
    "Cells",
    "Column",
    "Dictionary",
    "Groups",
    "digest_cells",
    "first_rows_not_in",
    "hash_indented",
    "ranks",
    "repeated_rows",
    "rows_below",
    "summarize_numbers",
]

_Value = TypeVar("_Value")


class Cells:
    """One column of a batch from the scanner: its distinct values, and each row's index into them."""

    def __init__(self, column: bytes) -> None:
        texts = Dictionary()
        self.codes = texts.add_lines(column)
        self.values = decode_column(column if len(texts) == len(self.codes) else b"\n".join(texts))

    def __getitem__(self, row: int) -> Any:
        return self.values[self.codes[row]]

    def each_distinct(self) -> Iterator[tuple[Any, int, int]]:
        """Each value, the first row that has it, and how many do."""
        return zip(self.values, self.codes.first_rows().tolist(), self.codes.counts().tolist(), strict=True)


class Groups:
    """The distinct rows of some columns, in the order in which they first occur."""

    def __init__(self, *columns: Column) -> None:
        self.codes = Dictionary().add_rows(*columns)  # the group of each row
        self.first_rows = self.codes.first_rows()
        self.columns = [column.take(self.first_rows) for column in columns]

    def __iter__(self) -> Iterator[tuple[int, ...]]:
        return zip(*self.columns, strict=True)

    def with_sizes(self) -> Iterator[tuple[tuple[int, ...], int]]:
        return zip(self, self.codes.counts(), strict=True)

    def map_rows(self, function: Callable[..., _Value]) -> list[_Value]:
        """`function` of each row's cells. It is called once for each group."""
        return self.codes.pick(list(map(function, *self.columns)))

    def rows_where(self, holds: Callable[..., object]) -> Column:
        """The rows of whose cells `holds` is true. It is called once for each group."""
        return Column(map(bool, map(holds, *self.columns))).take(self.codes).nonzero_rows()


def ranks(dictionary: Dictionary) -> Column:
    """For each code, the place of its string in ascending order."""
    return dictionary.sorted_codes().sorted_rows()


def rows_below(column: Column, limit: int) -> int:
    """How many rows come before the first whose value is `limit` or more."""
    if column.bound() <= limit:
        return len(column)
    return next(row for row, value in enumerate(column) if value >= limit)


def repeated_rows(column: Column) -> Iterator[tuple[int, int]]:
    """Each row whose value an earlier row has, with the first of those."""
    if column.counts().bound() > 2:
        first_rows = column.first_rows().take(column)
        yield from ((row, first) for row, first in enumerate(first_rows) if row != first)


def first_rows_not_in(column: Column, known: Column) -> Column:
    """The first row of each value of `column` that is not in `known`."""
    values = Dictionary()
    values.add_rows(known)
    known_count = len(values)
    return values.add_rows(column).first_rows().slice(known_count, len(values))
