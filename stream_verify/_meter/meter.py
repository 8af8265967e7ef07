"""The one way that a file is read: the bytes that are hashed are the bytes that are parsed."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager

from stream_verify._meter.crew import Crew
from stream_verify._meter.hashing import Hasher, Lane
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
        self._hashes: dict[str, FileHashes] = {}
        self._shared_lane: Lane | None = None
        self._unsettled: list[tuple[str, Hasher]] = []

    @property
    def hashes(self) -> dict[str, FileHashes]:
        """Of each file that was read to its end."""
        self._catch_up()
        return self._hashes

    @contextmanager
    def hashing_behind(self) -> Iterator[None]:
        """Meanwhile files must be read by one thread, which goes on to the next while another hashes."""
        with closing(Lane()) as self._shared_lane:
            try:
                self._shared_lane.move_to(self._crew)
                yield
            finally:
                self._catch_up()
                self._shared_lane = None

    def chunks(self, file: File, *, is_parsed: bool = True) -> Chunks:
        hasher, own_lane = Hasher(), Lane()
        lane = self._shared_lane or own_lane
        left = file.entry.size
        try:
            with closing(own_lane), closing(self._source.open(file)) as stream:
                # One byte more than is left, to see a file that has grown.
                while chunk := stream.read(min(CHUNK_BYTES, left + 1)):
                    left -= len(chunk)
                    if left < 0:
                        break
                    if left > WORTH_A_THREAD:
                        lane.move_to(self._crew)
                    if is_parsed:
                        lane.run(hasher.update, chunk)
                    else:  # This thread has time for a share.
                        lane.run(hasher.update_sha256, chunk)
                        hasher.update_blake3(chunk)
                    self._on_read(len(chunk))
                    yield chunk
        except OSError as error:
            raise read_failure(file.path, error) from None
        if left:
            raise _changed(file.path)
        if lane is own_lane:
            self._settle(file.path, hasher)
        else:
            self._unsettled.append((file.path, hasher))

    def hash(self, file: File) -> FileHashes:
        for _ in self.chunks(file, is_parsed=False):
            pass
        return self.hashes[file.path]

    def _catch_up(self) -> None:
        if self._shared_lane:
            self._shared_lane.wait()
            while self._unsettled:
                self._settle(*self._unsettled.pop(0))

    def _settle(self, path: str, hasher: Hasher) -> None:
        hashes = hasher.hashes()
        if self._hashes.setdefault(path, hashes) != hashes:
            raise _changed(path)


def _changed(path: str) -> Refusal:
    return Refusal("FILE_CHANGED", path, "changed while it was being read")
