"""Turn roots, and archives of many handoffs, into tasks."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from fnmatch import fnmatchcase

from stream_verify._core import limits
from stream_verify._core.findings import EvidenceError, crash_finding, make_finding
from stream_verify._core.urls import is_url, without_secrets
from stream_verify._engine.batch.task import Task, TaskResult, failure, failure_of, is_single, is_unrelated
from stream_verify._engine.discovery import Found, discover
from stream_verify._engine.recognise import Formats
from stream_verify._formats.interface import Detected
from stream_verify._io.interface import join
from stream_verify._io.opening import (
    INSIDE_ARCHIVE,
    Place,
    is_stream,
    locate,
    open_path,
    split_archive_path,
    unpacked,
)

Work = Iterator[Task | TaskResult]  # An outcome is a place that failed before it became a task.


class Search:
    """`had_folder` says whether an earlier audit found evidence below a label."""

    def __init__(
        self,
        exclude: Sequence[str] = (),
        follow_links: bool = False,
        had_folder: Callable[[str], bool] = lambda label: False,
    ) -> None:
        self._had_folder = had_folder
        self._follow_links = follow_links
        self._exclude = [label_of(pattern) for pattern in exclude]
        self.passed_over: Counter[str] = Counter()  # files that are not evidence, by suffix
        self.skipped: dict[str, str] = {}  # why each copy of evidence is not verified, by its label

    def count(self, roots: Iterable[str]) -> int:
        """For a progress bar: the handoffs in local folders, which alone are cheap enough to search twice."""
        local = [root for root in roots if not is_stream(root) and not is_url(root)]
        work = Search(self._exclude, self._follow_links).roots(local)
        return sum(1 + len(item.parts) if isinstance(item, Task) else 1 for item in work)

    def roots(self, roots: Iterable[str]) -> Work:
        urls: dict[str, list[str]] = {}  # by label
        for root in roots:
            label = label_of(root)
            if is_url(root):  # Two that differ only in their secrets must not pass for one.
                alike = urls.setdefault(label, [])
                alike += [] if root.rstrip("/") in alike else [root.rstrip("/")]
                if index := alike.index(root.rstrip("/")):
                    label += f"#{index + 1}"
            try:
                yield from self._root(root, label)
            except Exception as error:
                yield failure(label, crash_finding(error))

    def archive(self, task: Task) -> Work:
        """The handoffs in an archive that a worker handed back."""
        try:
            if task.archive_depth >= limits.ARCHIVE_NESTING:
                limit = f"{limits.ARCHIVE_NESTING} archives, one inside the other"
                raise EvidenceError("LIMIT_EXCEEDED", task.place.name, f"is past the limit of {limit}")
            with ExitStack() as resources:
                resources.callback(_close, task.place)
                inside = unpacked(task.place, resources, task.recogniser)
                if is_unrelated(task, inside.source):
                    self._pass_over(task.place.name)
                    return
                whole = task._replace(
                    place=inside,
                    stays_here=not inside.shared_file,
                    archive_depth=task.archive_depth + 1,
                    handoff=None,
                )
                yield from [whole] if is_single(inside.source) else self._below(whole, INSIDE_ARCHIVE)
        except Exception as error:
            yield failure_of(task, crash_finding(error))

    def _root(self, root: str, label: str) -> Work:
        with ExitStack() as resources:
            is_opened_here = is_stream(root) or split_archive_path(root)[1] is not None
            place = (
                open_path(root, resources, Formats(), follow_links=self._follow_links)
                if is_opened_here
                else locate(root, self._follow_links)
            )
            whole = Task(label, place, stays_here=is_opened_here)
            if place.name or (is_stream(root) and is_single(place.source)):
                yield whole
            else:
                is_archive = place.source.location.endswith("!") and is_opened_here
                yield from self._below(whole, INSIDE_ARCHIVE if is_archive else "/")

    def _below(self, whole: Task, separator: str) -> Work:
        prefix = "" if whole.label == os.curdir else whole.label.rstrip("/") + separator
        is_empty = True
        for found in discover(
            whole.place.source,
            lambda path: self._is_excluded(path, prefix),
            self._pass_over,
            lambda path: self._had_folder(prefix + path),
        ):
            label = prefix + found.path if found.path else whole.label
            if found.skipped:
                self.skipped[label] = found.skipped
                continue
            is_empty = False
            if found.failure and not found.handoff:
                yield failure(label, found.failure)
            else:
                yield _task_for(found, whole._replace(label=label), prefix)
        if is_empty and not whole.archive_depth:  # An archive is empty only when all of it is excluded.
            yield failure(whole.label, make_finding("NO_REPORT", whole.label, "holds no handoff or archive"))

    def _pass_over(self, name: str) -> None:
        self.passed_over[os.path.splitext(name)[1].lower()] += 1

    def _is_excluded(self, path: str, prefix: str) -> bool:
        spellings = (path.rpartition("/")[2], path, prefix + path)
        return any(fnmatchcase(spelling, pattern) for pattern in self._exclude for spelling in spellings)


def _task_for(found: Found, task: Task, prefix: str) -> Task:
    task = task._replace(
        place=found.place._replace(shared_file=task.place.shared_file),
        may_be_unrelated=found.may_be_unrelated,
        handoff=found.handoff,
        refusal=found.failure,
    )
    if found.handoff is None:
        return task
    format, detected = found.handoff
    parts = (
        task._replace(
            label=prefix + join(found.path, name),
            place=task.place._replace(name=name),
            handoff=(format, Detected(name)),
            whole=task.label,
        )
        for name in detected.parts
    )
    return task._replace(parts=tuple(parts))


def label_of(root: str) -> str:
    if is_url(root):
        return without_secrets(root).rstrip("/")
    outer, inner = split_archive_path(root)
    root = outer if inner == "" else root
    return os.path.normpath(root).replace(os.sep, "/") if root else root


def _close(place: Place) -> None:
    if place.shared_file:
        place.shared_file.close()
