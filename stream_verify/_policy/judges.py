"""How each sort of condition is judged. They see runs, and never a format."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import Any, NamedTuple

from stream_verify._core.facts import Facts
from stream_verify._core.result import Gate
from stream_verify._core.runs import PageKey, RunFacts, finite
from stream_verify._core.text import nearest_hint


class Observed(NamedTuple):
    """What conditions are judged on."""

    facts: Facts
    fingerprint: str
    warning_count: int


Runs = tuple[RunFacts, ...]
# Given the condition's name, its value, the handoff and the runs in question.
Judge = Callable[[str, Any, Observed, Runs], Iterator[Gate]]


def each_run(
    fact: str, *, at_least: bool = False, blames_cases: bool = False, judges_groups: bool = False
) -> Judge:
    def judge(name: str, required: Any, _: Observed, runs: Runs) -> Iterator[Gate]:
        judged = [run for run in runs if not (run.is_heading if judges_groups else run.is_group)]
        for run in judged or runs:
            observed = getattr(run, fact)
            met = observed is not None and (observed >= required if at_least else observed == required)
            reason = _why_absent(fact, run) if observed is None else None
            if fact in ("resolved", "resolution_rate") and run.valid and run.cases_passed is None:
                reason = "this run has no case that passes or fails"
            yield Gate(name, run.job, required, observed, met, reason, _failed(run) if blames_cases else ())

    return judge


def _why_absent(fact: str, run: RunFacts) -> str:
    if not run.valid:
        return "the environment failed, so there is nothing to judge"
    return f"this run has no recomputed {fact.replace('_', ' ')}"


def _failed(run: RunFacts) -> Iterator[PageKey]:
    for key, _ in run.failed_cases():
        yield key


def whole_handoff(fact: str, *, is_zero: bool = False) -> Judge:
    def judge(name: str, value: Any, handoff: Observed, _: Runs) -> Iterator[Gate]:
        required, observed = 0 if is_zero else value, attrgetter(fact)(handoff)
        yield Gate(name, None, required, observed, observed == required)

    return judge


def nothing(*_: object) -> Iterator[Gate]:
    """For a setting that is written like a condition."""
    return iter(())


def no_regressions(name: str, _: Any, handoff: Observed, __: Runs) -> Iterator[Gate]:
    from stream_verify._policy.run_diff import regressed_cases

    count = handoff.facts.regression_count
    yield Gate(name, None, 0, count, count == 0, cases=regressed_cases(*handoff.facts.runs))


def metrics(*, at_least: bool) -> Judge:
    """A bound holds in each run that has the metric. `RUN/NAME` means that of one run."""

    def judge(name: str, bounds: Any, _: Observed, runs: Runs) -> Iterator[Gate]:
        known = [(run, metric) for run in runs for metric in run.metrics]
        for wanted, bound in bounds.items():
            found = [
                (run, metric) for run, metric in known if wanted in (metric.name, f"{run.name}/{metric.name}")
            ]
            if not found:
                reason = "there is no such metric" + nearest_hint(
                    wanted, {metric.name for _, metric in known}
                )
                yield Gate(name, _sole_job(runs), {wanted: bound}, None, False, reason)
            for run, metric in found:
                observed = finite(metric.recomputed)
                met = observed is not None and (observed >= bound if at_least else observed <= bound)
                why = (
                    None
                    if observed is not None
                    else f"it was not recomputed: {metric.reason or 'not a number'}"
                )
                # Cases pass or fail by the run's score, so they explain only a score that is too poor.
                blames_cases = (
                    not why and metric.name == run.score_metric and at_least == run.higher_is_better
                )
                cases = _failed(run) if blames_cases else ()
                yield Gate(name, run.job, {wanted: bound}, observed, met, why, cases)

    return judge


def dimensions(name: str, required: Any, _: Observed, runs: Runs) -> Iterator[Gate]:
    by_run = [(run, _unpassed_checks(run, set(required))) for run in runs]
    for dimension in required:
        found = [(run, counts[dimension]) for run, counts in by_run if dimension in counts]
        if not found:
            yield Gate(name, _sole_job(runs), dimension, None, False, "no case has this check")
        for run, unpassed in found:
            cases = _failing(run, dimension)
            yield Gate(name, run.job, dimension, {"unpassed_checks": unpassed}, unpassed == 0, cases=cases)


def _unpassed_checks(run: RunFacts, names: set[str]) -> dict[str, int]:
    """How often each of these checks did not pass, over all cases and attempts. Absent ones are left out."""
    unpassed: dict[str, int] = {}
    for page in run.case_pages():
        for outcome, cases in page.distinct_outcomes():
            shares = outcome.check_shares()
            for name in names & shares.keys():
                unpassed[name] = unpassed.get(name, 0) + cases * round((1 - shares[name]) * outcome.attempts)
    return unpassed


def _failing(run: RunFacts, check: str) -> Iterator[PageKey]:
    return (key for key, outcome in run.failed_cases() if check in outcome.failed_checks)


def _sole_job(runs: Runs) -> str | None:
    return runs[0].job if len(runs) == 1 else None
