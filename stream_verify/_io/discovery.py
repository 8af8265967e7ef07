"""Find handoffs below a folder by their names alone. No file is opened."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from stream_verify._core import kinds, limits
from stream_verify._core.findings import EvidenceError, Finding, make_finding, read_failure
from stream_verify._io.interface import EntryType, Source, has, join
from stream_verify._io.names import (
    MAC_FOLDER,
    has_archive_suffix,
    has_unsupported_suffix,
    is_attempt,
    is_litter,
)
from stream_verify._io.opening import Place


class Found(NamedTuple):
    path: str  # below the root
    place: Place
    may_be_unrelated: bool = False  # An archive beside a report may be the candidate's sources.
    failure: Finding | None = None


def lost_summary(source: Source) -> str | None:
    """The report that a folder must once have had, going by what is left in it."""
    if has(source, kinds.JOBS, EntryType.FOLDER):
        parts = (kinds.REPORT_NAMES[kinds.REPETITION], kinds.ATTEMPTS)
        jobs = (join(kinds.JOBS, job) for job in islice(source.names(kinds.JOBS), limits.FOLDER_ENTRIES))
        if any(source.entry(join(job, part)) for job in jobs for part in parts):
            return kinds.REPORT_NAMES[kinds.SUITE]
    if source.entry(kinds.MANIFEST) and source.entry(kinds.PLAN):
        return kinds.REPORT_NAMES[kinds.SUITE]
    if has(source, kinds.ATTEMPTS, EntryType.FOLDER) and any(map(is_attempt, source.names(kinds.ATTEMPTS))):
        return kinds.REPORT_NAMES[kinds.REPETITION]
    if source.entry(kinds.BASELINE) and source.entry(kinds.CURRENT):
        return kinds.REPORT_NAMES[kinds.COMPARISON]
    return None


def missing_summary(report: str) -> EvidenceError:
    return EvidenceError(
        "FILE_MISSING", report, "is missing, so the files that it sums up cannot be verified"
    )


_OWN_FOLDERS = {
    kinds.REPORT_NAMES[kinds.SUITE]: kinds.JOBS,
    kinds.REPORT_NAMES[kinds.REPETITION]: kinds.ATTEMPTS,
}
_REPORT_OF_PART = {
    kinds.JOBS: kinds.REPORT_NAMES[kinds.SUITE],
    kinds.PLAN: kinds.REPORT_NAMES[kinds.SUITE],
    kinds.ATTEMPTS: kinds.REPORT_NAMES[kinds.REPETITION],
    kinds.BASELINE: kinds.REPORT_NAMES[kinds.COMPARISON],
}


def discover(root: Source, is_excluded: Callable[[str], bool] = lambda _: False) -> Iterator[Found]:
    """Each handoff and each archive, in the order of their names."""
    walks = [_walk_folder(root, "", False, is_excluded)]
    while walks:  # a stack, because folders may nest deeper than Python can recurse
        step = next(walks[-1], None)
        if step is None:
            walks.pop()
        elif isinstance(step, Found):
            yield step
        else:
            walks.append(_walk_folder(*step, is_excluded))


def _walk_folder(
    source: Source, path: str, is_inside_handoff: bool, is_excluded: Callable[[str], bool]
) -> Iterator[Found | tuple[Source, str, bool]]:
    try:
        names = sorted(source.names(""))
        # A report whose name has changed case is still a handoff: a broken one.
        reports = [name.lower() for name in names if name.lower() in kinds.KIND_OF_REPORT]
        has_odd_part = any(
            part in names and report not in reports for part, report in _REPORT_OF_PART.items()
        )
        lost = lost_summary(source) if has_odd_part else None
    except OSError as error:
        yield Found(path, Place(source), failure=read_failure(source.location, error).finding)
        return
    if lost and lost not in reports:  # A stray report must not pass in its place.
        yield Found(path, Place(source), failure=missing_summary(lost).finding)
        reports.append(lost)
    elif reports:
        yield Found(path, Place(source))
    own = {_OWN_FOLDERS.get(report) for report in reports}
    is_inside_handoff = is_inside_handoff or bool(reports)
    for name in names:
        inner = join(path, name)
        is_evidence = name in own or (reports and name in kinds.EVIDENCE_NAMES)
        if is_evidence or name == MAC_FOLDER or is_excluded(inner):
            continue
        try:
            entry = source.entry(name)
            if entry and entry.type is EntryType.FOLDER:
                yield source.below(name), inner, is_inside_handoff
            elif is_litter(name):
                continue
            elif has_archive_suffix(name) or (has_unsupported_suffix(name) and not is_inside_handoff):
                yield Found(inner, Place(source, name), may_be_unrelated=bool(reports))
            elif (
                entry and entry.type is EntryType.LINK and _may_hide_evidence(source, name, is_inside_handoff)
            ):
                message = "is a link, which is never followed: pass what it leads to, or --exclude it"
                yield Found(inner, Place(source), failure=make_finding("SYMLINK", name, message))
        except OSError as error:
            yield Found(inner, Place(source), failure=read_failure(name, error).finding)


def _may_hide_evidence(source: Source, link: str, is_inside_handoff: bool) -> bool:
    path = join(source.location, link)
    if is_inside_handoff:  # A candidate's sources may have links of their own.
        return any(os.path.lexists(join(path, report)) for report in kinds.KIND_OF_REPORT)
    return not os.path.isfile(path)
