"""One piece of work, and what a worker does with it."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from itertools import islice
from typing import Any, NamedTuple

from stream_verify._core import limits
from stream_verify._core.facts import Facts
from stream_verify._core.findings import EvidenceError, Finding, crash_finding
from stream_verify._core.result import Result, with_path
from stream_verify._engine.batch.contents import digests_of
from stream_verify._engine.batch.stamp import is_repeatable, stamp_of
from stream_verify._engine.discovery import discover
from stream_verify._engine.handoff import Examined, Request, examine_handoff, handoff_for, result_of_error
from stream_verify._engine.locate import wrapped_folder
from stream_verify._engine.recognise import Formats
from stream_verify._formats.interface import Detected, Format, Part
from stream_verify._io.interface import Source
from stream_verify._io.opening import Place, unpacked
from stream_verify._io.reader import HashingReader

# Enough for one handoff, and little enough to keep a worker small.
_ONE_HANDOFF = limits.ArchiveLimits(members=10_000, directory_bytes=limits.MIB, unpacked_bytes=2 * limits.GIB)

# Says what a caller needs to know of a handoff's facts, which are too large to keep. `pickle` must take it.
Summarise = Callable[[Facts], Any]


class Task(NamedTuple):
    label: str
    place: Place
    may_be_unrelated: bool = False
    stays_here: bool = False  # Its bytes are in a stream or a temporary file of this process.
    archive_depth: int = 0
    earlier_stamp: str | None = None  # None when results are not kept, "" when this one is new
    wants_digests: bool = False  # of its files, if it is not verified
    handoff: tuple[Format, Detected] | None = None  # as the search found it, if it did
    refusal: Finding | None = None  # why it cannot be verified, if the search found that too
    parts: tuple[Task, ...] = ()

    # For a part, whose `handoff` has the format of the whole
    whole: str | None = None  # the label of that
    allows_unchecked: bool = False
    earlier_line: Callable[[], dict[str, Any]] | None = None  # It is never sent to a worker.

    @property
    def recogniser(self) -> Formats:
        return Formats(is_evidence_expected=not self.may_be_unrelated)


class TaskResult(NamedTuple):
    label: str
    result: Result | None  # None when the earlier result still holds
    stamp: str | None = None
    summary: Any = None  # from `Summarise`, of verified or unchecked evidence whose runs are to be counted
    digests: dict[str, str] | None = None  # of its files, if they are wanted and it is not verified
    part: Part | None = None  # From a worker, in place of the result of a part
    identity: object = None  # of a part, for its line, so that it need not be read again for its whole


def failure(label: str, error: Finding) -> TaskResult:
    return TaskResult(label, with_path(result_of_error(label, error)))


def outcome_of(examined: Examined, stamp: str | None, summarise: Summarise | None) -> TaskResult:
    result, facts = examined.result, examined.facts
    summary = summarise(facts) if summarise and facts else None
    return TaskResult(result.path, with_path(result), stamp if is_repeatable(result) else None, summary)


def run_tasks(
    tasks: list[Task], request: Request, summarise: Summarise | None, _nonce: bytes = b""
) -> tuple[list[TaskResult | Task], float]:
    """What came of them, and the seconds taken. An archive of many handoffs, or of none, comes back undone.

    The nonce keeps a scheduler from answering with what an equal call gave before.
    """
    start = time.perf_counter()
    try:
        outcomes = [run_task(task, request, summarise) for task in tasks]
    finally:
        for task in tasks:
            if task.place.shared_file:
                task.place.shared_file.close()
    return outcomes, time.perf_counter() - start


def run_task(task: Task, request: Request, summarise: Summarise | None) -> TaskResult | Task:
    try:
        if task.refusal:
            return failure_of(task, task.refusal)
        if task.whole is not None:
            return _read_part(task, request)
        # Taken before the first read, so that a change during the work shows next time.
        stamp = None if task.earlier_stamp is None else stamp_of(task.place, request)
        if stamp and stamp == task.earlier_stamp:
            return TaskResult(task.label, None, stamp)
        with ExitStack() as resources:
            place = _open_if_small(task, resources)
            if place is None:
                return task
            if place is not task.place and (is_unrelated(task, place.source) or not is_single(place.source)):
                return task
            examined = examine_handoff(task.label, lambda _: place, request)
            outcome = outcome_of(examined, stamp, summarise)
            if examined.result.verified or not task.wants_digests:
                return outcome
            # An archive in which no handoff is found is known by its own bytes.
            digests = digests_of(place, task.handoff, examined.hashes) or digests_of(task.place, None, {})
            return outcome._replace(digests=digests)
    except Exception as error:
        return failure_of(task, crash_finding(error))


def failure_of(task: Task, error: Finding) -> TaskResult:
    digests = digests_of(task.place, task.handoff, {}) if task.wants_digests else None
    return failure(task.label, error)._replace(digests=digests)


def _read_part(task: Task, request: Request) -> TaskResult:
    assert task.handoff is not None
    source, name, _ = task.place
    with closing(HashingReader(source)) as reader:
        part = task.handoff[0].read_part(handoff_for(reader, name, request), task.allows_unchecked)
        hashes = reader.hashes
    digests = digests_of(task.place, task.handoff, hashes) if task.wants_digests else None
    return TaskResult(task.label, None, digests=digests, part=part._replace(hashes=hashes.get(name)))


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
    """Whether `verify` would give the verdict on all that is in it, and one line says it all."""
    found = list(islice(discover(archive), 2))
    if len(found) != 1:
        return not found
    (only,) = found
    folder = only.path.rpartition("/")[0] if only.place.name else only.path
    is_plain = only.handoff and not (only.failure or only.handoff[1].parts)
    return bool(is_plain) and folder in ("", wrapped_folder(archive))
