"""Work on the distinct values of a table, not on its rows.

A table is some `Column`s of equal length. They hold numbers only: text stands in a `Dictionary`, and the
column holds its code. portable/table.py describes both types. Real evidence repeats a few values many
times, so Python judges each distinct one once, and the rows are walked in C.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from stream_verify._scan.backend import Column, Dictionary
from stream_verify._scan.values import decode_column

__all__ = ["Cells", "Column", "Dictionary", "Groups", "ranks"]

_Value = TypeVar("_Value")


class Cells:
    """One column of a batch from the scanner: its distinct values, and each row's index into them."""

    def __init__(self, column: bytes) -> None:
        texts = Dictionary()
        self.codes = texts.add_lines(column)
        self.values = decode_column(column if len(texts) == len(self.codes) else b"\n".join(texts))

    def __getitem__(self, row: int) -> Any:
        return self.values[self.codes[row]]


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
        results = list(map(function, *self.columns))
        return list(map(results.__getitem__, self.codes.tolist()))

    def rows_where(self, holds: Callable[..., object]) -> Column:
        """The rows of whose cells `holds` is true. It is called once for each group."""
        return Column(map(bool, map(holds, *self.columns))).take(self.codes).nonzero_rows()


def ranks(dictionary: Dictionary) -> Column:
    """For each code, the place of its string in ascending order."""
    return dictionary.sorted_codes().sorted_rows()
