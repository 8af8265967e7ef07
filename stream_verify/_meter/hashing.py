"""SHA-256 and BLAKE3, in place or on a thread of their own."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from queue import SimpleQueue

from blake3 import blake3

from stream_verify._meter.crew import Crew, Helper
from stream_verify._model.facts import FileHashes

_CHUNKS_IN_FLIGHT = 4
_Update = Callable[[bytes], None]


class Hasher:
    def __init__(self) -> None:
        self._size = 0
        self._sha256 = hashlib.sha256()
        self._blake3 = blake3()

    def update(self, chunk: bytes) -> None:
        self.update_sha256(chunk)
        self.update_blake3(chunk)

    def update_sha256(self, chunk: bytes) -> None:
        self._size += len(chunk)
        self._sha256.update(chunk)

    def update_blake3(self, chunk: bytes) -> None:
        self._blake3.update(chunk)

    def hashes(self) -> FileHashes:
        return FileHashes(self._sha256.hexdigest(), self._size, self._blake3.hexdigest())


class Lane:
    """Updates hashers in the order given: in place, until `move_to` finds it a thread."""

    def __init__(self) -> None:
        self._helper: Helper | None = None
        self._work: SimpleQueue[tuple[_Update, bytes] | None] = SimpleQueue()
        self._done: SimpleQueue[Exception | None] = SimpleQueue()
        self._in_flight = 0

    def move_to(self, crew: Crew) -> None:
        self._helper = self._helper or crew.start(self._work_off)

    def run(self, update: _Update, chunk: bytes) -> None:
        if self._helper is None:
            update(chunk)
        else:
            self.wait(for_all_but=_CHUNKS_IN_FLIGHT - 1)
            self._work.put((update, chunk))
            self._in_flight += 1

    def wait(self, for_all_but: int = 0) -> None:
        while self._in_flight > for_all_but:
            self._in_flight -= 1
            if error := self._done.get():
                raise error

    def close(self) -> None:
        helper, self._helper = self._helper, None
        self._work.put(None)
        if helper:
            helper.join()
            self.wait()

    def _work_off(self) -> None:
        for update, chunk in iter(self._work.get, None):
            try:
                update(chunk)
            except Exception as error:
                self._done.put(error)
            else:
                self._done.put(None)
