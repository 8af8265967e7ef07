"""Stream one JSON file through the sieve."""

from __future__ import annotations

import codecs
import json
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, closing, nullcontext
from itertools import chain
from typing import Any, NamedTuple

from stream_verify._core import limits
from stream_verify._core.findings import EvidenceError
from stream_verify._core.text import Pointer
from stream_verify._io.interface import Entry, EntryType, File
from stream_verify._io.reader import HashingReader
from stream_verify._scan.choice import Selection
from stream_verify._scan.damage import cut_off, ends_early, reading
from stream_verify._scan.interface import Rejection
from stream_verify._scan.rejections import refusal_of
from stream_verify._scan.shape import KEEP, members
from stream_verify._scan.values import decode_head

WHOLE = Selection(members({}, others=KEEP))

_BYTES_AHEAD = 3 * limits.MIB  # enough for the rows of a whole file of traced cases


class Rows(NamedTuple):
    """A `Batch` from the sieve. The last column holds the rest of each row."""

    table: Pointer
    columns: tuple[bytes, ...]


class Sieving:
    """One file on its way through the sieve. Part of the way can be gone ahead of time, on any thread."""

    def __init__(
        self, content: AbstractContextManager[Iterator[bytes]], file: File, selection: Selection
    ) -> None:
        self._sizes = self._chunk_by_chunk(content, file, selection)
        self._rows: list[Rows] = []
        self._head = b""
        self._refusal: EvidenceError | None = None

    def finish(self, take_rows: Callable[[Rows], None] = lambda _: None) -> bytes:
        """Hand the rows of tables to `take_rows` as they come, and return the head."""
        try:
            for _ in chain([0], self._sizes):  # once for what was read ahead, then after each chunk
                while self._rows:
                    take_rows(self._rows.pop(0))
        except EvidenceError as refusal:
            for _ in self._sizes:  # so that it makes no difference how much was read ahead
                self._rows.clear()
            self._refusal = self._refusal or refusal
        if self._refusal:
            try:
                raise self._refusal
            finally:
                self._refusal = None  # Its traceback holds the sieve.
        head, self._head = self._head, b""
        return head

    def close(self) -> None:
        self._sizes.close()
        self._refusal = None

    def _chunk_by_chunk(
        self, content: AbstractContextManager[Iterator[bytes]], file: File, selection: Selection
    ) -> Generator[int, None, None]:
        """After each chunk: the bytes that are held, if no rows were taken."""
        sieve, row_bytes = selection.new_sieve(), 0
        with content as chunks:
            try:
                for chunk in _as_utf8(chunks, file):
                    for table, columns in sieve.feed(chunk):
                        self._rows.append(Rows(table, columns))
                        row_bytes += sum(map(len, columns))
                    yield row_bytes + sieve.size()
                self._head = sieve.finish()
            except Rejection as rejection:
                raise refusal_of(rejection, file) from None


def sieving(reader: HashingReader, file: File, selection: Selection) -> closing[Sieving]:
    return closing(Sieving(reading(reader, file), file, selection))


def read_json(reader: HashingReader, file: File, selection: Selection = WHOLE) -> dict[str, Any]:
    with sieving(reader, file, selection) as whole:
        return decode_head(whole.finish(), file.path)


def parse_json(content: bytes, name: str) -> dict[str, Any]:
    """The same strict reading, for a small file that is not evidence."""
    file = File(name, Entry(EntryType.FILE, len(content)))
    return decode_head(Sieving(nullcontext(iter([content])), file, WHOLE).finish(), name)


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
            raise EvidenceError(
                "ENCODING", file.path, f"is not valid {encoding.upper()}: {error.reason}"
            ) from None
        yield b""  # An earlier fault, which the sieve may not have reached yet, comes first.
        raise cut_off(file) from None
    yield b""
