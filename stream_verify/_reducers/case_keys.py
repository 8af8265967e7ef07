"""A case's seed and ID as one short key, however long they are and however they were spelt."""

import json
from bisect import bisect_left
from collections.abc import Sequence
from typing import Any

from blake3 import blake3

from stream_verify._model.text import quote, shorten

_EXACT_BYTES = 44
_HASH_BYTES = 16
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
    return _seed_part(seed) + _compact(json.dumps(case_id, ensure_ascii=False).encode())


def plain_keys(seeds: list[Any], seed_cells: list[bytes], id_cells: list[bytes]) -> list[bytes] | None:
    """`case_key` of many rows at once, straight from their text. None unless all rows are plain."""
    all_ids = b"\n" + b"\n".join(id_cells)
    is_plain = (
        set(map(type, seeds)) == {int}
        and b"-0" not in seed_cells
        and all_ids.count(b'\n"') == len(id_cells)
        and b'""' not in all_ids
        and b"\\" not in all_ids
        and max(map(len, seed_cells)) <= _EXACT_BYTES
    )
    if not is_plain:
        return None
    if max(map(len, id_cells)) > _EXACT_BYTES:
        id_cells = list(map(_compact, id_cells))
    return list(map(bytes.__add__, seed_cells, id_cells))


def places_of_seed(sorted_keys: Sequence[bytes], seed: int) -> range:
    prefix = _seed_part(seed)
    start = bisect_left(sorted_keys, prefix + b'"')
    return range(start, bisect_left(sorted_keys, prefix + b"#", start))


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
