"""What a format is given, and what it must provide."""

from __future__ import annotations

from typing import NamedTuple

from stream_verify._io.reader import HashingReader


class Handoff(NamedTuple):
    """What a format's `verify` is given. It returns `Facts`, or None after an error finding."""

    reader: HashingReader  # of the folder that holds the report
    report: str  # the name of the main file
    max_cases: int = 10  # how many failing cases will be shown, and so need their recorded error
    allow_unchecked: bool = False  # Evidence with nothing to recompute gets a warning, not an error.
