"""What came of each published number."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from typing import Any, Literal

from stream_verify._core.findings import Finding, make_finding
from stream_verify._core.text import quote, shorten
from stream_verify._engine.table.claims.layout import ValueCell
from stream_verify._engine.table.records import TableClaim

Refusal = Literal["wrong", "no_evidence", "unclear"]
_CODES = {"wrong": "CLAIM_WRONG", "no_evidence": "CLAIM_UNBACKED", "unclear": "CLAIM_UNCLEAR"}


def flag(name: str, value: str) -> str:
    """As it is typed in a shell."""
    return f"{name} {shlex.quote(shorten(value))}"


class ClaimLog:
    """A finding about a row or a column is given once, however many numbers it has."""

    def __init__(self, file: str) -> None:
        self.file = file
        self._claims: dict[tuple[int, int, int], TableClaim] = {}
        self._findings: dict[Finding, None] = {}
        self._table = 0
        self._left_out: set[tuple[int, int]] = set()  # rows and columns of that table
        self.wrong_count = 0

    def start_table(self) -> None:
        self._table += 1
        self._left_out.clear()

    @property
    def claims(self) -> tuple[TableClaim, ...]:
        return tuple(claim for _, claim in sorted(self._claims.items()))

    @property
    def findings(self) -> list[Finding]:
        return sorted(self._findings, key=lambda finding: finding.line or 0)

    def add(self, code: str, line: int | None, message: str, **details: Any) -> None:
        self._findings[make_finding(code, self.file, message, line=line, **details)] = None

    def warn(self, code: str, line: int, message: str) -> None:
        self.add(code, line, message, severity="warning")

    def agree(self, place: ValueCell, recomputed: float) -> None:
        self._record(place, "agrees", recomputed)

    def pass_over(self, places: Sequence[ValueCell], line: int, message: str) -> None:
        self.warn("CLAIM_NOT_CHECKED", line, message)
        for place in places:
            self._record(place, "not_checked")

    def refuse(self, places: Sequence[ValueCell], status: Refusal, line: int, message: str) -> None:
        self.add(_CODES[status], line, message)
        for place in places:
            self._record(place, status)

    def refuse_number(
        self, place: ValueCell, status: Refusal, message: str, recomputed: float | None = None
    ) -> None:
        self.add(_CODES[status], place.row.line, f"{describe(place)} {message}")
        self._record(place, status, recomputed)

    def is_open_beside(self, place: ValueCell, axis: int) -> bool:
        """Whether a number in the same row (axis 0) or column (axis 1) has no figure to be compared with."""
        return (axis, place.position[axis]) in self._left_out

    def _record(self, place: ValueCell, status: Any, recomputed: float | None = None) -> None:
        claim = TableClaim(
            place.row.line,
            shorten(place.row.name),
            shorten(place.column.name),
            shorten(place.text),
            status,
            recomputed,
        )
        self._claims[(self._table, *place.position)] = claim
        self.wrong_count += status == "wrong"
        if status in ("no_evidence", "unclear"):
            self._left_out.update(enumerate(place.position))


def describe(place: ValueCell) -> str:
    labels = ", ".join(quote(side.name) for side in (place.row, place.column) if side.labels)
    return f"{labels}: {quote(place.text)}"
