"""Refuse an output that would land among the evidence, or on another input."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from stream_verify._core.findings import EvidenceError, UsageError
from stream_verify._core.urls import is_url
from stream_verify._engine.recognise import format_by_name, is_packed_name
from stream_verify._formats import FORMATS, detect_file
from stream_verify._formats.interface import Detected, Listing
from stream_verify._io.folder import Folder
from stream_verify._io.names import has_archive_suffix
from stream_verify._io.opening import STDIN, split_archive_path
from stream_verify._io.output import is_same_file


def refuse_unsafe_outputs(
    outputs: Sequence[str], roots: Sequence[str], inputs: Sequence[str], *, roots_are_handoffs: bool
) -> None:
    for index, output in enumerate(outputs):
        if output in ("", STDIN) or "\0" in output or os.path.isdir(output):
            raise UsageError(f"{output!r} cannot be an output: it is not the path of a file")
        if any(is_same_file(output, other) for other in (*inputs, *outputs[:index])):
            raise UsageError(f"{output} cannot be an output: it is also the receipt, policy or other output")
        target = Path(os.path.realpath(output))
        if _is_part_of_handoff(target) or any(
            _is_evidence(target, root, roots_are_handoffs) for root in roots
        ):
            raise UsageError(
                f"{output} cannot be an output: it is inside a handoff, which is never written to"
            )


def _is_part_of_handoff(target: Path) -> bool:
    """Of any handoff: the one that is being verified may lie inside a larger one."""
    deepest = max(format.depth for format in FORMATS)
    for steps, folder in enumerate(target.parents):
        name = target.relative_to(folder).parts[0]
        if steps < deepest or _is_reserved(name):
            handoffs = _handoffs_in(folder, by_content=folder == target.parent and target.is_file())
            if any(name in (handoff.report, *handoff.owns) for handoff in handoffs):
                return True
    return False


def _handoffs_in(folder: Path, *, by_content: bool = False) -> list[Detected]:
    """Formats without folders of their own are asked only on request, because they open every file."""
    listing = Listing(Folder(str(folder)))
    handoffs: list[Detected] = []
    for format in FORMATS:
        if by_content or format.depth > 1:
            with suppress(OSError, EvidenceError):
                handoffs += format.detect(listing)
    return handoffs


def _is_reserved(name: str) -> bool:
    return any(name in format.reserved_names for format in FORMATS)


def _is_evidence(target: Path, root: str, is_handoff: bool) -> bool:
    if root == STDIN:
        return is_same_file(target, 0)
    if is_url(root):
        scheme, _, root = root.partition("://")
        if scheme not in ("file", "local"):
            return False
    while (parts := split_archive_path(root))[1] is not None:
        root = parts[0]
    if os.path.isdir(root):
        below = _path_below(target, root)
        return below is not None and (is_handoff or _is_in_some_handoff(target, len(below)))
    # A report's other files are beside it.
    below = _path_below(target, os.path.dirname(root) or os.curdir)
    is_beside = below is not None and not has_archive_suffix(root)
    is_standard = format_by_name(os.path.basename(root)) is not None
    return is_same_file(target, root) or bool(
        below and is_beside and (is_standard or _is_reserved(below[0]) or below[0] in _owned_by(root))
    )


def _owned_by(report: str) -> tuple[str, ...]:
    folder, name = os.path.split(report)
    with suppress(OSError, ValueError, EvidenceError):
        if found := detect_file(Folder(folder or os.curdir), name):
            return found[1].owns
    return ()


def _is_in_some_handoff(target: Path, depth: int) -> bool:
    has_report = any(map(_handoffs_in, target.parents[:depth]))
    return has_report or _is_reserved(target.name) or is_packed_name(target.name)


def _path_below(target: Path, folder: str) -> tuple[str, ...] | None:
    above = next((parent for parent in target.parents if is_same_file(parent, folder)), None)
    return target.relative_to(above).parts if above else None
