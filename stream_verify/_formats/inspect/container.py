"""I1: the zip of an `.eval` log, read in file order.

It is not opened as an archive: its names are not paths, they may repeat, and bytes that no member
owns may lie between members. `zipfile` would also take 400 bytes of memory for each member.
"""

from __future__ import annotations

import struct
import zlib
from array import array
from collections.abc import Iterator
from typing import NamedTuple

from stream_verify._core.findings import EvidenceError, past_limit
from stream_verify._core.limits import describe_bytes
from stream_verify._core.text import shorten
from stream_verify._formats.inspect import limits
from stream_verify._io.archives.decompress import ZIP_METHODS, Decompressed
from stream_verify._io.archives.storage import Span
from stream_verify._io.interface import read_fully
from stream_verify._io.reader import CHUNK_BYTES

# The records of a zip, without the fields that are not read. Each starts with its signature.
_END = struct.Struct("<4s8xIIH")  # the directory's size and offset; the comment's length
_ZIP64_END = struct.Struct("<4s36xQQ4s16x")  # the same two; and the locator that follows the record
_ENTRY = struct.Struct("<4s4xHH4xIIIHHH8xI")  # flags, method, CRC, two sizes, three lengths, offset
_LOCAL_HEADER = struct.Struct("<4s22xHH")  # the lengths of the name and the extra fields
_EXTRA_FIELD = struct.Struct("<HH")  # kind, length

_LONGEST_COMMENT = 0xFFFF
_IN_ZIP64_FIELD = 0xFFFFFFFF
_ZIP64_FIELD, _UNICODE_NAME_FIELD = 0x0001, 0x7075
_ENCRYPTED = 0x41
_STORED = 0

HEADER, START = b"header.json", b"_journal/start.json"
SUMMARIES, REDUCTIONS = b"summaries.json", b"reductions.json"
OTHER_MEMBERS = (HEADER, START, SUMMARIES, REDUCTIONS)  # that rules read, besides the samples


def is_sample(name: bytes) -> bool:
    return name.startswith(b"samples/") and name.endswith(b".json")


class Member(NamedTuple):
    name: bytes
    offset: int
    packed_size: int
    size: int
    crc: int
    method: int
    flags: int


class Directory:
    """A zip's list of members. It is kept as bytes, and an entry is parsed when it is needed."""

    def __init__(self, span: Span, file: str) -> None:
        self.file, self._span = file, span
        self.offset, size = _locate_directory(span, file)
        self.tail = _read(span, self.offset, span.size - self.offset)  # to the end of the file
        self.superseded_count = 0

        entries: dict[bytes, int] = {}
        offsets, starts = array("Q"), array("I")
        position = unpacked_bytes = 0
        while position < size:
            member, end = self._entry_at(position)
            # I2: of the entries with one name, the last counts.
            self.superseded_count += member.name in entries
            entries[member.name] = len(starts)
            offsets.append(member.offset)
            starts.append(position)
            position = end
            unpacked_bytes += member.size
        if position != size:
            raise _damaged(file, "its list of members has the wrong length")
        if unpacked_bytes > limits.LOG_BYTES:
            raise past_limit(f"{describe_bytes(limits.LOG_BYTES)} unpacked", file)
        self.sample_count = sum(map(is_sample, entries))
        self._starts = array("I", map(starts.__getitem__, sorted(entries.values(), key=offsets.__getitem__)))
        self._others = {name: starts[entries[name]] for name in OTHER_MEMBERS if name in entries}

    def __iter__(self) -> Iterator[Member]:
        """In file order."""
        return (self._entry_at(start)[0] for start in self._starts)

    def find(self, name: bytes) -> Member | None:
        """One of `OTHER_MEMBERS`."""
        return self._entry_at(self._others[name])[0] if name in self._others else None

    def content(self, member: Member) -> Iterator[bytes]:
        """Read out of turn, and not hashed."""
        offsets = range(member.offset, self.offset, CHUNK_BYTES)
        chunks = (_read(self._span, offset, CHUNK_BYTES) for offset in offsets)
        return MemberReader(self, chunks, member.offset).content(member)

    def path_of(self, name: bytes) -> str:
        return f"{self.file}!/{shorten(name.decode(errors='replace'))}"

    def _entry_at(self, start: int) -> tuple[Member, int]:
        """An entry, and where the next one starts."""
        try:
            (
                signature,
                flags,
                method,
                crc,
                packed_size,
                size,
                name_length,
                extra_length,
                comment_length,
                offset,
            ) = _ENTRY.unpack_from(self.tail, start)
            name_end = start + _ENTRY.size + name_length
            name = self.tail[start + _ENTRY.size : name_end]
            if extra_length:
                extra = self.tail[name_end : name_end + extra_length]
                size, packed_size, offset = self._apply_extra_fields(extra, name, [size, packed_size, offset])
        except struct.error:
            raise _damaged(self.file, "its list of members cannot be read") from None
        if signature != b"PK\1\2":
            raise _damaged(self.file, "its list of members cannot be read")
        if 0 in name:  # Python's `zipfile` ends the name there.
            raise self._two_names(name)
        if size > limits.MEMBER_BYTES:
            limit = f"{describe_bytes(limits.MEMBER_BYTES)} for one member"
            raise past_limit(limit, self.path_of(name))
        end = name_end + extra_length + comment_length
        return Member(name, offset, packed_size, size, crc, method, flags), end

    def _apply_extra_fields(self, extra: bytes, name: bytes, numbers: list[int]) -> list[int]:
        while len(extra) >= _EXTRA_FIELD.size:
            kind, length = _EXTRA_FIELD.unpack_from(extra)
            data, extra = extra[_EXTRA_FIELD.size :][:length], extra[_EXTRA_FIELD.size + length :]
            if kind == _ZIP64_FIELD:
                wide = iter(struct.unpack_from(f"<{numbers.count(_IN_ZIP64_FIELD)}Q", data))
                numbers = [next(wide) if number == _IN_ZIP64_FIELD else number for number in numbers]
            elif kind == _UNICODE_NAME_FIELD and data[5:] != name:  # It follows a version and a CRC.
                raise self._two_names(name)
        return numbers

    def _two_names(self, name: bytes) -> EvidenceError:
        return EvidenceError("ARCHIVE_UNSAFE", self.path_of(name), "has a name that can be read in two ways")


def _locate_directory(span: Span, file: str) -> tuple[int, int]:
    """Its offset and size. It must end where the end records start, so that every reader finds the same."""
    tail_offset = max(0, span.size - _ZIP64_END.size - _END.size - _LONGEST_COMMENT)
    tail = _read(span, tail_offset, span.size - tail_offset)
    end = tail.rfind(b"PK\5\6")
    if not 0 <= end <= len(tail) - _END.size:
        raise _damaged(file, "it has no list of members at its end")
    _, size, offset, comment_length = _END.unpack_from(tail, end)
    is_last = end + _END.size + comment_length == len(tail)
    if end >= _ZIP64_END.size:
        signature, wide_size, wide_offset, locator = _ZIP64_END.unpack_from(tail, end - _ZIP64_END.size)
        if (signature, locator) == (b"PK\6\6", b"PK\6\7"):
            size, offset, end = wide_size, wide_offset, end - _ZIP64_END.size
    if not is_last or offset + size != tail_offset + end:
        raise _damaged(file, "its list of members is not where its last bytes say")
    if size > limits.DIRECTORY_BYTES:
        raise past_limit(f"{describe_bytes(limits.DIRECTORY_BYTES)} for a log's list of members", file)
    return offset, size


def _read(span: Span, offset: int, size: int) -> bytes:
    return span.storage.read_at(span.start + offset, size)


class MemberReader:
    """Unpacks members from the chunks of the file, which start at `offset` and go by only once."""

    def __init__(self, directory: Directory, chunks: Iterator[bytes], offset: int = 0) -> None:
        self._directory = directory
        self._chunks = chunks
        self._chunk, self._chunk_offset = b"", offset
        self._position = self._end = offset  # `read` stops at the end.

    def content(self, member: Member) -> Iterator[bytes]:
        name, _, _, left, declared_crc, method, flags = member
        path = self._directory.path_of(name)
        if flags & _ENCRYPTED or not (method in ZIP_METHODS or method == _STORED):
            how = "encrypted" if flags & _ENCRYPTED else f"compressed with method {method}"
            raise EvidenceError("ARCHIVE_UNSUPPORTED", path, f"is {how}, which is not supported")
        self._enter(member, path)
        stream, crc = self if method == _STORED else Decompressed(self, ZIP_METHODS[method], path), 0
        while (data := stream.read(CHUNK_BYTES)) and len(data) <= left:
            left -= len(data)
            crc = zlib.crc32(data, crc)
            yield data
        if data or left:
            raise _damaged(path, f"it does not unpack to its declared size of {member.size:,} bytes")
        if crc != declared_crc:
            raise _damaged(path, "bad CRC")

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

    def _enter(self, member: Member, path: str) -> None:
        size = _LOCAL_HEADER.size + len(member.name)
        if not self._position <= member.offset <= self._directory.offset - size:
            raise _damaged(path, "it overlaps another member, or lies outside the file")
        self._position, self._end = member.offset, member.offset + size
        header = read_fully(self, size).ljust(size)
        signature, name_length, extra_length = _LOCAL_HEADER.unpack_from(header)
        self._position += extra_length
        self._end = self._position + member.packed_size
        is_same_name = name_length == len(member.name) and header.endswith(member.name)
        if signature != b"PK\3\4" or not is_same_name or self._end > self._directory.offset:
            raise _damaged(path, "its header does not match the list of members")


def _damaged(path: str, cause: str) -> EvidenceError:
    return EvidenceError("ARCHIVE_DAMAGED", path, f"is cut off or damaged: {cause}")
