"""The native sieve, the portable one and Python's `json` give the same verdicts and values."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stream_verify._core.limits import JSON
from stream_verify._scan.interface import Rejection
from tests.scan import model

pytest.importorskip("stream_verify._scan._native")

SIEVES = [model.native, model.portable]
KEYS = st.sampled_from(["a", "b", "c", "t", "o", "l", "é", ""]) | st.text(max_size=3)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=40)
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner), max_leaves=12)
TEXTS = st.builds(
    lambda value, **style: json.dumps(value, **style).encode("utf-8", "surrogatepass"),
    st.dictionaries(KEYS, VALUES, max_size=4),
    indent=st.sampled_from([None, 1, 17, "\t"]),
    ensure_ascii=st.booleans(),
)
PIECES = [
    *(bytes([byte]) for byte in b'{}[]",:\\0-+.eEu \n\x00\x0b\x0c\x1f\x7f\x80\xc0\xed\xf4\xff'),
    *(
        b"",
        b"\\ud800",
        b"\\udc00",
        b"\\u0061",
        b"e999",
        b"NaN",
        b"null",
        b'"a":1,',
        b"\xed\xa0\x80",
        b"9" * 331,
    ),
]


def assert_agreement(data):
    expected = model.expected(data)
    for make in SIEVES:
        assert model.outcome(make(), [bytes([byte]) for byte in data]) == expected
        for end in range(len(data) + 1) if make is model.native or len(data) < 150 else [0]:
            assert model.outcome(make(), [data[:end], data[end:]]) == expected


@pytest.mark.parametrize("sample", model.SAMPLES)
def test_samples_whole_and_cut_short(sample):
    assert model.expected(sample) != model.REFUSED
    assert_agreement(sample)
    for make in SIEVES:
        for end in range(1, len(sample.rstrip())):
            with pytest.raises(Rejection) as caught:
                model.feed(make(), [sample[:end]])
            assert caught.value.reason == "cut_off"


@given(TEXTS)
def test_any_document(data):
    assert_agreement(data)


@given(
    TEXTS | st.sampled_from(model.SAMPLES), st.integers(0, 999), st.integers(0, 2), st.sampled_from(PIECES)
)
def test_any_small_edit(data, place, removed, piece):
    place %= len(data)
    assert_agreement(data[:place] + piece + data[place + removed :])


@pytest.mark.parametrize("make", SIEVES)
@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"\xff{}", "not_object"),
        (b'{"a": \xff}', "syntax"),
        (b'{"a": tru\xff}', "syntax"),
        (b'{"a": \xc3', "syntax"),
        (b"{}\xc3", "syntax"),
        (b'{"a": "\\u00\xff"}', "syntax"),
        (b'{"a\xff": 1}', "encoding"),
        (b'{"a": "\xff"}', "encoding"),
        (b'{"a": "\xc3', "cut_off"),
    ],
)
def test_a_bad_byte_is_a_matter_of_encoding_only_inside_a_string(make, data, reason):
    with pytest.raises(Rejection) as caught:
        model.feed(make(), [data])
    assert caught.value.reason == reason


@pytest.mark.parametrize("make", SIEVES)
@pytest.mark.parametrize(
    ("end", "reason"), [(b"1\\", "syntax"), (b"\\u0", "syntax"), (b'"\\u0', "cut_off"), (b"1e", "cut_off")]
)
def test_an_unfinished_escape_is_cut_off_only_inside_a_string(make, end, reason):
    with pytest.raises(Rejection) as caught:
        model.feed(make(), [b'{"a": ' + end])
    assert caught.value.reason == reason


@pytest.mark.parametrize("piece", PIECES)
def test_each_byte_of_a_vector_is_looked_at(piece):
    for before in range(70):
        for form in (b'{"z": "%b"}', b'{"z": 1%b}', b'{"z": %b1}'):
            filler = b"1" if b"1%" in form else b" "
            data = form % (filler * before + piece + filler * (70 - before))
            assert model.outcome(model.native(), [data]) == model.expected(data)


@pytest.mark.parametrize("make", SIEVES)
@pytest.mark.parametrize(
    ("limit", "at_the_limit", "past_it", "reason"),
    [
        ({"depth": 3}, '{"z":[[]]}', '{"z":[[[]]]}', "too_deep"),
        ({"number_length": 3}, '{"z":[-123]}', '{"z":[1234]}', "number_too_long"),
        ({"number_length": 3}, '{"z":[1.5]}', '{"z":[1.25]}', "number_too_long"),
        ({"key_length": 5}, '{"abc":1}', '{"abcd":1}', "key_too_long"),
        ({"key_count": 2}, '{"z":{"a":1},"y":2}', '{"z":{"a":1,"b":2}}', "too_many_keys"),
        ({"key_bytes": 3}, '{"z":{"ab":1}}', '{"z":{"abc":1}}', "too_many_keys"),
        ({"head_bytes": 9}, '{"a": 123}', '{"a": 1234}', "value_too_large"),
        ({"row_bytes": 5, "key_count": 9}, '{"t":[{"a":123}]}', '{"t":[{"a":1234}]}', "value_too_large"),
    ],
)
def test_exactly_at_a_limit_is_allowed(make, limit, at_the_limit, past_it, reason):
    limits = model.TIGHT._replace(**limit)
    model.feed(make(limits=limits), [at_the_limit.encode()])
    with pytest.raises(Rejection) as caught:
        model.feed(make(limits=limits), [past_it.encode()])
    assert caught.value.reason == reason


@pytest.mark.parametrize("piece", PIECES)
def test_each_byte_of_an_indent_is_looked_at(piece):
    for width in range(36):
        for place in range(width + 1):
            line = b" " * place + piece + b" " * (width - place - 1)
            data = b'{"z": [\n%b1,\n%b2]}' % (b" " * width, line)
            assert model.outcome(model.native(), [data]) == model.expected(data)


@pytest.mark.parametrize("make", SIEVES)
@pytest.mark.parametrize("count", [31, 32, 33, 34, 100, 5_000])
def test_the_first_key_that_repeats_is_named_in_an_object_of_any_size(make, count):
    def nested(keys):
        return ('{"z": {"outer": {%s}}}' % ", ".join(f'"{key}": 0' for key in keys)).encode()  # noqa: UP031

    keys = ["", *(f"{number}-with-the-same-end" for number in range(count - 1))]
    model.feed(make(limits=JSON), [nested(keys)])
    for key in (keys[0], keys[1], keys[count // 2], keys[-1]):
        with pytest.raises(Rejection) as caught:
            model.feed(make(limits=JSON), [nested([*keys, key.replace("w", "\\u0077"), keys[2]])])
        assert (caught.value.reason, caught.value.path) == ("duplicate", ("z", "outer", key))
