"""Ranks against the statistics of `diff`, and against chance."""

import random
from array import array
from itertools import combinations

import pytest

from stream_verify._core.case_values import CaseValues, RunningSums
from stream_verify._engine.table.ranks import ALPHA, RankedColumn, _gain, _test, rank
from stream_verify._engine.table.scores import CaseScores, mean_of_runs, scores_of
from stream_verify._runs import differences
from stream_verify._runs.significance import holm, paired_test, sign_test


def bits(values):
    return CaseScores(len(values), int("".join(str(int(value)) for value in values), 2))


def draw(rng, kind, cases, skill):
    if kind == "shares":
        return CaseScores(cases, array("d", (min(1, rng.random() * 2 * skill) for _ in range(cases))))
    scores = bits([rng.random() < skill for _ in range(cases)])
    return (
        scores
        if kind == "bits"
        else CaseScores(cases, scores.numbers(), [case % 17 for case in range(cases)])
    )


@pytest.mark.parametrize("kind", ["bits", "shares", "clusters"])
@pytest.mark.parametrize("sizes", [(60,), (50, 50), (40, 90, 200)])
@pytest.mark.parametrize("seed", range(4))
def test_the_test_from_sums_is_the_one_that_diff_makes(kind, sizes, seed):
    rng = random.Random(seed)
    pairs = {
        str(at): (draw(rng, kind, size, 0.5), draw(rng, kind, size, 0.6)) for at, size in enumerate(sizes)
    }
    gains = {task: _gain(*pair, sign_test) for task, pair in pairs.items()}
    difference, p = _test(gains, dict.fromkeys(pairs, 1 / len(pairs)), sign_test)

    parts = [
        (differences.of_means(old.numbers(), new.numbers(), old.clusters), 1) for old, new in pairs.values()
    ]
    expected = paired_test(differences.pooled(parts))
    assert difference == pytest.approx(expected.difference)
    assert p == pytest.approx(expected.p_higher if difference > 0 else expected.p_lower)


def test_a_rank_counts_the_models_that_are_better_after_the_correction():
    rng = random.Random(3)
    scores = {f"m{at}": {"t": draw(rng, "bits", 150, 0.3 + at / 20)} for at in range(10)}
    pairs = list(combinations(scores, 2))
    tests = [
        paired_test(differences.of_means(*(scores[model]["t"].numbers() for model in pair))) for pair in pairs
    ]
    p_values = [min(1, 2 * min(test.p_lower, test.p_higher)) for test in tests]
    expected = dict.fromkeys(scores, 1)
    for pair, test, adjusted in zip(pairs, tests, holm(p_values), strict=True):
        expected[pair[test.difference < 0]] += adjusted <= ALPHA
    assert rank({"t": RankedColumn({"t": 1}, list(scores))}, scores) == {"t": expected}
    assert 10 < sum(expected.values()) < 10 + sum(p <= ALPHA for p in p_values)


def test_equal_models_are_seldom_ranked_apart():
    rng, models, alarms = random.Random(1), list("abcdefgh"), 0
    for _ in range(300):
        scores = {
            model: {"a": draw(rng, "bits", 30, 0.6), "b": draw(rng, "bits", 80, 0.4)} for model in models
        }
        alarms += max(rank({0: RankedColumn({"a": 0.5, "b": 0.5}, models)}, scores)[0].values()) > 1
    assert alarms <= 300 * ALPHA * 1.5


def test_several_runs_count_as_their_mean():
    assert list(mean_of_runs([bits([0, 1, 1]), bits([0, 0, 1])]).numbers()) == [0, 0.5, 1]


def test_a_few_cases_on_a_continuous_scale_are_tested_as_diff_tests_them():
    old, new = ([0.1, 0.2], [0.3, 0.2, 0.1]), ([0.5, 0.62], [0.91, 0.83, 0.69])
    scores = {
        model: {task: CaseScores(len(values), values) for task, values in zip("ab", tasks, strict=True)}
        for model, tasks in (("old", old), ("new", new))
    }
    pooled = differences.pooled((differences.of_means(*pair), 1) for pair in zip(old, new, strict=True))
    assert 2 * paired_test(pooled).p_higher < ALPHA < 2 * 0.5**5
    assert rank({0: RankedColumn({"a": 0.5, "b": 0.5}, list(scores))}, scores) == {0: {"old": 2, "new": 1}}


@pytest.mark.parametrize("tasks", ["a", "ab"])
@pytest.mark.parametrize("changed", [2, 4, 50])
def test_a_figure_that_is_no_mean_needs_as_many_changed_cases_as_in_diff(tasks, changed):
    def summed(gain):
        cells = [cell for case in range(100) for cell in (case % 2 + gain * (case < changed), 2.0 + case % 3)]
        return RunningSums(2, cells, enumerate, lambda sums: sums[0] / sums[1])

    def scores(sums):
        values = CaseValues("m", range(100), None, None, sums=sums)
        return scores_of(values, differences.pseudo_values(sums), range(100), is_higher_better=True)

    gain = _gain(scores(summed(0)), scores(summed(1)), sign_test)
    _, p = _test(dict.fromkeys(tasks, gain), dict.fromkeys(tasks, 1 / len(tasks)), sign_test)
    sample = differences.of_sums(summed(0), summed(1))
    assert p == pytest.approx(paired_test(differences.pooled((sample, 1) for _ in tasks)).p_higher)
