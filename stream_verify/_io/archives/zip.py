"""Zip: `zipfile` lists the members, and we decompress them.

`ZipFile.open` would need the whole directory parsed again in every worker, and it lets a member
end short of its declared size without a word.
"""

from __future__ import annotations

import stat
import struct
import zipfile
import zlib
from typing import IO, NamedTuple, NoReturn, cast

from stream_verify._core.findings import EvidenceError, read_failure
from stream_verify._core.limits import ArchiveLimits, describe_bytes
from stream_verify._io.archives.decompress import ZIP_METHODS, Decompressed
from stream_verify._io.archives.storage import Span, SpanReader
from stream_verify._io.archives.tree import (
    Listing,
    Member,
    Refused,
    TooManyMembers,
    TreeBuilder,
    link_or_device,
)
from stream_verify._io.interface import Stream

_LOCAL_HEADER = struct.Struct("<4s22xHH")
_ENCRYPTED, _UTF8_NAME = 0x41, 0x800
_DESCRIPTOR_BYTES = 24  # the most that may follow a member's data


class _Capped(SpanReader):
    """`zipfile` reads the directory in one piece, so refusing that read bounds its memory."""

    def __init__(self, span: Span, name: str, most: int) -> None:
        super().__init__(span)
        self._name = name
        self._most = most

    def read(self, size: int = -1, /) -> bytes:
        if size > self._most:
            raise TooManyMembers(self._name, f"{describe_bytes(self._most)} for a zip's list of members")
        try:
            return super().read(size)
        except OSError as error:  # `zipfile` would take it for damage.
            raise read_failure(self._name, error) from None


class _ZipMember(NamedTuple):
    name: str
    data: Span
    size: int
    crc: int
    method: int

    def open(self) -> _MemberStream:
        return _MemberStream(self)


class _MemberStream:
    def __init__(self, member: _ZipMember) -> None:
        self._member = member
        self._size = 0
        self._crc = 0
        self._content: Stream = member.data.open()
        if member.method != zipfile.ZIP_STORED:
            self._content = Decompressed(self._content, ZIP_METHODS[member.method], member.name)

    def read(self, size: int, /) -> bytes:
        data = self._content.read(size)
        self._size += len(data)
        self._crc = zlib.crc32(data, self._crc)
        if self._size > self._member.size or (not data and self._size < self._member.size):
            self._refuse(f"it does not unpack to its declared size of {self._member.size:,} bytes")
        if not data and self._crc != self._member.crc:
            self._refuse("bad CRC")
        return data

    def close(self) -> None:
        pass

    def _refuse(self, cause: str) -> NoReturn:
        raise _damaged(self._member.name, cause)


def list_zip(span: Span, name: str, limits: ArchiveLimits) -> Listing:
    """The members must fill the file. `zipfile` passes over what its directory does not list, such
    as an earlier archive, or entries that a damaged length has swallowed."""
    try:
        with zipfile.ZipFile(cast(IO[bytes], _Capped(span, name, limits.directory_bytes))) as archive:
            infos, directory_offset = archive.filelist, archive.start_dir
    except (zipfile.BadZipFile, ValueError, NotImplementedError, struct.error) as error:
        cause = f"is cut off or damaged: its list of members cannot be read ({error})"
        raise EvidenceError("ARCHIVE_DAMAGED", name, cause) from None
    builder = TreeBuilder(name, limits.members)
    infos.sort(key=lambda info: info.header_offset, reverse=True)
    end = 0
    while infos:
        info = infos.pop()  # frees each large record as its small one is made
        member_name, data = _read_header(span, info)
        _check_gap(name, end, info.header_offset)
        end = data.start + data.size - span.start
        if member_name.endswith(("/", "\\")):
            builder.add_folder(member_name)
        else:
            builder.add_file(member_name, _member(member_name, data, info))
    _check_gap(name, end, directory_offset)
    return builder.listing


def _check_gap(archive: str, end: int, next_start: int) -> None:
    if not 0 <= next_start - end <= _DESCRIPTOR_BYTES:
        cause = f"is cut off or damaged: its list of members does not match its content at byte {end}"
        raise EvidenceError("ARCHIVE_DAMAGED", archive, cause)


def _read_header(span: Span, info: zipfile.ZipInfo) -> tuple[str, Span]:
    """A member's name, and its compressed bytes."""
    raw_name = info.orig_filename.encode("utf-8" if info.flag_bits & _UTF8_NAME else "cp437")
    name = raw_name.decode(errors="surrogateescape")  # `zip` writes UTF-8 without saying so.
    if not 0 <= info.header_offset <= span.size - info.compress_size:
        raise _damaged(name, "it lies outside the file")
    start, size = span.start + info.header_offset, _LOCAL_HEADER.size + len(raw_name)
    header = span.storage.read_at(start, size).ljust(size, b"\0")
    signature, name_length, extra_length = _LOCAL_HEADER.unpack_from(header)
    if (signature, name_length) != (b"PK\3\4", len(raw_name)) or not header.endswith(raw_name):
        raise _damaged(name, "its header does not match the archive's directory")
    return name, Span(span.storage, start + size + extra_length, info.compress_size)


def _member(name: str, data: Span, info: zipfile.ZipInfo) -> Member:
    # `zip` marks what it read from a pipe as a FIFO, though it stores a plain file.
    plain_types = (0, stat.S_IFREG, stat.S_IFIFO) if name == "-" else (0, stat.S_IFREG)
    if stat.S_IFMT(info.external_attr >> 16) not in plain_types:
        return link_or_device(name)
    if info.flag_bits & _ENCRYPTED:
        return Refused("ARCHIVE_UNSUPPORTED", name, "is encrypted")
    if info.compress_type not in (zipfile.ZIP_STORED, *ZIP_METHODS):
        names: dict[int, str] = zipfile.compressor_names  # type: ignore[attr-defined]
        method = names.get(info.compress_type, f"method {info.compress_type}")
        return Refused("ARCHIVE_UNSUPPORTED", name, f"is compressed with {method}, which is not supported")
    return _ZipMember(name, data, info.file_size, info.CRC, info.compress_type)


def _damaged(member: str, cause: str) -> EvidenceError:
    return EvidenceError("ARCHIVE_DAMAGED", member, f"is damaged in the archive: {cause}")
