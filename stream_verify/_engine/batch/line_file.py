"""A locked file that grows only by whole lines."""

from __future__ import annotations

import io
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from stream_verify._core.findings import UsageError
from stream_verify._core.limits import MIB
from stream_verify._io.output import append_whole, writing


class LineFile:
    def __init__(self, path: str, name: str, *, must_be_new: bool = False) -> None:
        """`name` is what messages call it. `path` is not followed if it is a link."""
        self.path = path
        self._name = name
        flags = getattr(os, "O_NOFOLLOW", 0) | (os.O_EXCL if must_be_new else 0)
        self._file = io.FileIO(path, "a+", opener=lambda _, usual: os.open(path, usual | flags, 0o666))
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.lockf(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except (BlockingIOError, PermissionError):
                self.close()
                raise UsageError(f"{name} is being written by another batch") from None
            except OSError:
                pass  # Not every file system has locks.

    @property
    def size(self) -> int:
        return os.fstat(self._file.fileno()).st_size

    def lines(self, long_if_starts_with: bytes) -> Iterator[bytes]:
        """Any other long line comes in pieces, so that a file named by mistake is never read whole."""
        with self._reader(0) as file:
            while text := file.readline(MIB):
                goes_on = text.startswith(long_if_starts_with) and not text.endswith(b"\n")
                yield text + file.readline() if goes_on else text

    def line_at(self, offset: int) -> bytes:
        with self._reader(offset) as file:
            return file.readline()

    def append(self, line: bytes) -> None:
        with writing(self._name):
            append_whole(self._file, line)

    def truncate(self, size: int) -> None:
        self._file.truncate(size)

    def replace(self, other: LineFile) -> None:
        """Take the other file's path and permissions. Both are closed afterwards."""
        with writing(self._name):
            os.fsync(self._file.fileno())
            with suppress(OSError):  # Not every file system has permissions.
                shutil.copymode(other.path, self.path)
            self.close()  # Windows cannot rename or replace an open file.
            other.close()
            os.replace(self.path, other.path)

    def close(self) -> None:
        self._file.close()

    def _reader(self, offset: int) -> IO[bytes]:
        """On the same descriptor, because closing another one would release the lock."""
        self._file.seek(offset)
        return open(self._file.fileno(), "rb", closefd=False)
