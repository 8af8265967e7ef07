"""For a spreadsheet. No text from evidence can become a formula."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from stream_verify._core.records import Run
from stream_verify._core.result import Result
from stream_verify._core.runs import NOT_CHECKED
from stream_verify._core.text import printable
from stream_verify._reports.wording import causes

# The start of the text, or the place after a semicolon, where a formula follows.
# Where lists are divided by semicolons, a spreadsheet starts a new cell at each, even inside quotes.
_FORMULA_START = re.compile(r"""(?<![^;])(?=[\s"]*[=+\-@\uff1d\uff0b\uff0d\uff20])""")
_RUN_COLUMNS = (
    *("name", "task", "created_at", "candidate", "grader", "dataset", "valid"),
    *("score", "attempts", "cases", "cases_passed", "case_set", "score_metric"),
)
_FIRST_COLUMNS = "path,exit_code,cause,fingerprint,kind"
BATCH_HEADER = ",".join((_FIRST_COLUMNS, *_RUN_COLUMNS, "unchecked_score", "unchecked_metrics"))
TABLE_HEADER = "model,task,metric,value,low,high,cases,rank,standard_error,unscored,worst,recorded,marks,path"


def line(cells: Iterable[object]) -> str:
    return ",".join(map(_cell, cells))


def _cell(value: object) -> str:
    if isinstance(value, tuple):
        value = "; ".join(value)
    if isinstance(value, str):  # Always quoted, so that no line can start a CI command.
        return '"' + _FORMULA_START.sub("'", printable(value)).replace('"', '""') + '"' if value else ""
    return "" if value is None else str(value).lower()


def is_of_a_batch(start: str) -> bool:
    return start.startswith(f"{_FIRST_COLUMNS},")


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
    for run in result.runs or result.unchecked_runs or [None]:
        yield line((*start, *(getattr(run, name, None) for name in _RUN_COLUMNS), *_unchecked_cells(run)))


def _unchecked_cells(run: Run | None) -> tuple[float | None, tuple[str, ...]]:
    """Figures that are only recorded have columns of their own, so that none is taken for a `score`."""
    unchecked = {
        metric.name: metric.recorded
        for metric in (run.metrics if run else ())
        if metric.status == NOT_CHECKED and type(metric.recorded) in (int, float)
    }
    score = unchecked.get(run.score_metric or "") if run else None
    return score, tuple(f"{name}={value}" for name, value in unchecked.items())
