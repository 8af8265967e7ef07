"""Metrics that are no mean of their cases, but a function of sums to which each case adds.

Each has the two functions of a `RunningSums`. No figure raises, whatever the sums.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

from stream_verify._runs.statistics import divide

Sums = Mapping[Any, float]
Terms = Iterable[tuple[Hashable, float]]


def numbered_terms(cells: Sequence[float]) -> Terms:
    """Each cell adds to a sum of its own, whose key is the cell's index."""
    return enumerate(cells)


def ratio(sums: Sums) -> float:
    """The first of two numbered sums, divided by the second."""
    return divide(sums.get(0, 0), sums.get(1, 0))


def perplexity(sums: Sums) -> float:
    """From the summed log-likelihoods, and the number of words, bytes or texts that they are for."""
    try:
        return math.exp(-ratio(sums))
    except OverflowError:
        return math.inf


def bits_per_byte(sums: Sums) -> float:
    """From the summed log-likelihoods and bytes."""
    return -ratio(sums) / math.log(2)


def label_terms(cells: Sequence[float]) -> Terms:
    """A case's right label and its predicted one each count for their class."""
    gold, predicted = cells
    return (("gold", gold), 1), (("predicted", predicted), 1), (("right", gold), gold == predicted)


def binary_f1(sums: Sums) -> float:
    """The F1 of class 1."""
    return _f1_of_class(sums, 1)


def weighted_f1(sums: Sums) -> float:
    """Each class's F1, weighted by its share of the right labels."""
    golds = _counts(sums, "gold")
    weighted = sum(count * _f1_of_class(sums, label) for label, count in golds.items())
    return weighted / (sum(golds.values()) or 1)


def matthews_correlation(sums: Sums) -> float:
    """Over any number of classes. It is 0 where the right or the predicted labels are all the same."""
    golds, predictions = _counts(sums, "gold"), _counts(sums, "predicted")
    cases, right = sum(golds.values()), sum(_counts(sums, "right").values())
    by_chance = sum(count * predictions.get(label, 0) for label, count in golds.items())
    spread = math.prod(cases**2 - sum(n**2 for n in counts.values()) for counts in (golds, predictions))
    return (right * cases - by_chance) / math.sqrt(spread) if spread > 0 else 0.0


def _f1_of_class(sums: Sums, label: float) -> float:
    labelled = sums.get(("gold", label), 0) + sums.get(("predicted", label), 0)
    return 2 * sums.get(("right", label), 0) / labelled if labelled else 0.0


def _counts(sums: Sums, kind: str) -> dict[float, float]:
    return {label: count for (each, label), count in sums.items() if each == kind}
