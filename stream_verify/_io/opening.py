"""From what the user passed to a place in a source."""

import io
import os
import re
import sys
from contextlib import ExitStack, closing
from typing import IO, TYPE_CHECKING, NamedTuple

from stream_verify._core import limits
from stream_verify._core.findings import EvidenceError, read_failure
from stream_verify._core.limits import ArchiveLimits
from stream_verify._core.urls import is_url, is_web_url
from stream_verify._io.folder import locate_local
from stream_verify._io.interface import EntryType, File, Recogniser, Source, has, join, read_fully
from stream_verify._io.names import has_archive_suffix
from stream_verify._io.signatures import SNIFFED_BYTES, packing_of

if TYPE_CHECKING:
    from stream_verify._io.archives.storage import StoredFile

STDIN = "-"
INSIDE_ARCHIVE = "!/"


class Place(NamedTuple):
    source: Source
    name: str = ""  # of a file in the source; or "", for the source as a folder
    shared_file: "StoredFile | None" = None  # under an archive that other processes can read too


def is_stream(path: str) -> bool:
    """Standard input, or a pipe as the shell names it for `<(...)`. It can be read only once."""
    return path == STDIN or re.fullmatch(r"/dev/stdin|/(dev|proc/self)/fd/\d+", path) is not None


def locate(path: str, follow_links: bool = False) -> Place:
    if is_web_url(path):
        from stream_verify._io.web import Download

        download = Download(path)
        return Place(download, download.name)
    if is_url(path):
        from stream_verify._io.remote import locate_remote

        return Place(*locate_remote(path, follow_links))
    return Place(*locate_local(path, follow_links))


def split_archive_path(path: str) -> tuple[str, str | None]:
    """Divide a path such as `all.zip!/run-17` into the archive and the path inside it."""
    outer, _, inner = path.rpartition(INSIDE_ARCHIVE)
    is_archive = has_archive_suffix(outer) or is_web_url(outer)  # whose URL may end in a query
    return (outer, inner.strip("/")) if is_archive and not os.path.lexists(path) else (path, None)


def open_path(
    path: str,
    resources: ExitStack,
    recogniser: Recogniser,
    *,
    follow_links: bool = False,
) -> Place:
    if is_stream(path):
        is_stdin = path in (STDIN, "/dev/stdin")
        stream = standard_input() if is_stdin else resources.enter_context(io.FileIO(path))
        return open_stream(stream, resources, recogniser)
    outer, inner = split_archive_path(path)
    if inner is None:
        return unpacked(locate(path, follow_links), resources, recogniser)
    source, name, _ = open_path(outer, resources, recogniser, follow_links=follow_links)
    if name:
        raise EvidenceError("ARCHIVE_DAMAGED", outer, "is not a zip, a tar or a compressed file")
    if has(source, inner, EntryType.FOLDER):
        return Place(source.below(inner))
    if source.entry(inner) is None:
        raise EvidenceError("FILE_MISSING", path, "does not exist")
    folder, _, name = inner.rpartition("/")
    return unpacked(Place(source.below(folder), name), resources, recogniser)


def unpacked(
    place: Place, resources: ExitStack, recogniser: Recogniser, archive_limits: ArchiveLimits = limits.ARCHIVE
) -> Place:
    """The inside of an archive; or `place` itself, for anything else."""
    source, name, _ = place
    entry = source.entry(name) if name else None
    if entry is None or entry.type is not EntryType.FILE:
        return place
    if not has_archive_suffix(name) and not _is_packed(source, File(name, entry)):
        return place
    from stream_verify._io.archives.unpack import Unpacker

    unpacker = resources.enter_context(closing(Unpacker(recogniser, archive_limits)))
    archive = unpacker.open_file(source, File(name, entry), join(source.location, name))
    # Another process would have to download it all again.
    shared_file = None if is_web_url(source.location) else unpacker.shared_file
    return Place(archive, shared_file=shared_file) if archive else place


def _is_packed(source: Source, file: File) -> bool:
    """Asked before the archive readers are imported, which a plain report does not need."""
    try:
        with closing(source.open(file)) as stream:
            return packing_of(read_fully(stream, SNIFFED_BYTES)) is not None
    except OSError as error:
        raise read_failure(file.path, error) from None


def open_stream(
    stream: IO[bytes],
    resources: ExitStack,
    recogniser: Recogniser,
) -> Place:
    from stream_verify._io.archives.unpack import Unpacker

    return Place(resources.enter_context(closing(Unpacker(recogniser))).open_stream(stream, STDIN))


def standard_input() -> IO[bytes]:
    if sys.stdin is None or sys.stdin.isatty():
        raise EvidenceError("FILE_MISSING", STDIN, "nothing is piped to standard input")
    return sys.stdin.buffer
