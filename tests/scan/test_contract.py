"""The native scanner, the portable one and Python's `json` give the same verdicts and values."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stream_verify._core.limits import JSON
from stream_verify._scan.interface import ScanError
from stream_verify._scan.shape import DROP, KEEP, NodeKind, clip, keep, members, table
from tests.scan import model
from tests.scan.model import Setting

pytest.importorskip("stream_verify._scan._native")

SCANNERS = [model.native, model.portable]
KEYS = st.sampled_from(["a", "b", "c", "t", "o", "l", "e", "é", ""]) | st.text(max_size=3)
SCALARS = st.just("b") | st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=40)
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner), max_leaves=12)
OBJECTS = st.dictionaries(KEYS, VALUES, max_size=4)
SAMPLES = [*((sample, model.PLAIN) for sample in model.SAMPLES), *model.OTHER_SAMPLES]
PIECES = [
    *(bytes([byte]) for byte in b'{}[]",:\\0-+.eEu \n\x00\x0b\x0c\x1f\x7f\x80\xc0\xed\xf4\xff'),
    *(
        b"",
        b"\\ud800",
        b"\\udc00",
        b"\\u0061",
        b"e999",
        b"NaN",
        b"Infinity",
        b"None",
        b"{}",
        b"null",
        b'"a":1,',
        b"\xed\xa0\x80",
        b"9" * 331,
    ),
]


@st.composite
def texts(draw):
    """A text, and a setting that it is meant for."""
    setting, is_ascii = draw(st.sampled_from(model.SETTINGS)), draw(st.booleans())
    if setting.shape.kind >= NodeKind.LINES:
        rows = [json.dumps(row, ensure_ascii=is_ascii) for row in draw(st.lists(OBJECTS, max_size=3))]
        text = draw(st.sampled_from(["\n", "\r\n", "\n \n"])).join(rows) + draw(
            st.sampled_from(["", "\n", "\n \n"])
        )
    else:
        value = draw(
            OBJECTS if setting.shape.kind is NodeKind.OBJECT else st.lists(OBJECTS | VALUES, max_size=3)
        )
        text = json.dumps(value, indent=draw(st.sampled_from([None, 1, 17, "\t"])), ensure_ascii=is_ascii)
    return text.encode("utf-8", "surrogatepass"), setting


def in_pieces(data, size):
    return [data[start : start + size] for start in range(0, len(data), size)]


def refusal(scanner, *chunks):
    with pytest.raises(ScanError) as caught:
        model.feed(scanner, chunks)
    return caught.value


def assert_native_is_right(data):
    assert model.values(model.answer(model.native(), [data])) == model.expected(data)


@pytest.mark.parametrize(("sample", "setting"), SAMPLES)
def test_samples_divided_and_cut_short_at_every_byte(sample, setting):
    assert model.expected(sample, setting) != model.REFUSED
    model.assert_agreement(in_pieces(sample, 1), setting)
    for end in range(1, len(sample), 1 if len(sample) < 150 else 11):
        model.assert_agreement([sample[:end], sample[end:]], setting)
        if model.expected(sample[:end], setting) == model.REFUSED:
            assert [refusal(make(setting), sample[:end]).reason for make in SCANNERS] == ["cut_off"] * 2


@given(texts(), st.integers(1, 40))
def test_any_document(text, size):
    model.assert_agreement(in_pieces(text[0], size), text[1])


@given(
    texts() | st.sampled_from(SAMPLES),
    st.integers(0, 999),
    st.integers(0, 2),
    st.sampled_from(PIECES),
    st.integers(1, 400),
)
def test_any_small_edit(text, place, removed, piece, size):
    data, setting = text
    place %= len(data) + 1
    model.assert_agreement(in_pieces(data[:place] + piece + data[place + removed :], size), setting)


@given(VALUES, st.booleans(), st.integers(0, 30), st.integers(1, 40))
def test_clipping_keeps_whole_characters(value, is_ascii, limit, size):
    text = json.dumps(value, ensure_ascii=is_ascii, separators=(",", ":"))
    data = f'{{"a": {text}}}'.encode()
    setting = Setting(members({"a": clip(limit)}, others=DROP), JSON, allows_nan=True)
    native, portable = (model.feed(make(setting), in_pieces(data, size))[0] for make in SCANNERS)
    assert native == portable
    if len(text.encode()) <= limit:
        assert native == f'{{"a":{text}}}'.encode()
    else:
        kept = json.loads(native)["a"]
        assert kept.endswith("...")
        assert value.startswith(kept[:-3]) if isinstance(value, str) else kept == "..."
        assert len(native) <= len('{"a":..."}') + max(limit, 1)


@pytest.mark.parametrize("make", SCANNERS)
@pytest.mark.parametrize(
    ("data", "reason", "line", "path"),
    [
        (b"{}\n\n{}", "syntax", 2, ()),
        (b"\n{}", "syntax", 1, ()),
        (b"{} {}", "syntax", 1, ()),
        (b"{}\r{}", "syntax", 1, ()),
        (b"{},\n{}", "syntax", 1, ()),
        (b'{}\n{"a":\n1}', "syntax", 2, ()),
        (b"{}\n[]", "not_object", 2, ()),
        (b"{}\n\f{}", "not_object", 2, ()),
        (b'{}\n{}\n{"a": {"k": 1, "k": 2}}', "duplicate", 3, ("a", "k")),
        (b'{}\n{"z": [0, NaN]}', "not_finite", 2, ("z", 1)),
        (b'{}\n{"a": "b', "cut_off", 2, ("a",)),
    ],
)
def test_json_lines_have_one_object_on_each_line(make, data, reason, line, path):
    error = refusal(make(Setting(model.LINES)), data)
    assert (error.reason, error.line, error.path) == (reason, line, path)


@pytest.mark.parametrize("make", SCANNERS)
@pytest.mark.parametrize("size", [1, 5, 4000])
def test_keys_as_close_together_as_they_can_be(make, size):
    data = b'{"":' * 1000
    error = refusal(make(Setting(limits=JSON)), *in_pieces(data, size))
    assert (error.reason, error.path) == ("cut_off", ("",) * 1000)


@pytest.mark.parametrize("make", SCANNERS)
@pytest.mark.parametrize(("before", "line"), [(b"\n", 1), (b" \r\n", 1), (b"{}\n\n", 2)])
def test_a_blank_line_is_reported_where_it_ends(make, before, line):
    error = refusal(make(Setting(model.LINES)), before + b'{"a": 1, "a": 2}')
    assert (error.reason, error.line, error.offset) == ("syntax", line, len(before))


@pytest.mark.parametrize("make", SCANNERS)
@pytest.mark.parametrize("size", [1, 7, 99])
@pytest.mark.parametrize(
    ("data", "path"),
    [
        (b'{"a": {"k": [1, 2, 3, 4, 5, 6]}}', ("a",)),
        (b'{"t": [{}, {"a": {"k": "0123456789012345678901234"}}]}', ("t", 1)),
        (b'{"t": [{}, {}, {"b": "01234567"}]}', ("t", 2)),
    ],
)
def test_what_is_too_large_is_named_whole(make, size, data, path):
    shape = members({"a": keep(9), "t": table({"a": KEEP, "b": keep(9)}, {}, others=DROP)}, others=DROP)
    error = refusal(make(Setting(shape, model.CRAMPED)), *in_pieces(data, size))
    assert (error.reason, error.path) == ("value_too_large", path)


@pytest.mark.parametrize("make", SCANNERS)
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
    assert refusal(make(), data).reason == reason


@pytest.mark.parametrize("make", SCANNERS)
@pytest.mark.parametrize(
    ("end", "reason"), [(b"1\\", "syntax"), (b"\\u0", "syntax"), (b'"\\u0', "cut_off"), (b"1e", "cut_off")]
)
def test_an_unfinished_escape_is_cut_off_only_inside_a_string(make, end, reason):
    assert refusal(make(), b'{"a": ' + end).reason == reason


@pytest.mark.parametrize("piece", PIECES)
def test_each_byte_of_a_vector_is_looked_at(piece):
    for before in range(70):
        for form in (b'{"z": "%b"}', b'{"z": 1%b}', b'{"z": %b1}'):
            filler = b"1" if b"1%" in form else b" "
            data = form % (filler * before + piece + filler * (70 - before))
            assert_native_is_right(data)


@pytest.mark.parametrize("make", SCANNERS)
@pytest.mark.parametrize(
    ("limit", "at_the_limit", "past_it", "reason"),
    [
        ({"depth": 3}, '{"z":[[]]}', '{"z":[[[]]]}', "too_deep"),
        ({"number_length": 3}, '{"z":[-123]}', '{"z":[1234]}', "number_too_long"),
        ({"number_length": 3}, '{"z":[1.5]}', '{"z":[1.25]}', "number_too_long"),
        ({"one_key_bytes": 5}, '{"abc":1}', '{"abcd":1}', "key_too_long"),
        ({"key_count": 2}, '{"z":{"a":1},"y":2}', '{"z":{"a":1,"b":2}}', "too_many_keys"),
        ({"key_bytes": 3}, '{"z":{"ab":1}}', '{"z":{"abc":1}}', "too_many_keys"),
        ({"head_bytes": 9}, '{"a": 123}', '{"a": 1234}', "value_too_large"),
        ({"row_bytes": 5, "key_count": 9}, '{"t":[{"a":123}]}', '{"t":[{"a":1234}]}', "value_too_large"),
    ],
)
def test_exactly_at_a_limit_is_allowed(make, limit, at_the_limit, past_it, reason):
    setting = Setting(limits=model.TIGHT._replace(**limit))
    model.feed(make(setting), [at_the_limit.encode()])
    assert refusal(make(setting), past_it.encode()).reason == reason


@pytest.mark.parametrize("piece", PIECES)
def test_each_byte_of_an_indent_is_looked_at(piece):
    for width in range(36):
        for place in range(width + 1):
            line = b" " * place + piece + b" " * (width - place - 1)
            data = b'{"z": [\n%b1,\n%b2]}' % (b" " * width, line)
            assert_native_is_right(data)


@pytest.mark.parametrize("make", SCANNERS)
@pytest.mark.parametrize("count", [31, 32, 33, 34, 100, 5_000])
def test_the_first_key_that_repeats_is_named_in_an_object_of_any_size(make, count):
    def nested(keys):
        return b'{"z": {"outer": {\n%b}}}' % ",\n".join(f'"{key}": 0' for key in keys).encode()

    setting, keys = (
        Setting(limits=JSON),
        ["", *(f"{number}-with-the-same-end" for number in range(count - 1))],
    )
    model.feed(make(setting), [nested(keys)])
    for key in (keys[0], keys[1], keys[count // 2], keys[-1]):
        error = refusal(make(setting), nested([*keys, key.replace("w", "\\u0077"), keys[2]]))
        assert (error.reason, error.path) == ("duplicate", ("z", "outer", key))
        assert (error.line, error.offset) == (count + 2, len(nested(keys)) - len("}}}") + len(",\n"))


@pytest.mark.parametrize("make", SCANNERS)
@pytest.mark.parametrize("size", [1, 99])
@pytest.mark.parametrize(
    ("data", "reason", "line"),
    [
        (b"\n \n", "cut_off", 3),
        (b"\n{} {}", "syntax", 2),
        (b"\n{}-", "syntax", 2),
        (b'{}\n\n{"a":\n\n1}', "syntax", 3),
        (b"\r\n{}\r\n\r\n[]", "not_object", 4),
        (b'{}\n\n\n{"a": "b', "cut_off", 4),
    ],
)
def test_a_fault_after_blank_lines_has_its_true_line(make, size, data, reason, line):
    error = refusal(make(Setting(model.SPACED_LINES)), *in_pieces(data, size))
    assert (error.reason, error.line) == (reason, line)


TAGS = st.sampled_from(["b", "é", "bb", "", 1, ["b"], "b" * 30])
ITEMS = st.lists(st.builds(lambda rest, tag: rest | {"a": tag}, OBJECTS, TAGS) | VALUES, max_size=4)


@settings(max_examples=40)
@given(ITEMS, st.lists(ITEMS, max_size=3), st.booleans(), st.integers(1, 40))
def test_any_tagged_items(in_head, in_rows, is_ascii, size):
    text = json.dumps({"l": in_head, "t": [{"l": each} for each in in_rows]}, ensure_ascii=is_ascii)
    model.assert_agreement(in_pieces(text.encode(), size), Setting(model.ABRIDGED, allows_nan=True))
