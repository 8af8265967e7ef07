"""Read the files of a handoff that the sender may have compressed one by one."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, contextmanager

from stream_verify._core.findings import past_limit
from stream_verify._core.limits import describe_bytes
from stream_verify._formats.interface import Listing
from stream_verify._io.interface import File
from stream_verify._io.reader import CHUNK_BYTES, HashingReader
from stream_verify._io.signatures import packing_of
from stream_verify._scan.damage import reading


class CompressedFiles:
    """A file is hashed as it is stored. `limit` bounds the bytes that come out of all compressed files."""

    def __init__(self, reader: HashingReader, suffixes: tuple[str, ...], limit: int) -> None:
        self.is_past_limit = False
        self._reader = reader
        self._suffixes = suffixes
        self._limit = limit
        self._unpacked_bytes = 0

    @contextmanager
    def reading(self, file: File) -> Iterator[Iterator[bytes]]:
        """The file's content. A download can unpack a file and leave its name, so the first bytes decide."""
        may_be_packed = file.path.lower().endswith(self._suffixes)
        packing = may_be_packed and packing_of(Listing(self._reader.source).preview(file.path).first_bytes)
        if packing in ("gzip", "zstd", "xz", "bzip2"):
            with closing(self._reader.chunks(file)) as chunks:
                yield self._unpacked(chunks, str(packing), file)
        else:
            with reading(self._reader, file) as plain:
                yield plain

    def _unpacked(self, chunks: Iterator[bytes], packing: str, file: File) -> Iterator[bytes]:
        from stream_verify._io.archives.decompress import STREAM_METHODS, Decompressed

        content = Decompressed(_ChunkStream(chunks), STREAM_METHODS[packing], file.path)
        while chunk := content.read(CHUNK_BYTES):
            self._unpacked_bytes += len(chunk)
            if self._unpacked_bytes > self._limit:
                self.is_past_limit = True
                raise past_limit(f"{describe_bytes(self._limit)} for the unpacked files together", file.path)
            yield chunk


class _ChunkStream:
    """Chunks as a stream for a decoder, which takes them at any size."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks

    def read(self, size: int, /) -> bytes:
        return next(self._chunks, b"")

    def close(self) -> None:
        pass
