"""The two types that tables are made of, in Python. native/column.c and native/dictionary.c do the same."""

from __future__ import annotations

import json
import struct
from array import array
from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import compress, count, groupby, islice, takewhile
from operator import add, lt, methodcaller
from typing import TypeVar

_Item = TypeVar("_Item")


class Column:
    """Whole numbers, such as the codes that a `Dictionary` gives, or row numbers."""

    def __init__(self, values: Iterable[int] = (), /) -> None:
        self._values = array("I", iter(values))

    def __len__(self) -> int:
        return len(self._values)

    def __getitem__(self, row: int, /) -> int:
        return self._values[row]

    def __iter__(self) -> Iterator[int]:
        return iter(self._values)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Column) and self._values == other._values

    def tolist(self) -> list[int]:
        return self._values.tolist()

    def extend(self, other: Column, /) -> None:
        self._values += other._values

    def slice(self, start: int, stop: int, /) -> Column:
        return Column(self._values[start:stop])

    def take(self, rows: Column, /) -> Column:
        """The value at each of `rows`."""
        return Column(map(self._values.__getitem__, rows))

    def pick(self, items: list[_Item], /) -> list[_Item]:
        """For each row, the item that has its value as index."""
        return list(map(items.__getitem__, self._values))

    def bound(self) -> int:
        """One more than the largest value."""
        return max(self._values, default=-1) + 1

    def counts(self) -> Column:
        """For each value below the bound, in how many rows it stands."""
        counts = [0] * self.bound()
        for value in self._values:
            counts[value] += 1
        return Column(counts)

    def first_rows(self) -> Column:
        """For each value below the bound, the first row in which it stands; or 0, if there is none."""
        rows = array("I", [0]) * self.bound()
        for row in reversed(range(len(self))):
            rows[self._values[row]] = row
        return Column(rows)

    def sorted_rows(self) -> Column:
        """The rows, ascending by value. Equal ones keep their order."""
        return Column(sorted(range(len(self)), key=self._values.__getitem__))

    def nonzero_rows(self) -> Column:
        return Column(compress(count(), self._values))

    def descending_rows(self) -> Column:
        """The rows whose value is less than the one before."""
        return Column(compress(count(1), map(lt, islice(self._values, 1, None), self._values)))

    def repeat_numbers(self) -> Column:
        """For each row, how many rows directly before it have the same value."""
        return Column(number for _, same in groupby(self._values) for number, _ in enumerate(same))


class Dictionary:
    """Distinct byte strings. A string's *code* is its number, in the order of arrival."""

    def __init__(self) -> None:
        self._codes: dict[bytes, int] = {}
        self._strings: list[bytes] = []
        self._byte_count = 0

    def __len__(self) -> int:
        return len(self._strings)

    def __getitem__(self, code: int, /) -> bytes:
        return self._strings[code]

    def __iter__(self) -> Iterator[bytes]:
        return iter(self._strings)

    def add(self, strings: Iterable[bytes], /) -> Column:
        """The code of each string. New ones are added."""
        strings = list(strings)
        new = [string for string in dict.fromkeys(strings) if string not in self._codes]
        self._codes.update(zip(new, count(len(self._strings))))
        self._strings += new
        self._byte_count += sum(map(len, new))
        return Column(map(self._codes.__getitem__, strings))

    def add_lines(self, text: bytes, /) -> Column:
        return self.add(text.split(b"\n"))

    def add_strings(self, column: bytes, /) -> Column:
        """`add`, of `unquote_strings(column)` up to the first cell that holds no string."""
        cells = Dictionary()
        codes = cells.add(takewhile(methodcaller("startswith", b'"'), column.split(b"\n")))
        return self.add(map(str.encode, json.loads(f"[{b','.join(cells).decode()}]"))).take(codes)

    def add_rows(self, *columns: Column) -> Column:
        """Each row of `columns` counts as one string."""
        if len(set(map(len, columns))) != 1:
            raise ValueError("the columns differ in length")
        return self.add(map(struct.Struct(f"{len(columns)}I").pack, *columns))

    def texts(self, codes: Column, /) -> list[str]:
        """The string of each code, decoded from UTF-8."""
        return list(map(bytes.decode, codes.pick(self._strings)))

    def json_texts(self, codes: Column, /) -> list[str]:
        """The same as JSON strings, with no more escapes than they need."""
        return list(map(json.JSONEncoder(ensure_ascii=False).encode, self.texts(codes)))

    def byte_count(self) -> int:
        """Of all the strings together."""
        return self._byte_count

    def total_length(self, codes: Column, /) -> int:
        """Of the strings that these codes stand for."""
        return sum(map(len, codes.pick(self._strings)))

    def sorted_codes(self) -> Column:
        """The codes, ascending by their strings."""
        return Column(sorted(range(len(self)), key=self._strings.__getitem__))


def summarize_numbers(column: bytes, /) -> tuple[float, float, float] | None:
    """The least, greatest and sum of a batch's column, as floats. None unless each cell is a number."""
    cells = column.split(b"\n")
    if not all(cell.removeprefix(b"-")[:1].isdigit() for cell in cells):
        return None
    numbers = list(map(float, cells))
    return min(numbers), max(numbers), reduce(add, numbers)


def unquote_strings(column: bytes, /) -> list[bytes | None]:
    """For each cell of a batch's column, the UTF-8 of its string. None where it holds no string."""
    return [json.loads(cell.decode()).encode() if cell[:1] == b'"' else None for cell in column.split(b"\n")]
