"""One log, as the rules see it: its header, its samples, and how those compare with its plan."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from stream_verify._core.findings import EvidenceError
from stream_verify._formats.inspect.declarations import Declarations
from stream_verify._formats.inspect.header import Header
from stream_verify._formats.inspect.samples import SampleList, Tables
from stream_verify._scan.table import Column, Dictionary, first_rows_not_in, repeated_rows


class Plan(NamedTuple):
    """How the samples compare with those that were planned."""

    cases: Column
    is_listed: bool  # The header lists the cases. Otherwise those that are present stand in.
    is_from_vitals: bool  # That R package lists positions in place of IDs.
    case_count: int
    sample_count: int
    unplanned: list[int]  # rows
    stopped: list[int]  # the early stops that are not among the samples, by index
    missing_cases: int
    missing_samples: int  # that are neither present nor stopped early


class Log:
    """Making one raises `EvidenceError` for the first sample that is malformed, or is there twice."""

    def __init__(self, header: Header, tables: Tables) -> None:
        if tables.fault:
            raise tables.fault
        self.header, self.tables, self.samples = header, tables, tables.samples
        # Inspect's figures count the scores of these samples. For conditions they are unscored.
        self.void_rows = self.samples.errored.union(tables.invalidated)
        self._keys = Dictionary()  # The code of a sample's case and epoch is its row.
        # No sample occurs twice (I4). The IDs 1 and "1" have one code.
        for row, _ in repeated_rows(self.rows_of(self.samples)):
            message = f"has the sample {tables.name_rows([row])} twice"
            raise EvidenceError("DUPLICATE_VALUE", "", message, ("samples",))
        self.declarations, self.plan = Declarations(header), self._compare_with_plan()

    def rows_of(self, samples: SampleList) -> Column:
        """The row of each of these samples. One that the log lacks gets a number past the last row."""
        return self._keys.add_rows(samples.cases, samples.epochs)

    def missing(self) -> Iterator[tuple[int, int]]:
        """The case and epoch of each planned sample that is neither present nor stopped early."""
        lists = self.samples, self.tables.early_stops
        known = {pair for each in lists for pair in zip(each.cases, each.epochs, strict=True)}
        epochs = range(1, self.header.epochs + 1)
        planned = ((case, epoch) for case in dict.fromkeys(self.plan.cases) for epoch in epochs)
        return (pair for pair in planned if pair not in known)

    def _compare_with_plan(self) -> Plan:
        tables, samples, epochs = self.tables, self.samples, self.header.epochs
        present, listed = samples.cases.counts().nonzero_rows(), tables.planned_cases
        is_numbering = all(tables.case_id(case) == str(number) for number, case in enumerate(listed, 1))
        has_none_listed = bool(listed and present) and len(first_rows_not_in(listed, present)) == len(listed)
        is_from_vitals = is_numbering and has_none_listed
        is_listed = self.header.eval["dataset"]["sample_ids"] is not None and not is_from_vitals
        cases = listed if is_listed else present
        added = set(present.take(first_rows_not_in(present, cases)))
        unlisted = set(tables.early_stops.cases.take(first_rows_not_in(tables.early_stops.cases, cases)))

        def unplanned(among: SampleList, other_cases: set[int]) -> list[int]:
            pairs = enumerate(zip(among.cases, among.epochs, strict=True))
            return [at for at, (case, epoch) in pairs if case in other_cases or not 1 <= epoch <= epochs]

        stops = {row: index for index, row in enumerate(self.rows_of(tables.early_stops))}
        stopped = [index for row, index in stops.items() if row >= len(samples)]
        extra, case_count = unplanned(samples, added), max(len(listed), len(cases))
        planned_stops = set(stopped).difference(unplanned(tables.early_stops, unlisted))
        return Plan(
            cases,
            is_listed,
            is_from_vitals,
            case_count,
            sample_count=case_count * epochs,
            unplanned=extra,
            stopped=stopped,
            missing_cases=case_count - (len(present) - len(added)),
            missing_samples=case_count * epochs - (len(samples) - len(extra)) - len(planned_stops),
        )
