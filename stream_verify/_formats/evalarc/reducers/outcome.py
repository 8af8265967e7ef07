"""How one case went, in one attempt or added up over several, packed into one integer.

Each count has a byte of its own: attempts that were assessed, that passed and that ended in an
agent error, then the passes of each check. There are at most 100 attempts, so adding two such
integers adds all their counts at once.
"""

from collections.abc import Iterable
from typing import NamedTuple

CheckNames = tuple[str, ...]  # sorted
_FIXED_COUNTS = 3
_FIXED_COUNTS_OF = {
    "passed": bytes((1, 1, 0)),
    "failed": bytes((1, 0, 0)),
    "agent_error": bytes((1, 0, 1)),
    "environment_error": bytes((0, 0, 0)),
}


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


def as_bytes(status: str, checks_passed: Iterable[bool]) -> bytes:
    """Of a single attempt. `pack` makes the integer of them."""
    return _FIXED_COUNTS_OF[status] + bytes(checks_passed)


def pack(counts: bytes) -> int:
    return int.from_bytes(counts, "little")


def unpack(packed: int, check_count: int) -> Counts:
    counts = packed.to_bytes(_FIXED_COUNTS + check_count, "little")
    return Counts(counts[0], counts[1], counts[2], counts[_FIXED_COUNTS:])


def passes_of_check(packed: int, place: int) -> tuple[int, int]:
    """How often one check passed, and was assessed, without unpacking the others."""
    return packed >> 8 * (_FIXED_COUNTS + place) & 0xFF, packed & 0xFF


def checks_lost(before: int, after: int) -> int:
    """How many checks passed in one attempt and not in another."""
    return ((before & ~after) >> 8 * _FIXED_COUNTS).bit_count()


def add_up(outcomes: bytearray, check_count: int) -> tuple[int, int, int, list[int]]:
    """From single attempts `as_bytes`, end to end: how many, assessed, passed, and passes by check."""
    width = _FIXED_COUNTS + check_count
    assessed, passed, _, *checks_passed = [outcomes[column::width].count(1) for column in range(width)]
    return len(outcomes) // width, assessed, passed, checks_passed
