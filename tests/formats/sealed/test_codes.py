import json
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from stream_verify import check_sealed
from stream_verify._formats.sealed.codes import CODES
from tests.evidence import DIGEST, GONE, ROOT, SHARED, codes, needs_shared, places

EXAMPLE = json.loads((ROOT / "examples/sealed/record.json").read_text())
LEARNING, TARGET, SEALED = EXAMPLE["sources"]
SPARE = {"id": "spare", "path": "draft.txt", "sha256": EXAMPLE["generated_output"]["sha256"]}


RULE_OF_CODE = {
    code: rule
    for rule, codes_cell in re.findall(
        r"\*\*(S\d+)\*\*.*\|(.*)\|", (ROOT / "docs/formats/sealed.md").read_text("utf-8")
    )
    for code in re.findall(r"\w+", codes_cell)
}


def with_rules(rows):
    """Each row, marked with the rules that the format's page gives for its codes."""
    return [
        pytest.param(*row, marks=pytest.mark.rule(*map(RULE_OF_CODE.get, row[1].split()))) for row in rows
    ]


def plus(*items):
    return lambda earlier: [*earlier, *items]


def event(minute, source_id=None, type_="source_access"):
    return {"type": type_, "at": f"2026-03-02T09:{minute:02}:00Z", "source_id": source_id}


FAILURES = [
    ({"/b": 1, "/a": 1}, "UNKNOWN_FIELD"),
    ({"/events": GONE, "/sources": GONE, "/schema_version": 2}, "MISSING_FIELD"),
    *(({"/schema_version": value}, "SCHEMA_VERSION") for value in (2, True, "1")),
    ({"/evaluation_id": ""}, "EVALUATION_ID"),
    (
        {"/sources": []},
        "SOURCES UNKNOWN_INPUT CALIBRATION_TARGET ACCESS_SOURCE ACCESS_SOURCE INPUT_NOT_ACCESSED "
        "UNKNOWN_RETIRED",
    ),
    ({"/sources": plus(1, {"id": ""}, SEALED)}, "SOURCE_SHAPE SOURCE_ID DUPLICATE_SOURCE"),
    ({"/sources/2": {"id": "x"}}, "SOURCE_ZONE SOURCE_PATH SOURCE_DIGEST"),
    *(
        ({"/sources/2/path": path}, "SOURCE_PATH")
        for path in ("", "/etc", "a/../b", "..\\a", "C:\\a", "\0", 1)
    ),
    ({"/sources/0/path": "../x"}, "SOURCE_PATH ACCESSED_SOURCE_MISSING"),
    *(({"/authorized_input_ids": ids}, "AUTHORIZED_INPUTS") for ids in ([], [1], "house-style")),
    ({"/authorized_input_ids": plus("house-style")}, "DUPLICATE_INPUT"),
    ({"/authorized_input_ids": plus("x")}, "UNKNOWN_INPUT INPUT_NOT_ACCESSED"),
    ({"/authorized_input_ids": plus("valley-notice")}, "INPUT_ZONE"),
    (
        {"/calibration_target_id": "x"},
        "CALIBRATION_TARGET REVEAL_TARGET WRONG_CALIBRATION REVEALED_NOT_RETIRED",
    ),
    ({"/sources/1/zone": "learning"}, "CALIBRATION_ZONE"),
    ({"/events": {}}, "EVENTS FREEZE_EVENT REVIEW_EVENT REVEAL_EVENT INPUT_NOT_ACCESSED"),
    ({"/events": plus([], {"type": 1}, {"type": "note"})}, "EVENT_SHAPE EVENT_SHAPE EVENT_TIME"),
    *(
        ({"/events/2/at": at}, "EVENT_TIME REVIEW_EVENT")
        for at in ("2026-03-02T09:20:00", "2026-03-02T09:20:00+01:00", "2026-13-02T09:20:00Z", 5)
    ),
    ({"/events": plus(event(25, type_="output_frozen"))}, "FREEZE_EVENT"),
    ({"/events/3": GONE}, "REVEAL_EVENT PRE_REVEAL_ACCESS"),
    ({"/events/3/source_id": "house-style"}, "REVEAL_TARGET"),
    *(({"/events/2/at": f"2026-03-02T09:{minute}:00.000Z"}, "FREEZE_ORDER") for minute in ("05", "10", "30")),
    ({"/events": plus(event(1, "x"))}, "ACCESS_SOURCE"),
    ({"/events": plus(event(40, "ridge-notice"))}, "SEALED_ACCESS"),
    ({"/events/4/at": "2026-03-02T09:29:59.9999999999Z"}, "PRE_REVEAL_ACCESS"),
    (
        {"/sources": plus(SPARE | {"zone": "calibration"}), "/events": plus(event(40, "spare"))},
        "WRONG_CALIBRATION",
    ),
    ({"/events/0": GONE}, "INPUT_NOT_ACCESSED"),
    ({"/retired_source_ids": ["valley-notice", 1]}, "RETIRED_SOURCES REVEALED_NOT_RETIRED"),
    ({"/retired_source_ids": ["x"]}, "REVEALED_NOT_RETIRED UNKNOWN_RETIRED"),
    *(({"/contamination_detected": value}, "CONTAMINATION_DECLARED") for value in (True, 0, None)),
    ({"/generated_output": []}, "GENERATED_OUTPUT"),
    ({"/generated_output/path": "../draft.txt"}, "OUTPUT_PATH"),
    *(({"/generated_output/path": path}, "OUTPUT_MISSING") for path in ("nowhere", "sources", "x" * 300)),
    *(({"/generated_output/sha256": value}, "OUTPUT_DIGEST_MISMATCH") for value in (DIGEST, None)),
    (
        {"/sources/0/path": "nowhere", "/sources/1/sha256": DIGEST},
        "ACCESSED_SOURCE_MISSING SOURCE_DIGEST_MISMATCH",
    ),
    ({"/sources/2/sha256": LEARNING["sha256"].upper()}, "SEALED_ALIAS"),
    ({"/sources": plus(TARGET | {"id": "copy", "zone": "learning", "path": "x"})}, "CALIBRATION_ALIAS"),
    ({"/sources": plus(TARGET | {"id": "copy", "zone": "learning", "sha256": DIGEST})}, "CALIBRATION_ALIAS"),
]
WARNINGS = [
    (
        {"/sources": plus(SPARE | {"zone": "learning"}), "/events": plus(event(9, "spare"))},
        "UNAUTHORIZED_ACCESS",
    ),
    ({"/events/0": event(11, "house-style")}, "INPUT_AFTER_FREEZE"),
    ({"/events": plus(event(40, "ridge-notice", "source_acess"))}, "UNKNOWN_EVENT_SOURCE"),
    ({"/events": plus(event(29, "valley-notice", "peek"))}, "UNKNOWN_EVENT_SOURCE"),
    ({"/generated_output": {"path": TARGET["path"], "sha256": TARGET["sha256"]}}, "OUTPUT_IS_TARGET"),
    ({"/events/4": GONE}, "TARGET_NOT_CHECKED"),
]
PASSES = [
    {},
    {"/schema_version": 1.0},
    {"/events": lambda events: [event(12, "house-style"), *events[::-1]]},
    {"/events/4/at": "2026-03-02T09:30:00+00:00"},
    {"/events/2/at": "2026-03-02T09:10:00.0000000001Z"},
    {"/sources/0/sha256": str.upper, "/generated_output/sha256": str.upper},
    {"/sources/0/path": ".\\sources\\house-style.txt"},
    {"/events": plus(event(30, "valley-notice", "note"), event(0, "house-style", "note"))},
    {"/sources": plus(SPARE | {"zone": "learning"}), "/events": plus(event(10, "spare"))},
]


@pytest.mark.parametrize(("changes", "expected"), with_rules(FAILURES))
def test_failures_in_their_order(record, changes, expected):
    (result,) = check_sealed(record(changes))
    assert (codes(result), result.exit_code, result.verified) == (expected.split(), 1, False)


@pytest.mark.parametrize(("changes", "code"), with_rules(WARNINGS))
def test_warnings_fail_only_when_strict(record, command, changes, code):
    path = record(changes)
    lenient, strict = command("sealed", path), command("sealed", path, "--strict")
    assert (lenient.exit_code, lenient.out) == (0, "PASS sealed_evaluation changed.json\n")
    assert lenient.err.startswith(f"WARN {code} ")
    assert (strict.exit_code, strict.out, strict.err) == (1, lenient.err.replace("WARN", "FAIL"), "")


@pytest.mark.parametrize("changes", PASSES)
def test_ordinary_variations(record, changes):
    (result,) = check_sealed(record(changes), strict=True)
    assert (result.ok, result.findings) == (True, ())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_record_saved_on_windows(folder, encoding):
    (folder / "record.json").write_text(json.dumps(EXAMPLE, indent=4), encoding, newline="\r\n")
    assert check_sealed(folder / "record.json")[0].ok


@pytest.mark.rule("S1")
@pytest.mark.parametrize(
    "text",
    [None, "", "[]", '{"a": 1, "a": 1}', "{", json.dumps(EXAMPLE).ljust(1_000_001)],
    ids=lambda text: f"{text!r:.20}",
)
def test_a_record_that_cannot_be_loaded(folder, text):
    if text is not None:
        (folder / "bad.json").write_text(text)
    (result,) = check_sealed(folder / "bad.json")
    assert (codes(result), result.exit_code) == (["CASE_LOAD"], 1)


def test_a_record_of_exactly_the_largest_size(folder):
    (folder / "record.json").write_text(json.dumps(EXAMPLE).ljust(1_000_000))
    assert check_sealed(folder / "record.json")[0].ok


@pytest.mark.rule("S29")
def test_a_retired_source_never_serves_in_a_later_blind_test(folder, record):
    a_day_later = {"/events": lambda events: json.loads(json.dumps(events).replace("03-02", "03-03"))}
    first, later = folder / "record.json", record(a_day_later)
    assert [codes(result) for result in check_sealed(later, first)] == [["REUSED_RETIRED"], []]
    assert all(result.ok for result in (*check_sealed(later), *check_sealed(first, first)))
    resealed = record(
        a_day_later
        | {"/sources/1": TARGET | SPARE | {"id": TARGET["id"]}, "/sources/2/sha256": TARGET["sha256"]}
    )
    assert codes(check_sealed(first, resealed)[1]) == ["REUSED_RETIRED"]


def test_the_formats_page_has_every_code_in_order():
    assert list(RULE_OF_CODE) == [code for group in CODES.values() for code in group]


def test_every_code_has_a_test():
    tested = {code for _, expected in FAILURES + WARNINGS for code in expected.split()}
    assert tested | {"CASE_LOAD", "REUSED_RETIRED"} == {code for group in CODES.values() for code in group}


WORDS = st.sampled_from([value for _, value in places(EXAMPLE)])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | WORDS,
    lambda inner: (
        st.lists(inner) | st.dictionaries(st.sampled_from(["id", "at", "type", "path", "zone"]), inner)
    ),
    max_leaves=5,
)


@settings(max_examples=1000, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from([pointer for pointer, _ in places(EXAMPLE)]), VALUES)
@pytest.mark.slow
def test_any_value_in_any_place_gets_findings_and_never_a_crash(record, pointer, value):
    (result,) = check_sealed(record({pointer: value}), strict=True)
    assert result.exit_code == (1 if result.findings else 0)
    if isinstance(value, int | float) and pointer not in ("/schema_version", "/contamination_detected"):
        assert result.findings


@needs_shared
@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("good", "PASS sealed_evaluation good.json"),
        ("bad_sealed_access", "FAIL SEALED_ACCESS "),
        ("bad_freeze_order", "FAIL FREEZE_ORDER "),
        ("bad_output_hash", "FAIL OUTPUT_DIGEST_MISMATCH "),
        ("bad_unretired_gold", "FAIL REVEALED_NOT_RETIRED "),
        ("bad_unauthorized_input", "FAIL INPUT_ZONE "),
    ],
)
def test_the_patterns_own_records(command, name, line):
    ran = command("sealed", SHARED / f"sealed/{name}.json")
    assert (ran.exit_code, ran.out.count("\n"), ran.err) == (int(name != "good"), 1, "")
    assert ran.out.startswith(line)
