"""Runs that are built directly, with no format in between."""

import math

from stream_verify._core.runs import AGREES, MetricFacts
from stream_verify._runs.builder import RunBuilder, question_digest
from stream_verify._runs.statistics import mean

IDENTITY = dict.fromkeys(("task", "created_at", "candidate", "grader", "dataset"))


def make_run(scorers, *, name="run", missing=0, errors=(), questions=None, lower=(), identity=None, **how):
    """`scorers` has, by name, a list of cases: each a value, None if unscored, or a list of those."""
    scorers = {
        scorer: [case if isinstance(case, list) else [case] for case in cases]
        for scorer, cases in scorers.items()
    }
    first = next(iter(scorers.values()))
    attempts = [(case_id, number) for case_id, case in enumerate(first) for number in range(len(case))]
    builder = RunBuilder()
    digests = b"".join(question_digest(questions[case_id].encode()) for case_id, _ in attempts if questions)
    rows = builder.add_attempts(*zip(*attempts, strict=True), questions=digests)
    for row in errors:
        builder.add_error(row, f"error {row}")
    builder.planned_attempts, builder.missing_cases = max(map(len, first)), missing
    metrics = []
    for scorer, cases in scorers.items():
        numbers = [math.nan if value is None else value for case in cases for value in case]
        values = builder.values(scorer, rows, numbers, **how)
        figure = (values.aggregate or mean)(values.values)
        direction = "lower" if scorer in lower else "higher"
        metrics.append(MetricFacts(scorer, figure, figure, AGREES, direction=direction, values=values))
    return builder.finish(metrics, name=name, **IDENTITY | (identity or {}))
