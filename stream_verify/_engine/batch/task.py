"""One piece of work, and what a worker does with it."""

from __future__ import annotations

import time
from contextlib import ExitStack
from itertools import islice
from typing import NamedTuple

from stream_verify._core import limits
from stream_verify._core.findings import EvidenceError, Finding, crash_finding
from stream_verify._core.result import Result, with_path
from stream_verify._engine.batch.stamp import is_repeatable, stamp_of
from stream_verify._engine.discovery import discover
from stream_verify._engine.handoff import Request, result_of_error, verify_handoff
from stream_verify._engine.locate import wrapped_folder
from stream_verify._engine.recognise import Formats
from stream_verify._io.interface import Source
from stream_verify._io.opening import Place, unpacked

# Enough for one handoff, and little enough to keep a worker small.
_ONE_HANDOFF = limits.ARCHIVE._replace(members=10_000, directory_bytes=limits.MIB)


class Task(NamedTuple):
    label: str
    place: Place
    may_be_unrelated: bool = False
    stays_here: bool = False  # Its bytes are in a stream or a temporary file of this process.
    archive_depth: int = 0
    earlier_stamp: str | None = None  # None when results are not kept, "" when this one is new

    @property
    def recogniser(self) -> Formats:
        return Formats(is_evidence_expected=not self.may_be_unrelated)


class Outcome(NamedTuple):
    label: str
    result: Result | None  # None when the earlier result still holds
    stamp: str | None = None


def failure(label: str, error: Finding) -> Outcome:
    return Outcome(label, with_path(result_of_error(label, error)))


def run_tasks(tasks: list[Task], request: Request, _nonce: bytes = b"") -> tuple[list[Outcome | Task], float]:
    """What came of them, and the seconds taken. An archive of many handoffs, or of none, comes back undone.

    The nonce keeps a scheduler from answering with what an equal call gave before.
    """
    start = time.perf_counter()
    try:
        outcomes = [run_task(task, request) for task in tasks]
    finally:
        for task in tasks:
            if task.place.shared_file:
                task.place.shared_file.close()
    return outcomes, time.perf_counter() - start


def run_task(task: Task, request: Request) -> Outcome | Task:
    try:
        # Taken before the first read, so that a change during the work shows next time.
        stamp = None if task.earlier_stamp is None else stamp_of(task.place, request)
        if stamp and stamp == task.earlier_stamp:
            return Outcome(task.label, None, stamp)
        with ExitStack() as resources:
            place = _open_if_small(task, resources)
            if place is None:
                return task
            if place is not task.place and (is_unrelated(task, place.source) or not is_single(place.source)):
                return task
            result = verify_handoff(task.label, lambda _: place, request).result
    except Exception as error:
        return failure(task.label, crash_finding(error))
    return Outcome(task.label, with_path(result), stamp if is_repeatable(result) else None)


def _open_if_small(task: Task, resources: ExitStack) -> Place | None:
    try:
        return unpacked(task.place, resources, task.recogniser, _ONE_HANDOFF)
    except EvidenceError as refusal:
        if refusal.finding.code == "LIMIT_EXCEEDED":
            return None
        raise


def is_unrelated(task: Task, archive: Source) -> bool:
    """Whether this archive is to be passed over. Links alone are no sign of evidence."""
    return task.may_be_unrelated and all(
        found.failure and found.failure.code == "SYMLINK" for found in discover(archive)
    )


def is_single(archive: Source) -> bool:
    """Whether `verify` would give the verdict on all that is in it."""
    found = list(islice(discover(archive), 2))
    if len(found) != 1:
        return not found
    path, place, is_archive, _, failure = found[0]
    folder = path.rpartition("/")[0] if place.name else path
    return not is_archive and not failure and folder in ("", wrapped_folder(archive))
