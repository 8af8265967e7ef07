"""What a sieve must do, said the slow and plain way with Python's own `json`."""

import json
import math

from stream_verify._core.limits import JSON
from stream_verify._scan.interface import Rejection
from stream_verify._scan.portable.grammar import PortableSieve
from stream_verify._scan.shape import CLIPPED, DROP, KEEP, Kind, clip, flatten, items, members, table

# Small, so that short inputs reach them.
TIGHT = JSON._replace(depth=12, number_length=330)
REFUSED = "refused"

SHAPE = members(
    {
        "a": KEEP,
        "é": KEEP,
        "c": clip(1),
        "b": members({"c": clip(1), "l": DROP}, others=members({"a": KEEP}, others=DROP)),
        "t": table(("a", "b"), {"c": clip(1), "t": KEEP}, others=DROP),
        "o": members(
            {"b": DROP, "l": items(members({"t": table(("a",), {}, others=KEEP)}, others=KEEP))}, others=KEEP
        ),
    },
    others=DROP,
)


def native(shape=SHAPE, limits=TIGHT):
    from stream_verify._scan._native import NativeSieve

    return NativeSieve(flatten(shape), limits, Rejection)


def portable(shape=SHAPE, limits=TIGHT):
    return PortableSieve(shape, limits, lookahead=limits.number_length + 16)


def feed(sieve, chunks):
    """The head and the rows by table, as text. Raises what the sieve raises."""
    tables = {}
    for chunk in [*filter(None, chunks), b""]:
        for path, columns in sieve.feed(chunk):
            tables.setdefault(path, []).extend(zip(*(column.split(b"\n") for column in columns), strict=True))
    return sieve.finish(), tables


def outcome(sieve, chunks):
    """In a form that tells `true` from `1` and `1.0`, but not one key order from another."""
    try:
        head, tables = feed(sieve, chunks)
    except Rejection:
        return REFUSED
    rows = {
        path: [[json.loads(cell) if cell else "absent" for cell in row] for row in each]
        for path, each in tables.items()
    }
    return _canonical(json.loads(head), rows)


def expected(data, shape=SHAPE, limits=TIGHT):
    def unique(pairs):
        if len(dict(pairs)) < len(pairs):
            raise ValueError("duplicate key")
        return dict(pairs)

    def number(convert):
        def parse(text):
            if len(text.lstrip("-")) > limits.number_length or (
                convert is float and not math.isfinite(float(text))
            ):
                raise ValueError("not a finite number of a sensible length")
            return convert(text)

        return parse

    try:
        hooks = {"parse_int": number(int), "parse_float": number(float), "parse_constant": number(float)}
        value = json.loads(data.decode(), object_pairs_hook=unique, **hooks)
        json.dumps(value, ensure_ascii=False).encode()  # fails on an unpaired surrogate
    except (ValueError, RecursionError):
        return REFUSED
    if not isinstance(value, dict) or _depth(value) > limits.depth:
        return REFUSED
    tables = {}
    return _canonical(_select(value, shape, (), tables), tables)


def _canonical(head, tables):
    return json.dumps([head, {repr(path): rows for path, rows in tables.items()}], sort_keys=True)


def _depth(value):
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)


def _select(value, shape, path, tables):
    if shape.kind is Kind.CLIP:
        return value if len(json.dumps(value)) <= shape.limit else CLIPPED
    if shape.kind is Kind.OBJECT and isinstance(value, dict):
        shapes = {name: shape.members.get(name, shape.other) for name in value}
        kept = (name for name in value if shapes[name].kind is not Kind.DROP and shapes[name].column < 0)
        return {name: _select(value[name], shapes[name], (*path, name), tables) for name in kept}
    if shape.kind is Kind.ARRAY and isinstance(value, list):
        return [_select(item, shape.other, (*path, index), tables) for index, item in enumerate(value)]
    if shape.kind is Kind.TABLE and isinstance(value, list):
        columns = [name for name, member in shape.other.members.items() if member.column >= 0]
        for row in value:
            cells = [row.get(name, "absent") if isinstance(row, dict) else "absent" for name in columns]
            tables.setdefault(path, []).append([*cells, _select(row, shape.other, path, tables)])
        return []
    return value


SAMPLES = [
    b'{"a": [1, -0, -0.0, 2.5e-3, 1E+2, true, false, null], "skip": {"x": [{}, [], "y"]}, "c": 7}',
    '{"\\u00e9": "é€😀\\ud83d\\ude00\\n\\"\\\\\\/", "c": {"long": "value"}, "z": "\\uD7FF\\uE000"}'.encode(),
    b'{\r\n\t"t": [{"b": "x", "a": 1, "c": "long", "t": [1], "drop": {"k": 1}}, {}, 5, [1], {"c": 1}]\r\n}\n',
    b'{"o": {"b": 1, "k": 2, "l": [{"t": [{"a": 1, "z": 2}, {"a": 2}]}, 3, {"t": 4}, {"t": [], "u": 1}]}}',
    b'{"z": 1.7976931348623158e308, "y": 0.00017976931348623157e312, "x": 1e-9999999999999999999}',
    b'{"w": 0e999}',
    b'{"b": {"x": {"a": [1, " \\" ", "\\\\", " "]}, "y": {}, "z": 5}}',
    b'{"b": {"x": {"a": 1, "other": 2}, "y": {"a": {"b": 3}}, "c": [1], "l": {}}}',
    b'{"a": {%b}}' % b", ".join(b'"key%d": %d' % (number, number) for number in range(40)),
    b'{"z": [[[[[[[[[[[1]]]]]]]]]]], "a": 123456789012345678901234567890}',
]
