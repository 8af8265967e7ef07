"""The content of a zip's members, checked against what its directory says of them."""

from __future__ import annotations

import struct
import zlib
from collections.abc import Iterable, Iterator
from functools import partial

from stream_verify._core.findings import EvidenceError
from stream_verify._io.archives.decompress import ZIP_METHODS, Decompressed, decompress_frame
from stream_verify._io.archives.storage import CHUNK_BYTES
from stream_verify._io.archives.zip_directory import PathOf, ZipDirectory, ZipMember, damaged
from stream_verify._io.interface import Stream, read_fully

_HEADER = struct.Struct("<4s22xHH")  # the signature; the lengths of the name and the extra fields
HEADER_BYTES = _HEADER.size  # without the name, which follows
_ENCRYPTED = 0x41
_STORED = 0
_OTHER_METHODS = {1: "shrink", 6: "implode", 9: "deflate64", 14: "lzma", 98: "ppmd"}


def why_unsupported(member: ZipMember) -> str | None:
    if member.flags & _ENCRYPTED:
        return "is encrypted, which is not supported"
    if member.method in ZIP_METHODS or member.method == _STORED:
        return None
    known_as = f" ({_OTHER_METHODS[member.method]})" if member.method in _OTHER_METHODS else ""
    return f"is compressed with method {member.method}{known_as}, which is not supported"


def data_offset(directory: ZipDirectory, member: ZipMember, header: bytes) -> int:
    """Where a member's packed bytes start. `header` is what lies at its offset, to the end of its name."""
    if len(header) == HEADER_BYTES + len(member.name) and header.endswith(member.name):
        signature, name_length, extra_length = _HEADER.unpack_from(header)
        start: int = member.offset + len(header) + extra_length
        fits = start + member.packed_size <= directory.offset
        if signature == b"PK\3\4" and name_length == len(member.name) and fits:
            return start
    raise damaged(directory.path_of(member.name), "its header does not match the list of members")


def unpack(member: ZipMember, packed: Stream, path_of: PathOf) -> Iterator[bytes]:
    """A member's content in pieces, from a stream of its packed bytes."""
    if member.method != _STORED:
        packed = Decompressed(packed, ZIP_METHODS[member.method], path_of(member.name))
    return _checked(member, iter(partial(packed.read, CHUNK_BYTES), b""), path_of)


def _checked(member: ZipMember, pieces: Iterable[bytes], path_of: PathOf) -> Iterator[bytes]:
    left, crc = member.size, 0
    for piece in pieces:
        left -= len(piece)
        if left < 0:
            break
        crc = zlib.crc32(piece, crc)
        yield piece
    if left:
        cause = f"it does not unpack to its declared size of {member.size:,} bytes"
        raise damaged(path_of(member.name), cause)
    if crc != member.crc:
        raise damaged(path_of(member.name), "bad CRC")


def content_at(directory: ZipDirectory, member: ZipMember) -> Iterator[bytes]:
    """One member's content, read out of turn. These bytes are not the ones that are hashed."""
    offsets = range(member.offset, directory.offset, CHUNK_BYTES)
    chunks = (directory.read_at(offset, CHUNK_BYTES) for offset in offsets)
    return MemberReader(directory, chunks, member.offset).content(member)


class MemberReader:
    """Unpacks members in file order, from the file's chunks, which start at `offset` and go by once."""

    def __init__(self, directory: ZipDirectory, chunks: Iterator[bytes], offset: int = 0) -> None:
        self._directory = directory
        self._chunks = chunks
        self._chunk, self._chunk_offset = b"", offset
        self._position = self._end = offset  # `read` stops at the end.

    def content(self, member: ZipMember) -> Iterator[bytes]:
        """In pieces of at most `CHUNK_BYTES`. Take all of them before asking for the next member."""
        directory = self._directory
        if cause := why_unsupported(member):
            raise EvidenceError("ARCHIVE_UNSUPPORTED", directory.path_of(member.name), cause)
        if member.offset < self._position:
            raise damaged(directory.path_of(member.name), "it overlaps another member")
        self._position, self._end = member.offset, member.offset + HEADER_BYTES + len(member.name)
        header = self._peek() or read_fully(self, self._end - self._position)
        self._position = data_offset(directory, member, header)
        self._end = self._position + member.packed_size
        # To set up a stream costs more than to unpack a small member.
        if member.method != _STORED and member.size < CHUNK_BYTES:
            data = decompress_frame(self._peek(), ZIP_METHODS[member.method], member.size + 1)
            if data:
                self._position = self._end
                return _checked(member, (data,), directory.path_of)
        return unpack(member, self, directory.path_of)

    def finish(self) -> None:
        """Read to the end, so that the file's hash is whole, and covers the directory that was used."""
        tail, start = self._directory.tail, 0
        self._position, self._end = self._directory.offset, self._directory.offset + len(tail) + 1
        while (data := self.read(CHUNK_BYTES)) and tail.startswith(data, start):
            start += len(data)
        if data or start < len(tail):
            raise EvidenceError("FILE_CHANGED", self._directory.file, "changed while it was being read")

    def read(self, size: int, /) -> bytes:
        """The next bytes of the member, still packed."""
        if self._position == self._end:
            return b""
        while (start := self._position - self._chunk_offset) >= len(self._chunk):
            self._chunk_offset += len(self._chunk)
            self._chunk = next(self._chunks, b"")
            if not self._chunk:
                return b""
        data = self._chunk[start : start + min(size, self._end - self._position)]
        self._position += len(data)
        return data

    def close(self) -> None:
        pass

    def _peek(self) -> bytes:
        """All that `read` has left to give, if that lies in the present chunk. Otherwise nothing."""
        end = self._end - self._chunk_offset
        return self._chunk[self._position - self._chunk_offset : end] if end <= len(self._chunk) else b""
