"""SHA-256 and BLAKE3 of files, and the one thread that a verification may start: to compute them."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING

from blake3 import blake3

from stream_verify._core.facts import FileHashes
from stream_verify._io.threads import has_room_for_a_thread

if TYPE_CHECKING:
    from threading import Thread

_MOST_CHUNKS_WAITING = 4

_Update = Callable[[bytes], None]  # a method of a `Hasher`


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

    def packed(self) -> bytes:
        return self._sha256.digest() + self._blake3.digest() + self._size.to_bytes(8, "big")


class HashesByPath(Mapping[str, FileHashes]):
    """The hashes of a handoff's files. There can be 600,000, so each is held as `Hasher.packed` gives it."""

    def __init__(self) -> None:
        self.packed: dict[str, bytes] = {}

    def __getitem__(self, path: str) -> FileHashes:
        packed = self.packed[path]
        return FileHashes(packed[:32].hex(), int.from_bytes(packed[64:], "big"), packed[32:64].hex())

    def __iter__(self) -> Iterator[str]:
        return iter(self.packed)

    def __len__(self) -> int:
        return len(self.packed)


class HashQueue:
    """Updates hashers in the order given: in the calling thread, until `start_thread` gives it its own."""

    def __init__(self, *, may_start_thread: bool) -> None:
        self._may_start_thread = may_start_thread
        self._thread: Thread | None = None
        self._waiting = 0
        self._error: Exception | None = None

    def start_thread(self) -> None:
        """Start the thread, at most once. If the system has none to give, the work stays in this one."""
        if self._may_start_thread:
            self._may_start_thread = False
            if has_room_for_a_thread():
                # Imported here, so that small evidence does not wait for them.
                import threading
                from queue import SimpleQueue

                self._chunks: SimpleQueue[tuple[_Update, bytes] | None] = SimpleQueue()
                self._replies: SimpleQueue[Exception | None] = SimpleQueue()
                self._thread = threading.Thread(target=self._hash_chunks, name="stream-verify", daemon=True)
                try:
                    self._thread.start()
                except RuntimeError:
                    self._thread = None

    def put(self, update: _Update, chunk: bytes) -> None:
        if self._thread is None:
            update(chunk)
        else:
            self.wait(leaving=_MOST_CHUNKS_WAITING - 1)
            self._chunks.put((update, chunk))
            self._waiting += 1

    def wait(self, leaving: int = 0) -> None:
        """Wait until at most `leaving` chunks are unhashed. Once a chunk has failed, every call raises."""
        while self._waiting > leaving:
            self._waiting -= 1
            self._error = self._replies.get() or self._error
        if self._error:
            raise self._error

    def close(self) -> None:
        thread, self._thread = self._thread, None
        if thread:
            self._chunks.put(None)
            if thread.ident is not None:
                thread.join()

    def _hash_chunks(self) -> None:
        for update, chunk in iter(self._chunks.get, None):
            try:
                update(chunk)
            except Exception as error:
                self._replies.put(error)
            else:
                self._replies.put(None)
