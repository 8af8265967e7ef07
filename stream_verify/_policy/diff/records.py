"""How two runs differ, as the library returns it. docs/compare-two-runs.md describes each member."""

from __future__ import annotations

from typing import NamedTuple

from stream_verify._core.records import CaseName
from stream_verify._core.runs import Direction, Scalar

CHANGES = ("regressed", "improved", "dropped", "added")

# The status of a metric
COMPARED = "compared"
NOT_COMPARABLE = "not_comparable"  # The new run does not allow it, so no condition on the metric is met.
NOT_CHECKED = "not_checked"  # The old figure was not recomputed. What is recorded can only fail a condition.
NO_CASES = "no_cases"  # All its cases were dropped.
ADDED = "added"


class CaseDiff(NamedTuple):
    """One case that changed. It has text only if that was asked for."""

    change: str  # one of `CHANGES`
    case_id: str | int  # in the new run, unless it was dropped
    seed: int | None
    old_case_id: str | int | None = None
    metric: str | None = None  # or the check, that moved most in that direction
    old: float | None = None
    new: float | None = None
    question: str | None = None
    target: str | None = None
    old_answer: str | None = None
    new_answer: str | None = None


class SettingDiff(NamedTuple):
    """One thing besides the results that differs. A value is None where a run does not have it."""

    kind: str  # "identity", "cases", "grader" or "candidate"
    name: str
    old: Scalar | None
    new: Scalar | None


class MetricDiff(NamedTuple):
    """One quality metric, over the cases that both runs have. Differences are new minus old."""

    name: str
    direction: Direction | None
    status: str
    reason: str | None = None  # why it was not compared, or has no test
    is_judged: bool = True  # False if the receiver chose other metrics
    old: float | None = None
    new: float | None = None  # with unscored attempts at their worst
    difference: float | None = None
    cases: int = 0
    unscored: int = 0  # of those cases, how many count at their worst in some attempt
    new_as_scored: float | None = None  # without that, if there are any
    left_out: int = 0  # cases in both runs that lack a value, and are not among `cases`
    regressed: int | None = None  # None where a case has no value of its own
    improved: int | None = None
    test: str | None = None  # "exact", "t" or "jackknife"
    clusters: int | None = None
    interval: tuple[float, float] | None = None
    p_value: float | None = None  # one-sided, for a drop; two-sided where no direction is known
    adjusted_p_value: float | None = None  # for all judged tests together
    is_significant: bool = False  # worse beyond chance
    detectable_drop: float | None = None
    notes: tuple[str, ...] = ()

    def drop_of(self, difference: float) -> float:
        """How much worse a difference is. With no known direction, any change is for the worse."""
        return {"higher": -difference, "lower": difference, None: abs(difference)}[self.direction]


class RunDiff(NamedTuple):
    """How a run differs between two deliveries."""

    name: str
    only_in: str | None
    changed: tuple[str, ...]
    shared: int
    dropped: int
    added: int
    regressed: int
    improved: int
    dropped_cases: tuple[CaseName, ...]
    added_cases: tuple[CaseName, ...]
    regressed_cases: tuple[CaseName, ...]
    improved_cases: tuple[CaseName, ...]
    old_score: float | None
    new_score: float | None
    mean_difference: float | None
    standard_error: float | None
    old_name: str | None
    old_candidate: str | None
    new_candidate: str | None
    is_group: bool
    dropped_members: tuple[str, ...]
    added_members: tuple[str, ...]
    settings: tuple[SettingDiff, ...]
    changed_prompts: int
    metrics: tuple[MetricDiff, ...]
    cases: tuple[CaseDiff, ...]  # The largest changes of each sort come first.
