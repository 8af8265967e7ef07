"""What the reports say about runs, as grids of plain text."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from stream_verify._core.records import FailedCase, Metric, Run
from stream_verify._core.result import Result
from stream_verify._core.runs import AGREES
from stream_verify._core.text import count_of, printable, quote, shorten
from stream_verify._reports import wording

MOST_ROWS = 12  # so that a report on many runs still fits a screen
_MOST_DETAILS = 3  # of failed cases, and of metrics, where runs are left out

_Item = TypeVar("_Item")
_Rows = Sequence[tuple[Run, Sequence[str]]]


class Grid(NamedTuple):
    title: str
    columns: Sequence[str]
    rows: list[Sequence[str]]
    footer: str = ""


def grid(title: str, columns: Sequence[str], rows: Sequence[Sequence[str]], footer: str = "") -> Grid:
    """Without the columns that are empty."""
    used = [index for index in range(len(columns)) if any(row[index] for row in rows)]
    return Grid(
        title, [columns[index] for index in used], [[row[index] for index in used] for row in rows], footer
    )


def most_notable(items: Sequence[_Item], rank: Callable[[_Item], Any]) -> Sequence[_Item]:
    return items if len(items) <= MOST_ROWS else sorted(items, key=rank)[:MOST_ROWS]


def left_out(count: int, noun: str) -> str:
    return f"and {count_of(count, f'more {noun}')}; --json lists them" if count else ""


def run_grids(result: Result) -> Iterator[Grid]:
    """The runs, then their metrics, then their failed cases. Of unchecked evidence, what it records."""
    if result.unchecked_runs:
        yield _unchecked_grid(result.unchecked_runs)
        return
    runs, noun = result.runs, result.case_noun
    shown = most_notable(runs, _rank)
    has_models = len({run.candidate for run in runs}) > 1 and wording.is_benchmark(runs)
    has_choice = len(runs) > 1 and any(len(_quality_metrics(run)) > 1 for run in runs)
    columns = (
        "run",
        "model",
        "score",
        "by metric",
        f"{noun}s",
        "unscored",
        "scores followed back",
        "sender's gate",
    )
    cells = [_run_cells(run, noun, has_models, has_choice) for run in shown]
    yield grid("Runs", columns, cells, left_out(len(runs) - len(shown), "run"))

    def labelled(title: str, columns: Sequence[str], rows: _Rows, footer: str) -> Grid:
        """Each row starts with its run's name, if there are several."""
        named = [(wording.name(run.name) if len(runs) > 1 else "", *cells) for run, cells in rows]
        return grid(title, ("run", *columns), named, footer)

    is_whole = len(shown) == len(runs)
    most = MOST_ROWS if is_whole else _MOST_DETAILS
    rows: _Rows = [(run, [printable(shorten(reason))]) for run in runs for reason in run.reasons]
    yield labelled("The sender's gates", ["why rejected"], rows[:most], left_out(len(rows[most:]), "reason"))

    metrics = [(run, metric) for run in runs for metric in run.metrics if _has_own_row(metric, run)]
    if len(metrics) > most:
        metrics.sort(key=lambda pair: not pair[1].reason)  # What was not checked comes first.
    rows = [(run, _metric_cells(metric)) for run, metric in metrics if is_whole or metric.reason][:most]
    metric_columns = ("metric", "value", "standard error", "with unscored at 0 to 1", "why not checked")
    yield labelled("Metrics", metric_columns, rows, left_out(len(metrics) - len(rows), "metric"))

    is_cut = not is_whole or (len(runs) > 1 and wording.is_benchmark(runs))
    failing = [run for run in shown if run.failed_cases]
    share = max(1, most // len(failing)) if is_cut and failing else None  # so that each run has some
    rows = [(run, _case_cells(run, case)) for run in failing for case in run.failed_cases[:share]]
    rows = rows[:most] if is_cut else rows
    unpassed = sum(run.cases - run.cases_passed for run in runs if run.cases_passed is not None)
    more = f"and {unpassed - len(rows):,} more that did not pass; `stream-verify cases` lists all"
    case_columns = (f"failed {noun}", "status", "failed checks", "error", "question", "target", "answer")
    yield labelled(f"Failed {noun}s", case_columns, rows, more if unpassed > len(rows) else "")


def _unchecked_grid(runs: Sequence[Run]) -> Grid:
    rows = [
        (
            wording.name(run.name),
            wording.name(run.candidate) if run.candidate else "",
            wording.name(metric.name) if metric else "",
            _recorded(metric) if metric else "",
            "recomputed" if metric and metric.status == AGREES else "NOT CHECKED",
        )
        for run in sorted(runs, key=lambda run: run.score is not None)
        for metric in _quality_metrics(run) or [None]
    ]
    columns = ("run", "model", "metric", "recorded", "status")
    return grid("Recorded figures", columns, rows[:MOST_ROWS], left_out(len(rows[MOST_ROWS:]), "figure"))


def _quality_metrics(run: Run) -> Sequence[Metric | None]:
    return [metric for metric in run.metrics if metric.measures == "quality"]


def _rank(run: Run) -> tuple[object, ...]:
    """Groups with a score; then what is wrong, unscored or unchecked; then low scores."""
    is_group = run.members is not None and run.score is not None
    is_checked = all(metric.status == AGREES for metric in run.metrics)
    is_heading = run.members is not None and not run.metrics
    score = 0 if is_group else run.score or 0
    return not is_group, is_heading, run.valid, run.accepted is not False, not run.unscored, is_checked, score


def _run_cells(run: Run, noun: str, has_models: bool, has_choice: bool) -> tuple[str, ...]:
    """`has_choice` is whether several metrics could be the score, so that it needs its metric's name."""
    cases = count_of(run.cases, noun) if run.cases else ""
    if run.cases_passed is not None:
        cases = f"{run.cases_passed:,} of {cases} passed"
        cases += f" all {run.attempts} attempts" if run.attempts > 1 else ""
    scores = (run.scores_checked or 0) + (run.scores_unchecked or 0)
    return (
        wording.name(run.name),
        wording.name(run.candidate) if has_models else "",
        wording.number(run.score) + ("" if run.valid else " (not valid)"),
        wording.name(run.score_metric) if has_choice and run.score_metric else "",
        cases,
        f"{run.unscored:,} of {run.planned:,}" if run.unscored and run.metrics else "",
        f"{run.scores_checked or 0:,} of {scores:,}" if scores else "",
        {None: "", True: "accepted", False: "rejected"}[run.accepted],
    )


def _has_own_row(metric: Metric, run: Run) -> bool:
    """A recomputed spread that is shown as another metric's standard error needs no row."""
    if metric.measures == "quality" or metric.recomputed is None:
        return True
    return not any(
        math.isclose(metric.recomputed, each.standard_error or 0)
        for each in run.metrics
        if each.standard_error is not None
    )


def _recorded(metric: Metric) -> str:
    if isinstance(metric.recorded, float):
        return wording.number(metric.recorded)
    return printable(json.dumps(metric.recorded, ensure_ascii=False))


def _metric_cells(metric: Metric) -> tuple[str, ...]:
    name = wording.name(metric.name)
    if metric.status != AGREES:
        recorded = "" if metric.recorded is None else f" (recorded {_recorded(metric)})"
        return name, f"not checked{recorded}", "", "", printable(metric.reason or "")
    bounds = ""
    if metric.unscored and metric.measures == "quality":
        bounds = "no bounds" if metric.lowest is None else f"{metric.lowest:.4g} to {metric.highest:.4g}"
    return (
        name,
        wording.number(metric.recomputed) + (" (lower is better)" if metric.direction == "lower" else ""),
        "" if metric.standard_error is None else f"{metric.standard_error:.4g}",
        bounds,
        "",
    )


def _case_cells(run: Run, case: FailedCase) -> tuple[str, ...]:
    attempts = f" in {case.attempts_failed} of {run.attempts}" if run.attempts > 1 else ""
    return (
        wording.case_name(case),
        case.status + attempts,
        wording.names(case.failed_checks),
        quote(case.error) if case.error else "",
        *map(wording.case_text, (case.question, case.target, case.answer)),
    )
