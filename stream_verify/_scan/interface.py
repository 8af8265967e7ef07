"""The contract that both sieves meet.

A sieve takes UTF-8 text in chunks that may end at any byte. It refuses anything but one strict JSON
object within the limits. It passes on, without whitespace, what its shape asks for: the rows of
tables as they complete, and everything else as one *head* at the end.
"""

from typing import Protocol

from stream_verify._core.text import Pointer

# The path of a table, and some whole rows of it, column by column. Newlines divide a column's
# cells. The cell of a missing member is empty.
Batch = tuple[Pointer, tuple[bytes, ...]]


class Rejection(Exception):
    def __init__(self, reason: str, offset: int, line: int, path: Pointer) -> None:
        self.reason = reason
        self.offset = offset
        self.line = line
        self.path = path


class Sieve(Protocol):
    def feed(self, chunk: bytes, /) -> list[Batch]:
        """Take the next chunk. The last one must be empty."""

    def size(self) -> int:
        """About how many bytes it holds now."""

    def finish(self) -> bytes:
        """Return the head."""
