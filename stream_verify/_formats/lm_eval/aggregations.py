"""How lm-eval turns the values on a task's lines into one figure."""

from __future__ import annotations

import math
from array import array
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain, compress, filterfalse
from typing import Any, NamedTuple

from stream_verify._core.case_values import RunningSums
from stream_verify._core.findings import MISSING
from stream_verify._formats import corpus_metrics as corpus
from stream_verify._formats import translation_metrics as translation
from stream_verify._formats.lm_eval.tasks import RULER_MEAN
from stream_verify._runs import statistics
from stream_verify._scan.table import Cells

Numbers = Sequence[float]

# What reading a value of another shape than expected can raise
WRONG_SHAPE = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError)
_BOOLEANS = {"True": 1.0, "False": 0.0}


class Aggregation(NamedTuple):
    """The figure is `of_numbers` of one number for each line, or else `of_sums` of several."""

    read: Callable[[Any], Numbers]  # from a line's value to its numbers
    of_numbers: Callable[[Numbers], float] | None = None
    of_sums: Callable[[corpus.Sums], float] | None = None
    terms: Callable[[Numbers], corpus.Terms] = corpus.numbered_terms
    scores_one_line: bool = True  # whether the figure of a single line means anything
    tolerance: float = 0  # absolute, for values that were rounded when they were written


def number(value: Any) -> float:
    """lm-eval writes responses, and before 0.4.13 some NumPy values, as strings."""
    return _BOOLEANS[value] if value in _BOOLEANS else float(value)


def listed(value: Any) -> list[Any]:
    """A list, which lm-eval writes as a string if it was a NumPy array."""
    if type(value) is str and value.startswith("["):
        return value.strip("[]").split()
    return list.copy(value)


def _one_number(value: Any) -> Numbers:
    return (number(value),)


def _pair(value: Any) -> Numbers:
    first, second = listed(value)
    return number(first), number(second)


def _labels(value: Any) -> Numbers:
    if not all(map(float.is_integer, labels := _pair(value))):
        raise ValueError
    return labels


def _binary_labels(value: Any) -> Numbers:
    if not {0, 1}.issuperset(labels := _pair(value)):
        raise ValueError
    return labels


def _squared_error(value: Any) -> Numbers:
    gold, printed = value
    chances = list(map(number, listed(printed)))
    chances[int(gold)] -= 1  # A negative index counts from the end.
    return (sum(chance**2 for chance in chances),)


def _true_and_all(value: Any) -> Numbers:
    return sum(map(number, flags := listed(value))), len(flags)


def _unless_placeholder(value: Any) -> Numbers:
    """RULER has a metric for each length of context, and gives -1 to a document of another length."""
    return (0, 0) if number(value) == -1 else (number(value), 1)


def _mean_or_placeholder(sums: corpus.Sums) -> float:
    return corpus.ratio(sums) if sums.get(1) else -1


def _median(numbers: Numbers) -> float:
    return sorted(numbers)[len(numbers) // 2]


def _mean_without_nans(numbers: Numbers) -> float:
    return statistics.mean(array("d", filterfalse(math.isnan, numbers)))


def _of_labels(read: Callable[[Any], Numbers], figure: Callable[[corpus.Sums], float]) -> Aggregation:
    return Aggregation(read, of_sums=figure, terms=corpus.label_terms, scores_one_line=False)


def _of_sentences(
    counts: Callable[[str, str], Numbers], figure: Callable[[corpus.Sums], float]
) -> Aggregation:
    def read(value: Any) -> Numbers:
        # An answer is still in a list if no step of its filter picked it.
        return counts(*(each[0] if type(each) is list and len(each) == 1 else each for each in listed(value)))

    return Aggregation(read, of_sums=figure, scores_one_line=False)


AGGREGATIONS = {
    "mean": Aggregation(_one_number, statistics.mean),
    "nanmean": Aggregation(_one_number, _mean_without_nans),
    "median": Aggregation(_one_number, _median),
    "brier_score": Aggregation(_squared_error, statistics.mean, tolerance=1e-6),
    "perplexity": Aggregation(lambda value: (number(value), 1), of_sums=corpus.perplexity),
    "weighted_perplexity": Aggregation(_pair, of_sums=corpus.perplexity),
    "bits_per_byte": Aggregation(_pair, of_sums=corpus.bits_per_byte),
    "f1": _of_labels(_binary_labels, corpus.binary_f1),
    "matthews_corrcoef": _of_labels(_labels, corpus.matthews_correlation),
    "bleu": _of_sentences(translation.bleu_counts, translation.bleu),
    "chrf": _of_sentences(translation.chrf_counts, translation.chrf),
    "chrf++": _of_sentences(partial(translation.chrf_counts, with_words=True), translation.chrf),
    # The rest are functions that tasks share. They are known only by their names.
    "weighted_f1_score()": _of_labels(_labels, corpus.weighted_f1),
    "agg_inst_level_acc()": Aggregation(_true_and_all, of_sums=corpus.ratio),
    "acc_ambig_agg()": Aggregation(_pair, of_sums=corpus.ratio, scores_one_line=False),
    "acc_disambig_agg()": Aggregation(_pair, of_sums=corpus.ratio, scores_one_line=False),
    RULER_MEAN: Aggregation(_unless_placeholder, of_sums=_mean_or_placeholder, scores_one_line=False),
}
_NOT_KNOWN = Aggregation(_one_number)


class LineValues:
    """One metric's values under one filter, as the numbers that its aggregation reads."""

    def __init__(self, aggregation: str) -> None:
        self.aggregation = AGGREGATIONS.get(aggregation, _NOT_KNOWN)
        self.rows = array("I")  # which of the filter's lines have a value
        self.cells = array("d")  # the numbers of each of those, end to end
        self.are_readable = True

    def add(self, rows: range, rests: Cells, metric: str) -> None:
        """Take the metric's value from each line of a batch that has one."""
        values = [rest.get(metric, MISSING) for rest in rests.values]
        self.rows.extend(compress(rows, rests.codes.pick([value is not MISSING for value in values])))
        try:
            if self.are_readable:
                cells = [() if value is MISSING else self.aggregation.read(value) for value in values]
                self.cells.extend(chain.from_iterable(rests.codes.pick(cells)))
        except WRONG_SHAPE:
            self.are_readable = False

    def figure(self) -> float | None:
        """None if the aggregation is not known, or does not take these values."""
        if sums := self.sums():
            return sums.overall()
        of_numbers = self.aggregation.of_numbers
        return of_numbers(self.cells) if of_numbers and self.are_readable else None

    def sums(self) -> RunningSums | None:
        if not (self.aggregation.of_sums and self.are_readable):
            return None
        width = len(self.cells) // len(self.rows)
        return RunningSums(width, self.cells, self.aggregation.terms, self.aggregation.of_sums)

    def line_scores(self) -> Numbers | None:
        """What the figure would be for each line alone, where that means something."""
        if not (self.aggregation.scores_one_line and self.are_readable):
            return None
        return sums.of_each_case() if (sums := self.sums()) else self.cells
