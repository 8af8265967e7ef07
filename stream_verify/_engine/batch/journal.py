"""The `--output` file: one result a line, appended as they come, so that a kill loses none."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import IO, Any, NamedTuple

from stream_verify._core import limits
from stream_verify._core.findings import UsageError
from stream_verify._formats import FORMATS
from stream_verify._core.urls import is_url
from stream_verify._io.output import replace_files, writing

Line = dict[str, Any]
_LINE_START = b'{"path": '


class _Entry(NamedTuple):
    offset: int
    stamp: str


class Journal:
    """A resumed file is appended to like a new one. `finish` then leaves each handoff in it once."""

    def __init__(self, path: str, resume: bool) -> None:
        self._path = path
        self._earlier: dict[str, _Entry] = {}
        self._folder = os.path.dirname(os.path.abspath(path))
        if os.path.lexists(path) and not (resume and os.path.isfile(path)):
            advice = "is not a file" if resume else "exists; pass --resume to continue it, or remove it"
            raise UsageError(f"{path} {advice}")
        with writing(path):
            self._file = open(path, "ab+" if resume else "xb+", buffering=0)  # noqa: SIM115
        try:
            self._lock()
            self._end = self._start = self._index()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._file.close()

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
        with self._reader() as file:
            file.seek(self._earlier[key_of(label)].offset)
            return {**json.loads(file.readline()), "path": label, "reused": True}

    def add(self, line: Line) -> None:
        self._earlier.pop(key_of(line["path"]), None)
        self._append(f"{json.dumps(line)}\n".encode())

    def finish(self, roots: Iterable[str]) -> None:
        if self._start:
            replace_files({self._path: self._final_lines({key_of(root) for root in roots})})

    def _final_lines(self, roots: set[str]) -> Iterator[bytes]:
        """This run's lines, after the earlier ones of places that it did not look at."""
        with self._reader() as file:
            for key, entry in self._earlier.items():
                if roots.isdisjoint(_places_above(key)):
                    file.seek(entry.offset)
                    yield file.readline()
            file.seek(self._start)
            yield from file
        self.close()  # Windows cannot replace an open file.

    def _lock(self) -> None:
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.lockf(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except (BlockingIOError, PermissionError):
                raise UsageError(f"{self._path} is being written by another batch") from None
            except OSError:
                pass  # Not every file system has locks.

    def _reader(self) -> IO[bytes]:
        """On the same descriptor, because closing another one would release the lock."""
        self._file.seek(0)
        return open(self._file.fileno(), "rb", closefd=False)

    def _append(self, data: bytes) -> None:
        with writing(self._path):
            try:
                written = 0
                while written < len(data):
                    written += self._file.write(data[written:])
            except OSError:
                with suppress(OSError):
                    self._file.truncate(self._end)
                raise
        self._end += written

    def _index(self) -> int:
        """Note the last line of each handoff, cut off a torn one, and return where the file now ends."""
        self._end, text = 0, b"\n"
        with self._reader() as file:
            for number, text in enumerate(iter(lambda: file.readline(limits.RECEIPT_BYTES), b""), 1):
                if line := _parse(text):
                    location = line["location"]
                    key = key_of(location if is_url(location) else os.path.join(self._folder, location))
                    self._earlier[key] = _Entry(self._end, line["stamp"] or "")
                elif text.strip():
                    is_ours = self._earlier or _LINE_START.startswith(text[: len(_LINE_START)])
                    if text.endswith(b"\n") or file.read(1) or not is_ours:
                        raise UsageError(f"{self._path}: line {number} is not a result of `batch --output`")
                    with writing(self._path):
                        return self._file.truncate(self._end)
                self._end += len(text)
        if not text.endswith(b"\n"):
            self._append(b"\n")
        return self._end


def key_of(label: str) -> str:
    """The same for a relative and an absolute spelling."""
    return label if is_url(label) else os.path.abspath(label).replace(os.sep, "/")


def _places_above(key: str) -> Iterator[str]:
    while key:
        yield key
        key = key.rpartition("/")[0].removesuffix("!")


def _parse(text: bytes) -> Line | None:
    try:
        line: Line = json.loads(text)
        is_result = (
            any(line["schema_version"] == format.schema_version for format in FORMATS)
            and isinstance(line["path"], str)
            and isinstance(line.setdefault("location", line["path"]), str)
            and isinstance(line.setdefault("stamp", None), str | None)
            and line["exit_code"] in ((0, 1, 2) if line["verified"] is True else (2,))
            and isinstance(line["findings"], list)
            and isinstance(line["gates"], list)
        )
    except (ValueError, KeyError, TypeError, RecursionError):
        return None
    return line if is_result else None
