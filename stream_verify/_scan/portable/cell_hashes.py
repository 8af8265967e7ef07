"""Hash the cells of a batch's columns by their values. native/cell_hashes.c does the same."""

from __future__ import annotations

import json
import math
import re
import struct
from collections.abc import Callable, Iterator
from hashlib import blake2b
from typing import Protocol

from stream_verify._scan.shape import DIGEST_BYTES

_TOKEN = re.compile(rb'"[^"\\]*(?:\\.[^"\\]*)*":?|\{\}|\[\]|[][{},]|[^][{},]+')
_LONG_INTEGER = re.compile(rb"-?\d{16,}")  # A float may not hold it exactly.
_NAN = b"#\x7f\xf8\0\0\0\0\0\0"


class Hash(Protocol):
    def update(self, data: bytes, /) -> object: ...
    def digest(self) -> bytes: ...


def digest_cells(*columns: bytes) -> bytes:
    """For each row, a digest of 32 bytes of its cells' values, all joined.

    The order of keys and the spelling of strings and numbers do not count, so 1.0 equals 1. An absent
    member differs from null. Policies hold digests that are made of these, so they must never change.
    """
    rows = zip(*(column.split(b"\n") for column in columns), strict=True)
    return b"".join(_digest([_encode(cell) + b"\n" for cell in row]) for row in rows)


def _digest(parts: list[bytes]) -> bytes:
    return blake2b(b"".join(parts), digest_size=DIGEST_BYTES).digest()


def _encode(cell: bytes) -> bytes:
    """Bytes that only this value gives. An object is the digest of its sorted members."""
    members, outer = [bytearray()], []
    for token in _TOKEN.findall(cell):
        if token.endswith(b":"):
            members.append(bytearray())
        if token in (b"{", b"{}"):
            outer.append(members)
            members = []
        if token in (b"}", b"{}"):
            digest, members = _digest(sorted(map(bytes, members))), outer.pop()
            members[-1] += b"{" + digest
        elif token not in (b"{", b","):
            members[-1] += _encode_token(token)
    return bytes(members[0])


def _encode_token(token: bytes) -> bytes:
    if token.startswith(b'"'):
        return b'"%b\xff' % json.loads(token.removesuffix(b":").decode()).encode()  # UTF-8 has no 0xFF.
    if token[0] in b"[]tfn":
        return token
    if _LONG_INTEGER.fullmatch(token):
        return b"=%b;" % token
    number = float(token) + 0.0  # -0 becomes 0.
    return _NAN if math.isnan(number) else b"#" + struct.pack(">d", number)


def hash_indented(column: bytes, new_hash: Callable[[], Hash], /) -> list[bytes]:
    """For each cell, the digest of `json.dumps(value, indent=2, ensure_ascii=False)`; of nothing, if absent.

    That text is never held whole, since indents can make it hundreds of times as long as the cell.
    """
    digests = []
    for cell in column.split(b"\n"):
        hashed = new_hash()
        for piece in _indented(cell):
            hashed.update(piece)
        digests.append(hashed.digest())
    return digests


def _indented(cell: bytes) -> Iterator[bytes]:
    margin = b"\n"
    for token in _TOKEN.findall(cell):
        if token in (b"{", b"["):
            margin += b"  "
            yield token + margin
        elif token in (b"}", b"]"):
            margin = margin[:-2]
            yield margin + token
        elif token == b",":
            yield token + margin
        else:
            text = json.dumps(json.loads(token.removesuffix(b":").decode()), ensure_ascii=False).encode()
            yield text + b": " if token.endswith(b":") else text
