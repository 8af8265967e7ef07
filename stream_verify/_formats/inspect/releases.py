"""Which release of Inspect wrote a log, and where releases compute differently.

A release is the last number of its version: 253 for 0.3.253. Each constant is the first with a behaviour.
"""

from __future__ import annotations

import re

NEWEST_TESTED = 298

REDUCES_EPOCHS = 19
LISTS_SAMPLE_IDS = 43
VAR_DIVIDES_BY_ONE_LESS = 64
PASS_AT_COUNTS_ABOVE_ONE = 101
METRICS_SKIP_NAN = 113
REDUCERS_SKIP_NAN = 123
READS_ANY_NUMBER = 133
GUARDS_EDGE_CASES = 221  # "nan" and "inf" as strings, fewer epochs than K, a single cluster
RECORDS_GROUP = 241
COUNTS_SCORED_ERRORS = 248
COMPLETED_MEANS_NO_ERROR = 252
SAVES_INNER_NAN = 253
SKIPS_NULL = 294

_CHANGES_IN_METRICS = (
    SKIPS_NULL,
    COUNTS_SCORED_ERRORS,
    GUARDS_EDGE_CASES,
    READS_ANY_NUMBER,
    REDUCERS_SKIP_NAN,
    METRICS_SKIP_NAN,
    PASS_AT_COUNTS_ABOVE_ONE,
    VAR_DIVIDES_BY_ONE_LESS,
    REDUCES_EPOCHS,
)


def _numbers(version: object) -> tuple[int, ...]:
    found = re.match(r"(\d{1,9})\.(\d{1,9})(?:\.(\d{1,9}))?", version) if isinstance(version, str) else None
    return tuple(map(int, found.groups("0"))) if found else ()


def is_newer_than_tested(version: object) -> bool:
    return _numbers(version) > (0, 3, NEWEST_TESTED)


def release_of(version: object) -> int:
    """A development build comes before the release that it is named for. Every release records its
    version, so a log without one counts as the newest, and cannot claim an older way of computing."""
    numbers = _numbers(version)
    if not numbers or is_newer_than_tested(version):
        return NEWEST_TESTED
    return numbers[2] - (".dev" in str(version)) if numbers[:2] == (0, 3) else 0


def releases_since(earliest: int) -> list[int]:
    """One for each way of computing, newest first. Any later release may have scored the log again."""
    return [NEWEST_TESTED, *(change - 1 for change in _CHANGES_IN_METRICS if change > earliest)]
