"""What is built on runs works on Inspect logs and lm-eval runs as it does on EvalArc's."""

import csv
import json
from importlib.resources import files as package_files
from itertools import count

import jsonschema
import pytest

from large_fixtures.lm_eval_runs import make_line
from stream_verify import cases, diff, verify
from tests.evidence import GONE, ROOT, SHARED, codes, needs_shared
from tests.formats.inspect.logs import as_eval, entry, make_log
from tests.formats.lm_eval.runs import Run, answers, grouped

LOWER_IS_BETTER = {"/higher_is_better": {"t": {"m": False}}}
SCHEMA = json.loads((package_files("stream_verify") / "result.schema.json").read_text())


@pytest.fixture
def put(tmp_path):
    """Write a log or a `Run` to a new folder of the store."""
    folders = (tmp_path / "store" / str(number) for number in count())

    def put(evidence):
        folder = next(folders)
        if isinstance(evidence, Run):
            return evidence.write(folder)
        folder.mkdir(parents=True)
        (folder / "run.eval").write_bytes(as_eval(evidence))
        return folder / "run.eval"

    return put


@pytest.fixture
def policy_of(command, tmp_path):
    def policy_of(path, *flags):
        (tmp_path / "policy.toml").write_text(command("policy", path, *flags).out)
        return tmp_path / "policy.toml"

    return policy_of


def log(values, *more, metric="mean"):
    entries = [entry(metric, sum(values) / len(values)), *more]
    return make_log([[value] for value in values], entries, reduced=values)


def run(values):
    return Run(t=answers(values))


def with_heading():
    """`top` has no metrics, like a group whose config aggregates none."""
    return grouped().claim({"/results/top": {"alias": "top"}, "/groups/top": GONE})


def unmet(result):
    return [gate for gate in result.to_dict()["gates"] if not gate["met"]]


each_format = pytest.mark.parametrize("make", [log, run])


@each_format
def test_the_failed_cases(put, make):
    path = put(make([1, 0, 1]))
    assert [case.score for case in cases(path)] == [1, 0, 1]
    assert [case.case_id for case in cases(path, failed=True)] == [2 if make is log else 1]


def test_cases_that_cannot_fail_are_not_taken_for_passes(put, command):
    path = put(run([2.5, 3]))
    listed = command("cases", path, "--failed")
    assert (listed.out, "no case there passes or fails: t" in listed.err) == ("", True)
    assert "1 with no case that passes or fails" in command("batch", path.parent).out
    gates = unmet(verify(path, require_resolved=True, min_resolution_rate=0.5))
    assert [gate["reason"] for gate in gates] == ["this run has no case that passes or fails"] * 2


@each_format
def test_the_resolution_rate(put, make):
    assert [verify(put(make([1, last])), min_resolution_rate=1).exit_code for last in (1, 0)] == [0, 1]


@each_format
def test_a_written_policy_holds_the_score_and_the_cases(put, policy_of, make):
    policy = policy_of(put(make([1, 0, 1])))
    later = ([1, 0, 1], [1, 1, 1], [1, 0, 0], [1, 1])
    assert [verify(put(make(values)), policy=policy).exit_code for values in later] == [0, 0, 1, 2]


def test_a_written_policy_names_the_score_and_not_a_metric_that_equals_it(put, policy_of):
    evidence = log([0, 0], entry("accuracy", 0), metric="stderr")
    evidence["results"]["headline"] = {"scorer": "grade", "score": "grade", "metric": "accuracy"}
    text = policy_of(put(evidence)).read_text()
    assert ('min_metric."grade/accuracy" = 0.0' in text, "stderr" in text) == (True, False)


def test_the_order_of_a_log_s_keys_does_not_choose_its_score(put):
    evidence = log([1, 1], entry("stderr", 0))
    (row,) = evidence["results"]["scores"]
    row["metrics"] = dict(reversed(row["metrics"].items()))
    assert verify(put(evidence)).runs[0].score == 1


def test_a_written_policy_says_when_it_sets_no_minimum(put, policy_of):
    path = put(log([1, 0], entry("accuracy", 0.5), metric="custom"))
    assert '"grade/custom" was not recomputed' in policy_of(path).read_text()


def perplexity(exponent):
    evidence = make_log([[exponent]], [entry("perplexity_per_token", 2.718281828459045**exponent)])
    evidence["samples"][0]["scores"]["grade"]["metadata"] = {"sum_log_probs": -exponent, "num_tokens": 1}
    return evidence


@pytest.mark.parametrize("make", [perplexity, lambda value: run([value]).claim(LOWER_IS_BETTER)])
def test_where_lower_is_better(put, policy_of, make):
    low, high = put(make(2)), put(make(3))
    assert [diff(*pair, max_drop=0).exit_code for pair in ((low, high), (high, low))] == [1, 0]
    assert (diff(low, high).runs[0].regressed, diff(low, high).runs[0].improved) == (1, 0)
    assert [verify(new, policy=policy_of(old)).exit_code for old, new in ((low, high), (high, low))] == [1, 0]


def test_a_changed_question_is_another_case(put):
    lines = answers([1, 0])
    lines[1] = make_line(1, {"q": "easier"}, "yes", [("Easier", {"until": []})], ["yes"], {"m": 1})
    result = diff(put(run([1, 0])), put(Run(t=lines)), require_same_cases=True)
    (pair,) = result.runs
    assert (result.exit_code, pair.shared, pair.dropped, pair.added, pair.improved) == (1, 1, 1, 1, 0)


@pytest.mark.parametrize(
    ("make", "other"), [(log, log([1, 1], metric="accuracy")), (run, Run(t=answers([1, 1], "kinder")))]
)
def test_scores_of_different_metrics_meet_no_condition(put, make, other):
    result = diff(put(make([1, 0])), put(other), max_drop=1, require_no_regressions=True)
    assert result.runs[0].changed == ("score_metric",)
    assert ["the new run does not have it" in gate["reason"] for gate in unmet(result)] == [True, True]


def test_the_score_of_a_cancelled_run_does_not_meet_max_drop(put):
    result = diff(put(log([1, 0])), put(log([1, 1]) | {"status": "cancelled"}), max_drop=1)
    assert (result.verified, result.exit_code) == (True, 2)


def test_equal_scores_are_not_put_down_to_chance(put, command):
    assert "unchanged" in command("diff", put(log([1, 0])), put(log([1, 0]))).out


def test_a_group_without_metrics_is_not_judged(put):
    path = put(with_heading())
    assert {each.name: each.score for each in verify(path).runs}["top"] is None
    assert (verify(path, min_score=0).ok, diff(path, path, max_drop=0).ok) == (True, True)
    assert [gate["job"] for gate in unmet(diff(put(grouped()), path, max_drop=1))] == ["top"]


def test_a_bound_on_an_unchecked_metric_is_unmet(put):
    path = put(log([1, 0], entry("custom", 0.9)))
    gates = unmet(verify(path, min_metric={"grade/custom": 0}, max_metric={"grade/custom": 1}))
    assert [("not recomputed" in gate["reason"], "cases" in gate) for gate in gates] == [(True, False)] * 2


def test_failed_cases_are_blamed_only_for_a_score_that_is_too_poor(put):
    path = put(log([1, 0], entry("stderr", 0.5)))
    result = verify(path, min_metric={"grade/mean": 1, "grade/stderr": 1}, max_metric={"grade/mean": 0})
    assert ["cases" in gate for gate in unmet(result)] == [True, False, False]


def test_of_many_runs_the_first_are_shown(put, command):
    evidence = Run(**{f"t{number}": answers([1, 0]) for number in range(14)})
    report = command("verify", put(evidence)).out
    assert "and 2 more runs; --json lists them" in report and "  t11 " in report


@each_format
def test_a_receipt(put, make):
    receipt = verify(put(make([1, 0])))
    assert verify(put(make([1, 0])), against=receipt).ok
    assert set(codes(verify(put(make([0, 1])), against=receipt))) == {"RECEIPT_CHANGED"}


def test_a_mixed_store_is_audited_twice(put, command, tmp_path):
    store, table, earlier = (tmp_path / name for name in ("store", "runs.csv", "earlier.jsonl"))
    path, _ = put(log([1, 0])), put(run([1, 1, 0, 1]))
    assert command("batch", store, "--jobs", 1, "--csv", table, "--output", earlier).exit_code == 0
    rows = csv.DictReader(table.read_text().splitlines())
    assert sorted((row["kind"], row["score"]) for row in rows) == [("inspect", "0.5"), ("lm-eval", "0.75")]
    same = command("batch", store, "--jobs", 1, "--against", earlier)
    assert (same.exit_code, "earlier results: 0 changed, 0 missing, 0 new" in same.out) == (0, True)
    path.write_bytes(as_eval(log([1, 1])))
    again = command("batch", store, "--jobs", 1, "--against", earlier)
    assert (again.exit_code, "HANDOFF_CHANGED: 1 handoff" in again.out + again.err) == (2, True)


@pytest.mark.parametrize(
    ("root", "patterns"),
    [
        (ROOT / "examples", ["inspect", "lm-eval"]),
        pytest.param(SHARED.resolve(), ["inspect/p*/*.eval", "lm-eval/p*/**/results_*"], marks=needs_shared),
    ],
    ids=["examples", "shared"],
)
def test_real_evidence_fits_the_schema_and_passes_its_own_policy(policy_of, root, patterns):
    validator, verified = jsonschema.Draft202012Validator(SCHEMA), 0
    for path in [path for pattern in patterns for path in root.glob(pattern)]:
        result = verify(path, allow_unchecked=True)
        validator.validate(result.to_dict())
        if result.verified:
            verified += 1
            assert verify(path, policy=policy_of(path, "--allow-unchecked")).ok, path
    assert verified >= 2
