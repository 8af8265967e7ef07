"""Find the one report in a folder."""

from __future__ import annotations

import os
import re
from itertools import islice

from stream_verify._core import kinds, limits
from stream_verify._core.findings import EvidenceError, Findings
from stream_verify._io.discovery import discover, lost_summary, missing_summary
from stream_verify._io.interface import EntryType, Source, has, join
from stream_verify._io.names import MAC_FOLDER, is_inner_folder, is_litter
from stream_verify._io.opening import Place

_FOLDERS_SEARCHED_FOR_A_HINT = 500
_PART = re.compile(r"(?:^|/)(?:(?P<evaluation>attempts/[0-9]{4})|(?P<repetition>jobs/[^/]+))$")


def reports_in(source: Source) -> list[str]:
    def exists(name: str) -> bool:
        entry = source.entry(name)
        if entry and entry.type is EntryType.LINK:
            return os.path.exists(join(source.location, name))
        return entry is not None

    return [name for name in kinds.KIND_OF_REPORT if exists(name)]


def wrapped_folder(source: Source) -> str | None:
    """The folder that is all there is in `source`, unless it can only be a part of a handoff."""
    content = (name for name in source.names("") if name != MAC_FOLDER and not is_litter(name))
    names = list(islice(content, 2))
    if len(names) == 1 and not is_inner_folder(names[0]) and has(source, names[0], EntryType.FOLDER):
        return names[0]
    return None


def step_in(source: Source, findings: Findings) -> Source:
    """The handoff's own folder: `source`, or the one folder in it."""
    if has(source, MAC_FOLDER, EntryType.FOLDER):
        findings.note("LITTER_IGNORED", MAC_FOLDER, "ignored what a desktop left here")
    if reports_in(source) or not (name := wrapped_folder(source)):
        return source
    findings.note("STEPPED_IN", name, "verified the only folder inside the path that was given")
    return source.below(name)


def find_report(source: Source) -> Place:
    reports = reports_in(source)
    if len(reports) > 1:
        raise EvidenceError(
            "SEVERAL_REPORTS", ".", f"holds {' and '.join(reports)}; pass the one that you mean"
        )
    if not reports:
        raise _no_report(source)
    return Place(source, reports[0])


def note_if_part(source: Source, kind: str, findings: Findings) -> None:
    match = _PART.search(source.location.replace(os.sep, "/"))
    if match and match.lastgroup == kind:
        whole = "repetition" if kind == kinds.EVALUATION else "suite"
        findings.note("PART_OF_HANDOFF", ".", f"this is {match[kind]} of a {whole}, which was not checked")


def _no_report(source: Source) -> EvidenceError:
    for name in sorted(islice(source.names(""), limits.FOLDER_ENTRIES)):
        if name.lower() in kinds.KIND_OF_REPORT and name != name.lower():
            return EvidenceError("NAME_CASE", name, f"differs from {name.lower()} only in letter case")
    if lost := lost_summary(source):
        return missing_summary(lost)

    budget = iter(range(_FOLDERS_SEARCHED_FOR_A_HINT))
    found = (item for item in discover(source, lambda _: next(budget, None) is None) if not item.failure)
    below = [join(source.location, item.path) for item in islice(found, 2)]
    if below:
        what = "several handoffs" if len(below) > 1 else "a handoff further down"
        advice = f"pass one, such as {below[0]}, or use `stream-verify batch`"
        return EvidenceError("HANDOFFS_INSIDE", ".", f"has no report of its own, but holds {what}: {advice}")
    return EvidenceError("NO_REPORT", ".", f"holds none of {', '.join(kinds.KIND_OF_REPORT)}")
