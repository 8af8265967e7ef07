"""Give the run's builder the value of each metric for each case."""

from __future__ import annotations

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

from stream_verify._core.cases import CaseValues, RunningSums
from stream_verify._core.findings import MISSING
from stream_verify._formats.inspect import formulas
from stream_verify._formats.inspect.formulas import Formula
from stream_verify._formats.inspect.items import Items
from stream_verify._formats.inspect.reducers import MEAN, Reducer
from stream_verify._formats.inspect.values import not_understood, to_float, to_floats
from stream_verify._runs import statistics
from stream_verify._scan.table import Column

_MOST_CATEGORIES = 100  # of a `frequency` whose shares each get a value for every case


class ResultValues:
    """The `CaseValues` of one result. Its figures share them where they are about the same items.

    `names` counts the names that the run's `CaseValues` have so far.
    """

    def __init__(self, items: Items, reducer: Reducer, cluster_key: str | None, names: Counter[str]) -> None:
        self._items, self._reducer, self._names = items, reducer, names
        self._log = items.epochs.log
        self._clusters = None if cluster_key is None else self._log.cluster_codes(cluster_key)
        self._made: dict[Hashable, CaseValues] = {}
        self._groupings: dict[Formula, _Grouping] = {}
        self._category_count = 0

    def of_unknown(self, name: str, *, decides_passing: bool = True) -> CaseValues:
        """For a figure whose formula is not known, or is no mean. It still has the unscored attempts."""
        items = self._items
        if (key := (items.key, items.skips_null, None)) not in self._made:
            rows, values, owners = items.attempts()
            if not_understood(values, items.release):
                self._made[key] = self._add(name, items, rows, None)
            else:
                numbers, reduced = to_floats(values, items.release), owners.pick(items.numbers)
                self._made[key] = self._add(
                    name, items, rows, numbers, reduced, decides_passing=decides_passing
                )
        return self._made[key]._replace(aggregate=None, bounds=None)

    def of_formula(
        self, name: str, figure: str, formula: Formula, items: Items, group: _Group | None = None
    ) -> CaseValues:
        """For the figure named `figure` of a built-in quality metric."""
        if formula.name == "grouped":
            return self._of_grouped(name, figure, formula, items)
        if formula.inner:
            parts = formulas.aggregated_items(items, **formula.arguments)
            return self.of_formula(name, figure, formula.inner, parts, group)
        if formula.name == "frequency":
            return self._of_category(name, figure, items, is_share=formula.arguments.get("normalize", True))
        if formula.name in formulas.PERPLEXITY_TERMS:
            return self._of_perplexity(name, formula, items, group)
        if (key := (items.key, items.skips_null, group)) not in self._made:
            rows, values, owners = items.attempts()
            numbers = to_floats(values, items.release)
            self._made[key] = self._add(name, items, rows, numbers, owners.pick(items.numbers), group)
        return self._made[key]

    def _of_category(self, name: str, category: str, items: Items, *, is_share: bool) -> CaseValues:
        self._category_count += 1
        if self._category_count > _MOST_CATEGORIES:
            return self.of_unknown(name, decides_passing=False)._replace(values=None)
        rows, _, owners = items.attempts()
        hits = owners.pick([float(str(value) == category) for value in items.values])
        counting: dict[str, Any] = {"aggregate": statistics.total, "weighs_attempts": False}
        counting["reduce"] = statistics.mean if items.epochs.is_reduced else statistics.total
        options = {"reduce": statistics.mean} if is_share else counting
        return self._add(name, items, rows, hits, decides_passing=False, **options)

    def _of_perplexity(self, name: str, formula: Formula, items: Items, group: _Group | None) -> CaseValues:
        counted = [each for each in items.token_counts() if each[2] > 0]
        rows, _, owners = items.at([index for index, _, _ in counted]).attempts()
        pairs = owners.pick([each[1:] for each in counted])
        numbers = [formulas.perplexity_of(dict(formulas.per_token_terms(pair))) for pair in pairs]
        cells = array("d", (cell for pair in pairs for cell in pair))
        sums = RunningSums(2, cells, formulas.PERPLEXITY_TERMS[formula.name], formulas.perplexity_of)
        options: dict[str, Any] = {"aggregate": None, "weighs_attempts": False, "decides_passing": False}
        return self._add(name, items, rows, numbers, numbers, group, sums=sums, **options)

    def _of_grouped(self, name: str, figure: str, formula: Formula, items: Items) -> CaseValues:
        assert formula.inner
        if formula not in self._groupings:
            self._groupings[formula] = _Grouping(items, formula)
        grouping = self._groupings[formula]
        if group := grouping.groups.get(figure) or grouping.groups.get(figure.removeprefix("grouped_")):
            return self.of_formula(name, figure, formula.inner, group.items, group)
        if figure != formula.arguments.get("all_label", "all"):
            return self.of_unknown(name)
        if formula.arguments.get("all") != "groups":
            return self.of_formula(name, figure, formula.inner, items)
        if formula.inner.name not in formulas.MEANS:
            return self.of_unknown(name)

        # The mean of the groups' means
        parts = [
            self.of_formula(name, figure, formula.inner, each.items, each)
            for each in grouping.groups.values()
        ]
        whole = self.of_formula(name, figure, formula.inner, items)
        of_place = {
            place: (code, value)
            for code, part in enumerate(parts)
            for place, value in zip(part.places, part.values or (), strict=True)
        }
        cells = array("d", (cell for place in whole.places for cell in of_place[place]))
        bounds = None
        if whole.is_share:
            ends = [part.bounds or (statistics.mean(part.values or ()),) * 2 for part in parts]
            ends += [(0.0, 1.0)] * grouping.unscored_groups
            bounds = statistics.mean([end[0] for end in ends]), statistics.mean([end[1] for end in ends])
        return whole._replace(
            aggregate=None, bounds=bounds, sums=RunningSums(2, cells, _group_terms, _mean_of_groups)
        )

    def _add(
        self,
        name: str,
        items: Items,
        rows: Column,
        numbers: list[float] | None,
        reduced: list[float] | None = None,
        group: _Group | None = None,
        **options: Any,
    ) -> CaseValues:
        builder, reducer, release = self._log.tables.builder, self._reducer, items.release
        self._names[name] += 1
        if not items.epochs.is_reduced:
            options, reduced = {"weighs_attempts": len(builder) > len(builder.order)} | options, None
        elif reducer is not MEAN:
            options = {"reduce": lambda some: to_float(reducer(list(some), release), release)} | options
        # A case whose group is not recorded could be in any group, as a missing one could.
        missing_cases = builder.missing_cases
        builder.missing_cases += group.unplaced_cases if group else 0
        values = builder.values(
            name if self._names[name] == 1 else f"{name}#{self._names[name]}",
            range(len(rows)) if len(rows) == len(builder) else array("I", rows),
            numbers,
            reduced=reduced,
            scope=group.rows if group else None,
            clusters=self._clusters,
            **options,
        )
        builder.missing_cases = missing_cases
        return values


class _Group:
    """The items of one group, and the rows of all its samples, scored or not."""

    def __init__(self, items: Items, rows: Sequence[int], unplaced_cases: int) -> None:
        self.items, self.rows, self.unplaced_cases = items, rows, unplaced_cases


class _Grouping:
    """The groups of one `grouped` metric, by the name of their figure."""

    def __init__(self, items: Items, formula: Formula) -> None:
        log, key = items.epochs.log, formula.arguments["group_key"]
        values, codes = log.metadata(key)
        units = log.samples.cases if items.epochs.is_reduced else Column(range(len(log.samples)))
        recorded = zip(
            units, codes.pick([each if each is MISSING else str(each) for each in values]), strict=True
        )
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
            figure: _Group(groups[name], rows[name], unplaced)
            for figure, name in formulas.groups_by_name(items, **formula.arguments).items()
        }


def _group_terms(cells: Sequence[float]) -> Iterable[tuple[Hashable, float]]:
    group, value = cells
    return (("total", group), value), (("count", group), 1.0)


def _mean_of_groups(sums: Mapping[Any, float]) -> float:
    counts = [(group, count) for (term, group), count in sums.items() if term == "count" and count > 0]
    return statistics.mean([sums["total", group] / count for group, count in counts]) if counts else math.nan
