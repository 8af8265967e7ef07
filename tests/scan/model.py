"""What a scanner must do, said the slow and plain way with Python's own `json`."""

import hashlib
import json
import math
from typing import NamedTuple

from stream_verify._core.limits import JSON, JsonLimits
from stream_verify._scan import backend
from stream_verify._scan.interface import ScanError
from stream_verify._scan.portable.scanner import PortableScanner
from stream_verify._scan.shape import (
    CLIPPED,
    DROP,
    KEEP,
    NodeKind,
    Shape,
    abridge,
    clip,
    entries,
    flatten,
    in_column,
    items,
    lines,
    members,
    table,
    tagged_items,
)

# Small, so that short inputs reach them.
TIGHT = JSON._replace(depth=12, number_length=330, batch_bytes=10)
CRAMPED = TIGHT._replace(one_key_bytes=20, key_count=45, key_bytes=300, head_bytes=90, row_bytes=20)
REFUSED = "refused"

# The model sees values and not their spelling, so it can only follow a clip to one byte.
ROWS = table({"a": KEEP, "b": KEEP, "o": clip(1)}, {"c": clip(1), "t": KEEP}, others=DROP)
DOCUMENT = members(
    {
        "a": KEEP,
        "é": KEEP,
        "c": clip(1),
        "b": members({"c": clip(1), "l": DROP}, others=members({"a": KEEP}, others=DROP)),
        "t": ROWS,
        "e": entries(members({"c": clip(1), "l": DROP}, others=KEEP)),
        "l": entries(clip(1)),
        "o": members(
            {"b": DROP, "l": items(members({"t": table({"a": KEEP}, {}, others=KEEP)}, others=KEEP))},
            others=KEEP,
        ),
    },
    others=DROP,
)
LINES = lines(
    table(
        {"a": members({"c": DROP}, others=KEEP), "b": items(clip(1))},
        {"t": items(DROP), "o": members({"a": in_column(2, KEEP)}, others=KEEP)},
        others=KEEP,
    )
)
SPACED_LINES = lines(LINES, allows_blank_lines=True)
_TAGGED = tagged_items("a", ["b", "é"], members({"l": DROP, "c": clip(1)}, others=KEEP))
ABRIDGED = abridge(
    5,
    members(
        {
            "l": _TAGGED,
            "b": items(members({"c": DROP}, others=KEEP)),
            "t": table({"l": _TAGGED}, {}, others=KEEP),
        },
        others=KEEP,
    ),
)


class Setting(NamedTuple):
    shape: Shape = DOCUMENT
    limits: JsonLimits = TIGHT
    allows_nan: bool = False


PLAIN = Setting()
SETTINGS = [Setting(shape, TIGHT, nan) for shape in (DOCUMENT, LINES, ROWS) for nan in (False, True)]
SETTINGS += [Setting(SPACED_LINES), Setting(ABRIDGED)]


def native(setting=PLAIN):
    return backend.native.Scanner(flatten(setting.shape), setting.limits, setting.allows_nan, ScanError)


def portable(setting=PLAIN):
    return PortableScanner(*setting)


def feed(scanner, chunks):
    """The head and the rows by table, as text. Raises what the scanner raises."""
    tables = {}
    for chunk in [*filter(None, chunks), b""]:
        for path, start, columns, line_numbers in scanner.feed(chunk):
            if line_numbers:  # They are compared as one more column.
                columns = (*columns, b"\n".join(b"%d" % number for number in line_numbers))
            assert start == len(tables.setdefault(path, []))
            tables[path] += zip(*(column.split(b"\n") for column in columns), strict=True)
    return scanner.finish(), tables


def answer(scanner, chunks):
    """What `feed` gives, or the reason of the refusal."""
    try:
        return feed(scanner, chunks)
    except ScanError as error:
        return error.reason


def values(answered):
    """In a form that tells `true` from `1` and `1.0`, but not one key order from another."""
    if isinstance(answered, str):
        return REFUSED
    head, tables = answered
    rows = {
        path: [[json.loads(cell) if cell else "absent" for cell in row] for row in each]
        for path, each in tables.items()
    }
    return _canonical(json.loads(head), rows)


def assert_agreement(chunks, setting=PLAIN):
    """Both scanners give the same text or the same reason, however it arrives, and the model agrees."""
    data = b"".join(chunks)
    whole = answer(native(setting), [data])
    assert values(whole) == expected(data, setting)
    assert answer(native(setting), chunks) == whole
    assert answer(portable(setting), chunks) == whole
    # Which of two faults shows first can depend on where a chunk ends, if one of them is a size.
    cramped = setting._replace(limits=CRAMPED)
    limited = values(answer(native(cramped), [data]))
    assert limited in (values(whole), REFUSED)
    assert values(answer(native(cramped), chunks)) == limited
    assert values(answer(portable(cramped), chunks)) == limited


def expected(data, setting=PLAIN):
    shape, tables = setting.shape, {}
    try:
        if shape.kind >= NodeKind.LINES:
            numbered = dict(enumerate(data.rstrip(b" \t\r\n").split(b"\n"), 1))
            if shape.kind is NodeKind.SPACED_LINES and data.strip(b" \t\r\n"):
                numbered = {number: line for number, line in numbered.items() if line.strip(b" \t\r")}
            value = tops = [_load(line, setting) for line in numbered.values()]
        else:
            tops = [value := _load(data, setting)]
    except (ValueError, RecursionError):
        return REFUSED
    if not all(isinstance(top, dict | list if shape.kind is NodeKind.TABLE else dict) for top in tops):
        return REFUSED
    head = _select(value, shape, (), tables)
    if shape.kind >= NodeKind.LINES:
        tables[()] = [[*row, number] for row, number in zip(tables[()], numbered, strict=True)]
    return _canonical(head, tables)


class _MinusZero(int):
    """It equals 0, but takes two bytes."""


def _load(data, setting):
    def unique(pairs):
        if len(dict(pairs)) < len(pairs):
            raise ValueError("duplicate key")
        return dict(pairs)

    def number(convert):
        def parse(text):
            if len(text.lstrip("-")) > setting.limits.number_length:
                raise ValueError("too long")
            if convert is float and not (setting.allows_nan or math.isfinite(float(text))):
                raise ValueError("not finite")
            return _MinusZero() if text == "-0" else convert(text)

        return parse

    hooks = {"parse_int": number(int), "parse_float": number(float), "parse_constant": number(float)}
    value = json.loads(data.decode(), object_pairs_hook=unique, **hooks)
    json.dumps(value, ensure_ascii=False).encode()  # fails on an unpaired surrogate
    if _depth(value) > setting.limits.depth:
        raise ValueError("too deep")
    return value


def _canonical(head, tables):
    return json.dumps([head, {repr(path): rows for path, rows in tables.items()}], sort_keys=True)


def _depth(value):
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)


def _select(value, shape, path, tables):
    def part(step, its_shape):
        return _select(value[step], its_shape, (*path, step), tables)

    if shape.kind is NodeKind.CLIP and not shape.members:
        return (
            value if len(json.dumps(value)) <= shape.limit and not isinstance(value, _MinusZero) else CLIPPED
        )
    if shape.kind is NodeKind.OBJECT and isinstance(value, dict):
        shapes = {name: shape.members.get(name, shape.other) for name in value}
        return {
            name: part(name, s) for name, s in shapes.items() if s.kind is not NodeKind.DROP and s.column < 0
        }
    if shape.kind is NodeKind.ARRAY and isinstance(value, list):
        return [
            part(index, shape.other) for index in range(len(value)) if shape.other.kind is not NodeKind.DROP
        ]
    if shape.kind is NodeKind.TAGGED_ITEMS and isinstance(value, list):
        [(name, tag)] = [(name, its) for name, its in shape.other.members.items() if its.members]
        tagged = [isinstance(item, dict) and item.get(name) in list(tag.members) for item in value]
        return [part(index, shape.other) for index in range(len(value)) if tagged[index]]
    if shape.kind is NodeKind.ENTRIES and isinstance(value, dict):
        for name in value:
            tables.setdefault(path, []).append([name, part(name, shape.other)])
        return {}
    if shape.kind in (NodeKind.TABLE, NodeKind.LINES, NodeKind.SPACED_LINES) and isinstance(value, list):
        for index, row in enumerate(value):
            cells = ["absent"] * shape.limit
            for cell, its_shape in _cells(row, shape.other):
                cells[its_shape.column] = _select(cell, its_shape, path, tables)
            tables.setdefault(path, []).append([*cells, part(index, shape.other)])
        return []
    return abridged(value, shape.longest_string) if shape.longest_string else value


def abridged(value, limit):
    if isinstance(value, dict):
        return {name: abridged(member, limit) for name, member in value.items()}
    if isinstance(value, list):
        return [abridged(item, limit) for item in value]
    if isinstance(value, str) and len(text := value.encode()) > limit:
        return (
            text[:limit].decode(errors="ignore") + CLIPPED + hashlib.blake2b(text, digest_size=32).hexdigest()
        )
    return value


def _cells(value, shape):
    """The parts of a row that have a column, at any depth, each with its shape."""
    if shape.column >= 0:
        yield value, shape
    elif isinstance(value, dict):
        for name in shape.members.keys() & value.keys():
            yield from _cells(value[name], shape.members[name])


SAMPLES = [
    b'{"a": [1, -0, -0.0, 2.5e-3, 1E+2, true, false, null], "skip": {"x": [{}, [], "y"]}, "c": 7}',
    '{"\\u00e9": "é€😀\\ud83d\\ude00\\n\\"\\\\\\/", "c": {"long": "value"}, "z": "\\uD7FF\\uE000"}'.encode(),
    b'{\r\n\t"t": [{"b": "x", "a": 1, "c": "long", "t": [1], "drop": {"k": 1}}, {}, 5, [1], {"o": 1}]\r\n}\n',
    b'{"o": {"b": 1, "k": 2, "l": [{"t": [{"a": 1, "z": 2}, {"a": 2}]}, 3, {"t": 4}, {"t": [], "u": 1}]}}',
    b'{"z": 1.7976931348623158e308, "y": 0.00017976931348623157e312, "x": 1e-9999999999999999999}',
    b'{"w": 0e999, "a": [0.00000001, 0.0000000], "c": -0}',
    b'{"b": {"x": {"a": [1, " \\" ", "\\\\", " "]}, "y": {}, "z": 5}}',
    b'{"b": {"x": {"a": 1, "other": 2}, "y": {"a": {"b": 3}}, "c": [1], "l": {}}}',
    b'{"a": {%b}}' % b", ".join(b'"key%d": %d' % (number, number) for number in range(40)),
    b'{"z": [[[[[[[[[[[1]]]]]]]]]]], "a": 123456789012345678901234567890}',
    b'{"e": {"x": {"c": 12, "l": 1, "k": [2]}, "\\n,:": 3}, "l": {",": "long", "b": 1}}',
]
OTHER_SAMPLES = [
    (b'{"a": [NaN, Infinity, -Infinity, 1e999], "z": -1E400}', Setting(allows_nan=True)),
    (b'{"a": {"c": 1, "k": 2}, "b": [1, 22], "z": 1}\r\n {}\n{"t": [1, {}], "a": 5} \n\n', Setting(LINES)),
    (b'{"o": {"a": "x\\n", "b": 1}}\n{"o": {"k": 1, "a": [2]}, "a": 3}\n{"o": [{"a": 1}]}', Setting(LINES)),
    (b'{"a": NaN}\n{"z": [Infinity]}', Setting(LINES, allows_nan=True)),
    (b'[{"a": 1, "c": "long"}, 2, {"b": []}]', Setting(ROWS)),
    (b'\n \r\n{"a": 1}\n\n\n {"b": [1]} \r\n\t\n{}\n{}\n\n', Setting(SPACED_LINES)),
    (
        b'{"a": ["12345", "123456", {"a long key": "1234\\u00e9"}], "b": "\\u0041\\/\\n\\u001F"}',
        Setting(ABRIDGED),
    ),
    ('{"b": [{"c": "dropped", "k": "é€😀\\ud83d\\ude00\\"\\\\"}, ""], "z": ""}'.encode(), Setting(ABRIDGED)),
    (
        b'{"l": [{}, {"k": 2, "a": "\\u0062"}, 3, {"a": "bb"}, {"a": "\\u00e9", "l": 1}, {"a": ["b"]}]}',
        Setting(ABRIDGED),
    ),
    (
        b'{"t": [{"l": [{"a": "b"}, {"a": "b"}]}, {"l": [{}, "b", {"a": "b"}]}, {"l": "no array"}], "l": []}',
        Setting(ABRIDGED),
    ),
    (
        b'{"l": [{"a": "c", "k": [1, 2, 3, 4, 5, 6]}, {"a": "b"}, {"a": "a tag that is too long"}]}',
        Setting(ABRIDGED),
    ),
]
