"""Inspect's evaluation logs, `.eval` and `.json`. docs/formats/inspect.md has the rules."""

from stream_verify._core.limits import GIB
from stream_verify._formats.interface import Format, Kind

KIND = Kind("inspect", "log.eval")

FORMAT = Format(
    name="Inspect",
    package=__name__,
    looks_like="an Inspect log",
    kinds=(KIND,),
    schema_version="stream-verify.inspect.v1",
    scope=(
        "Checks that the log's counts, reductions and built-in metrics follow from its samples' scores, and "
        "those from their score events. Does not show that a scorer was right, or who wrote the log."
    ),
    file_bytes=64 * GIB,
)
