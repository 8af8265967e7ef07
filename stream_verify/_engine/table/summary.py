"""What a worker keeps of a run: its figures, and for the metric that is shown about one bit for each case."""

from __future__ import annotations

import re
from array import array
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from blake3 import blake3

from stream_verify._core.case_values import CaseValues
from stream_verify._core.cases import TEXT_DIGEST_BYTES
from stream_verify._core.facts import Facts
from stream_verify._core.records import FailedCase
from stream_verify._core.runs import MetricFacts, RunFacts, RunSettings, names_metric
from stream_verify._engine.table.claims.names import metric_parts
from stream_verify._engine.table.figures import figure_of, group_figure, interval_of, numbers_of, shares_of
from stream_verify._engine.table.records import Figure
from stream_verify._engine.table.scores import CaseScores, scores_of

UNNAMED = "(unnamed)"
_FEWEST_SAME_ANSWERS = 4  # Fewer are too often the same by chance.
_SHOTS = re.compile(r"(?:.*[._])?(?:few|n)?_?shots?")


class RunSummary(NamedTuple):
    model: str
    task: str
    name: str
    valid: bool
    settings: RunSettings
    shots: int | None
    figure: Figure | None  # of the metric that is shown
    figures: tuple[Figure, ...]
    is_metric_chosen: bool  # `--metric` names the one that is shown.
    questions: str | None = None  # Runs with the same have the same cases, in the same order in `scores`.
    scores: CaseScores | None = None  # None if it cannot be tested case by case
    responses: bytes | None = None  # one digest of them all, unless honest runs could easily share it
    has_one_answer: bool = False
    members: tuple[str, ...] = ()  # the tasks in a group
    failed_cases: tuple[FailedCase, ...] = ()  # the first few
    shares: Mapping[str, float] = {}  # of each of those in the group's figure, if that is their mean


def summarise(patterns: Sequence[str], facts: Facts) -> list[RunSummary]:
    """`patterns` are those of `--metric`."""
    runs = {run.name: run for run in facts.runs}
    tasks = {name: _task_summary(run, patterns) for name, run in runs.items() if not run.is_group}
    groups = [run for run in runs.values() if run.is_group and run.quality_metrics()]
    return [*(_group_summary(run, patterns, runs, tasks) for run in groups), *tasks.values()]


def _start(run: RunFacts, patterns: Sequence[str]) -> tuple[RunSummary, MetricFacts | None]:
    metrics = run.quality_metrics()
    chosen = next((each for pattern in patterns for each in metrics if _is_named(pattern, run, each)), None)
    by_default = next((each for each in metrics if each.name == run.score_metric), next(iter(metrics), None))
    shown = chosen or by_default
    spreads = tuple(
        spread.value
        for metric in run.metrics
        if not metric.is_quality and (spread := figure_of(metric)) and not spread.checked
    )
    figures = {
        metric.name: figure._replace(unchecked_spreads=spreads)
        for metric in metrics
        if (figure := figure_of(metric))
    }
    settings = run.settings._replace(grader={"grader": run.grader or "", **run.settings.grader})
    shots = (value for name, value in settings.candidate.items() if _SHOTS.fullmatch(name))
    summary = RunSummary(
        run.candidate or UNNAMED,
        run.task or run.name,
        run.name,
        run.valid,
        settings,
        next((value for value in shots if type(value) is int), None),
        figures.get(shown.name) if shown else None,
        tuple(figures.values()),
        chosen is not None,
    )
    return summary, shown


def _is_named(pattern: str, run: RunFacts, metric: MetricFacts) -> bool:
    """`acc_norm` is enough for `acc_norm,none`."""
    parts = metric_parts(pattern)
    is_part = "*" not in pattern and bool(parts) and parts <= metric_parts(metric.name)
    return is_part or names_metric([pattern], run.name, metric.name)


def _with_figure(summary: RunSummary, figure: Figure) -> RunSummary:
    figures = tuple(figure if each.metric == figure.metric else each for each in summary.figures)
    return summary._replace(figure=figure, figures=figures)


def _task_summary(run: RunFacts, patterns: Sequence[str]) -> RunSummary:
    summary, metric = _start(run, patterns)
    figure = summary.figure
    if not (metric and metric.values and metric.values.places and figure and figure.checked):
        return summary
    values = metric.values
    order, questions = _order_by_question(run, values)
    numbers = numbers_of(values)
    summary = _with_figure(summary, figure._replace(interval=interval_of(figure, values, numbers)))
    can_be_tested = run.valid and metric.direction and (not figure.unscored or figure.worst is not None)
    is_perfect = figure.value == 1 and values.is_share
    return summary._replace(
        questions=questions,
        scores=scores_of(values, numbers, order, metric.direction == "higher")
        if numbers and can_be_tested
        else None,
        responses=_digest_of_responses(run.cases.responses, order, is_perfect),
        has_one_answer=not is_perfect
        and _has_one_answer(run.cases.answers or run.cases.responses, values.places),
    )


def _order_by_question(run: RunFacts, values: CaseValues) -> tuple[Sequence[int], str]:
    """The places of the metric's cases in an order that no ID changes, and a digest of those cases."""
    places, questions = values.scope or range(len(run.cases)), run.cases.questions
    if not questions:
        return places, blake3(
            f"{run.dataset} {run.case_set}".encode() + bytes(array("I", values.scope or ()))
        ).hexdigest()
    digests = _digests(questions, len(questions) // len(run.cases), range(len(run.cases)))
    order = sorted(places, key=digests.__getitem__)
    return order, blake3(b"".join(map(digests.__getitem__, order))).hexdigest()


def _digests(column: bytes, width: int, places: Sequence[int]) -> list[bytes]:
    return [column[place * width : (place + 1) * width] for place in places]


def _digest_of_responses(responses: bytes, order: Sequence[int], is_perfect: bool) -> bytes | None:
    """Two models that always give one response, or always the right letter, are alike without any copying."""
    digests = _digests(responses, TEXT_DIGEST_BYTES, order)
    distinct = len(set(digests))
    if distinct < 2 or (is_perfect and 2 * distinct <= len(digests)):
        return None
    return blake3(b"".join(digests)).digest(16)


def _has_one_answer(answers: bytes, places: Sequence[int]) -> bool:
    if not answers or len(places) < _FEWEST_SAME_ANSWERS:
        return False
    first = _digests(answers, TEXT_DIGEST_BYTES, places[:1])[0]
    return all(answers.startswith(first, place * TEXT_DIGEST_BYTES) for place in places)


def _group_summary(
    run: RunFacts, patterns: Sequence[str], runs: Mapping[str, RunFacts], tasks: Mapping[str, RunSummary]
) -> RunSummary:
    summary, metric = _start(run, patterns)
    members = [tasks[name] for name in run.members or () if name in tasks]
    shots = {member.shots for member in members}
    summary = summary._replace(
        members=tuple(member.task for member in members), shots=shots.pop() if len(shots) == 1 else None
    )
    figure = summary.figure
    if not (metric and figure and figure.checked):
        return summary
    shares = shares_of(metric, runs)
    own = {one.name: each for one in members for each in one.figures if each.metric == metric.name}
    # A task's cases are kept only for the metric that it shows.
    if all(name in own and tasks[name].figure == own[name] for name in shares):
        summary = summary._replace(shares={tasks[name].task: share for name, share in shares.items()})
    return _with_figure(summary, group_figure(figure, own, shares))
