"""List a file or stream, whichever way it is packed."""

from __future__ import annotations

import io
from typing import IO

from stream_verify._core import limits
from stream_verify._core.findings import EvidenceError, refuse_past
from stream_verify._core.limits import ArchiveLimits
from stream_verify._io.archives.decompress import STREAM_METHODS, Decompressed
from stream_verify._io.archives.storage import BorrowedFile, Limited, Peeked, Span, Spool, StoredFile
from stream_verify._io.archives.tar import list_tar
from stream_verify._io.archives.tree import Archive, Contents, Member, Unread
from stream_verify._io.archives.zip import list_zip
from stream_verify._io.interface import File, Recogniser, Source, Stream
from stream_verify._io.names import MAC_FOLDER, has_archive_suffix, is_litter, without_compression


class Unpacker:
    """Opens one archive, and owns the files that this takes until it is closed."""

    def __init__(self, recogniser: Recogniser, archive_limits: ArchiveLimits = limits.ARCHIVE) -> None:
        self._recogniser = recogniser
        self._limits = archive_limits
        self._spool = Spool(archive_limits.unpacked_bytes)
        self._spare_bytes = limits.SPARE_BYTES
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
        """None when the file is not packed, or is a zip that is itself evidence."""
        if isinstance(source, Archive):
            content = Peeked(source.open(file))
            contents = self._list_stream(content, file.path) if content.packing else None
        else:
            self._file = StoredFile(source, file)
            span = Span(self._file, 0, file.entry.size)
            packing = Peeked(span.open()).packing
            is_evidence = packing == "zip" and self._is_claimed(span, file.path)
            contents = self._list_span(span, file.path) if packing and not is_evidence else None
        return None if contents is None else self._finish(contents, location, file.entry.stamp)

    def open_stream(self, stream: IO[bytes], name: str) -> Archive:
        """A stream that is not packed is an archive of one file."""
        if hasattr(stream, "seekable") and stream.seekable():
            start = stream.tell()
            span = Span(BorrowedFile(lambda: stream), start, stream.seek(0, io.SEEK_END) - start)
            contents = self._list_span(span, name)
        else:
            contents = self._list_stream(Peeked(stream), name)
        return self._finish(contents, name, ())

    def _finish(self, contents: Contents, location: str, stamp: tuple[object, ...]) -> Archive:
        archive = Archive(contents, f"{location}!", stamp)
        inner = _only_member(archive)
        if inner and (has_archive_suffix(inner[0]) or inner[0] == "-"):
            # A CI service zips whatever it is given, an archive too.
            archive.refuse_unsafe_content()
            return Archive(self._list_stream(Peeked(inner[1].open()), inner[0]), f"{location}!", stamp)
        return archive

    def _list_span(self, span: Span, name: str) -> Contents:
        content = Peeked(span.open())
        if content.packing == "zip":
            return self._list_zip(span, name)
        if content.packing == "tar":

            def in_place(_: str, offset: int, size: int, __: Stream) -> Member:
                return Span(span.storage, span.start + offset, size)

            return list_tar(span.open(), name, self._limits, in_place)
        return self._list_stream(content, name) if content.packing else self._alone(span, name)

    def _list_stream(self, stream: Peeked, name: str) -> Contents:
        self._is_spooled = True
        layers: list[Decompressed] = []
        while method := STREAM_METHODS.get(stream.packing or ""):
            refuse_past(limits.COMPRESSION_LAYERS, len(layers) + 1, "layers of compression", name)
            # Padding that one layer gives, and the next one drops, would be counted nowhere else.
            compressed = Limited(stream, self._limits.unpacked_bytes, name) if layers else stream
            layers.append(Decompressed(compressed, method, name))
            stream = Peeked(layers[-1])
        self._spool.allow(self._recogniser.bytes_to_keep(_plain_name(name), stream.first_bytes))
        if stream.packing == "zip":
            return self._list_zip(self._spool.add(stream, name), name)
        if stream.packing == "tar":

            def is_known_whole() -> bool:
                """A stream of several frames could have been cut off between two of them."""
                return bool(layers) and layers[-1].frame_count == 1

            return list_tar(stream, name, self._limits, self._spool_if_needed, is_known_whole)
        if stream.packing:
            message = f"is packed with {stream.packing}; use zip, or tar with gzip, zstd, xz or bzip2"
            raise EvidenceError("ARCHIVE_UNSUPPORTED", name, message)
        most = self._recogniser.bytes_to_keep(_plain_name(name), stream.first_bytes, is_alone=True)
        return self._alone(self._spool.add(stream, name, most), name)

    def _spool_if_needed(self, name: str, _: int, size: int, content: Stream) -> Member:
        stream = Peeked(content)
        most = self._recogniser.bytes_to_keep(_plain_name(name), stream.first_bytes)
        if size > max(most, limits.PREVIEW_BYTES) and not has_archive_suffix(name):
            if size > self._spare_bytes:
                return Unread(
                    name, size, self._spool.add(io.BytesIO(stream.read(limits.PREVIEW_BYTES)), name)
                )
            self._spare_bytes -= size  # A hard link further on may yet give it the name of evidence.
        return self._spool.add(stream, name)

    def _list_zip(self, span: Span, name: str) -> Contents:
        return self._alone(span, name) if self._is_claimed(span, name) else list_zip(span, name, self._limits)

    def _is_claimed(self, span: Span, name: str) -> bool:
        name = _plain_name(name)
        return self._recogniser.claims(_holding(name, span), name)

    def _alone(self, span: Span, name: str) -> Contents:
        name = _plain_name(name)
        return Contents({self._recogniser.name_for(_holding(name, span), name): span})


def _holding(name: str, span: Span) -> Archive:
    return Archive(Contents({name: span}), "", ())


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
