"""Tar, in one pass from front to back. `tarfile` parses the headers, within limits that it lacks."""

from __future__ import annotations

import re
import tarfile
from collections.abc import Callable
from typing import IO, Any, cast

from stream_verify._core import limits
from stream_verify._core.findings import EvidenceError
from stream_verify._core.limits import ArchiveLimits, describe_bytes
from stream_verify._io.archives.storage import CHUNK_BYTES, SpanReader, unpacks_past
from stream_verify._io.archives.tree import Contents, Member, TreeBuilder, link_or_device
from stream_verify._io.interface import Stream

_BLOCK = tarfile.BLOCKSIZE
_HEADER_BYTES_PER_MEMBER = 4 * _BLOCK
_GNU_LABEL, _GNU_FOLDER = b"V", b"D"  # from `tar --label` and `tar --listed-incremental`
# Before Python 3.11.10, `tarfile` takes quadratic time over a run of digits in a pax header.
_DIGIT_RUN = re.compile(rb"\d{300}")

# Given a member's name, its offset, its size and a stream of it, say how to read it later.
Keeper = Callable[[str, int, int, Stream], Member]


class _Input:
    """What `tarfile` reads from. It only moves forward, so a compressed stream is unpacked once."""

    def __init__(self, stream: Stream, name: str, archive_limits: ArchiveLimits) -> None:
        self._stream = stream
        self._name = name
        self._most_bytes = archive_limits.unpacked_bytes
        self._header_room = archive_limits.members * _HEADER_BYTES_PER_MEMBER
        self._position = 0
        self.last_header = b""
        self.linked_bytes = 0  # Hard links count as the copies that they stand for.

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
        if self._position + self.linked_bytes + size > self._most_bytes:
            raise unpacks_past(self._most_bytes, name)

    def oversized_header(self) -> EvidenceError:
        limit = describe_bytes(limits.TAR_HEADER_BYTES)
        return EvidenceError(
            "LIMIT_EXCEEDED", self._name, f"has tar headers past the limit ({limit} for one)"
        )


class _Content:
    def __init__(self, tar_input: _Input, size: int) -> None:
        self._tar_input = tar_input
        self._left = size

    def read(self, size: int, /) -> bytes:
        data = self._tar_input.take(min(size, self._left))
        self._left -= len(data)
        return data

    def close(self) -> None:
        pass


class _Header(tarfile.TarInfo):
    def _proc_member(self, archive: Any) -> Any:
        """`tarfile` takes the times in an incremental GNU header for the start of the name."""
        block = archive.fileobj.last_header
        if block[257:265] == tarfile.GNU_MAGIC:
            self.name = block[:100].partition(b"\0")[0].decode(errors="surrogateescape")
        return super()._proc_member(archive)  # type: ignore[misc]

    def _refuse(self, *_: Any) -> Any:
        """`tarfile` would load a sparse member's map, of any size, before we could refuse the member."""
        raise EvidenceError("ARCHIVE_UNSUPPORTED", self.name, "is a sparse file")

    _proc_sparse = _proc_gnusparse_00 = _proc_gnusparse_01 = _proc_gnusparse_10 = _refuse


def list_tar(
    stream: Stream,
    name: str,
    archive_limits: ArchiveLimits,
    keep: Keeper,
    is_known_whole: Callable[[], bool] = lambda: False,
) -> Contents:
    """`is_known_whole` is asked at the end of a tar that has no closing block."""
    tar_input = _Input(stream, name, archive_limits)
    builder = TreeBuilder(name, archive_limits.members)
    last = "its start"
    try:
        with tarfile.TarFile(
            fileobj=cast(IO[bytes], tar_input), tarinfo=_Header, encoding="utf-8"
        ) as archive:
            while info := archive.next():
                archive.members.clear()  # type: ignore[attr-defined]
                if len(archive.pax_headers) > 100:  # These are copied for every member.
                    raise tar_input.oversized_header()
                last = info.name
                _add(builder, info, tar_input, keep)
        _check_end(tar_input, is_known_whole)
    except (tarfile.TarError, ValueError, RecursionError) as error:
        raise EvidenceError(
            "ARCHIVE_DAMAGED", name, f"is cut off or damaged at or after {last}: {error}"
        ) from None
    return builder.contents


def _add(builder: TreeBuilder, info: tarfile.TarInfo, tar_input: _Input, keep: Keeper) -> None:
    if info.type == _GNU_LABEL and not info.size:
        return
    if info.isdir() or info.type == _GNU_FOLDER:
        builder.add_folder(info.name)
    elif info.isreg() and info.size >= 0:
        tar_input.check_room(info.name, info.size)
        builder.add_file(
            info.name, keep(info.name, info.offset_data, info.size, _Content(tar_input, info.size))
        )
    elif info.islnk() and not info.size and (target := builder.regular_file(info.linkname)) is not None:
        tar_input.check_room(info.name, target.size)
        tar_input.linked_bytes += target.size
        builder.add_file(info.name, target)
    else:
        builder.add_file(info.name, link_or_device(info.name))


def _check_end(tar_input: _Input, is_known_whole: Callable[[], bool]) -> None:
    """`tarfile` stops without a word at any header that it cannot read."""
    if tar_input.last_header != bytes(_BLOCK) and (tar_input.last_header or not is_known_whole()):
        raise tarfile.ReadError("the closing blocks are missing")
    while padding := tar_input.take(CHUNK_BYTES):
        if padding.count(0) != len(padding):
            raise tarfile.ReadError("there is data after the closing blocks")
