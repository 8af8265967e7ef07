"""Abridge strings while they stream by, as `abridge` in shape.py describes."""

import json
from hashlib import blake2b

from stream_verify._scan.shape import CLIPPED, DIGEST_BYTES


class Abridger:
    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._begin()

    def _begin(self) -> None:
        self._start = b""  # the string's first bytes, unescaped: up to one more than the limit
        self._hash = blake2b(digest_size=DIGEST_BYTES)

    def take(self, body: bytes | bytearray) -> None:
        """Take the next whole characters of a string, as they were written."""
        text = json.loads(f'"{body.decode()}"').encode()
        self._start = (self._start + text)[: self._limit + 1]
        self._hash.update(text)

    def finish(self, body: str) -> str:
        """Take the last characters, and return the result as JSON. Both have a character for each byte."""
        self.take(body.encode("latin-1"))
        text = self._start[: self._limit].decode(errors="ignore")
        if len(self._start) > self._limit:
            text += CLIPPED + self._hash.hexdigest()
        self._begin()
        return json.dumps(text, ensure_ascii=False).encode().decode("latin-1")
