"""A verified log as a run. A case's scores are those of the scorer, and key, of the headline metric."""

from __future__ import annotations

import math
from collections.abc import Iterator
from heapq import nsmallest
from typing import Any

from stream_verify._core.runs import (
    PAGE_CASES,
    CaseKey,
    CasePage,
    Metric,
    Outcome,
    RunFacts,
    case_totals,
    finite,
)
from stream_verify._formats.inspect.log import Log
from stream_verify._formats.inspect.recompute import part_of
from stream_verify._formats.inspect.reducers import MEAN, built_in_reducer, is_unscored
from stream_verify._formats.inspect.releases import NEWEST_TESTED
from stream_verify._formats.inspect.results import Headline
from stream_verify._formats.inspect.samples import Epochs, Sample
from stream_verify._formats.inspect.values import to_float


def run_of(log: Log, headline: Headline | None, metrics: tuple[Metric, ...], max_cases: int) -> RunFacts:
    header, cases = log.header, _Cases(log, headline)
    assessed, unresolved = set(), set()  # epochs
    for epochs in log.cases:
        for sample in epochs:
            status = cases.status_of(sample)
            if status in ("passed", "failed"):
                assessed.add(sample.epoch)
            if status != "passed":
                unresolved.add(sample.epoch)
    metric = headline.metric if headline else None
    is_valid = header.status == "success"
    is_whole = (
        log.tables.sample_count >= max(len(log.tables.planned_ids), len(log.tables.cases)) * header.epochs
    )
    return RunFacts(
        name=header.task,
        task=header.task,
        created_at=header.created,
        candidate=header.model,
        grader=", ".join(dict.fromkeys(row.scorer for row in header.rows) or log.scorers()) or None,
        dataset=header.dataset_name,
        score=finite(metric.recomputed) if metric else None,
        attempts=header.epochs,
        **case_totals(cases.pages),
        valid=is_valid,
        resolved=is_valid and is_whole and bool(assessed) and not unresolved,
        distinct_assessed_attempts=len(assessed),
        resolution_rate=len(assessed - unresolved) / len(assessed) if assessed else None,
        errors=dict(nsmallest(max_cases, cases.errors())),
        metrics=metrics,
        score_metric=metric.name if metric else None,
        # A log records no direction, but that of the built-in perplexities is known.
        higher_is_better=not (metric and "/perplexity_per_" in metric.name),
    )


class _Cases:
    def __init__(self, log: Log, headline: Headline | None) -> None:
        self._cases = log.cases
        self._id_type: Any = int if log.tables.has_only_integer_ids else str
        self._scorer = headline.series.row.scorer if headline else next(iter(log.scorers()), "")
        self._key = headline.series.key if headline else None
        self._reducer = built_in_reducer(headline.series.row.reducer if headline else None) or MEAN

    def status_of(self, sample: Sample) -> str:
        score = sample.scores.get(self._scorer)
        number = self._number(score.value) if score else math.nan
        if math.isnan(number):
            return "unscored" if sample.error is None else "error"
        return "passed" if number >= 1 else "failed"

    def errors(self) -> Iterator[tuple[CaseKey, str]]:
        for epochs, ids in self._cases.items():
            for error in [sample.error for sample in epochs if sample.error is not None][:1]:
                yield from (((None, self._id_type(case_id)), error) for case_id in ids)

    def pages(self) -> Iterator[CasePage]:
        outcomes: dict[Any, Outcome] = {}
        for epochs, ids in self._cases.items():
            outcomes |= dict.fromkeys(map(self._id_type, ids), self._outcome(epochs))
        ordered = sorted(outcomes)
        for start in range(0, len(ordered), PAGE_CASES):
            ids = ordered[start : start + PAGE_CASES]
            yield CasePage([None] * len(ids), ids, list(map(outcomes.__getitem__, ids)))

    def _number(self, value: Any) -> float:
        value = part_of(value, self._key)
        return math.nan if is_unscored(value, NEWEST_TESTED) else to_float(value, NEWEST_TESTED)

    def _outcome(self, epochs: Epochs) -> Outcome:
        statuses = list(map(self.status_of, epochs))
        status = next(word for word in ("error", "failed", "unscored", "passed") if word in statuses)
        scores = [sample.scores[self._scorer] for sample in epochs if self._scorer in sample.scores]
        values = [score.value for score in scores if not score.is_excluded]
        score = finite(self._number(self._reducer(values, NEWEST_TESTED)))
        return Outcome(status, len(epochs), len(epochs) - statuses.count("passed"), score)
