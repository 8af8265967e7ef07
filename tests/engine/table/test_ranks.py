"""Ranks against the statistics of `diff`, and against chance."""

import random
from array import array
from itertools import combinations

import pytest

from stream_verify._engine.table.ranks import ALPHA, Column, _gain, _test, rank
from stream_verify._engine.table.scores import Scores, mean_of_runs
from stream_verify._runs import differences
from stream_verify._runs.significance import holm, paired_test, sign_test


def bits(values):
    return Scores(len(values), int("".join(str(int(value)) for value in values), 2))


def draw(rng, kind, cases, skill):
    if kind == "shares":
        return Scores(cases, array("d", (min(1, rng.random() * 2 * skill) for _ in range(cases))))
    scores = bits([rng.random() < skill for _ in range(cases)])
    return scores if kind == "bits" else Scores(cases, scores.numbers(), [case % 17 for case in range(cases)])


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
    assert rank({"t": Column({"t": 1}, list(scores))}, scores) == {"t": expected}
    assert 10 < sum(expected.values()) < 10 + sum(p <= ALPHA for p in p_values)


def test_equal_models_are_seldom_ranked_apart():
    rng, models, alarms = random.Random(1), list("abcdefgh"), 0
    for _ in range(300):
        scores = {
            model: {"a": draw(rng, "bits", 30, 0.6), "b": draw(rng, "bits", 80, 0.4)} for model in models
        }
        alarms += max(rank({0: Column({"a": 0.5, "b": 0.5}, models)}, scores)[0].values()) > 1
    assert alarms <= 300 * ALPHA * 1.5


def test_several_runs_count_as_their_mean():
    assert list(mean_of_runs([bits([0, 1, 1]), bits([0, 0, 1])]).numbers()) == [0, 0.5, 1]
