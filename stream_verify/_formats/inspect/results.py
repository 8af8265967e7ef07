"""Check the header's results: recompute each figure, report the verdicts, and warn of what they hide."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator
from itertools import islice, product
from typing import Any

from stream_verify._core.findings import MISSING, Findings
from stream_verify._core.runs import Direction
from stream_verify._core.text import Pointer, brief_json, count_of, name_some, quote
from stream_verify._formats.inspect import formulas, limits, releases
from stream_verify._formats.inspect.case_values import ResultValues
from stream_verify._formats.inspect.counts import describe_missing, note_older_release
from stream_verify._formats.inspect.declarations import (
    Claim,
    Declarations,
    Declared,
    ResultClaims,
    is_glob,
    metric_name,
    unqualified,
)
from stream_verify._formats.inspect.items import Epochs, Items
from stream_verify._formats.inspect.log import Log
from stream_verify._formats.inspect.recompute import Recomputation, Status, Verdict, View
from stream_verify._formats.inspect.reducers import MEAN
from stream_verify._formats.inspect.values import CONTAINERS, not_understood, parts_of
from stream_verify._formats.metrics import MetricVerdicts
from stream_verify._runs import statistics

_DIRECTIONS: dict[str, Direction] = {
    **dict.fromkeys(formulas.MEANS, "higher"),
    **dict.fromkeys(formulas.PERPLEXITY_TERMS, "lower"),
}


def check_results(
    log: Log,
    declarations: Declarations,
    results: list[ResultClaims],
    metrics: MetricVerdicts,
    findings: Findings,
) -> str | None:
    """Returns the name of the metric that is the run's score, if there is one."""
    claims = {claim.figure.path: claim for result in results for claim in result.claims}
    verdicts = {
        path: Verdict(Status.NOT_CHECKED, path, "the log was stored without its samples") for path in claims
    }
    facts: dict[Pointer, dict[str, Any]] = {path: _known_of(claim) for path, claim in claims.items()}
    value_names: Counter[str] = Counter()
    for view in _views(log, results) if log.samples else ():
        recomputation, found = _recompute(log, view, findings)
        verdicts |= {verdict.path: verdict for verdict in found}
        for result in view.results if not findings.error_count else ():
            values = ResultValues(
                items := recomputation.items_of(result.key),
                recomputation.reducer or MEAN,
                _cluster_key(result),
                value_names,
            )
            agreeing = [
                claim for claim in result.claims if verdicts[claim.figure.path].status is Status.AGREES
            ]
            _add_case_values(result, agreeing, items, values, facts)
            _report_odd_values(agreeing, items, findings)

    cause = _likely_cause(log) if any(verdict.status is Status.WRONG for verdict in verdicts.values()) else ""
    names = {}
    for path, verdict in verdicts.items():
        if path in claims:
            names[path] = _report_figure(claims[path], verdict, cause, facts[path], metrics)
        else:
            _report_count_or_reduction(verdict, cause, metrics, findings)
    _report_unscored(log, findings)
    _judge_by_scorers_without_figures(log, declarations, results, value_names)
    score = _check_complete(log, declarations, results, metrics, findings)
    return names[score.figure.path] if score else None


def _views(log: Log, results: list[ResultClaims]) -> list[View]:
    views: dict[tuple[str, str | None, bool], View] = {}

    def view_of(scorer: str, reducer: str | None, is_reduced: bool) -> View:
        return views.setdefault((scorer, reducer, is_reduced), View(scorer, reducer, is_reduced, [], []))

    for reduction in log.header.reductions:
        view_of(reduction["scorer"], reduction["reducer"], True).reductions.append(reduction)
    has_reducers = log.header.config["epochs_reducer"] != []
    for claimed in results:
        result = claimed.result
        is_reduced = result.reducer is not None or (has_reducers and not _sees_each_epoch(log, claimed))
        view_of(result.scorer, result.reducer, is_reduced).results.append(claimed)
    return list(views.values())


def _sees_each_epoch(log: Log, claimed: ResultClaims) -> bool:
    """Of the built-in metrics, only `frequency` does. For custom ones, only the counts tell."""
    if names := {claim.formula.name for claim in claimed.claims if claim.formula and claim.is_declared}:
        return names == {"frequency"}
    members, scores = claimed.result.members, log.samples.scores.get(claimed.result.scorer)
    return bool(
        (members["scored_samples"] or 0) + (members["unscored_samples"] or 0)
        == len(scores.rows if scores else ())
    )


def _recompute(log: Log, view: View, findings: Findings) -> tuple[Recomputation, list[Verdict]]:
    """As the newest release that leaves no difference; or else as the one that leaves the fewest."""
    differences = {}
    for release in releases.releases_since(log.header.scoring_release):
        recomputation = Recomputation(log, view, release)
        verdicts = recomputation.check()
        differences[release] = sum(verdict.is_difference for verdict in verdicts)
        if not differences[release]:
            if release != releases.NEWEST_TESTED:
                note_older_release(f"a result of {quote(view.scorer)}", release + 1, findings)
            return recomputation, verdicts
    if (nearest := min(differences, key=differences.__getitem__)) != release:
        recomputation = Recomputation(log, view, nearest)
        verdicts = recomputation.check()
    return recomputation, verdicts


def _known_of(claim: Claim) -> dict[str, Any]:
    direction = _DIRECTIONS.get(claim.formula.innermost.name) if claim.formula else None
    return {"is_quality": claim.is_quality, "direction": direction}


def _cluster_key(result: ResultClaims) -> str | None:
    arguments = (claim.formula.innermost.arguments for claim in result.claims if claim.formula)
    return next((each["cluster"] for each in arguments if "cluster" in each), None)


def _add_case_values(
    result: ResultClaims,
    agreeing: list[Claim],
    items: Items,
    values: ResultValues,
    facts: dict[Pointer, dict[str, Any]],
) -> None:
    """Means come first, so that the other figures share their values."""
    for claim in agreeing if items else ():
        if claim.is_quality and claim.formula:
            own = values.of_formula(claim.name, claim.figure.name, claim.formula, items)
            facts[claim.figure.path]["values"] = own
            if own.weights and claim.formula.name in formulas.MEANS:  # The builder's is that of cases.
                facts[claim.figure.path]["standard_error"] = statistics.standard_error(items.numbers)
    for claim in sorted(result.claims, key=lambda claim: not claim.is_quality):
        if "values" not in facts[claim.figure.path]:
            facts[claim.figure.path]["values"] = values.of_unknown(
                claim.name, decides_passing=claim.is_quality
            )


def _judge_by_scorers_without_figures(
    log: Log, declarations: Declarations, results: list[ResultClaims], value_names: Counter[str]
) -> None:
    """A run that failed has scores and no results. Its cases still pass or fail."""
    with_figures = {each.result.scorer for each in results if each.claims}
    for scorer in log.samples.scores | declarations.scorers if log.samples.scores else ():
        if scorer not in with_figures and (scorer in declarations.scorers or not with_figures):
            epochs = Epochs(log, scorer, releases.NEWEST_TESTED, is_reduced=True)
            ResultValues(
                epochs.items(epochs.reduce(MEAN), skips_null=True), MEAN, None, value_names
            ).of_unknown(scorer)


def _likely_cause(log: Log) -> str:
    if missing := log.header.is_success and describe_missing(log):
        return missing
    if edited := sorted({row for scores in log.samples.scores.values() for row in scores.histories}):
        return f"likely a score was edited without recomputing: {log.tables.name_rows(edited)}"
    return "likely a score or the header was changed without recomputing"


def _report_figure(
    claim: Claim, verdict: Verdict, cause: str, facts: dict[str, Any], metrics: MetricVerdicts
) -> str | None:
    """Returns the name that the metric has in the run."""
    name, recorded, path, reason = claim.name, claim.figure.value, (*verdict.path, "value"), verdict.message
    if verdict.status is Status.AGREES:
        return metrics.agree(name, recorded, verdict.recomputed, **facts).name
    if verdict.status is Status.WRONG:
        metrics.disagree(name, path, recorded, verdict.recomputed, reason or cause)
        return None
    if verdict.status is Status.UNEXPLAINED:
        reason = f"it does not follow from the samples; {reason}"
        metrics.unexplained(path, f"{quote(name)} is unexplained: {reason}", recorded, verdict.recomputed)
    return metrics.not_checked(name, path, recorded, reason, **facts).name


def _report_count_or_reduction(
    verdict: Verdict, cause: str, metrics: MetricVerdicts, findings: Findings
) -> None:
    status, path, message, recorded, ours = verdict
    is_count = type(path[-1]) is str
    if is_count:
        message = f"does not follow from the samples; {message}".removesuffix("; ")
    if status is Status.UNEXPLAINED:
        metrics.unexplained(path, message, recorded, ours)
    else:
        code = "CLAIM_MISMATCH" if is_count else "REDUCTION_MISMATCH"
        findings.error(code, path, f"{message}; {cause}", recorded=recorded, expected=ours)


def _report_unscored(log: Log, findings: Findings) -> None:
    """A sample with an error is reported as that. A reducer can also leave a scored case without a value."""
    errored, parts = log.samples.errored, []
    for scorer in dict.fromkeys(result.scorer for result in log.header.results):
        scores = log.samples.scores.get(scorer)
        rows, values = (scores.rows, scores.values.tolist()) if scores else ((), [])
        count = (
            len(log.samples) - len(errored) - len(rows) + len(errored.intersection(rows if errored else ()))
        )
        count += len(
            [each for each in values if each != each or (type(each) in CONTAINERS and _lacks_a_part(each))]
        )
        if count:
            parts.append(f"{count:,} of {count_of(len(log.samples), 'sample')} for {quote(scorer)}")
    parts += (
        f"{count_of(result.members['unscored_samples'], 'case')} for {quote(result.name)} after {quote(result.reducer)}"
        for result in log.header.results
        if result.members["unscored_samples"] and result.reducer not in (None, "mean")
    )
    if parts:
        findings.warn("SAMPLES_UNSCORED", ("samples",), f"unscored, wholly or in part: {name_some(parts)}")


def _lacks_a_part(value: object) -> bool:
    return any(part is None or part != part for part in parts_of(value))


def _check_complete(
    log: Log,
    declarations: Declarations,
    results: list[ResultClaims],
    metrics: MetricVerdicts,
    findings: Findings,
) -> Claim | None:
    """I22: each scorer and each declared metric has a figure, and the headline names one. Returns the score."""
    scorers = {each.result.scorer for each in results}
    lacking = [f"the scorer {quote(scorer)}" for scorer in log.samples.scores if scorer not in scorers]
    for name, metric in islice(_without_figure(log, declarations, results), limits.DECLARED_METRICS):
        metrics.absent(name, is_quality=not formulas.is_spread(metric.call[0], json.loads(metric.options)))
        lacking.append(quote(name))
    if lacking and results:
        findings.warn("RESULTS_INCOMPLETE", ("results", "scores"), f"has no figure for {name_some(lacking)}")

    candidates = []
    for result, _, claims in results:
        # To save a log again can reorder its keys, so the declarations give the order.
        if all(claim.position is not None for claim in claims):
            claims = sorted(claims, key=lambda claim: claim.position or 0)
        candidates += [
            ([result.scorer, result.name, result.reducer, claim.figure.label], claim) for claim in claims
        ]
    headline = log.header.totals["headline"] or {}
    wanted = [headline.get(label) for label in ("scorer", "score", "reducer", "metric")]
    named = [claim for labels, claim in candidates if labels == wanted]
    if headline and not named:
        findings.error(
            "CLAIM_MISMATCH", ("results", "headline"), "names no metric of the results", recorded=headline
        )
    return next((claim for claim in [*named, *(claim for _, claim in candidates)] if claim.is_quality), None)


def _without_figure(
    log: Log, declarations: Declarations, results: list[ResultClaims]
) -> Iterator[tuple[str, Declared]]:
    """Each declared metric that a scorer, key or reducer has no figure for, with the name that it would have."""
    present: set[tuple[object, ...]] = set()
    for result, key, claims in results:
        for name, options in {claim.call for claim in claims}:
            # MISSING stands for any key, or any reducer.
            places = product((key, MISSING), (result.reducer or "mean", MISSING))
            present.update((result.scorer, *place, unqualified(name), options) for place in places)
    reducers = dict.fromkeys(log.header.config["epochs_reducer"] or ["mean"])
    for scorer in dict.fromkeys([*(each.result.scorer for each in results), *declarations.scorers]):
        for metric in dict.fromkeys(declarations.in_force(scorer)):
            if metric.is_built_in or not declarations.may_lack_groups:  # Else its values can have any names.
                key = MISSING if metric.keys and is_glob(metric.keys) else metric.keys
                is_reduced = metric.is_built_in and metric.call[0] != "frequency"
                for reducer in reducers if is_reduced else [MISSING]:
                    if (scorer, key, reducer, *metric.call) not in present:
                        yield (
                            metric_name(scorer, metric.keys, reducer if is_reduced else None, metric.call[0]),
                            metric,
                        )


def _report_odd_values(agreeing: list[Claim], items: Items, findings: Findings) -> None:
    """I29: a mean is made of values that Inspect understood, and an accuracy of values from 0 to 1."""
    means = {
        claim.call: claim
        for claim in reversed(agreeing)
        if claim.formula and claim.formula.innermost.name in formulas.MEANS
    }
    for claim in means.values() if items else ():
        formula, parts = claim.formula, items
        while formula and formula.inner:
            parts = (
                formulas.aggregated_items(parts, **formula.arguments)
                if formula.name == "aggregate"
                else parts
            )
            formula = formula.inner
        if odd := not_understood(parts.attempts()[1], items.release):
            examples = name_some(dict.fromkeys(map(brief_json, odd[:1000])))
            message = f"{quote(claim.name)} counts {count_of(len(odd), 'value')} as 0 that Inspect did not understand: {examples}"
            findings.warn("VALUES_NOT_UNDERSTOOD", claim.figure.path, message)
        low, high = min(parts.numbers, default=0), max(parts.numbers, default=0)
        if formula and formula.name == "accuracy" and (low < 0 or high > 1):
            message = f"{quote(claim.name)} is no share: it is the mean of values from {low:g} to {high:g}"
            findings.warn("ACCURACY_OUT_OF_RANGE", claim.figure.path, message, recorded=claim.figure.value)
