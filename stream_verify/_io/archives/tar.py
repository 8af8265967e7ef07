"""Tar, in one pass from front to back. `tarfile` parses the headers, within limits that it lacks."""

from __future__ import annotations

import re
import tarfile
from collections.abc import Callable
from typing import IO, Any, cast

from stream_verify._core import limits
from stream_verify._core.findings import EvidenceError
from stream_verify._core.limits import ArchiveLimits, describe_bytes
from stream_verify._io.archives.storage import CHUNK_BYTES, SpanReader
from stream_verify._io.archives.tree import Member, Tree, TreeBuilder, link_or_device
from stream_verify._io.interface import Stream

_BLOCK = tarfile.BLOCKSIZE
_HEADER_BYTES_PER_MEMBER = 4 * _BLOCK
# Before Python 3.11.10, `tarfile` takes quadratic time over a run of digits in a pax header.
_DIGIT_RUN = re.compile(rb"\d{300}")

# Given a member's name, its offset, its size and a stream of it, say how to read it later.
Keeper = Callable[[str, int, int, Stream], Member]


class _Tape:
    """What `tarfile` reads from. It only moves forward, so a compressed stream is unpacked once."""

    def __init__(self, stream: Stream, name: str, archive_limits: ArchiveLimits) -> None:
        self._stream = stream
        self._name = name
        self._most_bytes = archive_limits.unpacked_bytes
        self._header_room = archive_limits.members * _HEADER_BYTES_PER_MEMBER
        self._position = 0
        self.last_header = b""

    def read(self, size: int) -> bytes:
        self._header_room -= size
        if not 0 <= size <= limits.TAR_HEADER_BYTES or self._header_room < 0:
            raise self.oversized_header()
        self.last_header = self.take(size)
        if size > _BLOCK and _DIGIT_RUN.search(self.last_header):
            raise self.oversized_header()
        return self.last_header

    def take(self, size: int) -> bytes:
        data = self._stream.read(size)
        self._position += len(data)
        self.check_room(self._name, 0)
        return data

    def seek(self, position: int) -> None:
        if position < self._position:
            raise tarfile.ReadError("a header points backwards")
        if isinstance(self._stream, SpanReader):
            self._position = self._stream.seek(position)
        while self._position < position and self.take(min(CHUNK_BYTES, position - self._position)):
            pass

    def tell(self) -> int:
        return self._position

    def check_room(self, name: str, size: int) -> None:
        if self._position + size > self._most_bytes:
            raise EvidenceError(
                "LIMIT_EXCEEDED", name, f"unpacks past the limit of {describe_bytes(self._most_bytes)}"
            )

    def oversized_header(self) -> EvidenceError:
        limit = describe_bytes(limits.TAR_HEADER_BYTES)
        return EvidenceError(
            "LIMIT_EXCEEDED", self._name, f"has tar headers past the limit ({limit} for one)"
        )


class _Content:
    def __init__(self, tape: _Tape, size: int) -> None:
        self._tape = tape
        self._left = size

    def read(self, size: int, /) -> bytes:
        data = self._tape.take(min(size, self._left))
        self._left -= len(data)
        return data

    def close(self) -> None:
        pass


class _NeverSparse(tarfile.TarInfo):
    """`tarfile` would load a sparse member's map, of any size, before we could refuse the member."""

    def _refuse(self, *_: Any) -> Any:
        raise EvidenceError("ARCHIVE_UNSUPPORTED", self.name, "is a sparse file")

    _proc_sparse = _proc_gnusparse_00 = _proc_gnusparse_01 = _proc_gnusparse_10 = _refuse


def is_tar(first_block: bytes) -> bool:
    try:
        tarfile.TarInfo.frombuf(first_block, "utf-8", "surrogateescape")
    except tarfile.HeaderError:
        return False
    return True


def list_tar(stream: Stream, name: str, archive_limits: ArchiveLimits, keep: Keeper) -> Tree:
    tape = _Tape(stream, name, archive_limits)
    builder = TreeBuilder(name, archive_limits.members)
    last = "its start"
    try:
        with tarfile.TarFile(
            fileobj=cast(IO[bytes], tape), tarinfo=_NeverSparse, encoding="utf-8"
        ) as archive:
            while info := archive.next():
                archive.members.clear()  # type: ignore[attr-defined]
                if len(archive.pax_headers) > 100:  # These are copied for every member.
                    raise tape.oversized_header()
                last = info.name
                _add(builder, info, tape, keep)
        _check_end(tape)
    except (tarfile.TarError, ValueError, RecursionError) as error:
        raise EvidenceError(
            "ARCHIVE_DAMAGED", name, f"is cut off or damaged at or after {last}: {error}"
        ) from None
    return builder.root


def _add(builder: TreeBuilder, info: tarfile.TarInfo, tape: _Tape, keep: Keeper) -> None:
    if info.isdir():
        builder.add_folder(info.name)
    elif info.isreg() and info.size >= 0:
        tape.check_room(info.name, info.size)
        builder.add_file(info.name, keep(info.name, info.offset_data, info.size, _Content(tape, info.size)))
    else:
        builder.add_file(info.name, link_or_device(info.name))


def _check_end(tape: _Tape) -> None:
    """`tarfile` stops without a word at any header that it cannot read."""
    if tape.last_header != bytes(_BLOCK) or tape.take(_BLOCK) != bytes(_BLOCK):
        raise tarfile.ReadError("the closing blocks are missing")
    while padding := tape.take(CHUNK_BYTES):
        if padding.count(0) != len(padding):
            raise tarfile.ReadError("there is data after the closing blocks")
