"""The one way that a file is read: the bytes that are hashed are the bytes that are parsed."""

from __future__ import annotations

from collections.abc import Callable, Generator
from contextlib import closing

from stream_verify._core.facts import FileHashes
from stream_verify._core.findings import EvidenceError, read_failure
from stream_verify._core.limits import KIB, MIB
from stream_verify._io.hashing import Hasher, HashQueue
from stream_verify._io.interface import File, Source

# Every call that lets go of the GIL may have to wait to get it back, so smaller would be slower.
# A chunk should still be in the CPU's cache when it is hashed and parsed, so larger would be too.
CHUNK_BYTES = 256 * KIB
_BYTES_WORTH_A_THREAD = MIB

Progress = Callable[[int, int], None]  # bytes read, and bytes in all


class HashingReader:
    """Reads the files of one source. Whoever makes it with more than one thread must close it."""

    def __init__(self, source: Source, threads: int = 1, progress: Progress | None = None) -> None:
        self.source = source
        self.expected_bytes = 0  # of all files, as far as the format has listed them; for `progress`
        self._progress = progress
        self._bytes_read = 0
        self._queue = HashQueue(may_start_thread=threads > 1)
        self._unfinished: list[tuple[str, Hasher]] = []
        self._hashes: dict[str, FileHashes] = {}

    @property
    def hashes(self) -> dict[str, FileHashes]:
        """Of each file that was read to its end. A file that was read twice must have been the same."""
        self._queue.wait()
        while self._unfinished:
            path, hasher = self._unfinished.pop(0)
            hashes = hasher.hashes()
            if self._hashes.setdefault(path, hashes) != hashes:
                raise _changed(path)
        return self._hashes

    def chunks(self, file: File) -> Generator[bytes, None, None]:
        hasher = Hasher()
        return self._read(file, hasher, hasher.update)

    def hash(self, file: File) -> FileHashes:
        """With nothing to parse, this thread has time for one of the two hashes."""
        hasher = Hasher()
        for chunk in self._read(file, hasher, hasher.update_sha256):
            hasher.update_blake3(chunk)
        return self.hashes[file.path]

    def _read(
        self, file: File, hasher: Hasher, update: Callable[[bytes], None]
    ) -> Generator[bytes, None, None]:
        left = file.entry.size
        if self._bytes_read + left > _BYTES_WORTH_A_THREAD:
            self._queue.start_thread()
        try:
            with closing(self.source.open(file)) as stream:
                # One byte more than is left, to see a file that has grown.
                while chunk := stream.read(min(CHUNK_BYTES, left + 1)):
                    left -= len(chunk)
                    if left < 0:
                        break
                    self._queue.put(update, chunk)
                    self._bytes_read += len(chunk)
                    if self._progress:
                        self._progress(self._bytes_read, self.expected_bytes)
                    yield chunk
        except OSError as error:
            raise read_failure(file.path, error) from None
        if left:
            raise _changed(file.path)
        self._unfinished.append((file.path, hasher))

    def close(self) -> None:
        self._queue.close()


def _changed(path: str) -> EvidenceError:
    return EvidenceError("FILE_CHANGED", path, "changed while it was being read")
