"""The figures that a published number may be, and the other figures that it could have been taken for."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from stream_verify._core.text import count_of, quote
from stream_verify._engine.table.claims.log import Refusal, flag
from stream_verify._engine.table.claims.names import Averaging, Meaning, metric_parts
from stream_verify._engine.table.figures import figure_of_runs, interval_of_mean
from stream_verify._engine.table.records import Cell, Cells, Figure, TableRun
from stream_verify._runs.statistics import standard_error, total

_Z = 1.96  # standard errors on each side of a 95% interval, as most tables compute it


class NoFigure(Exception):
    def __init__(self, status: Refusal, reason: str) -> None:
        super().__init__(reason)
        self.status: Refusal = status


class Expected(NamedTuple):
    """A figure from the evidence."""

    name: str  # as a message calls it
    figure: Figure
    runs: tuple[Figure, ...] = ()  # the figures that it is the mean of, if a cell has several runs

    @property
    def margins(self) -> list[float]:
        """What may stand after ±: a standard error, half an interval, or a standard deviation."""
        error, interval = self.figure.standard_error, self.figure.interval
        margins = [] if error is None else [error, _Z * error]
        if interval:
            margins.append((interval[1] - interval[0]) / 2)
        if count := len(self.runs):
            between = standard_error([run.value for run in self.runs])
            margins += [between, between * math.sqrt(count), between * math.sqrt(count - 1)]
        return margins

    @property
    def intervals(self) -> list[tuple[float, float]]:
        value, error, interval = self.figure.value, self.figure.standard_error, self.figure.interval
        return [
            *([interval] if interval else []),
            *([(value - _Z * error, value + _Z * error)] if error else []),
        ]


def expected_of(meaning: Meaning, cells: Cells) -> Expected:
    """The figure of one model on one task. Raises `NoFigure`."""
    assert meaning.model and meaning.task
    subject = f"{quote(meaning.model)} on {quote(meaning.task)}"
    runs = cells[meaning.model, meaning.task].runs
    if not runs:
        raise NoFigure("no_evidence", f"has no evidence: there is no verified run of {subject}")
    fitting = [run for run in runs if meaning.shots is None or run.shots == meaning.shots]
    fitting = fitting or [run for run in runs if run.shots is None]
    if not fitting:
        shots = " and ".join(sorted({f"{run.shots}-shot" for run in runs}))
        raise NoFigure("no_evidence", f"is said to be {meaning.shots}-shot, but {subject} was run {shots}")
    figures = [_figure_of(run, meaning.metric, subject) for run in fitting]
    if len(figures) == 1:
        return Expected(f"the recomputed {figures[0].metric}", figures[0])
    name = f"the mean {figures[0].metric} of its {len(figures)} runs"
    return Expected(name, figure_of_runs(figures), tuple(figures))


def _figure_of(run: TableRun, parts: frozenset[str], subject: str) -> Figure:
    if run.figure and parts <= metric_parts(run.figure.metric):
        figures = [run.figure]
    else:
        figures = [figure for figure in run.figures if parts and parts <= metric_parts(figure.metric)]
    if not figures:
        known = ", ".join(quote(figure.metric) for figure in run.figures[:10]) or "none"
        raise NoFigure("no_evidence", f"has no evidence: {subject} has no such metric (it has {known})")
    if len(figures) > 1:
        choice = " or ".join(quote(figure.metric) for figure in figures[:10])
        raise NoFigure(
            "unclear", f"could be {choice}; name one there, or pass {flag('--metric', figures[0].metric)}"
        )
    if not figures[0].checked:
        raise NoFigure("no_evidence", f"has no evidence: the figure of {subject} could not be recomputed")
    return figures[0]


def averages_of(parts: Sequence[Expected], kind: Averaging, of: str) -> list[Expected]:
    """The plain average, the one that is weighted by the number of cases, or both."""
    figures = [part.figure for part in parts]
    weightings = {"plain": [1.0] * len(parts), "weighted": [float(figure.cases) for figure in figures]}
    return [
        Expected(f"the {name} average of {count_of(len(parts), of)}", _combined(figures, weights))
        for name, weights in weightings.items()
        if kind in (name, "either") and (all(weights) or name == "plain")
    ]


def _combined(figures: Sequence[Figure], weights: Sequence[float]) -> Figure:
    shares = [(figure, weight / total(weights)) for figure, weight in zip(figures, weights, strict=True)]
    errors = [figure.standard_error * share for figure, share in shares if figure.standard_error is not None]
    return figures[0]._replace(
        value=total([figure.value * share for figure, share in shares]),
        cases=sum(figure.cases for figure in figures),
        standard_error=math.hypot(*errors) if len(errors) == len(figures) else None,
        interval=interval_of_mean(shares),
        unscored=sum(figure.unscored for figure in figures),
        worst=None,
        unchecked_spreads=(),
    )


def neighbours(
    meaning: Meaning, models: Sequence[str], tasks: Sequence[str], cells: Cells
) -> Iterator[tuple[str, float]]:
    """The figures that are most easily copied by mistake, the likeliest first."""
    assert meaning.model and meaning.task
    own = cells[meaning.model, meaning.task]
    for run in own.runs:
        where = f" in {quote(run.path)}" if len(own.runs) > 1 else ""
        for figure in run.figures:
            yield f"the metric {quote(figure.metric)}{where}", figure.value
            if figure.unscored and figure.worst is not None:
                yield (
                    f"{quote(figure.metric)} with its unscored attempts counted at their worst",
                    figure.worst,
                )
    for model in models:
        yield from _shown(cells[model, meaning.task], f"the model {quote(model)}")
    for task in tasks:
        yield from _shown(cells[meaning.model, task], f"the task {quote(task)}")


def _shown(cell: Cell, name: str) -> Iterator[tuple[str, float]]:
    return ((name, run.figure.value) for run in cell.runs if run.figure)
