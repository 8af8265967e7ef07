"""Read a published cell, such as `33,3 %` or `0.90 ± 0.02`, with the digits that it shows."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

_LONGEST_CELL = 120
_DIGITS = r"[-+]?(?:\d{1,3}(?:[ ']\d{3})+(?:[.,]\d+)?|\d+(?:[.,]\d+)*|[.,]\d+)(?:e[-+]?\d{1,2})?"
_CELL = re.compile(
    rf"""(?P<value>{_DIGITS}) \ ?(?P<percent>%)? \ ?
    (?: \(?± \ ?(?P<margin>{_DIGITS}) \ ?(?P<margin_percent>%)? \)?
      | \( (?P<bracketed>(?![-+]){_DIGITS}) \ ?%? \)
      | [\[(] (?P<low>{_DIGITS}) \ ?%? (?:[,;]\ |\ to\ |\ ?-\ ?) (?P<high>{_DIGITS}) \ ?%? [\])]
    )?
    (?: [ ,(]* (?P<shots>\d+)[- ]?shots? \)? )?
    (?: [ ,(]* n\ ?=\ ?(?P<cases>\d[\d,]*\d|\d) \)? )?
    (?: [ ,(]* (?P<remark> rank\ \d+ | (?<=\()[-+][\d.,]+\ ?%? ) \)? )?""",
    re.VERBOSE | re.ASCII,
)
_SPELLINGS = {"+/-": "±", "+-": "±", r"\pm": "±", r"\%": "%", "\u2212": "-", "\u2013": "-", "\u2019": "'"}
# LaTeX's type faces and braces, footnote marks, arrows, medals and other pictures
_DECORATION = re.compile(
    r"\\(?:textbf|mathbf|underline|bf)|[$_{}*†‡§¹²³⁰⁴-⁹↑↓\u2600-\u2bff\ufe0f\U0001f300-\U0001faff]"
)
_NO_VALUE = re.compile(
    r"[-\u2010-\u2015\u2212/?.x\u00d7 ]*|n/?a|n\.a\.|nan|none|null|tbd|tba|missing", re.IGNORECASE
)
_QUANTITY = re.compile(
    r"[\d.,]+ ?([kmbt]|[kmgt]i?b|ms|s|h|x|bits?)\b.*|\d{4}-\d\d(-\d\d.*)?|\d\d?[./]\d\d?[./]\d{4}", re.I
)
_EITHER_MARK = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234 is about one, or about a thousand.


class UnreadableCell(Exception):
    """The message says why, and how to write the cell."""


class Number(NamedTuple):
    value: float
    decimals: int  # how many it shows

    def is_rounded_from(self, figure: float) -> bool:
        """A figure that lies halfway may have been rounded either way."""
        return abs(self.value - figure) <= 0.5 * 10.0**-self.decimals + 1e-12 * max(1.0, abs(figure))

    def is_cut_from(self, figure: float) -> bool:
        return 0 <= abs(figure) - abs(self.value) < 10.0**-self.decimals and figure * self.value >= 0


class Reading(NamedTuple):
    """All that one cell says."""

    number: Number
    has_percent_sign: bool
    margin: Number | None  # after ±, or in brackets
    interval: tuple[Number, Number] | None
    shots: int | None
    cases: int | None
    remark: str | None  # a rank or a difference, which is not checked


def _normal(cell: str) -> str:
    text = unicodedata.normalize("NFKC", _DECORATION.sub("", cell)).lower()
    for spelling, usual in _SPELLINGS.items():
        text = text.replace(spelling, usual)
    return text.strip(" '")


def _match(cell: str) -> re.Match[str] | None:
    return _CELL.fullmatch(_normal(cell)) if len(cell) <= _LONGEST_CELL else None


def is_number(cell: str) -> bool:
    return _match(cell) is not None


def starts_with_number(cell: str) -> bool:
    """Also true of what a reader takes for a number and we cannot check, such as `~90` or `90/85`."""
    return re.match(r"[-+~≈<>≤≥=(\[\"., ]*\d", _normal(cell)) is not None


def is_quantity(cell: str) -> bool:
    """Whether it is a size, a time or a date, such as `7B` or `4.2 GB`. No score is written so."""
    return _QUANTITY.fullmatch(_normal(cell).lstrip("~≈<> ")) is not None


def has_no_value(cell: str) -> bool:
    return _NO_VALUE.fullmatch(cell) is not None


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that these cells use, if some leave no doubt and those all agree."""
    values = (match["value"] for match in map(_match, cells) if match)
    marks = {_last_mark(value) for value in values if not _EITHER_MARK.fullmatch(value)} - {None}
    return marks.pop() if len(marks) == 1 else None


def _last_mark(digits: str) -> str | None:
    marks = re.findall("[.,]", digits)
    return marks[-1] if marks and marks.count(marks[-1]) == 1 else None


def read_cell(cell: str, mark: str | None) -> Reading:
    """`mark` is the table's decimal mark, where it is known."""
    match = _match(cell)
    if match is None:
        raise UnreadableCell("is not one number; write it like 0.9, 90.0, 90 % or 90.0 ± 1.2")
    is_percent = bool(match["percent"] or match["margin_percent"])

    def number(name: str) -> Number:
        return _number(match[name], mark, is_percent)

    return Reading(
        number("value"),
        is_percent,
        next((number(name) for name in ("margin", "bracketed") if match[name]), None),
        (number("low"), number("high")) if match["low"] else None,
        int(match["shots"]) if match["shots"] else None,
        int(match["cases"].replace(",", "")) if match["cases"] else None,
        match["remark"],
    )


def _number(digits: str, table_mark: str | None, is_percent: bool) -> Number:
    mark = _last_mark(digits)
    if _EITHER_MARK.fullmatch(digits) and not is_percent and mark != (table_mark or "."):
        if table_mark is None or mark == ".":
            decimal, whole = digits.replace(",", "."), re.sub("[.,]", "", digits)
            raise UnreadableCell(f"could be {decimal} or {whole}; write it with another number of decimals")
        mark = None
    whole, _, fraction = digits.rpartition(mark) if mark else (digits, "", "")
    if not re.fullmatch(r"[-+]?(\d*|\d{1,3}([., ']\d{3})+)(e.*)?", whole):
        raise UnreadableCell("is not one number; its digits are not in groups of three")
    exact = Decimal(re.sub("[., ']", "", whole) + (f".{fraction}" if fraction else ""))
    return Number(float(exact), -int(exact.as_tuple().exponent))
