import pytest

from large_fixtures.documents import comparison_files, repetition_files
from large_fixtures.suites import Job, suite_files
from tests.evidence import DIGEST, GONE, KINDS, change, copied, evaluation, found, handoff

FILE = "evaluation.json"
SECOND = "attempts/0002/evaluation.json"


@pytest.fixture
def warnings_of(check):
    def warnings_of(files):
        result = check(files)
        assert result.ok
        warnings = found(result, "warning")
        assert check(files, strict=True).to_dict()["gates"][0]["met"] == (not warnings)
        return warnings

    return warnings_of


@pytest.mark.usefixtures("each_scanner")
@pytest.mark.parametrize(
    ("pointer", "value", "code"),
    [
        ("/cases/2/error", "x", "PASSED_WITH_ERROR"),
        ("/cases/2/error", {"long": "text " * 1000}, "PASSED_WITH_ERROR"),
        ("/cases/0/error", None, "AGENT_ERROR_UNEXPLAINED"),
        ("/cases/0/error", "", "AGENT_ERROR_UNEXPLAINED"),
        ("/cases/0/error", GONE, "AGENT_ERROR_UNEXPLAINED"),
        ("/evaluation_seconds", lambda seconds: seconds - 0.011, "DURATIONS_EXCEED_WHOLE"),
        ("/created_at", "last Tuesday", "TIMESTAMP_INVALID"),
        ("/created_at", "2026-02-30T09:00:00Z", "TIMESTAMP_INVALID"),
    ],
)
def test_within_an_evaluation(warnings_of, pointer, value, code):
    assert warnings_of({FILE: change(evaluation("agent_error"), pointer, value)}) == [(code, FILE, pointer)]


@pytest.mark.parametrize("kind", KINDS[1:])
def test_a_summarys_timestamp(warnings_of, kind):
    files = handoff(kind)
    files[f"{kind}.json"]["created_at"] = 5
    assert warnings_of(files) == [("TIMESTAMP_INVALID", f"{kind}.json", "/created_at")]


def test_attempts(warnings_of):
    first, invalid = evaluation(), evaluation("environment_error")
    assert warnings_of(repetition_files([first, first])) == [("IDENTICAL_ATTEMPTS", SECOND, "")]
    assert warnings_of(repetition_files([invalid, first])) == [("ATTEMPT_AFTER_INVALID", SECOND, "")]
    assert warnings_of(repetition_files([first], 2)) == [
        ("STOPPED_EARLY", "repetition.json", "/completed_attempts")
    ]
    assert warnings_of(repetition_files([first, invalid], 3)) == []


@pytest.mark.parametrize(
    ("kind", "file"),
    [("repetition", SECOND), ("repetition", "repetition.json"), ("suite", "suite.json")],
)
def test_mixed_versions(warnings_of, kind, file):
    files = handoff(kind)
    files[file]["evalarc_version"] = "0.5.0"
    assert warnings_of(files) == [("MIXED_VERSIONS", file, "/evalarc_version")]


def test_mixed_versions_between_jobs(warnings_of):
    files = handoff("suite")
    for path in files:
        if path.startswith("jobs/strict"):
            files[path]["evalarc_version"] = "0.5.0"
    assert [code for code, *_ in warnings_of(files)] == ["MIXED_VERSIONS"]


def test_jobs_side_by_side(warnings_of):
    def warnings_beside(other):
        return warnings_of(suite_files("Two", [Job("one", [evaluation()]), Job("two", [other])]))

    file = "jobs/two/repetition.json"
    more_cases = evaluation(cases_per_seed=5) | {"cases_sha256": evaluation()["cases_sha256"]}
    assert warnings_beside(more_cases) == [("CASES_DIGEST_REUSED", file, "/cases_sha256")]
    assert warnings_beside(evaluation(cases_per_seed=5)) == []
    regraded = evaluation() | {"grader_sha256": DIGEST}
    assert warnings_beside(regraded) == [("GRADERS_DIFFER", file, "/grader_sha256")]
    assert warnings_beside(change(regraded, "/task/version", "0.2.0")) == []


def test_what_real_runs_produce_stays_silent(warnings_of):
    newer = evaluation("agent_error", "failed") | {"created_at": "2030-01-01T00:00:00Z"}
    for case in newer["cases"]:
        case.update(duration_seconds=61.0, transcript_sha256=DIGEST, processes=[{"exit_code": -9}])
    newer["evaluation_seconds"] = 243.999999  # Each duration was rounded.
    assert warnings_of(copied(comparison_files(newer, evaluation()))) == []
    assert warnings_of(copied(repetition_files([newer, evaluation()]))) == []


def test_repeats_are_counted_not_listed(check):
    attempts = [evaluation("failed", seed=seed) for seed in range(2)]
    for attempt in attempts:
        for case in attempt["cases"]:
            case["error"] = "left over"
    (warning,) = check(repetition_files(attempts)).to_dict()["findings"]
    assert (warning["pointer"], warning["count"]) == ("/cases/1/error", 6)


def test_durations_may_add_up_to_the_whole_but_for_rounding(warnings_of):
    document = evaluation()
    total = sum(case["duration_seconds"] for case in document["cases"])
    assert warnings_of({FILE: document | {"evaluation_seconds": total - 4.5e-6}}) == []
    assert len(warnings_of({FILE: document | {"evaluation_seconds": total - 6e-6}})) == 1
    for case in document["cases"]:
        case["duration_seconds"] = 0
    assert warnings_of({FILE: document | {"evaluation_seconds": 0}}) == []
