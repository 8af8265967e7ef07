"""A model's rank is 1 plus the number of models that a paired test shows to be better."""

from __future__ import annotations

import math
from array import array
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cache
from itertools import combinations
from operator import mul, sub
from typing import NamedTuple, TypeVar

from stream_verify._engine.table.scores import CaseScores
from stream_verify._runs import differences
from stream_verify._runs.differences import Clusters, Differences
from stream_verify._runs.distributions import student_tail
from stream_verify._runs.significance import ROUNDING, PairedTest, holm, paired_test, sign_test
from stream_verify._runs.statistics import total

ALPHA = 0.05  # the chance, in each column, that any model is ranked below one that is no better
_MANY_MOVES = 40  # With so many, the least p-value that `paired_test` allows is too small to matter.
_Name = TypeVar("_Name", bound=Hashable)
_SignTest = Callable[[int, int], float]


class RankedColumn(NamedTuple):
    """A task, a group or the average."""

    shares: Mapping[str, float]  # of each task in its figure
    models: Sequence[str]  # those that can be compared in it


class _Gain(NamedTuple):
    """How the second of two models did against the first, on one task. A unit is a case or a cluster."""

    pair: tuple[CaseScores, CaseScores]
    difference: float
    p: float  # one-sided, in the direction of the difference
    units: int
    changed: int  # of those units
    squares: float  # the sum of the squares of what each unit adds to the difference
    # For the exact test: what each unit that moved adds, if that is the same for all, and which way they went
    step: float = math.nan
    falls: int = 0
    rises: int = 0


def rank(
    columns: Mapping[_Name, RankedColumn], scores: Mapping[str, Mapping[str, CaseScores]]
) -> dict[_Name, dict[str, int]]:
    """`scores` is by model and task. Tests are two-sided, with Holm's correction within each column."""
    exact_test = cache(sign_test)
    models = list(scores)
    ranked = [(name, column.shares, set(column.models)) for name, column in columns.items()]
    # Only a pair with a small p-value can count, so the others are not kept.
    candidates = {name: (array("d"), array("H")) for name in columns}  # p-values, and the worse model of each
    for (first, ours), (second, theirs) in combinations(enumerate(scores.values()), 2):
        gains = {task: _gain(ours[task], theirs[task], exact_test) for task in ours if task in theirs}
        for name, shares, members in ranked:
            if models[first] in members and models[second] in members:
                difference, p = _test(gains, shares, exact_test)
                if 2 * p <= ALPHA:
                    candidates[name][0].append(2 * p)
                    candidates[name][1].append(first if difference > 0 else second)
    ranks = {name: dict.fromkeys(column.models, 1) for name, column in columns.items()}
    for name, (p_values, losers) in candidates.items():
        others = [1.0] * (math.comb(len(ranks[name]), 2) - len(p_values))
        for adjusted, loser in zip(holm([*p_values, *others]), losers, strict=False):
            ranks[name][models[loser]] += adjusted <= ALPHA
    return ranks


def _gain(first: CaseScores, second: CaseScores, exact_test: _SignTest) -> _Gain:
    cases, pair = first.cases, (first, second)
    if isinstance(first.values, int) and isinstance(second.values, int):
        moved = first.values ^ second.values
        falls, rises = (moved & first.values).bit_count(), (moved & second.values).bit_count()
        difference, p = (rises - falls) / cases, _exact_p(falls, rises, exact_test)
        changed = falls + rises
        return _Gain(pair, difference, p, cases, changed, changed / cases**2, 1 / cases, falls, rises)
    if not (first.clusters or second.clusters) and (gain := _gain_of_many_moves(first, second)):
        return gain
    sample = _differences(first, second)
    test = paired_test(sample)
    totals = list(map(mul, sample.values, sample.weights)) if sample.weights else sample.values
    squares = (math.hypot(*totals) / cases) ** 2
    step = max(map(abs, totals)) / cases if test.is_exact else math.nan
    changed = test.falls + test.rises if sample.changed is None else sample.changed
    difference, p = test.difference, _p_of(test)
    return _Gain(pair, difference, p, test.units, changed, squares, step, test.falls, test.rises)


def _differences(first: CaseScores, second: CaseScores) -> Differences:
    clusters = first.clusters or second.clusters
    sample = differences.of_means(first.numbers(), second.numbers(), clusters)
    return sample._replace(changed=_changed(first, second, clusters))


def _changed(first: CaseScores, second: CaseScores, clusters: Clusters = None) -> int | None:
    """As `Differences.changed`."""
    if first.terms and second.terms:
        return differences.count_changed(first.terms, second.terms, clusters)
    return None


def _gain_of_many_moves(first: CaseScores, second: CaseScores) -> _Gain | None:
    """Where many cases moved, and by unequal steps, `paired_test` is Student's t, which two sums give."""
    moves, cases = list(map(sub, second.numbers(), first.numbers())), first.cases
    moved, length, longest = cases - moves.count(0), math.hypot(*moves), max(max(moves), -min(moves))
    changed = min(moved, _changed(first, second) or moved)
    if changed < _MANY_MOVES or math.isclose(length, longest * math.sqrt(moved)):
        return None
    difference, squares = sum(moves) / cases, (length / cases) ** 2
    p = _student_p(difference, squares, cases)
    return _Gain((first, second), difference, p, cases, changed, squares)


def _p_of(test: PairedTest) -> float:
    return test.p_higher if test.difference > 0 else test.p_lower


def _exact_p(falls: int, rises: int, exact_test: _SignTest) -> float:
    return exact_test(falls, rises) if falls > rises else exact_test(rises, falls)


def _test(
    gains: Mapping[str, _Gain], shares: Mapping[str, float], exact_test: _SignTest
) -> tuple[float, float]:
    """The difference in a column, and its p-value.

    With several tasks it is the test of `differences.pooled`, taken from each task's sums: going over every
    case again for each pair of models would take longer than verifying them.
    """
    if len(shares) == 1:
        (task,) = shares
        return gains[task].difference, gains[task].p
    parts = [(gains[task], share) for task, share in shares.items()]
    difference = total([gain.difference * share for gain, share in parts])
    falls, rises = sum(gain.falls for gain, _ in parts), sum(gain.rises for gain, _ in parts)
    steps = [gain.step * share for gain, share in parts if gain.changed or math.isnan(gain.step)]
    if all(math.isclose(step, steps[0], rel_tol=ROUNDING) for step in steps):
        return difference, _exact_p(falls, rises, exact_test)
    units = sum(gain.units for gain, _ in parts)
    p = _student_p(difference, total([gain.squares * share**2 for gain, share in parts]), units)
    # Where few units moved, t can claim more than tossing a coin for each could. Among many units those
    # that stayed are ties, and `paired_test` then allows no less. Among few, it has to decide.
    least = 0.5 ** sum(gain.changed for gain, _ in parts)
    if p < least and units < 2 * _MANY_MOVES:
        pooled = differences.pooled((_differences(*gain.pair), share) for gain, share in parts)
        return difference, _p_of(paired_test(pooled))
    return difference, max(p, least)


def _student_p(difference: float, squares: float, units: int) -> float:
    spread = squares - difference**2 / units
    if spread <= 0:
        return 0.0
    return student_tail(abs(difference) / math.sqrt(spread * units / (units - 1)), units - 1)
