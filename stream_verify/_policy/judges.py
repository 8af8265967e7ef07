"""How each sort of condition is judged. They see runs, and never a format."""

from collections.abc import Callable, Iterator, Mapping
from operator import attrgetter
from typing import Any, NamedTuple

from stream_verify._core.cases import CaseKey
from stream_verify._core.facts import Facts
from stream_verify._core.result import Gate
from stream_verify._core.runs import MetricFacts, RunFacts, finite
from stream_verify._core.text import count_of, describe_setting, name_some, nearest_hint, quote

# The same values, added in another order, can change a metric by this share of it.
_ORDER_OF_A_SUM = 1e-13


class Observed(NamedTuple):
    """What conditions are judged on."""

    facts: Facts
    fingerprint: str
    warning_count: int
    max_cases: int  # that a gate names
    max_unscored: Mapping[str, float]  # the share that the receiver accepts, by the name of a run

    def accepts(self, unscored_share: float, run: RunFacts) -> bool:
        return unscored_share <= self.max_unscored.get(run.name, 0)


Runs = tuple[RunFacts, ...]
# Given the condition's name, its value, the handoff and the runs in question.
Judge = Callable[[str, Any, Observed, Runs], Iterator[Gate]]


def _with_cases(runs: Runs) -> Runs:
    """The runs that are not groups. If there is none, all of them, so that a condition still fails."""
    return tuple(run for run in runs if not run.is_group) or runs


def each_run(fact: str, *, at_least: bool = False, blames_cases: bool = False) -> Judge:
    def judge(name: str, required: Any, handoff: Observed, runs: Runs) -> Iterator[Gate]:
        for run in _with_cases(runs):
            observed = getattr(run, fact)
            met = observed is not None and (observed >= required if at_least else observed == required)
            reason = _why_absent(fact, run) if observed is None else None
            if fact in ("resolved", "resolution_rate") and run.valid and run.cases_passed is None:
                reason = "this run has no case that passes or fails"
            elif fact == "resolved" and not met and run.unscored and run.metrics:
                reason = _unscored(run.unscored, run.planned)
            elif fact in ("resolved", "resolution_rate") and (unread := run.unread_metrics()):
                reason = f"the cases have no values that can be read for {name_some(map(quote, unread))}"
            gate = Gate(name, run.job, required, observed, met, reason)
            yield gate.with_cases(_failed(run) if blames_cases else (), handoff.max_cases)

    return judge


def _why_absent(fact: str, run: RunFacts) -> str:
    if not run.valid:
        cause = "the environment failed" if run.score_as_metric else "the run did not finish"
        return f"{cause}, so there is nothing to judge"
    return f"this run has no recomputed {fact.replace('_', ' ')}"


def _unscored(unscored: int, planned: int) -> str:
    verb = "is" if unscored == 1 else "are"
    return f"{unscored:,} of {count_of(planned, 'planned attempt')} {verb} unscored"


def _failed(run: RunFacts) -> Iterator[CaseKey]:
    return (key for _, key, _ in run.failed_cases())


def whole_handoff(fact: str, *, is_zero: bool = False) -> Judge:
    def judge(name: str, value: Any, handoff: Observed, _: Runs) -> Iterator[Gate]:
        required, observed = 0 if is_zero else value, attrgetter(fact)(handoff)
        yield Gate(name, None, required, observed, observed == required)

    return judge


def fact_of_kind(name: str, required: Any, handoff: Observed, _: Runs) -> Iterator[Gate]:
    """For a pin that fits only some kinds, each of which says what it observed."""
    observed = handoff.facts.observed[name]
    yield Gate(name, None, required, observed, observed == required)


def nothing(*_: object) -> Iterator[Gate]:
    """For a setting that is written like a condition."""
    return iter(())


def no_regressions(name: str, _: Any, handoff: Observed, __: Runs) -> Iterator[Gate]:
    from stream_verify._policy.diff.cases import regressed_cases

    count = handoff.facts.observed[name]
    gate = Gate(name, None, 0, count, count == 0)
    yield gate.with_cases(regressed_cases(*handoff.facts.runs), handoff.max_cases)


def attempts(name: str, required: Any, handoff: Observed, runs: Runs) -> Iterator[Gate]:
    for run in _with_cases(runs):
        counts_unscored = run.assessed_attempts and handoff.accepts(run.unscored_share, run)
        observed = run.recorded_attempts if counts_unscored else run.assessed_attempts
        yield Gate(name, run.job, required, observed, observed >= required)


def unscored(name: str, most: Any, _: Observed, runs: Runs) -> Iterator[Gate]:
    for run in _with_cases(runs):
        if run.planned:
            met = run.unscored_share <= most
            yield Gate(name, run.job, most, run.unscored_share, met, None if met else _most_unscored(run))
        else:
            yield Gate(name, run.job, most, None, False, "this run's attempts are not recorded")


def _most_unscored(run: RunFacts) -> str:
    """Say where the run's largest share of unscored attempts is: in all of it, or in one metric."""
    for metric in run.metrics:
        if metric.unscored_share == run.unscored_share > run.unscored / run.planned:
            return f"{_unscored(metric.unscored, metric.planned)} in {quote(metric.name)}"
    return _unscored(run.unscored, run.planned)


def unscored_in(name: str, shares: Any, handoff: Observed, runs: Runs) -> Iterator[Gate]:
    """The same limit for single metrics, so that what one may lack does not excuse another."""
    known = _metrics_by_name(runs)
    for wanted, most in shares.items():
        found = known.get(wanted, [])
        for run, metric in found:
            if metric.planned:
                met = metric.unscored_share <= most
                reason = None if met else _unscored(metric.unscored, metric.planned)
                yield Gate(name, run.job, {wanted: most}, metric.unscored_share, met, reason)
            else:
                yield Gate(name, run.job, {wanted: most}, None, False, "its attempts are not recorded")
        for job, reason in _lacking(wanted, found, False, handoff, runs):
            yield Gate(name, job, {wanted: most}, None, False, reason)


def score(name: str, least: Any, handoff: Observed, runs: Runs) -> Iterator[Gate]:
    for run in [run for run in runs if not run.is_heading] or runs:
        metric = run.metric_of_score()
        if run.score is None:
            gate = Gate(name, run.job, least, None, False, _why_absent("score", run))
        elif metric is None:
            gate = Gate(name, run.job, least, run.score, run.score >= least)
        elif metric.direction == "lower":
            reason = f"lower is better for its score, {quote(metric.name)}; use --max-metric"
            gate = Gate(name, run.job, least, None, False, reason)
        else:
            gate = Gate(name, run.job, least, *_bound(metric, least, True, handoff, run))
        yield gate.with_cases(_failed(run), handoff.max_cases)


def metrics(*, at_least: bool) -> Judge:
    """A bound holds in each run that has the metric, declares it, or should have had it."""

    def judge(name: str, bounds: Any, handoff: Observed, runs: Runs) -> Iterator[Gate]:
        known = _metrics_by_name(runs)
        for wanted, bound in bounds.items():
            found = known.get(wanted, [])
            for run, metric in found:
                gate = Gate(name, run.job, {wanted: bound}, *_bound(metric, bound, at_least, handoff, run))
                # Failed cases explain only a figure that is too poor.
                blames_cases = at_least and metric.is_quality and gate.observed is not None
                yield gate.with_cases(_below_one(run, metric) if blames_cases else (), handoff.max_cases)
            for job, reason in _lacking(wanted, found, at_least, handoff, runs):
                yield Gate(name, job, {wanted: bound}, None, False, reason)

    return judge


def _metrics_by_name(runs: Runs) -> dict[str, list[tuple[RunFacts, MetricFacts]]]:
    """`NAME` means that metric of every run, and `RUN/NAME` that of one."""
    known: dict[str, list[tuple[RunFacts, MetricFacts]]] = {}
    for run in runs:
        for metric in run.metrics:
            for spelling in (metric.name, f"{run.name}/{metric.name}"):
                known.setdefault(spelling, []).append((run, metric))
    return known


def _lacking(
    wanted: str, found: list[tuple[RunFacts, MetricFacts]], at_least: bool, handoff: Observed, runs: Runs
) -> Iterator[tuple[str | None, str]]:
    """The runs that lack a metric and must not pass by that, each with the reason. `found` has the others.

    Some metrics are not declared, and exist only once an attempt has a value for them.
    """
    if not found:
        names = {metric.name for run in runs for metric in run.metrics}
        yield _sole_job(runs), "there is no such metric" + nearest_hint(wanted, names)
    if all(metric.name != wanted for _, metric in found):  # `RUN/NAME` says nothing of other runs.
        return
    having, tasks = {run for run, _ in found}, {run.task for run, _ in found}
    values = [(run, metric.values) for run, metric in found if metric.values]
    is_category = any(each.category_of for _, each in values)
    # With these graders, the metric is about only some cases, such as those of one topic.
    partial_graders = {run.grader for run, each in values if each.category_of or each.scope is not None}
    for run in runs:
        if run in having or run.is_group:
            continue
        has_a_value = run.cases_scored or any(each.values and each.values.places for each in run.metrics)
        may_be_unscored = not has_a_value or run.grader in partial_graders
        if may_be_unscored and not handoff.accepts(run.unscored_share, run):
            yield run.job, f"it has no figure for it, and {_most_unscored(run)}"
        elif run.task in tasks and (at_least or not is_category):  # A category with no case has the share 0.
            yield run.job, "it has no figure for it, though another run of its task has"


def _below_one(run: RunFacts, metric: MetricFacts) -> Iterator[CaseKey]:
    return (key for place, key, _ in run.failed_cases() if metric.value_at(place) != 1)


def _bound(
    metric: MetricFacts, bound: float, at_least: bool, handoff: Observed, run: RunFacts
) -> tuple[float | None, bool, str | None]:
    """What is observed, whether it keeps the bound, and a reason. Unscored attempts count at their worst."""
    observed, reason = finite(metric.recomputed), None
    if observed is None:
        return None, False, f"it was not recomputed: {metric.reason or 'not a number'}"
    if not handoff.accepts(metric.unscored_share, run):
        figure, observed = observed, finite(metric.lowest if at_least else metric.highest)
        have, count = ("has", "counts") if metric.unscored == 1 else ("have", "count")
        worst = f"{have} no worst value" if observed is None else f"{count} as {0 if at_least else 1}"
        reason = (
            f"{_unscored(metric.unscored, metric.planned)} and {worst}; "
            f"--max-unscored would judge the recorded {figure:.8g}"
        )
    slack = abs(bound) * _ORDER_OF_A_SUM
    met = observed is not None and (observed >= bound - slack if at_least else observed <= bound + slack)
    return observed, met, reason


def dimensions(name: str, required: Any, handoff: Observed, runs: Runs) -> Iterator[Gate]:
    by_run = [(run, _unpassed_checks(run, set(required))) for run in runs]
    for dimension in required:
        found = [(run, counts[dimension]) for run, counts in by_run if dimension in counts]
        if not found:
            yield Gate(name, _sole_job(runs), dimension, None, False, "no case has this check")
        for run, unpassed in found:
            gate = Gate(name, run.job, dimension, {"unpassed_checks": unpassed}, unpassed == 0)
            yield gate.with_cases(_failing(run, dimension), handoff.max_cases)


def _unpassed_checks(run: RunFacts, names: set[str]) -> dict[str, int]:
    """How often each of these checks did not pass, over all cases and attempts. Absent ones are left out."""
    unpassed: dict[str, int] = {}
    for page in run.cases.pages():
        for outcome, cases in page.distinct_outcomes():
            shares = outcome.check_shares()
            for name in names & shares.keys():
                unpassed[name] = unpassed.get(name, 0) + cases * round((1 - shares[name]) * outcome.attempts)
    return unpassed


def _failing(run: RunFacts, check: str) -> Iterator[CaseKey]:
    return (key for _, key, outcome in run.failed_cases() if check in outcome.failed_checks)


def settings(owner: str, *, allows_more: bool) -> Judge:
    """Judge the settings of the grader or of the candidate. The reason names each that differs."""

    def judge(name: str, required: Any, _: Observed, runs: Runs) -> Iterator[Gate]:
        for run in _with_cases(runs):
            found = getattr(run.settings, owner)
            changes = [
                f"{key} is {describe_setting(found.get(key))}, not {describe_setting(required.get(key))}"
                for key in (required if allows_more else {**required, **found})
                if found.get(key) != required.get(key)
            ]
            yield Gate(name, run.job, None, None, not changes, name_some(changes) or None)

    return judge


def members(name: str, required: Any, _: Observed, runs: Runs) -> Iterator[Gate]:
    for run in [run for run in runs if run.is_group] or runs:
        present = set(run.members or ())
        lost, gained = set(required) - present, present - set(required)
        changes = (
            f"it {verb} {name_some(map(quote, sorted(names)))}"
            for verb, names in (("lacks", lost), ("also has", gained))
            if names
        )
        reason = "; ".join(changes) if run.is_group else "it is no group"
        yield Gate(name, run.job, None, None, not reason, reason or None)


def _sole_job(runs: Runs) -> str | None:
    return runs[0].job if len(runs) == 1 else None
