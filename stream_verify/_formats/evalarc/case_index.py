"""Give each case, check name and set of check names a number.

Evaluations that are summed up together share one index. The same case then has the same number in all
of them, however each file orders and spells its cases.
"""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from operator import not_
from typing import Any

from stream_verify._core.cases import PAGE_BYTES, PAGE_CASES, case_set_of, json_texts
from stream_verify._core.text import quote, shorten
from stream_verify._formats.evalarc.case import COLUMN_TYPES
from stream_verify._scan.table import Column, Dictionary, Groups, ranks, rows_below

_SIZE_BIAS = 0x8000  # Negative seeds get a smaller prefix than this, and the others a larger one.


class CaseIndex:
    def __init__(self) -> None:
        self._seeds, self._ids, self._cases = Dictionary(), Dictionary(), Dictionary()
        self.seed_of, self._id_of = Column(), Column()  # the codes, by case number
        self._is_invalid_id = Column()  # by its code
        self.names = Dictionary()
        self.name_sets = Dictionary()  # Each is the codes of a case's check names, sorted by name.

    def seed_codes(self, seeds: Iterable[int]) -> Column:
        codes, texts = Column(), map(_sortable, seeds)
        while page := self._seeds.add(islice(texts, PAGE_CASES)):  # A file can declare a seed for each case.
            codes.extend(page)
        return codes

    def id_codes(self, column: bytes) -> Column:
        """For a batch's column of IDs: the code of each, up to the first that is not a valid ID."""
        codes = self._ids.add_strings(column)
        if len(self._ids) > len(self._is_invalid_id):
            new = self._case_ids(range(len(self._is_invalid_id), len(self._ids)))
            self._is_invalid_id.extend(Column(map(not_, map(COLUMN_TYPES["case_id"].holds, new))))
        return codes.slice(0, rows_below(self._is_invalid_id.take(codes), 1))

    def name_codes(self, names: Iterable[str]) -> Column:
        return self.names.add(map(str.encode, names))

    def case_numbers(self, seed_codes: Column, id_codes: Column) -> Column:
        """Cases are numbered from 0, in the order in which they are first seen."""
        known = len(self._cases)
        numbers = self._cases.add_rows(seed_codes, id_codes)
        if len(self._cases) > known:
            rows = numbers.first_rows().slice(known, len(self._cases))
            self.seed_of.extend(seed_codes.take(rows))
            self._id_of.extend(id_codes.take(rows))
        return numbers

    def seed(self, code: int) -> int:
        return int.from_bytes(self._seeds[code][2:], "big", signed=True)

    def name(self, code: int) -> str:
        return self.names[code].decode()

    def codes_in(self, name_set: int) -> Sequence[int]:
        return array("I", self.name_sets[name_set])

    def names_in(self, name_set: int) -> list[str]:
        return list(map(self.name, self.codes_in(name_set)))

    def describe(self, case: int) -> str:
        return describe_case(self.seed(self.seed_of[case]), self._ids[self._id_of[case]].decode())

    @cached_property
    def sorted_cases(self) -> Column:
        """The case numbers, by seed and then by ID. UTF-8 sorts as code points do.

        It is computed once, so ask for it only after the evaluations are read.
        """
        by_id = ranks(self._ids).take(self._id_of).sorted_rows()
        return by_id.take(ranks(self._seeds).take(self.seed_of.take(by_id)).sorted_rows())

    @cached_property
    def sorted_places(self) -> Column:
        """For each case, its place in `sorted_cases`."""
        return self.sorted_cases.sorted_rows()

    @cached_property
    def case_set(self) -> str | None:
        # An ID is encoded once for each page. With no outcomes in them, these pages can be longer.
        pages = map(self._key_columns, self.pages(4 * PAGE_CASES))
        return case_set_of([codes.pick(json_texts(values)) for codes, values in page] for page in pages)

    def pages(self, most: int = PAGE_CASES) -> Iterator[Column]:
        """`sorted_cases`, up to so many at a time."""
        for start in range(0, len(self.sorted_cases), most):
            yield from self._in_pages(self.sorted_cases.slice(start, start + most))

    def keys_of(self, cases: Column) -> tuple[list[int], list[str]]:
        seeds, case_ids = (codes.pick(values) for codes, values in self._key_columns(cases))
        return seeds, case_ids

    def _in_pages(self, cases: Column) -> Iterator[Column]:
        """Whoever takes a page makes several copies of its keys, so cases with long ones are divided."""
        seeds, ids, half = self.seed_of.take(cases), self._id_of.take(cases), len(cases) // 2
        if half and self._seeds.total_length(seeds) + self._ids.total_length(ids) > PAGE_BYTES:
            yield from self._in_pages(cases.slice(0, half))
            yield from self._in_pages(cases.slice(half, len(cases)))
        else:
            yield cases

    def _key_columns(self, cases: Column) -> list[tuple[Column, list[Any]]]:
        """For the seeds and then the IDs: each case's index into the distinct values, and the values."""
        seeds, ids = Groups(self.seed_of.take(cases)), Groups(self._id_of.take(cases))
        return [
            (seeds.codes, list(map(self.seed, *seeds.columns))),
            (ids.codes, self._case_ids(*ids.columns)),
        ]

    def _case_ids(self, codes: Iterable[int]) -> list[str]:
        return list(map(bytes.decode, map(self._ids.__getitem__, codes)))


def describe_case(seed: int, case_id: str) -> str:
    return f"case {quote(case_id)} of seed {shorten(str(seed))}"


def _sortable(seed: int) -> bytes:
    """Bytes that sort as the integers do: first the sign and size, then the value."""
    size = seed.bit_length() // 8 + 1
    prefix = _SIZE_BIAS - size if seed < 0 else _SIZE_BIAS + size
    return prefix.to_bytes(2, "big") + seed.to_bytes(size, "big", signed=True)
