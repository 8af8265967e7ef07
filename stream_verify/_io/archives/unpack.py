"""Tell what a file or stream is by its first bytes, and list it."""

from __future__ import annotations

import io
from typing import IO

from stream_verify._core import limits
from stream_verify._core.findings import EvidenceError
from stream_verify._core.limits import ArchiveLimits
from stream_verify._io.archives.decompress import Decompressed, method_of
from stream_verify._io.archives.storage import BorrowedFile, Peeked, Span, Spool, StoredFile
from stream_verify._io.archives.tar import is_tar, list_tar
from stream_verify._io.archives.tree import Archive, Member, Tree, Unread
from stream_verify._io.archives.zip import list_zip
from stream_verify._io.interface import File, Recogniser, Source, Stream
from stream_verify._io.names import MAC_FOLDER, has_archive_suffix, is_litter, without_compression

_SNIFFED_BYTES = 512
_ZIP = (b"PK\3\4", b"PK\5\6", b"PK\7\b")
_UNSUPPORTED = {
    b"\x04\x22\x4d\x18": "lz4",
    b"7z\xbc\xaf": "7z",
    b"Rar!": "rar",
}


def is_packed(first_bytes: bytes) -> bool:
    return (
        first_bytes.startswith((*_ZIP, *_UNSUPPORTED)) or is_tar(first_bytes) or bool(method_of(first_bytes))
    )


class Unpacker:
    """Opens one archive, and owns the files that this takes until it is closed."""

    def __init__(self, recogniser: Recogniser, archive_limits: ArchiveLimits = limits.ARCHIVE) -> None:
        self._recogniser = recogniser
        self._limits = archive_limits
        self._spool = Spool(archive_limits.unpacked_bytes)
        self._file: StoredFile | None = None
        self._is_spooled = False

    @property
    def shared_file(self) -> StoredFile | None:
        """The file that holds the members, if another process could read them from it."""
        return None if self._is_spooled else self._file

    def close(self) -> None:
        self._spool.close()
        if self._file:
            self._file.close()

    def open_file(self, source: Source, file: File, location: str) -> Archive | None:
        """None when the file is not packed at all."""
        if isinstance(source, Archive):
            content = Peeked(source.open(file), _SNIFFED_BYTES)
            tree = self._list_stream(content, file.path) if is_packed(content.first_bytes) else None
        else:
            self._file = StoredFile(source, file)
            span = Span(self._file, 0, file.entry.size)
            first_bytes = span.first_bytes(_SNIFFED_BYTES)
            is_evidence = first_bytes.startswith(_ZIP) and self._is_claimed(span, file.path)
            tree = self._list_span(span, file.path) if is_packed(first_bytes) and not is_evidence else None
        return None if tree is None else self._finish(tree, location, file.entry.stamp)

    def open_stream(self, stream: IO[bytes], name: str) -> Archive:
        """A stream that is not packed is an archive of one file."""
        if hasattr(stream, "seekable") and stream.seekable():
            start = stream.tell()
            span = Span(BorrowedFile(lambda: stream), start, stream.seek(0, io.SEEK_END) - start)
            tree = self._list_span(span, name)
        else:
            tree = self._list_stream(Peeked(stream, _SNIFFED_BYTES), name)
        return self._finish(tree, name, ())

    def _finish(self, tree: Tree, location: str, stamp: tuple[object, ...]) -> Archive:
        archive = Archive(tree, f"{location}!", stamp)
        inner = _only_member(archive)
        if inner and (has_archive_suffix(inner[0]) or inner[0] == "-"):
            # A CI service zips whatever it is given, an archive too.
            archive.refuse_unsafe_content()
            tree = self._list_stream(Peeked(inner[1].open(), _SNIFFED_BYTES), inner[0])
            return Archive(tree, f"{location}!", stamp)
        return archive

    def _list_span(self, span: Span, name: str) -> Tree:
        first_bytes = span.first_bytes(_SNIFFED_BYTES)
        if first_bytes.startswith(_ZIP):
            return self._list_zip(span, name)
        if is_tar(first_bytes):

            def in_place(_: str, offset: int, size: int, __: Stream) -> Member:
                return Span(span.storage, span.start + offset, size)

            return list_tar(span.open(), name, self._limits, in_place)
        if is_packed(first_bytes):
            return self._list_stream(Peeked(span.open(), _SNIFFED_BYTES), name)
        return self._alone(span, name)

    def _list_stream(self, stream: Peeked, name: str) -> Tree:
        self._is_spooled = True
        if not is_tar(stream.first_bytes) and (method := method_of(stream.first_bytes)):
            stream = Peeked(Decompressed(stream, method, name), _SNIFFED_BYTES)
        most = self._recogniser.bytes_to_keep(_plain_name(name), stream.first_bytes, is_alone=True)
        self._spool.allow(self._recogniser.bytes_to_keep(_plain_name(name), stream.first_bytes))
        if stream.first_bytes.startswith(_ZIP):
            return self._list_zip(self._spool.add(stream, name), name)
        if is_tar(stream.first_bytes):
            return list_tar(stream, name, self._limits, self._spool_if_needed)
        for signature, packer in _UNSUPPORTED.items():
            if stream.first_bytes.startswith(signature):
                raise EvidenceError(
                    "ARCHIVE_UNSUPPORTED", name, f"is packed with {packer}; use zip, tar or tar.gz"
                )
        return self._alone(self._spool.add(stream, name, most), name)

    def _spool_if_needed(self, name: str, _: int, size: int, content: Stream) -> Member:
        stream = Peeked(content, _SNIFFED_BYTES)
        most = self._recogniser.bytes_to_keep(_plain_name(name), stream.first_bytes)
        return self._spool.add(stream, name) if has_archive_suffix(name) or size <= most else Unread(size)

    def _list_zip(self, span: Span, name: str) -> Tree:
        return self._alone(span, name) if self._is_claimed(span, name) else list_zip(span, name, self._limits)

    def _is_claimed(self, span: Span, name: str) -> bool:
        name = _plain_name(name)
        return self._recogniser.claims(Archive({name: span}, "", ()), name)

    def _alone(self, span: Span, name: str) -> Tree:
        name = _plain_name(name)
        return {self._recogniser.name_for(Archive({name: span}, "", ()), name): span}


def _plain_name(path: str) -> str:
    """The name of a file once it is decompressed."""
    name = without_compression(path.replace("\\", "/").rpartition("/")[2])
    return "stdin" if name in ("", "-") else name


def _only_member(archive: Archive) -> tuple[str, Member] | None:
    found = None
    for path, member in archive.members():
        if not (is_litter(path.rpartition("/")[2]) or path.startswith(f"{MAC_FOLDER}/")):
            if found:
                return None
            found = path, member
    return found
