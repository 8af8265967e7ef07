import pytest

from large_fixtures.documents import comparison_files, with_totals
from stream_verify import verify
from tests.evidence import DIGEST, change, copied, evaluation, found, handoff, only_error

pytestmark = pytest.mark.usefixtures("each_scanner")

SUMMARY = "comparison.json"


@pytest.mark.parametrize("pointer", ["/grader_sha256", "/cases_sha256", "/task/id", "/runtime/python"])
def test_the_sides_are_runs_of_one_thing(check, pointer):
    files = handoff("comparison")
    change(files["current.json"], pointer, DIGEST)
    assert found(check(files)) == [("RUNS_DISAGREE", "current.json", pointer)]


@pytest.mark.parametrize("side", ["baseline.json", "current.json"])
@pytest.mark.rule("E36")
def test_both_sides_are_valid(check, side):
    files = handoff("comparison") | {side: evaluation("environment_error")}
    files[SUMMARY][side.removesuffix(".json")] |= {
        name: files[side][name] for name in ("candidate_sha256", "created_at")
    }
    assert found(check(files)) == [("COMPARISON_INVALID", side, "/valid")]


def test_a_bad_case_is_one_finding(check):
    files = handoff("comparison")
    files["baseline.json"]["cases"][0]["status"] = "failed"
    assert found(check(files)) == [("CASE_CONTRADICTS", "baseline.json", "/cases/0/status")]


def test_a_change_of_status_alone_is_a_transition(check):
    files = copied(comparison_files(evaluation("failed"), evaluation("agent_error")))
    assert files[SUMMARY]["regressions"] == []
    assert check(files).to_dict()["has_regressions"] is False
    files[SUMMARY]["case_transitions"].clear()
    assert found(check(files)) == [("ROW_MISSING", SUMMARY, "/case_transitions")]


@pytest.fixture
def all_checks_regressed():
    current = evaluation("failed")
    current["cases"][0]["checks"] = dict.fromkeys(current["dimensions"], False)
    return copied(comparison_files(evaluation(), with_totals(current)))


def test_the_values_are_the_current_evaluations(check, all_checks_regressed):
    result = check(all_checks_regressed).to_dict()
    assert (result["has_regressions"], result["fully_resolved"]) == (True, False)
    result = check(comparison_files(evaluation("failed"), evaluation())).to_dict()
    assert (result["has_regressions"], result["fully_resolved"]) == (False, True)


def test_a_cases_regressions_are_sorted_by_check(check, all_checks_regressed):
    rows = all_checks_regressed[SUMMARY]["regressions"]
    rows[0], rows[1] = rows[1], rows[0]
    assert found(check(all_checks_regressed)) == [
        ("CLAIM_MISMATCH", SUMMARY, f"/regressions/{index}/check") for index in (0, 1)
    ]


@pytest.mark.rule("E37")
def test_a_regression_cannot_be_hidden(check, all_checks_regressed):
    all_checks_regressed[SUMMARY] |= {"regressions": [], "has_regressions": False}
    assert ("ROW_MISSING", SUMMARY, "/regressions") in found(check(all_checks_regressed))


def test_a_row_for_a_case_that_did_not_change(check):
    files = handoff("comparison")
    files[SUMMARY]["regressions"][0]["case_id"] = "route-open-ticket"
    assert found(check(files)) == [("ROW_UNEXPECTED", SUMMARY, "/regressions/0")]


def test_the_delta_is_rounded_to_eight_places(check):
    baseline, current = evaluation("failed"), evaluation(seed=1)
    baseline["score"] += 4e-9
    files = copied(comparison_files(baseline, current))
    assert files["comparison.json"]["score_delta"] != round(current["score"] - baseline["score"], 9)
    assert check(files).ok


def test_the_missing_row_that_is_named_is_one_that_belongs(check):
    files = copied(comparison_files(evaluation(), evaluation("failed", seed=1)))
    (row,) = files["comparison.json"]["case_transitions"]
    files["comparison.json"]["case_transitions"] = []
    assert row["case_id"] in only_error(check(files)).message


@pytest.mark.parametrize("name", ["baseline.json", "current.json"])
def test_a_summary_saved_over_one_of_its_sides(save, name):
    folder = save("comparison")
    report = (folder / "comparison.json").replace(folder / name)
    assert found(verify(report)) == [("SCHEMA_UNKNOWN", name, "/schema_version")]
