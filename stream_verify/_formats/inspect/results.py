"""Check the header's results: find what each claim is of, recompute it, and report the verdicts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from stream_verify._core.findings import MISSING, Findings
from stream_verify._core.runs import MetricFacts
from stream_verify._core.text import Pointer, brief_json, count_of, quote
from stream_verify._formats.inspect import releases
from stream_verify._formats.inspect.counts import describe_missing, note_older_release
from stream_verify._formats.inspect.declarations import Claim, Declarations, Series, unqualified
from stream_verify._formats.inspect.log import Log
from stream_verify._formats.inspect.recompute import Outcome, Recomputation, Verdict, View
from stream_verify._formats.inspect.samples import name_some
from stream_verify._formats.inspect.values import is_nan, parts_of
from stream_verify._formats.metrics import MetricVerdicts


class Headline(NamedTuple):
    """The metric that stands for the run."""

    series: Series
    metric: MetricFacts | None  # None after an error


def check_results(log: Log, metrics: MetricVerdicts, findings: Findings) -> Headline | None:
    declarations = Declarations(log.header)
    all_series = list(declarations.identify(log.header.rows))
    claims = {claim.entry.path: claim for series in all_series for claim in series.claims}
    verdicts = {
        path: Verdict(Outcome.NOT_CHECKED, path, "the run did not log its samples") for path in claims
    }
    for view in _views(log, all_series) if log.has_samples else ():
        verdicts |= {verdict.path: verdict for verdict in _recompute(log, view, findings)}

    cause = _likely_cause(log) if any(verdict.is_difference for verdict in verdicts.values()) else ""
    reported = {}
    for path, verdict in verdicts.items():
        if path in claims:
            reported[path] = _report_metric(claims[path], verdict, cause, metrics)
        else:
            _report_other(verdict, cause, metrics, findings)
    _report_unscored(log, findings)
    _check_complete(log, declarations, all_series, findings)
    headline = _find_headline(log, all_series, findings)
    return headline and Headline(headline[0], reported[headline[1]])


def _views(log: Log, all_series: list[Series]) -> list[View]:
    views: dict[tuple[str, str | None, bool], View] = {}

    def view_of(scorer: str, reducer: str | None, is_reduced: bool) -> View:
        return views.setdefault((scorer, reducer, is_reduced), View(scorer, reducer, is_reduced, [], []))

    for record in log.records:
        view_of(record.scorer, record.reducer, True).records.append(record)
    for series in all_series:
        row = series.row
        is_reduced = row.reducer is not None or (log.header.has_reducers and not _is_per_epoch(log, series))
        view_of(row.scorer, row.reducer, is_reduced).series.append(series)
    return list(views.values())


def _is_per_epoch(log: Log, series: Series) -> bool:
    """Of the built-in metrics, only `frequency` sees each epoch. For custom ones, only the counts tell."""
    if names := {claim.formula.name for claim in series.claims if claim.formula and claim.is_declared}:
        return names == {"frequency"}
    row = series.row
    counted = (row.scored_count or 0) + (row.unscored_count or 0)
    return counted == log.count_samples(lambda sample: row.scorer in sample.scores)


def _recompute(log: Log, view: View, findings: Findings) -> list[Verdict]:
    """As the newest release that leaves no difference; or else, as the one that leaves the fewest."""
    attempts = []
    for release in releases.releases_since(log.header.release):
        verdicts = Recomputation(log, view, release).verdicts
        if not any(verdict.is_difference for verdict in verdicts):
            if release != releases.NEWEST_TESTED:
                note_older_release(f"a result of {quote(view.scorer)}", release + 1, findings)
            return verdicts
        attempts.append(verdicts)
    return min(attempts, key=_faults)


def _faults(verdicts: list[Verdict]) -> tuple[int, int]:
    return sum(verdict.is_failure for verdict in verdicts), sum(verdict.is_difference for verdict in verdicts)


def _likely_cause(log: Log) -> str:
    if missing := log.header.status == "success" and describe_missing(log):
        return missing
    if edited := log.name_samples(lambda sample: any(score.history for score in sample.scores.values())):
        return f"likely a score was edited without recomputing: {edited}"
    return "likely a score or the header was changed without recomputing"


def _report_metric(claim: Claim, verdict: Verdict, cause: str, metrics: MetricVerdicts) -> MetricFacts | None:
    name, recorded, path = claim.name, claim.entry.value, (*verdict.path, "value")
    if verdict.outcome is Outcome.AGREES:
        return metrics.agree(name, recorded, verdict.recomputed)
    if verdict.outcome is Outcome.WRONG_METRIC:
        metrics.disagree(name, path, recorded, verdict.recomputed, verdict.message or cause)
        return None
    reason = verdict.message
    if verdict.outcome is Outcome.UNEXPLAINED:
        reason = "it differs from ours, which a custom metric inside it or a reducer's arguments can cause"
        metrics.unexplained(path, f"{quote(name)} is unexplained: {reason}", recorded, verdict.recomputed)
    elif verdict.outcome is Outcome.MAY_BE_CUSTOM:
        ours = "no value" if verdict.recomputed is MISSING else brief_json(verdict.recomputed)
        reason = f"it is not declared, and the built-in metric of its name gives {ours}"
    return metrics.not_checked(name, path, recorded, reason)


def _report_other(verdict: Verdict, cause: str, metrics: MetricVerdicts, findings: Findings) -> None:
    outcome, path, message, recorded, ours = verdict
    message = message or "does not follow from the samples"
    if outcome is Outcome.UNEXPLAINED:
        metrics.unexplained(
            path, f"{message}; a reducer's arguments, which are not recorded, can cause that", recorded, ours
        )
    else:
        code = "CLAIM_MISMATCH" if outcome is Outcome.WRONG_COUNT else "REDUCTION_MISMATCH"
        findings.error(code, path, f"{message}; {cause}", recorded=recorded, expected=ours)


def _report_unscored(log: Log, findings: Findings) -> None:
    """An error is reported as such. A reducer can also leave a case unscored whose epochs all have scores."""
    scorers = dict.fromkeys(row.scorer for row in log.header.rows)
    counts: Counter[str] = Counter()
    for epochs, ids in log.cases.items():
        for sample in epochs:
            for scorer in scorers:
                score = sample.scores.get(scorer)
                if _lacks_a_number(score.value) if score else sample.error is None:
                    counts[scorer] += len(ids)
    samples = count_of(log.tables.sample_count, "sample")
    parts = [f"{count:,} of {samples} for {quote(scorer)}" for scorer, count in counts.items()]
    parts += (
        f"{count_of(row.unscored_count, 'case')} for {quote(row.name)} after {quote(row.reducer)}"
        for row in log.header.rows
        if row.unscored_count and row.reducer not in (None, "mean")
    )
    if parts:
        findings.warn("SAMPLES_UNSCORED", ("samples",), f"unscored, wholly or in part: {name_some(parts)}")


def _lacks_a_number(value: object) -> bool:
    return is_nan(value) or any(part is None or is_nan(part) for part in parts_of(value))


def _check_complete(
    log: Log, declarations: Declarations, all_series: list[Series], findings: Findings
) -> None:
    """I22: each scorer and each declared metric has a result, and the headline names one."""
    lacking = name_some(_without_result(log, declarations, all_series)) if all_series else ""
    if lacking:
        findings.warn("RESULTS_INCOMPLETE", ("results", "scores"), f"has no result for {lacking}")


def _without_result(log: Log, declarations: Declarations, all_series: list[Series]) -> Iterator[str]:
    recorded: dict[str, set[tuple[str, str]]] = {}
    for series in all_series:
        calls = recorded.setdefault(series.row.scorer, set())
        calls.update((unqualified(claim.call[0]), claim.call[1]) for claim in series.claims)
    yield from (f"the scorer {quote(scorer)}" for scorer in log.scorers() if scorer not in recorded)
    for scorer, calls in recorded.items():
        for metric in declarations.in_force(scorer):
            # Before `group` was recorded, the values of a custom metric did not name it.
            is_named = metric.is_built_in or log.header.release >= releases.RECORDS_GROUP
            if is_named and (unqualified(metric.name), metric.options) not in calls:
                yield f"{quote(metric.name)} of {quote(scorer)}"


def _find_headline(log: Log, all_series: list[Series], findings: Findings) -> tuple[Series, Pointer] | None:
    """With none named, it is the first metric: as declared, since saving a log again can reorder its keys."""
    named = log.header.results.object("headline")
    wanted = [named.members.get(label) for label in ("scorer", "score", "reducer", "metric")]
    for series in all_series:
        row, claims = series.row, series.claims
        if all(claim.position is not None for claim in claims):
            claims = sorted(claims, key=lambda claim: claim.position or 0)
        for entry in (claim.entry for claim in claims):
            if not named.members or wanted == [row.scorer, row.name, row.reducer, entry.label]:
                return series, entry.path
    if named.members:
        findings.error("CLAIM_MISMATCH", named.path, "names no metric of the results", recorded=named.members)
    return None
