"""Judge and count an evaluation's cases, one batch at a time."""

from __future__ import annotations

from typing import Any

from stream_verify._core.findings import UNKNOWN, Findings
from stream_verify._core.types import OBJECT, require
from stream_verify._formats.evalarc import oddities
from stream_verify._formats.evalarc.case import COLUMN_TYPES, check_outcome, error_text
from stream_verify._formats.evalarc.case_counts import CaseCounts
from stream_verify._formats.evalarc.case_errors import CaseErrors
from stream_verify._formats.evalarc.outcomes import Outcomes, ValidOutcome
from stream_verify._scan.json_file import Rows
from stream_verify._scan.table import Cells, Column, Dictionary, Groups, summarize_numbers


class CaseStream:
    """Checks and totals an evaluation's cases, a batch at a time. After an error, its totals are void."""

    def __init__(self, outcomes: Outcomes, max_errors: int, findings: Findings) -> None:
        self.index = outcomes.index
        self.findings = findings
        self.errors = CaseErrors(self.index, max_errors)
        self._outcomes = outcomes
        # One row for each case, in the order of the file
        self.numbers, self.name_sets, self._counts = Column(), Column(), Column()
        self._distinct_counts = Dictionary()
        # Numbers of cases, by the code of a check's name
        self.total: list[int] = []
        self.unassessed: list[int] = []
        self.passed: list[int] = []
        self.statuses: set[str] = set()
        self.seconds = 0.0

    def take(self, rows: Rows) -> None:
        if self.findings.has_enough_errors():
            return
        seed_column, id_column, duration_column, error_column, rests = rows.columns
        seeds, id_codes, texts = Cells(seed_column), self.index.id_codes(id_column), Dictionary()
        outcome_codes = texts.add_lines(rests)
        outcomes = self._outcomes.judge(list(texts))
        # Hardly any duration repeats, but the rule is a range, so the two extremes stand for them all.
        *extremes, seconds = summarize_numbers(duration_column) or (None, 0.0)  # None: one is no number
        has_invalid_id = len(id_codes) < len(outcome_codes)
        if outcomes is None or has_invalid_id or not _all_hold(seed=seeds.values, duration_seconds=extremes):
            self._report_each_case(
                rows.start, [seeds, Cells(id_column), Cells(duration_column)], Cells(rests)
            )
            assert self.findings.error_count
        elif not self.findings.error_count:
            numbers = self.index.case_numbers(self.index.seed_codes(seeds.values).take(seeds.codes), id_codes)
            self.numbers.extend(numbers)
            self.seconds += seconds
            self._count(outcomes, outcome_codes)
            self._read_errors(rows.start, numbers, Cells(error_column), outcomes, outcome_codes)

    def table(self) -> CaseCounts:
        name_sets, counts = self.name_sets, self._counts
        if (
            self.numbers.descending_rows()
        ):  # The first evaluation has its cases in the order of their numbers.
            rows = self.numbers.sorted_rows()
            name_sets, counts = name_sets.take(rows), counts.take(rows)
        return CaseCounts(self.index, name_sets, counts, self._distinct_counts)

    def _report_each_case(self, start: int, columns: list[Cells], outcomes: Cells) -> None:
        for row in range(len(outcomes.codes)):
            path = ("cases", start + row)
            if self.findings.has_enough_errors():
                return
            if require(outcomes[row], OBJECT, path, self.findings) is not UNKNOWN:
                for (name, wanted), cells in zip(COLUMN_TYPES.items(), columns, strict=True):
                    require(cells[row], wanted, (*path, name), self.findings)
                check_outcome(outcomes[row], path, self.findings)

    def _count(self, outcomes: list[ValidOutcome], codes: Column) -> None:
        total, unassessed, passed = tallies = self.total, self.unassessed, self.passed
        for tally in tallies:
            tally += [0] * (len(self.index.names) - len(tally))
        statuses, name_sets, counts, name_codes, results = zip(*outcomes, strict=True)
        for names, its_results, cases in zip(name_codes, results, codes.counts().tolist(), strict=True):
            for name, result in zip(names, its_results, strict=True):
                total[name] += cases
                if result:
                    passed[name] += cases
                elif result is None:
                    unassessed[name] += cases
        self.statuses.update(statuses)
        self.name_sets.extend(Column(name_sets).take(codes))
        self._counts.extend(self._distinct_counts.add(counts).take(codes))

    def _read_errors(
        self, start: int, numbers: Column, errors: Cells, outcomes: list[ValidOutcome], codes: Column
    ) -> None:
        texts = list(map(error_text, errors.values))
        has_error = Column(map(bool, texts)).take(errors.codes)
        alike = Groups(codes, has_error)
        for row, cases in zip(alike.first_rows.tolist(), alike.codes.counts().tolist(), strict=True):
            status = outcomes[codes[row]].status
            oddities.warn_of_error(status, bool(has_error[row]), start + row, cases, self.findings)
        rows = [row for row in has_error.nonzero_rows().tolist() if outcomes[codes[row]].status != "passed"]
        self.errors.add({numbers[row]: texts[errors.codes[row]] for row in rows})


def _all_hold(**columns: list[Any]) -> bool:
    """Apply the rules to each distinct value once, without saying where a fault is."""
    return all(all(map(COLUMN_TYPES[name].holds, values)) for name, values in columns.items())
