"""The status, the counts, and the facts that a log states twice."""

import pytest

from tests.evidence import GONE, change
from tests.formats.inspect.logs import NAN, ROW, entry, make_log, members_of, packed, plain_log, score_event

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
    assert finding.severity == "error"
    assert check_bytes(packed(members), allow_unchecked=True).warnings == ["HEADER_REWRITTEN"]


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
    assert check(log).errors == ["NOTHING_CHECKED"]
    assert check(log).metric("grade/accuracy").recorded == (0.75 if lack == "samples" else None)
    allowed = check(log, allow_unchecked=True)
    assert allowed.run.score is None
    assert {"NOTHING_CHECKED", "RUN_INCOMPLETE"} <= set(allowed.warnings)


def test_samples_that_are_there_are_checked_whatever_the_config_says(check):
    assert check(change(without_last_sample(), "/eval/config/log_samples", False)).errors == [
        "SAMPLES_MISSING"
    ]


@rule("I8")
def test_samples_that_a_task_added_while_it_ran(check):
    log = change(plain_log(), "/eval/dataset", {"samples": 3, "sample_ids": [1, 2, 3]}) | {"total_samples": 4}
    checked = check(log)
    assert (checked.warnings, checked.run.planned, checked.run.unscored) == (["SAMPLES_UNPLANNED"], 4, 0)
    assert '"4" epoch 1' in checked.findings[0].message
    assert check(log | {"total_samples": 5}).errors == ["PLAN_MISMATCH"]


@rule("I10")
@pytest.mark.parametrize(
    ("pointer", "value", "lacking"),
    [
        ("/eval/dataset/sample_ids/3", 9, ': "9" epoch 1'),
        ("/eval/dataset/sample_ids/3", 1, ""),
        ("/samples/3/epoch", 2, ': "4" epoch 1'),
        ("/samples/3/epoch", 0, ': "4" epoch 1'),
    ],
)
def test_another_sample_does_not_stand_for_a_planned_one(check, pointer, value, lacking):
    checked = check(change(plain_log(), pointer, value), allow_unchecked=True)
    assert checked.errors == ["SAMPLES_MISSING"]
    assert checked.findings[0].message == f"the log lacks 1 of 4 planned samples{lacking}"


def test_without_a_list_of_ids_each_case_still_needs_each_epoch(check):
    log = change(plain_log(), "/eval/dataset/sample_ids", GONE)
    log["eval"]["packages"] = {"inspect_ai": "0.3.42"}
    assert check(log).findings == ()
    assert check(change(log, "/eval/config/epochs", 2)).errors == ["SAMPLES_MISSING"]


@rule("I12")
@pytest.mark.parametrize("name", ["samples", "sample_ids"])
@pytest.mark.parametrize("packages", [{"inspect_ai": "0.3.43"}, {}])
def test_deleting_the_plan_does_not_make_a_log_look_old(check, name, packages):
    log = change(change(plain_log(), f"/eval/dataset/{name}", GONE), "/eval/packages", packages)
    found = [(each.code, each.severity, each.pointer) for each in check(log).findings]
    assert found == [("PLAN_MISMATCH", "error", f"/eval/dataset/{name}")]


def test_the_r_package_lists_positions_and_writes_c_in_every_event(check):
    log = plain_log()
    for sample, reduced in zip(log["samples"], log["reductions"][0]["samples"], strict=True):
        sample["id"] = reduced["sample_id"] = f"named-{sample['id']}"
        sample["events"] = [score_event(None, "C")]
    checked = check(log)
    assert (checked.warnings, checked.run.scores_unchecked) == (["EVENTS_MISSING"], 1)
    dataset = {"samples": 5, "sample_ids": [1, 2, 3, 4, 5]}
    assert check(change(log, "/eval/dataset", dataset)).errors == ["SAMPLES_MISSING"]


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
    assert (checked.errors, checked.warnings) == (["SAMPLES_MISSING"], [])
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
    ("spec", "errors", "warnings"),
    [
        ({"config": {}}, ["PLAN_MISMATCH"], []),
        ({"config": {"limit": 5}}, ["PLAN_MISMATCH"], ["DATASET_LIMITED"]),
        ({"config": {"limit": 3}}, [], ["DATASET_LIMITED", "PLAN_MISMATCH"]),
        ({"config": {"limit": 4}}, [], ["DATASET_LIMITED"]),
        ({"config": {"limit": [6, 99]}}, [], ["DATASET_LIMITED"]),
        ({"config": {"sample_id": [1, 2, 3, 4]}}, [], ["DATASET_LIMITED"]),
        ({"shards": {"selection": "ids"}}, [], ["DATASET_LIMITED"]),
        ({"shards": {"selection": "count", "sample_count": 4}}, [], ["DATASET_LIMITED"]),
        ({"shards": {"selection": "count", "sample_count": 6}}, ["PLAN_MISMATCH"], ["DATASET_LIMITED"]),
        ({"shards": {"selection": "none"}}, ["PLAN_MISMATCH"], ["DATASET_LIMITED"]),
    ],
)
@pytest.mark.parametrize("ids", [[1, 2, 3, 4], None])
def test_the_cases_are_the_datasets_cut_by_the_limit(check, ids, spec, errors, warnings):
    log = plain_log()
    log["eval"] |= spec | {"dataset": {"samples": 10, "sample_ids": ids}}
    log["eval"]["packages"] = {"inspect_ai": "0.3.298" if ids else "0.3.42"}
    checked = check(log)
    assert (checked.errors, checked.warnings) == (errors, warnings)


def test_cases_that_were_dropped_from_the_plan_too_are_unscored(check):
    run = check(change(plain_log(), "/eval/dataset/samples", 10), allow_unchecked=True).run
    assert (run.planned, run.unscored, run.metrics[0].lowest) == (10, 6, 0.3)


@rule("I13")
def test_samples_that_hit_a_limit_are_shown(check):
    log = plain_log()
    for sample, kind in zip(log["samples"], ("token", "time", "token"), strict=False):
        sample["limit"] = {"type": kind, "limit": 5}
    message = check(log).finding("SAMPLES_HIT_LIMIT").message
    assert message == '3 of 4 samples hit a limit: 2 the "token" limit, 1 the "time" limit'


@rule("I13")
def test_errors_are_shown(check):
    checked = check(with_an_error())
    assert [(finding.code, finding.message) for finding in checked.findings] == [
        ("SAMPLES_ERRORED", '1 of 4 samples ended in an error: "4" epoch 1')
    ]
    assert [checked.run.cases.error(place) for place in (2, 3)] == [None, "It broke."]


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


@pytest.mark.parametrize(
    ("pointer", "value"),
    [("/samples/1/error_retries", [{"message": "It broke."}]), ("/eval/eval_set_id", "set")],
)
def test_a_retry_explains_more_usage_but_not_less(check, pointer, value):
    log, tokens = change(plain_log(), pointer, value), "/stats/model_usage/mock/input_tokens"
    checked = check(change(log, tokens, 50))
    assert (checked.warnings, checked.notes) == ([], ["USAGE_OF_RETRIES"])
    assert check(change(log, tokens, 39)).warnings == ["USAGE_MISMATCH"]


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


@rule("I28")
@pytest.mark.parametrize("options", [{}, {"location": "end"}])
def test_a_lenient_option_that_is_left_only_in_the_events(check, options):
    given = {"location": "any", "model": {"saved": "another way"}}
    log = change(plain_log(), "/samples/1/events", [score_event("grade", "I", scorer_args=given)])
    assert check(change(log, "/eval/scorers/0/options", {"location": "any", "model": "m"})).findings == ()
    found = check(change(log, "/eval/scorers/0/options", options)).findings
    assert [(each.code, each.severity, each.pointer) for each in found] == [
        ("OPTIONS_MISMATCH", "error", "/eval/scorers/0/options/location")
    ]


@rule("I28")
@pytest.mark.parametrize("params", [{}, {"location": "end"}, {"location": "any", "numeric": True}])
def test_a_result_has_the_options_of_its_scorer(check, params):
    log = change(plain_log(), "/eval/scorers/0/options", {"location": "any"})
    assert check(change(log, f"{ROW}/params", {"location": "any"})).findings == ()
    (finding,) = check(change(log, f"{ROW}/params", params)).findings
    assert (finding.code, finding.severity) == ("OPTIONS_MISMATCH", "error")
    assert finding.pointer == f"{ROW}/params/{'numeric' if 'numeric' in params else 'location'}"
