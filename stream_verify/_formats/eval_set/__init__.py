"""Inspect's eval sets: a plan of runs, and their logs. docs/formats/eval-set.md has the rules."""

from stream_verify._formats import inspect
from stream_verify._formats.interface import Format, Kind

PLAN = "eval-set.json"
KIND = Kind("eval-set", PLAN, r"(?is)(?!eval-set\.json\Z)[^/\\]*\.(eval|json)")

FORMAT = Format(
    name="Inspect eval set",
    package=__name__,
    looks_like=f"an Inspect eval set ({PLAN} beside its logs)",
    kinds=(KIND,),
    schema_version=inspect.FORMAT.schema_version,
    scope=(
        "Checks that each planned run has one final, finished log, and checks each log as an Inspect log. "
        "Does not show that the plan is the one that was first made, or who wrote the logs."
    ),
    file_bytes=inspect.FORMAT.file_bytes,
    part_format=inspect.FORMAT,
    notes_in_totals=("LOG_SUPERSEDED",),
)
