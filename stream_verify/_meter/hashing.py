"""SHA-256 and BLAKE3 of one file."""

from __future__ import annotations

import hashlib
from queue import SimpleQueue

from blake3 import blake3

from stream_verify._meter.crew import Crew, Helper
from stream_verify._model.facts import FileHashes

_CHUNKS_IN_FLIGHT = 3


class Hasher:
    """Hashes in place until `move_to` finds it a thread of its own."""

    def __init__(self) -> None:
        self.size = 0
        self._sha256 = hashlib.sha256()
        self._blake3 = blake3()
        self._helper: Helper[None] | None = None
        self._chunks: SimpleQueue[bytes] = SimpleQueue()
        self._room: SimpleQueue[bool] = SimpleQueue()

    def move_to(self, crew: Crew) -> None:
        if self._helper is None:
            self._helper = crew.start(self._hash_queue)
            for _ in range(_CHUNKS_IN_FLIGHT if self._helper else 0):
                self._room.put(True)

    def update(self, chunk: bytes) -> None:
        self.size += len(chunk)
        if self._helper is None:
            self._hash(chunk)
        elif self._room.get():
            self._chunks.put(chunk)
        else:
            self._helper.result()  # raises what stopped it

    def close(self) -> None:
        self._chunks.put(b"")
        if self._helper:
            self._helper.result()

    def hashes(self) -> FileHashes:
        """Only after `close`."""
        return FileHashes(self._sha256.hexdigest(), self.size, self._blake3.hexdigest())

    def _hash(self, chunk: bytes) -> None:
        self._sha256.update(chunk)
        self._blake3.update(chunk)

    def _hash_queue(self) -> None:
        try:
            while chunk := self._chunks.get():
                self._hash(chunk)
                self._room.put(True)
        finally:
            self._room.put(False)
