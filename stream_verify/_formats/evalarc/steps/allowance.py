"""One allowance of work for a whole handoff. Files that each keep their limits can still add up."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable

from stream_verify._core import limits
from stream_verify._core.findings import EvidenceError
from stream_verify._scan.json_file import Rows


class AllowanceSpent(EvidenceError):
    """Unlike other refusals, it ends the work on every file."""


class Allowance:
    """Work is paid for before it is done. Running out ends all work, and is the only finding."""

    def __init__(self) -> None:
        self._left = limits.STEPS
        self._paid: Counter[str] = Counter()

    def paying_for(self, file: str, take_rows: Callable[[Rows], None]) -> Callable[[Rows], None]:
        def pay_and_take(rows: Rows) -> None:
            seeds = rows.columns[0]  # Every table starts with them. They are slow to read when long.
            count = seeds.count(b"\n") + 1
            seed_characters = len(seeds) - (count - 1)
            marks = sum(len(column) - len(column.translate(None, b",[{")) for column in rows.columns)
            self._pay(file, limits.STEPS_PER_ROW * count + seed_characters + limits.STEPS_PER_MARK * marks)
            take_rows(rows)

        return pay_and_take

    def pay_for_head(self, file: str, head: bytes) -> None:
        self._pay(file, limits.STEPS_PER_HEAD_BYTE * len(head))

    def pay_for_outcomes(self, file: str, count: int) -> None:
        self._pay(file, limits.STEPS_PER_OUTCOME * count)

    def pay_for_check_names(self, file: str, count: int) -> None:
        self._pay(file, limits.STEPS_PER_NAME_SET + limits.STEPS_PER_NAME_IN_SET * count)

    def pay_for_required_dimensions(self, file: str, count: int) -> None:
        self._pay(file, limits.STEPS_PER_REQUIRED_DIMENSION * count)

    def refund(self, file: str) -> None:
        self._left += self._paid.pop(file, 0)

    def _pay(self, file: str, steps: int) -> None:
        self._left -= steps
        self._paid[file] += steps
        if self._left < 0:
            limit = f"{limits.STEPS:,} steps of work on cases, rows and other values"
            raise AllowanceSpent("LIMIT_EXCEEDED", file, f"takes the handoff past the limit of {limit}")
