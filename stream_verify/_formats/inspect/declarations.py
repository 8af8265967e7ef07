"""Find what each result is over, and which metric each figure is of. A name alone does not prove that."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cache
from typing import NamedTuple

from stream_verify._core.findings import refuse_past
from stream_verify._core.text import unused_name
from stream_verify._formats.inspect import limits, releases
from stream_verify._formats.inspect.formulas import MEANS, PERPLEXITIES, Formula, is_spread
from stream_verify._formats.inspect.header import Header, RecordedFigure, ScorerResult
from stream_verify._formats.inspect.items import NotCheckable
from stream_verify._scan.record import Record

_PREFIX = "inspect_ai/"
_ONE_VALUE = (*MEANS, "var", "std", "stderr", "aggregate", *PERPLEXITIES)

Call = tuple[str, str]  # a metric's name, and its arguments as JSON


class Declared(NamedTuple):
    """A metric that the task asked for."""

    name: str
    options: str  # as JSON
    keys: str | None  # a glob; or None, for the whole value

    @property
    def is_built_in(self) -> bool:
        return self.name.startswith(_PREFIX)

    @property
    def call(self) -> Call:
        return unqualified(self.name), self.options


class Claim(NamedTuple):
    """A figure, and the metric that it was found to be of."""

    figure: RecordedFigure
    name: str  # in the run, where it is unique
    call: Call  # Figures with the same call are computed together.
    formula: Formula | None
    reason: str  # why there is no formula
    is_declared: bool
    position: int | None  # of the first declaration that fits it

    @property
    def is_quality(self) -> bool:
        return not is_spread(self.call[0], self.figure.params)


class ResultClaims(NamedTuple):
    """A result, and what it was found to be over."""

    result: ScorerResult
    key: str | None  # of the scores' values; or None, for the whole value
    claims: list[Claim]


class _MetricList:
    """The declared metrics of one scorer, or of the task."""

    def __init__(self, metrics: object) -> None:
        self.is_list = metrics is None or type(metrics) is list
        self.metrics = list(_flatten(metrics))
        self._by_keys: dict[str | None, list[Declared]] = {}
        for metric in self.metrics:
            self._by_keys.setdefault(metric.keys, []).append(metric)
        self._globs = [keys for keys in self._by_keys if keys is not None and is_glob(keys)]

    def of(self, key: str | None) -> list[Declared]:
        globs = [glob for glob in self._globs if key is not None and glob != key and fnmatchcase(key, glob)]
        return [metric for keys in (key, *globs) for metric in self._by_keys.get(keys, ())]


def unqualified(name: str) -> str:
    """Without its package. A URL is kept whole, so that its secrets are still recognised and hidden."""
    return name if "://" in name else name.partition("/")[2] or name


def numbered(names: Iterable[str]) -> Iterator[str]:
    """As Inspect tells equal names apart: `match`, `match1`, `match2`."""
    uses: Counter[str] = Counter()
    for name in names:
        yield f"{name}{uses[name] or ''}"
        uses[name] += 1


def is_glob(keys: str) -> bool:
    return bool(re.search(r"[*?[]", keys))


def metric_name(scorer: str, key: str | None, reducer: str | None, *names: str | None) -> str:
    parts = scorer, key, None if reducer == "mean" else reducer, *names
    return "/".join(part for part in parts if part is not None)


class Declarations:
    """The scorers and metrics that a header declares, and its results as claims about them."""

    def __init__(self, header: Header) -> None:
        self.may_lack_groups = header.first_release < releases.RECORDS_GROUP
        scorers: list[Record] = header.eval["scorers"]
        names = numbered(unqualified(scorer["name"]) for scorer in scorers)
        # By the name that their scores have
        self.scorers = {each["score_name"] or name: each for name, each in zip(names, scorers, strict=True)}
        refuse_past(limits.RESULTS, len(self.scorers), "scorers")
        self._of_task, self._none = _MetricList(header.eval["metrics"]), _MetricList(None)
        self._of_scorer = {name: _MetricList(scorer["metrics"]) for name, scorer in self.scorers.items()}
        count = sum(len(each.metrics) for each in (self._of_task, *self._of_scorer.values()))
        refuse_past(limits.DECLARED_METRICS, count, "declared metrics")
        self._name_uses: dict[str, int] = {}
        self.results = list(self._identify(header.results))

    def in_force(self, scorer: str) -> list[Declared]:
        return self._of_scorer.get(scorer, self._none).metrics or self._of_task.metrics

    def _identify(self, results: list[ScorerResult]) -> Iterator[ResultClaims]:
        """I17: a result is over one key if its name is not its scorer's, or is a key that has metrics and
        the whole value's result cannot stand in its place."""
        seen = set()
        for result in results:
            own, task = self._of_scorer.get(result.scorer, self._none), self._of_task
            labels = result.scorer, result.name, result.reducer
            # A list of declarations gives the whole value's result first, even if that has no figure.
            may_be_whole = labels not in seen and (task if task.metrics else own).is_list
            seen.add(labels)
            has_metrics = own.of(result.name) or task.of(result.name)
            key = result.name if result.name != result.scorer or (has_metrics and not may_be_whole) else None
            yield ResultClaims(result, key, list(self._claims(result, key, own.of(key) + task.of(key))))

    def _claims(self, result: ScorerResult, key: str | None, declared: list[Declared]) -> Iterator[Claim]:
        """Each figure of a result, with its metric's formula if it has one."""
        built_in = dict.fromkeys(each.call for each in declared if each.is_built_in)
        custom = {each.call for each in declared if not each.is_built_in}
        custom_names = {(each.name, each.options) for each in declared if not each.is_built_in}
        positions = {call: place for place, call in enumerate(dict.fromkeys(each.call for each in declared))}
        calls = list(map(_call_of, result.figures))
        # Without `group`, a custom metric can return values under any names, such as `mean`.
        custom_options = {options for _, options in custom} if self.may_lack_groups else set()
        uses = Counter(call for call, each in zip(calls, result.figures, strict=True) if each.name == call[0])
        formula_of = cache(_formula)
        without_figure = (call for call in built_in if call[0] in _ONE_VALUE and call not in uses)

        for call, figure in zip(calls, result.figures, strict=True):
            # I19: a figure that a custom declaration fits is not checked, even if a built-in one fits too.
            if call in built_in:
                is_custom = call in (custom if figure.group else custom_names)
                is_custom |= uses[call] > 1 and call[1] in custom_options
            else:
                is_custom = (unqualified(call[0]), call[1]) in custom or call[1] in custom_options
            formula, reason = (None, "it is a custom metric") if is_custom else formula_of(call)
            is_declared = is_custom or call in built_in
            # One that none fits goes by its name, or else stands for a declared one with no figure (I19).
            if not (formula or is_declared) and (renamed := next(without_figure, None)):
                call, (formula, reason) = renamed, formula_of(renamed)
            name = metric_name(result.scorer, key, result.reducer, figure.group, figure.name)
            name = unused_name(name, self._name_uses)
            yield Claim(figure, name, call, formula, reason, is_declared, positions.get(call))


def _formula(call: Call) -> tuple[Formula | None, str]:
    """The formula, or why there is none."""
    try:
        return Formula(call[0], json.loads(call[1])), ""
    except NotCheckable as error:
        return None, str(error)


def _flatten(metrics: object, keys: str | None = None) -> Iterator[Declared]:
    """Declarations come in a list, in an object from globs to lists, or in a list that mixes both."""
    for item in metrics if type(metrics) is list else [metrics]:
        if type(item) is dict and type(item.get("name")) is str:
            yield Declared(item["name"], json.dumps(item.get("options") or {}, sort_keys=True), keys)
        elif type(item) is dict and keys is None:
            for glob, of_key in item.items():
                yield from _flatten(of_key, glob)


def _call_of(figure: RecordedFigure) -> Call:
    # Before `group` was recorded, only its arguments marked a value of `grouped`.
    metric = figure.group or ("grouped" if {"metric", "group_key"} <= figure.params.keys() else figure.name)
    return metric, json.dumps(figure.params, sort_keys=True)
