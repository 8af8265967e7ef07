"""The native and the portable hashes of cells agree, and follow the values of the cells."""

import contextlib
import hashlib
import json
import tracemalloc

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from stream_verify._scan.portable import cell_hashes as portable

native = pytest.importorskip("stream_verify._scan._native")

both = pytest.mark.parametrize("module", [native, portable], ids=["native", "portable"])
TEXTS = st.text(max_size=12) | st.text('"\\/:,{}[]\n\x1f\x7fé ', max_size=20)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | TEXTS
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner), max_leaves=12)


def column_of(values, **options):
    return "\n".join(json.dumps(value, separators=(",", ":"), **options) for value in values).encode()


@given(st.lists(VALUES, min_size=1, max_size=3))
def test_a_digest_is_free_of_key_order_and_escapes(values):
    plain, respelled = column_of(values, ensure_ascii=False), column_of(values, sort_keys=True)
    digests = native.digest_cells(plain, respelled)
    assert len(digests) == 32 * len(values)
    assert digests == native.digest_cells(respelled, plain) == portable.digest_cells(plain, respelled)


@both
def test_only_equal_values_share_a_digest(module):
    kinds = [
        *([b"1", b"1.0", b"10e-1"], [b"0", b"-0", b"-0.0"], [b"1e999", b"Infinity"], [b'"/"', b'"\\/"']),
        *([cell] for cell in b'-1 true false null NaN -Infinity "1" "" [] {} [[]] [{}] [""] [1,2]'.split()),
        *([cell] for cell in b'[2,1] [[1],2] [[1,2]] ["a","b"] ["ab"] {"a":"b"} {"b":"a"} {"ab":""}'.split()),
        *([cell] for cell in b'{"a":{"b":1}} {"a":{},"b":1} 9007199254740992 9007199254740993'.split()),
        [b""],
    ]
    digests = [{module.digest_cells(cell) for cell in kind} for kind in kinds]
    assert set(map(len, digests)) == {1}
    assert len(set.union(*digests)) == len(kinds)
    assert module.digest_cells(b"1", b"") != module.digest_cells(b"", b"1")
    with pytest.raises(ValueError, match=r"length|shorter"):
        module.digest_cells(b"1\n2", b"1")


@both
def test_a_digest_keeps_its_value(module):
    """Policies pin digests that are made of these."""
    members = hashlib.blake2b(b'"a\xff#\x3f\xf0\0\0\0\0\0\0"b\xff[null"\n\xff]', digest_size=32).digest()
    expected = hashlib.blake2b(b"{%b\n" % members, digest_size=32).digest()
    assert module.digest_cells(b'{"b":[null,"\\n"],"a":1}') == expected


@both
@given(st.lists(VALUES, min_size=1, max_size=3), st.booleans())
def test_indented_text_is_what_python_prints(module, values, is_ascii):
    printed = [json.dumps(value, indent=2, ensure_ascii=False).encode() for value in values]
    digests = module.hash_indented(column_of(values, ensure_ascii=is_ascii), hashlib.sha256)
    assert digests == [hashlib.sha256(text).digest() for text in printed]


@both
def test_numbers_are_respelled_and_an_absent_cell_is_no_text(module):
    printed = [b"0", b"-0.0", b"100.0", b"1.5", b"-Infinity", b""]
    digests = module.hash_indented(b"-0\n-0.0\n1E2\n1.50\n-1e999\n", hashlib.sha256)
    assert digests == [hashlib.sha256(text).digest() for text in printed]


def test_deeply_indented_text_is_never_held_whole():
    cell = b"[" * 190 + b"1," * 20_000 + b"1" + b"]" * 190
    expected = portable.hash_indented(cell, hashlib.sha256)
    tracemalloc.start()
    try:
        assert native.hash_indented(cell, hashlib.sha256) == expected
        assert tracemalloc.get_traced_memory()[1] < 200_000
    finally:
        tracemalloc.stop()


@given(st.lists(st.sampled_from([*(bytes([byte]) for byte in b'{}[]":,\\\n-0.eNIu\0\xff'), b'"a":'])))
@example([b'"'])
def test_malformed_cells_are_read_within_their_bounds(pieces):
    data = b"".join(pieces)
    with contextlib.suppress(ValueError):
        assert len(native.digest_cells(data)) == 32 * (data.count(b"\n") + 1)
    with contextlib.suppress(ValueError):
        assert len(native.hash_indented(data, hashlib.sha256)) == data.count(b"\n") + 1
