"""One folder for each format. Nothing about a format stands anywhere else: see `interface.py`."""

from __future__ import annotations

from collections.abc import Iterator
from importlib import import_module

from stream_verify._formats import eval_set, evalarc, harbor, inspect, lm_eval
from stream_verify._formats.interface import Codes, Detected, Format, Kind, Listing
from stream_verify._io.interface import Source

# They are asked in this order. Sealed-evaluation records are not handoffs, and have a command of their own.
FORMATS = [
    evalarc.FORMAT,
    eval_set.FORMAT,
    inspect.FORMAT,
    harbor.FORMAT,
    lm_eval.FORMAT,
]


def all_kinds() -> dict[str, Kind]:
    return {kind.name: kind for format in FORMATS for kind in format.kinds}


def all_codes() -> Codes:
    packages = [*(format.package for format in FORMATS), __name__, f"{__name__}.sealed"]
    return {
        heading: codes for name in packages for heading, codes in import_module(f"{name}.codes").CODES.items()
    }


def detect(listing: Listing) -> Iterator[tuple[Format, Detected]]:
    """A format is asked only when the handoffs of those before it have been taken."""
    for format in FORMATS:
        for detected in format.detect(listing):
            listing.taken.update((detected.report, *detected.owns))
            yield format, detected


def detect_file(source: Source, name: str) -> tuple[Format, Detected] | None:
    return next(detect(Listing(source, name)), None)
