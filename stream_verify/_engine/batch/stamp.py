"""A digest of everything that a result depends on, taken from listings and first bytes alone."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain, islice

from blake3 import blake3

from stream_verify import _formats
from stream_verify._core import limits
from stream_verify._core.findings import EvidenceError
from stream_verify._core.result import Result
from stream_verify._core.version import VERSION
from stream_verify._engine.handoff import Request
from stream_verify._engine.recognise import is_packed_name
from stream_verify._formats.interface import Listing
from stream_verify._io.interface import Entry, EntryType, Source, join
from stream_verify._io.opening import Place

_FORMAT = "v1"
_ACCIDENTS = ("READ_FAILED", "WRITE_FAILED", "FILE_CHANGED", "OUT_OF_MEMORY", "INTERNAL_ERROR")


def stamp_of(place: Place, request: Request) -> str | None:
    """None where a change could go unseen."""
    state = blake3(ascii((VERSION, request._replace(threads=1, progress=None))).encode())
    try:
        for path, entry in _entries(place):
            if entry and entry.type is EntryType.FILE and not entry.stamp:
                return None
            # A folder's own times change with its listing, which is here anyway.
            state.update(ascii((path, "folder" if _is_folder(entry) else entry)).encode())
    except (OSError, EvidenceError):
        return None
    return f"{_FORMAT}:{state.hexdigest(16)}"


def is_repeatable(result: Result) -> bool:
    """False when an accident may have decided it, perhaps one that --max-findings left out."""
    if result.verified:
        return True
    has_accident = any(finding.code in _ACCIDENTS for finding in result.findings)
    return not has_accident and not result.findings_omitted


def _entries(place: Place) -> Iterator[tuple[str, Entry | None]]:
    source, name, _ = place
    if is_packed_name(name):
        return _walk(source, "", [name], 1)
    found = next(_formats.detect(Listing(source, name)), None)
    if found is None or found[1].may_own_more:
        raise OSError("no format says which files it depends on")
    format, detected = found
    owned = _walk(source, "", [detected.report, *detected.owns], format.depth)
    return owned if name else chain(_walk(source, "", _names(source, ""), 1), owned)


def _walk(source: Source, folder: str, names: list[str], depth: int) -> Iterator[tuple[str, Entry | None]]:
    for name in names:
        path = join(folder, name)
        entry = source.entry(path)
        yield path, entry
        if depth > 1 and _is_folder(entry):
            yield from _walk(source, path, _names(source, path), depth - 1)


def _names(source: Source, folder: str) -> list[str]:
    names = sorted(islice(source.names(folder), limits.FOLDER_ENTRIES + 1))
    if len(names) > limits.FOLDER_ENTRIES:
        raise OSError("too many entries to stamp")
    return names


def _is_folder(entry: Entry | None) -> bool:
    return entry is not None and entry.type is EntryType.FOLDER
