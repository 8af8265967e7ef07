"""Find handoffs below a folder by their names alone. No file is opened."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from stream_verify._model import kinds, limits
from stream_verify._model.findings import Finding, read_failure
from stream_verify._sources.interface import EntryType, Source, has, join
from stream_verify._sources.names import MAC_FOLDER, has_archive_suffix, is_attempt, is_litter
from stream_verify._sources.opening import Place


class Found(NamedTuple):
    path: str  # below the root
    place: Place
    may_be_unrelated: bool = False  # An archive inside a handoff may be the candidate's sources.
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


_OWN_FOLDERS = {
    kinds.REPORT_NAMES[kinds.SUITE]: kinds.JOBS,
    kinds.REPORT_NAMES[kinds.REPETITION]: kinds.ATTEMPTS,
}
_PARTS = frozenset({kinds.JOBS, kinds.ATTEMPTS, kinds.PLAN, kinds.BASELINE})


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
        if not reports and not _PARTS.isdisjoint(names) and (lost := lost_summary(source)):
            reports = [lost]
    except OSError as error:
        yield Found(path, Place(source), failure=read_failure(source.location, error).finding)
        return
    if reports:
        yield Found(path, Place(source))
    own = {_OWN_FOLDERS.get(report) for report in reports}
    is_inside_handoff = is_inside_handoff or bool(reports)
    for name in names:
        inner = join(path, name)
        if name in own or name in kinds.EVIDENCE_NAMES or name == MAC_FOLDER or is_excluded(inner):
            continue
        try:
            if has(source, name, EntryType.FOLDER):
                yield source.below(name), inner, is_inside_handoff
            elif has_archive_suffix(name) and not is_litter(name):
                yield Found(inner, Place(source, name), is_inside_handoff)
            elif _is_link_to_handoff(source, name):
                yield Found(inner, Place(source, name))  # to be refused, not passed over unseen
        except OSError as error:
            yield Found(inner, Place(source), failure=read_failure(name, error).finding)


def _is_link_to_handoff(source: Source, name: str) -> bool:
    try:
        return has(source, name, EntryType.LINK) and any(
            source.entry(join(name, r)) for r in kinds.KIND_OF_REPORT
        )
    except OSError:  # a link that leads in a circle
        return False
