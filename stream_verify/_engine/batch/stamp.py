"""A digest of everything that a result depends on, taken from listings and first bytes alone."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from blake3 import blake3

from stream_verify import _formats
from stream_verify._core.findings import EvidenceError
from stream_verify._core.result import Result
from stream_verify._core.version import VERSION
from stream_verify._engine.batch.contents import entries_of
from stream_verify._engine.handoff import Request
from stream_verify._engine.recognise import is_packed_name
from stream_verify._formats.interface import Listing
from stream_verify._io.interface import Entry, EntryType
from stream_verify._io.opening import Place

_FORMAT = "v1"
_ACCIDENTS = ("READ_FAILED", "WRITE_FAILED", "FILE_CHANGED", "OUT_OF_MEMORY", "INTERNAL_ERROR")


def stamp_of(place: Place, request: Request, parts: Sequence[str] = ()) -> str | None:
    """None where a change could go unseen. `parts` are the handoff's, less those that are excluded."""
    return _stamp(_entries(place), request, parts)


def stamp_of_part(place: Place, request: Request) -> str | None:
    """It differs from that of the same file alone, which conditions can judge in another way."""
    return _stamp(entries_of(place.source, [place.name]), request, None)


def _stamp(
    entries: Iterator[tuple[str, Entry | None]], request: Request, parts: Sequence[str] | None
) -> str | None:
    state = blake3(ascii((VERSION, request._replace(threads=1, progress=None), parts)).encode())
    try:
        for path, entry in entries:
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
        yield from entries_of(source, [name])
        return
    found = next(_formats.detect(Listing(source, name)), None)
    if found is None or found[1].may_own_more:
        raise OSError("no format says which files it depends on")
    format, detected = found
    if not name:
        yield from entries_of(source, sorted(source.names("")))
    yield from entries_of(source, [detected.report, *detected.owns], format.depth)


def _is_folder(entry: Entry | None) -> bool:
    return entry is not None and entry.type is EntryType.FOLDER
