"""The cases of a built run, in arrays. It has the one definition of passed, failed and unscored."""

from __future__ import annotations

from array import array
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, compress, pairwise, repeat
from operator import ne
from typing import NamedTuple

from blake3 import blake3

from stream_verify._core.cases import (
    PAGE_BYTES,
    PAGE_CASES,
    CaseKey,
    CasePage,
    Cases,
    CaseText,
    Outcome,
    case_set_of,
    json_texts,
)
from stream_verify._core.runs import MetricFacts
from stream_verify._runs.order import Order, cells_at, first_rows
from stream_verify._runs.texts import Strings, TextFile
from stream_verify._scan.table import Dictionary

# The state of an attempt. A case has the highest of its attempts' states.
_STATUSES = ("passed", "unscored", "failed", "error")
_PASSED, _UNSCORED, _FAILED, _ERROR = range(len(_STATUSES))
_RECORDED_HASH_BYTES = 32


class Scoring(NamedTuple):
    """Which attempts one scorer gave a value, and which of those values are not 1."""

    name: str
    filter: str
    rows: Sequence[int]
    rows_below_one: Sequence[int] | None  # None where its values neither pass nor fail
    scope: Sequence[int] | None

    @classmethod
    def of(
        cls,
        name: str,
        filter: str,
        rows: Sequence[int],
        deciding_numbers: Sequence[float] | None,
        scope: Sequence[int] | None,
    ) -> Scoring:
        below_one = None
        if deciding_numbers is not None:
            below_one = array("I", compress(rows, map(ne, deciding_numbers, repeat(1.0))))
        rows = rows if isinstance(rows, range) else array("I", rows)
        return cls(name, filter, rows, below_one, None if scope is None else array("I", scope))


class CaseTotals(NamedTuple):
    """Members of `RunFacts`."""

    cases_scored: int
    cases_passed: int | None
    resolved: bool
    resolution_rate: float | None
    assessed_attempts: int
    recorded_attempts: int


class CaseTable(Cases):
    def __init__(self, texts: TextFile | None) -> None:
        self.scorings: list[Scoring] = []
        self.errored_rows = array("I")  # ascending
        self.errors = Strings()  # for each of those
        self.texts = texts
        self.text_offsets = array("Q")  # by row
        self._ids = Strings()
        self._answers: dict[str, bytes] = {}  # by filter
        # Set by `judge`:
        self._states = b""  # of the attempts, in order of case
        self._has_verdicts = False
        self._score: MetricFacts | None = None

    def fill(
        self, order: Order, ids: Dictionary, attempt_numbers: Sequence[int], attempts: int, missing_cases: int
    ) -> None:
        """Take the cases, once all are known. `attempts` were planned for each."""
        self._rows, self._starts, self._are_integers = order.rows, order.starts, order.are_integers
        self._planned_attempts, self._missing_cases = attempts, missing_cases
        self._attempt_numbers = attempt_numbers if len(order.rows) > len(order) or attempts > 1 else None
        for start in range(0, len(order), PAGE_CASES):
            codes = order.id_codes.slice(start, start + PAGE_CASES)
            # Long IDs go one by one, so that there is never a third copy of many.
            is_long = ids.total_length(codes) > PAGE_BYTES
            for some in zip(codes) if is_long else [codes]:
                self._ids.extend(list(map(ids.__getitem__, some)))

    def keep_digests(self, digests: Mapping[str, bytearray], answers: Mapping[str, bytes]) -> str | None:
        """Turn each row's digests into each case's, and return the `question_set`."""
        self._answers = {filter: self._by_case(by_row) for filter, by_row in answers.items()}
        for name, by_row in digests.items():
            if by_row:
                setattr(self, name, self._by_case(by_row))
                by_row.clear()
        if not self.questions:
            return None
        width, distinct = len(self.questions) // len(self), Dictionary()
        codes = distinct.add(())
        for start in range(0, len(self.questions), PAGE_CASES * width):
            page = self.questions[start : start + PAGE_CASES * width]
            codes.extend(distinct.add(page[at : at + width] for at in range(0, len(page), width)))
        digest, ascending, counts = blake3(), distinct.sorted_codes(), codes.counts()
        for start in range(0, len(ascending), PAGE_CASES):
            some = ascending.slice(start, start + PAGE_CASES)
            digest.update(b"".join(map(bytes.__mul__, map(distinct.__getitem__, some), counts.take(some))))
        return digest.hexdigest()

    def _by_case(self, by_row: bytes | bytearray) -> bytes:
        """A case's digest is its attempts' if they all have the same, and else a digest of theirs."""
        width, by_case = len(by_row) // len(self._rows), bytearray()
        for places in self._page_ranges():
            starts = self._starts[places.start : places.stop + 1]
            page = cells_at(by_row, width, self._rows[starts[0] : starts[-1]])
            if len(page) > width * len(places):
                ends = ((start - starts[0]) * width for start in starts)
                page = b"".join(_one_digest(page[start:stop], width) for start, stop in pairwise(ends))
            by_case += page
        return bytes(by_case)

    def case_set(self, recorded_hashes: bytearray) -> str | None:
        def key_columns(places: range) -> Iterator[list[str]]:
            yield ["null"] * len(places)
            texts = self._ids.decoded(places)
            yield texts if self._are_integers else json_texts(texts)
            if recorded_hashes:
                rows = first_rows(self._rows, self._starts[places.start : places.stop + 1])
                digits = cells_at(recorded_hashes, _RECORDED_HASH_BYTES, rows).hex(" ", _RECORDED_HASH_BYTES)
                yield ('"' + digits.replace(" ", '" "') + '"').split()

        return case_set_of(map(key_columns, self._page_ranges()))

    def judge(self, lower_is_better: Container[str], score: MetricFacts | None) -> CaseTotals:
        """An attempt passed when it has a value of 1 from every scorer whose values can pass.

        `lower_is_better` names the scorers whose values are numbers for that reason.
        """
        deciding = self._of_filters_with_a_pass(
            [s for s in self.scorings if s.rows_below_one is not None and s.name not in lower_is_better]
        )
        if self._answers and self.scorings:
            self.answers = self._answers[(deciding or self.scorings)[0].filter]
        self._has_verdicts, self._score = bool(deciding), score
        states = self._states_by_row(deciding or [s._replace(rows_below_one=None) for s in self.scorings])
        self._states = bytes(map(states.__getitem__, self._rows))

        alike = Counter(map(self._states.__getitem__, map(slice, self._starts, self._starts[1:])))
        scored = {states: states.count(_PASSED) + states.count(_FAILED) for states in alike}
        passed = sum(cases for states, cases in alike.items() if self._attempts_not_passed(states) == 0)
        resolved = bool(deciding) and passed == len(self) + self._missing_cases > 0
        return CaseTotals(
            cases_scored=sum(cases for states, cases in alike.items() if scored[states]),
            cases_passed=passed if deciding else None,
            resolved=resolved,
            resolution_rate=self._resolution_rate(states, resolved) if deciding else None,
            assessed_attempts=min(filter(None, scored.values()), default=0),
            recorded_attempts=min(map(len, alike), default=0),
        )

    def _of_filters_with_a_pass(self, scorings: list[Scoring]) -> list[Scoring]:
        """A filter that gave no pass, such as one for a format that the model never uses, does not fail every
        attempt. If none gave one, they all decide."""
        by_filter = defaultdict(list)
        for scoring in scorings:
            by_filter[scoring.filter].append(scoring)
        if len(by_filter) < 2:
            return scorings
        passing = (some for some in by_filter.values() if _PASSED in self._states_by_row(some))
        return list(chain.from_iterable(passing)) or scorings

    def _states_by_row(self, scorings: list[Scoring]) -> bytearray:
        """Under these scorers alone."""
        lacks_value = self._rows_lacking(scorings)
        states = bytearray(lacks_value)
        for scoring in scorings:
            for row in scoring.rows_below_one or ():
                states[row] = _FAILED
        for row in self.errored_rows:
            states[row] = _ERROR if lacks_value[row] else states[row]
        return states

    def count_scored_attempts(self) -> int:
        """Those that have a value from every scorer. With no scorer, those without an error."""
        if not self.scorings:
            return len(self._rows) - len(self.errored_rows)
        return self._rows_lacking(self.scorings).count(0)

    def _rows_lacking(self, scorings: list[Scoring]) -> bytes:
        """For each row, 1 if one of these scorers gave it no value."""
        count = len(self._rows)
        lacking = [0 if scorings else 1] * count
        of_all_rows = 0
        for scoring in scorings:
            if len(scoring.rows) < (count if scoring.scope is None else len(scoring.scope)):
                of_all_rows += scoring.scope is None
                for row in scoring.scope or ():
                    lacking[row] += 1
                for row in scoring.rows:
                    lacking[row] -= 1
        return bytes(map(ne, lacking, repeat(-of_all_rows)))

    def _attempts_not_passed(self, states: bytes) -> int:
        return max(len(states), self._planned_attempts) - states.count(_PASSED)

    def _resolution_rate(self, states_by_row: bytearray, resolved: bool) -> float:
        """The share of attempts, such as epochs, in which every planned case passed."""
        if self._attempt_numbers is None:
            return float(resolved)
        passes = Counter(compress(self._attempt_numbers, map(_PASSED.__eq__, states_by_row)))
        whole = sum(count >= len(self) + self._missing_cases for count in passes.values())
        return whole / max(self._planned_attempts, len(set(self._attempt_numbers)))

    def __len__(self) -> int:
        return len(self._starts) - 1

    def pages(self) -> Iterator[CasePage]:
        for places in self._page_ranges():
            yield CasePage(places, [None] * len(places), self._case_ids(places), self.outcomes(places))

    def keys(self, places: Sequence[int]) -> list[CaseKey]:
        return [(None, case_id) for case_id in self._case_ids(places)]

    def outcomes(self, places: Sequence[int]) -> list[Outcome]:
        outcome_of = cache(self._outcome)
        scores = map(self._score.value_at, places) if self._score else repeat(None)
        return list(map(outcome_of, map(self._states_of, places), scores))

    def error(self, place: int) -> str | None:
        for row in self._rows[self._starts[place] : self._starts[place + 1]]:
            index = bisect_left(self.errored_rows, row)
            if self.errored_rows[index : index + 1] == array("I", [row]):
                return self.errors.decoded([index])[0]
        return None

    def text(self, place: int) -> CaseText | None:
        if self.texts is None or not self.text_offsets:
            return None
        states = self._states_of(place)
        return self.texts.read(self.text_offsets[self._rows[self._starts[place] + states.index(max(states))]])

    def _states_of(self, place: int) -> bytes:
        return self._states[self._starts[place] : self._starts[place + 1]]

    def _outcome(self, states: bytes, score: float | None) -> Outcome:
        state = max(*states, _UNSCORED if len(states) < self._planned_attempts else _PASSED)
        if self._has_verdicts:
            return Outcome(_STATUSES[state], len(states), self._attempts_not_passed(states), score)
        return Outcome("scored" if state == _PASSED else _STATUSES[state], len(states), None, score)

    def _case_ids(self, places: Iterable[int]) -> list[str] | list[int]:
        texts = self._ids.decoded(places)
        return list(map(int, texts)) if self._are_integers else texts

    def _page_ranges(self) -> Iterator[range]:
        start, ends = 0, self._ids.ends
        while start < len(self):
            fitting = bisect_right(ends, ends[start] + PAGE_BYTES) - 1
            stop = max(start + 1, min(start + PAGE_CASES, fitting))
            yield range(start, stop)
            start = stop


def _one_digest(digests: bytes, width: int) -> bytes:
    distinct = sorted({digests[start : start + width] for start in range(0, len(digests), width)})
    return distinct[0] if len(distinct) == 1 else blake3(b"".join(distinct)).digest(width)
