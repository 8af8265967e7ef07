"""A verified log as a run. A case's scores are those of the scorer, and key, of the headline metric."""

from __future__ import annotations

import math

from stream_verify._core.runs import MetricFacts, RunFacts
from stream_verify._formats.inspect.log import Log
from stream_verify._formats.inspect.recompute import part_of
from stream_verify._formats.inspect.reducers import MEAN, built_in_reducer, is_unscored
from stream_verify._formats.inspect.releases import NEWEST_TESTED
from stream_verify._formats.inspect.results import Headline
from stream_verify._formats.inspect.samples import Sample
from stream_verify._formats.inspect.values import to_float
from stream_verify._runs.builder import RunBuilder


def run_of(log: Log, headline: Headline | None, metrics: tuple[MetricFacts, ...]) -> RunFacts:
    header, builder = log.header, RunBuilder()
    scorer = headline.series.row.scorer if headline else next(iter(log.scorers()), "")
    reducer = built_in_reducer(headline.series.row.reducer if headline else None) or MEAN

    def number_of(sample: Sample) -> float:
        score = sample.scores.get(scorer)
        value = part_of(score.value, headline.series.key if headline else None) if score else math.nan
        return math.nan if is_unscored(value, NEWEST_TESTED) else to_float(value, NEWEST_TESTED)

    ids = [
        int(key) if log.tables.has_only_integer_ids else key
        for key, each in log.tables.cases.items()
        for _ in each
    ]
    samples = [sample for each in log.tables.cases.values() for sample in each]
    rows = builder.add_attempts(ids, (sample.epoch for sample in samples))
    for row, sample in enumerate(samples):
        if sample.error is not None:
            builder.add_error(row, sample.error)
    builder.planned_attempts = header.epochs
    builder.missing_cases = max(0, len(log.tables.planned_ids) - len(log.tables.cases))
    numbers = list(map(number_of, samples))
    values = builder.values(
        scorer, rows, numbers, reduce=lambda each: to_float(reducer(each, NEWEST_TESTED), NEWEST_TESTED)
    )
    score = headline.metric if headline else None
    return builder.finish(
        (
            each._replace(values=values, direction="lower" if "/perplexity_per_" in each.name else "higher")
            if each is score
            else each
            for each in metrics
        ),
        name=header.task,
        task=header.task,
        created_at=header.created,
        candidate=header.model,
        grader=", ".join(dict.fromkeys(row.scorer for row in header.rows) or log.scorers()) or None,
        dataset=header.dataset_name,
        valid=header.status == "success",
        score_metric=score and score.name,
    )
