"""Build Python values from text that the sieve has passed."""

import json
import re
from locale import LC_NUMERIC, setlocale
from typing import Any

import ijson

from stream_verify._core import limits
from stream_verify._core.findings import MISSING, EvidenceError

# By name, so that a slow back end is never used unnoticed.
_items = ijson.get_backend("yajl2_c").items
_scan = json.JSONDecoder().raw_decode
_SMALL_BYTES = 4 * limits.KIB
_SMALL_BRACKETS = 100  # `json` recurses, and ijson does not
_DOT_LOCALES = ("C", "POSIX", "C.UTF-8")
_STRING = re.compile(rb'"[^"]*"')


def decode(text: bytes) -> Any:
    # yajl's own floats are four times as fast as ijson's Decimals, but it reads them by the
    # process's locale, where 0.5 can become 0.0, and it refuses integers beyond 64 bits.
    if setlocale(LC_NUMERIC) in _DOT_LOCALES:
        try:
            (value,) = _items(text, "", use_float=True, buf_size=len(text))
        except ijson.JSONError:
            pass
        else:
            return value
    return decode_small(text)


def decode_small(text: bytes) -> Any:
    """Any value, but meant for a small one: setting ijson up would cost several times the reading."""
    try:
        return _scan(text.decode())[0]
    except (RecursionError, ValueError):
        raise EvidenceError(
            "LIMIT_EXCEEDED", "", "a value is past this Python's limit on nesting or digits"
        ) from None


def decode_column(column: bytes) -> list[Any]:
    if has_empty_cell(column):
        cells = column.split(b"\n")
        present = iter(decode(b"[%b]" % b",".join(filter(None, cells))))
        return [next(present) if cell else MISSING for cell in cells]
    values: list[Any] = decode(b"[%b]" % column.replace(b"\n", b","))
    return values


def has_empty_cell(column: bytes) -> bool:
    return b"\n\n" in b"\n%b\n" % column


def _bracket_count(text: bytes) -> int:
    return text.count(b"[") + text.count(b"{")


def decode_head(text: bytes, file: str) -> dict[str, Any]:
    """A few bytes of JSON can make a large object, so a head is weighed before it is built."""
    if len(text) > limits.HEAD_STRUCTURES and _is_too_heavy(text):
        limit = f"{limits.HEAD_VALUES:,} values, or {limits.HEAD_STRUCTURES:,} strings, objects and arrays"
        raise EvidenceError("LIMIT_EXCEEDED", file, f"what the rules read of it is past the limit of {limit}")
    is_small = len(text) <= _SMALL_BYTES and _bracket_count(text) <= _SMALL_BRACKETS
    head: dict[str, Any] = decode_small(text) if is_small else decode(text)
    return head


def _is_too_heavy(head: bytes) -> bool:
    plain = head.replace(b"\\\\", b"").replace(b'\\"', b"")
    strings = plain.count(b'"') // 2
    if strings > limits.HEAD_STRUCTURES:
        return True
    plain = _STRING.sub(b"", plain)
    structures = strings + _bracket_count(plain)
    return structures > limits.HEAD_STRUCTURES or plain.count(b",") >= limits.HEAD_VALUES
