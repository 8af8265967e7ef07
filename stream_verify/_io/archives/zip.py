"""A zip as an archive: its names are paths, and its members fill the file."""

from __future__ import annotations

import stat
from collections.abc import Iterator
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

from stream_verify._core.findings import past_limit, read_failure, refuse_past
from stream_verify._core.limits import ArchiveLimits, describe_bytes
from stream_verify._io.archives.storage import Span
from stream_verify._io.archives.tree import (
    Contents,
    Member,
    Refused,
    TreeBuilder,
    link_or_device,
)
from stream_verify._io.archives.zip_content import HEADER_BYTES, data_offset, unpack, why_unsupported
from stream_verify._io.archives.zip_directory import ZipDirectory, ZipMember, does_not_match

_DESCRIPTOR_BYTES = 24  # the most that may follow a member's data


class _PackedFile(NamedTuple):
    member: ZipMember
    packed: Span

    @property
    def size(self) -> int:
        return self.member.size

    def open(self) -> _PieceStream:
        return _PieceStream(unpack(self.member, self.packed.open(), _path_of))


class _PieceStream:
    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces = pieces
        self._piece, self._position = b"", 0

    def read(self, size: int, /) -> bytes:
        if self._position == len(self._piece):
            self._piece, self._position = next(self._pieces, b""), 0
        data = self._piece[self._position : self._position + size]
        self._position += len(data)
        return data

    def close(self) -> None:
        pass


def list_zip(span: Span, name: str, limits: ArchiveLimits) -> Contents:
    """The members must fill the file, or it could hold content that its directory does not list."""

    def check_size(size: int, count: int) -> None:
        refuse_past(limits.members, count, "members and folders", name)
        if size > limits.directory_bytes:
            raise past_limit(f"{describe_bytes(limits.directory_bytes)} for a zip's list of members", name)

    try:
        directory = ZipDirectory(span, name, _path_of, check_size)
    except OSError as error:
        raise read_failure(name, error) from None
    members = [member for _, member in islice(directory.entries(), limits.members + 1)]
    check_size(0, len(members))  # The number that a zip declares can be wrong.
    members.sort(key=attrgetter("offset"))
    builder = TreeBuilder(name, limits.members)
    end = 0
    for member in members:
        header = directory.read_at(member.offset, HEADER_BYTES + len(member.name))
        start = data_offset(directory, member, header)
        _check_gap(name, end, member.offset)
        end = start + member.packed_size
        path = _path_of(member.name)
        if path.endswith(("/", "\\")):
            builder.add_folder(path)
        else:
            builder.add_file(path, _file(path, member, Span(span.storage, span.start + start, end - start)))
    _check_gap(name, end, directory.offset)
    return builder.contents


def _path_of(name: bytes) -> str:
    return name.decode(errors="surrogateescape")  # `zip` writes UTF-8 without saying so.


def _check_gap(archive: str, end: int, next_start: int) -> None:
    if not 0 <= next_start - end <= _DESCRIPTOR_BYTES:
        raise does_not_match(archive, end)


def _file(path: str, member: ZipMember, packed: Span) -> Member:
    # `zip` marks what it read from a pipe as a FIFO, though it stores a plain file.
    plain_types = (0, stat.S_IFREG, stat.S_IFIFO) if path == "-" else (0, stat.S_IFREG)
    if stat.S_IFMT(member.mode) not in plain_types:
        return link_or_device(path)
    if cause := why_unsupported(member):
        return Refused("ARCHIVE_UNSUPPORTED", path, cause)
    return _PackedFile(member, packed)
