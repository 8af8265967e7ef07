"""A run's value for each case, in the form that the paired tests between models take."""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from typing import NamedTuple

from stream_verify._core.case_values import CaseValues, RunningSums
from stream_verify._runs.statistics import mean

_DIGITS = bytes.maketrans(b"\0\1", b"01")


class CaseScores(NamedTuple):
    """Higher is better in these. An unscored attempt is at its worst, so that it cannot earn a rank."""

    cases: int
    values: int | Sequence[float]  # If each is 0 or 1 and there are no clusters, they are an integer's bits.
    clusters: Sequence[int] | None = None
    # For a figure that is no mean: a hash of what each case adds to its sums. One changed case moves all
    # `values`, so only these tell how many changed.
    terms: Sequence[int] | None = None

    def numbers(self) -> Sequence[float]:
        if isinstance(self.values, int):
            return array("d", map(float, f"{self.values:0{self.cases}b}"))
        return self.values


def scores_of(
    values: CaseValues, numbers: Sequence[float], order: Sequence[int], is_higher_better: bool
) -> CaseScores:
    """`numbers` has one for each scored case, and `order` the places of all cases."""
    worst = 0 if is_higher_better else 1
    by_place = dict(zip(values.places, numbers, strict=True))
    by_place.update((place, ends[worst]) for place, ends in values.partly_scored.items())
    ordered = [by_place.get(place, worst) for place in order]
    if not is_higher_better:
        ordered = [1 - number for number in ordered]
    if not (values.clusters or values.sums) and {0, 1}.issuperset(ordered):
        return CaseScores(len(order), int(bytes(map(int, ordered)).translate(_DIGITS), 2))
    clusters = array("I", map(values.clusters.__getitem__, order)) if values.clusters else None
    terms = _hashed_terms(values.sums, values.places, order) if values.sums else None
    return CaseScores(len(order), array("d", ordered), clusters, terms)


def _hashed_terms(sums: RunningSums, places: Sequence[int], order: Sequence[int]) -> Sequence[int]:
    by_place = dict(zip(places, map(hash, sums.by_case()), strict=True))
    return array("q", (by_place.get(place, 0) for place in order))


def mean_of_runs(runs: Sequence[CaseScores]) -> CaseScores:
    """Several runs of one model on the same cases count as several attempts at each."""
    if all(run == runs[0] for run in runs):
        return runs[0]
    by_case = zip(*(run.numbers() for run in runs), strict=True)
    # The mean of equal hashes is that hash, so a case that is the same in all runs has not changed.
    terms = zip(*(run.terms for run in runs if run.terms), strict=True)
    hashes = array("q", (sum(each) // len(each) for each in terms))
    return runs[0]._replace(values=array("d", map(mean, by_case)), terms=hashes or None)
