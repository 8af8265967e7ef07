"""The status, the counts, and the facts that a log states twice."""

import pytest

from tests.evidence import GONE, change
from tests.formats.inspect.logs import NAN, ROW, entry, make_log, members_of, packed, plain_log

rule = pytest.mark.rule


def without_last_sample():
    """As Inspect leaves a log whose fourth sample was dropped before it recomputed the metrics."""
    log = make_log([["C"], ["I"], ["C"]], [entry("accuracy", 2 / 3)], reduced=[1, 0, 1])
    return change(log, "/eval/dataset", {"samples": 4, "sample_ids": [1, 2, 3, 4]})


def with_an_error(**options):
    log = make_log([["C"], ["I"], ["C"]], [entry("accuracy", 2 / 3)], reduced=[1, 0, 1], **options)
    log["samples"].append({"id": 4, "epoch": 1, "error": {"message": "It broke.", "traceback": "..."}})
    log["results"]["total_samples"] = 4
    return change(log, "/eval/dataset", {"samples": 4, "sample_ids": [1, 2, 3, 4]})


@rule("I6")
@pytest.mark.parametrize("name", ["task", "model", "run_id"])
def test_a_header_of_another_run(check_bytes, name):
    members = members_of(plain_log())
    members["header.json"]["eval"][name] = "other"
    (finding,) = check_bytes(packed(members)).findings
    assert (finding.code, finding.pointer, finding.recorded) == ("HEADER_REWRITTEN", f"/eval/{name}", "other")


@rule("I7")
def test_the_status(check):
    assert check(plain_log() | {"status": "done"}).errors == ["VALUE_INVALID"]
    cancelled = without_last_sample() | {"status": "cancelled"}
    checked = check(cancelled)
    assert (checked.run.valid, checked.warnings) == (False, ["RUN_INCOMPLETE"])
    assert "3 of 4 planned samples" in checked.findings[0].message
    assert check(change(cancelled, f"{ROW}/metrics/accuracy/value", 1)).errors == ["METRIC_MISMATCH"]


@rule("I7")
@pytest.mark.parametrize("lack", ["results", "samples"])
def test_nothing_to_check_fails_unless_it_is_allowed(check, lack):
    log = plain_log() | ({"results": None} if lack == "results" else {"samples": []})
    log["eval"]["config"]["log_samples"] = lack != "samples"
    assert check(log).errors == ["NOTHING_CHECKED"]
    allowed = check(log, allow_unchecked=True)
    assert allowed.run.score is None
    assert {"NOTHING_CHECKED", "RUN_INCOMPLETE"} <= set(allowed.warnings)


def test_samples_that_are_there_are_checked_whatever_the_config_says(check):
    assert check(change(without_last_sample(), "/eval/config/log_samples", False)).errors == [
        "SAMPLES_MISSING"
    ]


@rule("I8")
def test_a_sample_that_was_not_planned(check):
    assert check(change(plain_log(), "/eval/dataset/sample_ids/3", 9)).warnings == ["SAMPLES_UNPLANNED"]
    assert (
        '"4" epoch 2'
        in check(change(plain_log(), "/samples/3/epoch", 2)).finding("SAMPLES_UNPLANNED").message
    )


@rule("I9")
@pytest.mark.parametrize(
    ("name", "claim"), [("total_samples", 3), ("total_samples", 5), ("logged_samples", 5)]
)
def test_the_total(check, name, claim):
    checked = check(change(plain_log(), f"/results/{name}", claim))
    finding = checked.finding("CLAIM_MISMATCH")
    assert (checked.run, finding.pointer, finding.expected) == (None, f"/results/{name}", 4)


@rule("I10")
def test_samples_that_were_dropped_before_a_recompute_are_named(check):
    checked = check(without_last_sample(), allow_unchecked=True)
    assert (checked.errors, checked.warnings) == (["SAMPLES_MISSING"], ["PLAN_MISMATCH"])
    assert checked.findings[0].message == 'the log lacks 1 of 4 planned samples: "4" epoch 1'


def test_a_vast_plan_is_refused_quickly(check):
    assert check(change(plain_log(), "/eval/config/epochs", 10**18)).errors == ["SAMPLES_MISSING"]


@pytest.mark.parametrize(
    ("name", "value", "warning"),
    [
        ("early_stopping", {"early_stops": [{"id": 4, "epoch": 1}]}, "SAMPLES_STOPPED_EARLY"),
        ("logged_samples", 3, "RUN_INCOMPLETE"),
    ],
)
def test_samples_that_never_ran_are_shown(check, name, value, warning):
    log = without_last_sample()
    log["results"] |= {name: value, "total_samples": 4}
    checked = check(log)
    assert (checked.warnings, checked.run.resolved) == ([warning], False)
    assert '"4" epoch 1' in checked.findings[0].message


def test_an_early_stop_does_not_stand_for_another_sample(check):
    log = change(without_last_sample(), "/results/early_stopping", {"early_stops": [{"id": 1, "epoch": 1}]})
    assert check(log).errors == ["SAMPLES_MISSING"]


@rule("I11")
def test_completed_samples(check):
    log = change(with_an_error(), "/results/completed_samples", 4)
    assert check(log).finding("CLAIM_MISMATCH").pointer == "/results/completed_samples"
    assert "COMPLETED_MISMATCH" in check(log | {"status": "error"}).warnings


@pytest.mark.parametrize(("version", "errors"), [("0.3.251", []), ("0.3.252", ["CLAIM_MISMATCH"])])
def test_older_releases_counted_the_scored_samples_as_completed(check, version, errors):
    assert check(change(with_an_error(version=version), "/samples/3/error", GONE)).errors == errors


@rule("I12")
@pytest.mark.parametrize(
    ("config", "warnings", "notes"),
    [
        ({}, ["PLAN_MISMATCH"], []),
        ({"limit": 5}, ["PLAN_MISMATCH"], ["DATASET_LIMITED"]),
        ({"limit": 4}, [], ["DATASET_LIMITED"]),
        ({"limit": [6, 99]}, [], ["DATASET_LIMITED"]),
        ({"sample_id": [1, 2, 3, 4]}, [], ["DATASET_LIMITED"]),
    ],
)
@pytest.mark.parametrize("ids", [[1, 2, 3, 4], None])
def test_the_cases_are_the_datasets_cut_by_the_limit(check, ids, config, warnings, notes):
    log = change(plain_log(), "/eval/dataset", {"samples": 10, "sample_ids": ids})
    checked = check(change(log, "/eval/config", config))
    assert (checked.errors, checked.warnings, checked.notes) == ([], warnings, notes)


@rule("I13")
def test_errors_are_shown(check):
    checked = check(with_an_error())
    assert [(finding.code, finding.message) for finding in checked.findings] == [
        ("SAMPLES_ERRORED", '1 of 4 samples ended in an error: "4" epoch 1')
    ]
    assert checked.run.errors == {(None, 4): "It broke."}


@rule("I23")
@pytest.mark.parametrize(
    ("pointer", "value", "words"),
    [
        ("/summaries.json/1/scores/grade/value", "C", 'another score or error for 1 sample: "2"'),
        ("/summaries.json/1/scores", {}, "another score"),
        ("/summaries.json/1/error", "It broke.", "or error"),
        ("/summaries.json/1", GONE, 'lacks 1 sample: "2"'),
        ("/summaries.json", lambda rows: [*rows, {"id": 1, "epoch": 2}], 'does not hold: "1" epoch 2'),
        ("/summaries.json", lambda rows: [*rows, {"id": 1, "epoch": 1}], "another score"),
        ("/summaries.json", GONE, "lacks 4 samples"),
    ],
)
def test_summaries(check_bytes, pointer, value, words):
    (finding,) = check_bytes(packed(change(members_of(plain_log()), pointer, value))).findings
    assert (finding.code, finding.severity) == ("SUMMARY_MISMATCH", "error")
    assert words in finding.message


def test_an_earlier_summary_counts_for_nothing(check_bytes):
    members = change(members_of(plain_log()), "/summaries.json", lambda rows: [{"id": 1, "epoch": 1}, *rows])
    assert check_bytes(packed(members)).findings == ()


@rule("I24")
@pytest.mark.parametrize(
    ("pointer", "value", "place"),
    [
        ("/stats/model_usage/mock/input_tokens", 39, "/stats/model_usage/mock/input_tokens"),
        ("/samples/0/role_usage", {"judge": {"total_cost": 0.5}}, "/stats/role_usage/judge/total_cost"),
    ],
)
def test_usage(check, pointer, value, place):
    (finding,) = check(change(plain_log(), pointer, value)).findings
    assert (finding.code, finding.severity, finding.pointer) == ("USAGE_MISMATCH", "warning", place)


def edited(log, *values):
    history = [
        {"value": value, "provenance": {"author": "reviewer", "reason": "misgraded"}} for value in values
    ]
    return change(log, "/samples/0/scores/grade/history", history)


@rule("I25")
def test_an_edit_is_shown_and_must_have_set_the_value(check):
    (finding,) = check(edited(plain_log(), "I", "C", "UNCHANGED")).findings
    assert (finding.code, finding.severity) == ("SCORES_EDITED", "warning")
    assert '"1" epoch 1, by "reviewer" for the reason "misgraded"' in finding.message
    assert check(edited(plain_log(), "C", "I", "UNCHANGED")).errors == ["HISTORY_MISMATCH"]


@rule("I25")
@pytest.mark.parametrize("reducer", [None, "max"])
def test_an_edit_without_a_recompute_is_an_error_and_is_named(check, reducer):
    log = make_log([[1], [0]], [entry("mean", 0)], reduced=[0, 0], reducer=reducer)
    checked = check(edited(log, 0, 1), allow_unchecked=True)
    finding = checked.finding("METRIC_MISMATCH")
    assert (finding.recorded, finding.expected, checked.run) == (0, 0.5, None)
    assert 'edited without recomputing: "1" epoch 1' in finding.message


def test_an_excluded_epoch_is_not_a_vote(check):
    log = make_log([[NAN, 1, NAN]], [entry("mean", 1)], reduced=[1], reducer="majority")
    assert check(log).errors == ["METRIC_UNEXPLAINED"]
    for index in (0, 2):
        log["samples"][index]["scores"]["grade"]["reason"] = "excluded"
    assert check(log).run.score == 1


@rule("I27")
def test_invalidations(check):
    marked = change(plain_log(), "/samples/0/invalidation", {"author": "reviewer"})
    assert check(marked).errors == check(plain_log() | {"invalidated": True}).errors == ["CLAIM_MISMATCH"]
    checked = check(marked | {"invalidated": True})
    assert (checked.run.score, checked.warnings) == (0.75, ["SAMPLES_INVALIDATED"])
