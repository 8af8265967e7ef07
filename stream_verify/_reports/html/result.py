"""The page of `verify`."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence

from stream_verify._core.records import Run
from stream_verify._core.result import Result
from stream_verify._core.runs import AGREES, RunFacts
from stream_verify._core.text import shorten
from stream_verify._engine.table.figures import recomputed_figures
from stream_verify._engine.table.records import Figure
from stream_verify._reports import table, wording
from stream_verify._reports.html.page import CaseGroup, failed_case, first_cases, render
from stream_verify._reports.html.plot import Row, by_scale


def result_page(result: Result, runs: Sequence[RunFacts] = ()) -> Iterator[str]:
    """`runs` are those of verified evidence. The intervals come from the values of their cases."""
    rows = [
        _row(f"{shorten(run)}: " * (len(runs) > 1), figure)
        for run, figures in recomputed_figures(runs).items()
        for figure in figures
    ]
    failed = [
        CaseGroup(run.name, _failed_count(run), list(map(failed_case, run.failed_cases)))
        for run in result.runs
    ]
    yield from render(
        "result.html",
        result,
        shorten(result.path) or "No verdict",
        [wording.headline(result), wording.outcome(result) if result.verified else "", _pins(result)],
        result.scope,
        plots=by_scale(rows),
        runs=list(map(_run_cells, result.runs)),
        unchecked=[
            (run.name, metric.name, metric.reason or "")
            for run in (*result.runs, *result.unchecked_runs)
            for metric in run.metrics
            if metric.status != AGREES
        ],
        settings=[
            (run.name, side, name, json.dumps(value, ensure_ascii=False))
            for run in result.runs
            for side, settings in run.settings._asdict().items()
            for name, value in settings.items()
        ],
        **first_cases(failed, "--max-cases says how many are listed, and --with-text adds their text."),
    )


def _row(prefix: str, figure: Figure) -> Row:
    marks = [f"{figure.unscored:,} unscored"] * bool(figure.unscored)
    name = prefix + shorten(figure.metric) + " (lower is better)" * (figure.higher_is_better is False)
    detail = table.spread(figure.interval, figure.cases)
    if figure.worst is not None:
        marks.append(f"at worst {table.number(figure.worst)}")
    return Row(
        name, table.number(figure.value), detail, figure.value, figure.interval, figure.worst, marks=marks
    )


def _run_cells(run: Run) -> tuple[str, ...]:
    score = "none" if run.score is None else table.number(run.score)
    counts = (run.cases, run.cases_passed, run.unscored)
    name = run.name + ("" if run.valid else " (not valid)")
    return name, run.candidate or "", score, *("" if count is None else f"{count:,}" for count in counts)


def _failed_count(run: Run) -> str:
    return f"{len(run.failed_cases):,} of {run.cases - (run.cases_passed or 0):,}"


def _pins(result: Result) -> str:
    return f"pins that held: {wording.pins_held(result)}" if result.expectations else ""
