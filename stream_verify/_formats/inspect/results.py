"""Check the header's results: recompute each figure, and report the verdicts."""

from __future__ import annotations

from typing import Any

from stream_verify._core.findings import Findings
from stream_verify._core.text import Pointer, brief_json, count_of, name_some, quote
from stream_verify._formats.inspect import releases
from stream_verify._formats.inspect.case_values import ResultValues
from stream_verify._formats.inspect.columns import GivenScores
from stream_verify._formats.inspect.counts import describe_missing, note_older_release
from stream_verify._formats.inspect.declarations import Claim, ResultClaims
from stream_verify._formats.inspect.figures import Status, Verdict
from stream_verify._formats.inspect.formulas import MEANS
from stream_verify._formats.inspect.items import Items
from stream_verify._formats.inspect.log import Log
from stream_verify._formats.inspect.recompute import Recomputation, View
from stream_verify._formats.inspect.values import not_understood
from stream_verify._formats.metrics import MetricVerdicts

_EXAMPLES_SEARCHED = 1_000


def check_results(log: Log, metrics: MetricVerdicts, findings: Findings) -> None:
    claims = {claim.figure.path: claim for result in log.declarations.results for claim in result.claims}
    no_samples = "the log was stored without its samples"
    verdicts = {path: Verdict(Status.NOT_CHECKED, path, no_samples) for path in claims}
    facts: dict[str, dict[str, Any]] = {}  # members of `MetricFacts`, by the metric's name
    for view in _views(log) if log.samples else ():
        found, of_cases = _check_view(log, view, findings)
        verdicts |= found
        facts |= of_cases

    cause = _likely_cause(log) if any(verdict.status is Status.WRONG for verdict in verdicts.values()) else ""
    for path, verdict in verdicts.items():
        if claim := claims.get(path):
            known = {"is_quality": claim.is_quality, "direction": claim.formula and claim.formula.direction}
            _report_figure(claim, verdict, cause, known | facts.get(claim.name, {}), metrics)
        else:
            _report_count_or_reduction(verdict, cause, findings)


def _check_view(log: Log, view: View, findings: Findings) -> tuple[dict[Pointer, Verdict], dict[str, Any]]:
    """The verdicts and the metrics' facts. Only one view's items are in memory at a time."""
    recomputation, found = _recompute(log, view, findings)
    for reduction in view.reductions:
        del log.tables.reduced[reduction.path]
    verdicts = {verdict.path: verdict for verdict in found}
    facts: dict[str, dict[str, Any]] = {}
    for result in view.results:
        items = recomputation.items_of(result.key)
        agreeing = [each for each in result.claims if verdicts[each.figure.path].status is Status.AGREES]
        facts |= ResultValues(items, recomputation.reducer, result.claims).facts(agreeing)
        _report_odd_values(agreeing, items, findings)
    return verdicts, facts


def _views(log: Log) -> list[View]:
    """Sort the results and reductions by what they are over: reduced cases, or single epochs (I15)."""
    views: dict[tuple[str, str | None, bool], View] = {}

    def view_of(scorer: str, reducer: str | None, is_reduced: bool) -> View:
        return views.setdefault((scorer, reducer, is_reduced), View(scorer, reducer, is_reduced, [], []))

    for reduction in log.header.reductions:
        view_of(reduction["scorer"], reduction["reducer"], True).reductions.append(reduction)
    has_reducers = log.header.config["epochs_reducer"] != []
    for claimed in log.declarations.results:
        result = claimed.result
        is_reduced = result.reducer is not None or (has_reducers and not _sees_each_epoch(log, claimed))
        view_of(result.scorer, result.reducer, is_reduced).results.append(claimed)
    return list(views.values())


def _sees_each_epoch(log: Log, claimed: ResultClaims) -> bool:
    """Of the built-in metrics, only `frequency` does. For custom ones, only the counts tell."""
    if names := {claim.formula.name for claim in claimed.claims if claim.formula and claim.is_declared}:
        return names == {"frequency"}
    members, scores = claimed.result.members, log.samples.scores.get(claimed.result.scorer, GivenScores())
    counted: int = (members["scored_samples"] or 0) + (members["unscored_samples"] or 0)
    return counted == len(scores.rows)


def _recompute(log: Log, view: View, findings: Findings) -> tuple[Recomputation, list[Verdict]]:
    """As the newest release that leaves no difference; or else as the one that leaves the fewest."""
    differences = {}
    for release in releases.releases_since(log.header.scoring_release):
        recomputation = Recomputation(log, view, release)
        verdicts = recomputation.check()
        differences[release] = sum(each.status in (Status.UNEXPLAINED, Status.WRONG) for each in verdicts)
        if not differences[release]:
            if release != releases.NEWEST_TESTED:
                note_older_release(f"a result of {quote(view.scorer)}", release + 1, findings)
            return recomputation, verdicts
    if (nearest := min(differences, key=differences.__getitem__)) != release:
        recomputation = Recomputation(log, view, nearest)
        verdicts = recomputation.check()
    return recomputation, verdicts


def _likely_cause(log: Log) -> str:
    if missing := log.header.is_success and describe_missing(log):
        return missing
    if edited := sorted({row for scores in log.samples.scores.values() for row in scores.histories}):
        return f"likely a score was edited without recomputing: {log.tables.name_rows(edited)}"
    return "likely a score or the header was changed without recomputing"


def _report_figure(
    claim: Claim, verdict: Verdict, cause: str, facts: dict[str, Any], metrics: MetricVerdicts
) -> None:
    name, recorded, path, reason = claim.name, claim.figure.value, (*verdict.path, "value"), verdict.message
    if verdict.status is Status.AGREES:
        metrics.agree(name, recorded, verdict.recomputed, **facts)
    elif verdict.status is Status.WRONG:
        metrics.disagree(name, path, recorded, verdict.recomputed, reason or cause)
    elif verdict.status is Status.UNEXPLAINED:
        metrics.unexplained(name, path, recorded, verdict.recomputed, reason, **facts)
    else:
        metrics.not_checked(name, path, recorded, reason, **facts)


def _report_count_or_reduction(verdict: Verdict, cause: str, findings: Findings) -> None:
    status, path, message, recorded, ours = verdict
    is_count = type(path[-1]) is str
    if is_count:
        message = f"does not follow from the samples; {message}".removesuffix("; ")
    if status is Status.UNEXPLAINED:
        findings.unproven("METRIC_UNEXPLAINED", path, message, recorded=recorded, expected=ours)
    else:
        code = "CLAIM_MISMATCH" if is_count else "REDUCTION_MISMATCH"
        findings.error(code, path, f"{message}; {cause}", recorded=recorded, expected=ours)


def _report_odd_values(agreeing: list[Claim], items: Items, findings: Findings) -> None:
    """I29: a mean is made of values that Inspect understood, and an accuracy of values from 0 to 1."""
    for claim in {claim.call: claim for claim in reversed(agreeing)}.values():
        if not (items and claim.formula and claim.formula.innermost.name in MEANS):
            continue
        name, parts = quote(claim.name), claim.formula.innermost_items(items)
        if odd := not_understood(parts.attempts.values, items.release):
            examples = name_some(dict.fromkeys(map(brief_json, odd[:_EXAMPLES_SEARCHED])))
            message = f"{name} counts {count_of(len(odd), 'value')} as 0 that Inspect did not understand"
            findings.warn("VALUES_NOT_UNDERSTOOD", claim.figure.path, f"{message}: {examples}")
        low, high = min(parts.numbers, default=0), max(parts.numbers, default=0)
        if claim.formula.innermost.name == "accuracy" and (low < 0 or high > 1):
            message = f"{name} is no share: it is the mean of values from {low:g} to {high:g}"
            findings.warn("ACCURACY_OUT_OF_RANGE", claim.figure.path, message, recorded=claim.figure.value)
