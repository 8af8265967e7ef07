"""What a verified log says of its run: its cases, each metric's values, its settings and its identity."""

import json
import math
import pickle
from contextlib import closing

import pytest

from stream_verify import diff, verify
from stream_verify._core.findings import Findings
from stream_verify._formats.inspect.identity import digest_of_args
from stream_verify._formats.inspect.look_ahead import merged_shards
from stream_verify._formats.inspect.verify import verify_log
from stream_verify._formats.interface import Handoff, Listing
from stream_verify._io.folder import Folder
from stream_verify._io.reader import HashingReader
from tests.evidence import GONE, change, codes
from tests.formats.inspect.logs import (
    NAN,
    ROW,
    as_eval,
    as_json,
    entry,
    inner,
    make_log,
    plain_log,
    with_events,
)

BY_TOPIC = {"metric": inner("mean"), "group_key": "topic"}  # The first two cases are art, and the rest law.


def by_case(metric):
    return dict(zip(metric.values.places, metric.values.values, strict=True))


def from_sums(metric):
    sums, totals = metric.values.sums, {}
    for start in range(0, len(sums.cells), sums.width):
        for term, amount in sums.terms(sums.cells[start : start + sums.width]):
            totals[term] = totals.get(term, 0) + amount
    return sums.figure(totals)


def outcomes(run):
    return [outcome[:4] for page in run.cases.pages() for outcome in page.outcomes]


def test_the_run(check):
    log = make_log([["C", "C"], ["C", "P"], [NAN, "C"]], [entry("mean", 2.75 / 3)], reduced=[1, 0.75, 1])
    log["samples"].reverse()
    run = pickle.loads(pickle.dumps(check(log).run))
    assert (run.name, run.task, run.candidate, run.grader) == ("demo", "demo", "mock", "grade")
    assert (run.attempts, run.planned, run.unscored, run.valid, run.resolved) == (2, 6, 1, True, False)
    assert outcomes(run) == [("passed", 2, 0, 1), ("failed", 2, 1, 0.75), ("unscored", 2, 1, 1)]
    (metric,) = run.metrics
    assert (metric.direction, metric.lowest, metric.highest) == ("higher", 0.75, pytest.approx(2.75 / 3))
    assert check(make_log([["C"], [1]], [entry("mean", 1)])).run.resolved


@pytest.mark.parametrize(
    "changes",
    [
        {"/samples/0/error": {"message": "timed out"}, "/results/completed_samples": 3},
        {"/samples/0/invalidation": {"author": "a reviewer"}, "/invalidated": True},
    ],
)
def test_the_score_of_a_sample_that_errored_or_is_invalidated_is_not_earned(check, changes):
    log = plain_log()
    for pointer, value in changes.items():
        change(log, pointer, value)
    run = check(log).run
    assert (run.score, run.unscored, run.cases_scored, run.cases_passed) == (0.75, 1, 3, 2)
    assert (run.metrics[0].lowest, run.metrics[0].highest) == (0.5, 0.75)


def test_such_a_score_still_shows_that_the_values_are_no_shares(check):
    log = make_log([[5], [0], [0], [NAN]], [entry("mean", 5 / 3)])
    change(change(log, "/samples/0/invalidation", {"author": "a reviewer"}), "/invalidated", True)
    run = check(log).run
    assert (run.unscored, run.metrics[0].highest, run.cases_passed) == (2, None, None)


def test_a_value_that_was_not_understood_is_unscored(check):
    run = check(make_log([[0], ["the judge failed"], [0], [1]], [entry("mean", 0.25)])).run
    assert (run.score, run.unscored, run.metrics[0].lowest, run.metrics[0].highest) == (0.25, 1, 0.25, 0.5)
    assert run.metrics[0].standard_error == pytest.approx(0.25)  # that of the recorded figure


def test_diff_leaves_such_a_value_out_of_both_figures(tmp_path):
    for name, cases in (("old", [[1], [1], ["?"], ["?"]]), ("new", [[1], [0], [1], [0]])):
        (tmp_path / f"{name}.json").write_bytes(as_json(make_log(cases, [entry("mean", 0.5)])))
    (metric,) = diff(tmp_path / "old.json", tmp_path / "new.json").runs[0].metrics
    assert (metric.old, metric.new, metric.cases) == (1, 0.5, 2)


def test_a_key_whose_result_was_deleted_leaves_the_run_unresolved(check):
    log = make_log([[{"a": 1, "b": 0}]], [entry("mean", 1)])
    log["results"]["scores"][0]["name"] = "a"
    (declared,) = log["eval"]["scorers"][0]["metrics"]
    assert check(change(log, "/eval/scorers/0/metrics", {"a": [declared]})).run.resolved
    assert not check(change(log, "/eval/scorers/0/metrics/b", [declared])).run.resolved


def test_images_that_were_not_logged_get_a_note(check):
    message = {"role": "user", "content": [{"type": "image", "image": "<base64-data-removed>"}]}
    assert check(change(plain_log(), "/samples/1/input", [message])).notes == ["IMAGES_NOT_LOGGED"]


def test_a_tie_goes_to_the_first_epoch_whatever_the_order_in_the_file(check):
    log = make_log([["I", "C"], ["C", NAN]], [entry("mean", 0.5)], reduced=["I", "C"], reducer="mode")
    log["samples"].reverse()
    (metric,) = check(log).run.metrics
    assert (by_case(metric), metric.lowest) == ({0: 0, 1: 1}, 0)


@pytest.mark.parametrize(("reducer", "lowest"), [("max", 1), ("min", 0), ("pass_k_1", 0.5), ("mean", 0.5)])
def test_the_worst_case_goes_through_the_reducer(check, reducer, lowest):
    log = make_log([["C", NAN]], [entry("mean", 1)], reducer=reducer)
    assert check(log).run.metrics[0].lowest == lowest


def test_without_a_reducer_samples_weigh_the_same(check):
    log = make_log([[1, 1], [0, NAN]], [entry("mean", 2 / 3)])
    log["results"]["scores"][0] |= {"scored_samples": 3, "unscored_samples": 1}
    (metric,) = check(change(log, "/eval/config/epochs_reducer", [])).run.metrics
    assert (list(metric.values.weights), metric.lowest, metric.highest) == ([2, 1], 0.5, 0.75)
    assert metric.standard_error == pytest.approx(1 / 3)


def test_a_declared_cluster_gives_the_standard_error(check):
    entries = [entry("mean", 0.375), entry("stderr", 0.375, cluster="document")]
    mean, error = check(make_log([[1], [0.5], [0], [0]], entries)).run.metrics
    assert (mean.standard_error, list(mean.values.clusters)) == (pytest.approx(0.375), [0, 0, 1, 1])
    assert (mean.is_quality, error.is_quality, error.direction) == (True, False, None)


@pytest.mark.parametrize(
    ("name", "is_quality"), [("win_stderr", False), ("ci_95", False), ("precision", True), ("variety", True)]
)
def test_a_custom_metric_is_a_spread_by_its_name(check, name, is_quality):
    log = make_log([[1]], [entry("mean", 1), entry(name, 7)])
    metric = check(change(log, "/eval/scorers/0/metrics/1/name", name)).run.metrics[1]
    assert (metric.is_quality, metric.direction, metric.values.aggregate) == (is_quality, None, None)


def test_each_group_has_its_own_cases(check):
    figures = {"art": 1, "law": 0.5, "all": 0.75}
    entries = [entry(name, value, "grouped", all="groups", **BY_TOPIC) for name, value in figures.items()]
    log = make_log([[1], [NAN], [1], [0], [0.5]], entries)
    art, law, macro = pickle.loads(pickle.dumps(check(log).run)).metrics
    assert (by_case(art), art.unscored, art.planned, art.lowest) == ({0: 1}, 1, 2, 0.5)
    assert (by_case(law), law.unscored, law.lowest) == ({2: 1, 3: 0, 4: 0.5}, 0, 0.5)
    assert (from_sums(macro), macro.lowest, macro.highest) == (0.75, 0.5, 0.75)
    # An unscored sample whose group is not recorded could be in either.
    art, law, _ = check(change(log, "/samples/1/metadata", {})).run.metrics
    assert (art.lowest, law.lowest) == (0.5, 0.375)


def test_a_group_with_no_score_counts_in_the_worst_mean_of_groups(check):
    entries = [entry(name, 1, "grouped", all="groups", **BY_TOPIC) for name in ("all", "art")]
    assert check(make_log([[1], [1], [NAN]], entries)).run.metrics[0].lowest == 0.5


@pytest.mark.parametrize(
    ("on_missing", "value", "values"), [("skip", 1, {0: 1}), ("zero", 0.5, {0: 1, 1: 0})]
)
def test_a_key_of_an_object(check, on_missing, value, values):
    figure = entry("aggregate", value, key="a", agg=inner("accuracy"), on_missing=on_missing)
    (metric,) = check(make_log([[{"a": "C"}, {"a": 1}], [{"b": 1}, {"b": 1}]], [figure])).run.metrics
    assert (by_case(metric), metric.lowest, metric.direction) == (values, 0.5, "higher")


@pytest.mark.parametrize(("normalize", "figure", "values"), [(True, 0.75, [1, 0.5]), (False, 3, [2, 1])])
def test_a_share_of_frequency_has_no_direction_and_passes_no_case(check, normalize, figure, values):
    log = make_log([["a", "a"], ["a", "b"]], [entry("a", figure, "frequency", normalize=normalize)])
    run = check(change(log, f"{ROW}/scored_samples", 4)).run
    assert (list(run.metrics[0].values.values), run.metrics[0].direction) == (values, None)
    assert run.cases_passed is None


def test_only_the_first_hundred_categories_have_a_value_for_each_case(check):
    entries = [entry(str(number), 1 / 101, "frequency") for number in range(101)]
    metrics = check(make_log([[number] for number in range(101)], entries)).run.metrics
    assert [metric.values.values is None for metric in metrics[99:]] == [False, True]


def test_perplexities_are_running_sums(check):
    entries = [entry("perplexity_per_token", math.exp(4 / 3)), entry("perplexity_per_seq", math.exp(1.5))]
    log = make_log([[0.5], [0.5], [0.5]], entries)
    for sample in log["samples"][:2]:
        sample["scores"]["grade"]["metadata"] = {"num_tokens": sample["id"], "sum_log_probs": -2}
    run = pickle.loads(pickle.dumps(check(log).run))
    for metric in run.metrics:
        assert (from_sums(metric), metric.direction) == (pytest.approx(metric.recorded), "lower")
        assert (by_case(metric), metric.unscored, metric.lowest) == (
            {0: math.exp(2), 1: math.exp(1)},
            1,
            None,
        )
    assert run.cases_passed is None


def test_the_cases_of_a_run_without_results_still_pass_or_fail(check):
    log = change(plain_log(), "/reductions", GONE) | {"status": "error", "results": None}
    assert [outcome[0] for outcome in outcomes(check(log).run)] == ["passed", "failed", "passed", "passed"]


def test_a_scorer_whose_result_was_deleted_still_judges_the_cases(check):
    log = make_log([["C"]], [entry("mean", 1)])
    log["eval"]["scorers"].append(log["eval"]["scorers"][0] | {"name": "strict"})
    checked = check(change(log, "/samples/0/scores/strict", {"value": "I"}))
    assert (checked.run.resolved, checked.metric("strict/mean").status) == (False, "not_checked")


def test_so_does_one_whose_declaration_was_deleted_too(check):
    log = change(make_log([["C"]], [entry("mean", 1)]), "/samples/0/scores/strict", {"value": "I"})
    assert check(log).run.resolved is False


def test_settings(check):
    secret = {"base_url": "https://me:hunter2@example.org", "model_args": {"odd": "hunter2"}}
    judge = {"model": "acme/judge", "config": {"temperature": 0, "max_retries": 3}} | secret
    figure = entry("aggregate", 1, key="a", agg=inner("mean"))
    log = make_log([[{"a": 1}] * 2], [figure], reducer="max")
    log["eval"]["scorers"][0]["options"] = {"location": "any", "model": judge, "template": "Key hunter2"}
    log["eval"] |= {
        "task_version": 3,
        "task_args": {"fewshot": 5, "key": "hunter2", "split": {"odd": "hunter2"}},
        "model_args": {"revision": "v2", "odd": "hunter2"},
        "model_base_url": secret["base_url"],
        "model_generate_config": {"temperature": 0.2, "top_p": 0.9, "extra_headers": {"X": "hunter2"}},
        "model_roles": {"grader": judge, "attacker": [judge], "helper": "acme/small"},
    }
    log["eval"]["config"] |= {"token_limit": 500, "limit": 1, "max_samples": 8}
    steps = [{"solver": "prompt", "params": {"cot": cot}} for cot in (True, False)]
    log["plan"] = {"config": {"temperature": 0.7}, "steps": steps}
    grader, candidate = check(log).run.settings

    assert "hunter2" not in json.dumps([grader, candidate])
    assert {name: value for name, value in grader.items() if "(digest" not in str(value)} == {
        "task_version": 3,
        "epochs": 2,
        "epochs_reducer": '["max"]',
        "grade.scorer": "grade",
        "grade.location": "any",
        "grade.model": "acme/judge",
        "grade.model.temperature": 0,
        "grade/max/aggregate.key": "a",
        "role.grader": "acme/judge",
        "role.grader.temperature": 0,
        "role.attacker": "acme/judge",
        "role.attacker.temperature": 0,
        "role.helper": "acme/small",
    }
    assert {"grade.template", "grade/max/aggregate.agg"} < grader.keys()
    assert {name: value for name, value in candidate.items() if "(" not in str(value)} == {
        "temperature": 0.7,
        "top_p": 0.9,
        "token_limit": 500,
        "limit": 1,
        "solver": "prompt, prompt",
        "prompt.cot": True,
        "prompt1.cot": False,
        "task_args.fewshot": 5,
        "model_args.revision": "v2",
    }


@pytest.mark.parametrize(
    ("options", "roles", "model"),
    [
        ({}, None, "mock"),
        ({"model_role": "critic"}, {"grader": "acme/judge"}, "mock"),
        ({}, {"grader": "acme/judge"}, None),
        ({"model": "acme/judge"}, None, "acme/judge"),
    ],
)
def test_a_model_that_grades_itself_is_a_setting_of_the_grader(check, options, roles, model):
    log = plain_log()
    log["eval"]["scorers"][0] |= {"name": "model_graded_qa", "score_name": "grade", "options": options}
    assert check(change(log, "/eval/model_roles", roles)).run.settings.grader.get("grade.model") == model


@pytest.mark.parametrize(("params", "model"), [({}, "mock"), ({"model": "acme/judge"}, None)])
def test_so_is_one_that_does_it_inside_another_scorer(check, params, model):
    log, inside = plain_log(), {"type": "scorer", "name": "model_graded_fact", "params": params}
    options = {"scorers": [{"type": "scorer", "name": "multi_scorer", "params": {"scorers": [inside]}}]}
    log["eval"]["scorers"][0] |= {"name": "multi_scorer", "score_name": "grade", "options": options}
    assert check(log).run.settings.grader.get("grade.model") == model


@pytest.mark.parametrize(
    ("pointer", "value", "has_run", "is_complete"),
    [
        ("/eval/task", "demo", True, True),
        ("/status", "cancelled", True, False),
        ("/samples/3", GONE, False, False),
        ("/samples/3/scores/grade/value", [[1]], False, False),
    ],
)
def test_the_identity_is_known_whatever_the_samples_hold(tmp_path, pointer, value, has_run, is_complete):
    log = plain_log()
    shards = {"selection": "ids", "ledger": [{"shard": "0", "log": "part.eval", "size": 99}]}
    log["eval"] |= {"eval_set_id": "set", "task_id": "task", "task_args": {"a": 1, "b": 2}, "shards": shards}
    (tmp_path / "run.eval").write_bytes(as_eval(change(log, pointer, value)))
    with closing(HashingReader(Folder(str(tmp_path)))) as reader:
        run, identity = verify_log(Handoff(reader, "run.eval"), Findings())
        assert merged_shards(reader.source, Listing(reader.source).file("run.eval")) == {"0/part.eval": 99}
    assert (run is not None, identity.is_complete) == (has_run, is_complete)
    assert (identity.eval_set_id, identity.task_id, identity.shards) == ("set", "task", (("0", "part.eval"),))
    assert identity.task_args == digest_of_args({"b": 2, "a": 1}) != digest_of_args({"a": 1})


@pytest.mark.parametrize("depth", [600, 900])
@pytest.mark.parametrize(
    "pointer",
    [
        "/eval/scorers/0/options",
        "/eval/task_args",
        f"{ROW}/metrics/accuracy/params",
        "/samples/0/input",
        "/samples/0/target",
        "/samples/0/events/0/score/value",
    ],
)
def test_deep_nesting_is_read_or_refused_by_a_limit(tmp_path, depth, pointer):
    log = change(
        change(with_events(plain_log()), f"{ROW}/params", {"deep": "HERE"}), pointer, {"deep": "HERE"}
    )
    nested = "[" * depth + "{}" + "]" * depth
    text = json.dumps(log).replace('"HERE"', nested, 1).replace('"HERE"', nested.replace("{}", "0"))
    (tmp_path / "run.json").write_text(text)
    result = verify(tmp_path / "run.json", allow_unchecked=True, with_text=True)
    assert "INTERNAL_ERROR" not in codes(result), result.findings


def test_a_password_in_the_name_of_a_scorer(command, tmp_path):
    log = change(plain_log(), "/eval/scorers/0/name", "https://me:hunter2@example.org/grade")
    (tmp_path / "run.json").write_bytes(as_json(log))
    shown = command("verify", tmp_path / "run.json", "--json").out
    assert "example.org" in shown and "hunter2" not in shown
