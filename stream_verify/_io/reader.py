"""The one way that a file is read: the bytes that are hashed are the bytes that are parsed."""

from __future__ import annotations

from collections.abc import Callable, Generator
from contextlib import closing

from stream_verify._core.facts import FileHashes
from stream_verify._core.findings import EvidenceError, read_failure
from stream_verify._core.limits import KIB, MIB
from stream_verify._io.hashing import Hasher, HashesByPath, HashQueue
from stream_verify._io.interface import File, Source

# Every call that lets go of the GIL may have to wait to get it back, so smaller would be slower.
# A chunk should still be in the CPU's cache when it is hashed and parsed, so larger would be too.
CHUNK_BYTES = 256 * KIB
_BYTES_WORTH_A_THREAD = MIB
_BYTES_WORTH_HANDING_OVER = 16 * KIB  # A smaller file is hashed sooner than the other thread wakes.
_MOST_UNFINISHED = 64  # files; a hasher takes 2 KiB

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
        self._hashes = HashesByPath()
        self._changed_path: str | None = None

    @property
    def hashes(self) -> HashesByPath:
        """The hashes of each file that was read to its end. One read twice must have been the same."""
        self._finish_hashes()
        if self._changed_path is not None:
            raise _changed(self._changed_path)
        return self._hashes

    def _finish_hashes(self) -> None:
        self._queue.wait()
        for path, hasher in self._unfinished:
            packed = hasher.packed()
            if self._hashes.packed.setdefault(path, packed) != packed:
                self._changed_path = path
        self._unfinished.clear()

    def chunks(self, file: File) -> Generator[bytes, None, None]:
        hasher = Hasher()
        return self._read(file, hasher, hasher.update)

    def hash(self, file: File) -> FileHashes:
        """Hash a file without parsing it. This thread then has time for one of the two hashes."""
        hasher = Hasher()
        for chunk in self._read(file, hasher, hasher.update_sha256):
            hasher.update_blake3(chunk)
        return self.hashes[file.path]

    def _read(
        self, file: File, hasher: Hasher, update: Callable[[bytes], None]
    ) -> Generator[bytes, None, None]:
        left = file.entry.size
        is_small = left < _BYTES_WORTH_HANDING_OVER
        if not is_small and self._bytes_read + left > _BYTES_WORTH_A_THREAD:
            self._queue.start_thread()
        try:
            with closing(self.source.open(file)) as stream:
                # One byte more than is left, to see a file that has grown.
                while chunk := stream.read(min(CHUNK_BYTES, left + 1)):
                    left -= len(chunk)
                    if left < 0:
                        break
                    if is_small:
                        update(chunk)
                    else:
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
        if len(self._unfinished) >= _MOST_UNFINISHED:
            self._finish_hashes()

    def close(self) -> None:
        self._queue.close()


def _changed(path: str) -> EvidenceError:
    return EvidenceError("FILE_CHANGED", path, "changed while it was being read")
