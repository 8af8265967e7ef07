"""The page of `table`."""

from __future__ import annotations

from collections.abc import Iterator

from stream_verify._core.text import shorten
from stream_verify._engine.table.records import Cell, TableClaim, TableModel, TableTask
from stream_verify._engine.table.result import SCOPE, TableResult
from stream_verify._reports import table
from stream_verify._reports.html.page import CaseGroup, failed_case, first_cases, render
from stream_verify._reports.html.plot import Plot, Row

_LIKENESS = ("NOT_COMPARABLE", "RUN_COPIED", "SAME_ANSWER")
_SIGNS = {"agrees": "✓ ", "not_checked": ""}


def table_page(result: TableResult) -> Iterator[str]:
    remarks = [finding for finding in result.findings if finding.severity != "error"]
    averaged = table.averaged(result)
    failed = [
        CaseGroup(
            f"{shorten(cell.model)} on {shorten(cell.task)}",
            run.path,
            list(map(failed_case, run.failed_cases)),
        )
        for cell in result.cells
        for run in cell.runs
    ]
    claims = sorted(result.claims or (), key=lambda claim: list(table.CLAIM_VERDICTS).index(claim.status))
    yield from render(
        "table.html",
        result,
        table.title(result).capitalize(),
        [table.headline(result), *(f"warning {where}: {meaning}" for where, meaning in table.warned(result))],
        SCOPE,
        errors=[finding for finding in result.findings if finding.severity == "error"],
        likeness=[finding for finding in remarks if finding.code in _LIKENESS],
        others=[finding for finding in remarks if finding.code not in _LIKENESS],
        average=Plot(list(map(_average_row, result.models)), is_ranked=True) if averaged else None,
        averaged=averaged,
        plots=[(task, _task_plot(result, task)) for task in result.tasks],
        legend=[table.MARKS[mark] for mark in table.used_marks(result)],
        claims=list(map(_claim_cells, claims)),
        claims_summary=table.claims_summary(result).capitalize(),
        evidence=[
            (source.path, "✓ verified" if source.verified else "✗ not verified", source.fingerprint or "")
            for source in result.sources
        ],
        evidence_summary="Each handoff, with its fingerprint",
        **first_cases(
            failed, "The first of each run. --max-cases says how many, and --with-text adds their text."
        ),
        same_settings=table.same_settings(result),
        rank_rule=table.RANK_RULE,
        number=table.number,
        spread=lambda figure: table.spread(figure.interval, figure.cases),
        remarks=table.remarks,
        about_task=table.about_task,
        mark_words=table.mark_words,
    )


def _average_row(model: TableModel) -> Row:
    text = "none" if model.average is None else table.number(model.average)
    detail, marks = table.spread(model.interval, model.cases), table.mark_words(model.marks)
    return Row(model.name, text, detail, model.average, model.interval, None, model.rank, marks)


def _task_plot(result: TableResult, task: TableTask) -> Plot:
    sign = 1 if task.higher_is_better is False else -1
    cells = [result.cell(model.name, task.name) for model in result.models]
    cells.sort(key=lambda cell: (cell.rank is None, cell.rank, cell.value is None, sign * (cell.value or 0)))
    return Plot([row for cell in cells for row in _cell_rows(cell, task)], is_ranked=True)


def _cell_rows(cell: Cell, task: TableTask) -> list[Row]:
    empty = Row(cell.model, "none", "", rank=cell.rank, marks=table.mark_words(cell.marks))
    return [
        empty._replace(
            text=table.number(figure.value),
            detail=table.spread(figure.interval, figure.cases),
            value=figure.value,
            interval=figure.interval,
            worst=figure.worst,
        )
        for run in cell.runs
        if (figure := run.figure) and figure.checked and figure.metric == task.metric
    ] or [empty]


def _claim_cells(claim: TableClaim) -> tuple[object, ...]:
    recomputed = "" if claim.recomputed is None else f"{claim.recomputed:.6g}"
    verdict = _SIGNS.get(claim.status, "✗ ") + table.CLAIM_VERDICTS[claim.status]
    return claim.line, claim.row, claim.column, claim.text, recomputed, verdict
