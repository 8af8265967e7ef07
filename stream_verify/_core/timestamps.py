"""ISO 8601 times, read alike on every Python and to any precision."""

import re
from typing import Any

_TIMESTAMP = re.compile(
    r"(?P<year>\d{4})-?(?P<month>\d\d)-?(?P<day>\d\d)[Tt ](?P<hour>[01]\d|2[0-3]):?(?P<minute>[0-5]\d)"
    r"(?::?(?P<second>[0-5]\d)(?:[.,](?P<fraction>\d+))?)?(?P<zone>[Zz]|[+-](?:[01]\d|2[0-3])(?::?[0-5]\d)?)?",
    re.ASCII,
)


def match_timestamp(value: Any) -> re.Match[str] | None:
    """None unless `value` is a time on a day that exists."""
    match = _TIMESTAMP.fullmatch(value) if isinstance(value, str) else None
    return match if match and _is_date(*map(int, match.group("year", "month", "day"))) else None


def _is_date(year: int, month: int, day: int) -> bool:
    # `datetime` knows this too, but to import it takes longer than to check a small file.
    is_leap_year = year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
    days = 28 + is_leap_year if month == 2 else 30 if month in (4, 6, 9, 11) else 31
    return year >= 1 and 1 <= month <= 12 and 1 <= day <= days
