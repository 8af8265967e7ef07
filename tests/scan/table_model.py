"""Put the native and the portable table through the same operations."""

import hashlib
import json
import re
from contextlib import suppress

from stream_verify._scan.portable import table as portable

_NUMBER = re.compile(rb"-?[1-9]\d*(?:\.\d+)?(?:[eE][+-]?\d+)?")
_OF_ONE_COLUMN = (
    "counts",
    "first_rows",
    "sorted_rows",
    "nonzero_rows",
    "descending_rows",
    "repeat_numbers",
)


def exercise(types, data):
    """Every operation of `types.Column` and `types.Dictionary`, on values made from some bytes."""
    texts, rows, spelled = types.Dictionary(), types.Dictionary(), types.Dictionary()
    codes, numbers = texts.add_lines(data), types.Column(data)
    words = texts.add(data.split(b'"'))
    cells = [
        json.dumps(word.decode(errors="ignore")).encode() if word else b"1" for word in data.split(b"\n")
    ]
    strings = texts.add_strings(b"\n".join(cells))
    small = types.Column(byte % 3 for byte in data)
    columns = [codes, numbers, words, strings, small, rows.add_rows(numbers, small), rows.add_rows(small)]
    columns += [getattr(column, name)() for column in columns for name in _OF_ONE_COLUMN]
    columns += [texts.sorted_codes(), rows.sorted_codes(), numbers.take(numbers.sorted_rows())]
    columns += [
        numbers.slice(start - 128, stop - 128) for start, stop in zip(data[:4], data[::-1], strict=False)
    ]
    words.extend(codes)
    words.extend(words)
    return [
        [(column.tolist(), list(column), len(column), column.bound(), column == small) for column in columns],
        [list(texts), list(rows), len(texts), texts.total_length(codes), texts[-1], words[-1]],
        repr(types.summarize_numbers(b"\n".join(_NUMBER.findall(data)))),
        types.unquote_strings(json.dumps(data.decode(errors="ignore")).encode() + b"\n1"),
        _attempt(lambda: types.Column(codes.pick(list(range(7, 20))))),
        spelled.texts(spelled.add_strings(b"\n".join(cells))),
        (spelled.json_texts(spelled.sorted_codes()), spelled.byte_count()),
        _attempt(lambda: types.Column(map(len, spelled.texts(numbers)))),
        _attempt(codes.take, numbers),
        _attempt(rows.add_rows, codes, numbers),
    ]


def _attempt(operation, *arguments):
    try:
        return operation(*arguments).tolist()
    except (IndexError, ValueError) as error:
        return type(error)


def assert_agreement(native, data):
    with suppress(ValueError):  # Malformed cells may be refused, but must be read within their bounds.
        assert len(native.digest_cells(data)) == 32 * len(native.hash_indented(data, hashlib.sha256))
    assert exercise(native, data) == exercise(portable, data)
    # A scanner gives only well-formed cells. Any others must still be read within their bounds.
    assert len(native.unquote_strings(data)) == data.count(b"\n") + 1
    assert len(native.Dictionary().add_strings(data)) <= data.count(b"\n") + 1
