"""Zip: `zipfile` lists the members, and we inflate them.

`ZipFile.open` would need the whole directory parsed again in every worker, and it lets a member
end short of its declared size without a word.
"""

from __future__ import annotations

import stat
import struct
import zipfile
import zlib
from typing import IO, NamedTuple, NoReturn, cast

from stream_verify._model.findings import Refusal, read_failure
from stream_verify._model.limits import KIB, ArchiveLimits, describe_bytes
from stream_verify._sources.archives.storage import Span, SpanReader
from stream_verify._sources.archives.tree import Member, Refused, TooManyMembers, Tree, TreeBuilder

_LOCAL_HEADER = struct.Struct("<4s22xHH")
_ENCRYPTED, _UTF8_NAME = 0x41, 0x800
_COMPRESSED_CHUNK_BYTES = 32 * KIB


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
    archive: Span
    raw_name: bytes
    header_offset: int
    compressed_size: int
    size: int
    crc: int
    is_deflated: bool

    def open(self) -> _MemberStream:
        return _MemberStream(self)


class _MemberStream:
    def __init__(self, member: _ZipMember) -> None:
        self._member = member
        self._inflater = zlib.decompressobj(-zlib.MAX_WBITS)
        self._size = 0
        self._crc = 0
        storage, start, _ = member.archive
        header_size = _LOCAL_HEADER.size + len(member.raw_name)
        header = storage.read_at(start + member.header_offset, header_size).ljust(header_size, b"\0")
        signature, name_length, extra_length = _LOCAL_HEADER.unpack_from(header)
        if (signature, name_length) != (b"PK\3\4", len(member.raw_name)) or not header.endswith(
            member.raw_name
        ):
            self._refuse("its header does not match the archive's directory")
        data_start = start + member.header_offset + header_size + extra_length
        self._data = Span(storage, data_start, member.compressed_size).open()

    def read(self, size: int, /) -> bytes:
        data = self._inflate(size) if self._member.is_deflated else self._data.read(size)
        self._size += len(data)
        self._crc = zlib.crc32(data, self._crc)
        if self._size > self._member.size or (not data and self._size < self._member.size):
            self._refuse(f"it does not unpack to its declared size of {self._member.size:,} bytes")
        if not data and self._crc != self._member.crc:
            self._refuse("bad CRC")
        return data

    def close(self) -> None:
        pass

    def _inflate(self, size: int) -> bytes:
        while not self._inflater.eof:
            compressed = self._inflater.unconsumed_tail or self._data.read(_COMPRESSED_CHUNK_BYTES)
            try:
                if data := self._inflater.decompress(compressed, size):
                    return data
            except zlib.error as error:
                self._refuse(f"it cannot be inflated: {error}")
            if not compressed and not self._inflater.eof:
                self._refuse("it is cut off")
        return b""

    def _refuse(self, cause: str) -> NoReturn:
        name = self._member.raw_name.decode(errors="replace")
        raise Refusal("ARCHIVE_DAMAGED", name, f"is damaged in the archive: {cause}")


def list_zip(span: Span, name: str, limits: ArchiveLimits) -> Tree:
    try:
        with zipfile.ZipFile(cast(IO[bytes], _Capped(span, name, limits.directory_bytes))) as archive:
            infos = archive.filelist
    except (zipfile.BadZipFile, ValueError, NotImplementedError, struct.error) as error:
        cause = f"is cut off or damaged: its list of members cannot be read ({error})"
        raise Refusal("ARCHIVE_DAMAGED", name, cause) from None
    builder = TreeBuilder(name, limits.members)
    infos.reverse()
    while infos:
        info = infos.pop()  # frees each large record as its small one is made
        if info.orig_filename.endswith(("/", "\\")):
            builder.add_folder(info.orig_filename)
        else:
            builder.add_file(info.orig_filename, _member(span, info))
    return builder.root


def _member(span: Span, info: zipfile.ZipInfo) -> Member:
    name = info.orig_filename
    # `zip` marks what it read from a pipe as a FIFO, though it stores a plain file.
    plain_types = (0, stat.S_IFREG, stat.S_IFIFO) if name == "-" else (0, stat.S_IFREG)
    if stat.S_IFMT(info.external_attr >> 16) not in plain_types:
        return Refused("ARCHIVE_UNSAFE", name, "is a link or a device")
    if info.flag_bits & _ENCRYPTED:
        return Refused("ARCHIVE_UNSUPPORTED", name, "is encrypted")
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        names: dict[int, str] = zipfile.compressor_names  # type: ignore[attr-defined]
        method = names.get(info.compress_type, f"method {info.compress_type}")
        return Refused("ARCHIVE_UNSUPPORTED", name, f"is compressed with {method}; only deflate is supported")
    if not 0 <= info.header_offset <= span.size - info.compress_size:
        return Refused("ARCHIVE_DAMAGED", name, "is damaged in the archive: it lies outside the file")
    raw_name = name.encode("utf-8" if info.flag_bits & _UTF8_NAME else "cp437")
    is_deflated = info.compress_type == zipfile.ZIP_DEFLATED
    return _ZipMember(
        span, raw_name, info.header_offset, info.compress_size, info.file_size, info.CRC, is_deflated
    )
