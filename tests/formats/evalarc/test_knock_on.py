"""A fault is reported once: it causes no other finding, and hides none."""

import pytest

from large_fixtures.documents import repetition_files, with_totals
from large_fixtures.extremes import bare
from large_fixtures.extremes.parts import minified
from large_fixtures.suites import Job, suite_files
from tests.evidence import DIGEST, GONE, change, codes, copied, evaluation, found, handoff
from tests.formats.evalarc.test_suite import rehashed

FILE = "evaluation.json"
FIRST = "attempts/0001/evaluation.json"


def pointers(result):
    return [pointer for _, _, pointer in found(result)]


def with_changes(document, changes):
    for pointer, value in changes.items():
        change(document, pointer, value)
    return document


@pytest.mark.parametrize(
    "changes",
    [
        {"/valid": False, "/status": "passed"},
        {"/dimensions/scope/passed": 0, "/dimensions/scope/score": 0.123},
        {"/dimensions/scope/passed": "4", "/dimensions/scope/score": 0.123},
        {"/dimensions/scope/assessed": "4", "/dimensions/scope/score": 0.123},
        {"/dimensions/scope/score": 0.123, "/score": 0.321},
    ],
)
def test_a_wrong_claim_that_another_does_not_explain_is_reported_too(check, changes):
    assert pointers(check({FILE: with_changes(evaluation("failed"), changes)})) == list(changes)


def test_errors_within_the_tolerance_do_not_add_up(check):
    document = evaluation()
    for claim in document["dimensions"].values():
        claim["score"] -= 9e-9
    assert pointers(check({FILE: document | {"score": 1 - 18e-9}})) == ["/score"]


@pytest.mark.parametrize(
    ("pointer", "value"),
    [
        ("/cases/1/checks/spare", True),
        ("/cases/1/seed", 18),
        ("/dimensions/scope/passed", 0),
        ("/dimensions/scope/weight", 0.9),
        ("/created_at", GONE),
        ("/runtime/python", 3),
        ("/resolved", None),
        ("/score", 0.5),
    ],
)
@pytest.mark.parametrize(
    ("kind", "file"),
    [("repetition", FIRST), ("comparison", "current.json"), ("suite", f"jobs/reference/{FIRST}")],
)
def test_what_is_wrong_in_an_evaluation_is_not_blamed_on_a_summary(check, kind, file, pointer, value):
    files = handoff(kind)
    change(files[file], pointer, value)
    assert [finding.file for finding in check(files).findings] == [file]


@pytest.mark.parametrize("repaired", [(), ("dimensions",), ("status", "resolved")])
def test_a_case_that_was_turned_into_a_pass_is_blamed_on_its_file_alone(check, repaired):
    files = handoff("repetition")
    case = files[FIRST]["cases"][1]
    case |= {"checks": dict.fromkeys(case["checks"], True), "passed": True, "status": "passed"}
    right = with_totals(copied(files[FIRST]))
    files[FIRST] |= {name: right[name] for name in repaired}
    assert {file for _, file, _ in found(check(files))} == {FIRST}


def test_a_mistyped_seed_is_not_called_unused_too(check):
    document = change(evaluation(seeds=[1, 2]), "/seeds/1", 3)
    assert codes(check({FILE: document})) == ["SEED_UNDECLARED"]


@pytest.mark.parametrize(
    ("options", "pointer"), [({"seeds": [18]}, "/seeds/0"), ({"cases_per_seed": 5}, "/cases")]
)
def test_a_first_attempt_at_other_cases_is_one_finding(check, options, pointer):
    files = copied(repetition_files([evaluation(seed=seed) for seed in range(3)]))
    files[FIRST] = evaluation(**options) | {
        name: files[FIRST][name] for name in ("cases_sha256", "created_at")
    }
    assert pointers(check(files)) == [pointer]


def test_two_jobs_without_an_id_are_not_duplicates(check):
    files = handoff("suite")
    toml = files["suite.toml"].replace('id = "lenient"\n', "").replace('id = "strict"\n', "")
    assert codes(check(rehashed(files, toml))) == ["MEMBER_MISSING"] * 2


def test_two_different_wrong_claims_to_the_manifests_hash(check):
    files = handoff("suite")
    files["plan.json"]["manifest_sha256"], files["suite.json"]["manifest_sha256"] = DIGEST, "cd" * 32
    assert pointers(check(files)) == ["/manifest_sha256"] * 2


@pytest.mark.parametrize("file", ["attempts/0001/evaluation.json", "repetition.json"])
@pytest.mark.parametrize(("faults", "reported", "notes"), [(499, 499, []), (5_000, 500, ["SEARCH_STOPPED"])])
def test_the_search_in_one_list_stops_after_500_faults(check, file, faults, reported, notes):
    files = repetition_files([bare.with_ids("{}", 5_000)])
    files[file]["cases"][:faults] = [row | {"passed": None} for row in files[file]["cases"][:faults]]
    result = check(files, max_findings=10**6)
    assert (len(codes(result)), codes(result, "note")) == (reported, notes)


def test_a_missing_attempt_is_not_hidden_by_the_rows_that_it_spoils(check):
    files = repetition_files([bare.with_ids("{}", 5_000)] * 2)
    del files["attempts/0002/evaluation.json"]
    assert codes(check(files)) == ["FILE_MISSING"]


@pytest.mark.parametrize(
    ("code", "member", "more"),
    [
        ("DUPLICATE_VALUE", "cases", lambda case, _: case),
        ("SEED_UNDECLARED", "cases", lambda case, number: case | {"seed": -number}),
        ("SEED_UNUSED", "seeds", lambda _, number: -number),
    ],
)
def test_the_search_stops_for_every_kind_of_fault_that_can_be_many(check, code, member, more):
    document = bare.with_ids("a", 1)
    document[member] += [more(document["cases"][0], number) for number in range(1, 5_000)]
    result = check({"evaluation.json": minified(document)}, max_findings=10**6)
    assert (codes(result)[0], codes(result, "note")) == (code, ["SEARCH_STOPPED"])
    assert len(codes(result)) < 2_500


def test_every_list_that_lacks_a_row_is_reported_and_the_first_ten_name_the_case(check):
    attempt = bare.most_checks(1, passing=0, width=12)
    files = suite_files("Strict", [Job("only", [attempt], {"required_dimensions": [*attempt["dimensions"]]})])
    for required in files["suite.json"]["jobs"][0]["decision"]["checks"][2:]:
        required["violations"].clear()
    result = check(files)
    assert codes(result) == ["ROW_MISSING"] * 12
    assert ["none for case" in finding.message for finding in result.findings] == [True] * 10 + [False] * 2


def test_jobs_in_another_order_are_one_finding(check):
    files = handoff("suite")
    files["suite.json"]["jobs"].reverse()
    assert pointers(check(files)) == ["/jobs"]
