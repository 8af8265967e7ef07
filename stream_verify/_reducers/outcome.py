"""How one case went, in one attempt or added up over several, packed into one integer.

Each count has a byte of its own: attempts that were assessed, that passed and that ended in an
agent error, then the passes of each check. There are at most 100 attempts, so adding two such
integers adds all their counts at once.
"""

from collections.abc import Iterable
from typing import NamedTuple

CheckNames = tuple[str, ...]  # sorted
_FIXED_COUNTS = 3


class Counts(NamedTuple):
    assessed: int
    passed: int
    agent_errors: int
    checks_passed: bytes  # in the order of the case's check names

    @property
    def status(self) -> str:
        """Of a single attempt."""
        if not self.assessed:
            return "environment_error"
        return "passed" if self.passed else "agent_error" if self.agent_errors else "failed"


def pack(status: str, checks_passed: Iterable[bool | None]) -> int:
    fixed = (status != "environment_error", status == "passed", status == "agent_error")
    return int.from_bytes(bytes((*fixed, *map(bool, checks_passed))), "little")


def unpack(packed: int, check_count: int) -> Counts:
    counts = packed.to_bytes(_FIXED_COUNTS + check_count, "little")
    return Counts(counts[0], counts[1], counts[2], counts[_FIXED_COUNTS:])


def add_up(outcomes: Iterable[tuple[int, int]], check_count: int) -> tuple[int, int, list[int]]:
    """From one attempt's outcomes and how often each occurs: assessed, passed, and passes by check."""
    width = _FIXED_COUNTS + check_count
    rows = b"".join([packed.to_bytes(width, "little") * times for packed, times in outcomes])
    assessed, passed, _, *checks_passed = [rows[column::width].count(1) for column in range(width)]
    return assessed, passed, checks_passed
