"""Conditions and written policies, on runs with metrics."""

import pytest

from stream_verify import Policy
from stream_verify._core.facts import Facts
from stream_verify._core.findings import Findings
from stream_verify._core.runs import NOT_CHECKED, MetricFacts, RunSettings
from stream_verify._engine.api import request_from
from stream_verify._policy.pins import policy_lines
from stream_verify._runs.judging import group_run, judged, named_run
from tests.runs.made import IDENTITY, make_run

HALF_ERRORED = make_run({"acc": [1, None] * 5})


def judge(*runs, policy=None, **conditions):
    """The unmet gates, and the findings."""
    findings = Findings()
    requirements = request_from(conditions, policy).requirements
    _, gates, _ = requirements.judge(Facts("lm-eval", runs), "", 10, findings)
    return [gate for gate in gates if not gate.met], findings.shown()[0]


def passes(*runs, **conditions):
    return judge(*runs, **conditions) == ([], ())


@pytest.fixture
def policy_of(tmp_path):
    def policy_of(*runs, edit=str, **asked):
        text = "\n".join(policy_lines(Facts("lm-eval", runs), "", asked))
        (tmp_path / "policy.toml").write_text(edit(text))
        policy = Policy.load(tmp_path / "policy.toml")
        assert passes(*runs, policy=policy)
        return policy

    return policy_of


@pytest.mark.parametrize(
    ("conditions", "holds"),
    [
        ({"min_score": 0.51}, False),
        ({"min_score": 0.5}, True),
        ({"min_metric": {"acc": 0.51}}, False),
        ({"min_score": 1, "max_unscored": 0.5}, True),
        ({"min_score": 1, "max_unscored": 0.49}, False),
        ({"max_unscored": 0.49}, False),
        ({"min_cases": 6}, False),
        ({"min_cases": 5}, True),
        ({"require_resolved": True, "max_unscored": 1}, False),
        ({"min_resolution_rate": 0.1}, False),
    ],
)
def test_unscored_attempts_count_at_their_worst(conditions, holds):
    assert passes(HALF_ERRORED, **conditions) is holds


def test_against_a_ceiling_the_worst_is_1():
    run = make_run({"toxic": [0, 0, 0, None]})
    assert [passes(run, max_metric={"toxic": most}) for most in (0.24, 0.25)] == [False, True]


def test_an_unmet_gate_has_both_figures():
    ((gate,), _) = judge(HALF_ERRORED, min_score=0.9)
    assert gate.observed == 0.5
    assert "5 of 10 planned attempts are unscored" in gate.reason and "recorded 1" in gate.reason


def test_where_there_is_no_worst_no_bound_holds():
    run = make_run({"rating": [5, 4, None]})
    ((gate,), _) = judge(run, min_metric={"rating": -100})
    assert "no worst" in gate.reason
    assert passes(run, min_metric={"rating": 4.5}, max_unscored=0.5)


def test_unscored_attempts_are_no_assessed_attempts_unless_they_are_accepted():
    run = make_run({"acc": [[1, 1, 1], [1, None, None]]})
    assert [passes(run, min_attempts=3, max_unscored=share) for share in (None, 0.5)] == [False, True]
    assert not passes(make_run({"acc": [[1, 1, 1], [1, 1]]}), min_attempts=3, max_unscored=1)


def test_a_high_perplexity_meets_no_minimum_score():
    ((gate,), _) = judge(make_run({"perplexity": [30]}, lower=["perplexity"]), min_score=0.9)
    assert "--max-metric" in gate.reason


def test_a_run_that_declares_a_metric_and_has_no_figure_does_not_meet_it():
    without = named_run([MetricFacts("acc", None, None, NOT_CHECKED, "no figure")], name="other", **IDENTITY)
    assert not passes(make_run({"acc": [1]}), without, min_metric={"acc": 0})
    assert not passes(without, max_unscored=1)


def of_task(task, name, scorers, **how):
    return make_run(scorers, name=name, identity={"task": task, "job": name, "grader": "tests"}, **how)


@pytest.mark.parametrize("condition", ["min_metric", "max_metric"])
def test_a_run_does_not_pass_by_lacking_a_metric_that_another_run_of_its_task_has(condition):
    whole = of_task("t", "whole", {"acc": [1], "style": [1]})
    ((gate,), _) = judge(whole, of_task("t", "lacking", {"acc": [1]}), **{condition: {"style": 1}})
    assert (gate.job, gate.reason) == (
        "lacking",
        "it has no figure for it, though another run of its task has",
    )
    assert passes(whole, of_task("t", "lacking", {"acc": [1]}), **{condition: {"whole/style": 1}})
    assert passes(whole, of_task("u", "other", {"acc": [1, None]}), **{condition: {"style": 1}})


def test_nor_by_having_no_scored_attempt():
    runs = of_task("t", "whole", {"style": [1]}), of_task("u", "errored", {"mean": [None, None]})
    ((gate,), _) = judge(*runs, min_metric={"style": 1})
    assert (gate.job, "2 of 2 planned attempts are unscored" in gate.reason) == ("errored", True)


def test_a_run_whose_score_is_absent_is_not_held_to_another_tasks_metric():
    other = of_task("u", "other", {"never": [None, None], "mean": [1, 1]})
    assert other.cases_scored == 0
    assert passes(of_task("t", "whole", {"style": [1]}), other, min_metric={"style": 1})


def test_a_limit_on_a_metrics_unscored_share_is_not_met_by_having_no_values():
    whole, limit = of_task("t", "whole", {"style": [1]}), {"style": 0}
    header_only = named_run([MetricFacts("style", 1, None, NOT_CHECKED)], name="bare", **IDENTITY)
    assert passes(whole, max_unscored_in=limit)
    assert judge(header_only, max_unscored_in=limit)[0][0].reason == "its attempts are not recorded"
    ((gate,), _) = judge(whole, of_task("t", "lacking", {"acc": [1]}), max_unscored_in=limit)
    assert gate.job == "lacking"


def test_nor_by_losing_all_the_cases_that_a_metric_is_about():
    by_topic = of_task("t", "whole", {"law": [1]}, scope=[0])
    assert passes(by_topic, of_task("u", "other", {"art": [1, 1]}), min_metric={"law": 1})
    runs = by_topic, of_task("u", "other", {"art": [1, None]})
    assert [passes(*runs, min_metric={"law": 1}, max_unscored=share) for share in (None, 0.5)] == [
        False,
        True,
    ]


def test_a_category_with_no_case_keeps_a_maximum_and_no_minimum():
    some = of_task("t", "some", {"refused": [1, 0]})
    (share,) = some.metrics
    some.metrics = (share._replace(values=share.values._replace(category_of="frequency/")),)
    runs = some, of_task("t", "none", {"answered": [1, 1]})
    assert [passes(*runs, **{key: {"refused": 0.5}}) for key in ("max_metric", "min_metric")] == [True, False]


def test_the_order_of_a_sum_does_not_decide_a_minimum_score():
    run = make_run({"acc": [0.7] * 3})
    assert run.score < 0.7
    assert [passes(run, min_score=least) for least in (0.7, 0.7 + 1e-12)] == [True, False]


def test_a_run_is_not_resolved_while_a_metric_has_no_values_to_read():
    def run(**facts):
        made = make_run({"acc": [1]})
        made.metrics += (MetricFacts("strict", None, None, NOT_CHECKED, "no figure", **facts),)
        return judged(made, {})

    gates, _ = judge(run(), require_resolved=True, min_resolution_rate=0.5)
    assert [gate.reason for gate in gates] == ['the cases have no values that can be read for "strict"'] * 2
    assert run(is_quality=False).resolved and run(direction="lower").resolved


def test_directions():
    run = make_run({"right": [1], "toxic[0]": [0]})
    assert [passes(run, require_resolved=True, lower_is_better=names) for names in ([], ["*ic[0]"])] == [
        False,
        True,
    ]
    in_policy = {"version": 1, "lm-eval": {"runs": {"run": {"lower_is_better": ["toxic[0]"]}}}}
    assert passes(run, require_resolved=True, policy=Policy(in_policy))
    assert [finding.code for finding in judge(run, lower_is_better=["tox"])[1]] == ["DIRECTION_UNUSED"]
    with pytest.raises(ValueError, match="both lower and higher"):
        judge(run, lower_is_better=["right"], higher_is_better=["*"])


def test_a_written_policy_holds_every_metric_and_the_share_unscored(policy_of):
    def run(first, second, third):
        return make_run({"first": first, "second": second, "loss": third}, lower=["loss"])

    policy = policy_of(run([1, 0], [1, 0], [2, 2]))
    assert passes(run([1, 1], [1, 0], [2, 1]), policy=policy)
    for worse in (run([1, 1], [0, 0], [2, 2]), run([1, 1], [1, 1], [2, 3]), run([1, None], [1, 0], [2, 2])):
        assert not passes(worse, policy=policy)


def test_what_one_metric_lacked_does_not_excuse_another(policy_of):
    policy = policy_of(make_run({"judge": [1, None], "exact": [1, 0]}))
    assert passes(make_run({"judge": [None, 1], "exact": [1, 1]}), policy=policy)
    ((gate,), _) = judge(make_run({"judge": [1, None], "exact": [1, None]}), policy=policy)
    assert (gate.name, gate.required, gate.observed) == ("max_unscored_in", {"exact": 0}, 0.5)
    assert "no such metric" in judge(HALF_ERRORED, max_unscored_in={"ac": 1})[0][0].reason
    with pytest.raises(ValueError, match="a share from 0 to 1"):
        judge(HALF_ERRORED, max_unscored_in={"acc": 50})


def test_a_limit_on_unscored_attempts_names_the_metric_that_is_past_it():
    run = make_run({"all": [1, 1, 1, None]})
    run.metrics += (run.metrics[0]._replace(name="law", planned=2),)
    ((gate,), _) = judge(run, max_unscored=0.3)
    assert (gate.observed, gate.reason) == (0.5, '1 of 2 planned attempts is unscored in "law"')


def test_a_metric_with_no_direction_is_pinned_both_ways(policy_of):
    def run(*values):
        made = make_run({"share": list(values)})
        made.metrics = (made.metrics[0]._replace(direction=None),)
        return made

    assert [passes(run(*each), policy=policy_of(run(1, 0))) for each in ((0, 0), (1, 1))] == [False, False]
    assert passes(run(1, 1), policy=policy_of(make_run({"share": [1, 0]}), higher_is_better=("share",)))


def test_a_run_with_unscored_attempts_passes_its_own_policy(policy_of):
    policy_of(make_run({"rating": [[5, None], [4, 4], [None, None]]}, missing=4))


def test_the_questions_are_pinned(policy_of):
    policy = policy_of(make_run({"acc": [1, 1]}, questions="ab"))
    assert passes(make_run({"acc": [1, 1]}, questions="ba"), policy=policy)
    (finding,) = judge(make_run({"acc": [1, 1]}, questions="ac"), policy=policy)[1]
    assert "--expect-question-set" in finding.message


def with_settings(grader, candidate):
    return make_run({"acc": [1]}, identity={"settings": RunSettings(grader, candidate)})


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ({}, {"match.location": "any"}, 'match.location is "any", not unset'),
        ({"a": 1}, {"a": 1, "b": True}, "b is true, not unset"),
        ({"a": 1, "é": 0.5}, {"a": 2, "é": 0.5}, "a is 2, not 1"),
        ({"a": False}, {}, "a is unset, not false"),
    ],
)
def test_any_change_to_the_grader_is_named(policy_of, old, new, says):
    (finding,) = judge(with_settings(new, {}), policy=policy_of(with_settings(old, {})))[1]
    assert (finding.code, says in finding.message) == ("NOT_EXPECTED", True)


def test_a_policy_says_which_settings_it_cannot_hold():
    lines = policy_lines(Facts("lm-eval", (with_settings({"a": "(hidden)", "b": 1}, {}),)), "", {})
    assert ["goes unseen" in line for line in lines if line.startswith("expect_grader_")] == [True, False]


def test_the_candidate_is_free_until_a_line_is_uncommented(policy_of):
    old, new = with_settings({}, {"shots": 3, "seed": 1}), with_settings({}, {"shots": 0, "seed": 2})
    assert passes(new, policy=policy_of(old))
    policy = policy_of(
        old, edit=lambda text: text.replace('# expect_settings."shots"', 'expect_settings."shots"')
    )
    assert [finding.message.partition(": ")[2] for finding in judge(new, policy=policy)[1]] == [
        "shots is 0, not 3"
    ]


def test_a_task_that_left_its_group_is_named(policy_of):
    easy, hard = (make_run({"acc": [1]}, name=name) for name in ("easy", "hard"))
    whole, smaller = (group_run([], tasks, name="all", **IDENTITY) for tasks in ([easy, hard], [easy]))
    (finding,) = judge(smaller, easy, hard, policy=policy_of(whole, easy, hard))[1]
    assert 'it lacks "hard"' in finding.message
    assert "no group" in judge(easy, expect_members=[])[1][0].message


@pytest.mark.slow
def test_a_policy_for_10_000_tasks_is_accepted(policy_of):
    settings = RunSettings({f"option.{number}": "x" * 40 for number in range(8)}, {"shots": 5})
    one = make_run({"a": [1], "b": [1]}, questions="q", identity={"settings": settings})
    runs = [type(one)(**vars(one) | {"name": f"task {number}"}) for number in range(10_000)]
    assert not passes(*runs[1:], policy=policy_of(*runs))
