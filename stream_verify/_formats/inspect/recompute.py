"""Recompute the reductions and results of one scorer and reducer, as one release of Inspect would have."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from stream_verify._core.text import count_of, name_some, quote
from stream_verify._formats.inspect import releases
from stream_verify._formats.inspect.columns import align, differing
from stream_verify._formats.inspect.declarations import Call, Claim, ResultClaims
from stream_verify._formats.inspect.figures import Status, Verdict, check_figures
from stream_verify._formats.inspect.formulas import PERPLEXITIES, Formula
from stream_verify._formats.inspect.items import Epochs, Items
from stream_verify._formats.inspect.log import Log
from stream_verify._formats.inspect.reducers import BREAK_TIES_BY_ORDER, MEAN, built_in_reducer
from stream_verify._formats.inspect.values import is_same, parts_of
from stream_verify._scan.record import Record

_REDUCER_ARGUMENTS = "a reducer's arguments, which are not recorded, can cause that"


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
        is_reduced = view.is_reduced and release >= releases.REDUCES_EPOCHS  # (I15)
        self.epochs = Epochs(log, view.scorer, release, is_reduced=is_reduced)
        self._cases = log.samples.cases.take(self.epochs.first_rows)
        self._values = self.epochs.reduce(self.reducer or MEAN)
        self._skips_null = release >= releases.SKIPS_NULL
        self._items: dict[str | None, Items] = {}
        self._why_unknown = self._why_values_are_unknown()  # With one, no figure agrees.

    def check(self) -> list[Verdict]:
        view = self._view
        verdicts = [verdict for reduction in view.reductions for verdict in self._check_reduction(reduction)]
        if any(verdict.status is Status.UNEXPLAINED for verdict in verdicts):
            self._why_unknown = "its reductions are unexplained"
        if self._why_unknown:  # The figures are then computed from the reduction (I16).
            if not self._has_one_clear_reduction():
                paths = (claim.figure.path for result in view.results for claim in result.claims)
                return verdicts + [Verdict(Status.NOT_CHECKED, path, self._why_unknown) for path in paths]
            recorded = self._recorded(view.reductions[0])
            self._values = [math.nan if value is None else value for value in recorded]
            self._skips_null |= self._log.header.first_release < releases.SAVES_INNER_NAN
        for result in view.results:
            verdicts += map(self._allow_for_reducer, self._check_result(result))
        return verdicts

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
            message = f"must list each scored case once, which it does not for {odd}"
            yield Verdict(Status.WRONG, reduction.path, message)
            return
        if self._why_unknown or self.reducer is None:
            return
        recorded = self._recorded(reduction)
        if not self._log.header.is_success and reduction["reducer"] in BREAK_TIES_BY_ORDER:
            # A run that was stopped reduces its epochs in the order in which they finished.
            for at in list(differing(recorded, self._values)):
                first = [value for value in epochs.values_at(at) if is_same(recorded[at], value)]
                rest = [value for value in epochs.values_at(at) if not is_same(recorded[at], value)]
                self._values[at] = self.reducer(first + rest, epochs.release)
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
        counts = {"scored_samples": len(items), "unscored_samples": len(self.epochs) - len(items)}
        for name, count in counts.items():
            if members[name] not in (None, count):
                yield Verdict(Status.WRONG, (*members.path, name), "", members[name], count)

        by_call: dict[Call, tuple[Formula, list[Claim]]] = {}
        for claim in claimed.claims:
            if claim.formula is None:
                yield Verdict(Status.NOT_CHECKED, claim.figure.path, claim.reason)
            elif self.reducer is None and claim.formula.innermost.name in PERPLEXITIES:
                reason = f"{self._why_unknown}, which chose the tokens"
                yield Verdict(Status.NOT_CHECKED, claim.figure.path, reason)
            else:
                by_call.setdefault(claim.call, (claim.formula, []))[1].append(claim)
        for formula, claims in by_call.values():
            yield from check_figures(formula, claims, items)

    def _allow_for_reducer(self, verdict: Verdict) -> Verdict:
        """Weaken a verdict on a result where it is not certain what the reducer did (I16)."""
        if verdict.status is Status.AGREES and self._why_unknown:
            reason = f"{self._why_unknown}; it agrees with the reductions"
            return Verdict(Status.NOT_CHECKED, verdict.path, reason)
        if verdict.status is Status.WRONG and self._view.reducer is not None and not self._view.reductions:
            return verdict._replace(status=Status.UNEXPLAINED, message=_REDUCER_ARGUMENTS)
        return verdict


def _hold_null(values: list[Any]) -> bool:
    return any(None in parts_of(value) for value in values)
