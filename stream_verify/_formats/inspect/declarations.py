"""What each row of results is over, and what each of its entries is. Labels and names alone prove nothing."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from stream_verify._core.findings import refuse_past
from stream_verify._formats.inspect import limits, releases
from stream_verify._formats.inspect.fields import STRING
from stream_verify._formats.inspect.formulas import Formula, NotCheckable
from stream_verify._formats.inspect.header import Entry, Header, Row

_PREFIX = "inspect_ai/"


class Declared(NamedTuple):
    """A metric that the task asked for."""

    name: str
    options: str  # as JSON
    keys: str | None  # a glob; or None, for the whole value

    @property
    def is_built_in(self) -> bool:
        return self.name.startswith(_PREFIX)


class _Declaration(NamedTuple):
    """The metrics of a scorer, or of the task."""

    metrics: list[Declared]
    is_list: bool


_NONE = _Declaration([], True)


class Claim(NamedTuple):
    """An entry, and what it was found to be."""

    entry: Entry
    name: str  # for results
    call: tuple[str, str]  # the metric's name and arguments. Entries with the same are computed together.
    formula: Formula | None
    reason: str  # why there is no formula
    is_declared: bool
    position: int | None  # of the first declaration that fits it


class Series(NamedTuple):
    """A row, and what it was found to be."""

    row: Row
    key: str | None  # of the scores' values; or None, for the whole value
    claims: list[Claim]


def unqualified(name: str) -> str:
    return name.partition("/")[2] or name


class Declarations:
    def __init__(self, header: Header) -> None:
        self._may_lack_groups = header.release < releases.RECORDS_GROUP
        self._of_task = _declaration(header.eval.members.get("metrics"))
        self._of_scorer: dict[str, _Declaration] = {}
        uses: Counter[str] = Counter()
        for scorer in header.eval.objects("scorers"):
            name = unqualified(scorer.required("name", STRING))
            score_name = scorer.optional("score_name", STRING, f"{name}{uses[name] or ''}")
            uses[name] += 1
            self._of_scorer[score_name] = _declaration(scorer.members.get("metrics"))
        count = sum(len(each.metrics) for each in (self._of_task, *self._of_scorer.values()))
        refuse_past(limits.DECLARED_METRICS, count, "declared metrics")

    def in_force(self, scorer: str) -> list[Declared]:
        return self._of_scorer.get(scorer, _NONE).metrics or self._of_task.metrics

    def identify(self, rows: list[Row]) -> Iterator[Series]:
        """I17: a key can have its scorer's name. A list of declarations gives the whole value's row first."""
        seen = set()
        for row in rows:
            own = self._of_scorer.get(row.scorer, _NONE)
            declared = own.metrics + self._of_task.metrics
            of_key = [metric for metric in declared if metric.keys and fnmatchcase(row.name, metric.keys)]
            labels = row.scorer, row.name, row.reducer
            may_be_whole = labels not in seen and (self._of_task if self._of_task.metrics else own).is_list
            seen.add(labels)
            key = row.name if row.name != row.scorer or (of_key and not may_be_whole) else None
            fitting = of_key if key is not None else [metric for metric in declared if metric.keys is None]
            yield Series(row, key, list(self._claims(row, key, fitting if declared else None)))

    def _claims(self, row: Row, key: str | None, declared: list[Declared] | None) -> Iterator[Claim]:
        """I19: an entry is built in when a built-in declaration fits it, and no custom one fits as well."""
        built_in = {(unqualified(each.name), each.options) for each in declared or () if each.is_built_in}
        custom = {(each.name, each.options) for each in declared or () if not each.is_built_in}
        custom_groups = {(unqualified(name), options) for name, options in custom}
        positions: dict[tuple[str, str], int] = {}
        for each in declared or ():
            positions.setdefault((unqualified(each.name), each.options), len(positions))
        calls = list(map(_call_of, row.entries))
        # Without `group`, a value that a custom metric calls `mean` looks like a second built-in one.
        custom_options = {options for _, options in custom} if self._may_lack_groups else set()
        uses = Counter(call for call, entry in zip(calls, row.entries, strict=True) if entry.name == call[0])
        scope = [row.scorer, key, None if row.reducer == "mean" else row.reducer]

        for call, entry in zip(calls, row.entries, strict=True):
            formula, reason = None, "it is a custom metric"
            fits_custom = call in (custom_groups if entry.group else custom)
            may_be_custom = fits_custom or (uses[call] > 1 and call[1] in custom_options)
            if declared is None or (call in built_in and not may_be_custom):
                try:
                    formula, reason = Formula(call[0], entry.params), ""
                except NotCheckable as error:
                    reason = str(error)
            name = "/".join(part for part in (*scope, entry.group, entry.name) if part is not None)
            yield Claim(entry, name, call, formula, reason, declared is not None, positions.get(call))


def _declaration(metrics: object) -> _Declaration:
    return _Declaration(list(_flatten(metrics)), type(metrics) is list)


def _flatten(metrics: object, keys: str | None = None) -> Iterator[Declared]:
    """Declarations come in a list, in an object from globs to lists, or in a list that mixes both."""
    for item in metrics if type(metrics) is list else [metrics]:
        if type(item) is dict and type(item.get("name")) is str:
            yield Declared(item["name"], _as_text(item.get("options") or {}), keys)
        elif type(item) is dict and keys is None:
            for glob, of_key in item.items():
                yield from _flatten(of_key, glob)


def _as_text(arguments: object) -> str:
    return json.dumps(arguments, sort_keys=True)


def _call_of(entry: Entry) -> tuple[str, str]:
    # Before `group` was recorded, only its argument marked a value of `grouped`.
    metric = entry.group or ("grouped" if {"metric", "group_key"} <= entry.params.keys() else entry.name)
    return metric, _as_text(entry.params)
