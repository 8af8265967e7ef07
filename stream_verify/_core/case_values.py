"""A metric's values for the cases of a run, which are given by their places: see `cases.py`."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple


class RunningSums(NamedTuple):
    """A metric that is no mean, such as F1 or BLEU, as a function of sums to which each case adds.

    The functions must be ones that `pickle` can send to another process.
    """

    width: int
    cells: Sequence[float]  # `width` numbers for each case, end to end
    terms: Callable[[Sequence[float]], Iterable[tuple[Hashable, float]]]  # what one case adds to which sums
    figure: Callable[[Mapping[Hashable, float]], float]  # from the sums

    def by_case(self) -> Iterator[tuple[float, ...]]:
        return zip(*[iter(self.cells)] * self.width, strict=True)

    def totals(self) -> defaultdict[Hashable, float]:
        """The sums over all cases."""
        totals: defaultdict[Hashable, float] = defaultdict(float)
        for cells in self.by_case():
            for name, term in self.terms(cells):
                totals[name] += term
        return totals

    def of_each_case(self) -> Sequence[float]:
        """What the figure would be for each case alone."""
        return array("d", (self.figure(dict(self.terms(cells))) for cells in self.by_case()))

    def overall(self) -> float:
        """The figure of all cases."""
        return self.figure(self.totals())


class CaseValues(NamedTuple):
    """What one scorer or filter gave a run's cases. Several metrics can share it."""

    name: str  # unique in its run
    places: Sequence[int]  # of the cases that were scored, ascending
    # For each of those, over its scored attempts. None where one case has no value, as in a correlation.
    values: Sequence[float] | None
    # How the figure follows from `values`. It is `statistics.mean` itself for a mean, and None if not known.
    aggregate: Callable[[Sequence[float]], float] | None
    planned: int = 0  # attempts
    unscored: int = 0  # of those, how many errored, have no value or are missing
    is_share: bool = True  # Every value lies in 0 to 1.
    # The figure with every unscored attempt at 0, and at 1. None if there is none, or no such figure.
    bounds: tuple[float, float] | None = None
    # By place, the same two values of each scored case that has unscored attempts too
    partly_scored: Mapping[int, tuple[float, float]] = {}
    # Each case's number of scored attempts, where attempts weigh the same and cases do not
    weights: Sequence[int] | None = None
    sums: RunningSums | None = None  # with cells for each of `places`
    scope: Sequence[int] | None = None  # the places that it is about, ascending; None for all
    clusters: Sequence[int] | None = None  # for each case of the run, where the evidence declares them
    # For the share of one category: what it divides. A category that no case is in may have no metric.
    category_of: str | None = None
