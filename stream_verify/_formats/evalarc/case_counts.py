"""How each case went, in one attempt or added up over several."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from stream_verify._formats.evalarc.case_index import CaseIndex
from stream_verify._scan.table import Column, Dictionary, Groups


class Counts(NamedTuple):
    """Numbers of attempts. There are at most 100, so each is stored in one byte."""

    assessed: int
    passed: int
    agent_errors: int
    checks_passed: bytes  # in the order of the case's check names

    def status(self, attempts: int = 1) -> str:
        """The status of the case's worst attempt."""
        if self.assessed < attempts:
            return "environment_error"
        return "agent_error" if self.agent_errors else "passed" if self.passed == attempts else "failed"


def pack_counts(status: str, checks: Iterable[bool | None]) -> bytes:
    """The stored `Counts` of a single attempt."""
    counts = (status != "environment_error", status == "passed", status == "agent_error")
    return bytes((*counts, *map(bool, checks)))


class CaseCounts:
    """The check names and `Counts` of every case. Each column has a row for each case number of `index`."""

    def __init__(
        self,
        index: CaseIndex,
        name_sets: Column,
        counts: Column,
        distinct_counts: Dictionary,
        attempts: int = 1,
    ) -> None:
        self.index = index
        self.name_sets = name_sets  # codes of `index.name_sets`
        self.counts = counts  # codes of `distinct_counts`
        self.distinct_counts = distinct_counts
        self.attempts = attempts

    def __len__(self) -> int:
        return len(self.counts)

    def unpack(self, code: int) -> Counts:
        packed = self.distinct_counts[code]
        return Counts(packed[0], packed[1], packed[2], packed[3:])

    def each_distinct(self) -> Iterator[tuple[Counts, int]]:
        """Each distinct `Counts`, with the number of cases that have it."""
        return zip(map(self.unpack, range(len(self.distinct_counts))), self.counts.counts(), strict=True)

    def count_passed(self) -> int:
        """How many cases passed in every attempt."""
        return sum(cases for counts, cases in self.each_distinct() if counts.passed == self.attempts)

    def plus(self, other: "CaseCounts") -> "CaseCounts":
        """The sum of these counts and those of further attempts at the same cases."""
        pairs, sums = Groups(self.counts, other.counts), Dictionary()
        codes = sums.add(_add(self.distinct_counts[own], other.distinct_counts[more]) for own, more in pairs)
        attempts = self.attempts + other.attempts
        return CaseCounts(self.index, self.name_sets, codes.take(pairs.codes), sums, attempts)


def _add(first: bytes, second: bytes) -> bytes:
    """Add two packed `Counts`, byte by byte. No byte overflows, so they are added as two long integers."""
    return (int.from_bytes(first, "big") + int.from_bytes(second, "big")).to_bytes(len(first), "big")
