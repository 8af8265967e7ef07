"""The contract that the native and the portable scanner both meet.

A scanner takes UTF-8 text in chunks that may end at any byte. It refuses anything but strict JSON within
the limits: one object, unless its shape is that of an array or of JSON Lines. It passes on, without
whitespace, what its shape asks for: the rows of tables in batches, and everything else as one *head* at
the end. What it passes on has the values of the text, but need not have their spelling.
"""

from typing import Protocol

from stream_verify._core.text import Pointer

# Where a table is, the index of this batch's first row, the rows column by column, and, in JSON Lines, the
# line number of each row. Newlines divide a column's cells. The cell of a missing member is empty.
Batch = tuple[Pointer, int, tuple[bytes, ...], list[int]]


class ScanError(Exception):
    """`reason` is a key of `REASONS` in json_file.py, or "cut_off". In JSON Lines, `path` is in the line."""

    def __init__(self, reason: str, offset: int, line: int, path: Pointer) -> None:
        self.reason = reason
        self.offset = offset
        self.line = line
        self.path = path


class Scanner(Protocol):
    def feed(self, chunk: bytes, /) -> list[Batch]:
        """Take the next chunk. The last one must be empty, and no other may be."""

    def finish(self) -> bytes:
        """Return the head."""
