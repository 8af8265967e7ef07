"""One metric's values in two runs, side by side, with the new run's unscored attempts at their worst."""

from __future__ import annotations

from array import array
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from stream_verify._core.case_values import CaseValues, RunningSums
from stream_verify._core.runs import AGREES, MetricFacts
from stream_verify._runs.pairing import Pairing


class Side(NamedTuple):
    """Some of the cases that one scorer gave a value."""

    source: CaseValues
    indexes: Sequence[int]  # into its `places` and `values`

    @property
    def is_whole(self) -> bool:
        return len(self.indexes) == len(self.source.places)

    def places(self) -> Sequence[int]:
        return (
            self.source.places
            if self._is_as_stored()
            else array("I", map(self.source.places.__getitem__, self.indexes))
        )

    def values(self) -> Sequence[float]:
        values = self.source.values or ()
        return values if self._is_as_stored() else array("d", map(values.__getitem__, self.indexes))

    def sums(self) -> RunningSums:
        sums = self.source.sums
        assert sums is not None
        rows = (sums.cells[index * sums.width : (index + 1) * sums.width] for index in self.indexes)
        return sums if self._is_as_stored() else sums._replace(cells=array("d", chain.from_iterable(rows)))

    def clusters(self) -> Sequence[int] | None:
        clusters = self.source.clusters
        return None if clusters is None else array("I", map(clusters.__getitem__, self.places()))

    def _is_as_stored(self) -> bool:
        return self.indexes == range(len(self.source.places))


class Aligned(NamedTuple):
    """The shared cases that have a value in the old run."""

    old: Side  # those that have one in the new run too
    new: Side
    lost: Side  # the others, in the old run
    partly_scored: Sequence[int]  # indexes into `new.indexes`, of cases with some unscored attempts

    @property
    def unscored(self) -> int:
        return len(self.lost.indexes) + len(self.partly_scored)

    def at_worst(self, worst: int) -> tuple[Side, Sequence[float]]:
        """All the cases in the old run, and their new values with each unscored attempt at 0 or at 1."""
        values, places = array("d", self.new.values()), self.new.places()
        for index in self.partly_scored:
            values[index] = self.new.source.partly_scored[places[index]][worst]
        values += array("d", [worst]) * len(self.lost.indexes)
        return Side(self.old.source, array("I", chain(self.old.indexes, self.lost.indexes))), values


def align(old: CaseValues, new: CaseValues, pairing: Pairing) -> Aligned:
    """It takes time for each value, and none for the cases that a sparse scorer passed over."""
    old_count, new_count = (len(pairing.old) + len(rest) for rest in (pairing.dropped, pairing.added))
    before, after, lost = pairing.old, pairing.new, array("I")
    if (len(old.places), len(new.places)) != (old_count, new_count):
        before, after = array("I"), array("I")
        for index, place in enumerate(old.places):
            if (pair := index_in(pairing.old, place)) is None:
                continue
            if (new_index := index_in(new.places, pairing.new[pair])) is None:
                lost.append(index)
            else:
                before.append(index)
                after.append(new_index)
    partly_scored = []
    if new.partly_scored:
        partly_scored = [at for at, index in enumerate(after) if new.places[index] in new.partly_scored]
    return Aligned(Side(old, before), Side(new, after), Side(old, lost), partly_scored)


def with_empty_categories(
    own: Mapping[str, MetricFacts], other: Mapping[str, MetricFacts]
) -> dict[str, MetricFacts]:
    """A run's metrics, and a share of 0 for each category that occurs only in the other run."""
    siblings = {
        each.values.category_of: each for each in own.values() if each.values and each.status == AGREES
    }
    metrics = dict(own)
    for name, metric in other.items():
        divided = metric.values and metric.values.category_of
        if divided and name not in own and (sibling := siblings.get(divided)) and sibling.values:
            zeros = array("d", [0]) * len(sibling.values.places)
            partly_scored = dict.fromkeys(sibling.values.partly_scored, (0.0, 1.0))
            values = sibling.values._replace(values=zeros, partly_scored=partly_scored)
            direction = metric.direction
            metrics[name] = sibling._replace(name=name, recomputed=0.0, direction=direction, values=values)
    return metrics


def index_in(ascending: Sequence[int], item: int) -> int | None:
    index = bisect_left(ascending, item)
    return index if index < len(ascending) and ascending[index] == item else None
