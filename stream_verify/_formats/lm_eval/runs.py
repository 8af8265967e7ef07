"""Make a run of a task: its documents are the cases, and each figure has the values of its lines."""

from __future__ import annotations

from array import array
from typing import Any

from stream_verify._core.case_values import CaseValues
from stream_verify._core.runs import RunFacts
from stream_verify._formats.lm_eval.figures import Verdicts
from stream_verify._formats.lm_eval.results import ResultsFile
from stream_verify._formats.lm_eval.samples import Samples
from stream_verify._formats.lm_eval.settings import settings_of
from stream_verify._formats.lm_eval.tasks import Task
from stream_verify._runs.judging import named_run


def case_values(samples: Samples) -> dict[str, CaseValues]:
    """Hand each figure's values to the builder. Every filter must have the same documents by now."""
    builder, by_figure = samples.builder, {}
    builder.missing_cases = max(0, samples.task.effective - len(builder))
    for filter, kept in samples.filters.items():
        if kept.answers:
            builder.add_answers(filter, samples.in_order_of_cases(kept, kept.answers).tobytes())
        case_rows = samples.case_rows(kept)
        for metric, values in kept.values.items():
            if values.rows:
                key, is_whole = f"{metric},{filter}", len(values.rows) == len(case_rows)
                by_figure[key] = builder.values(
                    key,
                    case_rows if is_whole else array("I", map(case_rows.__getitem__, values.rows)),
                    values.line_scores(),
                    aggregate=values.aggregation.of_numbers if values.are_readable else None,
                    sums=values.sums(),
                    filter=filter,
                )
    return by_figure


def task_run(results: ResultsFile, task: Task, verdicts: Verdicts, samples: Samples | None) -> RunFacts:
    for metric, filter in task.absent_figures:
        key = f"{metric},{filter}"
        values = samples and samples.builder.values(key, [], None, aggregate=None, filter=filter)
        verdicts.of_metrics.absent(key, direction=task.direction(metric), values=values)
    dataset = (task.config[key] for key in ("dataset_path", "dataset_name"))
    facts = identity(results, task.name) | {
        "dataset": "/".join(part for part in dataset if type(part) is str) or None,
        "settings": settings_of(task, results),
        "score_metric": _score_metric(task),
    }
    if samples is None:
        return named_run(verdicts.metrics(), **facts)
    value_count = sum(len(values.rows) for values in samples.all_values())
    confirmed = samples.values_confirmed
    return samples.builder.finish(
        verdicts.metrics(), **facts, scores_checked=confirmed, scores_unchecked=value_count - confirmed
    )


def _score_metric(task: Task) -> str | None:
    """The config's first figure stays the score if the results lack it, so that no easier one stands in."""
    first = next(iter(task.entries), ""), next(iter(task.filters))
    return ",".join(first) if first in task.absent_figures else None


def identity(results: ResultsFile, name: str) -> dict[str, Any]:
    """The members of `RunFacts` that name a task or a group."""
    names = dict.fromkeys(("name", "task", "job"), name)
    return {
        **names,
        "created_at": results.created_at,
        "candidate": results.model,
        "grader": None,
        "dataset": None,
    }
