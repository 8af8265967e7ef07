"""The native and the portable table give the same answers, and the right ones."""

import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stream_verify._core.findings import MISSING
from stream_verify._scan.portable import table as portable
from stream_verify._scan.table import Cells, Column, Dictionary, Groups, ranks
from tests.scan import table_model

native = pytest.importorskip("stream_verify._scan._native")

each_table = pytest.mark.parametrize("types", [native, portable], ids=["native", "portable"])


@given(st.binary(max_size=300) | st.lists(st.sampled_from(b'\n"ab\0\xff'), max_size=300).map(bytes))
def test_any_values(data):
    table_model.assert_agreement(native, data)


def test_a_dictionary_that_grows_many_times():
    table_model.assert_agreement(native, b"\n".join(b"%d" % (n * 7919 % 1500) for n in range(2000)))


@each_table
@pytest.mark.parametrize(
    ("operation", "expected"),
    [
        ("counts", [2, 0, 3]),
        ("first_rows", [2, 0, 0]),
        ("sorted_rows", [2, 4, 0, 1, 3]),
        ("nonzero_rows", [0, 1, 3]),
        ("descending_rows", [2, 4]),
        ("repeat_numbers", [0, 1, 0, 0, 0]),
    ],
)
def test_what_each_operation_gives(types, operation, expected):
    assert getattr(types.Column([2, 2, 0, 2, 0]), operation)().tolist() == expected


@each_table
@pytest.mark.parametrize(
    ("misuse", "error"),
    [
        (lambda types: types.Column([-1]), OverflowError),
        (lambda types: types.Column([2**32]), OverflowError),
        (lambda types: types.Column(["1"]), TypeError),
        (lambda types: types.Column([1])[1], IndexError),
        (lambda types: types.Column([1])[-2], IndexError),
        (lambda types: types.Column([1]).take(types.Column([1])), IndexError),
        (lambda types: types.Column([1]).pick(["a"]), IndexError),
        (lambda types: types.Dictionary()[0], IndexError),
        (lambda types: types.Dictionary().total_length(types.Column([0])), IndexError),
        (lambda types: types.Dictionary().add_rows(), ValueError),
        (lambda types: types.Dictionary().add_rows(types.Column([1]), types.Column()), ValueError),
    ],
)
def test_misuse_raises(types, misuse, error):
    with pytest.raises(error):
        misuse(types)


@each_table
def test_strings_that_differ_in_any_one_byte_get_different_codes(types):
    for length in range(1, 40):
        for place in range(length):
            first, second = b"a" * length, b"a" * place + b"b" + b"a" * (length - place - 1)
            assert types.Dictionary().add([first, second, first, first]).tolist() == [0, 1, 0, 0]


@each_table
def test_strings_of_every_length_are_found_again(types):
    strings, dictionary = [b"\0" * length for length in range(600)], types.Dictionary()
    dictionary.add(strings)
    assert dictionary.add(reversed(strings)).tolist() == list(reversed(range(600)))


def test_rows_in_a_dictionary_too_large_for_the_cpu_cache():
    rows = native.Dictionary()
    numbers = native.Column(number * 7919 % 30_000 for number in range(30_000))
    assert rows.add_rows(numbers, numbers).tolist() == list(range(30_000))
    assert rows.add_rows(*[native.Column(range(30_000))] * 2) == numbers.sorted_rows()


def test_columns_long_enough_to_release_the_gil():
    column = b"\n".join(b'"%d"' % (number * 7919 % 1500) for number in range(3000))
    for operation in ("add_lines", "add_strings"):
        codes = getattr(native.Dictionary(), operation)(column)
        assert codes.tolist() == [*range(1500)] * 2


def test_cells_hold_each_distinct_value_once():
    cells = Cells(b'1\n"a"\n\n1')
    assert cells.values == [1, "a", MISSING]
    assert [cells[row] for row in range(4)] == [1, "a", MISSING, 1]


def test_groups_are_the_distinct_rows():
    groups = Groups(Column([5, 5, 7, 5]), Column([1, 2, 1, 1]))
    assert list(groups.with_sizes()) == [((5, 1), 2), ((5, 2), 1), ((7, 1), 1)]
    assert groups.map_rows(lambda a, b: a + b) == [6, 7, 8, 6]
    assert groups.rows_where(lambda a, b: a + b == 6).tolist() == [0, 3]


def test_ranks():
    texts = Dictionary()
    texts.add([b"b", b"c", b"a"])
    assert ranks(texts).tolist() == [1, 2, 0]


NUMBERS = st.from_regex(rb"-?(0|[1-9][0-9]{0,20})(\.[0-9]{1,20})?([eE][+-]?[0-9]{1,3})?", fullmatch=True)


@given(st.lists(NUMBERS | st.sampled_from([b"9" * 400, b"0.1", b"0.072313"]), min_size=1, max_size=6))
def test_numbers_are_read_as_python_reads_them(cells):
    for column in (*cells, b"\n".join(cells)):
        assert native.summarize_numbers(column) == pytest.approx(
            portable.summarize_numbers(column), 0, 0, nan_ok=True
        )
    assert native.summarize_numbers(cells[0]) == (float(cells[0]),) * 3


@each_table
@pytest.mark.parametrize("cell", [b"", b'"1"', b"true", b"null", b"[1]", b"NaN", b"-Infinity"])
def test_a_column_with_anything_but_a_number_has_no_summary(types, cell):
    for column in (cell, b"1\n" + cell, cell + b"\n1"):
        assert types.summarize_numbers(column) is None


@each_table
@given(values=st.lists(st.text() | st.integers() | st.lists(st.text()), min_size=1), escaped=st.booleans())
def test_strings_are_unquoted_to_their_utf8(types, values, escaped):
    column = "\n".join(json.dumps(value, ensure_ascii=escaped) for value in values).encode()
    expected = [value.encode() if isinstance(value, str) else None for value in values]
    assert types.unquote_strings(column + b"\n") == [*expected, None]


@each_table
@pytest.mark.parametrize("other", [b"", b"1", b'["a"]'])
def test_strings_are_added_however_they_are_spelt_up_to_another_value(types, other):
    strings = types.Dictionary()
    assert strings.add_strings(b'""\n"a"\n"\\u0061"\n"\\n"\n%b\n"b"' % other).tolist() == [0, 1, 1, 2]
    assert not strings.add_strings(other)
    assert list(strings) == [b"", b"a", b"\n"]


@pytest.mark.parametrize("cell", [b'"', b'"\\', b'"\\"', b'"a\\u12', b'"\\ud83d\\u', b'"\\ud83d"', b'"\\x"'])
def test_a_malformed_string_is_read_within_its_bounds(cell):
    assert native.unquote_strings(cell + b'\n"next"')[1:] == [b"next"]
    assert len(native.unquote_strings(cell)) == 1


@pytest.mark.parametrize("alphabet", [b"ab", b"\0\xff", bytes(range(256))])
def test_many_strings_with_long_common_starts_are_sorted_and_found_again(alphabet):
    rng = random.Random(0)
    starts = [b"", b"a", b"a" * 40, b"a" * 40 + b"\0", b"b" * 300]
    strings = [rng.choice(starts) + bytes(rng.choices(alphabet, k=rng.randrange(20))) for _ in range(30_000)]
    dictionary = native.Dictionary()
    codes = dictionary.add(strings)
    assert [dictionary[code] for code in dictionary.sorted_codes()] == sorted(set(strings))
    texts = [string.decode("latin-1") for string in strings]
    column, spelled = "\n".join(map(json.dumps, texts)).encode(), native.Dictionary()
    assert spelled.add_strings(column) == spelled.add_strings(column) == codes
    assert spelled.texts(codes) == texts
