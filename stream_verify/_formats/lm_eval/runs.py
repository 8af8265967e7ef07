"""Make a run of a task: its documents are the cases, and each figure has the values of its lines."""

from __future__ import annotations

from array import array
from typing import Any

from stream_verify._core.case_values import CaseValues
from stream_verify._core.runs import RunFacts
from stream_verify._formats.lm_eval.figures import Verdicts
from stream_verify._formats.lm_eval.results import Results
from stream_verify._formats.lm_eval.samples import FilterLines, Samples
from stream_verify._formats.lm_eval.settings import settings_of
from stream_verify._formats.lm_eval.tasks import Task
from stream_verify._runs.judging import named_run


def case_values(samples: Samples) -> dict[str, CaseValues]:
    """Hand each figure's values to the builder. Every filter must have the same documents by now."""
    task, builder, result = samples.task, samples.builder, {}
    builder.missing_cases = max(0, task.effective - len(builder))
    # A filter that gave no pass, such as one for a format that the model never uses, does not fail them all.
    deciding = [name for name, kept in samples.filters.items() if _gave_a_pass(task, kept)] or [
        *samples.filters
    ]
    answering = samples.filters[deciding[0]]
    if answering.answers:
        builder.add_attempts([], answers=samples.in_order_of_cases(answering, answering.answers).tobytes())
    for name, kept in samples.filters.items():
        rows = samples.case_rows(kept)
        for metric, in_file_order in kept.values.items():
            if in_file_order.rows and not in_file_order.are_readable:
                scored = sorted(map(rows.__getitem__, in_file_order.rows))
                result[f"{metric},{name}"] = builder.values(f"{metric},{name}", scored, None, aggregate=None)
            elif in_file_order.rows:
                values = in_file_order if isinstance(rows, range) else in_file_order.renumbered(rows)
                result[f"{metric},{name}"] = builder.values(
                    f"{metric},{name}",
                    values.rows,
                    values.line_scores(),
                    aggregate=values.aggregation.of_numbers,
                    sums=values.sums(),
                    decides_passing=name in deciding,
                )
    return result


def _gave_a_pass(task: Task, kept: FilterLines) -> bool:
    """Whether some line has 1 for each metric that can pass or fail."""
    passes, deciding = array("H", bytes(2 * len(kept.doc_ids))), 0
    for metric, values in kept.values.items():
        scores = values.line_scores() if values.rows and task.direction(metric) != "lower" else None
        if scores and not any(score < 0 or score > 1 for score in scores):
            deciding += 1
            for row, score in zip(values.rows, scores, strict=True):
                passes[row] += score == 1
    return deciding > 0 and deciding in passes


def task_run(results: Results, task: Task, verdicts: Verdicts, samples: Samples | None) -> RunFacts:
    for metric, filter in task.absent_figures:
        key = f"{metric},{filter}"
        values = samples and samples.builder.values(key, [], None, aggregate=None)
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


def identity(results: Results, name: str) -> dict[str, Any]:
    """The members of `RunFacts` that name a task or a group."""
    names = dict.fromkeys(("name", "task", "job"), name)
    return {
        **names,
        "created_at": results.created_at,
        "candidate": results.model,
        "grader": None,
        "dataset": None,
    }
