"""A case's seed and ID as one short key, however long they are and however they were spelt."""

import json
from json.encoder import encode_basestring
from operator import add

from blake3 import blake3

from stream_verify._core.text import quote, shorten
from stream_verify._scan.values import decode_column, has_empty_cell

_EXACT_BYTES = 44
_HASH_BYTES = 16
_SURELY_EXACT = 10 ** (_EXACT_BYTES - 1)
_START_BYTES = _EXACT_BYTES - 2 * _HASH_BYTES


def _compact(text: bytes) -> bytes:
    """Exact text never ends with `#`, so it cannot pass for a hashed one."""
    if len(text) <= _EXACT_BYTES:
        return text
    return text[:_START_BYTES] + blake3(text).hexdigest(_HASH_BYTES).encode() + b"#"


def _seed_part(seed: int) -> bytes:
    return _compact(b"%d" % seed)


def case_key(seed: int, case_id: str) -> bytes:
    """The seed's digits, then the ID as a JSON string. Its opening quote divides the two."""
    return _seed_part(seed) + _compact(encode_basestring(case_id).encode())


def column_keys(seeds: bytes, case_ids: bytes) -> list[bytes] | None:
    """`case_key` of whole columns. None unless each seed is an integer, and each ID a non-empty string."""
    lines = b"\n" + case_ids
    if (
        seeds.translate(None, b"-0123456789\n")
        or has_empty_cell(seeds)
        or lines.count(b'\n"') != lines.count(b"\n")
        or b'\n""' in lines
    ):
        return None
    if b"\\" in case_ids:  # An escape can be spelt in several ways.
        case_ids = "\n".join(map(encode_basestring, decode_column(case_ids))).encode()
    seed_cells, id_cells = seeds.replace(b"-0", b"0").split(b"\n"), case_ids.split(b"\n")
    keys = list(map(add, seed_cells, id_cells))
    if max(map(len, keys)) > _EXACT_BYTES:
        return list(map(add, map(_compact, seed_cells), map(_compact, id_cells)))
    return keys


def seed_rank(seed: int) -> int:
    """An integer that the seed's keys give too. It is the seed itself, unless they hold a hash of it."""
    return seed if abs(seed) < _SURELY_EXACT else prefix_rank(_seed_part(seed))


def prefix_rank(digits: bytes) -> int:
    return int.from_bytes(digits, "big") if digits.endswith(b"#") else int(digits)  # too large to be exact


def seed_of(key: bytes) -> int | str:
    digits = key.partition(b'"')[0]
    return digits[:_START_BYTES].decode() + "..." if digits.endswith(b"#") else int(digits)


def describe(key: bytes) -> str:
    case_id = key[key.index(b'"') :]
    if case_id.endswith(b"#"):
        shown = shorten(case_id[:_START_BYTES].decode(errors="ignore")) + '..."'
    else:
        shown = quote(json.loads(case_id))
    return f"case {shown} of seed {seed_of(key)}"
