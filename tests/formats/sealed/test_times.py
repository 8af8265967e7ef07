from datetime import date
from itertools import product

from stream_verify._formats.sealed.times import parse_timestamp


def test_a_time_is_read_only_on_a_day_that_exists():
    for year, month, day in product((0, 1, 1900, 2000, 2023, 2024, 9999), range(14), range(33)):
        try:
            seconds = date(year, month, day).toordinal() * 86_400
        except ValueError:
            seconds = None
        read = parse_timestamp(f"{year:04}-{month:02}-{day:02}T00:00:00Z")
        assert (read and read.seconds) == seconds
