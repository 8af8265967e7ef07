"""Lay runs out as models by tasks, with ranks and an average."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, get_args

from stream_verify._core.findings import Finding, make_finding
from stream_verify._engine.table.figures import figure_of_runs, interval_of_mean
from stream_verify._engine.table.likeness import Likeness, names_of
from stream_verify._engine.table.ranks import RankedColumn, rank
from stream_verify._engine.table.records import Cell, Cells, Figure, Mark, TableModel, TableRun, TableTask
from stream_verify._engine.table.scores import CaseScores, mean_of_runs
from stream_verify._engine.table.summary import RunSummary
from stream_verify._runs.statistics import mean

_MARKS: tuple[Mark, ...] = get_args(Mark)
_UNRANKED = frozenset({"missing", "unchecked", "not_valid", "other_questions", "other_grader"})
_AVERAGE = None  # the name of its column, which no task can have

Runs = Mapping[tuple[str, str], Sequence[tuple[str, RunSummary]]]  # by model and task, each with its path


class Leaderboard(NamedTuple):
    models: tuple[TableModel, ...]  # the best first
    tasks: tuple[TableTask, ...]
    cells: Cells
    findings: list[Finding]


def grid_of(runs: Runs) -> Leaderboard:
    models, task_names = (sorted({key[axis] for key in runs}) for axis in (0, 1))
    likeness = Likeness()
    usual = {
        task: likeness.compare([run for model in models for _, run in runs.get((model, task), ())])
        for task in task_names
    }
    cells = {
        (model, task): _cell(
            model, task, runs.get((model, task), ()), likeness.marks.get((model, task), set()), usual[task]
        )
        for model in models
        for task in task_names
    }
    tasks, notes = _tasks(usual, models, cells)
    averaged = [task.name for task in tasks if task.in_average]
    ranks = _ranks(runs, cells, usual, models, averaged)
    cells = {
        (model, task): cell._replace(rank=ranks[task].get(model)) for (model, task), cell in cells.items()
    }
    rows = [
        _model(model, [cells[model, task] for task in averaged], ranks[_AVERAGE].get(model))
        for model in models
    ]
    sign = -1 if all(task.higher_is_better for task in tasks if task.in_average) else 1
    rows.sort(key=lambda row: (row.rank is None, row.rank, row.average is None, sign * (row.average or 0)))
    return Leaderboard(tuple(rows), tasks, cells, [*likeness.findings(), *notes, *_untested(runs, cells)])


def _cell(
    model: str, task: str, runs: Sequence[tuple[str, RunSummary]], found: set[Mark], usual: RunSummary
) -> Cell:
    figures = [run.figure for _, run in runs if run.figure and run.figure.checked]
    applies = {
        "missing": not runs,
        "unchecked": len(figures) < len(runs),
        "not_valid": not all(run.valid for _, run in runs),
        "unscored": any(figure.unscored for figure in figures),
        "several_runs": len(runs) > 1,
    }
    marks = tuple(mark for mark in _MARKS if mark in found or applies.get(mark))
    metric = usual.figure and usual.figure.metric
    has_value = len(figures) == len(runs) > 0 and all(figure.metric == metric for figure in figures)
    shown = tuple(
        TableRun(path, run.name, run.figure, run.figures, run.shots, run.failed_cases) for path, run in runs
    )
    return Cell(
        model, task, shown, mean([each.value for each in figures]) if has_value else None, None, marks
    )


def _tasks(
    usual: Mapping[str, RunSummary], models: Sequence[str], cells: Cells
) -> tuple[tuple[TableTask, ...], list[Finding]]:
    """Each group comes before its members, which count in the average only through it."""
    values = {
        task: [value for model in models if (value := cells[model, task].value) is not None] for task in usual
    }
    # The largest group first, so that a smaller one inside it is taken as its member.
    by_size = sorted(
        (task for task in usual if usual[task].members and values[task]),
        key=lambda task: -len(usual[task].members),
    )
    group_of: dict[str, str] = {}
    for group in by_size:
        inside = {*usual[group].members}
        outer = group_of.get(usual[group].members[0])
        if outer and inside <= {*usual[outer].members}:
            group_of[group] = outer
        for member in inside - {group}:
            group_of.setdefault(member, group)
    figures = {task: run.figure for task, run in usual.items() if task not in group_of}
    reasons = dict(_not_averaged(figures, values, len(models)))
    tasks = tuple(
        TableTask(
            task,
            run.figure.metric if run.figure else None,
            run.figure.higher_is_better if run.figure else None,
            group_of.get(task),
            task in figures and task not in reasons,
        )
        for task, run in sorted(
            usual.items(), key=lambda item: (group_of.get(item[0], item[0]), item[0] in group_of, item[0])
        )
    )
    by_reason: defaultdict[str, list[str]] = defaultdict(list)
    for task, reason in reasons.items():
        by_reason[reason].append(task)
    messages = (
        f"the average leaves out {names_of(some, 'task')}: {reason}" for reason, some in by_reason.items()
    )
    return tasks, [make_finding("NOT_AVERAGED", "", message, severity="note") for message in messages]


def _not_averaged(
    figures: Mapping[str, Figure | None], values: Mapping[str, list[float]], model_count: int
) -> Iterator[tuple[str, str]]:
    """Figures can be averaged if all are of one metric, or if each is a share of which more is better."""
    common: dict[str, Figure] = {}
    for task, figure in figures.items():
        if figure is None or 2 * len(values[task]) < model_count:
            yield task, "fewer than half of the models have a recomputed figure"
        elif figure.higher_is_better is None:
            yield task, "it is not known which way is better; pass --higher-is-better or --lower-is-better"
        else:
            common[task] = figure
    kinds = {
        (each.metric, each.higher_is_better, max(map(abs, values[task])) <= 1)
        for task, each in common.items()
    }
    for task, figure in common.items() if len(kinds) > 1 else ():
        if not figure.higher_is_better or max(map(abs, values[task])) > 1:
            yield task, "the metric is on another scale"


def _ranks(
    runs: Runs, cells: Cells, usual: Mapping[str, RunSummary], models: Sequence[str], averaged: Sequence[str]
) -> dict[str | None, dict[str, int]]:
    comparable = {key for key, cell in cells.items() if _UNRANKED.isdisjoint(cell.marks)}
    scores: dict[str, dict[str, CaseScores]] = {model: {} for model in models}
    for model, task in comparable:
        own = [run.scores for _, run in runs[model, task] if run.scores]
        if len(own) == len(runs[model, task]):
            scores[model][task] = mean_of_runs(own)

    def column(tasks: Sequence[str]) -> RankedColumn:
        shares: defaultdict[str, float] = defaultdict(float)
        for task in tasks:
            for part, share in (usual[task].shares or {task: 1.0}).items():
                shares[part] += share / len(tasks)
        able = [
            model
            for model in models
            if tasks
            and shares.keys() <= scores[model].keys()
            and all((model, task) in comparable for task in tasks)
        ]
        # A model that could be compared with none of the others has not earned the first place.
        return RankedColumn(shares, able if len(able) > 1 or len(models) == 1 else [])

    columns: dict[str | None, RankedColumn] = {task: column([task]) for task in usual}
    return rank({**columns, _AVERAGE: column(averaged)}, scores)


def _untested(runs: Runs, cells: Cells) -> Iterator[Finding]:
    """Say why there is no rank, where no mark does."""
    tasks = {
        task
        for (model, task), some in runs.items()
        if _UNRANKED.isdisjoint(cells[model, task].marks)
        and not all(run.scores or run.shares for _, run in some)
    }
    if tasks:
        why = "a metric with no value for each case, no known direction, or unscored attempts with no worst"
        yield make_finding(
            "NOT_RANKED", "", f"some runs of {names_of(sorted(tasks), 'task')} have {why}", severity="note"
        )


def _model(name: str, cells: Sequence[Cell], rank: int | None) -> TableModel:
    marks = tuple(mark for mark in _MARKS if any(mark in cell.marks for cell in cells))
    values = [cell.value for cell in cells if cell.value is not None]
    if not cells or len(values) < len(cells):
        return TableModel(name, None, None, 0, None, marks)
    figures = [figure_of_runs([run.figure for run in cell.runs if run.figure]) for cell in cells]
    interval = interval_of_mean([(figure, 1 / len(figures)) for figure in figures])
    return TableModel(name, mean(values), interval, sum(figure.cases for figure in figures), rank, marks)
