"""One log, as the rules see it: its header, its samples, and how those compare with its plan."""

from __future__ import annotations

from array import array
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Any

from stream_verify._core.findings import EvidenceError
from stream_verify._formats.inspect.declarations import Declarations
from stream_verify._formats.inspect.header import Header
from stream_verify._formats.inspect.samples import SampleList, Tables
from stream_verify._scan.table import Column, Dictionary, repeated_rows
from stream_verify._scan.values import decode_column


class Log:
    def __init__(self, header: Header, tables: Tables) -> None:
        if tables.fault:
            raise tables.fault
        self.header, self.tables, self.samples = header, tables, tables.samples
        self.declarations = Declarations(header)
        self._metadata: dict[str, list[Any]] = {}
        self._cluster_codes: dict[str, Sequence[int] | None] = {}
        self._keys = Dictionary()  # The code of a sample's case and epoch is its row.
        for row, _ in repeated_rows(self.rows_of(self.samples)):
            raise EvidenceError(
                "DUPLICATE_VALUE", "", f"has the sample {tables.name_rows([row])} twice", ("samples",)
            )
        stops = dict(zip(self.rows_of(tables.early_stops), range(len(tables.early_stops)), strict=True))
        # The indexes, among the early stops, of the samples that did not run
        self.stopped = [index for row, index in stops.items() if row >= len(self.samples)]

        present = self.samples.cases.counts().nonzero_rows()
        listed = tables.planned_cases
        self.is_from_vitals = self._lists_positions(present)
        self.lists_ids = header.eval["dataset"]["sample_ids"] is not None and not self.is_from_vitals
        self.planned_cases = listed if self.lists_ids else present
        self.planned_case_count = max(len(listed), len(self.planned_cases))
        self.planned_count = self.planned_case_count * header.epochs
        self.unplanned = self._unplanned_in(self.samples)
        unplanned_stops = set(self._unplanned_in(tables.early_stops))
        accounted_for = len(self.samples) - len(self.unplanned) + len(set(self.stopped) - unplanned_stops)
        self.missing_count = self.planned_count - accounted_for
        unplanned_cases = set(self.samples.cases.take(Column(self.unplanned)))
        added_cases = len(unplanned_cases.difference(self.planned_cases))
        self.missing_case_count = self.planned_case_count - (len(present) - added_cases)

    def rows_of(self, samples: SampleList) -> Column:
        """The row of each of these samples. One that the log lacks gets a number past the last row."""
        return self._keys.add_rows(samples.cases, samples.epochs)

    def metadata(self, key: str) -> tuple[list[Any], Column]:
        """The distinct values of a metadata key, among them MISSING, and the index of one for each row."""
        texts, codes = self.tables.metadata[key]
        if key not in self._metadata:
            self._metadata[key] = decode_column(b"\n".join(texts))
        return self._metadata[key], codes

    def cluster_codes(self, key: str) -> Sequence[int] | None:
        """For each row, a code of its value for a metadata key. None if the log has lost those values."""
        values, codes = self.metadata(key)
        if key not in self._cluster_codes:
            self._cluster_codes[key] = None if None in values else array("I", codes)
        return self._cluster_codes[key]

    def missing(self) -> Iterator[tuple[int, int]]:
        """The case and epoch of each planned sample that is neither present nor stopped early."""
        lists = self.samples, self.tables.early_stops
        known = {pair for each in lists for pair in zip(each.cases, each.epochs, strict=True)}
        for case in dict.fromkeys(self.planned_cases):
            yield from (
                (case, epoch) for epoch in range(1, self.header.epochs + 1) if (case, epoch) not in known
            )

    def _lists_positions(self, present: Column) -> bool:
        """Whether the list is 1, 2, ... and no sample has such an ID. The R package vitals writes that."""
        listed = self.tables.planned_cases
        is_numbering = all(self.tables.case_id(case) == str(number) for number, case in enumerate(listed, 1))
        return bool(listed and present) and is_numbering and set(listed).isdisjoint(present)

    def _unplanned_in(self, samples: SampleList) -> list[int]:
        is_planned = bytearray(len(self.tables.builder.ids))
        for case in self.planned_cases:
            is_planned[case] = True
        pairs, epochs = zip(samples.cases, samples.epochs, strict=True), self.header.epochs
        is_unplanned = (not (is_planned[case] and 1 <= epoch <= epochs) for case, epoch in pairs)
        return list(compress(range(len(samples)), is_unplanned))
