"""Columns that hold a log's scores without a Python object for each."""

from __future__ import annotations

import marshal
import math
from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, compress, count
from operator import ne
from typing import Any

from stream_verify._core.findings import refuse_past
from stream_verify._core.text import Pointer
from stream_verify._core.types import is_number
from stream_verify._formats.inspect import limits
from stream_verify._formats.inspect.records import SCORE
from stream_verify._formats.inspect.values import VALUE, is_nan, is_same
from stream_verify._scan.record import Record
from stream_verify._scan.table import Column, Dictionary
from stream_verify._scan.values import decode_column

_SCALARS = frozenset((str, float, int, bool))


class PackedValues:
    """A list of values that is kept in packed batches. A float takes 9 bytes, and a grade at most 5."""

    def __init__(self) -> None:
        self._batches: list[bytes] = []

    def extend(self, values: list[Any]) -> None:
        self._batches.append(marshal.dumps(values))

    def tolist(self) -> list[Any]:
        return list(chain.from_iterable(map(marshal.loads, self._batches)))


class GivenScores:
    """What one scorer gave. A score's *index* is its place in these columns."""

    def __init__(self) -> None:
        self.rows = Column()  # of the sample of each score, ascending
        self.values = PackedValues()
        # Most scores have none of the rest, so these are by row.
        self.excluded: set[int] = set()
        self.histories: dict[int, list[Record]] = {}
        self.token_rows = array("I")  # that have the next two
        self.log_probs, self.token_counts = array("d"), array("d")

    def take_details(self, row: int, score: Record) -> None:
        if score["reason"] == "excluded" and is_nan(score["value"]):
            self.excluded.add(row)
        if score["history"]:
            self.histories[row] = score["history"]
        log_probs, tokens = score["metadata"]["sum_log_probs"], score["metadata"]["num_tokens"]
        if (type(log_probs) is float or is_number(log_probs)) and is_number(tokens):
            self.token_rows.append(row)
            self.log_probs.append(log_probs)
            self.token_counts.append(math.trunc(tokens))


class Metadata:
    """Each sample's value for one metadata key. Read `values` and `clusters` only after the last batch."""

    def __init__(self) -> None:
        self.texts = Dictionary()  # the distinct values, as JSON
        self.codes = Column()  # by row

    @cached_property
    def values(self) -> list[Any]:
        """By code. MISSING stands for an absent key."""
        return decode_column(b"\n".join(self.texts))

    @cached_property
    def clusters(self) -> Sequence[int] | None:
        """The codes, unless the log has lost a value."""
        return None if None in self.values else array("I", self.codes)


def add_scores(
    scores: dict[str, GivenScores], table: Pointer, first_row: int, cells: list[dict[str, Any]]
) -> None:
    """Add the `scores` of a batch of samples or summaries. A score that is more than a value is replaced
    in `cells` by its checked `Record`."""
    batch: defaultdict[str, tuple[list[int], list[Any]]] = defaultdict(lambda: ([], []))
    for row, cell in enumerate(cells, first_row):
        for scorer, score in cell.items():
            value = score.get("value") if type(score) is dict else None
            is_value = type(value) in _SCALARS or (value is not None and VALUE.holds(value))
            if not is_value or score.get("history") or score.get("metadata") or score.get("reason"):
                cell[scorer] = checked = SCORE.read(score, path=(*table, row, "scores", scorer))
                _scores_of(scores, scorer).take_details(row, checked)
                value = checked["value"]
            rows, values = batch[scorer]
            rows.append(row)
            values.append(value)
    for scorer, (rows, values) in batch.items():
        column = _scores_of(scores, scorer)
        column.rows.extend(Column(rows))
        column.values.extend(values)


def _scores_of(scores: dict[str, GivenScores], scorer: str) -> GivenScores:
    if scorer not in scores:
        refuse_past(limits.RESULTS, len(scores) + 1, "scorers")
        scores[scorer] = GivenScores()
    return scores[scorer]


def align(keys: Column, values: list[Any], wanted: Column, absent: Any) -> list[Any]:
    """For each of the keys `wanted`, the value that has that key, or else `absent`. `keys` are distinct."""
    if keys == wanted:
        return values
    known = Dictionary()
    known.add_rows(keys)
    indexes = known.add_rows(wanted)
    return indexes.pick(values + [absent] * (len(known) - len(values)))


def differing(recorded: list[Any], ours: list[Any]) -> Iterator[int]:
    """The indexes at which two lists of the same length do not agree."""
    unequal = compress(count(), map(ne, recorded, ours))
    return (index for index in unequal if not is_same(recorded[index], ours[index]))
