"""Find what the results leave out, and which of their figures is the run's score."""

from __future__ import annotations

import json
from collections.abc import Iterator
from itertools import islice, product

from stream_verify._core.findings import MISSING, Findings
from stream_verify._core.text import count_of, name_some, quote
from stream_verify._formats.inspect import limits
from stream_verify._formats.inspect.columns import GivenScores
from stream_verify._formats.inspect.declarations import Declared, is_glob, metric_name, unqualified
from stream_verify._formats.inspect.formulas import is_spread
from stream_verify._formats.inspect.log import Log
from stream_verify._formats.inspect.values import CONTAINERS, parts_of
from stream_verify._formats.metrics import MetricVerdicts


def report_unscored(log: Log, findings: Findings) -> None:
    """A sample with an error is reported as that. A reducer can also leave a scored case without a value."""
    samples, parts = log.samples, []
    for scorer in dict.fromkeys(result.scorer for result in log.header.results):
        scores = samples.scores.get(scorer, GivenScores())
        count = len(samples) - len(samples.errored) - sum(row not in samples.errored for row in scores.rows)
        for value in scores.values.tolist():
            if value != value or (type(value) in CONTAINERS and _lacks_a_part(value)):
                count += 1
        if count:
            parts.append(f"{count:,} of {count_of(len(samples), 'sample')} for {quote(scorer)}")
    for result in log.header.results:
        if (count := result.members["unscored_samples"]) and result.reducer not in (None, "mean"):
            parts.append(f"{count_of(count, 'case')} for {quote(result.name)} after {quote(result.reducer)}")
    if parts:
        findings.warn("SAMPLES_UNSCORED", ("samples",), f"unscored, wholly or in part: {name_some(parts)}")


def _lacks_a_part(value: object) -> bool:
    return any(part is None or part != part for part in parts_of(value))


def check_complete(log: Log, metrics: MetricVerdicts, findings: Findings) -> None:
    """I22: each scorer and each declared metric has a figure, and the headline names one."""
    scorers = {result.scorer for result in log.header.results}
    lacking = [f"the scorer {quote(scorer)}" for scorer in log.samples.scores if scorer not in scorers]
    for name, metric in islice(_without_figure(log), limits.DECLARED_METRICS):
        metrics.absent(name, is_quality=not is_spread(metric.call[0], json.loads(metric.options)))
        lacking.append(quote(name))
    if lacking and scorers:
        findings.warn("RESULTS_INCOMPLETE", ("results", "scores"), f"has no figure for {name_some(lacking)}")
    if (headline := log.header.totals["headline"]) and not _headline_metric(log):
        message = "names no metric of the results"
        findings.error("CLAIM_MISMATCH", ("results", "headline"), message, recorded=headline)


def _without_figure(log: Log) -> Iterator[tuple[str, Declared]]:
    """Each declared metric that a scorer, key or reducer has no figure for, and its name in the run."""
    declarations = log.declarations
    present: set[tuple[object, ...]] = set()  # In these, MISSING stands for any key, or any reducer.
    for result, key, claims in declarations.results:
        calls = {(unqualified(claim.call[0]), claim.call[1]) for claim in claims}
        keys = [None] if key is None else [key, MISSING]
        present.update(product([result.scorer], keys, (result.reducer or "mean", MISSING), calls))
    reducers = dict.fromkeys(log.header.config["epochs_reducer"] or ["mean"])
    for scorer in dict.fromkeys([*(result.scorer for result in log.header.results), *declarations.scorers]):
        for metric in dict.fromkeys(declarations.in_force(scorer)):
            if not metric.is_built_in and declarations.may_lack_groups:  # Its figures can have any names.
                continue
            key = MISSING if metric.keys and is_glob(metric.keys) else metric.keys
            needs_each_reducer = metric.is_built_in and metric.call[0] != "frequency"
            for reducer in reducers if needs_each_reducer else [None]:
                if (scorer, key, reducer or MISSING, metric.call) not in present:
                    yield metric_name(scorer, metric.keys, reducer, metric.call[0]), metric


def _headline_metric(log: Log) -> str | None:
    headline = log.header.totals["headline"] or {}
    wanted = [headline.get(label) for label in ("scorer", "score", "reducer", "metric")]
    for result, _, claims in log.declarations.results:
        for claim in claims:
            if wanted == [result.scorer, result.name, result.reducer, claim.figure.label]:
                return claim.name
    return None


def score_metric(log: Log) -> str | None:
    """The headline if that measures quality, or else the first metric that does."""
    names: list[str] = []
    for _, _, claims in log.declarations.results:
        # To save a log again can reorder its keys, so the declarations give the order.
        is_declared = all(claim.position is not None for claim in claims)
        ordered = sorted(claims, key=lambda claim: claim.position or 0) if is_declared else claims
        names += (claim.name for claim in ordered if claim.is_quality)
    headline = _headline_metric(log)
    return headline if headline in names else next(iter(names), None)
