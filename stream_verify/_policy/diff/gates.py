"""Judge the conditions of `diff`. Each has a gate for each run, and is unmet if it had nothing to judge."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from stream_verify._core.records import CaseName
from stream_verify._core.result import Gate
from stream_verify._core.runs import RunFacts, finite, names_metric
from stream_verify._core.text import count_of, name_some, nearest_hint, quote
from stream_verify._policy.diff.options import DiffOptions
from stream_verify._policy.diff.records import (
    ADDED,
    COMPARED,
    NOT_CHECKED,
    NOT_COMPARABLE,
    MetricDiff,
    RunDiff,
)
from stream_verify._policy.diff.runs import RunPair
from stream_verify._policy.diff.settings import describe_change

_ROUNDING = 1e-12  # 0.8 - 0.7 is a little more than 0.1 in floating point.
_ON_METRICS = ("require_no_significant_drop", "max_plausible_drop", "max_drop", "require_no_regressions")


def judge(options: DiffOptions, pairs: Sequence[RunPair], runs: Sequence[RunDiff]) -> Iterator[Gate]:
    unlike = [_why_unlike(pair, run, options) for pair, run in zip(pairs, runs, strict=True)]
    unused = _unused_pattern(options, runs)
    for name in options.conditions:
        required = options.alpha if name == "require_no_significant_drop" else getattr(options, name)
        start = Gate(name, None, 0 if required is True else required, None, False)
        gates = []
        for pair, run, reason in zip(pairs, runs, unlike, strict=True):
            own = start._replace(job=run.name if len(runs) > 1 else None)
            gate = _judge_run(own, pair, run, options)
            if reason:
                is_unmet_too = gate and not gate.met and (run.shared or gate.observed is not None)
                gate = gate if gate and is_unmet_too else own
                gate = gate._replace(reason="; and ".join(filter(None, (reason, gate.reason))))
            if gate:
                gates.append(gate._replace(cases=()) if gate.met else gate)
        yield from gates
        if unused and name in _ON_METRICS:
            yield start._replace(reason=unused)
        elif not gates:
            yield start._replace(reason="no run is in both, so there was nothing to judge")


def _why_unlike(pair: RunPair, run: RunDiff, options: DiffOptions) -> str | None:
    """Why the new run may not be held against the old one at all."""
    reasons = []
    if "cases" not in options.allow_change and (changes := name_some(_changes_of_cases(pair, run))):
        reasons.append(f"{changes} (--allow-change cases accepts that)")
    changes = name_some(describe_change(each) for each in run.settings if each.kind == "grader")
    if "grader" not in options.allow_change and changes:
        reasons.append(f"the grader changed: {changes} (--allow-change grader accepts that)")
    if not reasons and run.dropped and pair.new and _lacks_cases(pair.new, options.max_unscored or 0):
        # These are unscored, and not left out by choice. Nothing says which of the old cases they are.
        reasons.append("the new run lacks cases that it planned (--max-unscored accepts that)")
    return "; ".join(reasons) or None


def _changes_of_cases(pair: RunPair, run: RunDiff) -> Iterator[str]:
    if run.only_in == "old":
        if pair.old and not pair.old.is_heading:
            yield "the new delivery has no such run"
        return
    if run.dropped:
        yield f"the new run lacks {run.dropped:,} of {count_of(run.dropped + run.shared, 'old case')}"
    if run.dropped_members:
        yield f"the group lost {name_some(map(quote, run.dropped_members))}"
    yield from (describe_change(each) for each in run.settings if each.kind == "cases")


def _lacks_cases(run: RunFacts, max_unscored: float) -> bool:
    if run.unscored_share <= max_unscored:
        return False
    return run.planned > sum(
        max(each.attempts, run.attempts) for page in run.cases.pages() for each in page.outcomes
    )


def _unused_pattern(options: DiffOptions, runs: Sequence[RunDiff]) -> str | None:
    """A misspelt name must not leave its metric unjudged."""
    known = [
        (name, metric)
        for run in runs
        for metric in run.metrics
        for name in {run.name, run.old_name or run.name}
        if metric.status != ADDED
    ]
    for pattern in options.metric:
        found = [metric for name, metric in known if names_metric([pattern], name, metric.name)]
        if not found:
            hint = nearest_hint(pattern, {metric.name for _, metric in known})
            return f"no quality metric of the old run is named {quote(pattern)}{hint}"
        if all(metric.status == NOT_CHECKED for metric in found):
            return f"{quote(pattern)} was not checked: {found[0].reason}"
    return None


def _judge_run(start: Gate, pair: RunPair, run: RunDiff, options: DiffOptions) -> Gate | None:
    """None where the condition is not about this run."""
    if start.name == "require_same_cases":
        count = run.dropped + run.added + len(run.dropped_members) + len(run.added_members)
        cases = (run.dropped_cases + run.added_cases)[: max(len(run.dropped_cases), len(run.added_cases))]
        is_same = not count and not any(each.kind == "cases" for each in run.settings)
        if is_same and not run.shared:
            return None if run.is_group else start._replace(reason="there are no cases to compare")
        return start._replace(observed=count, met=is_same, cases=cases)
    if not (pair.old and pair.new) or pair.old.is_heading:
        return None
    if start.name == "require_same_settings":
        return _same_settings(start, run)
    if start.name == "max_unscored":
        share = pair.new.unscored_share
        return start._replace(observed=share, met=share <= start.required) if pair.new.planned else None

    metrics = [metric for metric in run.metrics if metric.is_judged]
    if options.metric and not metrics:
        return None
    gate = _METRIC_JUDGES[start.name](start, run, metrics)
    faults = [f"{quote(each.name)}: {each.reason}" for each in metrics if each.status == NOT_COMPARABLE]
    if not (run.shared or run.is_group):
        return start._replace(reason="no case is in both, so none was compared")
    if faults:
        reason = "; ".join(filter(None, (name_some(faults), gate.reason)))
        return start._replace(reason=reason) if gate.met else gate._replace(reason=reason)
    if gate.met and not any(metric.status == COMPARED for metric in metrics):
        # A group's tasks are judged on their own.
        return None if run.is_group else start._replace(reason="no metric was recomputed in both runs")
    return gate


def _same_settings(start: Gate, run: RunDiff) -> Gate:
    changes = [describe_change(each) for each in run.settings if each.kind == "candidate"]
    if run.changed_prompts:
        changes.append(f"the prompts of {count_of(run.changed_prompts, 'case')} changed")
    return start._replace(observed=len(changes), met=not changes, reason=name_some(changes) or None)


def _no_significant_drop(start: Gate, run: RunDiff, metrics: list[MetricDiff]) -> Gate:
    tested = [(each.adjusted_p_value, each) for each in metrics if each.adjusted_p_value is not None]
    reasons = [
        _went(each, ", beyond chance")
        for _, each in sorted(tested, key=lambda pair: pair[0])
        if each.is_significant
    ]
    # Where there is no test, nothing shows that a drop is chance. That of a single unit always can be.
    reasons += [
        _went(each, f", and has no test: {each.reason}")
        for each in metrics
        if each.status == COMPARED
        and each.p_value is None
        and _drop(each) > 0
        and 1 not in (each.cases, each.clusters)
    ]
    if not tested and not reasons and not run.is_group and any(each.status == COMPARED for each in metrics):
        reasons = [
            f"no metric has a test: {next(each.reason for each in metrics if each.status == COMPARED)}"
        ]
    least = min((float(f"{p_value:.4g}") for p_value, _ in tested), default=None)
    return _outcome(start, least, reasons, run)


def _max_plausible_drop(start: Gate, run: RunDiff, metrics: list[MetricDiff]) -> Gate:
    drops = [(max([_drop(each), *map(each.drop_of, each.interval or ())]), each) for each in metrics]
    reasons = [
        f"{quote(each.name)} may have dropped by {drop:.4g}"
        for drop, each in sorted(drops, key=lambda pair: -pair[0])
        if drop > start.required
    ]
    reasons += [
        f"{quote(each.name)} has no interval: {each.reason}"
        for each in metrics
        if each.status == COMPARED and each.interval is None
    ]
    return _outcome(start, max((float(f"{drop:.6g}") for drop, _ in drops), default=None), reasons, run)


def _max_drop(start: Gate, run: RunDiff, metrics: list[MetricDiff]) -> Gate:
    worst_first = sorted(metrics, key=_drop, reverse=True)
    reasons = [_went(each) for each in worst_first if _drop(each) > start.required]
    return _outcome(start, max(map(_drop, metrics), default=None), reasons, run)


def _no_regressions(start: Gate, run: RunDiff, metrics: list[MetricDiff]) -> Gate:
    """A metric that has no value for each case regresses when its figure does."""
    figures = [_went(each) for each in metrics if each.regressed is None and _drop(each) > 0]
    by_case = [
        f"{count_of(each.regressed, 'case')} regressed on {quote(each.name)}"
        for each in metrics
        if each.regressed
    ]
    return _outcome(start, run.regressed + len(figures), by_case + figures, run)


_METRIC_JUDGES: dict[str, Callable[[Gate, RunDiff, list[MetricDiff]], Gate]] = dict(
    zip(_ON_METRICS, (_no_significant_drop, _max_plausible_drop, _max_drop, _no_regressions), strict=True)
)


def _outcome(start: Gate, observed: float | None, reasons: list[str], run: RunDiff) -> Gate:
    cases: tuple[CaseName, ...] = run.regressed_cases
    return start._replace(
        observed=finite(observed), met=not reasons, reason=name_some(reasons) or None, cases=cases
    )


def _drop(metric: MetricDiff) -> float:
    """Minus infinity where there is none to judge."""
    if metric.old is None or metric.new is None or metric.status not in (COMPARED, NOT_CHECKED):
        return -float("inf")
    drop = metric.drop_of(metric.new - metric.old)
    return 0.0 if abs(drop) <= _ROUNDING * max(abs(metric.old), abs(metric.new)) else float(f"{drop:.12g}")


def _went(metric: MetricDiff, remark: str = "") -> str:
    text = f"{quote(metric.name)} went from {metric.old:.6g} to {metric.new:.6g}"
    if metric.unscored:
        text += " with unscored attempts at their worst (see --max-unscored)"
    if metric.status == NOT_CHECKED:
        text += " as recorded"
    return text + remark + ("" if metric.direction else " (set its direction, or leave it out with --metric)")
