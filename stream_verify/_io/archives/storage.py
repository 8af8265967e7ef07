"""The bytes under an archive: a file that can seek, or one temporary file in place of a stream."""

from __future__ import annotations

import io
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, NamedTuple, cast

from stream_verify._core.findings import EvidenceError
from stream_verify._core.limits import KIB, describe_bytes
from stream_verify._io.interface import File, SeekableStream, Source, Stream, read_fully
from stream_verify._io.signatures import SNIFFED_BYTES, packing_of

CHUNK_BYTES = 256 * KIB


class Storage:
    """Reads at any offset, from any thread."""

    def __init__(self, opener: Callable[[], SeekableStream]) -> None:
        self._opener = opener
        self._stream: SeekableStream | None = None
        self._lock = threading.Lock()

    def read_at(self, offset: int, size: int) -> bytes:
        with self._lock:
            self._stream = stream = self._stream or self._opener()
            stream.seek(offset)
            return read_fully(stream, size)

    def close(self) -> None:
        with self._lock:
            if self._stream:
                self._stream.close()
                self._stream = None


class StoredFile(Storage):
    """An archive that has a name, so that it can be opened again, by another process too."""

    def __init__(self, source: Source, file: File) -> None:
        super().__init__(lambda: cast(SeekableStream, source.open(file)))
        self._source = source
        self.file = file

    def __reduce__(self) -> tuple[Any, ...]:
        return StoredFile, (self._source, self.file)


class BorrowedFile(Storage):
    """A file that the caller opened, and will close."""

    def close(self) -> None:
        pass


class Spool(Storage):
    """One capped temporary file. It has no name, so the system removes it however we end."""

    def __init__(self, limit: int) -> None:
        super().__init__(tempfile.TemporaryFile)
        self._limit = limit
        self._size = 0

    def allow(self, size: int) -> None:
        """Raise the cap, for a file whose format has a higher limit."""
        self._limit = max(self._limit, size)

    def add(self, stream: Stream, name: str, most: int | None = None) -> Span:
        """Copy `stream` to its end; or just past `most` bytes, for the reader to refuse by size."""
        start = self._size
        while (most is None or self._size - start <= most) and (chunk := stream.read(CHUNK_BYTES)):
            if self._size + len(chunk) > self._limit:
                raise unpacks_past(self._limit, name)
            self._append(chunk, name)
        return Span(self, start, self._size - start)

    def _append(self, chunk: bytes, name: str) -> None:
        try:
            with self._lock:
                self._stream = stream = cast(IO[bytes], self._stream or self._opener())
                stream.seek(self._size)
                stream.write(chunk)
                stream.flush()
        except OSError as error:
            raise EvidenceError(
                "WRITE_FAILED", name, f"cannot be held in a temporary file: {error.strerror}"
            ) from None
        self._size += len(chunk)

    def close(self) -> None:
        with suppress(OSError):  # Closing tries again to write what a full disk has refused.
            super().close()


class Span(NamedTuple):
    storage: Storage
    start: int
    size: int

    def open(self) -> SpanReader:
        return SpanReader(self)


class SpanReader:
    """A span as a file, with a position of its own."""

    def __init__(self, span: Span) -> None:
        self._span = span
        self._position = 0

    def read(self, size: int = -1, /) -> bytes:
        left = self._span.size - self._position
        size = left if size < 0 else min(size, left)
        data = self._span.storage.read_at(self._span.start + self._position, size) if size > 0 else b""
        self._position += len(data)
        return data

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        position = offset + (0, self._position, self._span.size)[whence]
        if position < 0:
            raise OSError("seek before the start of the archive")
        self._position = position
        return position

    def tell(self) -> int:
        return self._position

    def close(self) -> None:
        pass


class Peeked:
    """A stream that cannot seek, with its packing known."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self.first_bytes = self._unread = read_fully(stream, SNIFFED_BYTES)
        self.packing = packing_of(self._unread)

    def read(self, size: int, /) -> bytes:
        data, self._unread = self._unread[:size], self._unread[size:]
        return data + read_fully(self._stream, size - len(data))

    def close(self) -> None:
        pass


class Limited:
    def __init__(self, stream: Stream, limit: int, name: str) -> None:
        self._stream = stream
        self._limit = self._left = limit
        self._name = name

    def read(self, size: int, /) -> bytes:
        data = self._stream.read(size)
        self._left -= len(data)
        if self._left < 0:
            raise unpacks_past(self._limit, self._name)
        return data

    def close(self) -> None:
        pass


def unpacks_past(limit: int, name: str) -> EvidenceError:
    return EvidenceError("LIMIT_EXCEEDED", name, f"unpacks past the limit of {describe_bytes(limit)}")
