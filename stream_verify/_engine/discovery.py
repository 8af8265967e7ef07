"""Walk a tree of folders, and ask the formats about each. Every file is accounted for."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from typing import NamedTuple

from stream_verify import _formats
from stream_verify._core.findings import Finding, read_failure
from stream_verify._engine.recognise import is_packed_name
from stream_verify._formats.interface import Listing
from stream_verify._io.interface import EntryType, Source, join
from stream_verify._io.names import MAC_FOLDER, has_unsupported_suffix, is_litter, without_compression
from stream_verify._io.opening import Place
from stream_verify._io.placeholders import DVC_SUFFIX, link_refusal, not_pulled


class Found(NamedTuple):
    """A handoff, or an archive that may hold some."""

    path: str  # below the root
    place: Place
    is_archive: bool = False
    may_be_unrelated: bool = False  # such as a compressed log, or a candidate's sources beside a report
    failure: Finding | None = None


class _Folder(NamedTuple):
    source: Source
    path: str
    is_inside_handoff: bool


def discover(
    root: Source,
    is_excluded: Callable[[str], bool] = lambda path: False,
    pass_over: Callable[[str], None] = lambda name: None,
) -> Iterator[Found]:
    """Each handoff and each archive. `pass_over` is called for each other file that no handoff owns."""
    walks = [_walk(_Folder(root, "", False), is_excluded, pass_over)]
    while walks:  # a stack, because folders may nest deeper than Python can recurse
        step = next(walks[-1], None)
        if step is None:
            walks.pop()
        elif isinstance(step, Found):
            yield step
        else:
            walks.append(_walk(step, is_excluded, pass_over))


def _walk(
    folder: _Folder, is_excluded: Callable[[str], bool], pass_over: Callable[[str], None]
) -> Iterator[Found | _Folder]:
    source, path, is_inside_handoff = folder
    listing = Listing(source, in_batch=True)
    try:
        listing.taken.update(name for name in listing.names if is_excluded(join(path, name)))
        handoffs = [detected for _, detected in _formats.detect(listing)]
    except OSError as error:
        yield Found(path, Place(source), failure=read_failure(source.location, error).finding)
        return
    for handoff in handoffs:
        name = "" if handoff.is_whole_folder else handoff.report
        failure = handoff.refusal.finding if handoff.refusal else None
        yield Found(join(path, name), Place(source, name), failure=failure)
    is_inside_handoff = is_inside_handoff or any(handoff.is_whole_folder for handoff in handoffs)

    for name in listing.candidates:
        inner = join(path, name)
        try:
            entry = source.entry(name)
        except OSError as error:
            yield Found(inner, Place(source), failure=read_failure(name, error).finding)
            continue
        if name == MAC_FOLDER:
            continue
        if entry and entry.type is EntryType.FOLDER:
            yield _Folder(source.below(name), inner, is_inside_handoff)
        elif is_litter(name):
            pass_over(name)
        elif is_packed_name(name) or (has_unsupported_suffix(name) and not is_inside_handoff):
            is_one_file = not is_packed_name(without_compression(name)) and without_compression(name) != name
            yield Found(inner, Place(source, name), True, may_be_unrelated=bool(handoffs) or is_one_file)
        elif entry and entry.type is EntryType.LINK and _may_hide_evidence(source, name, is_inside_handoff):
            yield Found(inner, Place(source), failure=link_refusal(source, name).finding)
        elif (
            not is_inside_handoff
            and name.endswith(DVC_SUFFIX)
            and (refusal := not_pulled(source, name.removesuffix(DVC_SUFFIX)))
        ):
            yield Found(inner, Place(source), failure=refusal.finding)
        else:
            pass_over(name)


def _may_hide_evidence(source: Source, link: str, is_inside_handoff: bool) -> bool:
    path = join(source.location, link)
    if is_inside_handoff:  # A candidate's sources may have links of their own.
        return any(os.path.lexists(join(path, kind.report)) for kind in _formats.all_kinds().values())
    return not os.path.isfile(path)
