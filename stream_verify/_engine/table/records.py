"""The parts of a table of models by tasks. docs/rank-models.md describes each member."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal, NamedTuple

from stream_verify._core.records import FailedCase

Interval = tuple[float, float]
Mark = Literal[
    "missing",
    "unchecked",
    "not_valid",
    "unscored",
    "several_runs",
    "other_questions",
    "other_grader",
    "other_settings",
    "copy",
    "same_answer",
]


class Figure(NamedTuple):
    """One metric of one run."""

    metric: str
    value: float
    checked: bool  # It was recomputed. Otherwise it is what the evidence records.
    higher_is_better: bool | None
    cases: int  # those with a value
    standard_error: float | None = None
    interval: Interval | None = None
    unscored: int = 0  # attempts
    worst: float | None = None  # the value with those attempts at their worst, if there is a worst
    # What its run records as spreads that were not recomputed, such as a bootstrap standard error
    unchecked_spreads: tuple[float, ...] = ()


class TableRun(NamedTuple):
    path: str
    name: str
    figure: Figure | None  # of the metric that the table shows
    figures: tuple[Figure, ...]  # of every quality metric
    shots: int | None  # how many solved examples each prompt held, where the evidence says
    failed_cases: tuple[FailedCase, ...] = ()  # the first few


class Cell(NamedTuple):
    """One model on one task."""

    model: str
    task: str
    runs: tuple[TableRun, ...]
    value: float | None  # the mean over its runs, if each has a recomputed figure
    rank: int | None
    marks: tuple[Mark, ...]


class TableTask(NamedTuple):
    name: str
    metric: str | None
    higher_is_better: bool | None
    group: str | None  # a task of the table that this one is part of
    in_average: bool


class TableModel(NamedTuple):
    """One model over the tasks that are in the average."""

    name: str
    average: float | None  # None unless it has a recomputed figure for each of them
    interval: Interval | None
    cases: int
    rank: int | None
    marks: tuple[Mark, ...]


class TableSource(NamedTuple):
    """One handoff that was found."""

    path: str
    verified: bool
    fingerprint: str | None
    warnings: tuple[str, ...]  # their codes


class TableClaim(NamedTuple):
    """One cell of a published table."""

    line: int
    row: str
    column: str
    text: str
    status: Literal["agrees", "wrong", "no_evidence", "unclear", "not_checked"]
    recomputed: float | None = None  # on the scale of the published number


Cells = Mapping[tuple[str, str], Cell]  # by model and task
