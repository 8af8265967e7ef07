"""Stream one JSON file through the sieve."""

import codecs
import json
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any, NamedTuple

from stream_verify._meter.meter import Meter
from stream_verify._model import limits
from stream_verify._model.findings import Refusal
from stream_verify._model.limits import describe_bytes
from stream_verify._model.text import Path
from stream_verify._readers.damage import cut_off, ends_early, reading
from stream_verify._readers.values import decode_head
from stream_verify._sieve.choice import Selection
from stream_verify._sieve.interface import Rejection
from stream_verify._sieve.shape import KEEP, members
from stream_verify._sources.interface import Entry, EntryType, File

WHOLE = Selection(members({}, others=KEEP))

_LIMIT = "LIMIT_EXCEEDED"
_REASONS = {
    "syntax": ("JSON_SYNTAX", "is not valid JSON"),
    "not_object": ("JSON_SYNTAX", "does not hold a JSON object"),
    "encoding": ("ENCODING", "is not valid UTF-8"),
    "surrogate": ("ENCODING", "has an unpaired surrogate in a string"),
    "duplicate": ("DUPLICATE_KEY", "has this key twice in one object"),
    "not_finite": ("NOT_FINITE", "has NaN, Infinity or a number too large for a float"),
    "too_deep": (_LIMIT, f"is nested deeper than the limit of {limits.JSON.depth:,}"),
    "number_too_long": (
        _LIMIT,
        f"has a number longer than the limit of {limits.JSON.number_length:,} characters",
    ),
    "key_too_long": (_LIMIT, f"has a key longer than the limit of {describe_bytes(limits.JSON.key_length)}"),
    "too_many_keys": (
        _LIMIT,
        f"has an object past the limit of {limits.JSON.key_count:,} keys, "
        f"or {describe_bytes(limits.JSON.key_bytes)} of them",
    ),
    "value_too_large": (
        _LIMIT,
        f"is past a limit on what the rules read: {describe_bytes(limits.JSON.row_bytes)} of a case or row, "
        f"{describe_bytes(limits.JSON.head_bytes)} of the rest of a file, "
        f"{describe_bytes(limits.SETTING_BYTES)} of `task` or `runtime`, "
        f"{describe_bytes(limits.TIMESTAMP_BYTES)} of `created_at`",
    ),
}
_STEPS_SHOWN = 32


class Rows(NamedTuple):
    """A `Batch` from the sieve. The last column holds the rest of each row."""

    table: Path
    columns: tuple[bytes, ...]


Replay = Callable[[Callable[[Rows], None]], bytes]


def sieve_file(
    meter: Meter, file: File, selection: Selection, take_rows: Callable[[Rows], None] = lambda _: None
) -> bytes:
    """Hand the rows of tables to `take_rows` as they come, and return the head."""
    with reading(meter, file) as chunks:
        return _sieve_chunks(chunks, file, selection, take_rows)


def sieve_ahead(meter: Meter, file: File, selection: Selection) -> Replay:
    """Read a small file now. Its rows, and then its head or its refusal, come when they are asked for."""
    held: list[Rows] = []
    try:
        head, refusal = sieve_file(meter, file, selection, held.append), None
    except Refusal as error:
        head, refusal = b"", error

    def replay(take_rows: Callable[[Rows], None]) -> bytes:
        for rows in held:
            take_rows(rows)
        if refusal:
            raise refusal
        return head

    return replay


def read_json(meter: Meter, file: File, selection: Selection = WHOLE) -> dict[str, Any]:
    return decode_head(sieve_file(meter, file, selection), file.path)


def parse_json(content: bytes, name: str) -> dict[str, Any]:
    """The same strict reading, for a small file that is not evidence."""
    file = File(name, Entry(EntryType.FILE, len(content)))
    return decode_head(_sieve_chunks(iter([content]), file, WHOLE, lambda _: None), name)


def _sieve_chunks(
    chunks: Iterator[bytes], file: File, selection: Selection, take_rows: Callable[[Rows], None]
) -> bytes:
    sieve = selection.new_sieve()
    try:
        for chunk in _as_utf8(chunks, file):
            for batch in sieve.feed(chunk):
                take_rows(Rows(*batch))
        return sieve.finish()
    except Rejection as rejection:
        raise _refusal(rejection, file) from None


def _as_utf8(chunks: Iterator[bytes], file: File) -> Iterator[bytes]:
    """Only the last chunk is empty."""
    first = next(chunks)
    encoding = json.detect_encoding(first)
    if encoding.startswith("utf-8"):
        chunks = chain([first.removeprefix(codecs.BOM_UTF8)], chunks)
    else:
        chunks = map(str.encode, codecs.iterdecode(chain([first], chunks), encoding))
    try:
        yield from filter(None, chunks)
    except UnicodeDecodeError as error:
        if not ends_early(error):
            raise Refusal("ENCODING", file.path, f"is not valid {encoding.upper()}: {error.reason}") from None
        yield b""  # An earlier fault, which the sieve may not have reached yet, comes first.
        raise cut_off(file) from None
    yield b""


def _refusal(rejection: Rejection, file: File) -> Refusal:
    path = rejection.path[:_STEPS_SHOWN]
    if rejection.reason == "cut_off":
        return cut_off(file, rejection.line, path)
    code, message = _REASONS[rejection.reason]
    if code != _LIMIT:  # Where a size limit is noticed depends on where a chunk ends.
        return Refusal(code, file.path, f"{message} (at byte {rejection.offset})", path, line=rejection.line)
    return Refusal(code, file.path, message, path)
