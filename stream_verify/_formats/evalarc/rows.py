"""Judge a summary's long, sorted lists of per-case rows while they stream by.

A list is right when each row is one that its case calls for, the rows ascend, and there are as many
as expected. Ascending rows cannot repeat, so then none is missing.
"""

from __future__ import annotations

from array import array
from bisect import bisect_left
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

from stream_verify._core.findings import Findings
from stream_verify._core.memo import Cache
from stream_verify._core.text import Pointer
from stream_verify._core.types import OBJECT, TEXT, Type, require
from stream_verify._formats.evalarc.exact import Streamed, compare, differences
from stream_verify._formats.evalarc.patience import Patience
from stream_verify._formats.evalarc.reducers.case_keys import case_key, column_keys, describe
from stream_verify._formats.evalarc.reducers.case_table import CaseTable
from stream_verify._scan.json_file import Rows
from stream_verify._scan.shape import KEEP, table
from stream_verify._scan.values import decode_column, decode_small

ROWS = table(("seed", "case_id"), {}, others=KEEP)
_WHOLE_NUMBER = Type(
    "an integer", lambda value: type(value) is int or (type(value) is float and value.is_integer())
)
# A case with very many checks is slow to go through. So many of them cost the patience of one fault:
_CHECKS_PER_FAULT = 8
_CHECKS_PER_VISIT = 64

Claim = tuple[Hashable, ...]  # what a row says about its case


class Expectation(NamedTuple):
    cases: CaseTable
    row_count: int
    claims_at: Callable[[int], Sequence[Claim]]  # one for each row that the case at this place calls for
    row_of: Callable[..., dict[str, Any]]  # from the items of a claim; without seed and ID


_Question = tuple[Callable[..., dict[str, Any]], Claim, bytes]  # Is this text the row of this claim?

# Rows repeat as outcomes do. Only a right one's text says how large its claim is.
_RIGHT = Cache[_Question, None](lambda question: 2 * len(question[-1]))


def _is_right(question: _Question) -> bool:
    row_of, claim, text = question
    if next(differences(decode_small(text), row_of(*claim)), None):
        return False
    _RIGHT.remember({question: None})
    return True


class RowList(Streamed):
    def __init__(
        self, path: Pointer, expectation: Expectation, findings: Findings, patience: Patience
    ) -> None:
        self._path = path
        self.cases = expectation.cases
        self._expectation = expectation
        self._findings = findings.about(findings.file)
        self._patience = patience
        self._length = 0
        self._seen = array("I")  # the place of each row's case
        self._previous: tuple[int, str] | None = None
        self._previous_place = -1
        self._claims: Sequence[Claim] = ()
        self._nth = 0

    def take(self, rows: Rows, keys: list[bytes]) -> None:
        seed_column, id_column, rests = rows.columns
        seeds, case_ids, texts = decode_column(seed_column), decode_column(id_column), rests.split(b"\n")
        row_keys = column_keys(seed_column, id_column) or map(_key_if_any, seeds, case_ids)
        _, _, claims_at, row_of = self._expectation
        previous, place, claims, nth = self._previous, self._previous_place, self._claims, self._nth
        see, last = self._seen.append, len(keys) - 1

        each_row = zip(row_keys, zip(seeds, case_ids, strict=True), texts, strict=True)
        for index, (key, case, text) in enumerate(each_row, self._length):
            place = place + 1 if place < last and keys[place + 1] == key else bisect_left(keys, key, 0, last)
            if keys[place] != key:
                if self._complain(self._report_stranger, index, place, case, text):
                    continue
                return
            if case == previous:
                nth += 1
            else:
                if previous is not None and case < previous:
                    self._complain(self._report_order, index, place)
                if self._findings.error_count and not self._afford_visit(place):
                    return
                previous, claims, nth = case, claims_at(place), 0
                see(place)
            is_right = nth < len(claims) and (
                (asked := (row_of, claims[nth], text)) in _RIGHT or _is_right(asked)
            )
            if not is_right and not self._complain(
                self._report_content, index, place, key, claims, nth, text
            ):
                return
        self._previous, self._previous_place, self._claims, self._nth = previous, place, claims, nth
        self._length += len(texts)

    def conclude(self) -> Findings:
        if self._length < self._expectation.row_count and not self._patience.is_spent:
            self._findings.error(
                "ROW_MISSING",
                self._path,
                f"has too few rows{self._first_missing() if self._patience.may_search() else ''}",
                recorded=self._length,
                expected=self._expectation.row_count,
            )
        return self._findings

    def _complain(self, reporter: Callable[..., None], index: int, place: int, *details: Any) -> bool:
        before = self._findings.error_count
        reporter((*self._path, index), *details)
        cost = max(
            self._findings.error_count - before, len(self.cases.check_names[place]) // _CHECKS_PER_FAULT
        )
        return self._patience.spend(cost, self._findings)

    def _afford_visit(self, place: int) -> bool:
        """A faulty list may come back to a case again and again."""
        return self._patience.spend(len(self.cases.check_names[place]) // _CHECKS_PER_VISIT, self._findings)

    def _report_stranger(self, path: Pointer, case: tuple[Any, Any], text: bytes) -> None:
        if not text.startswith(b"{"):
            require(decode_small(text), OBJECT, path, self._findings)
        elif key := _key_if_any(*case):
            self._findings.error("ROW_UNEXPECTED", path, f"the evaluations have no {describe(key)}")
        else:
            require(case[0], _WHOLE_NUMBER, (*path, "seed"), self._findings)
            require(case[1], TEXT, (*path, "case_id"), self._findings)

    def _report_order(self, path: Pointer) -> None:
        self._findings.error("ROW_ORDER", path, "is out of order: rows are sorted by seed, then by case_id")

    def _report_content(
        self, path: Pointer, key: bytes, claims: Sequence[Claim], nth: int, text: bytes
    ) -> None:
        if nth >= len(claims):
            more = "further " if claims else ""
            self._findings.error("ROW_UNEXPECTED", path, f"{describe(key)} calls for no {more}row here")
        else:
            compare(decode_small(text), self._expectation.row_of(*claims[nth]), self._findings, path)

    def _first_missing(self) -> str:
        seen = set(self._seen)
        missing = (
            key
            for place, key in enumerate(self.cases.each_key())
            if place not in seen and self._expectation.claims_at(place)
        )
        return next((f": none for {describe(key)}" for key in missing), "")


def _key_if_any(seed: Any, case_id: Any) -> bytes:
    """Empty, which is no case's key, when these are not a seed and an ID."""
    return case_key(int(seed), case_id) if _WHOLE_NUMBER.holds(seed) and TEXT.holds(case_id) else b""


class RowLists:
    """The long lists of one summary. Rows of any other list are dropped: its `[]` in the head will
    not match the expected document, unless a fault has made that part of the document UNKNOWN."""

    def __init__(self, findings: Findings, file_size: int) -> None:
        self._findings = findings
        self._patience = Patience(file_size)
        self._lists: dict[Pointer, RowList] = {}
        self._cases: CaseTable | None = None
        self._keys: list[bytes] = []  # of those cases; too large to keep for long

    def expect(self, path: Pointer, expectation: Expectation) -> RowList:
        self._lists[path] = RowList(path, expectation, self._findings, self._patience)
        return self._lists[path]

    def take(self, rows: Rows) -> None:
        row_list = self._lists.get(rows.table)
        if row_list is None or self._patience.is_spent:
            return
        if row_list.cases is not self._cases:
            self._cases, self._keys = row_list.cases, list(row_list.cases.each_key())
        row_list.take(rows, self._keys)

    def close(self) -> None:
        self._cases, self._keys = None, []
