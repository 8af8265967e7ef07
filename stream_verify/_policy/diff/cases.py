"""Which cases regressed and which improved, and the details of those that are shown."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import compress, count, islice
from operator import sub
from typing import NamedTuple

from stream_verify._core.cases import PAGE_CASES, CaseKey, Cases, CaseText, Outcome
from stream_verify._core.records import CaseName, name_case
from stream_verify._core.runs import RunFacts, finite
from stream_verify._core.urls import hide_secrets
from stream_verify._policy.diff.aligning import index_in
from stream_verify._policy.diff.metrics import CaseScores
from stream_verify._policy.diff.records import CaseDiff, MetricDiff
from stream_verify._runs.differences import span_of
from stream_verify._runs.pairing import Pairing
from stream_verify._runs.significance import ROUNDING
from stream_verify._scan.table import Column, Groups

_NO_TEXT = CaseText(None, None, None)


class _Move(NamedTuple):
    """How one value of a case changed."""

    size: float  # as a share of the metric's span
    metric: str
    old: float | None
    new: float | None


class _Moved:
    """The cases that moved one way, and the largest of their moves."""

    def __init__(self, case_count: int, most: int) -> None:
        self.flags = bytearray(case_count)  # by place in the old run
        self.largest: dict[int, _Move] = {}
        self._most = most

    def add(self, places: Sequence[int], sizes: Sequence[float], move_at: Callable[[int], _Move]) -> None:
        """`sizes` has that of the move at each place, and `move_at` gives a move by its index among them."""
        for place in places:
            self.flags[place] = 1
        for index in sorted(range(len(places)), key=sizes.__getitem__, reverse=True)[: self._most]:
            known = self.largest.get(places[index])
            if known is None or sizes[index] > known.size:
                self.largest[places[index]] = move_at(index)

    def first(self) -> list[int]:
        return list(islice(compress(count(), self.flags), self._most))

    def worst(self) -> list[tuple[int, _Move]]:
        return sorted(self.largest.items(), key=lambda item: (-item[1].size, item[0]))[: self._most]


class CaseChanges:
    """A case regressed when it got worse on some metric or check. It can improve on another."""

    def __init__(self, old: Cases, new: Cases, pairing: Pairing, max_cases: int) -> None:
        self._old, self._new, self._pairing, self._max_cases = old, new, pairing, max_cases
        self._moved = {change: _Moved(len(old), max_cases) for change in ("regressed", "improved")}

    def add_metric(self, metric: MetricDiff, scores: CaseScores) -> MetricDiff:
        """Returns the metric with its numbers of cases. One that is not judged changes no case."""
        span = span_of(scores.old, scores.new) if scores.places else 1.0
        gains = array("d", map(sub, scores.new, scores.old))
        changed = [at for at in compress(count(), gains) if abs(gains[at]) > abs(scores.old[at]) * ROUNDING]
        worse = array("I", (index for index in changed if metric.drop_of(gains[index]) > 0))
        better = array("I", (index for index in changed if metric.drop_of(gains[index]) < 0))

        def move_of(index: int) -> _Move:
            new = scores.new[index] if index < len(gains) - scores.stand_ins else None
            return _Move(abs(gains[index]) / span, metric.name, scores.old[index], new)

        def add(change: str, indexes: Sequence[int]) -> None:
            sizes = array("d", (abs(gains[index]) / span for index in indexes))
            self._moved[change].add(
                array("I", map(scores.places.__getitem__, indexes)), sizes, lambda at: move_of(indexes[at])
            )

        if metric.is_judged:
            add("regressed", worse)
            add("improved", better)
            lost = _Move(1, metric.name, None, None)
            self._moved["regressed"].add(scores.lost, [1] * len(scores.lost), lambda _: lost)
        return metric._replace(regressed=len(worse) + len(scores.lost), improved=len(better))

    def add_checks(self) -> tuple[Sequence[float], int]:
        """For cases with named checks. Returns each one's gain in score, and how many have other checks."""
        differences, unlike, pairing = array("d"), 0, self._pairing
        for start in range(0, len(pairing.old), PAGE_CASES):
            old, new = (side[start : start + PAGE_CASES] for side in (pairing.old, pairing.new))
            alike = Groups(Column(self._old.outcome_codes(old)), Column(self._new.outcome_codes(new)))
            before = self._old.outcomes([old[row] for row in alike.first_rows])
            after = self._new.outcomes([new[row] for row in alike.first_rows])
            worse, better, gains, has_other_checks = zip(*map(_compare_checks, before, after), strict=True)
            differences.fromlist(alike.codes.pick(list(gains)))
            unlike += sum(compress(alike.codes.counts(), has_other_checks))
            for change, by_group in (("regressed", worse), ("improved", better)):
                rows = Column(map(bool, by_group)).take(alike.codes).nonzero_rows()
                moves = alike.codes.take(rows).pick(list(by_group))
                sizes = alike.codes.take(rows).pick([move.size if move else 0 for move in by_group])
                self._moved[change].add(list(map(old.__getitem__, rows)), sizes, moves.__getitem__)
        return differences, unlike

    def count(self, change: str) -> int:
        return (
            self._moved[change].flags.count(1)
            if change in self._moved
            else len(getattr(self._pairing, change))
        )

    def first_names(self, change: str) -> tuple[CaseName, ...]:
        """In order of ID."""
        if change in self._moved:
            keys = self._new.keys(list(map(self._partner, self._moved[change].first())))
        else:
            cases = self._old if change == "dropped" else self._new
            keys = cases.keys(getattr(self._pairing, change)[: self._max_cases])
        return tuple(map(name_case, keys))

    def details(self) -> Iterator[CaseDiff]:
        for change, moved in self._moved.items():
            for place, move in moved.worst():
                case = self._describe(change, place, self._partner(place))
                yield case._replace(
                    metric=hide_secrets(move.metric), old=finite(move.old), new=finite(move.new)
                )
        yield from (self._describe("dropped", at, None) for at in self._pairing.dropped[: self._max_cases])
        yield from (self._describe("added", None, at) for at in self._pairing.added[: self._max_cases])

    def _partner(self, place: int) -> int:
        index = index_in(self._pairing.old, place)
        assert index is not None
        return self._pairing.new[index]

    def _describe(self, change: str, old_place: int | None, new_place: int | None) -> CaseDiff:
        keys, texts = [], []
        for cases, place in ((self._old, old_place), (self._new, new_place)):
            keys += [] if place is None else [name_case(*cases.keys([place]))]
            texts.append((None if place is None else cases.text(place)) or _NO_TEXT)
        (case_id, seed), (before, after) = keys[-1], texts
        asked = before if new_place is None else after
        return CaseDiff(
            change,
            case_id,
            seed,
            old_case_id=None if old_place is None else keys[0].case_id,
            question=asked.question,
            target=asked.target,
            old_answer=before.answer,
            new_answer=after.answer,
        )


def regressed_cases(old: RunFacts, new: RunFacts) -> Iterator[CaseKey]:
    """For two runs of the same cases, with named checks. It reads no further than its caller."""
    for page in new.cases.pages():
        changes = map(cache(_compare_checks), old.cases.outcomes(page.places), page.outcomes)
        yield from compress(zip(page.seeds, page.case_ids, strict=True), (change[0] for change in changes))


def _compare_checks(old: Outcome, new: Outcome) -> tuple[_Move | None, _Move | None, float, bool]:
    """The largest fall and rise in a share of attempts, the gain in score, and whether the checks differ."""
    before, after = old.check_shares(), new.check_shares()
    pairs = [(name, before[name], after[name]) for name in before if name in after]
    pairs.append(("passed", old.score or 0, new.score or 0))
    falls = [_Move(a - b, name, a, b) for name, a, b in pairs if b < a]
    rises = [_Move(b - a, name, a, b) for name, a, b in pairs if b > a]
    fall, rise = (max(moves, key=lambda move: move.size, default=None) for moves in (falls, rises))
    return fall, rise, pairs[-1][2] - pairs[-1][1], before.keys() != after.keys()
