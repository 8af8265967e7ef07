"""One declaration gives the scanner's shape and the type checks."""

import hashlib
import json

import pytest

from stream_verify._core.findings import EvidenceError
from stream_verify._io.interface import Entry, EntryType, File
from stream_verify._scan import shape
from stream_verify._scan.json_file import scan_json
from stream_verify._scan.record import (
    ANY,
    COUNT,
    IGNORED,
    STRING,
    abridged,
    array_of,
    clipped,
    column,
    lines_of,
    map_of,
    optional,
    record,
    shaped,
    table_of,
    tagged_array_of,
)
from stream_verify._scan.selection import Selection

ROW = record(
    id=column(STRING),
    epoch=optional(COUNT, 1),
    usage=optional(record(tokens=column(optional(COUNT, 0))), {}),
    score=column(optional(record(value=ANY))),
)
ROWS = table_of(ROW)
LOG = record(
    {"n-rows": optional(COUNT)},
    task=clipped(8, STRING),
    config=optional(record(epochs=optional(COUNT, 1)), {}),
    scorers=optional(array_of(record(name=STRING)), []),
    counts=optional(map_of(COUNT, {"note": IGNORED})),
    rows=optional(ROWS),
)


@pytest.fixture(autouse=True, params=["", "1"], ids=["native", "portable"])
def scanner(request, monkeypatch):
    monkeypatch.setenv("STREAM_VERIFY_PORTABLE", request.param)


def scan(declared, text):
    """The head, and the batches."""
    data, batches = (text if isinstance(text, str) else json.dumps(text)).encode(), []
    file = File("log.json", Entry(EntryType.FILE, len(data)))
    return json.loads(scan_json(iter([data]), file, Selection(declared.shape), batches.append)), batches


def finding_of(function, *arguments, **options):
    with pytest.raises(EvidenceError) as caught:
        function(*arguments, **options)
    return caught.value.finding


@pytest.mark.parametrize("absent", [{}, dict.fromkeys(LOG.members)])
def test_absent_and_null_members_get_their_defaults(absent):
    head, _ = scan(LOG, absent | {"task": "a long name", "other": 1})
    defaults = {"n-rows": None, "config": {"epochs": 1}, "scorers": [], "counts": None, "rows": None}
    assert "other" not in head
    assert LOG.read(head) == {"task": "a long ...", **defaults}


def test_a_record_knows_its_place():
    head, _ = scan(LOG, {"task": "t", "scorers": [{"name": "a"}], "counts": {"a": 1, "note": "text"}})
    log = LOG.read(head, path=("outer",))
    assert log["scorers"][0].path == ("outer", "scorers", 0)
    assert log["counts"] == {"a": 1, "note": None}


@pytest.mark.parametrize(
    ("members", "code", "pointer"),
    [
        ({"task": None}, "VALUE_INVALID", "/task"),
        ({"config": []}, "VALUE_INVALID", "/config"),
        ({"config": {"epochs": True}}, "VALUE_INVALID", "/config/epochs"),
        ({"scorers": {}}, "VALUE_INVALID", "/scorers"),
        ({"scorers": [{"name": "a"}, {}]}, "MEMBER_MISSING", "/scorers/1/name"),
        ({"counts": {"a/b": -1}}, "VALUE_INVALID", "/counts/a~1b"),
        ({"rows": {}}, "VALUE_INVALID", "/rows"),
    ],
)
def test_a_value_that_does_not_fit_is_named(members, code, pointer):
    finding = finding_of(LOG.read, scan(LOG, {"task": "t"} | members)[0], "log.json")
    assert (finding.code, finding.file, finding.pointer) == (code, "log.json", pointer)


def test_a_value_can_be_kept_out_of_the_finding():
    head = {"task": "t", "config": "secret"}
    assert finding_of(LOG.read, head).recorded == "secret"
    assert "secret" not in repr(finding_of(LOG.read, head, shows_values=False).to_dict())


def test_columns_are_read_with_their_defaults():
    given = [{"id": "a", "usage": {"tokens": 7}, "score": {"value": None}}, {"id": "b", "usage": {}}]
    _, [rows] = scan(LOG, {"rows": given})
    assert ROWS.values(rows, "id") == ["a", "b"]
    assert ROWS.values(rows, "usage", "tokens") == [7, 0]
    assert ROWS.text(rows, "usage", "tokens") == b"7\n"
    assert ROWS.cells(rows, "score").values == [{"value": None}, None]
    rests = ROWS.rests(rows)
    assert (rests.values, rests.codes.tolist()) == ([{"epoch": 1, "usage": {}}], [0, 0])


@pytest.mark.parametrize(
    ("row", "name", "code"),
    [
        ({}, ("id",), "MEMBER_MISSING"),
        ({"id": 5}, ("id",), "VALUE_INVALID"),
        ({"usage": {"tokens": "7"}}, ("usage", "tokens"), "VALUE_INVALID"),
        ({"score": 1}, ("score",), "VALUE_INVALID"),
        ({"usage": 1}, (), "VALUE_INVALID"),
    ],
)
def test_a_cell_that_does_not_fit_is_named_by_its_row_or_its_line(row, name, code):
    given, inside = [{"id": "a"}, {"id": "a"}, row], "/".join(name) or "usage"
    _, [rows] = scan(LOG, {"rows": given})
    for read in (ROWS.values, ROWS.cells):
        finding = finding_of(read, rows._replace(start=10), *name)
        assert (finding.code, finding.pointer, finding.line) == (code, f"/rows/12/{inside}", None)
    lines = lines_of(ROW, allows_blank_lines=True)
    _, [rows] = scan(lines, "\n" + "\n \n".join(map(json.dumps, given)))
    finding = finding_of(lines.cells, rows, *name, file="rows.jsonl")
    assert (finding.code, finding.file, finding.pointer, finding.line) == (
        code,
        "rows.jsonl",
        f"/{inside}",
        6,
    )


def test_tables_stand_under_any_key_and_have_any_number_of_columns():
    names = [f"m{number}" for number in range(300)]
    wide = table_of(record(dict.fromkeys(names, column(COUNT))))
    _, batches = scan(map_of(wide), {task: [dict(zip(names, range(300), strict=True))] for task in "ab"})
    assert [(rows.table, wide.values(rows, "m299")) for rows in batches] == [(("a",), [299]), (("b",), [299])]


@pytest.mark.parametrize("length", [127, 128, 129, 256, 100_001])
def test_a_long_string_is_abridged_whether_or_not_it_stands_in_messages(length):
    text = ("é\n" * length).encode()[:length].decode(errors="ignore").ljust(length // 3 * 2 + 1)
    messages = shape.items(shape.members({"id": shape.DROP}, others=shape.KEEP))
    declared = map_of(abridged(4, shaped(messages)))
    short = "é\n..." + hashlib.blake2b(text.encode(), digest_size=32).hexdigest()
    head, _ = scan(declared, {"a": text, "b": [{"id": 1, "content": [text, "four"]}]})
    assert head == {"a": short, "b": [{"content": [short, "four"]}]}


def test_items_with_other_tags_take_no_room():
    events = table_of(record(events=tagged_array_of("event", ["score"], record(value=ANY))))
    others = [{"event": "model", "value": "x" * 1000}] * 1100  # more than a row may hold
    _, [rows] = scan(events, [{"events": [*others, {"value": 1, "event": "score", "more": 2}]}])
    assert events.rests(rows).values == [{"events": [{"value": 1}]}]
    with pytest.raises(ValueError, match="cannot hold"):
        tagged_array_of("event", ["score"], record(inner=events))
