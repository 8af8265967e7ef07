"""Recompute the reductions and results of one scorer and reducer, as one release of Inspect would have."""

from __future__ import annotations

import math
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from enum import Enum, auto
from typing import Any, NamedTuple

from stream_verify._core.findings import MISSING
from stream_verify._core.text import Pointer, count_of, name_some, quote
from stream_verify._core.types import is_number
from stream_verify._formats.inspect import releases
from stream_verify._formats.inspect.columns import align, differing
from stream_verify._formats.inspect.declarations import Claim, ResultClaims
from stream_verify._formats.inspect.formulas import PERPLEXITY_TERMS, Formula, Values
from stream_verify._formats.inspect.items import Epochs, Items, NotCheckable, Undefined, lost_metadata
from stream_verify._formats.inspect.log import Log
from stream_verify._formats.inspect.reducers import BREAK_TIES_BY_ORDER, MEAN, built_in_reducer
from stream_verify._formats.inspect.values import is_same, parts_of
from stream_verify._scan.record import Record

_ROUNDING = 1e-13  # of the largest number in a sum: what the order of adding can change
_REDUCER_ARGUMENTS = "a reducer's arguments, which are not recorded, can cause that"


class Status(Enum):
    AGREES = auto()
    NOT_CHECKED = auto()
    UNEXPLAINED = auto()
    WRONG = auto()


class Verdict(NamedTuple):
    """On one figure, count or reduction."""

    status: Status
    path: Pointer
    message: str = ""
    recorded: Any = MISSING
    recomputed: Any = MISSING

    @property
    def is_difference(self) -> bool:
        return self.status in (Status.UNEXPLAINED, Status.WRONG)


class View(NamedTuple):
    """One scorer's scores, through one reducer or through none; and all that the log claims of them."""

    scorer: str
    reducer: str | None
    is_reduced: bool
    results: list[ResultClaims]
    reductions: list[Record]


class Recomputation:
    """Call `check` once. After that, `items_of` gives the items that the figures were checked against."""

    def __init__(self, log: Log, view: View, release: int) -> None:
        self._log, self._view = log, view
        self.reducer = built_in_reducer(view.reducer)
        is_reduced = view.is_reduced and release >= releases.REDUCES_EPOCHS
        self.epochs = Epochs(log, view.scorer, release, is_reduced=is_reduced)
        self._cases = log.samples.cases.take(self.epochs.first_rows)
        self._values = self.epochs.reduce(self.reducer or MEAN)
        self._skips_null = release >= releases.SKIPS_NULL
        self._items: dict[str | None, Items] = {}
        self._doubt = self._why_values_are_unknown()  # Unless this is None, no figure agrees.

    def check(self) -> list[Verdict]:
        view = self._view
        verdicts = [verdict for reduction in view.reductions for verdict in self._check_reduction(reduction)]
        if any(verdict.status is Status.UNEXPLAINED for verdict in verdicts):
            self._doubt = "its reductions are unexplained"
        if self._doubt:
            if not self._has_one_clear_reduction():
                figures = (claim.figure for result in view.results for claim in result.claims)
                return verdicts + [
                    Verdict(Status.NOT_CHECKED, figure.path, self._doubt) for figure in figures
                ]
            self._values = [
                math.nan if value is None else value for value in self._recorded(view.reductions[0])
            ]
            self._skips_null |= self._log.header.first_release < releases.SAVES_INNER_NAN
        return verdicts + [verdict for result in view.results for verdict in self._check_result(result)]

    def items_of(self, key: str | None) -> Items:
        if key not in self._items:
            if key is None:
                self._items[key] = self.epochs.items(self._values, skips_null=self._skips_null)
            else:
                self._items[key] = self.items_of(None).of_key(key, skips_null=self._skips_null)
        return self._items[key]

    def _why_values_are_unknown(self) -> str | None:
        if self.reducer is None:
            return f"{quote(self._view.reducer or '')} is a custom reducer"
        if self._log.header.first_release < releases.SAVES_INNER_NAN and _hold_null(self.epochs.values):
            return "a score holds null, which this release of Inspect also wrote for NaN"
        return None

    def _has_one_clear_reduction(self) -> bool:
        """Where NaN was saved as null, only a mean's null is sure to have been NaN."""
        if len(self._view.reductions) != 1:
            return False
        is_clear = self.reducer is MEAN or self._log.header.first_release >= releases.SAVES_INNER_NAN
        return is_clear or not _hold_null(self._recorded(self._view.reductions[0]))

    def _recorded(self, reduction: Record) -> list[Any]:
        """The reduction's value at each position."""
        cases, values = self._log.tables.reduced[reduction.path]
        return align(cases, values.tolist(), self._cases, None)

    def _check_reduction(self, reduction: Record) -> Iterator[Verdict]:
        """I16: a reduction lists each scored case once, with the value that its epochs reduce to."""
        tables, epochs = self._log.tables, self.epochs
        listed = tables.reduced[reduction.path][0]
        if listed.take(listed.sorted_rows()) != self._cases.take(self._cases.sorted_rows()):
            ours, theirs = Counter(self._cases), Counter(listed)
            odd = name_some(quote(tables.case_id(case)) for case in (ours - theirs) + (theirs - ours))
            yield Verdict(
                Status.WRONG, reduction.path, f"must list each scored case once, which it does not for {odd}"
            )
            return
        if self._doubt or self.reducer is None:
            return
        recorded = self._recorded(reduction)
        if not self._log.header.is_success and reduction["reducer"] in BREAK_TIES_BY_ORDER:
            # A run that was stopped reduces its epochs in the order in which they finished.
            for at in list(differing(recorded, self._values)):
                order = sorted(epochs.values_at(at), key=lambda value: not is_same(recorded[at], value))
                self._values[at] = self.reducer(order, epochs.release)
        if wrong := list(differing(recorded, self._values)):
            names = name_some(quote(tables.case_id(self._cases[at])) for at in wrong)
            message = f"has {count_of(len(wrong), 'value')} that the epochs do not give, for {names}"
            edited_cases = {self._log.samples.cases[row] for row in epochs.scores.histories}
            are_edited = all(self._cases[at] in edited_cases for at in wrong)
            if reduction["reducer"] is None or are_edited or not self._treats_alike(recorded):
                status = Status.WRONG
            else:
                status, message = Status.UNEXPLAINED, f"{message}; {_REDUCER_ARGUMENTS}"
            yield Verdict(status, reduction.path, message, recorded[wrong[0]], self._values[wrong[0]])

    def _treats_alike(self, recorded: list[Any]) -> bool:
        """Whatever its hidden arguments, a reducer gives one result for the same values."""
        results: dict[str, Any] = {}
        return all(
            is_same(value, results.setdefault(repr(self.epochs.values_at(position)), value))
            for position, value in enumerate(recorded)
        )

    def _check_result(self, claimed: ResultClaims) -> Iterator[Verdict]:
        items, members = self.items_of(claimed.key), claimed.result.members
        # I18: the counts are those of the items with and without a score.
        for name, count in (
            ("scored_samples", len(items)),
            ("unscored_samples", len(self.epochs) - len(items)),
        ):
            if members[name] not in (None, count):
                yield self._difference((*members.path, name), "", members[name], count)

        by_call: dict[tuple[str, str], list[Claim]] = {}
        for claim in claimed.claims:
            by_call.setdefault(claim.call, []).append(claim)
        for claims in by_call.values():
            yield from (
                Verdict(Status.NOT_CHECKED, each.figure.path, each.reason)
                for each in claims
                if not each.formula
            )
            if checkable := [claim for claim in claims if claim.formula]:
                yield from self._check_figures(checkable, items)

    def _check_figures(self, claims: list[Claim], items: Items) -> Iterator[Verdict]:
        """I20: the figures of one built-in metric have the values that its formula gives."""
        formula, why = claims[0].formula, "they give no such value"
        assert formula
        try:
            if self.reducer is None and formula.innermost.name in PERPLEXITY_TERMS:
                raise NotCheckable(f"{self._doubt}, which chose the token counts")
            values = formula(items)
        except NotCheckable as reason:
            yield from (Verdict(Status.NOT_CHECKED, claim.figure.path, str(reason)) for claim in claims)
            return
        except Undefined as reason:
            values, why = {}, str(reason)
        slack = _slack(formula, items)
        found = [_value_for(claim, values) for claim in claims]
        lost = _LostGroups(formula, items, values, claims, found)
        for claim, ours in zip(claims, found, strict=True):
            path, recorded = claim.figure.path, claim.figure.value
            if not items and claim.figure.name != formula.name and claim.is_declared:
                yield Verdict(Status.NOT_CHECKED, path, "no sample is scored")
            elif not _agrees(recorded, ours, slack, formula.band):
                reason_lost = lost.excuse(claim, ours, slack)
                message = why if ours is MISSING else ""
                yield (
                    Verdict(Status.NOT_CHECKED, path, reason_lost)
                    if reason_lost
                    else self._wrong_figure(claim, message, ours)
                )
            elif self._doubt:
                yield Verdict(Status.NOT_CHECKED, path, f"{self._doubt}; it agrees with the reductions")
            else:
                yield Verdict(Status.AGREES, path, recomputed=ours)

    def _wrong_figure(self, claim: Claim, message: str, ours: Any) -> Verdict:
        assert claim.formula
        if not claim.is_declared:
            cause = (
                f"no declaration fits it, so it may be a custom metric and not {quote(claim.formula.name)}"
            )
        elif claim.formula.inner:
            cause = "a custom metric inside it with a built-in one's name can cause that"
        elif claim.formula.band:
            cause = f"chance puts a bootstrap over {claim.formula.band:.0%} away once in a million times"
        else:
            return self._difference(claim.figure.path, message, claim.figure.value, ours)
        return Verdict(Status.UNEXPLAINED, claim.figure.path, cause, claim.figure.value, ours)

    def _difference(self, path: Pointer, message: str, recorded: Any, ours: Any) -> Verdict:
        """With no reduction to show what it did, a named reducer may have had arguments that explain it."""
        if self._view.reducer is None or self._view.reductions:
            return Verdict(Status.WRONG, path, message, recorded, ours)
        return Verdict(Status.UNEXPLAINED, path, _REDUCER_ARGUMENTS, recorded, ours)


def _hold_null(values: list[Any]) -> bool:
    return any(None in parts_of(value) for value in values if type(value) in (dict, list))


def _slack(formula: Formula, items: Items) -> float:
    """By how much rounding alone can move a figure, as it does the deviation of large equal numbers."""
    if formula.name == "aggregate" or formula.innermost.name in ("frequency", *PERPLEXITY_TERMS):
        parts = (
            []
            if formula.name != "aggregate"
            else items.of_key(formula.arguments["key"], skips_null=True).numbers
        )
    else:
        parts = items.numbers
    largest = max(max(parts, default=0.0), -min(parts, default=0.0))
    return _ROUNDING * largest if math.isfinite(largest) else 0.0


def _agrees(recorded: Any, ours: Any, slack: float, band: float) -> bool:
    """I21: a figure agrees within rounding, or within its band if it is a bootstrap."""
    if ours is MISSING or isinstance(recorded, bool):
        return False
    is_near = is_number(recorded) and math.isfinite(ours) and abs(recorded - ours) <= slack + band * ours
    return is_near or is_same(recorded, ours)


class _LostGroups:
    """`grouped` names its groups after the metadata's Python values, whose types a log does not keep."""

    def __init__(
        self, formula: Formula, items: Items, values: Values, claims: list[Claim], found: list[Any]
    ) -> None:
        self._formula, self._unnamed, self._has_null = formula, [], False
        if formula.name == "grouped" and isinstance(values, dict) and values and MISSING in found:
            named = {claim.figure.name for claim in claims}
            self._unnamed = sorted(
                value for name, value in values.items() if name not in named and value == value
            )
            self._has_null = "None" in items.groups(formula.arguments["group_key"])

    def excuse(self, claim: Claim, ours: Any, slack: float) -> str | None:
        """Why a figure that differs from ours cannot be checked, if that is the cause."""
        arguments, recorded = self._formula.arguments, claim.figure.value
        is_of_all = (
            claim.figure.name == arguments.get("all_label", "all") and arguments.get("all") != "groups"
        )
        if self._has_null and not is_of_all:
            return lost_metadata(arguments["group_key"])
        at = bisect_left(self._unnamed, recorded) if is_number(recorded) and ours is MISSING else -1
        if any(
            _agrees(recorded, each, slack, self._formula.band)
            for each in self._unnamed[max(0, at - 1) : at + 1]
        ):
            return "a group has this value under another name, as when its key was an enum, a tuple or a date"
        return None


def _value_for(claim: Claim, values: Values) -> Any:
    name, group = claim.figure.name, claim.figure.group
    if not isinstance(values, dict):
        return values if group is None else MISSING
    if group is not None:
        return values.get(name, MISSING)
    # Before `group` was recorded, a name could gain a prefix, and a number that made it unique.
    names = [name, name.removeprefix("grouped_")]
    names += [
        name[:-digits] for name in names for digits in (1, 2, 3) if re.search(rf"\d{{{digits}}}\Z", name)
    ]
    found = [values[name] for name in names if name in values]
    return next(
        (value for value in found if is_same(claim.figure.value, value)), found[0] if found else MISSING
    )
