"""Each condition, defined once for the flags, the policy file and the library."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from operator import attrgetter
from typing import Any, NamedTuple

from stream_verify._core.facts import Facts
from stream_verify._core.findings import UsageError
from stream_verify._core.result import Gate
from stream_verify._core.runs import RunFacts
from stream_verify._core.text import brief_json, nearest_hint, quote
from stream_verify._core.types import BOOLEAN, FRACTION, TEXT, Type, one_of
from stream_verify._formats import all_kinds


class Observed(NamedTuple):
    """What conditions are judged on."""

    facts: Facts
    fingerprint: str
    warning_count: int


class Syntax(NamedTuple):
    """How a condition's value is written."""

    type: Type
    metavar: str = ""
    from_text: Callable[[str], Any] = str
    normalize: Callable[[Any], Any] = lambda value: value


SWITCH = Syntax(BOOLEAN)
NAMES = Syntax(
    Type(
        "a list of dimension names",
        lambda value: type(value) in (list, tuple) and all(map(TEXT.holds, value)),
    ),
    "D",
    normalize=lambda names: tuple(dict.fromkeys(names)),
)
_SCORE = Syntax(FRACTION, "X", float)
_COUNT = Syntax(Type("an integer, 1 or more", lambda value: type(value) is int and value >= 1), "N", int)
_KIND = Syntax(one_of(*all_kinds()), "KIND")
_DIGEST = Syntax(
    Type("64 hex digits", lambda value: type(value) is str and bool(re.fullmatch("[0-9a-fA-F]{64}", value))),
    "DIGEST",
    normalize=str.lower,
)

# Given the condition's name, its value, the handoff and the runs in question.
Judge = Callable[[str, Any, Observed, tuple[RunFacts, ...]], Iterator[Gate]]


class Condition(NamedTuple):
    name: str
    form: Syntax
    help: str
    judge: Judge
    fits_a_job: bool = True
    fits_every_kind: bool = True  # If not, each `Kind` that it fits names it.

    @property
    def kinds(self) -> list[str]:
        kinds = all_kinds().values()
        return [kind.name for kind in kinds if self.fits_every_kind or self.name in kind.conditions]

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    @property
    def is_expectation(self) -> bool:
        """It asks "is this the evidence I meant?", not "is it good enough?"."""
        return self.name.startswith("expect_")


def _each_run(fact: str, *, at_least: bool = False) -> Judge:
    def judge(name: str, required: Any, _: Observed, runs: tuple[RunFacts, ...]) -> Iterator[Gate]:
        for run in runs:
            observed = getattr(run, fact)
            met = observed is not None and (observed >= required if at_least else observed == required)
            yield Gate(name, run.job, required, observed, met)

    return judge


def _whole(fact: str, *, is_zero: bool = False) -> Judge:
    def judge(name: str, value: Any, handoff: Observed, _: tuple[RunFacts, ...]) -> Iterator[Gate]:
        required, observed = 0 if is_zero else value, attrgetter(fact)(handoff)
        yield Gate(name, None, required, observed, observed == required)

    return judge


def _dimensions(name: str, dimensions: Any, _: Observed, runs: tuple[RunFacts, ...]) -> Iterator[Gate]:
    by_run = [(run, _unpassed_checks(run, set(dimensions))) for run in runs]
    for dimension in dimensions:
        having_it = [(run, counts[dimension]) for run, counts in by_run if dimension in counts]
        if not having_it:
            yield Gate(name, runs[0].job if len(runs) == 1 else None, dimension, None, False)
        for run, unpassed in having_it:
            yield Gate(name, run.job, dimension, {"unpassed_checks": unpassed}, unpassed == 0)


def _unpassed_checks(run: RunFacts, names: set[str]) -> dict[str, int]:
    """How often each of these checks did not pass, over all cases and attempts. Absent ones are left out."""
    unpassed: dict[str, int] = {}
    for page in run.case_pages():
        for outcome, cases in page.distinct_outcomes():
            shares = outcome.check_shares()
            for name in names & shares.keys():
                unpassed[name] = unpassed.get(name, 0) + cases * round((1 - shares[name]) * outcome.attempts)
    return unpassed


# fmt: off
CONDITIONS = {condition.name: condition for condition in (
    Condition("require_accepted", SWITCH, "the suite's own gates accepted every job",
              _each_run("accepted"), fits_every_kind=False),
    Condition("require_resolved", SWITCH, "every case passed in every attempt",
              _each_run("resolved")),
    Condition("min_score", _SCORE, "the score, or mean score, is at least X",
              _each_run("score", at_least=True)),
    Condition("min_cases", _COUNT, "an attempt has at least N cases",
              _each_run("case_count", at_least=True)),
    Condition("min_attempts", _COUNT, "there are at least N distinct assessed attempts",
              _each_run("distinct_assessed_attempts", at_least=True)),
    Condition("require_dimension", NAMES, "every check D passed in every attempt (repeatable)",
              _dimensions),
    Condition("require_no_regressions", SWITCH, "the comparison has no regressions",
              _whole("facts.regression_count", is_zero=True), fits_a_job=False, fits_every_kind=False),
    Condition("strict", SWITCH, "there is no warning",
              _whole("warning_count", is_zero=True), fits_a_job=False),
    Condition("expect_kind", _KIND, ", ".join(all_kinds()),
              _whole("facts.kind"), fits_a_job=False),
    Condition("expect_candidate", _DIGEST, "candidate_sha256",
              _each_run("candidate")),
    Condition("expect_baseline", _DIGEST, "the baseline's candidate_sha256",
              _whole("facts.baseline_sha256"), fits_a_job=False, fits_every_kind=False),
    Condition("expect_grader", _DIGEST, "grader_sha256",
              _each_run("grader")),
    Condition("expect_cases", _DIGEST, "cases_sha256",
              _each_run("dataset")),
    Condition("expect_manifest", _DIGEST, "the SHA-256 of the suite's manifest",
              _whole("facts.manifest_sha256"), fits_a_job=False, fits_every_kind=False),
    Condition("expect_fingerprint", _DIGEST, "the fingerprint of the whole handoff",
              _whole("fingerprint"), fits_a_job=False),
)}
# fmt: on


def checked_values(values: Mapping[str, Any], where: str = "") -> dict[str, Any]:
    """The conditions that `values` turns on, in the table's order."""
    checked = {}
    for name, value in values.items():
        if name not in CONDITIONS:
            raise UsageError(
                f"{where}{quote(str(name))} is not a condition{nearest_hint(str(name), CONDITIONS)}"
            )
        form = CONDITIONS[name].form
        if form is NAMES and isinstance(value, str):
            value = [value]
        if value is None:
            continue
        if not form.type.holds(value):
            raise UsageError(f"{where}{name} must be {form.type.description}, not {brief_json(value)}")
        checked[name] = form.normalize(value)
    return {
        name: checked[name]
        for name in CONDITIONS
        if name in checked and checked[name] is not False and checked[name] != ()
    }
