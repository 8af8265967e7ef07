"""What is kept of the samples, and of a log's other long lists, as their rows come from the scanner.

A *case* is a sample ID, and has one sample for each epoch. Samples that differ in nothing but their ID
share one object, so a rule can judge each distinct one once.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from stream_verify._core.findings import EvidenceError, past_limit, refuse_past
from stream_verify._core.limits import describe_bytes
from stream_verify._core.text import Pointer, quote, shorten
from stream_verify._core.types import INT, Type
from stream_verify._formats.inspect import limits
from stream_verify._formats.inspect.fields import Fields, checked
from stream_verify._formats.inspect.values import VALUE
from stream_verify._scan.json_file import Rows
from stream_verify._scan.table import Cells
from stream_verify._scan.values import decode_column

_ID = Type("an integer or a string", lambda value: type(value) in (int, str))
_SAMPLES_NAMED = 5
_NUMBERS = (int, float)
_MOST_USAGE = 2**63  # so that every sum fits a float
_NOTHING: Mapping[str, Any] = {}

_Parsed = TypeVar("_Parsed")


class Edit(NamedTuple):
    value: Any
    author: Any
    reason: Any


class Score(NamedTuple):
    value: Any
    is_excluded: bool
    history: tuple[Edit, ...]
    metadata: Mapping[str, Any]


@dataclass(eq=False, slots=True)
class Sample:
    epoch: int
    scores: Mapping[str, Score]
    error: str | None
    is_invalidated: bool
    metadata: Mapping[str, Any]


Usage = dict[str, dict[str, float]]  # by the name of a model or role, and a field such as `input_tokens`
Epochs = tuple[Sample, ...]  # the samples of one case


class Tables:
    """The long lists of one log, in either container."""

    def __init__(self, see_sample: Callable[[str, int], None] = lambda case_id, epoch: None) -> None:
        self._see_sample = see_sample
        self.cases: defaultdict[str, list[Sample]] = defaultdict(list)
        self.sample_count = 0
        self.has_only_integer_ids = True
        self.usage: dict[str, Usage] = {"model_usage": {}, "role_usage": {}}
        self.planned_ids: list[str] = []
        self.early_stops: set[tuple[str, int]] = set()
        self.summaries: tuple[list[str], list[Sample]] = [], []
        # IDs and values, by the place of their record
        self.reductions: defaultdict[Pointer, tuple[list[str], list[Any]]] = defaultdict(lambda: ([], []))
        # It waits until the header is read, because an unknown version would explain it.
        self.fault: EvidenceError | None = None
        self._ids: dict[str, str] = {}  # so that all lists share one string for each ID
        self._selected_bytes = 0

    def take(self, rows: Rows) -> None:
        """`rows.table` is the place that the list has in a `.json` log."""
        self._selected_bytes += sum(map(len, rows.columns))
        if self._selected_bytes > limits.SELECTED_BYTES:
            raise past_limit(f"{describe_bytes(limits.SELECTED_BYTES)} of scores, IDs and token counts")
        refuse_past(limits.SAMPLES, rows.start + rows.columns[0].count(b"\n") + 1, "samples")
        try:
            if not self.fault:
                self._take(rows)
        except EvidenceError as fault:
            self.fault = fault.with_traceback(None)

    def _take(self, rows: Rows) -> None:
        if rows.table == ("samples",):
            self._take_samples(rows)
        elif rows.table == ("summaries",):
            self.summaries[0].extend(self._take_ids(rows, "id"))
            self.summaries[1].extend(_parse_rests(rows, _sample))
        elif rows.table[-1] == "sample_ids":
            self.planned_ids += self._take_ids(rows)
        elif rows.table[-1] == "early_stops":
            epochs = _parse_rests(rows, lambda stop: stop.required("epoch", INT))
            self.early_stops.update(zip(self._take_ids(rows, "id"), epochs, strict=True))
        else:
            ids, values = self.reductions[rows.table[:-1]]
            ids += self._take_ids(rows, "sample_id")
            values += _parse_rests(rows, lambda reduced: reduced.optional("value", VALUE))

    def _take_samples(self, rows: Rows) -> None:
        ids, model_usage, role_usage, _ = rows.columns
        samples = _parse_rests(rows, _sample)
        for case_id, sample in zip(self._take_ids(rows, "id"), samples, strict=True):
            self._see_sample(case_id, sample.epoch)
            self.cases[case_id].append(sample)
        self.sample_count += len(samples)
        self.has_only_integer_ids &= b'"' not in ids
        self._add_usage("model_usage", model_usage)
        self._add_usage("role_usage", role_usage)

    def _take_ids(self, rows: Rows, *member: str) -> list[str]:
        ids = decode_column(rows.columns[0])
        if not set(map(type, ids)) <= {int, str}:
            for row, value in enumerate(ids, rows.start):
                checked(value, _ID, (*rows.table, row, *member))
        texts = list(map(str, ids))
        return list(map(self._ids.setdefault, texts, texts))

    def _add_usage(self, kind: str, column: bytes) -> None:
        cells = Cells(column)
        add_usage(self.usage[kind], zip(cells.values, cells.codes.counts(), strict=True))
        count = len(self.usage[kind]) + sum(map(len, self.usage[kind].values()))
        refuse_past(limits.USAGE_FIELDS, count, "models or roles, and fields of their usage")


def add_usage(sums: Usage, usages: Iterable[tuple[object, int]]) -> Usage:
    """Each of `usages` comes with how often it occurs."""
    for usage, count in usages:
        for name, fields in usage.items() if type(usage) is dict else ():
            totals = sums.setdefault(name, {})
            for field, amount in fields.items() if type(fields) is dict else ():
                if type(amount) in _NUMBERS and -_MOST_USAGE < amount < _MOST_USAGE:
                    totals[field] = totals.get(field, 0) + amount * count
    return sums


def _parse_rests(rows: Rows, parse: Callable[[Fields], _Parsed]) -> list[_Parsed]:
    """For each row. `parse` is called once for each distinct one."""
    rests = Cells(rows.columns[-1])
    distinct = zip(rests.values, rests.codes.first_rows(), strict=True)
    parsed = [parse(Fields(rest, (*rows.table, rows.start + row))) for rest, row in distinct]
    return rests.codes.pick(parsed)


def _sample(sample: Fields) -> Sample:
    scores, error = sample.object("scores"), sample.members.get("error")
    return Sample(
        sample.required("epoch", INT),
        {name: _score(Fields(score, (*scores.path, name))) for name, score in scores.members.items()},
        None if error is None else str(error.get("message") if type(error) is dict else shorten(str(error))),
        sample.members.get("invalidation") is not None,
        sample.object("metadata").members or _NOTHING,
    )


def _score(score: Fields) -> Score:
    value = _value(score)
    is_excluded = score.members.get("reason") == "excluded" and value != value
    history = tuple(map(_edit, score.objects("history")))
    return Score(value, is_excluded, history, score.object("metadata").members or _NOTHING)


def _edit(edit: Fields) -> Edit:
    provenance = edit.object("provenance").members
    return Edit(_value(edit), provenance.get("author"), provenance.get("reason"))


def _value(score: Fields) -> Any:
    return score.optional("value", VALUE, math.nan)


def name_samples(samples: Iterable[tuple[str, int]]) -> str:
    """The first few, for a message."""
    return name_some(f"{quote(case_id)} epoch {epoch}" for case_id, epoch in samples)


def name_some(names: Iterable[str]) -> str:
    first = list(islice(names, _SAMPLES_NAMED + 1))
    return ", ".join(first[:_SAMPLES_NAMED]) + (", ..." if len(first) > _SAMPLES_NAMED else "")
