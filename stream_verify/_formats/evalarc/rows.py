"""Judge a summary's long, sorted lists of per-case rows while they stream by.

E26: A list is right when each row is one that its case calls for, the rows ascend, and there are as many
as expected. Ascending rows cannot repeat, so then none is missing.
"""

from collections.abc import Callable
from functools import lru_cache
from itertools import chain, repeat, takewhile
from typing import Any, NamedTuple

from stream_verify._core.findings import UNKNOWN, Findings
from stream_verify._core.text import Pointer
from stream_verify._core.types import OBJECT, TEXT, Type, require
from stream_verify._formats.evalarc.case_index import CaseIndex, describe_case
from stream_verify._formats.evalarc.exact import Streamed, compare, differences
from stream_verify._scan.json_file import Rows
from stream_verify._scan.shape import KEEP, table
from stream_verify._scan.table import Cells, Column, Groups, rows_below

ROWS = table({"seed": KEEP, "case_id": KEEP}, {}, others=KEEP)
_WHOLE_NUMBER = Type(
    "an integer", lambda value: type(value) is int or (type(value) is float and value.is_integer())
)
_STOPPED = "; later rows were not checked"
_MOST_CASES_LOOKED_FOR = 10  # To name the case that lacks a row takes a pass over all cases.


class ExpectedRows(NamedTuple):
    case_index: CaseIndex
    columns: tuple[Column, ...]  # what decides the rows of each case, by its number
    rows_of: Callable[..., list[dict[str, Any]]]  # from a case's cells: its rows, without seed and ID
    length: int


class RowList(Streamed):
    def __init__(self, path: Pointer, expected: ExpectedRows, findings: Findings) -> None:
        self.findings = findings.about(findings.file)
        self._summary_findings = findings
        self.is_concluded = False
        self._path = path
        self._expected = expected
        self._places = Column()  # of each row's case, in sorted order
        self._rows_of_last_case = 0
        self._is_stopped = False  # After a row that is out of place, the rest cannot be matched with cases.

    def take(self, rows: Rows) -> None:
        if self._is_stopped or self.findings.has_enough_errors():
            return
        sorted_places = self._expected.case_index.sorted_places  # before a row can add an unknown case
        seed_column, id_column, rests = rows.columns
        seeds, contents = Cells(seed_column), Cells(rests)
        cases = self._known_cases(seeds, id_column)

        # The rows of one case may have begun in the batch before, so those are put in front.
        carried, places = self._rows_of_last_case, sorted_places.take(cases)
        joined = self._places.slice(len(self._places) - carried, len(self._places))
        joined.extend(places)
        in_order = next(iter(joined.descending_rows()), len(joined)) - carried
        nths = joined.repeat_numbers().slice(carried, carried + in_order)
        self._compare(rows.start, cases.slice(0, in_order), nths, contents)

        path = (*self._path, rows.start + in_order)
        if in_order == len(contents.codes):
            self._places.extend(places)
            self._rows_of_last_case = nths[in_order - 1] + 1
            return
        self._is_stopped = True
        if in_order < len(cases):
            self.findings.error(
                "ROW_ORDER", path, f"is out of order: rows go by seed, then by case_id{_STOPPED}"
            )
        else:
            self._report_unknown_case(path, seeds[in_order], Cells(id_column)[in_order], contents[in_order])

    def conclude(self) -> None:
        self.is_concluded = True
        length, expected = len(self._places), self._expected.length
        if length < expected and not (self._is_stopped or self.findings.has_enough_errors()):
            message = f"has too few rows{self._first_case_without_one()}"
            self.findings.error("ROW_MISSING", self._path, message, recorded=length, expected=expected)
        self.findings.move_last()

    def _known_cases(self, seeds: Cells, id_column: bytes) -> Column:
        """The number of each row's case, up to the first row that names none of the evaluations' cases."""
        index, case_count = self._expected.case_index, len(self._expected.columns[0])
        # Distinct values stand in the order of their first rows, so these are all that the rows
        # before the first invalid one need.
        seed_codes = index.seed_codes(map(int, takewhile(_WHOLE_NUMBER.holds, seeds.values)))
        id_codes = index.id_codes(id_column)
        valid = min(rows_below(seeds.codes, len(seed_codes)), len(id_codes))
        cases = index.case_numbers(seed_codes.take(seeds.codes.slice(0, valid)), id_codes.slice(0, valid))
        return cases.slice(0, rows_below(cases, case_count))

    def _compare(self, start: int, cases: Column, nths: Column, contents: Cells) -> None:
        """Report each row that is not the expected one. `nths` numbers the rows of each case from 0."""
        rows_of = lru_cache(maxsize=1)(self._expected.rows_of)  # A case can have thousands of rows.

        def is_wrong(nth: int, content: int, *cells: int) -> bool:
            expected = rows_of(*cells)
            return nth >= len(expected) or any(differences(contents.values[content], expected[nth]))

        columns = [column.take(cases) for column in self._expected.columns]
        for row in Groups(nths, contents.codes.slice(0, len(cases)), *columns).rows_where(is_wrong):
            if self.findings.has_enough_errors():
                return
            path, expected = (*self._path, start + row), rows_of(*(column[row] for column in columns))
            if nths[row] < len(expected):
                compare(contents[row], expected[nths[row]], self.findings, path)
            else:
                case, further = self._expected.case_index.describe(cases[row]), "further " if expected else ""
                self.findings.error("ROW_UNEXPECTED", path, f"{case} calls for no {further}row here")

    def _report_unknown_case(self, path: Pointer, seed: Any, case_id: Any, content: Any) -> None:
        if require(content, OBJECT, path, self.findings) is UNKNOWN:
            return
        seed = require(seed, _WHOLE_NUMBER, (*path, "seed"), self.findings)
        case_id = require(case_id, TEXT, (*path, "case_id"), self.findings)
        if UNKNOWN not in (seed, case_id):
            message = f"the evaluations have no {describe_case(int(seed), case_id)}{_STOPPED}"
            self.findings.error("ROW_UNEXPECTED", path, message)

    def _first_case_without_one(self) -> str:
        index, columns, rows_of, _ = self._expected
        if self._summary_findings.error_count < _MOST_CASES_LOOKED_FOR:
            row_counts = chain(self._places.counts(), repeat(0))
            for case, row_count in zip(index.sorted_cases, row_counts, strict=False):
                if not row_count and rows_of(*(column[case] for column in columns)):
                    return f": none for {index.describe(case)}"
        return ""


class RowLists:
    """The long lists of one summary. Rows of any other list are dropped: its `[]` in the head will
    not match the expected document, unless a fault has made that part of the document UNKNOWN."""

    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self._lists: dict[Pointer, RowList] = {}

    def expect(self, path: Pointer, expected: ExpectedRows) -> RowList:
        """Put what this returns in the expected document, in the place of the list."""
        self._lists[path] = RowList(path, expected, self._findings)
        return self._lists[path]

    def take(self, rows: Rows) -> None:
        if rows.table in self._lists:
            self._lists[rows.table].take(rows)

    def withdraw_unconcluded(self) -> None:
        """Hide the errors of lists that were never compared. The fault that prevented it explains them."""
        for row_list in self._lists.values():
            if not row_list.is_concluded:
                row_list.findings.withdraw()
