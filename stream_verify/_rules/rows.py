"""Judge a summary's long, sorted lists of per-case rows while they stream by.

A list is right when each row is one that its case calls for, the rows ascend, and there are as many
as expected. Ascending rows cannot repeat, so then none is missing.
"""

from __future__ import annotations

from array import array
from bisect import bisect_left
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from stream_verify._model.findings import Findings
from stream_verify._model.memo import Memo
from stream_verify._model.text import Path
from stream_verify._readers.json_file import Rows
from stream_verify._readers.values import decode, decode_column
from stream_verify._reducers.case_keys import case_key, describe, plain_keys
from stream_verify._reducers.outcome import CheckNames
from stream_verify._rules.exact import Streamed, differences, report
from stream_verify._rules.patience import Patience
from stream_verify._rules.types import OBJECT, TEXT, Type, require
from stream_verify._sieve.shape import KEEP, table

ROWS = table(("seed", "case_id"), {}, others=KEEP)
_WHOLE_NUMBER = Type(
    "an integer", lambda value: type(value) is int or (type(value) is float and value.is_integer())
)
_SEARCH_COST = 500  # of looking through every case for a missing row, in faults' worth of patience

# The rows that one case calls for, without seed and ID, from its check names and packed counts.
RowRule = Callable[[Any, CheckNames, int], list[dict[str, Any]]]


class Expectation(NamedTuple):
    rule: RowRule
    setting: Hashable  # the rule's first argument
    row_count: int
    keys: list[bytes]
    check_names: list[CheckNames]
    counts: list[int]


# A rule, its three arguments, which of the case's rows this is, and the recorded rest of the row.
_Claim = tuple[RowRule, Hashable, CheckNames, int, int, bytes]


def _is_right(claim: _Claim) -> bool:
    rule, setting, names, counts, nth, text = claim
    rows = rule(setting, names, counts)
    return nth < len(rows) and next(differences(decode(text), rows[nth]), None) is None


_CLAIMS = Memo(_is_right, lambda claim: len(claim[-1]) + 64 * len(claim[2]))


class RowList(Streamed):
    def __init__(self, path: Path, expectation: Expectation, findings: Findings, patience: Patience) -> None:
        self._path = path
        self._expectation = expectation
        self._findings = findings.about(findings.file)
        self._patience = patience
        self._length = 0
        self._seen = array("I")  # the place of each row's case
        self._previous: tuple[int, str] | None = None
        self._previous_place = -1
        self._nth = 0

    def take(self, rows: Rows) -> None:
        if self._patience.is_spent:
            return
        seed_column, id_column, rests = rows.columns
        seeds, case_ids, texts = decode_column(seed_column), decode_column(id_column), rests.split(b"\n")
        row_keys = plain_keys(seed_column, id_column) or map(_key_if_any, seeds, case_ids)
        rule, setting, _, keys, check_names, counts = self._expectation
        see = self._seen.append
        previous, place, nth, last = self._previous, self._previous_place, self._nth, len(keys) - 1

        each_row = zip(row_keys, zip(seeds, case_ids, strict=True), texts, strict=True)
        for index, (key, case, text) in enumerate(each_row, self._length):
            place = place + 1 if place < last and keys[place + 1] == key else bisect_left(keys, key, 0, last)
            if keys[place] != key:
                if self._complain(self._report_stranger, index, case, text):
                    continue
                return
            nth = nth + 1 if case == previous else 0
            if previous is not None and case < previous and not self._complain(self._report_order, index):
                return
            previous = case
            see(place)
            is_right = _CLAIMS[rule, setting, check_names[place], counts[place], nth, text]
            if not is_right and not self._complain(self._report_content, index, place, nth, text):
                return
        self._previous, self._previous_place, self._nth = previous, place, nth
        self._length += len(texts)

    def conclude(self) -> Findings:
        if self._length < self._expectation.row_count and not self._patience.is_spent:
            self._findings.error(
                "ROW_MISSING",
                self._path,
                f"has too few rows{self._first_missing()}",
                recorded=self._length,
                expected=self._expectation.row_count,
            )
            self._patience.spend(_SEARCH_COST, self._findings)
        return self._findings

    def _complain(self, reporter: Callable[..., None], index: int, *details: Any) -> bool:
        before = self._findings.error_count
        reporter((*self._path, index), *details)
        return self._patience.spend(self._findings.error_count - before, self._findings)

    def _report_stranger(self, path: Path, case: tuple[Any, Any], text: bytes) -> None:
        if not text.startswith(b"{"):
            require(decode(text), OBJECT, path, self._findings)
        elif key := _key_if_any(*case):
            self._findings.error("ROW_UNEXPECTED", path, f"the evaluations have no {describe(key)}")
        else:
            require(case[0], _WHOLE_NUMBER, (*path, "seed"), self._findings)
            require(case[1], TEXT, (*path, "case_id"), self._findings)

    def _report_order(self, path: Path) -> None:
        self._findings.error("ROW_ORDER", path, "is out of order: rows are sorted by seed, then by case_id")

    def _report_content(self, path: Path, place: int, nth: int, text: bytes) -> None:
        rows = self._rows_of(place)
        if nth >= len(rows):
            more = "further " if rows else ""
            self._findings.error(
                "ROW_UNEXPECTED",
                path,
                f"{describe(self._expectation.keys[place])} calls for no {more}row here",
            )
            return
        for difference in differences(decode(text), rows[nth], path):
            report(difference, self._findings)

    def _first_missing(self) -> str:
        seen = set(self._seen)
        missing = (
            key
            for place, key in enumerate(self._expectation.keys)
            if place not in seen and self._rows_of(place)
        )
        return next((f": none for {describe(key)}" for key in missing), "")

    def _rows_of(self, place: int) -> list[dict[str, Any]]:
        rule, setting, _, _, check_names, counts = self._expectation
        return rule(setting, check_names[place], counts[place])


def _key_if_any(seed: Any, case_id: Any) -> bytes:
    """Empty, which is no case's key, when these are not a seed and an ID."""
    return case_key(int(seed), case_id) if _WHOLE_NUMBER.holds(seed) and TEXT.holds(case_id) else b""


class RowLists:
    """The long lists of one summary. Rows of any other list are dropped: its `[]` in the head will
    not match the expected document, unless a fault has made that part of the document UNKNOWN."""

    def __init__(self, findings: Findings, file_size: int) -> None:
        self._findings = findings
        self._patience = Patience(file_size)
        self._lists: dict[Path, RowList] = {}

    def expect(self, path: Path, expectation: Expectation) -> RowList:
        self._lists[path] = RowList(path, expectation, self._findings, self._patience)
        return self._lists[path]

    def take(self, rows: Rows) -> None:
        if rows.table in self._lists:
            self._lists[rows.table].take(rows)
