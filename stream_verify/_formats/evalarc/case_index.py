"""Give each case, check name and set of check names a number.

Evaluations that are summed up together share one index. The same case then has the same number in all
of them, however each file orders and spells its cases.
"""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice

from stream_verify._core.cases import PAGE_BYTES, PAGE_CASES, case_set_of, json_texts
from stream_verify._core.findings import past_limit
from stream_verify._core.limits import describe_bytes
from stream_verify._core.text import quote, shorten
from stream_verify._formats.evalarc import limits
from stream_verify._scan.table import Column, Dictionary, Groups, ranks

_SIZE_BIAS = 0x8000  # Negative seeds get a smaller prefix than this, and the others a larger one.


class CaseIndex:
    def __init__(self, id_bytes_before: int = 0) -> None:
        self._id_bytes_before = id_bytes_before  # in the indexes of earlier jobs
        self._seeds, self._ids = Dictionary(), Dictionary()
        # The pairs of codes. While no ID has two seeds it is empty, and a case's number is its ID's code.
        self._cases = Dictionary()
        self.seed_of, self._id_of = Column(), Column()  # the codes, by case number
        self.names = Dictionary()
        self.name_sets = Dictionary()  # Each is the codes of a case's check names, sorted by name.

    @property
    def id_bytes(self) -> int:
        """The size of the distinct IDs, here and in the indexes of earlier jobs."""
        return self._id_bytes_before + self._ids.byte_count()

    def seed_codes(self, seeds: Iterable[int]) -> Column:
        codes, texts = Column(), map(_sortable, seeds)
        while page := self._seeds.add(islice(texts, PAGE_CASES)):  # A file can declare a seed for each case.
            codes.extend(page)
        return codes

    def id_codes(self, column: bytes) -> Column:
        """For a batch's column of IDs: the code of each, up to the first that is not a valid ID."""
        codes = self._ids.add_strings(column)
        if self.id_bytes > limits.ALL_ID_BYTES:
            raise past_limit(f"{describe_bytes(limits.ALL_ID_BYTES)} of distinct case IDs")
        empty = (b"\n%b\n" % column).find(b'\n""\n')  # The only string that is no valid ID has one spelling.
        return codes if empty < 0 else codes.slice(0, column.count(b"\n", 0, empty))

    def name_codes(self, names: Iterable[str]) -> Column:
        return self.names.add(map(str.encode, names))

    def case_numbers(self, seed_codes: Column, id_codes: Column) -> Column:
        """Cases are numbered from 0, in the order in which they are first seen."""
        if not self._cases:
            if self._number_by_ids(seed_codes, id_codes):
                return id_codes
            self._cases.add_rows(self.seed_of, self._id_of)
        known = len(self._cases)
        numbers = self._cases.add_rows(seed_codes, id_codes)
        if len(self._cases) > known:
            rows = numbers.first_rows().slice(known, len(self._cases))
            self.seed_of.extend(seed_codes.take(rows))
            self._id_of.extend(id_codes.take(rows))
        return numbers

    def _number_by_ids(self, seed_codes: Column, id_codes: Column) -> bool:
        """Add the new cases under the codes of their IDs. False, and nothing added, if that cannot be."""
        known, bound = len(self.seed_of), id_codes.bound()
        rows, seed_of = Column(), self.seed_of
        if bound > known:
            rows, seed_of = id_codes.first_rows().slice(known, bound), seed_of.slice(0, known)
            seed_of.extend(seed_codes.take(rows))
        new_ids = id_codes.take(rows)
        if seed_of.take(id_codes) != seed_codes or new_ids != Column(range(known, bound)):
            return False
        self.seed_of = seed_of
        self._id_of.extend(new_ids)
        return True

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

    def first_cases(self, cases: Iterable[int], count: int) -> list[int]:
        """The first `count` of some cases, in the order of `sorted_cases`."""
        from heapq import nsmallest

        return nsmallest(
            count, cases, lambda case: (self._seeds[self.seed_of[case]], self._ids[self._id_of[case]])
        )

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
        return case_set_of(map(self._key_texts, self.pages()))

    def pages(self) -> Iterator[Column]:
        """`sorted_cases`, some thousands at a time."""
        for start in range(0, len(self.sorted_cases), PAGE_CASES):
            yield from self._in_pages(self.sorted_cases.slice(start, start + PAGE_CASES))

    def keys_of(self, cases: Column) -> tuple[list[int], list[str]]:
        return Groups(self.seed_of.take(cases)).map_rows(self.seed), self._ids.texts(self._id_of.take(cases))

    def _in_pages(self, cases: Column) -> Iterator[Column]:
        """Whoever takes a page makes several copies of its keys, so cases with long ones are divided."""
        seeds, ids, half = self.seed_of.take(cases), self._id_of.take(cases), len(cases) // 2
        if half and self._seeds.total_length(seeds) + self._ids.total_length(ids) > PAGE_BYTES:
            yield from self._in_pages(cases.slice(0, half))
            yield from self._in_pages(cases.slice(half, len(cases)))
        else:
            yield cases

    def _key_texts(self, cases: Column) -> list[list[str]]:
        """The seeds and the IDs as JSON."""
        seeds = Groups(self.seed_of.take(cases))
        seed_texts = json_texts(list(map(self.seed, *seeds.columns)))
        return [seeds.codes.pick(seed_texts), self._ids.json_texts(self._id_of.take(cases))]


def describe_case(seed: int, case_id: str) -> str:
    return f"case {quote(case_id)} of seed {shorten(str(seed))}"


def _sortable(seed: int) -> bytes:
    """Bytes that sort as the integers do: first the sign and size, then the value."""
    size = seed.bit_length() // 8 + 1
    prefix = _SIZE_BIAS - size if seed < 0 else _SIZE_BIAS + size
    return prefix.to_bytes(2, "big") + seed.to_bytes(size, "big", signed=True)
