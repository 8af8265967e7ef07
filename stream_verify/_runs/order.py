"""Put the cases of a run in order, and group its rows by case."""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from itertools import accumulate, compress, groupby
from operator import not_

from stream_verify._scan.table import Column, Dictionary


class Order:
    """Integer IDs ascend by value, and any others by code point. Its length is the number of cases."""

    def __init__(self, ids: Dictionary, case_codes: Column, *, are_integers: bool) -> None:
        self.are_integers = are_integers
        counts = case_codes.counts()
        used = counts.nonzero_rows()
        codes = ids.sorted_codes()  # UTF-8 sorts as code points do.
        if len(used) < len(ids):  # Some IDs were only planned.
            counts.extend(Column([0] * (len(ids) - len(counts))))
            codes = codes.take(counts.take(codes).nonzero_rows())
        self.id_codes = _by_value(ids, codes) if are_integers else codes  # by place
        self._place_of_row = self.id_codes.first_rows().take(case_codes)
        # Ranges stand for the commonest orders, since they cost neither memory nor a step for each row.
        self.rows: Sequence[int] = range(len(case_codes))  # in order of case
        if self._place_of_row.descending_rows():
            self.rows = array("I", self._place_of_row.sorted_rows())
        self.starts: Sequence[int] = range(len(used) + 1)  # in `rows`, by place
        if len(case_codes) > len(used):
            self.starts = array("I", accumulate(counts.take(self.id_codes), initial=0))

    def __len__(self) -> int:
        return len(self.id_codes)

    def group(self, rows: Sequence[int]) -> tuple[Sequence[int], Sequence[int], Sequence[int]]:
        """For some distinct rows: their indexes in order of case, the places of those cases, and where each
        case starts among the indexes."""
        if len(rows) == len(self.rows) and (isinstance(rows, range) or not Column(rows).descending_rows()):
            return self.rows, range(len(self)), self.starts
        place_at = self._place_of_row.take(Column(rows)).tolist()
        indexes = array("I", sorted(range(len(rows)), key=place_at.__getitem__))
        places, starts = array("I"), array("I", [0])
        for place, same in groupby(map(place_at.__getitem__, indexes)):
            places.append(place)
            starts.append(starts[-1] + len(list(same)))
        return indexes, places, starts


def _by_value(ids: Dictionary, codes: Column) -> Column:
    """`codes` ascend by their text. Of two integers with the same sign, the longer is further from 0."""
    codes = codes.take(Column(map(len, ids)).take(codes).sorted_rows())
    if len(ids) == 0 or min(ids) >= b"0":
        return codes
    is_negative = [ids[code] < b"0" for code in codes]
    return Column([*reversed([*compress(codes, is_negative)]), *compress(codes, map(not_, is_negative))])


def first_rows(rows: Sequence[int], starts: Sequence[int]) -> Sequence[int]:
    """The first row of each of some consecutive cases. `starts` has their starts, and the end of the last."""
    if starts[-1] - starts[0] == len(starts) - 1:
        return rows[starts[0] : starts[-1]]
    return array("I", map(rows.__getitem__, starts[:-1]))


def numbers_at(numbers: Sequence[float], indexes: Sequence[int]) -> array[float]:
    is_whole = indexes == range(len(numbers))
    return array("d", numbers if is_whole else map(numbers.__getitem__, indexes))


def cells_at(cells: bytes | bytearray, width: int, rows: Sequence[int]) -> bytes:
    """`cells` has `width` bytes for each row."""
    if isinstance(rows, range):
        return bytes(cells[rows.start * width : rows.stop * width])
    return b"".join([cells[row * width : (row + 1) * width] for row in rows])
