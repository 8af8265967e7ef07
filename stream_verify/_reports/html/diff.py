"""The page of `diff`."""

from __future__ import annotations

from collections.abc import Iterator

from stream_verify._core.text import shorten
from stream_verify._engine.diff import SCOPE, DiffResult
from stream_verify._policy.diff.records import CHANGES, COMPARED, NOT_CHECKED, CaseDiff, MetricDiff, RunDiff
from stream_verify._reports import diff, table
from stream_verify._reports.html.page import CaseGroup, ShownCase, first_cases, labelled, render
from stream_verify._reports.html.plot import Row, by_scale
from stream_verify._reports.runs import grid

_COLUMNS = ("run", "metric", "old", "new", "cases worse", "cases better", "p", "detectable drop", "verdict")


def diff_page(result: DiffResult) -> Iterator[str]:
    runs = result.runs
    metrics = [(shorten(run.name) * (len(runs) > 1), metric) for run in runs for metric in run.metrics]
    rows = [_row(run, metric) for run, metric in metrics if metric.status == COMPARED]
    changed = [CaseGroup(run.name, _counts(run), list(map(_case, run.cases))) for run in runs]
    yield from render(
        "diff.html",
        result,
        " → ".join(map(diff.models, result.sides.values())) if result.verified else "Nothing was compared",
        [diff.headline(result), diff.outcome(result) if result.verified else ""],
        SCOPE,
        changes=diff.changes_grid(result),
        plots=by_scale(rows, has_zero=True),
        metrics=grid("", _COLUMNS, [(run, *_metric_cells(metric)) for run, metric in metrics]),
        notes=list(filter(None, [*diff.notes(result), diff.same_settings(result)])),
        evidence=[
            (name, side.path, side.evidence.fingerprint if side.evidence else "✗ not verified")
            for name, side in result.sides.items()
        ],
        **first_cases(
            changed, "The largest changes. --max-cases says how many, and --with-text adds their text."
        ),
    )


def _row(run: str, metric: MetricDiff) -> Row:
    name = (
        f"{run}: " * bool(run) + shorten(metric.name) + " (lower is better)" * (metric.direction == "lower")
    )
    change = metric.difference
    return Row(
        name,
        "none" if change is None else "+" * (change > 0) + table.number(change),
        table.spread(metric.interval, metric.cases),
        change,
        metric.interval,
        marks=[f"{diff.verdict(metric).lower()} beyond chance"] * metric.is_significant,
        is_alarming=metric.is_significant,
    )


def _metric_cells(metric: MetricDiff) -> Iterator[str]:
    yield metric.name
    for figure in (metric.old, metric.new):
        yield "none" if figure is None or metric.status == NOT_CHECKED else table.number(figure)
    yield from ("" if count is None else f"{count:,}" for count in (metric.regressed, metric.improved))
    yield from ("" if value is None else f"{value:.2g}" for value in (metric.p_value, metric.detectable_drop))
    yield diff.verdict(metric)


def _counts(run: RunDiff) -> str:
    return ", ".join(f"{count:,} {change}" for change in CHANGES if (count := getattr(run, change)))


def _case(case: CaseDiff) -> ShownCase:
    texts = labelled(
        question=case.question, target=case.target, old_answer=case.old_answer, new_answer=case.new_answer
    )
    return ShownCase(diff.name_of(case), case.change, diff.move_of(case), texts)
