"""The one way that a file is read: the bytes that are hashed are the bytes that are parsed."""

from __future__ import annotations

from collections.abc import Callable, Generator
from contextlib import closing

from stream_verify._meter.crew import Crew
from stream_verify._meter.hashing import Hasher
from stream_verify._model.facts import FileHashes
from stream_verify._model.findings import Refusal, read_failure
from stream_verify._model.limits import KIB, MIB
from stream_verify._sources.interface import File, Source

# Every call that lets go of the GIL may have to wait to get it back, so smaller would be slower.
# The rows of a chunk become objects all at once, so larger would cost memory.
CHUNK_BYTES = 256 * KIB
WORTH_A_THREAD = MIB

Chunks = Generator[bytes, None, None]


class Meter:
    def __init__(self, source: Source, crew: Crew, on_read: Callable[[int], None] = lambda _: None) -> None:
        self._source = source
        self._crew = crew
        self._on_read = on_read
        self.hashes: dict[str, FileHashes] = {}  # of each file that was read to its end

    def chunks(self, file: File) -> Chunks:
        hasher = Hasher()
        left = file.entry.size
        try:
            with closing(hasher), closing(self._source.open(file)) as stream:
                # One byte more than is left, to see a file that has grown.
                while chunk := stream.read(min(CHUNK_BYTES, left + 1)):
                    left -= len(chunk)
                    if left < 0:
                        break
                    self._crew.stop_if_abandoned()
                    if left > WORTH_A_THREAD:
                        hasher.move_to(self._crew)
                    hasher.update(chunk)
                    self._on_read(len(chunk))
                    yield chunk
        except OSError as error:
            raise read_failure(file.path, error) from None
        hashes = hasher.hashes()
        if left or self.hashes.setdefault(file.path, hashes) != hashes:
            raise Refusal("FILE_CHANGED", file.path, "changed while it was being read")

    def hash(self, file: File) -> FileHashes:
        for _ in self.chunks(file):
            pass
        return self.hashes[file.path]
