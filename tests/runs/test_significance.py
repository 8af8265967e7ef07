"""The distributions, tests and intervals, against SciPy and statsmodels and in seeded simulations."""

import math
from random import Random

import numpy
import pytest
from scipy import stats
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.power import TTestPower

from bench import simulations
from stream_verify._core.case_values import RunningSums
from stream_verify._runs import differences, distributions
from stream_verify._runs.significance import figure_interval, holm, paired_test, share_interval


def of_counts(falls, rises, cases):
    rest = [1.0] * (cases - falls - rises)
    old, new = [1.0] * falls + [0.0] * rises + rest, [0.0] * falls + [1.0] * rises + rest
    return paired_test(differences.of_means(old, new))


def floats(count, seed=0):
    rng = Random(seed)
    return [[rng.gauss(3 - side / 4, 1) for _ in range(count)] for side in (0, 1)]


@pytest.mark.parametrize("degrees", [1, 2, 5, 30, 1_999, 2_000, 2_001, 100_000])
def test_students_distribution(degrees):
    for level in (0.01, 0.5, 0.9, 0.95, 0.999, 1 - 1e-9):
        expected = stats.t.isf((1 - level) / 2, degrees)
        assert distributions.student_critical_value(level, degrees) == pytest.approx(expected, rel=1e-10)
    assert distributions.student_quantile(0.8, degrees) == pytest.approx(stats.t.isf(0.8, degrees))
    for t in (-3, 0, 0.1, 2, 30):
        assert distributions.student_tail(t, degrees) == pytest.approx(
            stats.t.sf(t, degrees), rel=1e-8, abs=0
        )


def test_the_normal_and_binomial_distributions():
    assert distributions.normal_critical_value(0.95) == pytest.approx(stats.norm.isf(0.025), rel=1e-12)
    for trials in (1, 6, 50, 10_000):
        for least in (0, 1, trials // 3, trials // 2 + 1, trials, trials + 1):
            for chance in (0, 0.3, 0.5, 1):
                expected = stats.binom.sf(least - 1, trials, chance)
                assert distributions.binomial_tail(least, trials, chance) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(("falls", "rises"), [(5, 0), (3, 4), (30, 12), (450, 400)])
def test_0_and_1_get_the_exact_test(falls, rises):
    test = of_counts(falls, rises, 1_000)
    assert test.is_exact
    assert test.p_lower == pytest.approx(stats.binomtest(falls, falls + rises, alternative="greater").pvalue)
    both_sides = mcnemar([[0, falls], [rises, 0]], exact=True).pvalue
    assert min(2 * test.p_lower, 2 * test.p_higher, 1) == pytest.approx(both_sides)


@pytest.mark.parametrize("count", [6, 40, 3_000])
def test_other_values_get_students_t(count):
    old, new = floats(count)
    test = paired_test(differences.of_means(old, new))
    assert test.p_lower == pytest.approx(stats.ttest_rel(new, old, alternative="less").pvalue, rel=1e-8)
    assert test.interval() == pytest.approx(tuple(stats.ttest_rel(new, old).confidence_interval()))
    spread = numpy.std(numpy.subtract(new, old), ddof=1)
    power = TTestPower().power(test.detectable_drop(0.05) / spread, count, 0.05, alternative="larger")
    assert power == pytest.approx(0.8, abs=0.01)


def test_clusters_agree_with_a_regression():
    (old, new), clusters = floats(60), [case % 12 for case in range(60)]
    model = OLS(numpy.subtract(new, old), numpy.ones(60))
    fit = model.fit(cov_type="cluster", cov_kwds={"groups": clusters}, use_t=True)
    test = paired_test(differences.of_means(old, new, clusters))
    assert (test.units, test.standard_error) == (12, pytest.approx(fit.bse[0]))
    assert test.interval() == pytest.approx(tuple(fit.conf_int()[0]))
    assert 2 * min(test.p_lower, test.p_higher) == pytest.approx(fit.pvalues[0])


def ratio(sums):
    return sums[0] / sums[1]


@pytest.mark.parametrize("clusters", [None, [case % 5 for case in range(20)]])
def test_the_jackknife_leaves_out_one_unit_at_a_time(clusters):
    sides = numpy.random.default_rng(0).uniform(1, 2, (2, 20, 2))
    units = numpy.array(clusters or range(20))

    def difference(rows):
        return ratio(sides[1][rows].sum(0)) - ratio(sides[0][rows].sum(0))

    without = [difference(units != unit) for unit in set(units)]
    old, new = (RunningSums(2, side.ravel().tolist(), enumerate, ratio) for side in sides)
    test = paired_test(differences.of_sums(old, new, clusters))
    assert test.difference == pytest.approx(difference(units >= 0))
    assert test.standard_error == pytest.approx(numpy.std(without) * math.sqrt(len(without) - 1))


def test_a_metric_with_a_sum_for_each_case_is_jackknifed_in_blocks():
    calls = []

    def figure(sums):
        calls.append(None)
        return sum(sums.values())

    old, new = (
        RunningSums(2, [cell for case in range(3_000) for cell in (case, value)], lambda row: [row], figure)
        for value in (2, 1)
    )
    sample = differences.of_sums(old, new)
    assert (len(sample.values), sample.changed, len(calls)) == (200, 200, 402)
    assert paired_test(sample).difference == pytest.approx(-3_000)


def test_pooling_by_size_is_the_test_of_all_cases_and_otherwise_a_weighted_mean():
    small = differences.of_means([1, 1, 1, 1], [0, 0, 0, 1])
    large = differences.of_means([1] * 7 + [0], [0] * 4 + [1] * 4)
    by_size = paired_test(differences.pooled([(small, 4), (large, 8)]))
    assert (by_size.p_lower, by_size.interval()) == (
        of_counts(7, 1, 12).p_lower,
        of_counts(7, 1, 12).interval(),
    )
    assert paired_test(differences.pooled([(small, 1), (large, 1)])).difference == pytest.approx(-0.5625)


def test_holms_correction():
    p_values = [Random(seed).random() ** 4 for seed in range(57)] + [0.01, 0.01, 1]
    assert holm(p_values) == pytest.approx(list(multipletests(p_values, method="holm")[1]))


@pytest.mark.parametrize("cases", [6, 15])
def test_the_interval_of_0_and_1_covers_whatever_the_truth(cases):
    counts = [
        (falls, rises, cases - falls - rises)
        for falls in range(cases + 1)
        for rises in range(cases + 1 - falls)
    ]
    low, high = numpy.transpose([of_counts(falls, rises, cases).interval() for falls, rises, _ in counts])
    for falling in range(33):
        for rising in range(0, 33 - falling, 4):
            chances = stats.multinomial.pmf(
                counts, cases, numpy.divide([falling, rising, 32 - falling - rising], 32)
            )
            truth = (rising - falling) / 32
            assert chances[(low <= truth) & (truth <= high)].sum() >= 0.95


@pytest.mark.parametrize(
    ("old", "new"),
    [([1, 0] * 5, [1, 0] * 5), ([1] * 9, [0] * 9), ([0.75] * 6, [0.5] * 6), ([12345.6] * 7, [12345.6] * 7)],
)
def test_no_interval_has_zero_width(old, new):
    for clusters in (None, [case % 3 for case in range(len(old))]):
        test = paired_test(differences.of_means(old, new, clusters))
        low, high = test.interval()
        assert high - low > 0.3 and low <= test.difference <= high
        assert test.p_lower >= 0.5**test.units


def test_rounding_is_no_change():
    test = paired_test(differences.of_means([0.1 + 0.2] * 9, [0.3] * 9))
    assert (test.falls, test.p_lower) == (0, 1)


@pytest.mark.parametrize(("moved", "cases"), [(0, 6), (0, 200), (10, 200), (40, 200)])
def test_the_detectable_drop_of_0_and_1_is_detected(moved, cases):
    drop = of_counts(moved, moved, cases).detectable_drop(0.05)
    moving = max(2 * moved / cases, drop)
    chances = [(moving + drop) / 2, (moving - drop) / 2, 1 - moving]
    falls, rises, _ = numpy.random.default_rng(0).multinomial(cases, chances, 4_000).T
    assert 0.77 < numpy.mean(stats.binom.sf(falls - 1, falls + rises, 0.5) <= 0.05) < 0.93


def test_too_few_units_detect_nothing():
    assert of_counts(0, 0, 4).detectable_drop(0.05) is None
    assert paired_test(differences.of_means(*floats(20), [0, 1] * 10)).detectable_drop(0.05) is None


def test_the_interval_of_one_figure():
    for ones, cases in ((0, 6), (3, 10), (200, 200)):
        expected = tuple(stats.binomtest(ones, cases).proportion_ci(method="wilsoncc"))
        assert share_interval(ones, cases) == pytest.approx(expected)
        assert figure_interval([1.0] * ones + [0.0] * (cases - ones)) == share_interval(ones, cases)
    values = floats(30)[0]
    assert figure_interval(values) == pytest.approx(tuple(stats.ttest_1samp(values, 0).confidence_interval()))
    assert figure_interval([0.9, 1, 0.2, 0.8])[1] == 1
    assert figure_interval([0.5]) is figure_interval([0, 1], [7, 7]) is None


@pytest.mark.parametrize("model", simulations.MODELS)
def test_false_alarms_and_coverage(model):
    for cases, trials in ((6, 2_500), (30, 500)):
        tests = simulations.tests_of(model, cases, trials)
        most = 0.05 if model.startswith("0/1") else 0.075
        for tasks in simulations.TASKS:
            rate = simulations.false_alarms(tests, tasks)
            assert rate.share - 2 * rate.error <= most
        assert simulations.coverage(simulations.tests_of(model, cases, 300, 0.3), 0.3) >= 0.92


@pytest.mark.parametrize("model", ["0/1", "5 epochs", "ratings", "group", "clusters"])
def test_power(model):
    ours, exact = simulations.power(model, 10, 200, 0.8)
    assert ours >= 0.95 * exact and ours > 0.05
