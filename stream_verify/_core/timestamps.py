"""ISO 8601 times, read alike on every Python and to any precision."""

import re
from datetime import date
from typing import Any, NamedTuple

_TIMESTAMP = re.compile(
    r"(?P<year>\d{4})-?(?P<month>\d\d)-?(?P<day>\d\d)[Tt ](?P<hour>[01]\d|2[0-3]):?(?P<minute>[0-5]\d)"
    r"(?::?(?P<second>[0-5]\d)(?:[.,](?P<fraction>\d+))?)?(?P<zone>[Zz]|[+-](?:[01]\d|2[0-3])(?::?[0-5]\d)?)?",
    re.ASCII,
)


class Timestamp(NamedTuple):
    """Those of one zone compare in the order of time."""

    seconds: int
    fraction: str  # its digits, without the zeros at their end
    is_utc: bool


def match_timestamp(value: Any) -> tuple[re.Match[str], date] | None:
    match = _TIMESTAMP.fullmatch(value) if isinstance(value, str) else None
    try:
        return match and (match, date(int(match["year"]), int(match["month"]), int(match["day"])))
    except ValueError:
        return None


def parse_timestamp(value: Any) -> Timestamp | None:
    if not (found := match_timestamp(value)):
        return None
    match, days = found[0], found[1].toordinal()
    seconds = ((days * 24 + int(match["hour"])) * 60 + int(match["minute"])) * 60 + int(match["second"] or 0)
    is_utc = match["zone"] in ("Z", "z", "+00:00", "+0000", "+00")
    return Timestamp(seconds, (match["fraction"] or "").rstrip("0"), is_utc)
