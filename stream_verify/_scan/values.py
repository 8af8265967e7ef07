"""Build Python values from text that the scanner has passed."""

import json
import re
from typing import Any

from stream_verify._core import limits
from stream_verify._core.findings import MISSING, EvidenceError
from stream_verify._scan.backend import unquote_strings

_decode_prefix = json.JSONDecoder().raw_decode


def decode(text: bytes) -> Any:
    try:
        return _decode_prefix(text.decode())[0]
    except (RecursionError, ValueError):
        message = "a value is past this Python's limit on nesting or digits"
        raise EvidenceError("LIMIT_EXCEEDED", "", message) from None


def decode_filled_column(column: bytes) -> list[Any]:
    """The value of each cell of a batch's column in which no cell is empty, such as the last."""
    values: list[Any] = decode(b"[%b]" % column.replace(b"\n", b","))
    return values


def decode_column(column: bytes) -> list[Any]:
    """The same for any column. An empty cell gives MISSING."""
    if b"\n\n" not in b"\n%b\n" % column:
        return decode_filled_column(column)
    cells = column.split(b"\n")
    present = iter(decode_filled_column(b"\n".join(filter(None, cells))))
    return [next(present) if cell else MISSING for cell in cells]


def decode_column_to_utf8(column: bytes) -> list[Any]:
    """The same, but a cell that is a string gives its UTF-8. For long texts that are only to be hashed."""
    strings = unquote_strings(column)
    if None not in strings:
        return strings
    return [value.encode() if type(value) is str else value for value in decode_column(column)]


def decode_head(text: bytes, file: str) -> Any:
    """Decode a head. Its values are counted first, since a few bytes of JSON can make a large object."""
    if len(text) > limits.HEAD_STRUCTURES and _has_too_many_values(text):
        limit = f"{limits.HEAD_VALUES:,} values, or {limits.HEAD_STRUCTURES:,} objects, arrays and members"
        raise EvidenceError("LIMIT_EXCEEDED", file, f"what the rules read of it is past the limit of {limit}")
    return decode(text)


def _has_too_many_values(head: bytes) -> bool:
    plain = head.replace(b"\\\\", b"").replace(b'\\"', b"")
    if plain.count(b'"') > 2 * (limits.HEAD_VALUES + limits.HEAD_STRUCTURES):
        return True
    plain = re.sub(rb'"[^"]*"', b"", plain)
    structures = plain.count(b"[") + plain.count(b"{") + plain.count(b":")
    return structures > limits.HEAD_STRUCTURES or plain.count(b",") >= limits.HEAD_VALUES
