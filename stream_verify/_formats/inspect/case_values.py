"""Give the run's builder the value of each metric for each case."""

from __future__ import annotations

import math
from array import array
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import chain, filterfalse
from typing import Any, NamedTuple

from stream_verify._core.case_values import CaseValues, RunningSums
from stream_verify._core.findings import MISSING
from stream_verify._formats.inspect import formulas, releases
from stream_verify._formats.inspect.declarations import Claim
from stream_verify._formats.inspect.formulas import Formula
from stream_verify._formats.inspect.items import Epochs, Items
from stream_verify._formats.inspect.log import Log
from stream_verify._formats.inspect.reducers import MEAN, Reducer
from stream_verify._formats.inspect.values import not_understood, to_float, to_floats
from stream_verify._runs import statistics
from stream_verify._scan.table import Column

_MOST_CATEGORIES = 100  # of a `frequency` whose shares each get a value for every case


class _Group(NamedTuple):
    name: str
    items: Items
    rows: Sequence[int]  # of all its samples, scored or not
    unplaced_cases: int  # Their group is not recorded, so they could be in this one.


def judge_by_scorers_without_figures(log: Log) -> None:
    """A scorer without figures, as in a run that failed, still makes its cases pass or fail."""
    with_figures = {result.scorer for result in log.header.results if result.figures}
    for scorer in log.samples.scores | log.declarations.scorers if log.samples.scores else ():
        if scorer not in with_figures:
            epochs = Epochs(log, scorer, releases.NEWEST_TESTED, is_reduced=True)
            ResultValues(epochs.items(epochs.reduce(MEAN), skips_null=True), MEAN, []).of_unknown(scorer)


class ResultValues:
    """Makes the `CaseValues` of one result. Its figures share them where they are about the same items."""

    def __init__(self, items: Items, reducer: Reducer | None, claims: list[Claim]) -> None:
        self._items, self._reducer, self._claims = items, reducer or MEAN, claims
        self._builder = items.epochs.log.tables.builder
        self._has_epochs = self._builder.planned_attempts > 1 or len(self._builder) > len(self._builder.order)
        metadata = items.epochs.log.tables.metadata
        keys = (claim.formula.innermost.arguments.get("cluster") for claim in claims if claim.formula)
        self._clusters = next((metadata[key].clusters for key in keys if key in metadata), None)
        self._made: dict[Hashable, CaseValues] = {}
        self._groupings: dict[tuple[str, str], _Grouping] = {}
        self._category_count = 0

    def facts(self, agreeing: list[Claim]) -> dict[str, dict[str, Any]]:
        """Members of `MetricFacts`, by name. Recomputed metrics go first, and the rest share their values."""
        facts: dict[str, dict[str, Any]] = {}
        for claim in agreeing:
            if claim.is_quality and claim.formula and self._items:
                values = self._of_formula(claim, claim.formula, self._items)
                facts[claim.name] = {"values": values}
                # The figure is then the mean of the items, but not of the cases' values.
                if (values.weights or values.unscored) and claim.formula.name in formulas.MEANS:
                    clusters = self._clusters and [self._clusters[row] for row in self._items.rows]
                    error = statistics.standard_error(self._items.numbers, clusters)
                    facts[claim.name]["standard_error"] = error
        for claim in sorted(self._claims, key=lambda claim: not claim.is_quality):
            if claim.name not in facts:
                facts[claim.name] = {"values": self.of_unknown(claim.name, decides_passing=claim.is_quality)}
        return facts

    def of_unknown(self, name: str, *, decides_passing: bool = True) -> CaseValues:
        """For a figure that is not known to be a mean. It still has the items' unscored attempts."""
        items, key = self._items, _identity(self._items, None)
        if key not in self._made and not_understood(items.attempts.values, items.release):
            self._made[key] = self._add(name, items, None)
        values = self._of_mean(name, items, None, decides_passing=decides_passing)
        return values._replace(aggregate=None, bounds=None)

    def _of_formula(
        self, claim: Claim, formula: Formula, items: Items, group: _Group | None = None
    ) -> CaseValues:
        if formula.name == "grouped":
            return self._of_grouped(claim, formula, items)
        if formula.inner:
            parts = formulas.aggregated_items(items, **formula.arguments)
            return self._of_formula(claim, formula.inner, parts, group)
        if formula.name == "frequency":
            return self._of_category(claim, items, is_share=formula.arguments.get("normalize", True))
        if formula.name in formulas.PERPLEXITIES:
            return self._of_perplexity(claim.name, formula, items, group)
        return self._of_mean(claim.name, items, group)

    def _of_mean(self, name: str, items: Items, group: _Group | None, **options: Any) -> CaseValues:
        if (key := _identity(items, group)) not in self._made:
            # A value that Inspect did not understand is unscored. Its 0 must not meet a maximum.
            numbers = to_floats(items.attempts.values, items.release, math.nan)
            void_numbers = to_floats(items.attempts.void_values, items.release)
            options["void_numbers"] = list(filterfalse(math.isnan, void_numbers))
            if items.epochs.is_reduced:
                options["reduced"] = items.attempts.items.pick(items.numbers)
                if (reducer := self._reducer) is not MEAN:
                    options["reduce"] = lambda some: to_float(reducer(some, items.release), items.release)
            self._made[key] = self._add(name, items, numbers, group, **options)
        return self._made[key]

    def _of_category(self, claim: Claim, items: Items, *, is_share: bool) -> CaseValues:
        self._category_count += 1
        if self._category_count > _MOST_CATEGORIES:
            return self.of_unknown(claim.name, decides_passing=False)._replace(values=None)
        hits = items.attempts.items.pick([float(str(value) == claim.figure.name) for value in items.values])
        options: dict[str, Any] = {}
        if not is_share:
            options |= {"aggregate": statistics.total, "weighs_attempts": False}
            if self._has_epochs and not items.epochs.is_reduced:
                options["reduce"] = statistics.total
        values = self._add(claim.name, items, hits, decides_passing=False, **options)
        return values._replace(category_of=claim.name.removesuffix(claim.figure.name))

    def _of_perplexity(self, name: str, formula: Formula, items: Items, group: _Group | None) -> CaseValues:
        cases, terms = self._builder.case_codes, formulas.perplexity_terms(formula.name, items)
        of_case: dict[int, tuple[float, float]] = {}  # A case has several items if epochs are not reduced.
        for case, (log_probs, weight) in zip(cases.take(items.rows), terms, strict=True):
            before = of_case.get(case, (0.0, 0.0))
            of_case[case] = before[0] + log_probs, before[1] + weight
        pairs = [of_case[case] for case in cases.take(items.attempts.rows)]
        sums = RunningSums(2, array("d", chain.from_iterable(pairs)), enumerate, formulas.perplexity)
        options = {"aggregate": None, "weighs_attempts": False, "decides_passing": False}
        return self._add(name, items, sums.of_each_case(), group, sums=sums, **options)

    def _of_grouped(self, claim: Claim, formula: Formula, items: Items) -> CaseValues:
        assert formula.inner
        if claim.call not in self._groupings:
            self._groupings[claim.call] = _Grouping(items, formula)
        grouping, figure = self._groupings[claim.call], claim.figure.name
        if group := grouping.groups.get(figure) or grouping.groups.get(figure.removeprefix("grouped_")):
            return self._of_formula(claim, formula.inner, group.items, group)
        if figure == formula.all_label and formula.arguments.get("all") != "groups":
            return self._of_formula(claim, formula.inner, items)
        if figure == formula.all_label and formula.inner.name in formulas.MEANS:
            return self._of_mean_of_groups(claim.name, items, grouping)
        return self.of_unknown(claim.name)

    def _of_mean_of_groups(self, name: str, items: Items, grouping: _Grouping) -> CaseValues:
        groups = grouping.groups.items()
        parts = [self._of_mean(f"{name}/{figure}", group.items, group) for figure, group in groups]
        whole = self._of_mean(name, items, None)
        group_at = {place: code for code, part in enumerate(parts) for place in part.places}
        pairs = zip(whole.places, whole.values or (), strict=True)
        cells = array("d", (cell for place, value in pairs for cell in (group_at[place], value)))
        ends = [part.bounds or (statistics.mean(part.values or ()),) * 2 for part in parts]
        count = len(ends) + grouping.unscored_groups
        low, high = (statistics.total([end[side] for end in ends]) for side in (0, 1))
        bounds = (low / count, (high + grouping.unscored_groups) / count) if whole.is_share else None
        sums = RunningSums(2, cells, _group_terms, _mean_of_groups)
        return whole._replace(aggregate=None, bounds=bounds, sums=sums)

    def _add(
        self,
        name: str,
        items: Items,
        numbers: Sequence[float] | None,
        group: _Group | None = None,
        **options: Any,
    ) -> CaseValues:
        builder, rows = self._builder, items.attempts.rows
        options.setdefault("weighs_attempts", self._has_epochs and not items.epochs.is_reduced)
        if group:
            options |= {"scope": group.rows, "unplaced_cases": group.unplaced_cases}
        scored = range(len(rows)) if len(rows) == len(builder) else array("I", rows)
        return builder.values(name, scored, numbers, clusters=self._clusters, **options)


def _identity(items: Items, group: _Group | None) -> Hashable:
    """What tells some items of a result from its others."""
    return items.key, items.skips_null, group and group.name


class _Grouping:
    """The groups of one `grouped` metric, by the name of their figure."""

    def __init__(self, items: Items, formula: Formula) -> None:
        log, key = items.epochs.log, formula.arguments["group_key"]
        names = [each if each is MISSING else str(each) for each in log.tables.metadata[key].values]
        units = log.samples.cases if items.epochs.is_reduced else Column(range(len(log.samples)))
        recorded = zip(units, log.tables.metadata[key].codes.pick(names), strict=True)
        group_of = {unit: name for unit, name in recorded if name is not MISSING}
        groups = items.groups(key)
        for name, members in groups.items():
            group_of |= dict.fromkeys(units.take(members.rows), name)
        rows: defaultdict[str | None, array[int]] = defaultdict(lambda: array("I"))
        for row, unit in enumerate(units):
            rows[group_of.get(unit)].append(row)
        unplaced = len({log.samples.cases[row] for row in rows.pop(None, ())})
        self.unscored_groups = len(rows) - len(groups) + unplaced + log.tables.builder.missing_cases
        self.groups = {
            figure: _Group(f"{key}={name}", groups[name], rows[name], unplaced)
            for figure, name in formulas.groups_by_name(items, **formula.arguments).items()
        }


def _group_terms(cells: Sequence[float]) -> Iterable[tuple[Hashable, float]]:
    group, value = cells
    return (("total", group), value), (("count", group), 1.0)


def _mean_of_groups(sums: Mapping[Any, float]) -> float:
    counts = [(group, count) for (term, group), count in sums.items() if term == "count" and count > 0]
    return statistics.mean([sums["total", group] / count for group, count in counts]) if counts else math.nan
