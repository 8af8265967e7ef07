"""The one way in which a format makes a run.

1. `add_attempts`, for each batch of attempts as it is read. An attempt's *row* is its number of arrival.
2. `values`, for each scorer or filter. After that, no attempt can be added.
3. `finish`, with the metrics, each holding the `CaseValues` that it is about.

A row costs tens of bytes and no Python object.
"""

from __future__ import annotations

import math
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import compress, pairwise
from operator import sub
from typing import TYPE_CHECKING, Any

from blake3 import blake3

from stream_verify._core import limits
from stream_verify._core.case_values import CaseValues, RunningSums
from stream_verify._core.cases import QUESTION_BYTES, TEXT_DIGEST_BYTES
from stream_verify._core.findings import refuse_past
from stream_verify._core.runs import MetricFacts, RunFacts
from stream_verify._runs import statistics
from stream_verify._runs.case_table import CaseTable, Scoring
from stream_verify._runs.judging import judged, named_run
from stream_verify._runs.order import Order, first_rows, numbers_at
from stream_verify._runs.texts import cut_short
from stream_verify._scan.table import Column, Dictionary

if TYPE_CHECKING:
    from stream_verify._runs.texts import TextFile

Reduce = Callable[[Sequence[float]], float]


def question_digest(content: bytes) -> bytes:
    return blake3(content).digest(QUESTION_BYTES)


def text_digest(content: bytes) -> bytes:
    """Of a prompt, a response or an answer."""
    return blake3(content).digest(TEXT_DIGEST_BYTES)


class RunBuilder:
    def __init__(self, texts: TextFile | None = None) -> None:
        """`texts` is the handoff's. While it is None, nobody has asked for text."""
        self.ids = Dictionary()  # as text, so that 1 and "1" are one case
        self.case_codes = Column()  # for each row, the code of its ID
        self.attempt_numbers = array("q")  # for each row
        # A format sets these once it knows them, and before it calls `values`.
        self.planned_attempts = 1  # for each case
        self.missing_cases = 0  # that were planned, and have no attempt at all

        self._id_bytes = 0
        self._has_only_integer_ids = True
        self._digests = {name: bytearray() for name in ("questions", "prompts", "responses", "answers")}
        self._answers: dict[str, bytes] = {}  # by filter
        self._recorded_hashes = bytearray()
        self._clusters: dict[int, tuple[Sequence[int], Sequence[int]]] = {}
        self._table = CaseTable(texts)

    def __len__(self) -> int:
        return len(self.case_codes)

    def id_codes(self, case_ids: Iterable[str | int]) -> Column:
        """The code of each ID, for a format's own rules too. An ID becomes a case only by an attempt."""
        known, texts = len(self.ids), list(map(str.encode, map(str, case_ids)))
        refuse_past(limits.CASE_ID_BYTES, max(map(len, texts), default=0), "bytes in a case's ID")
        codes = self.ids.add(texts)
        self._id_bytes += self.ids.total_length(Column(range(known, len(self.ids))))
        refuse_past(limits.ALL_CASE_IDS_BYTES, self._id_bytes, "bytes in the IDs of all cases")
        return codes

    def add_attempts(
        self,
        case_ids: Sequence[str | int],
        attempt_numbers: Iterable[int] | None = None,
        *,
        recorded_hashes: bytes = b"",
        **digests: bytes,
    ) -> range:
        """Add a batch, and return its rows. Attempts with the same number, such as an epoch, belong together.

        `digests` are `questions`, `prompts`, `responses` and `answers`, as `Cases` describes them: one for
        each row, end to end. Each is given for all rows or for none. `recorded_hashes` are the 32 bytes by
        which a format names each case's content. They are a part of `case_set`.
        """
        rows = range(len(self), len(self) + len(case_ids))
        self.case_codes.extend(self.id_codes(case_ids))
        self.attempt_numbers.extend([1] * len(rows) if attempt_numbers is None else attempt_numbers)
        self._has_only_integer_ids &= set(map(type, case_ids)) <= {int}
        self._recorded_hashes += recorded_hashes
        for name, column in digests.items():
            self._digests[name] += column
        return rows

    def add_answers(self, filter: str, digests: bytes) -> None:
        """The `answers` that one filter took from the responses, for all rows."""
        self._answers[filter] = digests

    def add_error(self, row: int, message: str) -> None:
        """In ascending order of rows. An attempt with an error is unscored only if it is given no value."""
        self._table.errored_rows.append(row)
        self._table.errors.extend([cut_short(message).encode()])

    def add_texts(self, texts: Iterable[tuple[str | None, str | None, str | None]]) -> None:
        """The question, target and answer of each next row, at any length. Only when text was asked for."""
        assert self._table.texts is not None
        self._table.text_offsets.extend(map(self._table.texts.add, texts))

    @cached_property
    def order(self) -> Order:
        return Order(self.ids, self.case_codes, are_integers=self._has_only_integer_ids)

    def values(
        self,
        name: str,
        rows: Sequence[int],
        numbers: Sequence[float] | None,
        *,
        void_numbers: Sequence[float] = (),
        reduce: Reduce = statistics.mean,
        reduced: Sequence[float] | None = None,
        aggregate: Reduce | None = statistics.mean,
        weighs_attempts: bool = False,
        sums: RunningSums | None = None,
        scope: Sequence[int] | None = None,
        unplaced_cases: int = 0,
        clusters: Sequence[int] | None = None,
        decides_passing: bool = True,
        filter: str = "",
    ) -> CaseValues:
        """What one scorer gave `rows`. Every other planned attempt is unscored, as is a NaN.

        `numbers` is None where an attempt has no value of its own. `void_numbers` are the values of attempts
        that count as unscored all the same. They only show the scale.

        `reduce` gives a case's value from those of its attempts, and `aggregate` the figure from those of the
        cases; with `weighs_attempts`, the figure is the mean of all attempts instead. `sums` has cells for
        each of `rows`. `scope` has the rows that the scorer is about, if not all, and `unplaced_cases` could
        belong to them too. `clusters` has a code for each row of the run. `filter` names one of several ways
        to take an answer from a response.

        A format that has reduced the attempts already gives `reduced`: for each of `rows`, its case's value.
        `reduce` then serves only for the worst case.
        """
        if numbers is not None and math.isnan(sum(numbers)):
            is_number = [number == number for number in numbers]
            rows, numbers = array("I", compress(rows, is_number)), array("d", compress(numbers, is_number))
            reduced = reduced and array("d", compress(reduced, is_number))
            sums = sums and sums._replace(cells=_cells_at(sums, compress(range(len(is_number)), is_number)))
        order = self.order
        by_case, places, starts = order.group(rows)
        in_scope = None if scope is None else order.group(scope)[1]
        is_share = numbers is not None and all(map(statistics.are_shares, (numbers, void_numbers)))
        deciding_numbers = numbers if is_share and decides_passing else None
        self._table.scorings.append(Scoring.of(name, filter, rows, deciding_numbers, scope))

        planned = self._planned(in_scope) + unplaced_cases * self.planned_attempts
        result = CaseValues(
            name, places, None, aggregate, planned, planned - len(rows), is_share, scope=in_scope
        )
        if numbers is not None:
            ordered = numbers_at(numbers, by_case)
            if reduced is not None:
                values = numbers_at(reduced, first_rows(by_case, starts))
            elif reduce is statistics.mean and len(ordered) == len(places):
                values = ordered
            else:
                values = array("d", (reduce(ordered[start:stop]) for start, stop in pairwise(starts)))
            result = self._with_values(result, values, ordered, starts, reduce)
        if weighs_attempts and numbers:
            weights = array("I", (stop - start for start, stop in pairwise(starts)))
            total = statistics.total(numbers)
            bounds = total / planned, (total + result.unscored) / planned
            result = result._replace(weights=weights, bounds=bounds if is_share else None)
        elif result.unscored:
            result = result._replace(bounds=self._bounds(result, unplaced_cases))
        if sums:  # A case adds the cells of its first attempt.
            result = result._replace(sums=sums._replace(cells=_cells_at(sums, first_rows(by_case, starts))))
        if clusters is not None:
            result = result._replace(clusters=self._clusters_by_case(clusters))
        return result

    def finish(self, metrics: Iterable[MetricFacts], **identity: Any) -> RunFacts:
        """`identity` has the members of `RunFacts` that only a format knows, such as `name`.

        The score is `score_metric` if that measures quality, and else the first metric that does.
        """
        table, order = self._table, self.order
        table.fill(order, self.ids, self.attempt_numbers, self.planned_attempts, self.missing_cases)
        case_set = table.case_set(self._recorded_hashes)
        self._recorded_hashes.clear()
        question_set = table.keep_digests(self._digests, self._answers)
        run = named_run(metrics, **identity)
        run.cases, run.attempts, run.planned = table, self.planned_attempts, self._planned(None)
        run.case_set, run.question_set = case_set, question_set
        return judged(run, {})

    def _clusters_by_case(self, by_row: Sequence[int]) -> Sequence[int]:
        """Thousands of scorers can share one column, which is then converted once."""
        if id(by_row) not in self._clusters:
            by_case = array("I", map(by_row.__getitem__, first_rows(self.order.rows, self.order.starts)))
            self._clusters[id(by_row)] = by_row, by_case  # While the column is held, no other has its `id`.
        return self._clusters[id(by_row)][1]

    @cached_property
    def _all_planned(self) -> int:
        sizes = Counter(map(sub, self.order.starts[1:], self.order.starts))
        return sum(max(size, self.planned_attempts) * cases for size, cases in sizes.items())

    def _planned(self, places: Sequence[int] | None) -> int:
        """The planned attempts of these cases, or of all. A missing case could have been one of them."""
        present = self._all_planned if places is None else sum(map(self._planned_of, places))
        return present + self.missing_cases * self.planned_attempts

    def _planned_of(self, place: int) -> int:
        return max(self.order.starts[place + 1] - self.order.starts[place], self.planned_attempts)

    def _with_values(
        self,
        result: CaseValues,
        values: array[float],
        numbers: array[float],
        starts: Sequence[int],
        reduce: Reduce,
    ) -> CaseValues:
        """`values` are the cases', and `numbers` their attempts'. Each case has one of `starts` in those."""
        partly_scored: dict[int, tuple[float, float]] = {}
        if result.unscored and result.is_share and self._all_planned > len(self.order):
            for place, (start, stop) in zip(result.places, pairwise(starts), strict=True):
                if lacking := self._planned_of(place) - (stop - start):
                    low, high = (
                        _reduce_with(reduce, numbers[start:stop], worst, lacking) for worst in (0.0, 1.0)
                    )
                    partly_scored[place] = low, high
        places, unscored = result.places, result.unscored
        if values is not numbers and math.isnan(sum(values)):  # A reducer can leave a case without a value.
            has_value = [value == value for value in values]
            unscored += sum(b - a for (a, b), has in zip(pairwise(starts), has_value, strict=True) if not has)
            places, values = array("I", compress(places, has_value)), array("d", compress(values, has_value))
            partly_scored = {place: partly_scored[place] for place in places if place in partly_scored}
        return result._replace(places=places, values=values, unscored=unscored, partly_scored=partly_scored)

    def _bounds(self, scored: CaseValues, unplaced_cases: int) -> tuple[float, float] | None:
        """The figure with every unscored attempt at 0, and at 1."""
        if not scored.is_share or scored.aggregate is None or scored.values is None:
            return None
        present = len(self.order if scored.scope is None else scored.scope)
        lacking, figures = present + self.missing_cases + unplaced_cases - len(scored.places), []
        for worst in (0, 1):
            values = array("d", _with_worst(scored.places, scored.values, scored.partly_scored, worst))
            figures.append(_reduce_with(scored.aggregate, values, float(worst), lacking))
        return figures[0], figures[1]


def _with_worst(
    places: Sequence[int],
    values: Sequence[float],
    partly_scored: Mapping[int, tuple[float, float]],
    worst: int,
) -> Iterable[float]:
    pairs = zip(places, values, strict=True)
    return (partly_scored[place][worst] if place in partly_scored else value for place, value in pairs)


def _reduce_with(reduce: Reduce, numbers: array[float], worst: float, count: int) -> float:
    """`reduce` of the numbers and of `count` more that are `worst`. Where that has no value, `worst`."""
    if reduce is statistics.mean:  # The count may be far larger than the evidence.
        return (statistics.total(numbers) + worst * count) / (len(numbers) + count)
    value = (
        reduce(array("d", [worst]) * count + numbers) if count <= limits.FILLED_IN * len(numbers) else worst
    )
    return worst if math.isnan(value) else value


def _cells_at(sums: RunningSums, indexes: Iterable[int]) -> array[float]:
    cells = array("d")
    for index in indexes:
        cells.extend(sums.cells[index * sums.width : (index + 1) * sums.width])
    return cells
