"""From what the user passed to a place in a source."""

from __future__ import annotations

import os
import sys
from contextlib import ExitStack, closing
from typing import IO, TYPE_CHECKING, NamedTuple

from stream_verify._core import limits
from stream_verify._core.findings import EvidenceError
from stream_verify._core.limits import ArchiveLimits
from stream_verify._io.folder import locate_local
from stream_verify._io.interface import EntryType, File, Recogniser, Source, has, join
from stream_verify._io.names import has_archive_suffix, is_url

if TYPE_CHECKING:
    from stream_verify._io.archives.storage import StoredFile

STDIN = "-"
INSIDE_ARCHIVE = "!/"


class Place(NamedTuple):
    source: Source
    name: str = ""  # of a file in the source; or "", for the source as a folder
    shared_file: StoredFile | None = None  # under an archive that other processes can read too


def locate(path: str) -> Place:
    if is_url(path):
        from stream_verify._io.remote import locate_remote

        return Place(*locate_remote(path))
    return Place(*locate_local(path))


def split_archive_path(path: str) -> tuple[str, str | None]:
    """`all.zip!/run-17` names a folder inside an archive."""
    outer, _, inner = path.rpartition(INSIDE_ARCHIVE)
    return (
        (outer, inner.strip("/")) if has_archive_suffix(outer) and not os.path.lexists(path) else (path, None)
    )


def open_path(
    path: str, resources: ExitStack, recogniser: Recogniser, archive_limits: ArchiveLimits = limits.ARCHIVE
) -> Place:
    if path == STDIN:
        return open_stream(standard_input(), resources, recogniser, archive_limits)
    outer, inner = split_archive_path(path)
    if inner is None:
        return unpacked(locate(path), resources, recogniser, archive_limits)
    source, name, _ = open_path(outer, resources, recogniser, limits.BATCH_ARCHIVE)
    if name:
        raise EvidenceError("ARCHIVE_DAMAGED", outer, "is not a zip, tar or gzip file")
    if has(source, inner, EntryType.FOLDER):
        return Place(source.below(inner))
    if source.entry(inner) is None:
        raise EvidenceError("FILE_MISSING", path, "does not exist")
    folder, _, name = inner.rpartition("/")
    return unpacked(Place(source.below(folder), name), resources, recogniser, archive_limits)


def unpacked(
    place: Place, resources: ExitStack, recogniser: Recogniser, archive_limits: ArchiveLimits = limits.ARCHIVE
) -> Place:
    """The inside of an archive; or `place` itself, for anything else."""
    source, name, _ = place
    entry = source.entry(name) if name and not name.lower().endswith(".json") else None
    if entry is None or entry.type is not EntryType.FILE:
        return place
    from stream_verify._io.archives.unpack import Unpacker

    unpacker = resources.enter_context(closing(Unpacker(recogniser, archive_limits)))
    archive = unpacker.open_file(source, File(name, entry), join(source.location, name))
    return Place(archive, shared_file=unpacker.shared_file) if archive else place


def open_stream(
    stream: IO[bytes],
    resources: ExitStack,
    recogniser: Recogniser,
    archive_limits: ArchiveLimits = limits.ARCHIVE,
) -> Place:
    from stream_verify._io.archives.unpack import Unpacker

    return Place(
        resources.enter_context(closing(Unpacker(recogniser, archive_limits))).open_stream(stream, STDIN)
    )


def standard_input() -> IO[bytes]:
    if sys.stdin is None or sys.stdin.isatty():
        raise EvidenceError("FILE_MISSING", STDIN, "nothing is piped to standard input")
    return sys.stdin.buffer
