"""Walk a tree of folders, and ask the formats about each. Every file is accounted for."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from typing import NamedTuple

from stream_verify import _formats
from stream_verify._core.findings import Finding, read_failure
from stream_verify._engine.recognise import is_packed_name
from stream_verify._formats.interface import Detected, Format, Listing
from stream_verify._io.interface import EntryType, Source, join
from stream_verify._io.names import (
    CHECKPOINTS_FOLDER,
    MAC_FOLDER,
    has_unsupported_suffix,
    is_litter,
    without_compression,
)
from stream_verify._io.opening import Place
from stream_verify._io.placeholders import DVC_SUFFIX, link_refusal, not_pulled


class Found(NamedTuple):
    """A handoff, or an archive that may hold some."""

    path: str  # below the root
    place: Place
    may_be_unrelated: bool = False  # such as a compressed log, or a candidate's sources beside a report
    failure: Finding | None = None
    handoff: tuple[Format, Detected] | None = None  # as its format detected it
    skipped: str | None = None  # why it is not to be verified


class _FolderToSearch(NamedTuple):
    source: Source
    path: str
    is_inside_handoff: bool


class _Hooks(NamedTuple):
    is_excluded: Callable[[str], bool]
    pass_over: Callable[[str], None]
    had_folder: Callable[[str], bool]


def discover(
    root: Source,
    is_excluded: Callable[[str], bool] = lambda path: False,
    pass_over: Callable[[str], None] = lambda name: None,
    had_folder: Callable[[str], bool] = lambda path: False,
) -> Iterator[Found]:
    """Each handoff and each archive. `pass_over` is called for each other file that no handoff owns.

    `had_folder` says whether an earlier audit found evidence below a path.
    """
    merged: set[str] = set()
    hooks = _Hooks(lambda path: path in merged or is_excluded(path), pass_over, had_folder)
    walks = [_walk(_FolderToSearch(root, "", False), hooks)]
    while walks:  # a stack, because folders may nest deeper than Python can recurse
        step = next(walks[-1], None)
        if step is None:
            walks.pop()
        elif isinstance(step, _FolderToSearch):
            walks.append(_walk(step, hooks))
        elif CHECKPOINTS_FOLDER in step.path.split("/"):
            yield Found(step.path, step.place, skipped="is a copy that Jupyter keeps")
        else:
            if step.skipped:
                merged.add(step.path)
            yield step


def _walk(folder: _FolderToSearch, hooks: _Hooks) -> Iterator[Found | _FolderToSearch]:
    source, path, is_inside_handoff = folder
    listing, pass_over = Listing(source, in_batch=True), hooks.pass_over
    listing.had_folder = lambda name: hooks.had_folder(join(path, name))
    try:
        listing.taken.update(name for name in listing.names if hooks.is_excluded(join(path, name)))
        handoffs = list(_formats.detect(listing))
    except OSError as error:
        yield Found(path, Place(source), failure=read_failure(source.location, error).finding)
        return
    for format, handoff in handoffs:
        name = "" if handoff.is_whole_folder else handoff.report
        failure = handoff.refusal.finding if handoff.refusal else None
        detected = format, handoff._replace(refusal=None)  # An exception cannot be sent to a worker.
        yield Found(join(path, name), Place(source, name), failure=failure, handoff=detected)
        for part in handoff.merged:
            yield Found(join(path, part), Place(source), skipped="is a shard that a merged log lists")
        # What lies beside a set of handoffs is searched with as much care as what lies beside one of them.
        is_inside_handoff |= handoff.is_whole_folder and not format.part_format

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
            yield _FolderToSearch(source.below(name), inner, is_inside_handoff)
        elif is_litter(name):
            pass_over(name)
        elif is_packed_name(name) or (has_unsupported_suffix(name) and not is_inside_handoff):
            is_one_file = not is_packed_name(without_compression(name)) and without_compression(name) != name
            yield Found(inner, Place(source, name), may_be_unrelated=bool(handoffs) or is_one_file)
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
