"""The shared statistics, against NumPy, SciPy and statsmodels."""

import math

import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from stream_verify._runs import statistics

NUMBERS = st.lists(st.integers(-1000, 1000).map(lambda number: number / 8), min_size=2, max_size=30)


@given(NUMBERS)
def test_variance_and_standard_error(numbers):
    assert statistics.variance(numbers) == pytest.approx(numpy.var(numbers, ddof=1))
    assert statistics.variance(numbers, of_sample=False) == pytest.approx(numpy.var(numbers))
    assert statistics.standard_error(numbers) == pytest.approx(
        numpy.std(numbers, ddof=1) / len(numbers) ** 0.5
    )


@given(st.lists(NUMBERS, min_size=1, max_size=4))
def test_a_mean_of_means(groups):
    means, sizes = list(map(numpy.mean, groups)), list(map(len, groups))
    errors = list(map(statistics.standard_error, groups))
    assert statistics.weighted_mean(means, sizes) == pytest.approx(numpy.concatenate(groups).mean(), abs=1e-9)
    within = sum(numpy.var(group) * len(group) for group in groups) / (sum(sizes) - len(groups))
    assert statistics.pooled_error(errors, sizes) == pytest.approx(math.sqrt(within / sum(sizes)))
    plain = numpy.linalg.norm(errors) / len(groups)
    assert statistics.error_of_plain_mean(errors) == pytest.approx(plain)


@pytest.mark.parametrize(("ones", "count"), [(0, 5), (1, 2), (7, 20), (20, 20)])
def test_a_share(ones, count):
    share, z = ones / count, stats.norm.ppf(0.95)
    values = [1] * ones + [0] * (count - ones)
    assert statistics.error_of_share(share, count) == pytest.approx(statistics.standard_error(values))
    ends = [statistics.wilson_bound(share, count, side * z) for side in (-1, 1)]
    assert ends == pytest.approx(proportion_confint(ones, count, alpha=0.1, method="wilson"))


def test_too_little_gives_no_figure_and_does_not_raise():
    figures = statistics.mean([]), statistics.weighted_mean([1], [0]), statistics.error_of_share(1, 1)
    assert all(map(math.isnan, (*figures, statistics.standard_error([1]), statistics.pooled_error([0], [1]))))
    assert (statistics.variance([1]), statistics.divide(-1, 0)) == (0, -math.inf)
