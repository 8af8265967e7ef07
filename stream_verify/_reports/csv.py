"""For a spreadsheet. No text from evidence can become a formula."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from stream_verify._core.result import Result
from stream_verify._core.text import printable
from stream_verify._reports.wording import causes

# The start of the text, or the place after a semicolon, where a formula follows.
# Where lists are divided by semicolons, a spreadsheet starts a new cell at each, even inside quotes.
_FORMULA_START = re.compile(r"""(?<![^;])(?=[\s"]*[=+\-@\uff1d\uff0b\uff0d\uff20])""")
_RUN_COLUMNS = (
    *("name", "task", "created_at", "candidate", "grader", "dataset", "valid"),
    *("score", "attempts", "cases", "cases_passed", "case_set"),
)
BATCH_HEADER = ",".join(("path", "exit_code", "cause", "fingerprint", "kind", *_RUN_COLUMNS))


def line(cells: Iterable[object]) -> str:
    return ",".join(map(_cell, cells))


def _cell(value: object) -> str:
    if isinstance(value, tuple):
        value = "; ".join(value)
    if isinstance(value, str):  # Always quoted, so that no line can start a CI command.
        return '"' + _FORMULA_START.sub("'", printable(value)).replace('"', '""') + '"' if value else ""
    return "" if value is None else str(value).lower()


def batch_lines(result: Result) -> Iterator[str]:
    """One for each run; or one for the handoff, if it has none."""
    evidence = result.evidence
    start = (
        result.path,
        result.exit_code,
        tuple(causes(result)),
        evidence and evidence.fingerprint,
        evidence and evidence.kind,
    )
    for run in result.runs or [None]:
        yield line((*start, *(getattr(run, name, None) for name in _RUN_COLUMNS)))
