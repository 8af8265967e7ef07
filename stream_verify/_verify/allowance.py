"""One allowance of work for a whole handoff. Files that each keep their limits can still add up."""

from __future__ import annotations

from collections.abc import Callable

from stream_verify._meter.crew import Crew
from stream_verify._model import limits
from stream_verify._model.findings import Refusal
from stream_verify._readers.json_file import Rows

# So much may be done for a file ahead of its turn. It bounds the memory that each thread adds.
_STEPS_ON_CREDIT = 3_000_000


class Overdrawn(Refusal):
    """Unlike other refusals, it ends the work on every file."""


class Allowance:
    def __init__(self, crew: Crew) -> None:
        self._crew = crew
        self._left = limits.STEPS

    def pay(self, steps: int, file: str) -> None:
        """Files pay in their order, so that the one at fault does not depend on the threads."""
        self._crew.wait_for_turn()
        self._left -= steps
        if self._left < 0:
            limit = f"{limits.STEPS:,} steps of work on cases, rows and other values"
            raise Overdrawn("LIMIT_EXCEEDED", file, f"takes the handoff past the limit of {limit}")


class Tab:
    """What one file owes."""

    def __init__(self, allowance: Allowance, file: str) -> None:
        self._allowance = allowance
        self._file = file
        self._owed = 0

    def charging(self, take_rows: Callable[[Rows], None]) -> Callable[[Rows], None]:
        def charge_and_take(rows: Rows) -> None:
            count, commas = rows.columns[0].count(b"\n") + 1, rows.columns[-1].count(b",")
            self._charge(limits.STEPS_PER_ROW * count + limits.STEPS_PER_COMMA * commas)
            take_rows(rows)

        return charge_and_take

    def charge_for_check_names(self, count: int) -> None:
        self._charge(limits.STEPS_PER_NAME_SET + limits.STEPS_PER_NAME_IN_SET * count)

    def charge_for_head(self, head: bytes) -> None:
        self._charge(limits.STEPS_PER_HEAD_BYTE * len(head))

    def close(self) -> None:
        owed, self._owed = self._owed, 0
        self._allowance.pay(owed, self._file)

    def _charge(self, steps: int) -> None:
        self._owed += steps
        if self._owed > _STEPS_ON_CREDIT:
            self.close()
