"""A local folder. No link is followed unless the receiver asks for it, and no open can block."""

from __future__ import annotations

import io
import os
import stat
from collections.abc import Iterator
from contextlib import suppress

from stream_verify._core.findings import EvidenceError
from stream_verify._io.interface import Entry, EntryType, File

_TYPES = {stat.S_IFREG: EntryType.FILE, stat.S_IFDIR: EntryType.FOLDER, stat.S_IFLNK: EntryType.LINK}
_CAREFULLY = getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_NOCTTY", 0)
_NO_FOLLOW = getattr(os, "O_NOFOLLOW", 0)


class Folder:
    def __init__(self, location: str, follow_links: bool = False) -> None:
        self.location = location
        self._follow_links = follow_links
        self._prefix = os.path.join(location, "")

    def entry(self, path: str) -> Entry | None:
        try:
            entry = entry_of(os.lstat(self._prefix + path))
        except (FileNotFoundError, NotADirectoryError):
            return None
        if entry.type is EntryType.LINK and self._follow_links:
            with suppress(OSError):  # One that dangles or loops stays a link.
                target = entry_of(os.stat(self._prefix + path))
                if target.type is not EntryType.FOLDER or not self.leads_back(path):
                    return target
        return entry

    def leads_back(self, link: str) -> bool:
        """Whether it leads to a folder on the way to itself, so that a search would never end."""
        *above, last = _steps_to(self._prefix + link)
        return any(os.path.samefile(folder, last) for folder in above)

    def names(self, folder: str) -> Iterator[str]:
        with os.scandir(self._prefix + folder) as entries:
            for entry in entries:
                yield entry.name

    def open(self, file: File) -> io.FileIO:
        care = _CAREFULLY if self._follow_links else _CAREFULLY | _NO_FOLLOW
        stream = io.FileIO(self._prefix + file.path, opener=lambda path, flags: os.open(path, flags | care))
        try:
            # A folder on the way may have become a link since the listing.
            opened = entry_of(os.fstat(stream.fileno()))
            if opened.type is not EntryType.FILE or opened.identity != file.entry.identity:
                raise EvidenceError("FILE_CHANGED", file.path, "was replaced after it was listed")
        except BaseException:
            stream.close()
            raise
        return stream

    def below(self, folder: str) -> Folder:
        return Folder(self._prefix + folder, self._follow_links)

    def refuse_unsafe_content(self) -> tuple[()]:
        return ()


def entry_of(status: os.stat_result) -> Entry:
    identity = (status.st_dev, status.st_ino)
    # Only the system sets ctime. On Windows it is the time of creation, which an overwrite keeps.
    stamp = () if os.name == "nt" else (status.st_mtime_ns, status.st_ctime_ns)
    return Entry(_TYPES.get(stat.S_IFMT(status.st_mode), EntryType.SPECIAL), status.st_size, stamp, identity)


def locate_local(path: str, follow_links: bool = False) -> tuple[Folder, str]:
    """The folder at `path` and ""; or, for anything else, its folder and its name."""
    if not path or "\0" in path:
        raise EvidenceError("FILE_MISSING", path, "is not a path")
    if follow_links and os.path.lexists(path):
        # A link to a file keeps its name and its neighbours, which its target in a store has not.
        folder, name = (path, "") if os.path.isdir(path) else os.path.split(path)
        return Folder(os.path.realpath(folder), follow_links), name
    step, mode = "", 0
    # Not abspath, which would fold `link/..` away unseen.
    for step in _steps_to(path if os.path.isabs(path) else os.path.join(os.getcwd(), path)):
        try:
            mode = os.lstat(step).st_mode
        except (FileNotFoundError, NotADirectoryError):
            raise EvidenceError("FILE_MISSING", path, "does not exist") from None
        if stat.S_ISLNK(mode) and not follow_links:
            if not os.path.exists(step):
                return Folder(os.path.dirname(step)), os.path.basename(step)  # Reading it says why.
            advice = f"pass --follow-links, or the real path, {os.path.realpath(path)}"
            raise EvidenceError("SYMLINK", path, f"{step} is a symlink; {advice}")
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
