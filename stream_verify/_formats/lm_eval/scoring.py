"""Which of a task's values lm-eval's own scoring gave, and how each follows from a line's responses."""

from __future__ import annotations

import re
from functools import partial
from typing import Any

from stream_verify._core.findings import Findings
from stream_verify._formats.lm_eval.aggregations import number
from stream_verify._formats.lm_eval.choices import choice_check
from stream_verify._formats.lm_eval.generation import generation_check
from stream_verify._formats.lm_eval.line_scores import Check
from stream_verify._formats.lm_eval.lines import Lines
from stream_verify._formats.lm_eval.tasks import Task
from stream_verify._formats.patterns import Patterns

_LIKELIHOOD_METRICS = ("perplexity", "acc")  # in the order of the two parts of a response
_ROLLING_METRICS = ("word_perplexity", "byte_perplexity", "bits_per_byte")
_OUTPUT_TYPES = ("multiple_choice", "generate_until", "loglikelihood", "loglikelihood_rolling")


def check_output_type(task: Task, findings: Findings) -> None:
    """lm-eval's own scoring gives no value to a task of any other type (L20 to L22)."""
    if task.has_builtin_scoring and task.config["output_type"] not in _OUTPUT_TYPES:
        message = "is none of lm-eval's, so the task's lines cannot be scored again"
        findings.unproven("SCORE_UNEXPLAINED", ("configs", task.name, "output_type"), message)


def metric_check(task: Task, metric: str, patterns: Patterns) -> Check | None:
    """None for a value that only the task's own code could compute again."""
    output_type = task.config["output_type"]
    if not task.is_scored_by_lm_eval(metric):
        return None
    if output_type == "multiple_choice":
        return choice_check(task, metric)
    if output_type == "generate_until":
        return generation_check(task, metric, patterns)
    # L21: one request, for the log-likelihood of the target after a prompt, or of a whole text.
    if output_type == "loglikelihood" and metric in _LIKELIHOOD_METRICS:
        return Check(metric, [partial(_part_of_response, _LIKELIHOOD_METRICS.index(metric))])
    if output_type == "loglikelihood_rolling" and metric in _ROLLING_METRICS:
        return Check(metric, [partial(_likelihood_and_length, metric)])
    return None


def _part_of_response(part: int, lines: Lines) -> list[Any]:
    return [number(responses[0][part]) for responses in lines.member("filtered_resps")]


def _likelihood_and_length(metric: str, lines: Lines) -> list[Any]:
    texts = lines.targets.codes.pick(lines.targets.values)
    lengths = (
        1 + re.subn(r"\s+", "", text)[1] if metric == "word_perplexity" else len(text.encode())
        for text in texts
    )
    pairs = zip(lines.member("filtered_resps"), lengths, strict=True)
    return [[number(responses[0]), length] for responses, length in pairs]
