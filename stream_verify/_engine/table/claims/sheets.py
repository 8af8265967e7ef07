"""A published table as rows of text, and how one is read from CSV or TSV."""

from __future__ import annotations

import csv
import io
from typing import NamedTuple

from stream_verify._core.findings import EvidenceError
from stream_verify._engine.table.claims.numbers import is_number

CELLS = 100_000  # in all tables together, counting a merged cell once for each place that it covers
_DELIMITERS = "\t;,|"  # Where two give equally many numbers, the earlier one is taken.


class Row(NamedTuple):
    line: int
    cells: tuple[str, ...]


class Sheet(NamedTuple):
    rows: list[Row]
    headings: tuple[str, ...] = ()  # those that the table stands under, the nearest first


def read_csv(text: str, file: str) -> Sheet:
    """`csv.Sniffer` is misled by a title row and by decimal commas, so each delimiter is tried."""
    try:
        return Sheet(max((_rows(text, delimiter) for delimiter in _DELIMITERS), key=_count_numbers))
    except csv.Error as error:
        raise EvidenceError("CLAIM_UNREADABLE", file, f"cannot be read as CSV: {error}") from None


def _rows(text: str, delimiter: str) -> list[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    return [Row(reader.line_num, tuple(map(plain, cells))) for cells in reader]


def _count_numbers(rows: list[Row]) -> tuple[int, int, int]:
    """The numbers in rows that are as wide as some header, all numbers, and the rows that are split."""
    counts = [(len(row.cells), sum(map(is_number, row.cells))) for row in rows if len(row.cells) > 1]
    header_widths = {width for width, numbers in counts if not numbers}
    under_headers = sum(numbers for width, numbers in counts if width in header_widths)
    return under_headers, sum(numbers for _, numbers in counts), len(counts)


def plain(cell: str) -> str:
    """The text of a cell, with single spaces and without the marks of bold type around it."""
    return " ".join(cell.split()).replace("**", "")
