"""The files of a handoff, whether or not it can be verified: what a stamp and an audit are about."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from stream_verify import _formats
from stream_verify._core.facts import FileHashes
from stream_verify._core.findings import EvidenceError
from stream_verify._engine.discovery import discover
from stream_verify._engine.recognise import is_packed_name
from stream_verify._formats.interface import Detected, Format
from stream_verify._io.interface import Entry, EntryType, File, Source, join
from stream_verify._io.opening import Place
from stream_verify._io.reader import HashingReader


def entries_of(source: Source, names: Iterable[str], depth: int = 1) -> Iterator[tuple[str, Entry | None]]:
    """These paths, and what is below them, to `depth` steps in all."""
    for path in names:
        entry = source.entry(path)
        yield path, entry
        if depth > 1 and entry and entry.type is EntryType.FOLDER:
            yield from entries_of(
                source, (join(path, name) for name in sorted(source.names(path))), depth - 1
            )


def digests_of(
    place: Place, handoff: tuple[Format, Detected] | None, known: Mapping[str, FileHashes]
) -> dict[str, str] | None:
    """The SHA-256 of each file of a handoff that is not verified, or None if they cannot be listed.

    Files that are `known` are not read again. One that is past its format's limit, or cannot be read, is
    described instead.
    """
    source, name, _ = place
    try:
        if handoff is None and not name:
            found = next(discover(source), None)
            source, handoff = (found.place.source, found.handoff) if found else (source, None)
        elif handoff is None and not is_packed_name(name):
            handoff = _formats.detect_file(source, name)
        if handoff is None:  # An archive stands for what is in it.
            most = max(format.file_bytes for format in _formats.FORMATS)
            entries, known = entries_of(source, [name] if name else []), {}
        else:
            format, detected = handoff
            most = format.file_bytes
            entries = entries_of(source, (detected.report, *detected.owns), format.depth)
        files = (File(path, entry) for path, entry in entries if entry and entry.type is EntryType.FILE)
        digests = {path: hashes.sha256 for path, hashes in known.items()}
        return digests | {file.path: _digest(source, file, most) for file in files if file.path not in known}
    except (OSError, EvidenceError):
        return None


def _digest(source: Source, file: File, most: int) -> str:
    try:
        if file.entry.size <= most:
            return HashingReader(source).hash(file).sha256
    except EvidenceError:
        pass
    return f"{file.entry.size} bytes, not read"
