"""Judge and count an evaluation's cases, one batch at a time."""

from __future__ import annotations

from array import array
from contextlib import suppress
from heapq import nsmallest
from typing import Any

from stream_verify._core.findings import UNKNOWN, Findings, TooManyErrors
from stream_verify._core.types import OBJECT, require
from stream_verify._formats.evalarc import oddities
from stream_verify._formats.evalarc.case import COLUMN_TYPES, check_outcome, error_of
from stream_verify._formats.evalarc.case_index import CaseIndex
from stream_verify._formats.evalarc.case_table import CaseTable, pack_counts
from stream_verify._scan.json_file import Rows
from stream_verify._scan.table import Cells, Column, Dictionary, summarize_numbers

CaseError = tuple[tuple[int, str], str]  # a case's seed and ID, and the error that it records


class CaseStream:
    """Its totals mean nothing once `findings` has an error."""

    def __init__(self, index: CaseIndex, max_errors: int, findings: Findings) -> None:
        self.index = index
        self.findings = findings
        # One row for each case, in the order of the file
        self.numbers, self.name_sets, self._counts = Column(), Column(), Column()
        self._distinct_counts = Dictionary()
        # Numbers of cases, by the code of a check's name
        self.total: list[int] = []
        self.unassessed: list[int] = []
        self.passed: list[int] = []
        self.statuses: set[str] = set()
        self.seconds = 0.0
        self.first_errors: list[CaseError] = []  # of cases that did not pass
        self._max_errors = max_errors

    def take(self, rows: Rows) -> None:
        if self.findings.has_enough_errors():
            return
        seed_column, id_column, duration_column, rests = rows.columns
        seeds, id_codes, outcomes = Cells(seed_column), self.index.id_codes(id_column), Cells(rests)
        # Hardly any duration repeats, but the rule is a range, so the two extremes stand for them all.
        *extremes, seconds = summarize_numbers(duration_column) or (None, 0.0)  # None: one is no number
        distinct = {"seed": seeds.values, "duration_seconds": extremes}
        has_invalid_id = len(id_codes) < len(outcomes.codes)
        if has_invalid_id or not _all_hold(distinct, outcomes.values):
            self._report_each_case(rows.start, [seeds, Cells(id_column), Cells(duration_column)], outcomes)
            assert self.findings.error_count
        elif not self.findings.error_count:
            numbers = self.index.case_numbers(self.index.seed_codes(seeds.values).take(seeds.codes), id_codes)
            self.numbers.extend(numbers)
            self.seconds += seconds
            self._count(outcomes)
            self._keep_first_errors(numbers, outcomes)
            oddities.warn_of_errors(outcomes, rows.start, self.findings)

    def table(self) -> CaseTable:
        rows = self.numbers.sorted_rows()
        return CaseTable(
            self.index, self.name_sets.take(rows), self._counts.take(rows), self._distinct_counts
        )

    def _report_each_case(self, start: int, columns: list[Cells], outcomes: Cells) -> None:
        for row in range(len(outcomes.codes)):
            path = ("cases", start + row)
            if self.findings.has_enough_errors():
                return
            if require(outcomes[row], OBJECT, path, self.findings) is not UNKNOWN:
                for (name, wanted), cells in zip(COLUMN_TYPES.items(), columns, strict=True):
                    require(cells[row], wanted, (*path, name), self.findings)
                check_outcome(outcomes[row], path, self.findings)

    def _count(self, outcomes: Cells) -> None:
        name_lists = [tuple(sorted(outcome["checks"])) for outcome in outcomes.values]
        codes_of = {names: array("I", self.index.name_codes(names).tolist()) for names in set(name_lists)}
        for tally in (self.total, self.unassessed, self.passed):
            tally += [0] * (len(self.index.names) - len(tally))

        name_sets, counts = [], []
        for outcome, names, cases in zip(outcomes.values, name_lists, outcomes.codes.counts(), strict=True):
            codes, results = codes_of[names], list(map(outcome["checks"].get, names))
            self._tally(codes, results, cases)
            self.statuses.add(outcome["status"])
            name_sets.append(codes.tobytes())
            counts.append(pack_counts(outcome["status"], results))
        self.name_sets.extend(self.index.name_sets.add(name_sets).take(outcomes.codes))
        self._counts.extend(self._distinct_counts.add(counts).take(outcomes.codes))

    def _tally(self, codes: array[int], results: list[bool | None], cases: int) -> None:
        for code, result in zip(codes, results, strict=True):
            self.total[code] += cases
            if result:
                self.passed[code] += cases
            elif result is None:
                self.unassessed[code] += cases

    def _keep_first_errors(self, numbers: Column, outcomes: Cells) -> None:
        errors: list[Any] = [not outcome["passed"] and error_of(outcome) for outcome in outcomes.values]
        if any(errors):
            rows = Column(map(bool, errors)).take(outcomes.codes).nonzero_rows()
            keys = zip(*self.index.keys_of(numbers.take(rows)), strict=True)
            found = zip(keys, outcomes.codes.take(rows).pick(errors), strict=True)
            self.first_errors = nsmallest(self._max_errors, [*self.first_errors, *found])


def _all_hold(columns: dict[str, list[Any]], outcomes: list[Any]) -> bool:
    """Apply the rules to each distinct value once, without saying where a fault is."""
    types = [*((COLUMN_TYPES[name], values) for name, values in columns.items()), (OBJECT, outcomes)]
    if not all(all(map(wanted.holds, values)) for wanted, values in types):
        return False
    trial = Findings()
    with suppress(TooManyErrors):
        for outcome in outcomes:
            check_outcome(outcome, (), trial)
    return not trial.error_count
