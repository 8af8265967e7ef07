"""Find EvalArc's handoffs. In a folder, names decide; a chosen file is known by its first bytes."""

from __future__ import annotations

import os
import re
from collections.abc import Container, Iterator
from contextlib import suppress
from itertools import islice

from stream_verify._core.findings import EvidenceError
from stream_verify._core.limits import FOLDER_ENTRIES
from stream_verify._formats.evalarc import FORMAT, kinds
from stream_verify._formats.interface import Detected, Listing, Preview
from stream_verify._io.interface import EntryType, Source, has, join
from stream_verify._io.reader import HashingReader
from stream_verify._scan.json_file import read_json
from stream_verify._scan.selection import Selection
from stream_verify._scan.shape import DROP, clip, members

_SCHEMA = r'"schema_version"\s*:\s*"evalarc\.(?!verification)'
# With its keys in another order, a report's `schema_version` may be past the first bytes.
_OWN_KEYS = {"evalarc_version", "candidate_sha256", "grader_sha256", "cases_sha256", "manifest_sha256"}
_UNSUPPORTED_KINDS = ("diff", "eval-health", "hillclimb-review")
_KIND_ONLY = Selection(members({"kind": clip(256)}, others=DROP))
_FOLDER_OF_KIND = {kinds.SUITE: kinds.JOBS, kinds.REPETITION: kinds.ATTEMPTS}


def may_read(file: Preview) -> bool:
    """A report may have any name."""
    return file.name in kinds.EVIDENCE_NAMES or file.name.lower().endswith(".json") or _is_evalarc(file)


def detect(listing: Listing) -> Iterator[Detected]:
    if listing.chosen:
        if _is_evalarc(listing.preview(listing.chosen)):
            yield Detected(listing.chosen, _owned(listing.source, kinds.KINDS))
        return
    # E1: A folder holds exactly one report.
    # A report whose name has changed case is still a handoff: a broken one.
    named = [name for name in listing.names if name.lower() in kinds.KIND_OF_REPORT]
    present = {kinds.KIND_OF_REPORT[name.lower()] for name in named}
    # `verify` names the kind that it verified, but in a batch a stray report would pass for a lost one.
    lost = _lost_kind(listing, present) if listing.in_batch or not named else None
    reports = _reports(listing.source, named)

    if refusal := _unsupported_kind(listing):
        report = kinds.PARAMS
    elif lost:
        report = kinds.REPORT_NAMES[lost]
        message = "is missing, so the files that it sums up cannot be verified"
        refusal = EvidenceError("FILE_MISSING", report, message)
    elif reports:
        report = reports[0]
        if len(reports) > 1:
            message = f"holds {' and '.join(reports)}; pass the one that you mean"
            refusal = EvidenceError("SEVERAL_REPORTS", ".", message)
    elif named:
        report = named[0]
        refusal = EvidenceError("NAME_CASE", report, f"differs from {report.lower()} only in letter case")
    else:
        return
    # Beside another kind, `jobs` or `attempts` is just a folder, which a batch must search.
    owned = _owned(listing.source, {*present, lost} if listing.in_batch else kinds.KINDS)
    yield Detected(report, owned, is_whole_folder=True, refusal=refusal)


def _owned(source: Source, of_kinds: Container[str | None]) -> tuple[str, ...]:
    files = kinds.EVIDENCE_NAMES - (set() if source.entry(kinds.MANIFEST) else {kinds.JUNIT})
    return (*sorted(files), *(folder for kind, folder in _FOLDER_OF_KIND.items() if kind in of_kinds))


def _is_evalarc(file: Preview) -> bool:
    keys = set(file.json_keys())
    return bool(re.search(_SCHEMA, file.text)) if "schema_version" in keys else not keys.isdisjoint(_OWN_KEYS)


def _reports(source: Source, named: list[str]) -> list[str]:
    """The reports that are present. A dangling link counts only where there is nothing else."""
    entries = {name: source.entry(name) for name in kinds.KIND_OF_REPORT if name in map(str.lower, named)}
    reports = [name for name, entry in entries.items() if entry]
    if len(reports) < 2:
        return reports
    links = [name for name, entry in entries.items() if entry and entry.type is EntryType.LINK]
    dangling = [name for name in links if not os.path.exists(join(source.location, name))]
    return [name for name in reports if name not in dangling] or reports


def _lost_kind(listing: Listing, present: set[str]) -> str | None:
    """The kind of a report that the folder must once have had, going by what is left in it."""
    source, names = listing.source, listing.names

    def is_left(name: str) -> bool:
        """Whether EvalArc wrote this file, and it is no mere copy beside a whole handoff."""
        return name in names and listing.in_batch and not present and _is_evalarc(listing.preview(name))

    if kinds.SUITE not in present and (
        (kinds.JOBS in names and _has_job(source))
        or (kinds.MANIFEST in names and kinds.PLAN in names)
        or is_left(kinds.PLAN)
    ):
        return kinds.SUITE
    if kinds.REPETITION not in present and kinds.ATTEMPTS in names and _has_attempt(source):
        return kinds.REPETITION
    if kinds.COMPARISON not in present and (
        (kinds.BASELINE in names and kinds.CURRENT in names)
        or is_left(kinds.BASELINE)
        or is_left(kinds.CURRENT)
    ):
        return kinds.COMPARISON
    return None


def _has_job(source: Source) -> bool:
    parts = (kinds.REPORT_NAMES[kinds.REPETITION], kinds.ATTEMPTS)
    jobs = _names_in(source, kinds.JOBS)
    return any(source.entry(f"{kinds.JOBS}/{job}/{part}") for job in jobs for part in parts)


def _has_attempt(source: Source) -> bool:
    return any(map(kinds.is_attempt, _names_in(source, kinds.ATTEMPTS)))


def _names_in(source: Source, folder: str) -> Iterator[str]:
    return islice(source.names(folder) if has(source, folder, EntryType.FOLDER) else (), FOLDER_ENTRIES)


def _unsupported_kind(listing: Listing) -> EvidenceError | None:
    file = listing.file(kinds.PARAMS) if kinds.PARAMS in listing.names else None
    kind = None
    if file and file.entry.size <= FORMAT.file_bytes:
        with suppress(EvidenceError):  # Any other params.json is none of our business.
            kind = read_json(HashingReader(listing.source), file, _KIND_ONLY).get("kind")
    if kind not in _UNSUPPORTED_KINDS:
        return None
    message = f"marks a {kind} report, a kind that is not supported"
    return EvidenceError("KIND_UNSUPPORTED", kinds.PARAMS, message, ("kind",))
