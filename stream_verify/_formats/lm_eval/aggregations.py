"""How lm-eval turns the values on a task's lines into one figure."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence
from operator import eq
from typing import Any, NamedTuple

from stream_verify._formats.lm_eval.results import Task

Numbers = Sequence[float]

# What reading a value of another shape than expected can raise
WRONG_SHAPE = (TypeError, ValueError, LookupError, AttributeError, OverflowError)
_BOOLEANS = {"True": 1.0, "False": 0.0}


class Aggregation(NamedTuple):
    read: Callable[[Any], tuple[float, float]]  # one line's value, as two numbers
    total: Callable[[Numbers, Numbers], float]  # from the first and the second number of every line
    scores_one_line: bool = True  # whether the total of a single line means anything
    tolerance: float = 0  # absolute, for values that were rounded when they were written


def number(value: Any) -> float:
    """lm-eval writes responses, and before 0.4.13 some NumPy values, as strings."""
    return _BOOLEANS[value] if value in _BOOLEANS else float(value)


def divide(dividend: float, divisor: float) -> float:
    """As NumPy does it: by zero gives an infinity or NaN."""
    return dividend / divisor if divisor else dividend * math.inf


def mean(values: Numbers, _: Numbers = ()) -> float:
    return divide(sum(values), len(values))


def stderr_of_mean(values: Numbers) -> float:
    centre, count = mean(values), len(values)
    return math.sqrt(divide(sum((value - centre) * (value - centre) for value in values), count - 1) / count)


def _single(value: Any) -> tuple[float, float]:
    return number(value), 1.0


def _pair(value: Any) -> tuple[float, float]:
    if type(value) is not list:
        raise TypeError
    first, second = value
    return number(first), number(second)


def _binary_labels(value: Any) -> tuple[float, float]:
    labels = _pair(value)
    if not {0, 1}.issuperset(labels):
        raise ValueError
    return labels


def _squared_error(value: Any) -> tuple[float, float]:
    gold, printed = value
    chances = printed.strip("[]").split() if type(printed) is str else printed
    return sum((number(chance) - (k == number(gold))) ** 2 for k, chance in enumerate(chances)), 1.0


def _perplexity(likelihoods: Numbers, weights: Numbers) -> float:
    try:
        return math.exp(-divide(sum(likelihoods), sum(weights)))
    except OverflowError:
        return math.inf


def _bits_per_byte(likelihoods: Numbers, sizes: Numbers) -> float:
    return -divide(sum(likelihoods), sum(sizes)) / math.log(2)


def _f1(golds: Numbers, predictions: Numbers) -> float:
    positives = sum(golds) + sum(predictions)
    return 2 * sum(map(min, golds, predictions)) / positives if positives else 0.0


def _matthews(golds: Numbers, predictions: Numbers) -> float:
    count, gold_counts, predicted_counts = len(golds), Counter(golds), Counter(predictions)
    by_chance = sum(size * predicted_counts[label] for label, size in gold_counts.items())
    spreads = (
        count**2 - sum(size**2 for size in sizes.values()) for sizes in (gold_counts, predicted_counts)
    )
    divisor = math.sqrt(math.prod(spreads))
    return (sum(map(eq, golds, predictions)) * count - by_chance) / divisor if divisor else 0.0


AGGREGATIONS = {
    "mean": Aggregation(_single, mean),
    "nanmean": Aggregation(_single, lambda values, _: mean([x for x in values if not math.isnan(x)])),
    "median": Aggregation(_single, lambda values, _: sorted(values)[len(values) // 2]),
    "perplexity": Aggregation(_single, _perplexity),
    "weighted_perplexity": Aggregation(_pair, _perplexity),
    "bits_per_byte": Aggregation(_pair, _bits_per_byte),
    "f1": Aggregation(_binary_labels, _f1, scores_one_line=False),
    "matthews_corrcoef": Aggregation(_pair, _matthews, scores_one_line=False),
    "brier_score": Aggregation(_squared_error, mean, tolerance=1e-6),
}
_DEFAULTS = {
    **{name: name for name in ("perplexity", "bits_per_byte", "f1", "brier_score")},
    **{name: name for name in ("bleu", "chrf", "chrf++", "ter", "bypass")},
    "word_perplexity": "weighted_perplexity",
    "byte_perplexity": "weighted_perplexity",
    "mcc": "matthews_corrcoef",
}


def aggregation_name(task: Task, metric: str) -> str | None:
    """A name, or a function's source text. None where the config does not say."""
    if metric in task.listed_metrics or (not task.listed_metrics and task.has_builtin_scoring):
        return str(task.listed_metrics.get(metric) or _DEFAULTS.get(metric, "mean"))
    return None
