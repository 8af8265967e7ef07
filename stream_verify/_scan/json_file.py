"""Stream one JSON file through the scanner."""

import codecs
import json
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from stream_verify._core.findings import EvidenceError
from stream_verify._core.limits import describe_bytes
from stream_verify._core.text import Pointer
from stream_verify._io.interface import Entry, EntryType, File
from stream_verify._io.reader import HashingReader
from stream_verify._scan.damage import cut_off, ends_early, reading
from stream_verify._scan.interface import ScanError
from stream_verify._scan.selection import Selection
from stream_verify._scan.shape import KEEP, Shape, members
from stream_verify._scan.values import decode_head

WHOLE = Selection(members({}, others=KEEP))

_LIMIT = "LIMIT_EXCEEDED"
# A name in braces stands for that limit of the selection.
REASONS = {
    "syntax": ("JSON_SYNTAX", "is not valid JSON"),
    "not_object": ("JSON_SYNTAX", "does not hold a JSON object"),
    "encoding": ("ENCODING", "is not valid UTF-8"),
    "surrogate": ("ENCODING", "has an unpaired surrogate in a string"),
    "duplicate": ("DUPLICATE_KEY", "has this key twice in one object"),
    "not_finite": ("NOT_FINITE", "has NaN, Infinity or a number too large for a float"),
    "too_deep": (_LIMIT, "is nested deeper than the limit of {depth}"),
    "number_too_long": (_LIMIT, "has a number longer than the limit of {number_length} characters"),
    "key_too_long": (_LIMIT, "has a key longer than the limit of {one_key_bytes}"),
    "too_many_keys": (_LIMIT, "has an object past the limit of {key_count} keys, or {key_bytes} of them"),
    "value_too_large": (
        _LIMIT,
        "is past a limit on what the rules read: {row_bytes} of a case or row, "
        "{head_bytes} of the rest of a file{of_members}",
    ),
}
_MOST_STEPS_SHOWN = 32


class Rows(NamedTuple):
    """A `Batch` from the scanner. The last column holds the rest of each row."""

    table: Pointer
    start: int
    columns: tuple[bytes, ...]
    lines: Sequence[int] = ()  # In JSON Lines, the line number of each row, from 1.


TakeRows = Callable[[Rows], None]


def read_json(
    reader: HashingReader, file: File, selection: Selection = WHOLE, take_rows: TakeRows = lambda _: None
) -> Any:
    """Hand the rows of tables to `take_rows` as they come, and return the head."""
    with reading(reader, file) as chunks:
        head = scan_json(chunks, file, selection, take_rows)
    return decode_head(head, file.path)


def parse_json(content: bytes, name: str) -> Any:
    """The same strict reading, for a small file that is not evidence."""
    file = File(name, Entry(EntryType.FILE, len(content)))
    return decode_head(scan_json(iter([content]), file, WHOLE), name)


def scan_json(
    chunks: Iterator[bytes], file: File, selection: Selection, take_rows: TakeRows = lambda _: None
) -> bytes:
    """`read_json`, for chunks from anywhere. It returns the head as text."""
    scanner = selection.new_scanner()
    try:
        for chunk in _as_utf8(chunks, file):
            for batch in scanner.feed(chunk):
                take_rows(Rows(*batch))
        return scanner.finish()
    except ScanError as error:
        raise _in_words(error, file, selection) from None


def _as_utf8(chunks: Iterator[bytes], file: File) -> Iterator[bytes]:
    """The chunks as UTF-8, followed by the empty one that ends a scan."""
    first = next(chunks, b"")
    encoding = json.detect_encoding(first)
    if encoding.startswith("utf-8"):
        chunks = chain([first.removeprefix(codecs.BOM_UTF8)], chunks)
    else:
        chunks = map(str.encode, codecs.iterdecode(chain([first], chunks), encoding))
    try:
        yield from filter(None, chunks)
    except UnicodeDecodeError as error:
        if not ends_early(error):
            message = f"is not valid {encoding.upper()}: {error.reason}"
            raise EvidenceError("ENCODING", file.path, message) from None
        yield b""  # An earlier fault, which the scanner may not have reached yet, comes first.
        raise cut_off(file) from None
    yield b""


def _in_words(error: ScanError, file: File, selection: Selection) -> EvidenceError:
    path = error.path[:_MOST_STEPS_SHOWN]
    if error.reason == "cut_off":
        return cut_off(file, error.line, path)
    code, message = REASONS[error.reason]
    if code != _LIMIT:
        return EvidenceError(code, file.path, f"{message} (at byte {error.offset})", path, line=error.line)
    # Where a size limit is noticed depends on where a chunk ends, so no offset is given.
    limits = {
        name: describe_bytes(limit) if name.endswith("bytes") else f"{limit:,}"
        for name, limit in selection.limits._asdict().items()
    }
    of_members = "".join(dict.fromkeys(_limits_of_members(selection.shape)))
    return EvidenceError(code, file.path, message.format(**limits, of_members=of_members), path)


def _limits_of_members(shape: Shape) -> Iterator[str]:
    for name, member in shape.members.items():
        if member.kind is KEEP.kind and member.limit < KEEP.limit:
            yield f", {describe_bytes(member.limit)} of `{name}`"
        yield from _limits_of_members(member)
    if shape.other:
        yield from _limits_of_members(shape.other)
