import pytest

from large_fixtures.cases import SMALL
from large_fixtures.documents import repetition_files, with_totals
from tests.evidence import DIGEST, GONE, change, codes, copied, evaluation, found, handoff, only_error

pytestmark = pytest.mark.usefixtures("each_scanner")

SUMMARY = "repetition.json"
FIRST, SECOND, THIRD = (f"attempts/000{number}/evaluation.json" for number in (1, 2, 3))


def repeated(*attempts, requested=None):
    return copied(repetition_files(attempts, requested))


@pytest.mark.parametrize(
    ("pointer", "value"),
    [
        ("/task/split", "private"),
        ("/task/extra", 1),
        ("/runtime/request_limit_bytes", 1),
        ("/runtime/startup_timeout_seconds", GONE),
        ("/candidate_sha256", DIGEST),
        ("/grader_sha256", DIGEST),
        ("/cases_sha256", DIGEST),
        ("/cases/2/case_id", "a-new-case"),
        ("/cases/2/case_id", "the-last-case"),
    ],
)
@pytest.mark.rule("E27")
def test_attempts_are_runs_of_one_thing(check, pointer, value):
    files = handoff("repetition")
    change(files[SECOND], pointer, value)
    assert found(check(files)) == [("RUNS_DISAGREE", SECOND, pointer)]


def test_attempts_have_the_same_seeds_in_order(check):
    files = repeated(evaluation(seeds=[1, 2]), evaluation(seeds=[1, 2], seed=1))
    files[SECOND]["seeds"].reverse()
    assert found(check(files)) == [("RUNS_DISAGREE", SECOND, f"/seeds/{index}") for index in (0, 1)]


@pytest.mark.rule("E28")
def test_attempts_have_the_same_weights(check):
    files = handoff("repetition")
    files[SECOND]["dimensions"]["routing"]["weight"] += 1e-9
    assert found(check(files)) == [("RUNS_DISAGREE", SECOND, "/dimensions/routing/weight")]


@pytest.mark.parametrize(
    ("pointer", "value", "place"),
    [
        ("/cases/2/checks/scope", GONE, "/cases/2/checks"),
        ("/cases/0", GONE, "/cases"),
        (
            "/cases",
            lambda cases: [*cases, cases[0] | {"case_id": "z", "duration_seconds": 0}],
            "/cases/4/case_id",
        ),
    ],
)
@pytest.mark.rule("E29")
def test_attempts_have_the_same_cases_and_checks(check, pointer, value, place):
    files = handoff("repetition")
    with_totals(change(files[SECOND], pointer, value))
    assert found(check(files)) == [("RUNS_DISAGREE", SECOND, place)]


def test_cases_and_members_may_come_in_any_order(check):
    files = handoff("repetition")
    second = files[SECOND]
    second["cases"].reverse()
    for name in ("runtime", "dimensions"):
        second[name] = dict(reversed(second[name].items()))
    assert check(files).ok


def test_a_boolean_is_not_the_equal_number(check):
    files = repeated(*(change(evaluation(seed=seed), "/task/flag", 1) for seed in (0, 1)))
    assert check({**files, SECOND: change(files[SECOND], "/task/flag", 1.0)}).ok
    change(files[SECOND], "/task/flag", True)
    assert found(check(files)) == [("RUNS_DISAGREE", SECOND, "/task/flag")]


def test_an_odd_first_attempt_is_one_finding(check):
    files = repeated(*(evaluation(seed=seed) for seed in range(3)))
    files[FIRST]["grader_sha256"] = DIGEST
    assert codes(check(files)) == ["RUNS_DISAGREE"]


def test_a_bad_case_is_not_blamed_on_the_summary_too(check):
    files = handoff("repetition")
    files[SECOND]["cases"][0]["passed"] = False
    files[SUMMARY]["interpretation"] = "An independent fault."
    assert found(check(files)) == [
        ("CASE_CONTRADICTS", SECOND, "/cases/0/passed"),
        ("CLAIM_MISMATCH", SUMMARY, "/interpretation"),
    ]


def test_an_attempt_swapped_for_a_better_one(check):
    files = handoff("repetition")
    files[FIRST] = evaluation(seed=5)
    assert ("CLAIM_MISMATCH", SUMMARY, "/mean_score") in found(check(files))


@pytest.mark.parametrize(
    ("pointer", "value", "fault"),
    [
        ("/requested_attempts", 101, ("VALUE_INVALID", SUMMARY, "/requested_attempts")),
        ("/requested_attempts", 1, ("VALUE_INVALID", SUMMARY, "/requested_attempts")),
        ("/requested_attempts", 3, ("CLAIM_MISMATCH", SUMMARY, "/complete")),
        ("/completed_attempts", 0, ("VALUE_INVALID", SUMMARY, "/completed_attempts")),
        ("/completed_attempts", 3, ("VALUE_INVALID", SUMMARY, "/completed_attempts")),
        ("/completed_attempts", 1, ("FILE_UNEXPECTED", "attempts/0002", "")),
        ("/cases/0", GONE, ("ROW_MISSING", SUMMARY, "/cases")),
        ("/cases/0/case_id", "a-new-case", ("ROW_UNEXPECTED", SUMMARY, "/cases/0")),
        ("/cases", lambda rows: [rows[1], rows[0], *rows[2:]], ("ROW_ORDER", SUMMARY, "/cases/1")),
        ("/cases", lambda rows: [rows[0], rows[0], *rows[2:]], ("ROW_UNEXPECTED", SUMMARY, "/cases/1")),
    ],
)
@pytest.mark.rule("E32")
def test_the_summary(check, pointer, value, fault):
    files = handoff("repetition")
    change(files[SUMMARY], pointer, value)
    assert found(check(files)) == [fault]


@pytest.mark.rule("E26")
def test_a_missing_row_is_named(check):
    files = handoff("repetition")
    del files[SUMMARY]["cases"][2]
    assert 'case "retry-before-commit" of seed 17' in only_error(check(files)).message


def test_rows_are_sorted_by_number_and_then_by_code_point(check):
    attempt = evaluation(seeds=[10, 9, -1, -20])
    for case, name in zip(attempt["cases"], ["\uffff", "😀", "a b", "a"] * 4, strict=True):
        case["case_id"] = name
    assert check(repeated(attempt)).ok


def test_the_mean_is_rounded_exactly(check):
    attempts = [evaluation(seed=seed) for seed in range(3)]
    for attempt, passes in zip(attempts, (1, 2, 3), strict=True):
        attempt["dimensions"] = {"only": {"weight": 1}}
        case = attempt["cases"][0] | {"duration_seconds": 0}
        attempt["cases"] = [
            case | {"case_id": str(n), "checks": {"only": n < passes}, "passed": n < passes}
            for n in range(10)
        ]
        for case in attempt["cases"][passes:]:
            case["status"] = "failed"
    files = repeated(*map(with_totals, attempts))
    assert files[SUMMARY]["mean_score"] == 0.19999999999999998
    assert check(files).ok
    files[SUMMARY]["mean_score"] = 0.20000000000000004
    assert only_error(check(files)).pointer == "/mean_score"


@pytest.mark.parametrize(
    ("statuses", "requested", "valid", "resolved"),
    [
        (["passed", "passed"], 2, True, True),
        (["passed", "agent_error"], 2, True, False),
        (["passed", "passed"], 3, False, False),
        (["passed", "failed", "environment_error"], 3, False, False),
        (["environment_error"], 100, False, False),
    ],
)
def test_outcomes(check, statuses, requested, valid, resolved):
    attempts = [evaluation(status, seed=seed) for seed, status in enumerate(statuses)]
    result = check(repeated(*attempts, requested=requested)).to_dict()
    assert (result["exit_code"], result["records_valid"], result["fully_resolved"]) == (0, valid, resolved)


@pytest.mark.rule("E31")
def test_an_attempt_must_have_a_score_if_only_null(check):
    files = repeated(evaluation("environment_error"))
    del files[FIRST]["score"]
    assert found(check(files)) == [("MEMBER_MISSING", FIRST, "/score")]


def test_a_hundred_attempts(check):
    assert check(repeated(*(evaluation("failed", seed=seed) for seed in range(100)))).ok


@pytest.mark.slow
def test_rows_that_span_many_chunks(check):
    options = {"style": SMALL, "seeds": range(50), "cases_per_seed": 100}
    files = repeated(evaluation("failed", **options), evaluation(seed=1, **options))
    assert check(files).ok
    files[SUMMARY]["cases"][4999]["failed"] = 1
    assert found(check(files)) == [("CLAIM_MISMATCH", SUMMARY, "/cases/4999/failed")]


def test_a_rows_seed_is_not_rounded_to_a_cases(check):
    files = handoff("repetition")
    files[SUMMARY]["cases"][0]["seed"] += 0.5
    assert found(check(files)) == [("VALUE_INVALID", SUMMARY, "/cases/0/seed")]


@pytest.mark.parametrize("index", range(4))
def test_each_case_counts_as_variable(check, index):
    files = repeated(evaluation(), evaluation(*["passed"] * index, "failed", seed=1))
    assert files[SUMMARY]["variable_cases"] == 1
    assert check(files).ok


@pytest.mark.parametrize(
    ("first", "second"), [([1], [True]), ([[False]], [[0]]), ([{"a": 1}], [{"a": True}])]
)
def test_a_boolean_is_not_the_equal_number_inside_an_array(check, first, second):
    attempts = [
        change(evaluation(seed=seed), "/task/more", more) for seed, more in enumerate((first, second))
    ]
    assert codes(check(repeated(*attempts))) == ["RUNS_DISAGREE"]


@pytest.mark.parametrize("case_id", ["", 5, None, GONE])
def test_a_row_without_an_id_says_so(check, case_id):
    files = handoff("repetition")
    change(files[SUMMARY], "/cases/1/case_id", case_id)
    assert only_error(check(files)).pointer == "/cases/1/case_id"
