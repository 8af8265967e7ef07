"""The `--output` file: one result a line, appended as they come, so that a kill loses none."""

from __future__ import annotations

import json
import os
from collections.abc import Container, Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from typing import Any, NamedTuple

from stream_verify._core.findings import EvidenceError, UsageError
from stream_verify._core.urls import is_url
from stream_verify._engine.batch.line_file import LineFile
from stream_verify._formats import FORMATS
from stream_verify._io.output import writing

Line = dict[str, Any]
_LINE_START = b'{"path": '


class _StoredLine(NamedTuple):
    offset: int
    stamp: str


class Journal:
    """Neither the file nor its draft ever gains a second line for a handoff.

    A file with no results yet is appended to. Any other is only read: this run's lines go to a draft beside
    it, which takes in the earlier lines that still count and then replaces it. A draft that a killed run
    left behind is completed in the same way by the next one.
    """

    def __init__(self, path: str, resume: bool) -> None:
        if os.path.lexists(path) and not (resume and os.path.isfile(path)):
            advice = "is not a file" if resume else "exists; pass --resume to continue it, or remove it"
            raise UsageError(f"{path} {advice}")
        self._name = path
        self._folder = os.path.dirname(os.path.abspath(path))
        self._path = os.path.realpath(path)
        folder, name = os.path.split(self._path)
        self._draft_path = os.path.join(folder, f".{name}.resuming")
        self._draft: LineFile | None = None
        self._superseded: set[str] = set()
        with writing(path), ExitStack() as on_failure:
            self._open(on_failure, must_be_new=not resume)
            if self._earlier and os.path.lexists(self._draft_path):
                self._draft = on_failure.enter_context(closing(LineFile(self._draft_path, path)))
                self._replace_by_draft(self._index(self._draft))
                self._open(on_failure)
            self._remove_draft()  # that of a file which has been deleted since
            if self._earlier:
                self._draft = LineFile(self._draft_path, path, must_be_new=True)
            on_failure.pop_all()

    def earlier_stamp(self, label: str) -> str:
        entry = self._earlier.get(key_of(label))
        return entry.stamp if entry else ""

    def location_of(self, label: str) -> str:
        """From the file's own folder, so that it holds in any working directory, and when both move."""
        if label and not is_url(label):
            with suppress(ValueError):  # on another drive
                return os.path.relpath(label, self._folder).replace(os.sep, "/")
        return label

    def reuse(self, label: str) -> Line:
        text = self._file.line_at(self._earlier[key_of(label)].offset)
        return {**json.loads(text), "path": label, "reused": True}

    def add(self, line: Line) -> None:
        (self._draft or self._file).append(f"{json.dumps(line)}\n".encode())
        if self._draft:
            self._superseded.add(self._key_of_line(line))

    def finish(self, roots: Iterable[str]) -> None:
        """What is no longer found below these roots leaves the file. The lines of other places stay."""
        searched = {key_of(root) for root in roots}
        self._superseded.update(key for key in self._earlier if not searched.isdisjoint(places_above(key)))
        self._replace_by_draft(self._superseded)

    def close(self) -> None:
        """A run that did not finish keeps its progress. With no room for that, the file stays as it was."""
        with closing(self._file):
            if self._draft:
                with closing(self._draft), suppress(OSError, EvidenceError, ValueError):  # or closed already
                    self._replace_by_draft(self._index(self._draft))
            if self._draft:
                self._remove_draft()

    def _open(self, on_failure: ExitStack, *, must_be_new: bool = False) -> None:
        self._file = LineFile(self._path, self._name, must_be_new=must_be_new)
        on_failure.callback(self._file.close)
        self._earlier = self._index(self._file)

    def _replace_by_draft(self, superseded: Container[str]) -> None:
        if self._draft:
            for key, entry in self._earlier.items():
                if key not in superseded:
                    self._draft.append(self._file.line_at(entry.offset))
            self._draft.replace(self._file)
            self._draft = None

    def _remove_draft(self) -> None:
        with suppress(OSError):
            os.unlink(self._draft_path)

    def _index(self, file: LineFile) -> dict[str, _StoredLine]:
        """The last line of each handoff. A final line that a kill left incomplete is cut off."""
        entries: dict[str, _StoredLine] = {}
        offset, text = 0, b"\n"
        for number, text in enumerate(file.lines(long_if_starts_with=_LINE_START), 1):
            if line := parse_line(text):
                entries[self._key_of_line(line)] = _StoredLine(offset, line["stamp"] or "")
            elif text.strip():
                is_ours = entries or _LINE_START.startswith(text[: len(_LINE_START)])
                if text.endswith(b"\n") or offset + len(text) < file.size or not is_ours:
                    raise UsageError(f"{file.path}: line {number} is not a result of `batch --output`")
                file.truncate(offset)
                return entries
            offset += len(text)
        if not text.endswith(b"\n"):
            file.append(b"\n")
        return entries

    def _key_of_line(self, line: Line) -> str:
        location = line["location"]
        return key_of(location if is_url(location) else os.path.join(self._folder, location))


def key_of(label: str) -> str:
    """The same for a relative and an absolute spelling."""
    return label if is_url(label) else os.path.abspath(label).replace(os.sep, "/")


def places_above(key: str) -> Iterator[str]:
    while key:
        yield key
        if is_url(key):  # The second of two roots that are shown alike ends in "#2".
            yield key.partition("#")[0]
        key = key.rpartition("/")[0].removesuffix("!")


def parse_line(text: bytes) -> Line | None:
    try:
        line: Line = json.loads(text)
        is_result = (
            any(line["schema_version"] == format.schema_version for format in FORMATS)
            and isinstance(line["path"], str)
            and isinstance(line.setdefault("location", line["path"]), str)
            and isinstance(line.setdefault("stamp", None), str | None)
            and line["exit_code"] in ((0, 1, 2) if line["verified"] is True else (2,))
            and isinstance(line["findings"], list)
            and all(isinstance(finding, dict) for finding in line["findings"])
            and isinstance(line["gates"], list)
        )
    except (ValueError, KeyError, TypeError, RecursionError):
        return None
    return line if is_result else None
