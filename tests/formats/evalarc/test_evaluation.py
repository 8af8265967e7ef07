import json
import sys
from functools import partial

import pytest

from large_fixtures.cases import SMALL
from large_fixtures.documents import with_totals
from tests.evidence import GONE, change, codes, evaluation, found, handoff, only_error

pytestmark = pytest.mark.usefixtures("each_scanner")

FILE = "evaluation.json"
INVALID, MISSING, MISMATCH = "VALUE_INVALID", "MEMBER_MISSING", "CLAIM_MISMATCH"
NOT_TEXT = ("", 1, None, ["a"])
NOT_DIGESTS = ("A" * 64, "a" * 63, "a" * 65, "a" * 64 + "\n", "g" * 64, 5)
NOT_POSITIVE = (0, -1, True, "1", None, 10**400)

# The wrong values of each member. Each member must be there, too.
WRONG_VALUES = {
    "/created_at": NOT_TEXT,
    "/task": ([], "task", None),
    **{f"/task/{name}": NOT_TEXT for name in ("id", "version", "domain", "split")},
    **{f"/{name}_sha256": NOT_DIGESTS for name in ("candidate", "grader", "cases")},
    "/runtime": ([], None),
    "/runtime/backend": ("podman", None, ["local"]),
    "/runtime/image": ("python", False),
    "/runtime/image_id": ("sha256:0", 0),
    "/runtime/python": NOT_TEXT,
    "/runtime/platform": NOT_TEXT,
    "/runtime/command": ([], "python", {"0": "python"}),
    "/runtime/response_timeout_seconds": NOT_POSITIVE,
    "/runtime/session_output_limit_bytes": NOT_POSITIVE,
    "/seeds": ([], 17, None),
    "/dimensions": ({}, [], None),
    "/dimensions/scope/weight": (-0.1, 1.1, True, "0.15", None),
    **{f"/dimensions/scope/{name}": (4.0, True, "4", None) for name in ("total", "assessed", "passed")},
    "/cases": ([], {}, {"item": {}}, None),
    "/cases/2/seed": (17.0, "17", True, None, [17]),
    "/cases/2/case_id": (*NOT_TEXT, {"a": "b"}),
    "/cases/2/checks": ({}, [], True),
    "/cases/2/status": ("skipped", "PASSED", None, ["passed"]),
    "/cases/2/passed": (1, 1.0, "true", None),
    "/cases/2/duration_seconds": (-0.001, True, "1", None, 10**400),
}


def changed(pointer, value):
    return {FILE: change(handoff("evaluation")[FILE], pointer, value)}


@pytest.mark.parametrize("pointer", WRONG_VALUES)
@pytest.mark.rule("E7", "E8", "E9", "E11", "E13", "E14", "E15")
def test_a_member_of_the_wrong_type_or_none_at_all(check, pointer):
    for value in WRONG_VALUES[pointer]:
        assert found(check(changed(pointer, value))) == [(INVALID, FILE, pointer)], value
    assert found(check(changed(pointer, GONE))) == [(MISSING, FILE, pointer)]


@pytest.mark.parametrize(
    ("pointer", "value", "code", "place"),
    [
        ("/schema_version", "evalarc.evaluation.v1", "SCHEMA_UNKNOWN", None),
        ("/schema_version", GONE, "SCHEMA_UNKNOWN", None),
        ("/runtime/command/1", "", INVALID, None),
        ("/runtime/case_timeout_seconds", 0, INVALID, None),
        ("/runtime/case_timeout_seconds", None, INVALID, None),
        ("/seeds/0", 17.0, INVALID, None),
        ("/seeds/0", True, INVALID, None),
        ("/seeds", [17, 17], "DUPLICATE_VALUE", "/seeds/1"),
        ("/seeds", [1, 17, 17], "DUPLICATE_VALUE", "/seeds/2"),
        ("/seeds", [17, 1], "SEED_UNUSED", "/seeds/1"),
        ("/seeds", [17, 170], "SEED_UNUSED", "/seeds/1"),
        ("/cases/2/seed", 18, "SEED_UNDECLARED", None),
        ("/cases/2/seed", -17, "SEED_UNDECLARED", None),
        ("/cases/2/seed", 10**60, "SEED_UNDECLARED", None),
        ("/dimensions/scope", 0.15, INVALID, None),
        ("/dimensions/scope/weight", 0.15 + 2e-8, "WEIGHTS_SUM", "/dimensions"),
        ("/dimensions/scope/weight", 0.15 - 2e-8, "WEIGHTS_SUM", "/dimensions"),
        (
            "/dimensions/spare",
            {"weight": 0, "total": 0, "assessed": 0, "passed": 0},
            "DIMENSION_UNUSED",
            None,
        ),
        ("/cases/2", [], INVALID, None),
        ("/cases/3/case_id", "route-open-ticket", "DUPLICATE_VALUE", None),
        ("/cases/2/checks/style", True, "CHECK_UNKNOWN", None),
        ("/cases/2/checks/scope", 1, INVALID, None),
        ("/cases/2/checks/scope", None, INVALID, None),
        ("/cases/2/checks/scope", False, "CASE_CONTRADICTS", "/cases/2/passed"),
        ("/cases/2/passed", False, "CASE_CONTRADICTS", None),
        ("/cases/1/passed", True, "CASE_CONTRADICTS", None),
        ("/cases/1/status", "passed", "CASE_CONTRADICTS", None),
        ("/cases/2/status", "failed", "CASE_CONTRADICTS", None),
        ("/cases/2/status", "agent_error", "CASE_CONTRADICTS", None),
        ("/cases/1/status", "environment_error", "CASE_CONTRADICTS", None),
        ("/cases/1/checks", dict.fromkeys, "CASE_CONTRADICTS", "/cases/1/status"),
        ("/dimensions/scope/total", 5, MISMATCH, None),
        ("/dimensions/scope/assessed", 3, MISMATCH, None),
        ("/dimensions/scope/passed", 0, MISMATCH, None),
        ("/dimensions/scope/score", lambda score: score - 2e-8, MISMATCH, None),
        ("/dimensions/scope/score", None, MISMATCH, None),
        ("/dimensions/scope/score", True, MISMATCH, None),
        ("/dimensions/scope/score", GONE, MISSING, None),
        ("/valid", False, MISMATCH, None),
        ("/valid", 1, MISMATCH, None),
        ("/valid", GONE, MISSING, None),
        ("/resolved", True, MISMATCH, None),
        ("/resolved", 0, MISMATCH, None),
        ("/status", "passed", MISMATCH, None),
        ("/status", GONE, MISSING, None),
        ("/score", lambda score: score + 2e-8, MISMATCH, None),
        ("/score", None, MISMATCH, None),
        ("/score", GONE, MISSING, None),
    ],
)
@pytest.mark.rule("E2", "E10", "E12", "E16", "E17", "E18", "E19", "E20", "E21", "E22", "E23", "E24")
def test_one_broken_rule_gives_one_finding(check, pointer, value, code, place):
    assert found(check(changed(pointer, value))) == [(code, FILE, place or pointer)]


@pytest.mark.parametrize(
    ("pointer", "value"),
    [
        ("/evalarc_version", {"any": ["thing"]}),
        ("/evalarc_version", GONE),
        ("/cases.item", {"status": "smuggled"}),
        ("/cases/0/unknown", [None]),
        ("/cases/0/duration_seconds", 0),
        ("/cases/0", lambda case: case | {"duration_seconds": 0, "case_id": "with an escape\n"}),
        ("/evaluation_seconds", GONE),
        ("/cases/0/case_id", 'a "quoted" \\ é ' * 20),
        ("/cases", lambda cases: cases[::-1]),
        ("/task/extra", 1),
        ("/dimensions/scope/extra", 1),
        ("/runtime/case_timeout_seconds", GONE),
        ("/runtime/session_output_limit_bytes", 0.5),
        ("/dimensions/scope/weight", 0.15 + 0.9e-8),
        ("/dimensions/scope/score", lambda score: score - 0.9e-8),
        ("/score", lambda score: score + 0.9e-8),
    ],
)
def test_what_the_format_allows(check, pointer, value):
    assert check(changed(pointer, value)).findings == ()


@pytest.mark.parametrize(
    ("image", "image_id", "faults"),
    [
        ("python", "sha256:", []),
        (None, "sha256:00", [(INVALID, FILE, "/runtime/image")]),
        ("python", "md5:00", [(INVALID, FILE, "/runtime/image_id")]),
        ("python", None, [(INVALID, FILE, "/runtime/image_id")]),
    ],
)
def test_docker_names_its_image(check, image, image_id, faults):
    document = evaluation()
    document["runtime"].update(backend="docker", image=image, image_id=image_id)
    assert found(check({FILE: document})) == faults


def test_an_environment_error_has_no_score(check):
    document = evaluation("environment_error", style=SMALL, cases_per_seed=5)
    result = check({FILE: document}).to_dict()
    assert (result["exit_code"], result["records_valid"], result["fully_resolved"]) == (0, False, False)
    for pointer in ("/score", "/dimensions/basic/score"):
        assert found(check({FILE: change(document, pointer, 0)})) == [(MISMATCH, FILE, pointer)]
        assert check({FILE: change(document, pointer, GONE)}).ok


def test_a_dimension_needs_a_name(check):
    document = evaluation()
    for table in (document["dimensions"], *(case["checks"] for case in document["cases"])):
        table[""] = table.pop("scope")
    assert found(check({FILE: document})) == [(INVALID, FILE, "/dimensions/")]


def test_a_renamed_dimension_is_one_fault(check):
    document = evaluation()
    document["dimensions"]["range"] = document["dimensions"].pop("scope")
    assert found(check({FILE: document})) == [("CHECK_UNKNOWN", FILE, "/cases/0/checks/scope")]


def test_claims_that_follow_from_a_wrong_count_are_not_reported_again(check):
    document = evaluation()
    document["dimensions"]["routing"].update(passed=2, score=0.5)
    document["score"] = 0.85
    finding = only_error(check({FILE: document}))
    assert (finding.pointer, finding.recorded, finding.expected) == ("/dimensions/routing/passed", 2, 4)


def test_a_status_that_follows_from_a_wrong_flag_is_not_reported_again(check):
    document = evaluation("failed") | {"resolved": True, "status": "passed"}
    assert only_error(check({FILE: document})).pointer == "/resolved"


def test_independent_faults_are_all_reported(check):
    document = evaluation()
    for pointer in ("/task/id", "/cases/0/passed", "/cases/3/seed"):
        change(document, pointer, None)
    assert [pointer for *_, pointer in found(check({FILE: document}))] == [
        "/task/id",
        "/cases/0/passed",
        "/cases/3/seed",
    ]


@pytest.mark.parametrize("seeds", [(0, -1, 2**64), (1, 11, 111), (10**50, 10**50 + 1)])
def test_seeds_of_any_size(check, seeds):
    assert check({FILE: evaluation(seeds=seeds)}).ok


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ('"seed": 0, "case_id": "é"', r'"seed": 0, "case_id": "\u00e9"'),
        ('"seed": 0, "case_id": "a/b"', r'"seed": 0, "case_id": "a\/b"'),
        (r'"seed": 0, "case_id": "\""', r'"seed": 0, "case_id": "\u0022"'),
        (r'"seed": 0, "case_id": "a\n"', r'"seed": 0, "case_id": "a\u000A"'),
        ('"seed": 0, "case_id": "a"', '"seed": -0, "case_id": "a"'),
        (f'"seed": 0, "case_id": "{"a" * 99}"', rf'"case_id": "\u0061{"a" * 98}", "seed": 0'),
    ],
)
def test_a_case_repeated_in_another_spelling(check, save, first, second):
    text = (save({FILE: evaluation(seeds=[0])}, indent=None) / FILE).read_text()
    text = text.replace('"seed": 0, "case_id": "route-open-ticket"', first)
    text = text.replace('"seed": 0, "case_id": "retry-after-commit"', second)
    assert codes(check({FILE: text})) == ["DUPLICATE_VALUE"]


def test_long_ids_that_differ_only_at_the_end_are_distinct(check):
    document = evaluation()
    for index, case in enumerate(document["cases"]):
        case["case_id"] = "x" * 500 + str(index)
    assert check({FILE: document}).ok


def test_a_judged_outcome_is_not_reused_for_an_equal_number(check):
    document = with_totals(evaluation())
    assert check({FILE: document}).ok
    document["cases"][3]["checks"]["scope"] = 1.0
    assert only_error(check({FILE: document})).pointer == "/cases/3/checks/scope"


def test_a_fault_far_into_a_file_has_its_own_index(check):
    document = evaluation(style=SMALL, seeds=range(50), cases_per_seed=100)
    assert check({FILE: document}).ok
    assert (
        only_error(check({FILE: change(document, "/cases/4990/passed", 1)})).pointer == "/cases/4990/passed"
    )
    document["cases"][4990] = document["cases"][7]
    finding = only_error(check({FILE: document}))
    assert finding.pointer == "/cases/4990/case_id"
    assert "/cases/7" in finding.message


@pytest.mark.parametrize("case_id", ["", 7])
def test_an_invalid_id_is_reported_in_each_batch_that_has_it(check, case_id):
    document = evaluation(style=SMALL, seeds=range(80), cases_per_seed=100)
    pointers = [f"/cases/{index}/case_id" for index in (3, 7990)]
    for pointer in pointers:
        change(document, pointer, case_id)
    assert found(check({FILE: document})) == [("VALUE_INVALID", FILE, pointer) for pointer in pointers]


def test_a_dimension_that_this_python_cannot_decode_is_blamed_on_its_file(check, request):
    text = json.dumps(change(evaluation(), "/dimensions/scope/total", 10**700))
    request.addfinalizer(partial(sys.set_int_max_str_digits, sys.get_int_max_str_digits()))
    sys.set_int_max_str_digits(640)
    assert found(check({FILE: text})) == [("LIMIT_EXCEEDED", FILE, "")]


def test_a_seed_of_minus_zero_is_zero(check):
    document = evaluation(seeds=[0])
    document["cases"][1]["case_id"] = document["cases"][0]["case_id"]
    text = json.dumps(document).replace('"seed": 0', '"seed": -0', 1)
    assert found(check({FILE: text})) == [("DUPLICATE_VALUE", FILE, "/cases/1/case_id")]


@pytest.mark.parametrize(("version", "code"), [(1, "WRONG_COMMAND"), ("v9", "SCHEMA_UNKNOWN")])
def test_a_sealed_record_is_told_from_an_unknown_version(check, version, code):
    assert codes(check({FILE: {"schema_version": version, "evaluation_id": "a"}})) == [code]


@pytest.mark.parametrize("durations", [(1e-05, 0), (-0.0, 0.5), (1e308, 1e308)])
def test_durations_with_a_minus_sign_or_an_endless_sum_are_still_durations(check, durations):
    document = evaluation()
    for case, duration in zip(document["cases"], durations, strict=False):
        case["duration_seconds"] = duration
    assert check({FILE: document}).verified
