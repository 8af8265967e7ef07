"""Recompute the reductions and rows of one scorer and reducer, as one release of Inspect would have."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterator
from enum import Enum, auto
from typing import Any, NamedTuple

from stream_verify._core.findings import MISSING
from stream_verify._core.text import Pointer, count_of, quote
from stream_verify._formats.inspect import releases
from stream_verify._formats.inspect.declarations import Claim, Series
from stream_verify._formats.inspect.formulas import HOLD_ANOTHER, Item, Undefined, Values
from stream_verify._formats.inspect.log import Log, Record
from stream_verify._formats.inspect.reducers import BREAK_TIES_BY_ORDER, MEAN, built_in_reducer
from stream_verify._formats.inspect.samples import Epochs, name_some
from stream_verify._formats.inspect.values import is_nan, is_same, parts_of, to_float


class Outcome(Enum):
    AGREES = auto()
    NOT_CHECKED = auto()
    # In the rest, a recorded value is not ours.
    MAY_BE_CUSTOM = auto()
    UNEXPLAINED = auto()
    WRONG_METRIC = auto()
    WRONG_COUNT = auto()
    WRONG_REDUCTION = auto()


class Verdict(NamedTuple):
    outcome: Outcome
    path: Pointer
    message: str = ""
    recorded: Any = MISSING
    recomputed: Any = MISSING

    @property
    def is_difference(self) -> bool:
        return self.outcome not in (Outcome.AGREES, Outcome.NOT_CHECKED)

    @property
    def is_failure(self) -> bool:
        return self.is_difference and self.outcome is not Outcome.MAY_BE_CUSTOM


class View(NamedTuple):
    """One scorer's scores, through one reducer or through none; and all that the log claims of them."""

    scorer: str
    reducer: str | None
    is_reduced: bool
    series: list[Series]
    records: list[Record]


class _Input(NamedTuple):
    """One value for the metrics, from each of some cases."""

    value: Any
    samples: Epochs  # those that it comes from; the first gives the metadata
    ids: list[str]


class Recomputation:
    def __init__(self, log: Log, view: View, release: int) -> None:
        self._log, self._view, self.release = log, view, release
        self._reducer = built_in_reducer(view.reducer)
        self._is_reduced = view.is_reduced and release >= releases.REDUCES_EPOCHS
        self._skips_null = release >= releases.SKIPS_NULL
        self._inputs = list(self._own_inputs())
        self.doubt = self._why_inputs_are_unknown()  # Unless this is None, no metric agrees.

        self.verdicts = [verdict for record in view.records for verdict in self._check_record(record)]
        if any(verdict.outcome is Outcome.UNEXPLAINED for verdict in self.verdicts):
            self.doubt = "its reductions are unexplained"
        if self.doubt and not self._has_one_clear_record():
            entries = (claim.entry for series in view.series for claim in series.claims)
            self.verdicts += (Verdict(Outcome.NOT_CHECKED, entry.path, self.doubt) for entry in entries)
            return
        if self.doubt:
            self._inputs = list(self._recorded_inputs(view.records[0]))
            self._skips_null = self._skips_null or log.header.release < releases.SAVES_INNER_NAN
        for series in view.series:
            self.verdicts += self._check_series(series)

    def _own_inputs(self) -> Iterator[_Input]:
        scorer, counts_errors = self._view.scorer, self.release >= releases.COUNTS_SCORED_ERRORS
        for epochs, ids in self._log.cases.items():
            scored = [one for one in epochs if scorer in one.scores and (counts_errors or one.error is None)]
            if not self._is_reduced:
                yield from (_Input(sample.scores[scorer].value, (sample,), ids) for sample in scored)
            elif scored:
                kept = tuple(sample for sample in scored if not sample.scores[scorer].is_excluded)
                value = (
                    self._reducer(self._values(kept), self.release) if self._reducer and kept else math.nan
                )
                yield _Input(value, kept or tuple(scored), ids)

    def _values(self, samples: Epochs) -> list[Any]:
        return [sample.scores[self._view.scorer].value for sample in samples]

    def _recorded_inputs(self, record: Record) -> Iterator[_Input]:
        pairs = zip(record.ids, record.values, strict=True)
        recorded = {case_id: value for case_id, value in pairs if value is not None}
        for _, samples, ids in self._inputs:
            yield from (_Input(recorded.get(case_id, math.nan), samples, [case_id]) for case_id in ids)

    def _why_inputs_are_unknown(self) -> str | None:
        if self._reducer is None:
            return f"{quote(self._view.reducer or '')} is a custom reducer"
        if self._log.header.release < releases.SAVES_INNER_NAN and any(
            None in parts_of(value) for _, samples, _ in self._inputs for value in self._values(samples)
        ):
            return "a score holds null, which this release of Inspect also wrote for NaN"
        return None

    def _has_one_clear_record(self) -> bool:
        """Where NaN was saved as null, only a mean's null is sure to have been NaN."""
        if len(records := self._view.records) != 1:
            return False
        if self._reducer is MEAN or self._log.header.release >= releases.SAVES_INNER_NAN:
            return True
        return not any(None in parts_of(value) for value in records[0].values)

    def _check_record(self, record: Record) -> Iterator[Verdict]:
        """I16: a record has each scored case once, with the value that its epochs reduce to."""
        recorded = dict(zip(record.ids, record.values, strict=True))
        ids = [case_id for _, _, ids in self._inputs for case_id in ids]
        if len(ids) != len(record.ids) or not all(map(recorded.__contains__, ids)):
            scored, listed = Counter(ids), Counter(record.ids)
            odd = name_some(map(quote, (scored - listed) + (listed - scored)))
            message = f"must list each scored case once, which it does not for {odd}"
            yield Verdict(Outcome.WRONG_REDUCTION, record.path, message)
            return
        if self.doubt:
            return
        if self._log.header.status != "success" and record.reducer in BREAK_TIES_BY_ORDER:
            self._inputs = list(map(self._with_tie_broken, self._recorded_inputs(record)))
        wrong = [
            (case_id, ours)
            for ours in self._inputs
            for case_id in ours.ids
            if recorded[case_id] != ours.value and not is_same(recorded[case_id], ours.value)
        ]
        if wrong:
            names = name_some(quote(case_id) for case_id, _ in wrong)
            message = f"has {count_of(len(wrong), 'value')} that the epochs do not give, for {names}"
            edited = all(any(one.scores[record.scorer].history for one in ours.samples) for _, ours in wrong)
            is_certain = record.reducer is None or edited or not self._treats_alike(recorded)
            outcome = Outcome.WRONG_REDUCTION if is_certain else Outcome.UNEXPLAINED
            case_id, ours = wrong[0]
            yield Verdict(outcome, record.path, message, recorded[case_id], ours.value)

    def _with_tie_broken(self, recorded: _Input) -> _Input:
        """A run that was stopped reduces its epochs in the order in which they finished."""
        assert self._reducer
        values = sorted(self._values(recorded.samples), key=lambda value: not is_same(recorded.value, value))
        return recorded._replace(value=self._reducer(values, self.release))

    def _treats_alike(self, recorded: dict[str, Any]) -> bool:
        """Whatever its hidden arguments, a reducer gives one result for the same values."""
        results: dict[str, Any] = {}
        for _, samples, ids in self._inputs:
            result = results.setdefault(repr(self._values(samples)), recorded[ids[0]])
            if not all(is_same(recorded[case_id], result) for case_id in ids):
                return False
        return True

    def _check_series(self, series: Series) -> Iterator[Verdict]:
        items: list[Item] = []
        unscored, skips_nan = 0, self.release >= releases.METRICS_SKIP_NAN
        for value, (first, *_), ids in self._inputs:
            value = part_of(value, series.key)
            if (is_nan(value) or (value is None and self._skips_null)) and skips_nan:
                unscored += len(ids)
            else:
                score_metadata = first.scores[self._view.scorer].metadata
                items += [Item(value, to_float(value, self.release), first.metadata, score_metadata)] * len(
                    ids
                )
        # I18: the counts are those after reduction, and metrics see only the scored items.
        row = series.row
        for name, recorded, count in (
            ("scored_samples", row.scored_count, len(items)),
            ("unscored_samples", row.unscored_count, unscored),
        ):
            if recorded not in (None, count):
                yield self._difference(Outcome.WRONG_COUNT, (*row.path, name), recorded, count)

        results: dict[tuple[str, str], Values | Undefined] = {}
        for claim in series.claims:
            if claim.formula and claim.call not in results:
                try:
                    results[claim.call] = claim.formula(items, self.release)
                except Undefined as undefined:
                    results[claim.call] = undefined.with_traceback(None)
            yield self._check_claim(claim, results.get(claim.call), bool(items))

    def _check_claim(self, claim: Claim, result: Values | Undefined | None, has_items: bool) -> Verdict:
        entry = claim.entry
        if result is None or claim.formula is None:
            return Verdict(Outcome.NOT_CHECKED, entry.path, claim.reason)
        if self._reducer is None and claim.formula.name.startswith("perplexity"):
            return Verdict(Outcome.NOT_CHECKED, entry.path, f"{self.doubt}, which chose the token counts")
        if not has_items and entry.name != claim.formula.name:
            return Verdict(Outcome.NOT_CHECKED, entry.path, "no sample is scored")
        ours = _value_for(claim, result)
        if ours is not MISSING and not isinstance(entry.value, bool) and is_same(entry.value, ours):
            if self.doubt:
                return Verdict(
                    Outcome.NOT_CHECKED, entry.path, f"{self.doubt}; it agrees with the reductions"
                )
            return Verdict(Outcome.AGREES, entry.path, recomputed=ours)
        why = (
            str(result)
            if isinstance(result, Undefined)
            else "they give no such value"
            if ours is MISSING
            else ""
        )
        if not claim.is_declared:
            return Verdict(Outcome.MAY_BE_CUSTOM, entry.path, why, entry.value, ours)
        if claim.formula.name in HOLD_ANOTHER:  # The one inside may be a custom metric of the same name.
            return Verdict(Outcome.UNEXPLAINED, entry.path, why, entry.value, ours)
        return self._difference(Outcome.WRONG_METRIC, entry.path, entry.value, ours)._replace(message=why)

    def _difference(self, outcome: Outcome, path: Pointer, recorded: Any, ours: Any) -> Verdict:
        """With no record of its results, a named reducer may have had arguments that explain it."""
        is_certain = self._view.reducer is None or self._view.records
        return Verdict(outcome if is_certain else Outcome.UNEXPLAINED, path, "", recorded, ours)


def part_of(value: Any, key: str | None) -> Any:
    if key is None:
        return value
    return value.get(key, math.nan) if type(value) is dict else math.nan


def _value_for(claim: Claim, result: Values | Undefined) -> Any:
    name, group = claim.entry.name, claim.entry.group
    if not isinstance(result, dict):
        return result if isinstance(result, float) and group is None else MISSING
    if group is not None:
        return result.get(name, MISSING)
    # Before `group` was recorded, a name could gain a prefix, and a number that made it unique.
    names = [name, name.removeprefix("grouped_")]
    names += [
        name[:-digits] for name in names for digits in (1, 2, 3) if re.search(rf"\d{{{digits}}}\Z", name)
    ]
    values = [result[name] for name in names if name in result]
    return next(
        (value for value in values if is_same(claim.entry.value, value)), values[0] if values else MISSING
    )
