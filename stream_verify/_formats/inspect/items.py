"""The *items* that a metric sees: one value for each case, or for each sample if epochs are not reduced."""

from __future__ import annotations

import math
from array import array
from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import cached_property
from itertools import accumulate, chain
from operator import eq
from typing import TYPE_CHECKING, Any, NamedTuple

from stream_verify._core.findings import MISSING
from stream_verify._core.text import quote
from stream_verify._formats.inspect import releases
from stream_verify._formats.inspect.columns import GivenScores, align
from stream_verify._formats.inspect.reducers import MEAN, Reducer
from stream_verify._formats.inspect.values import CONTAINERS, to_floats
from stream_verify._scan.table import Column, Groups

if TYPE_CHECKING:
    from stream_verify._formats.inspect.log import Log


class NotCheckable(Exception):
    """Why a metric cannot be recomputed from what a log records."""


class Undefined(Exception):
    """Why these samples give a metric no value. Inspect would not have written one."""


def lost_metadata(key: str) -> str:
    return f"the log has null for a sample's {quote(key)}, as it does for a NumPy integer"


class Epochs:
    """One scorer's scores, divided into those that make up each item. A *position* numbers the items."""

    def __init__(self, log: Log, scorer: str, release: int, *, is_reduced: bool) -> None:
        self.log, self.scorer, self.release, self.is_reduced = log, scorer, release, is_reduced
        self.scores = scores = log.samples.scores.get(scorer) or GivenScores()
        self.rows, self.values = scores.rows, scores.values.tolist()
        if release < releases.COUNTS_SCORED_ERRORS and log.samples.errored:
            self._select(Column(row not in log.samples.errored for row in self.rows).nonzero_rows())
        self.starts: Sequence[int] = range(len(self.rows) + 1)  # of each item, in `rows` and `values`
        self.first_rows = self.rows  # by position: the sample that gives an item its metadata
        if is_reduced and len(log.samples) > len(log.tables.builder.order):
            epochs = log.samples.epochs.take(self.rows)
            self._select(Column(sorted(range(len(epochs)), key=epochs.__getitem__)))
            cases = Groups(log.samples.cases.take(self.rows)).codes
            self._select(cases.sorted_rows())
            self.starts = array("I", accumulate(cases.counts(), initial=0))
            self.first_rows = self.rows.take(Column(map(self._first_kept, self.starts, self.starts[1:])))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def _select(self, indexes: Column) -> None:
        self.rows, self.values = self.rows.take(indexes), indexes.pick(self.values)

    def _first_kept(self, start: int, stop: int) -> int:
        """A case has the metadata of its first epoch that is not excluded (I15)."""
        if not (excluded := self.scores.excluded):
            return start
        return next((at for at in range(start, stop) if self.rows[at] not in excluded), start)

    def values_at(self, position: int) -> list[Any]:
        """The values of one item's epochs, in order, without those that were excluded (I15)."""
        start, stop = self.starts[position : position + 2]
        if not self.scores.excluded:
            return self.values[start:stop]
        return [self.values[at] for at in range(start, stop) if self.rows[at] not in self.scores.excluded]

    def reduce(self, reducer: Reducer) -> list[Any]:
        """The value of each item."""
        if not self.is_reduced:
            return self.values
        has_one_epoch = len(self) == len(self.values)
        if reducer is MEAN and has_one_epoch and CONTAINERS.isdisjoint(map(type, self.values)):
            return to_floats(self.values, self.release)  # The mean of one number is that number.
        return [reducer(self.values_at(position), self.release) for position in range(len(self))]

    def items(self, values: list[Any], *, skips_null: bool) -> Items:
        """The items that have a score, given the value at each position."""
        return Items(self, range(len(self)), values, skips_null=skips_null).scored()


class ScoredSamples(NamedTuple):
    """The scored samples behind some items, in file order, without those that errored or are invalidated."""

    rows: Column
    values: list[Any]
    items: Column  # the index of each one's item
    void_values: list[Any]  # of those that are left out


class Items:
    """Some items, as columns. With a `key`, their values are that member of the scores' values."""

    def __init__(
        self,
        epochs: Epochs,
        positions: Sequence[int],
        values: list[Any],
        key: str | None = None,
        *,
        skips_null: bool,
    ) -> None:
        self.epochs, self.positions, self.values, self.key = epochs, positions, values, key
        self.release, self.skips_null = epochs.release, skips_null
        self._groups: dict[str, dict[str, Items]] = {}

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def numbers(self) -> list[float]:
        return to_floats(self.values, self.release)

    @cached_property
    def rows(self) -> Column:
        first_rows = self.epochs.first_rows
        return first_rows if len(self) == len(first_rows) else first_rows.take(Column(self.positions))

    def at(self, indexes: Sequence[int]) -> Items:
        positions = array("I", map(self.positions.__getitem__, indexes))
        values = [self.values[at] for at in indexes]
        return Items(self.epochs, positions, values, self.key, skips_null=self.skips_null)

    def scored(self) -> Items:
        if self.release < releases.METRICS_SKIP_NAN:
            return self
        skipped = None if self.skips_null else MISSING
        has_score = [value == value and value is not skipped for value in self.values]
        return self if all(has_score) else self.at(Column(has_score).nonzero_rows().tolist())

    @cached_property
    def _by_key(self) -> dict[str, tuple[array[int], list[Any]]]:
        columns: dict[str, tuple[array[int], list[Any]]] = defaultdict(lambda: (array("I"), []))
        for position, value in zip(self.positions, self.values, strict=True):
            for key, part in value.items() if type(value) is dict else ():
                positions, parts = columns[key]
                positions.append(position)
                parts.append(part)
        return columns

    @cached_property
    def are_objects(self) -> bool:
        return all(type(value) is dict for value in self.values)

    def of_key(self, key: str, *, skips_null: bool) -> Items:
        """The items whose value is an object with a score under this key."""
        return Items(self.epochs, *self._by_key[key], key, skips_null=skips_null).scored()

    def of_key_or_zero(self, key: str) -> Items:
        parts = [0.0 if value.get(key) is None else value[key] for value in self.values]
        return Items(self.epochs, self.positions, parts, key, skips_null=False).scored()

    @cached_property
    def attempts(self) -> ScoredSamples:
        epochs = self.epochs
        if epochs.first_rows is epochs.rows:  # Each item has one sample.
            indexes, owners = Column(self.positions), Column(range(len(self)))
        else:
            spans = [range(*epochs.starts[position : position + 2]) for position in self.positions]
            indexes = Column(chain.from_iterable(spans))
            by_row = epochs.rows.take(indexes).sorted_rows()
            owners = Column(item for item, span in enumerate(spans) for _ in span).take(by_row)
            indexes = indexes.take(by_row)
        values = indexes.pick(epochs.values)
        if self.key is not None:
            absent = math.nan if self.skips_null else 0.0
            values = [value.get(self.key) if type(value) is dict else math.nan for value in values]
            values = [absent if value is None else value for value in values]
        rows, has_value = epochs.rows.take(indexes), Column(map(eq, values, values))
        void_values = []
        if void := epochs.log.void_rows:
            void_values = [value for row, value in zip(rows, values, strict=True) if row in void]
            has_value = Column(has and row not in void for row, has in zip(rows, has_value, strict=True))
        scored = has_value.nonzero_rows()
        return ScoredSamples(rows.take(scored), scored.pick(values), owners.take(scored), void_values)

    def _metadata(self, key: str) -> list[Any]:
        metadata = self.epochs.log.tables.metadata.get(key)
        if metadata is None:  # Only a declaration names it.
            raise Undefined(f"no figure records {quote(key)} as its cluster or group")
        found = metadata.codes.take(self.rows).pick(metadata.values)
        if MISSING in found:
            raise Undefined(f"a sample has no {quote(key)} in its metadata")
        return found

    def clusters(self, key: str) -> list[Hashable]:
        clusters = self._metadata(key)
        if None in clusters:  # Inspect refuses such a cluster, so the value was there when it ran.
            raise NotCheckable(lost_metadata(key))
        return [str(value) if type(value) in CONTAINERS else value for value in clusters]

    def groups(self, key: str) -> dict[str, Items]:
        """The items of each value of a metadata key, by that value's name."""
        if key not in self._groups:
            indexes = defaultdict(list)
            for index, value in enumerate(self._metadata(key)):
                indexes[str(value)].append(index)
            self._groups[key] = {name: self.at(indexes[name]) for name in sorted(indexes)}
        return self._groups[key]

    def token_counts(self) -> list[tuple[float, float]]:
        """For each item, its sum of log probabilities and its number of tokens; or zeros, if it has none."""
        scores = self.epochs.scores
        pairs = list(zip(scores.log_probs, scores.token_counts, strict=True))
        return align(Column(scores.token_rows), pairs, self.rows, (0.0, 0.0))
