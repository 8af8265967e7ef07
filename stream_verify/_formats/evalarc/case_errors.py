"""The errors that cases record, as far as a result can show them."""

from __future__ import annotations

from collections.abc import Mapping

from stream_verify._formats.evalarc.case_index import CaseIndex
from stream_verify._scan.table import Column

_SPARE = 256  # errors, so that not every batch has to choose which to drop


class CaseErrors:
    """The earliest error of each case that did not pass, for at least the first `most` such cases."""

    def __init__(self, index: CaseIndex, most: int) -> None:
        self._index = index
        self._most = most
        self.by_number: dict[int, str] = {}

    def add(self, errors: Mapping[int, str]) -> None:
        """Add errors by the numbers of their cases."""
        for number, error in errors.items():
            self.by_number.setdefault(number, error)
        if len(self.by_number) > 2 * self._most + _SPARE:
            self.by_number = self._first()

    def by_key(self) -> dict[tuple[int, str], str]:
        """The errors of the first `most` cases, by each case's seed and ID."""
        errors = self._first() if len(self.by_number) > self._most else self.by_number
        keys = zip(*self._index.keys_of(Column(list(errors))), strict=True)
        return dict(zip(keys, errors.values(), strict=True))

    def _first(self) -> dict[int, str]:
        kept = self._index.first_cases(self.by_number, self._most)
        return {number: self.by_number[number] for number in kept}
