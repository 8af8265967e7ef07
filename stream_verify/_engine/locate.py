"""Find the one handoff that a path stands for."""

import re
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from stream_verify import _formats
from stream_verify._core.findings import EvidenceError, Findings
from stream_verify._core.limits import PREVIEW_BYTES
from stream_verify._core.text import name_some
from stream_verify._engine.recognise import format_by_name, what_is_read
from stream_verify._formats.interface import Detected, Format, Listing
from stream_verify._io.interface import EntryType, Source, has, join
from stream_verify._io.names import CHECKPOINTS_FOLDER, MAC_FOLDER, has_archive_suffix, is_litter
from stream_verify._io.opening import Place
from stream_verify._scan.damage import refuse_as_archive

_NAMES_SEARCHED_FOR_A_HINT = 500
_FOR_PEOPLE = (".html", ".md", ".txt")


class Located(NamedTuple):
    format: Format
    source: Source  # the folder that holds the report
    report: str
    refusal: EvidenceError | None = None


def locate_handoff(place: Place, findings: Findings) -> Located:
    return _locate_file(place.source, place.name) if place.name else _locate_in(place.source, findings)


def misnamed(failed: Located) -> Located | None:
    """The same file as another format's, if only its name misled. This is asked only after a failure."""
    if format_by_name(failed.report):
        with suppress(OSError, EvidenceError):
            found = _formats.detect_file(failed.source, failed.report)
            if found and found[0] is not failed.format:
                return failed._replace(format=found[0], refusal=found[1].refusal)
    return None


def wrapped_folder(source: Source) -> str | None:
    """The folder that is all there is in `source`, unless it can only be a part of a handoff."""
    content = (
        name
        for name in source.names("")
        if name not in (MAC_FOLDER, CHECKPOINTS_FOLDER) and not is_litter(name)
    )
    names = list(islice(content, 2))
    if len(names) != 1 or any(re.fullmatch(format.inner_folders, names[0]) for format in _formats.FORMATS):
        return None
    return names[0] if has(source, names[0], EntryType.FOLDER) else None


def _locate_file(source: Source, name: str) -> Located:
    format = format_by_name(name)
    if format is None and (found := _formats.detect_file(source, name)):
        return Located(found[0], source, name, found[1].refusal)
    if has_archive_suffix(name):
        start = Listing(source).preview(name).first_bytes
        # A download may unpack a report and keep its name, and the keys that tell its format may come late.
        if start and not (len(start) == PREVIEW_BYTES and start.startswith(b"{")):
            refuse_as_archive(name, start)
    if format is None:
        from stream_verify._engine.unknown import format_by_late_mark

        format = format_by_late_mark(source, name)
    return Located(format, source, name)


def _locate_in(source: Source, findings: Findings) -> Located:
    if has(source, MAC_FOLDER, EntryType.FOLDER):
        findings.note("LITTER_IGNORED", MAC_FOLDER, "ignored what a desktop left here")
    handoffs = _handoffs_in(source, findings)
    if not handoffs and (name := wrapped_folder(source)):
        findings.note("STEPPED_IN", name, "verified the only folder inside the path that was given")
        source = source.below(name)
        handoffs = _handoffs_in(source, findings)
    if not handoffs:
        raise _no_report(source)
    if len(handoffs) > 1:
        raise _several([detected.report for _, detected in handoffs])
    format, detected = handoffs[0]
    folder, _, report = detected.report.rpartition("/")
    if folder:
        findings.note("STEPPED_IN", folder, "verified the only handoff inside the path that was given")
    return Located(format, source.below(folder) if folder else source, report, detected.refusal)


def _handoffs_in(source: Source, findings: Findings) -> list[tuple[Format, Detected]]:
    """The handoffs in a folder. If one is the whole folder, only that one; the others get a note."""
    listing = Listing(source)
    detections = _formats.detect(listing)
    handoffs: list[tuple[Format, Detected]] = []
    for handoff in detections:
        if handoff[1].is_whole_folder:
            # To ask the other formats costs start-up time, which a page for people is not worth.
            if not all(name.lower().endswith(_FOR_PEOPLE) for name in listing.candidates):
                handoffs += detections
            for format, other in handoffs:
                message = f"looks like evidence too ({format.name}), and was not checked"
                findings.note("OTHER_EVIDENCE", other.report, message)
            return [handoff]
        handoffs.append(handoff)
    return handoffs


def _several(reports: list[str]) -> EvidenceError:
    shown = name_some(reports)
    advice = "pass the one that you mean, or use `stream-verify batch`"
    return EvidenceError("SEVERAL_REPORTS", ".", f"holds {len(reports):,} handoffs ({shown}): {advice}")


def _no_report(source: Source) -> EvidenceError:
    from stream_verify._engine.discovery import discover

    allowed = iter(range(_NAMES_SEARCHED_FOR_A_HINT))
    found = list(discover(source, lambda _: next(allowed, None) is None))
    below = [join(source.location, item.path) for item in found if not (item.failure or item.skipped)]
    if below:
        what = "several handoffs" if len(below) > 1 else "a handoff further down"
        advice = f"pass one, such as {below[0]}, or use `stream-verify batch`"
        return EvidenceError("HANDOFFS_INSIDE", ".", f"has no report of its own, but holds {what}: {advice}")
    for item in found:
        if item.failure and item.failure.code in ("CONTENT_NOT_FETCHED", "SYMLINK"):
            return EvidenceError(item.failure.code, item.path, item.failure.message)
    return EvidenceError("NO_REPORT", ".", f"holds no evidence of a known format. {what_is_read()}")
