"""Every metric is compared, and none can be escaped."""

import statistics
from dataclasses import replace

import pytest
from scipy import stats

from stream_verify._core.case_values import RunningSums
from stream_verify._core.runs import AGREES, MetricFacts
from tests.policy.diff.made import GATES, Scored, compare, grouped, made

each_gate = pytest.mark.parametrize("gate", GATES, ids=lambda gate: next(iter(gate)))
ONES, ZEROS = "1" * 12, "0" * 12
STRICT = [{"max_plausible_drop": 0.5} if "max_plausible_drop" in gate else gate for gate in GATES]
each_strict_gate = pytest.mark.parametrize("gate", STRICT, ids=lambda gate: next(iter(gate)))


def f1(guesses):
    """Of guesses at labels that are 1, 0, 1, 0 and so on."""
    pairs = [(1 - case % 2, int(guess)) for case, guess in enumerate(guesses)]
    cells = [cell for gold, guess in pairs for cell in (2 * gold * guess, gold + guess)]
    sums = RunningSums(2, cells, enumerate, lambda sums: sums[0] / sums[1] if sums[1] else 0.0)
    return {"f1": Scored(guesses, options={"sums": sums, "aggregate": None})}


def figure_only(run, figure, **facts):
    metric = MetricFacts("acc", figure, figure, AGREES, direction="higher", **facts)
    return replace(run, metrics=(metric,))


@each_strict_gate
def test_the_second_metric_is_judged_unless_others_are_chosen(gate):
    old, new = {"first": ONES, "second": ONES}, {"first": ONES, "second": ZEROS}
    assert "second" in compare(old, new, **gate).why
    assert not compare(old, new, metric=["first", "task/s*"], **gate).met
    chosen = compare(old, new, metric="f*", **gate)
    assert (chosen.met, chosen.runs[0].regressed, chosen.runs[0].metrics[1].difference) == (True, 0, -1)
    assert 'the nearest is "second"' in compare(old, new, metric=["first", "secnod"], **gate).why


@each_gate
@pytest.mark.parametrize(
    ("second", "words"),
    [
        ({}, "does not have it"),
        ({"Second": ONES}, "does not have it"),
        ({"second": Scored(ONES, recorded=1.0)}, "not checked in the new run"),
        ({"second": "-" * 12}, "no figure"),
    ],
)
def test_a_metric_cannot_vanish(gate, second, words):
    old = {"first": ONES, "second": ONES}
    assert words in compare(old, {"first": ONES} | second, allow_change="grader", **gate).why


@each_strict_gate
def test_the_old_direction_counts(gate):
    assert not compare(ONES, {"acc": Scored(ZEROS, "lower")}, **gate).met
    assert compare({"acc": Scored(ONES, "lower")}, ZEROS, **gate).met


@each_strict_gate
def test_without_a_direction_any_change_is_for_the_worse(gate):
    for old, new in ((ONES, ZEROS), (ZEROS, ONES)):
        result = compare({"acc": Scored(old, None)}, new, **gate)
        assert (result.met, result.metric.p_value) == (False, 2 * 0.5**12)
    assert compare({"acc": Scored(ONES, None)}, ONES, **gate).met


def test_a_category_that_does_not_occur_has_a_share_of_0():
    def shares(labels):
        run = made({label: Scored([each == label for each in labels], None) for label in sorted(set(labels))})
        metrics = (each._replace(values=each.values._replace(category_of="kind")) for each in run.metrics)
        return replace(run, metrics=tuple(metrics))

    gate = {"require_no_significant_drop": True}
    assert compare(shares("aaaaaaaaab"), shares("aaaaaaaaac"), **gate).met
    result = compare(shares("aabbccddee"), shares("zzzzzzzzzz"), **gate)
    assert result.why.startswith('"z" went from 0 to 1')


@each_gate
def test_what_was_not_checked_earns_nothing(gate):
    own = {"own": Scored(ONES, recorded=0.9)}
    assert "no metric was recomputed" in compare(own, own, **gate).why
    assert compare(own | {"acc": ONES}, own | {"acc": ONES}, **gate).met
    assert (
        "was not checked"
        in compare(own | {"acc": ONES}, own | {"acc": ONES}, metric=["own", "acc"], **gate).why
    )


def test_a_recorded_drop_fails_though_it_was_not_checked():
    old, new = ({"acc": ONES, "own": Scored(ONES, recorded=figure)} for figure in (0.9, 0.1))
    assert "0.9 to 0.1 as recorded" in compare(old, new, max_drop=0.5).why
    assert not compare(old, new, require_no_regressions=True).met


def test_added_metrics_and_tasks_do_not_thin_out_alpha():
    new = made({"acc": "0000011111"} | {f"m{n}": "1" * 10 for n in range(5)})
    result = compare("1" * 10, [new, made("11", name="more")], require_no_significant_drop=True)
    assert (result.met, result.metric.adjusted_p_value) == (False, 1 / 32)


def test_alpha_is_shared_by_all_tests():
    old = [made("1" * 10, name=name) for name in "ab"]
    new = [made("0000011111", name="a"), old[1]]
    assert compare(old, new, require_no_significant_drop=True).met
    assert not compare(old, new, require_no_significant_drop=True, alpha=0.0625).met
    assert not compare(old, new, require_no_significant_drop=True, metric="a/*").met


@each_strict_gate
@pytest.mark.parametrize(("direction", "best"), [("higher", "1"), ("lower", "0")])
def test_unscored_attempts_count_at_their_worst(gate, direction, best):
    old, new = {"acc": Scored(best * 12, direction)}, best * 6 + "-" * 6
    result = compare(old, new, **gate)
    assert (result.met, result.metric.new, result.metric.new_as_scored) == (False, 0.5, int(best))
    assert not compare(old, new, max_unscored=0.49, **gate).met
    accepted = compare(old, new, max_unscored=0.5, **gate)
    assert (accepted.met, accepted.metric.cases, accepted.metric.left_out) == (True, 6, 6)


def test_added_cases_do_not_thin_out_the_unscored_ones():
    assert not compare("1111", "11--" + "1" * 96, max_drop=0, max_unscored=0.05).met


def test_an_unscored_epoch_counts_at_its_worst():
    result = compare(made("111111", epochs=3), made("1--11-", epochs=3), max_drop=0.4)
    assert (result.met, result.metric.new, result.metric.unscored) == (False, 0.5, 2)


def test_a_case_without_an_old_value_is_left_out():
    result = compare("11-1", "1101", max_drop=0)
    assert (result.met, result.metric.cases, result.metric.left_out) == (True, 3, 1)


@each_gate
def test_an_unscored_rating_has_no_worst(gate):
    result = compare("35" * 9, "-5" + "35" * 8, **gate)
    assert ("no worst value" in result.why, result.runs[0].regressed) == (True, 1)
    assert compare("35" * 9, "-5" + "35" * 8, max_unscored=0.1, **gate).met


def test_attempts_are_averaged_first():
    result = compare(made("111011", epochs=2), made("001000", epochs=2))
    assert (result.metric.cases, result.metric.p_value, result.runs[0].regressed) == (3, 0.25, 2)


def test_more_attempts_at_an_easy_case_gain_nothing():
    weighted = {"weighs_attempts": True}
    old = made({"acc": Scored("11", options=weighted)})
    new = made({"acc": Scored("1111111110", options=weighted)}, ids=[0] * 9 + [1])
    assert compare(old, new).metric.new == 0.5


def test_only_the_old_runs_clusters_can_excuse_a_drop():
    def run(numbers, clusters):
        return made({"acc": Scored(numbers, options={"clusters": clusters})})

    passages, before, after = [case // 20 for case in range(100)], "1" * 60 + "0" * 40, "0" * 40 + "1" * 60
    after, gate = after[:80] + "0" * 20, {"require_no_significant_drop": True}
    both = compare(run(before, passages), run(after, passages), **gate)
    assert (both.met, both.metric.clusters) == (True, 5)
    assert compare(run(before, passages), after, **gate).metric == both.metric
    for unscored in (after, after[:-1] + "-"):
        only_new = compare(before, run(unscored, passages), **gate)
        assert (only_new.met, only_new.metric.clusters) == (False, None)
        assert only_new.metric.interval[0] < -0.7  # They still widen the interval.
    assert "1 cluster is too few" in compare(run(before, [0] * 100), before, **gate).why


@pytest.mark.parametrize("gate", GATES[:2])
def test_one_case_gives_no_test(gate):
    assert "1 case is too few" in compare("1", "1", **gate).why


def test_a_metric_of_one_cluster_does_not_fail_the_others():
    old, new = (
        {"acc": ONES, "topic": Scored(each, options={"clusters": [0] * 12})}
        for each in (ONES, "0" + ONES[1:])
    )
    assert compare(old, new, require_no_significant_drop=True).met


def test_a_metric_that_cannot_be_compared_takes_no_part_in_the_correction():
    result = compare({"rating": "35" * 6, "acc": ONES}, {"rating": "-5" + "35" * 5, "acc": ZEROS})
    assert [each.adjusted_p_value for each in result.runs[0].metrics] == [None, 0.5**12]


def test_a_metric_that_is_no_mean_is_recomputed_on_the_shared_cases():
    old, new = f1("10" * 10), f1("01" * 5 + "10" * 25)
    result = compare(old, new, require_no_regressions=True, require_no_significant_drop=True)
    assert (result.metric.old, result.metric.new, result.metric.test) == (1, 0.5, "jackknife")
    assert (result.metric.regressed, [gate.met for gate in result.gates]) == (None, [False, False])
    same = compare(old, old, require_no_regressions=True)
    assert same.met and same.metric.interval[0] < 0 < same.metric.interval[1]


def test_a_median_is_tested_by_its_cases():
    old, new = (
        {"m": Scored(each, options={"aggregate": statistics.median})} for each in ("5559876", "4421235")
    )
    metric = compare(old, new).metric
    expected = stats.ttest_rel(*([*map(int, each)] for each in ("4421235", "5559876")), alternative="less")
    assert (metric.difference, metric.p_value) == (-3, pytest.approx(expected.pvalue))
    assert "no mean" in metric.notes[0]


def test_a_figure_without_values():
    old, new = figure_only(made(ONES), 0.8), figure_only(made(ONES), 0.7)
    assert compare(old, new, max_drop=0.1).met
    assert "has no test" in compare(old, new, require_no_significant_drop=True).why
    assert "has no interval" in compare(old, old, max_plausible_drop=1).why
    assert "shared cases alone" in compare(old, figure_only(made(ONES + "1"), 0.9), max_drop=1).why
    assert "no worst" in compare(old, figure_only(made(ONES), 0.9, planned=12, unscored=1), max_drop=1).why
    assert not compare(
        old, figure_only(made(ONES), 0.9, planned=12, unscored=6, lowest=0.45), max_drop=0.1
    ).met


def test_values_too_large_to_test_meet_nothing():
    old, new = ({"acc": [1e308 * sign, -1e308 * sign, 0]} for sign in (1, -1))
    assert not compare(old, new, max_plausible_drop=1e300).met


def test_one_huge_gain_does_not_hide_a_regression():
    assert compare({"acc": [1, 0.3, 1]}, {"acc": [0, 0.1 + 0.2, 1e15]}).runs[0].regressed == 1


def test_a_group_pools_its_tasks():
    old, new = (grouped(*(made(each, name=f"t{n}") for n in range(8))) for each in (ONES, "000" + ONES[3:]))
    result = compare(old, new, require_no_significant_drop=True)
    assert [gate.job for gate in result.gates if not gate.met] == ["all"]
    assert (result.metric.p_value, result.metric.test, result.metric.cases) == (0.5**24, "exact", 96)
    assert not compare(old, new, require_no_regressions=True, metric="all/acc").met


def test_a_group_keeps_its_old_weights_and_its_tasks_faults():
    small, large = made("11", name="small"), made(ONES, name="large")
    old = grouped(small, large, by_size=False)
    assert compare(old, grouped(made("00", name="small"), large)).metric.new == 0.5
    assert compare(old, grouped(made("1-", name="small"), large)).metric.new == 0.75
    renamed = grouped(made({"other": "11"}, name="small"), large)
    assert 'compared in "small"' in compare(old, renamed, max_drop=1, metric="all/acc").why


def test_a_group_with_little_to_pool():
    task, other = made(ONES, name="task"), made(ONES, name="other")
    (group, _), gate = grouped(task), {"max_drop": 0, "metric": "all/*", "allow_change": "cases"}
    assert "does not have it" in compare([group, task], [replace(group, metrics=()), task], **gate).why
    assert "nothing to judge" in compare([group, task], grouped(other, outside=[task]), **gate).why
    assert not compare([figure_only(group, 0.8), task], [figure_only(group, 0.7), task], **gate).met
    unchecked = grouped(made({"acc": Scored(ONES, recorded=1.0)}, name="task"))
    assert 'not checked in "task"' in compare(unchecked, unchecked, **gate).why


def test_no_case_has_a_value_in_both_runs():
    assert "no case has a value" in compare("11--", "--11", max_drop=1, max_unscored=1).why


def test_the_largest_changes_are_listed_first():
    (run,) = compare({"a": "55555", "b": "11111"}, {"a": "41635", "b": "11111"}, max_cases=2).runs
    assert [(case.change, case.case_id, case.new) for case in run.cases] == [
        ("regressed", 1, 1),
        ("regressed", 3, 3),
        ("improved", 2, 6),
    ]
    assert ([case.case_id for case in run.regressed_cases], run.regressed) == ([0, 1], 3)
