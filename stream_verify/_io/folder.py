"""A local folder. No link is ever followed, and no open can block."""

from __future__ import annotations

import io
import os
import stat
from collections.abc import Iterator

from stream_verify._core.findings import EvidenceError
from stream_verify._io.interface import Entry, EntryType, File

_TYPES = {stat.S_IFREG: EntryType.FILE, stat.S_IFDIR: EntryType.FOLDER, stat.S_IFLNK: EntryType.LINK}
_CAREFULLY = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_NOCTTY", 0)


class Folder:
    def __init__(self, location: str) -> None:
        self.location = location
        self._prefix = os.path.join(location, "")

    def entry(self, path: str) -> Entry | None:
        try:
            return entry_of(os.lstat(self._prefix + path))
        except (FileNotFoundError, NotADirectoryError):
            return None

    def names(self, folder: str) -> Iterator[str]:
        with os.scandir(self._prefix + folder) as entries:
            for entry in entries:
                yield entry.name

    def open(self, file: File) -> io.FileIO:
        stream = io.FileIO(
            self._prefix + file.path, opener=lambda path, flags: os.open(path, flags | _CAREFULLY)
        )
        try:
            # A folder on the way may have become a link since the listing.
            opened = entry_of(os.fstat(stream.fileno()))
            if opened.type is not EntryType.FILE or identity_of(opened) != identity_of(file.entry):
                raise EvidenceError("FILE_CHANGED", file.path, "was replaced after it was listed")
        except BaseException:
            stream.close()
            raise
        return stream

    def below(self, folder: str) -> Folder:
        return Folder(self._prefix + folder)

    def refuse_unsafe_content(self) -> None:
        pass


def entry_of(status: os.stat_result) -> Entry:
    stamp = (status.st_dev, status.st_ino, status.st_mtime_ns, status.st_ctime_ns)
    return Entry(_TYPES.get(stat.S_IFMT(status.st_mode), EntryType.SPECIAL), status.st_size, stamp)


def identity_of(entry: Entry) -> tuple[object, ...]:
    """Equal for two names of one file."""
    return entry.stamp[:2]


def locate_local(path: str) -> tuple[Folder, str]:
    """The folder at `path` and ""; or, for anything else, its folder and its name."""
    if not path or "\0" in path:
        raise EvidenceError("FILE_MISSING", path, "is not a path")
    step, mode = "", 0
    # Not abspath, which would fold `link/..` away unseen.
    for step in _steps_to(path if os.path.isabs(path) else os.path.join(os.getcwd(), path)):
        try:
            mode = os.lstat(step).st_mode
        except (FileNotFoundError, NotADirectoryError):
            raise EvidenceError("FILE_MISSING", path, "does not exist") from None
        if stat.S_ISLNK(mode):
            raise EvidenceError(
                "SYMLINK", path, f"{step} is a symlink; pass the real path, {os.path.realpath(path)}"
            )
    step = os.path.normpath(step)
    folder, name = (step, "") if stat.S_ISDIR(mode) else os.path.split(step)
    return Folder(folder), name


def _steps_to(path: str) -> list[str]:
    """Each folder from the root down, then `path`. Importing pathlib would slow every start."""
    steps = []
    while (parent := os.path.dirname(path)) != path:
        if os.path.basename(path) not in ("", os.curdir):
            steps.append(path)
        path = parent
    return [path, *reversed(steps)]
