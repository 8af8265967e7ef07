"""The times of events, in a form that can be compared."""

from datetime import date
from typing import Any, NamedTuple

from stream_verify._core.timestamps import match_timestamp


class Timestamp(NamedTuple):
    """Timestamps of one zone compare in the order of time."""

    seconds: int
    fraction: str  # its digits, without the zeros at their end
    is_utc: bool


def parse_timestamp(value: Any) -> Timestamp | None:
    if not (match := match_timestamp(value)):
        return None
    days = date(*map(int, match.group("year", "month", "day"))).toordinal()
    seconds = ((days * 24 + int(match["hour"])) * 60 + int(match["minute"])) * 60 + int(match["second"] or 0)
    is_utc = match["zone"] in ("Z", "z", "+00:00", "+0000", "+00")
    return Timestamp(seconds, (match["fraction"] or "").rstrip("0"), is_utc)
